// Package catalog reads the values that the operator names out of a call's
// arguments and result, and evaluates the operator's conditions on them. What
// it returns is not yet stripped: package ingest does that.
package catalog

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/gowebpki/jcs"
	"go.opentelemetry.io/collector/pdata/pcommon"

	"github.com/spanseal/spanseal/internal/fact"
	"github.com/spanseal/spanseal/internal/redact"
	"github.com/spanseal/spanseal/record"
)

// Catalog is a compiled Config. It is safe for concurrent use.
type Catalog []*Entry

// Entry is a compiled ToolConfig.
type Entry struct {
	// Index is its place in the catalog.
	Index  int
	Name   string
	Digest record.Hash

	config                   *ToolConfig
	sources                  []source
	failedWhen, approvalWhen *expression
}

// source supplies one field, or one parameter.
type source struct {
	field fact.Field
	name  string
	// fixed is the text where there is no expression.
	fixed string
	*expression
}

// New compiles a configuration. Its errors name their entries.
func New(config Config) (Catalog, error) {
	var catalog Catalog
	var errs []error
	for i := range config {
		tool := &config[i]
		entry, problems := newEntry(i, tool)
		if j := slices.IndexFunc(config[:i], func(earlier ToolConfig) bool { return earlier.covers(tool) }); j >= 0 {
			problems = append(problems, fmt.Errorf("it would never be used: put it before %q", config[j].Name))
		}
		for _, problem := range problems {
			errs = append(errs, fmt.Errorf("tool %q: %w", tool.Name, problem))
		}
		catalog = append(catalog, entry)
	}
	return catalog, errors.Join(errs...)
}

// covers reports whether t matches all that other does.
func (t *ToolConfig) covers(other *ToolConfig) bool {
	return fact.Matches(t.Name, other.Name) && (len(t.Service) == 0 ||
		len(other.Service) > 0 && !slices.ContainsFunc(other.Service, func(service string) bool { return !t.serves(service) }))
}

func (t *ToolConfig) serves(service string) bool {
	return len(t.Service) == 0 || slices.ContainsFunc(t.Service, func(pattern string) bool { return fact.Matches(pattern, service) })
}

func newEntry(index int, t *ToolConfig) (e *Entry, problems []error) {
	e = &Entry{Index: index, Name: t.Name, config: t}
	check := func(holds bool, format string, args ...any) {
		if !holds {
			problems = append(problems, fmt.Errorf(format, args...))
		}
	}
	compiled := func(key string, text Expression, condition bool) *expression {
		if text == "" {
			return nil
		}
		x, err := compile(string(text), condition)
		check(err == nil, "%s: %w", key, err)
		return x
	}
	fixed := func(field fact.Field, text string) {
		if text != "" {
			e.sources = append(e.sources, source{field: field, fixed: text})
		}
	}
	read := func(key string, field fact.Field, name string, text Expression) {
		if x := compiled(key, text, false); x != nil {
			e.sources = append(e.sources, source{field: field, name: name, expression: x})
		}
	}
	classes := fact.OperationClass.Spec().Enum
	check(strings.TrimSpace(t.Name) != "", `entry %d has no name: give a tool's name, or "*" for every tool`, index+1)
	check(t.OperationClass == "" || slices.Contains(classes, t.OperationClass), "operation_class must be one of %s", strings.Join(classes, ", "))
	check(t.Policy == "" || t.Policy == "required", "policy can only be required")
	check(t.Amount.Value != "" || t.Amount.Currency == "", "amount needs a value")
	check(t.Receipt.Ref != "" || t.Receipt.System == "", "receipt needs a ref")
	check(len(t.Parameters) <= fact.MaxParameters, "it has more than %d parameters", fact.MaxParameters)

	fixed(fact.Action, t.Action)
	fixed(fact.OperationClass, t.OperationClass)
	fixed(fact.RiskCategory, t.RiskCategory)
	fixed(fact.Purpose, t.Purpose)
	fixed(fact.RetentionClass, t.RetentionClass)
	read("requester", fact.RequesterID, "", t.Requester)
	read("agent", fact.AgentID, "", t.Agent)
	fixed(fact.ResourceType, t.Resource.Type)
	read("resource.id", fact.ResourceID, "", t.Resource.ID)
	read("amount.value", fact.Amount, "", t.Amount.Value)
	if code := string(t.Amount.Currency); (&record.Amount{Currency: code}).Valid() {
		fixed(fact.Currency, code)
	} else {
		read("amount.currency", fact.Currency, "", t.Amount.Currency)
	}
	for _, name := range slices.Sorted(maps.Keys(t.Parameters)) {
		check(name != "" && t.Parameters[name] != "", "parameters.%s needs a name and an expression", name)
		read("parameters."+name, fact.CallParameters, name, t.Parameters[name])
	}
	read("receipt.ref", fact.EffectReceipt, "", t.Receipt.Ref)
	fixed(fact.EffectSystem, t.Receipt.System)
	e.failedWhen, e.approvalWhen = compiled("failed_when", t.FailedWhen, true), compiled("approval_when", t.ApprovalWhen, true)
	check(e.approvalWhen == nil || !e.approvalWhen.uses[result], "approval_when cannot use result, as an approval comes before it")

	text, err := json.Marshal(t)
	if err == nil {
		text, err = jcs.Transform(text)
	}
	check(err == nil, "%w", err)
	e.Digest = sha256.Sum256(text)
	return e, problems
}

// Match returns the first entry for a service's tool, or nil. A decision that
// names no tool goes by its action.
func (c Catalog) Match(service, tool, action string) *Entry {
	for _, e := range c {
		named := fact.Matches(e.Name, cmp.Or(tool, action)) || tool == "" && action != "" && e.config.Action == action
		if named && e.config.serves(service) {
			return e
		}
	}
	return nil
}

// Call is what one span shows of a call.
type Call struct {
	// Arguments and Result are nil if the span lacks them.
	Arguments, Result    *pcommon.Value
	Attributes, Resource pcommon.Map
	// Decision says that the span approves or judges these arguments, and does not run them.
	Decision bool
}

// Value is one thing that an entry gives for a call.
type Value struct {
	Field fact.Field
	// Name is a parameter's.
	Name, Text string
	// Secret says that it was read from under a name which marks a secret.
	Secret bool
	// Unfit says that the call has the value, but it cannot be read exactly.
	Unfit bool
}

// Read calls keep with each value that the call has, and returns what the entry's rules say of it.
func (e *Entry) Read(call Call, keep func(Value)) (rules fact.Rule) {
	c := contents.Get().(*content)
	defer c.release()
	c.call = call
	var previous fact.Field
	for i := range e.sources {
		s := &e.sources[i]
		// A currency and a receipt's system say nothing alone.
		if s.field == fact.Currency && previous != fact.Amount || s.field == fact.EffectSystem && previous != fact.EffectReceipt {
			continue
		}
		if v, ok := s.read(c); ok {
			keep(v)
			previous = s.field
		}
	}
	if call.Decision {
		return 0
	}
	if e.config.Policy != "" {
		rules |= fact.RuleNeedsPolicy
	}
	if e.approvalWhen != nil {
		rules |= fact.RuleApprovalWhen | e.approvalWhen.verdict(c, fact.RuleApprovalKnown, fact.RuleNeedsApproval)
	}
	if e.failedWhen != nil {
		if rules |= fact.RuleFailedWhen; call.Result != nil {
			rules |= e.failedWhen.verdict(c, fact.RuleFailureKnown, fact.RuleFailed)
		}
	}
	return rules
}

func (s *source) read(c *content) (Value, bool) {
	if s.expression == nil {
		return Value{Field: s.field, Text: s.fixed}, true
	}
	// An approval desk's attributes are not those of the call.
	if c.call.Decision && (s.uses[result] || s.uses[attributes] || s.field == fact.EffectReceipt) {
		return Value{}, false
	}
	v := s.value(c)
	if v == nil || v.kind == kindNull || v.kind == kindString && redact.IsPlaceholder(v.text) {
		return Value{}, false
	}
	text, ok := v.kept()
	if s.field == fact.Amount && v.kind == kindNumber && strings.ContainsAny(text, "eE") {
		text, ok = new(fromCEL(v.toCEL())).kept()
	}
	if s.field != fact.CallParameters {
		ok = ok && (v.kind == kindString || v.kind == kindNumber)
		if ok && strings.TrimSpace(text) == "" {
			return Value{}, false
		}
	}
	return Value{Field: s.field, Name: s.name, Text: text, Secret: s.isSecret(c, text), Unfit: !ok}, true
}
