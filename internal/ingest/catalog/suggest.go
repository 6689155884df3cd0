package catalog

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/spanseal/spanseal/internal/redact"
)

// Limits of a Survey.
const (
	maxTools  = 1000
	maxFields = 50
)

// Survey collects the names and types of what tools take and return. It keeps no value.
type Survey struct {
	stripper *redact.Stripper
	// tools has each tool's fields by their expressions.
	tools map[string]map[string]kind
}

// NewSurvey returns an empty Survey.
func NewSurvey(key *redact.Key) *Survey {
	return &Survey{stripper: redact.New(key), tools: map[string]map[string]kind{}}
}

// Add notes one call of a tool.
func (s *Survey) Add(tool string, call Call) {
	if s.tools[tool] == nil {
		if _, stripped := s.stripper.Text(tool); stripped != 0 || tool == "" || strings.Contains(tool, "*") || len(s.tools) == maxTools {
			return
		}
		s.tools[strings.Clone(tool)] = map[string]kind{}
	}
	c := content{call: call}
	for _, root := range [...]variable{arguments, result} {
		if v := c.variable(root); v != nil {
			s.note(s.tools[tool], variables[root], v)
		}
	}
}

// fieldName leaves out the keys that may be data, as in a map from account numbers to sums.
var fieldName = regexp.MustCompile(`^[A-Za-z_]{1,40}[0-9]{0,2}$`)

func (s *Survey) note(fields map[string]kind, path string, v *value) {
	const deepest = 2
	for i := 0; v.kind == kindObject && i < len(v.members) && len(fields) < maxFields; i++ {
		m := v.members[i].decode()
		_, stripped := s.stripper.Text(m.name)
		switch inner := path + "." + m.name; {
		case !fieldName.MatchString(m.name), stripped != 0, redact.SecrecyOf(m.name).Always():
		case slices.Contains([]string{"in", "true", "false", "null"}, m.name): // CEL cannot select these with a dot
		case m.kind == kindObject && strings.Count(inner, ".") < deepest:
			s.note(fields, inner, m)
		case m.kind != kindNull && m.kind != kindUnfit:
			fields[inner] = m.kind
		}
	}
}

var (
	camel     = regexp.MustCompile(`([a-z0-9])([A-Z])`)
	typeNames = map[kind]string{kindBool: "true or false", kindNumber: "a number", kindString: "text", kindList: "a list", kindObject: "an object"}
	verbs     = map[string]string{
		"read":        "get list read search find lookup fetch query describe view show",
		"write":       "create update write set add edit pay refund transfer send post book archive",
		"destructive": "delete drop remove destroy wipe purge",
	}
)

// words returns the parts of a name, in lower case.
func words(name string) []string {
	return strings.FieldsFunc(strings.ToLower(camel.ReplaceAllString(name, "${1}_$2")), func(r rune) bool { return r < 'a' || r > 'z' })
}

// Suggest returns a collector's configuration with an entry for each tool, or "" if there was none.
func (s *Survey) Suggest() string {
	if len(s.tools) == 0 {
		return ""
	}
	var out strings.Builder
	out.WriteString(`# Guessed from names and types. Records are signed with these values, so check each line.
# To keep a further value, take the # from its line and from "parameters".
processors:
  audit_event:
    tools:
`)
	for _, tool := range slices.Sorted(maps.Keys(s.tools)) {
		// The Collector would expand a single $.
		fmt.Fprintf(&out, "      - name: %s\n", strconv.Quote(strings.ReplaceAll(tool, "$", "$$")))
		for _, line := range suggest(words(tool), maps.Clone(s.tools[tool])) {
			fmt.Fprintf(&out, "        %s\n", line)
		}
	}
	return out.String() + "      - name: \"*\"\n"
}

// suggest returns the lines of one entry. It takes each field out of fields as it uses it.
func suggest(tool []string, fields map[string]kind) (lines []string) {
	take := func(root variable, fits func(name []string) bool) (path string, name []string) {
		for _, path := range slices.Sorted(maps.Keys(fields)) {
			name := words(path[strings.LastIndexByte(path, '.'):])
			if scalar := fields[path] == kindString || fields[path] == kindNumber; scalar && strings.HasPrefix(path, variables[root]) && len(name) > 0 && fits(name) {
				delete(fields, path)
				return path, name
			}
		}
		return "", nil
	}
	is := func(names ...string) func([]string) bool {
		return func(name []string) bool { return slices.Contains(names, strings.Join(name, "_")) }
	}
	isID := func(name []string) bool { return len(name) > 1 && name[len(name)-1] == "id" }

	class := ""
	for _, graver := range [...]string{"read", "write", "destructive"} {
		if slices.ContainsFunc(tool, func(word string) bool { return slices.Contains(strings.Fields(verbs[graver]), word) }) {
			class = graver
		}
	}
	if class != "" {
		lines = append(lines, "operation_class: "+class)
	}
	amount, _ := take(arguments, is("amount", "total"))
	currency, _ := take(arguments, is("currency", "currency_code"))
	named := func(name []string) bool { return slices.Contains(tool, name[0]) && (len(name) == 1 || isID(name)) }
	for _, fits := range [...]func([]string) bool{named, isID, is("order", "invoice", "customer", "account", "file_path", "path", "url")} {
		if id, name := take(arguments, fits); id != "" {
			if isID(name) || slices.Equal(name, []string{"file", "path"}) {
				name = name[:len(name)-1]
			}
			lines = append(lines, fmt.Sprintf("resource: {type: %q, id: %s}", strings.Join(name, "_"), id))
			break
		}
	}
	if amount != "" && currency != "" {
		lines = append(lines, fmt.Sprintf("amount: {value: %s, currency: %s}", amount, currency))
	} else if amount != "" {
		lines = append(lines, fmt.Sprintf("amount: {value: %s}", amount))
	}
	if class != "read" {
		ref, _ := take(result, func(name []string) bool {
			return slices.Contains([]string{"receipt", "transaction", "confirmation"}, name[0]) && len(name) == 1 ||
				isID(name) && slices.Contains(append([]string{"receipt", "transaction"}, tool[:min(1, len(tool))]...), name[0])
		})
		if ref != "" {
			lines = append(lines, fmt.Sprintf("receipt: {ref: %s}", ref))
		}
	}
	if len(fields) > 0 {
		lines = append(lines, "# parameters:")
	}
	for _, path := range slices.Sorted(maps.Keys(fields)) {
		name := strings.ReplaceAll(strings.TrimPrefix(path, variables[arguments]+"."), ".", "_")
		lines = append(lines, fmt.Sprintf("#   %s: %s  # %s", name, path, typeNames[fields[path]]))
	}
	return lines
}
