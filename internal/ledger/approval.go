package ledger

import (
	"hash/maphash"
	"slices"

	"github.com/spanseal/spanseal/record"
)

// ApprovalLink is the hash of an id that an approval can share with an action. Its seed
// is random, so no producer can aim at another's, and it means nothing outside
// this process.
type ApprovalLink uint64

var linkSeed = maphash.MakeSeed()

// ApprovalLinks returns what an approval record shares with the actions that it belongs to.
func ApprovalLinks(e *record.Event) []ApprovalLink {
	var all []ApprovalLink
	add := func(kind, id string) {
		if id != "" {
			all = append(all, ApprovalLink(maphash.Comparable(linkSeed, [4]string{e.Scope.OrganizationRef, e.ExecutionID(), kind, id})))
		}
	}
	add("decision", e.Policy.DecisionID)
	add("request", e.Approval.RequestID)
	for i := range e.OtherApprovals {
		add("request", e.OtherApprovals[i].RequestID)
	}
	for _, calls := range [][]record.Call{e.ToolCalls, e.RefusedCalls} {
		for i := range calls {
			add("call", calls[i].CallID)
		}
	}
	for i := range e.Lineage.Steps {
		step := &e.Lineage.Steps[i]
		add("call", step.CallID)
		if slices.Contains(step.Roles, record.RoleApproval) {
			add("span", step.SpanID) // An approval may have no other id.
		}
	}
	slices.Sort(all)
	return slices.Compact(all)
}
