package story

import (
	"cmp"
	"slices"
	"time"

	"github.com/spanseal/spanseal/record"
)

// Moment is one line of a timeline.
type Moment struct {
	At   time.Time
	What string
	// Source is the service that reported it, and who that was authenticated as.
	Source string
	// Untrusted says that its sender was not trusted to say it.
	Untrusted bool
}

// fact is something that the record dates, and that a step of this role reported.
type fact struct {
	role record.Role
	at   time.Time
	what string
}

func parse(text string) time.Time {
	at, _ := record.ParseTime(text)
	return at
}

func facts(e *record.Event) []fact {
	p := &e.Policy
	all := []fact{{record.RolePolicy, parse(p.EvaluatedAt), opt("Policy decision: %s", attested(spaced(p.Decision), e.PolicyAttestation()))}}
	for _, a := range append([]record.Approval{e.Approval}, e.OtherApprovals...) {
		all = append(all, fact{record.RoleApproval, parse(a.RequestedAt), "Approval requested"},
			fact{record.RoleApproval, parse(a.DecidedAt), when(!undecided(&a), attestedDecision(e, &a))})
	}
	return slices.DeleteFunc(all, func(f fact) bool { return f.at.IsZero() || f.what == "" })
}

// timeline lists the steps. A dated fact is told at the step during which it
// happened, or else on a line of its own.
func timeline(e *record.Event) []Moment {
	untold := facts(e)
	var all []Moment
	for i := range e.Lineage.Steps {
		step := &e.Lineage.Steps[i]
		m := Moment{At: parse(step.StartedAt), Source: clause(step.Service, opt("sent by %s", step.Sender))}
		m.Untrusted = step.SpanID != "" && slices.ContainsFunc(e.UntrustedClaims, func(c record.Claim) bool { return c.SpanID == step.SpanID })
		var parts []string
		for _, role := range step.Roles {
			before := len(parts)
			untold = slices.DeleteFunc(untold, func(f fact) bool {
				if m.Untrusted || f.role != role || f.at.Before(parse(step.StartedAt)) || f.at.After(parse(step.EndedAt)) {
					return false
				}
				// A step that waits for a person begins long before the decision.
				if parts = append(parts, f.what); len(step.Roles) == 1 {
					m.At = f.at
				}
				return true
			})
			if len(parts) == before {
				parts = append(parts, stepLabel(e, step, role))
			}
		}
		m.What = clause(cmp.Or(join("; ", parts), "Step"), when(step.Status == record.StepStatusError, "ended in an error"),
			when(m.Untrusted, "with a claim that does not count"))
		all = append(all, m)
	}
	for _, f := range untold {
		all = append(all, Moment{At: f.at, What: phrase(f.what)})
	}
	slices.SortStableFunc(all, func(a, b Moment) int { return a.At.Compare(b.At) })
	return all
}

func stepLabel(e *record.Event, step *record.Step, role record.Role) string {
	isCall := func(c record.Call) bool {
		return c.CallID == step.CallID || step.CallID == "" && len(e.ToolCalls)+len(e.RefusedCalls) == 1
	}
	tool, verb := step.CallID, "Call to"
	if i := slices.IndexFunc(e.ToolCalls, isCall); i >= 0 {
		tool = cmp.Or(e.ToolCalls[i].Tool, tool)
	} else if i := slices.IndexFunc(e.RefusedCalls, isCall); i >= 0 {
		tool, verb = cmp.Or(e.RefusedCalls[i].Tool, tool), "Refused call to"
	}
	switch role {
	case record.RoleRequest:
		return phrase("Request", opt("for %s", e.RequestedAction.Action))
	case record.RolePolicy:
		return "Policy check"
	case record.RoleApproval:
		return "Approval step"
	case record.RoleToolCall:
		return phrase(verb, cmp.Or(tool, "a tool"))
	case record.RoleFollowUp:
		return phrase("Follow-up", opt("on %s", tool))
	default:
		return "Outcome reported"
	}
}
