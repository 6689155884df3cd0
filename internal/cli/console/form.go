package console

import (
	"cmp"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/spanseal/spanseal/internal/cli/story"
	"github.com/spanseal/spanseal/internal/cli/termtext"
	"github.com/spanseal/spanseal/internal/query"
	"github.com/spanseal/spanseal/record"
)

// choice is one entry of a menu.
type choice struct {
	Value, Text string
	Chosen      bool
}

func chosen(value string, choices ...choice) []choice {
	choices = slices.Clone(choices)
	for i := range choices {
		choices[i].Chosen = choices[i].Value == value
	}
	return choices
}

var roles = []choice{
	{Value: "actor", Text: "In any role"}, {Value: "requested-by", Text: "Asked for it"}, {Value: "approved-by", Text: "Approved it"},
	{Value: "rejected-by", Text: "Rejected it"}, {Value: "on-behalf-of", Text: "It was done on their behalf"}, {Value: "owner", Text: "Is accountable for it"},
}

var filterNames = map[string]string{
	"about": "Anything named", "actor": "Person", "owner": "Accountable", "resource": "Acted on", "since": "From", "until": "To",
	"min-amount": "Amount from", "max-amount": "Amount up to", "attestation": "Decisions", "approver-role": "Approver's role",
}

func filterName(option string) string {
	return cmp.Or(filterNames[option], capital(strings.ReplaceAll(option, "-", " ")))
}

var valueNames = map[string]string{
	query.ReviewOpen: "Needs a review", query.ReviewClosed: "Reviewed", query.EvidenceLacking: "Something is lacking",
	string(record.AttestationSelfReported): "Self-reported by the agent", string(record.AttestationVerifiedSender): "Vouched for by a verified system",
}

func valueName(option *query.Option, value string) string {
	if days, ago := strings.CutSuffix(value, "d"); ago && (option.Name == "since" || option.Name == "until") {
		return termtext.Safe(days) + " days ago"
	} else if !slices.Contains(option.Known, value) {
		return termtext.Safe(value)
	}
	finding, _, _ := strings.Cut(story.Explain(record.FindingCode(value)), ".")
	return cmp.Or(valueNames[value], finding, capital(value))
}

// form is the search form, filled in from an address.
type form struct {
	// Fields holds the controls by name.
	Fields map[string]*field
	Person string
	Roles  []choice
	// Rest is what no control can show. The form sends it along.
	Rest url.Values
	// Applied says each filter in words, with the address that lacks it.
	Applied []choice
	// More says that a control among the less used ones has a value.
	More bool
}

type field struct {
	Name, Label, Type, Value string
	// Choices are those of a menu, and Suggestions those of a text.
	Choices     []choice
	Suggestions []string
}

// lessUsed are the controls that are folded away.
var lessUsed = []string{"agent", "tool", "resource", "organization", "min-amount", "max-amount", "currency", "finding", "attestation", "evidence"}

func (c *Console) newForm(v *visit, params url.Values) *form {
	f := &form{Fields: map[string]*field{}, Rest: with(params, "page", ""), Roles: roles}
	take := func(name string, fits func(string) bool) string {
		values := f.Rest[name]
		if len(values) != 1 || !fits(values[0]) {
			return ""
		}
		f.Rest.Del(name)
		return values[0]
	}
	visible := func(value string) bool { return termtext.Safe(value) == value }
	for _, role := range roles {
		if f.Person = take(role.Value, visible); f.Person != "" {
			f.Roles = chosen(role.Value, roles...)
			break
		}
	}
	suggestions := c.suggestions(v.user, "agent", "tool", "currency", "organization")
	for _, option := range query.Options() {
		for _, value := range params[option.Name] {
			rest := with(params, "page", "")
			rest[option.Name] = slices.DeleteFunc(slices.Clone(rest[option.Name]), func(v string) bool { return v == value })
			f.Applied = append(f.Applied, choice{Value: address("/search", rest), Text: filterName(option.Name) + ": " + valueName(&option, value)})
		}
		control := &field{Name: option.Name, Label: filterName(option.Name), Type: "text", Suggestions: suggestions[option.Name]}
		switch folded := slices.Contains(lessUsed, option.Name); {
		case option.Name == "since" || option.Name == "until":
			control.Type, control.Value = "date", take(option.Name, func(day string) bool { _, err := time.Parse(time.DateOnly, day); return err == nil })
		case !folded && !slices.Contains([]string{"about", "outcome", "review"}, option.Name):
			continue
		case option.Known == nil:
			control.Value = take(option.Name, visible)
		default:
			control.Value = take(option.Name, func(value string) bool { return slices.Contains(option.Known, value) })
			for _, value := range option.Known {
				control.Choices = append(control.Choices, choice{value, valueName(&option, value), value == control.Value})
			}
		}
		f.Fields[option.Name] = control
	}
	f.More = slices.ContainsFunc(lessUsed, func(name string) bool { return f.Fields[name].Value != "" })
	return f
}

// Folded returns the less used controls.
func (f *form) Folded() (fields []*field) {
	for _, name := range lessUsed {
		fields = append(fields, f.Fields[name])
	}
	return fields
}

const maxSuggestions = 200

// suggestions returns the values that the user's actions have for some filters.
func (c *Console) suggestions(u *user, options ...string) map[string][]string {
	found := map[string][]string{}
	for _, kind := range c.index.Kinds() {
		for _, option := range options {
			for _, value := range kind.Values(option) {
				if at, known := slices.BinarySearch(found[option], value); !known && u.reads.has(kind.Value("organization")) && len(found[option]) < maxSuggestions {
					found[option] = slices.Insert(found[option], at, value)
				}
			}
		}
	}
	return found
}
