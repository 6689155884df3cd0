package check

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/spanseal/spanseal/internal/assemble"
	"github.com/spanseal/spanseal/internal/fact"
	"github.com/spanseal/spanseal/internal/ingest"
	"github.com/spanseal/spanseal/internal/ingest/dialect"
	"github.com/spanseal/spanseal/record"
)

// Report is the result of a check.
type Report struct {
	// Passed is set if there are actions, each of them passed, and no execution is split.
	Passed  bool     `json:"passed"`
	Spans   int      `json:"spans"`
	Logs    int      `json:"log_records"`
	Actions []Action `json:"actions"`
	// Gaps has each field that some action lacks.
	Gaps   []Gap   `json:"gaps"`
	Splits []Split `json:"splits"`
	// Unread has the scopes that look like tools, in services of which nothing is recorded.
	Unread []ingest.Source `json:"unread"`
}

// Action is what the record of one action would say.
type Action struct {
	Passed      bool             `json:"passed"`
	EventType   record.EventType `json:"event_type"`
	ExecutionID string           `json:"execution_id"`
	DecisionID  string           `json:"decision_id,omitempty"`
	Action      string           `json:"action,omitempty"`
	Calls       []Call           `json:"calls"`
	Missing     []string         `json:"missing"`
	Defaulted   []string         `json:"defaulted,omitempty"`
	Findings    []record.Finding `json:"findings"`
	// NotShown is set if the telemetry does not show how a call ended.
	NotShown *dialect.Switch `json:"not_shown,omitempty"`
}

// Call is a call that ran or was refused.
type Call struct {
	CallID string            `json:"call_id"`
	Tool   string            `json:"tool"`
	Status record.CallStatus `json:"status"`
}

// Gap is a missing field and what would supply it.
type Gap struct {
	Field   string `json:"field"`
	Actions int    `json:"actions"`
	// Allowed gaps do not fail the check.
	Allowed bool `json:"allowed"`
	// Attribute is the name to send.
	Attribute string `json:"attribute"`
	// Span is the span to send it on.
	Span string `json:"span"`
	// Default is the name under the processor's defaults, if the field can have one.
	Default string `json:"default,omitempty"`
}

// Report assembles what was read. A field that is, or is under, one of
// allowMissing may be missing without failing the check.
func (c *Checker) Report(allowMissing []string) (*Report, error) {
	r := &Report{Passed: true, Spans: c.Spans, Logs: c.Logs}
	gaps := map[string]Gap{}
	splits, err := c.assemble(func(action assemble.Action, e *record.Event) {
		a := summarise(e)
		if e.ResultNotShown() {
			a.NotShown = new(switchFor(action))
		}
		for _, field := range e.Missing {
			gap, known := gaps[field]
			if !known {
				gap = supply(field)
				gap.Allowed = slices.ContainsFunc(allowMissing, func(group string) bool { return under(field, group) })
			}
			gap.Actions++
			gaps[field], a.Passed = gap, a.Passed && gap.Allowed
		}
		r.Actions, r.Passed = append(r.Actions, a), r.Passed && a.Passed
	})
	r.Gaps = slices.SortedFunc(maps.Values(gaps), func(x, y Gap) int {
		return cmp.Or(strings.Compare(x.Span, y.Span), strings.Compare(x.Field, y.Field))
	})
	r.Unread = c.unread.Take(time.Now())
	r.Splits, r.Passed = splits, r.Passed && len(r.Actions) > 0 && len(splits) == 0
	return r, err
}

func under(field, group string) bool {
	rest, ok := strings.CutPrefix(field, group)
	return ok && (rest == "" || rest[0] == '.' || rest[0] == '[')
}

// IsField reports whether name is a record's field that spans supply, or a group of them.
func IsField(name string) bool {
	for field := fact.ExecutionID; field < fact.FieldCount; field++ {
		if name != "" && under(field.Spec().Path, name) {
			return true
		}
	}
	return false
}

func summarise(e *record.Event) Action {
	a := Action{
		EventType: e.EventType, ExecutionID: e.Correlation.ExecutionID, DecisionID: e.Policy.DecisionID,
		Action: e.RequestedAction.Action, Missing: e.Missing, Defaulted: e.Defaulted, Findings: e.Findings,
	}
	for _, call := range slices.Concat(e.RefusedCalls, e.ToolCalls) {
		a.Calls = append(a.Calls, Call{call.CallID, call.Tool, call.Status})
	}
	// An action that is incomplete only for want of a policy decision fails as a gap, or not at all.
	a.Passed = (e.EventType != record.EventTypeActionIncomplete || e.Policy.Decision == "") && !slices.ContainsFunc(e.Findings, faults)
	return a
}

// faults reports whether a finding shows something wrong with the action or its telemetry.
func faults(f record.Finding) bool {
	return f.Code.Severity() > record.SeverityInforms || f.Code == record.FindingCodeInvalidValue ||
		f.Code == record.FindingCodeAttributesDropped || f.Code == record.FindingCodeUnknownAttribute
}

// supply says what would supply the field at a path in a record.
func supply(path string) Gap {
	gap := Gap{Field: path}
	for field := fact.ExecutionID; field < fact.FieldCount; field++ {
		spec := field.Spec()
		if spec.Path != path {
			continue
		}
		gap.Attribute, gap.Span = ingest.Prefix+spec.Name, spanFor(field)
		if field <= fact.EventID {
			gap.Attribute = spec.Name
		}
		if spec.Shared || field == fact.Organization {
			gap.Default = spec.Name
		}
	}
	return gap
}

func spanFor(field fact.Field) string {
	switch spec := field.Spec(); {
	case field == fact.ExecutionID, field == fact.DecisionID:
		return "every span of the action"
	case field == fact.Organization:
		return "every span or its resource"
	case spec.Shared:
		return "any span of the action or its resource"
	case field == fact.CallID, spec.Role == fact.RoleCall:
		return "the tool's span"
	case field == fact.RequestID, spec.Role == fact.RoleApproval:
		return "the approval's span"
	case spec.Role == fact.RolePolicy:
		return "the policy decision's span"
	default:
		return "any span of the action"
	}
}
