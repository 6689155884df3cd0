package query

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/spanseal/spanseal/internal/ledger"
	"github.com/spanseal/spanseal/record"
)

// History is a latest record with the records that belong to it.
type History struct {
	Latest ledger.Entry
	// Earlier holds the records that it replaces, directly or not, oldest first.
	Earlier []ledger.Entry
	// Approvals holds its agent.approval.decided records, oldest first.
	Approvals []ledger.Entry
	// Reviews holds the reviews of it and of its earlier records, oldest first.
	Reviews []ledger.Entry
}

// Histories returns the history of each of a few latest records.
func (r *Reader) Histories(ctx context.Context, latest []ledger.Entry) ([]History, error) {
	w, found, err := r.neighbours(ctx, latest)
	if err != nil {
		return nil, err
	}
	histories := make([]History, len(latest))
	for i, entry := range latest {
		histories[i] = historyOf(entry, w.around(&entry.Record.AuditEvent), found)
	}
	return histories, nil
}

// historyOf sorts the records around a latest one.
func historyOf(latest ledger.Entry, around Set, found map[ledger.Key]ledger.Entry) History {
	history := History{Latest: latest}
	for key := range around {
		switch other, ok := found[key]; {
		case !ok: // It was pruned or erased.
		case other.Record.AuditEvent.EventType == record.EventTypeApprovalDecided:
			history.Approvals = append(history.Approvals, other)
		case other.Record.AuditEvent.EventType == record.EventTypeLedgerReview:
			history.Reviews = append(history.Reviews, other)
		default:
			history.Earlier = append(history.Earlier, other)
		}
	}
	for _, entries := range [][]ledger.Entry{history.Earlier, history.Approvals, history.Reviews} {
		slices.SortFunc(entries, byRecording)
	}
	return history
}

// Closes reports whether a review stands: it is sound, and nothing has amended the action since.
func (d *History) Closes(review *ledger.Entry) bool {
	return review.Flaw == "" && review.Record.AuditEvent.Ledger.Review.EventID == d.Latest.Claims.EventID
}

// neighbours follows the indexes from some records to those that belong to them.
func (r *Reader) neighbours(ctx context.Context, from []ledger.Entry) (*graph, map[ledger.Key]ledger.Entry, error) {
	w, found := newGraph(), map[ledger.Key]ledger.Entry{}
	wanted, linked := Set{}, map[ledger.ApprovalLink]bool{}
	var next []string
	take := func(entry ledger.Entry) {
		e := &entry.Record.AuditEvent
		found[ledger.KeyOf(e.EventID)] = entry
		w.add(e)
		for _, id := range e.Replaces() {
			if wanted.Add(ledger.KeyOf(id)) {
				next = append(next, id)
			}
		}
	}
	for _, entry := range from {
		take(entry)
		if e := &entry.Record.AuditEvent; e.EventType.IsAction() {
			// An approval can be recorded before the action's record shows it.
			next = append(next, e.ExecutionID())
			if wanted.Add(ledger.KeyOf(e.EventID)); e.NeedsAttention() {
				next = append(next, e.EventID) // It may have a review.
			}
			for _, t := range ledger.ApprovalLinks(e) {
				linked[t] = true
			}
		}
	}
	for len(next) > 0 {
		asked := next
		next = nil
		for entry, err := range r.search(ctx, asked) {
			if err != nil {
				return nil, nil, err
			}
			e := &entry.Record.AuditEvent
			key := ledger.KeyOf(e.EventID)
			if _, known := found[key]; !known && (wanted.Has(key) || e.EventType == record.EventTypeLedgerReview && wanted.Has(ledger.KeyOf(e.Ledger.Review.EventID)) ||
				e.EventType == record.EventTypeApprovalDecided && slices.ContainsFunc(ledger.ApprovalLinks(e), func(t ledger.ApprovalLink) bool { return linked[t] })) {
				take(entry)
			}
		}
	}
	return w, found, nil
}

// Whole returns what Latest does, and with it the records that those replace and
// their approvals and reviews, to be read once. Each event comes once, by chain and sequence.
// It also returns a sequence for each chain after which none of them stands.
func (r *Reader) Whole(ctx context.Context, f ledger.Filter) (ledger.Entries, map[string]int64, error) {
	q, err := r.ask(ctx, f, true)
	if err != nil {
		return nil, nil, err
	}
	latest, more, err := r.latestOfFew(ctx, q)
	if err != nil {
		return nil, nil, err
	}
	last := map[string]int64{}
	if !more {
		_, found, err := r.neighbours(ctx, latest)
		for _, entry := range found {
			last[entry.Chain] = max(last[entry.Chain], entry.Sequence)
		}
		return each(slices.SortedFunc(maps.Values(found), byPlace)), last, err
	}
	w, err := r.survey(ctx)
	if err != nil {
		return nil, nil, err
	}
	set := Set{}
	for entry, err := range r.entries(r.distinct(ctx, q, asStored)) {
		if err != nil {
			return nil, nil, err
		} else if !w.replaced.Has(ledger.KeyOf(entry.Claims.EventID)) {
			w.gather(set, &entry.Record.AuditEvent)
		}
	}
	for chain, end := range r.ends {
		last[chain] = end - 1
	}
	return where(r.scan(ctx, r.segments, nil), func(entry *ledger.Entry) bool {
		key := ledger.KeyOf(entry.Claims.EventID)
		defer delete(set, key)
		return set.Has(key)
	}), last, nil
}

func byPlace(a, b ledger.Entry) int {
	return cmp.Or(cmp.Compare(a.Chain, b.Chain), cmp.Compare(a.Sequence, b.Sequence))
}

func byRecording(a, b ledger.Entry) int {
	x, _ := record.ParseTime(a.Record.AuditEvent.RecordedAt)
	y, _ := record.ParseTime(b.Record.AuditEvent.RecordedAt)
	return cmp.Or(x.Compare(y), byPlace(a, b))
}

// ByOccurrence orders records by when their actions began.
func ByOccurrence(a, b ledger.Entry) int {
	return cmp.Or(a.Record.AuditEvent.Occurred().Compare(b.Record.AuditEvent.Occurred()), byPlace(a, b))
}
