package query

import (
	"context"

	"github.com/spanseal/spanseal/internal/ledger"
	"github.com/spanseal/spanseal/record"
)

// graph is how records refer to each other, without their content.
type graph struct {
	replaced  Set
	parents   map[ledger.Key][]ledger.Key
	approvals map[ledger.ApprovalLink][]ledger.Key
	// reviews holds the reviews of each record that has some.
	reviews map[ledger.Key][]ledger.Key
}

func newGraph() *graph {
	return &graph{replaced: Set{}, parents: map[ledger.Key][]ledger.Key{}, approvals: map[ledger.ApprovalLink][]ledger.Key{}, reviews: map[ledger.Key][]ledger.Key{}}
}

// amendmentMarks are the members by which a record replaces others.
var amendmentMarks = []string{"parent_event_id", "supersedes"}

// survey reads the graph of the whole ledger.
func (r *Reader) survey(ctx context.Context) (*graph, error) {
	marks := append([]string{string(record.EventTypeApprovalDecided), string(record.EventTypeLedgerReview)}, amendmentMarks...)
	w := newGraph()
	return w, w.addAll(r.scan(ctx, r.segments, newPrefilter(marks)))
}

func (w *graph) addAll(entries ledger.Entries) error {
	for entry, err := range entries {
		if err != nil {
			return err
		}
		w.add(&entry.Record.AuditEvent)
	}
	return nil
}

func (w *graph) add(e *record.Event) {
	key := ledger.KeyOf(e.EventID)
	for _, id := range e.Replaces() {
		w.replaced.Add(ledger.KeyOf(id))
		w.parents[key] = append(w.parents[key], ledger.KeyOf(id))
	}
	if id := e.Ledger.Review.EventID; id != "" {
		w.reviews[ledger.KeyOf(id)] = append(w.reviews[ledger.KeyOf(id)], key)
	}
	if e.EventType == record.EventTypeApprovalDecided {
		for _, t := range ledger.ApprovalLinks(e) {
			w.approvals[t] = append(w.approvals[t], key)
		}
	}
}

// gather adds to a set an event, all that it replaces, its approvals, and the reviews of those.
func (w *graph) gather(set Set, e *record.Event) {
	next := []ledger.Key{ledger.KeyOf(e.EventID)}
	if e.EventType.IsAction() {
		for _, t := range ledger.ApprovalLinks(e) {
			next = append(next, w.approvals[t]...)
		}
	}
	for i := 0; i < len(next); i++ {
		if set.Add(next[i]) {
			next = append(append(next, w.parents[next[i]]...), w.reviews[next[i]]...)
		}
	}
}

// around returns what gather does, without the event itself.
func (w *graph) around(e *record.Event) Set {
	set := Set{}
	w.gather(set, e)
	delete(set, ledger.KeyOf(e.EventID))
	return set
}
