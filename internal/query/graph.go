package query

import (
	"cmp"
	"context"
	"hash/maphash"
	"slices"

	"github.com/spanseal/spanseal/record"
)

// graph is how records refer to each other, without their content.
type graph struct {
	replaced  Set
	parents   map[Key][]Key
	approvals map[Link][]Key
}

func newGraph() *graph {
	return &graph{replaced: Set{}, parents: map[Key][]Key{}, approvals: map[Link][]Key{}}
}

// survey reads the graph of the whole ledger.
func (r *Reader) survey(ctx context.Context, withApprovals bool) (*graph, error) {
	marks := []string{"parent_event_id", "supersedes"}
	if withApprovals {
		marks = append(marks, string(record.EventTypeApprovalDecided))
	}
	w := newGraph()
	return w, w.addAll(r.scan(ctx, r.segments, newPrefilter(marks)))
}

func (w *graph) addAll(entries Entries) error {
	for entry, err := range entries {
		if err != nil {
			return err
		}
		w.add(&entry.Record.AuditEvent)
	}
	return nil
}

func (w *graph) add(e *record.Event) {
	key := KeyOf(e.EventID)
	for _, id := range e.Replaces() {
		w.replaced.Add(KeyOf(id))
		w.parents[key] = append(w.parents[key], KeyOf(id))
	}
	if e.EventType == record.EventTypeApprovalDecided {
		for _, t := range Links(e) {
			w.approvals[t] = append(w.approvals[t], key)
		}
	}
}

// gather adds to a set an event, all that it replaces, and its approvals.
func (w *graph) gather(set Set, e *record.Event) {
	next := []Key{KeyOf(e.EventID)}
	if e.EventType.IsAction() {
		for _, t := range Links(e) {
			next = append(next, w.approvals[t]...)
		}
	}
	for i := 0; i < len(next); i++ {
		if set.Add(next[i]) {
			next = append(next, w.parents[next[i]]...)
		}
	}
}

// Link is the hash of an id that an approval can share with an action. Its seed
// is random, so no producer can aim at another's, and it means nothing outside
// this process.
type Link uint64

var linkSeed = maphash.MakeSeed()

// Links returns what an approval record shares with the actions that it belongs to.
func Links(e *record.Event) []Link {
	var all []Link
	add := func(kind, id string) {
		if id != "" {
			all = append(all, Link(maphash.Comparable(linkSeed, [4]string{e.Scope.OrganizationRef, Execution(e), kind, id})))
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

// Execution returns an event's execution id, or the trace id that stands in for it.
func Execution(e *record.Event) string {
	return cmp.Or(e.Correlation.ExecutionID, e.Correlation.TraceID)
}
