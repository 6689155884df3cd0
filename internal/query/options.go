package query

import (
	"slices"

	"github.com/spanseal/spanseal/internal/ledger"
	"github.com/spanseal/spanseal/record"
)

// Option is a filter, under the name of its flag and of its parameter in the console.
type Option struct {
	Name, Usage string
	// Known lists its values, unless they are free text.
	Known []string
	// Holdable says that an admin record can hold it.
	Holdable bool

	// values returns what a record has for it. It is nil where the option is more than a comparison of texts.
	values func(*ledger.Entry) []string
	// common says that many actions share each value, so that an Index keeps it in a Kind.
	common bool
}

// The values of the filters review and evidence.
const (
	ReviewOpen       = "open"
	ReviewClosed     = "closed"
	EvidenceComplete = "complete"
	EvidenceLacking  = "lacking"
)

// Options returns every filter.
func Options() []Option { return options }

var options = []Option{
	{Name: "id", Holdable: true, Usage: "an event, action, execution, decision, call, request, correlation or trace `ID`",
		values: several(func(e *record.Event) []string { return slices.Collect(ledger.IDs(e)) })},
	{Name: "receipt", Usage: "a `RECEIPT` that a tool got for a change", values: several(receipts)},
	{Name: "resource", Holdable: true, Usage: "a resource's `ID`", values: one(func(e *record.Event) string { return e.RequestedAction.Resource.ID })},
	{Name: "actor", Holdable: true, Usage: "the `ID` of any actor or reviewer", values: several(ledger.Actors)},
	{Name: "requested-by", Usage: "the requester's `ID`", values: one(func(e *record.Event) string { return e.Actors.Requester.ID })},
	{Name: "on-behalf-of", Usage: "the delegated user's `ID`", values: one(func(e *record.Event) string { return e.Actors.DelegatedUser.ID })},
	{Name: "owner", Usage: "the accountable owner's `ID`", values: one(func(e *record.Event) string { return e.Actors.AccountableOwner.ID })},
	{Name: "approved-by", Usage: "the `ID` of someone who approved", values: deciders(record.ApprovalDecisionApproved)},
	{Name: "rejected-by", Usage: "the `ID` of someone who rejected", values: deciders(record.ApprovalDecisionRejected)},
	{Name: "approver-role", Usage: "a `ROLE` of someone who was asked to approve", common: true, values: several(approverRoles)},
	{Name: "agent", Usage: "the acting agent's `ID`", common: true, values: one(func(e *record.Event) string { return e.Actors.Agent.ID })},
	{Name: "tool", Usage: "the `NAME` of a tool that was called or refused", common: true, values: several(tools)},
	{Name: "action", Usage: "the `NAME` of what was asked for", common: true, values: one(func(e *record.Event) string { return e.RequestedAction.Action })},
	{Name: "organization", Holdable: true, Usage: "an organization's `REF`", common: true, values: one(func(e *record.Event) string { return e.Scope.OrganizationRef })},
	{Name: "type", Holdable: true, Usage: "a `TYPE`: completed, observed, denied, pending, incomplete, violation, or a whole event type",
		Known: texts(record.EventTypeValues()), common: true, values: one(func(e *record.Event) string { return string(e.EventType) })},
	{Name: "outcome", Usage: "an `OUTCOME` as it is listed: a type, or unknown, changed or untrusted",
		Known: Outcomes(), common: true, values: func(entry *ledger.Entry) []string { return []string{OutcomeOf(entry)} }},
	{Name: "finding", Holdable: true, Usage: "a finding's `CODE`", Known: texts(record.FindingCodeValues()), common: true, values: several(findings)},
	{Name: "attestation", Usage: "`KIND`: self_reported if any decision is, or verified_sender if all are",
		Known: texts(record.AttestationValues()), common: true, values: one(func(e *record.Event) string { return string(e.Attestation()) })},
	{Name: "evidence", Usage: "`STATE`: complete, or lacking a field or a step", Known: []string{EvidenceComplete, EvidenceLacking}, common: true, values: one(evidence)},
	{Name: "currency", Usage: "the amount's currency `CODE`", common: true, values: one(func(e *record.Event) string { return e.RequestedAction.Amount.Currency })},
	{Name: "about", Usage: "a `VALUE` that is any id, receipt, resource, actor, tool or action"},
	{Name: "min-amount", Usage: "an amount of at least `NUMBER`"},
	{Name: "max-amount", Usage: "an amount of at most `NUMBER`"},
	{Name: "review", Usage: "`STATE`: open if it needs attention and has no review, or closed", Known: []string{ReviewOpen, ReviewClosed}},
	{Name: "since", Holdable: true, Usage: "from this `TIME` on: 2027-01-02, 2027-01-02T09:00:00+01:00, or 36h or 7d ago"},
	{Name: "until", Holdable: true, Usage: "before this `TIME`, or up to the end of this day; UTC unless it has an offset"},
}

func optionAt(name string) int {
	return slices.IndexFunc(options, func(o Option) bool { return o.Name == name })
}

// compared returns the indexes of the options whose values a filter is compared with.
func compared(name string) []int {
	if name == "about" {
		return []int{optionAt("id"), optionAt("receipt"), optionAt("resource"), optionAt("actor"), optionAt("tool"), optionAt("action")}
	}
	return []int{optionAt(name)}
}

// literal reports whether a matching record has one of a filter's values in its text.
func literal(name string) bool {
	o := &options[optionAt(name)]
	return name == "about" || name == "type" || name == "finding" || o.values != nil && o.Known == nil && name != "id"
}

// Holdable reports whether an admin record can hold all of a filter.
func Holdable(f *ledger.Filter) bool {
	return !slices.ContainsFunc(f.Terms(), func(t ledger.Term) bool { return !options[optionAt(t.Name)].Holdable })
}

func several(get func(*record.Event) []string) func(*ledger.Entry) []string {
	return func(entry *ledger.Entry) []string { return get(&entry.Record.AuditEvent) }
}

func one(get func(*record.Event) string) func(*ledger.Entry) []string {
	return func(entry *ledger.Entry) []string { return []string{get(&entry.Record.AuditEvent)} }
}

func deciders(decision record.ApprovalDecision) func(*ledger.Entry) []string {
	return several(func(e *record.Event) (ids []string) {
		eachApproval(e, func(a *record.Approval) {
			if a.Decision == decision {
				ids = append(ids, a.Reviewer.ID)
			}
		})
		return ids
	})
}

func approverRoles(e *record.Event) (roles []string) {
	eachApproval(e, func(a *record.Approval) { roles = append(roles, a.Reviewer.Roles...) })
	return roles
}

func eachApproval(e *record.Event, visit func(*record.Approval)) {
	visit(&e.Approval)
	for i := range e.OtherApprovals {
		visit(&e.OtherApprovals[i])
	}
}

func receipts(e *record.Event) (refs []string) {
	for i := range e.ToolCalls {
		for _, effect := range e.ToolCalls[i].DownstreamEffects {
			refs = append(refs, effect.ReceiptRef)
		}
	}
	return refs
}

func tools(e *record.Event) (names []string) {
	for _, calls := range [][]record.Call{e.ToolCalls, e.RefusedCalls} {
		for i := range calls {
			names = append(names, calls[i].Tool)
		}
	}
	return names
}

func findings(e *record.Event) (codes []string) {
	for _, f := range e.Findings {
		codes = append(codes, string(f.Code))
	}
	return codes
}

func evidence(e *record.Event) string {
	if Complete(e) {
		return EvidenceComplete
	}
	return EvidenceLacking
}

func texts[T ~string](values []T) []string { return converted[string](values) }

func converted[To, From ~string](values []From) (all []To) {
	for _, v := range values {
		all = append(all, To(v))
	}
	return all
}

// ValuesOf returns the texts of a record that a filter such as about or approved-by is compared with.
func ValuesOf(name string, entry *ledger.Entry) (values []string) {
	for _, i := range compared(name) {
		values = append(values, options[i].values(entry)...)
	}
	slices.Sort(values)
	return slices.DeleteFunc(slices.Compact(values), func(v string) bool { return v == "" })
}
