package writer

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/spanseal/spanseal/internal/delivery"
	"github.com/spanseal/spanseal/internal/ledger"
	"github.com/spanseal/spanseal/record"
)

// recallFirst is how many of each chain's last segments Recall tries before the rest.
const recallFirst = 2

// Recall implements delivery.Ledger.
func (w *Writer) Recall(ctx context.Context, ids []string) (found map[string]string, err error) {
	err = w.change(ctx, func() error {
		if err := w.adminRecords.update(ctx); err != nil {
			return err
		}
		chains, err := w.ledger.Chains(ctx)
		if err != nil {
			return err
		}
		var last, all []ledger.Segment
		for _, chain := range chains {
			last = append(last, chain.Segments[max(0, len(chain.Segments)-recallFirst):]...)
			all = append(all, chain.Segments...)
		}
		found, err = w.recallIn(ctx, ids, last)
		if err == nil && len(last) < len(all) && slices.ContainsFunc(ids, func(id string) bool { return found[id] != id }) {
			found, err = w.recallIn(ctx, ids, all)
		}
		return err
	})
	return found, err
}

func (w *Writer) recallIn(ctx context.Context, ids []string, segments []ledger.Segment) (map[string]string, error) {
	found, asked, indexed := map[string]string{}, map[string]bool{}, []string(nil)
	for _, id := range ids {
		asked[id], indexed = true, append(indexed, delivery.ActionOf(id))
		if w.adminRecords.erased.saw(id) {
			found[id] = id
		}
	}
	var actions []*record.Event
	replaced := map[string]bool{}
	for entry, err := range w.ledger.Search(ctx, ledger.NewQuery(indexed...), segments) {
		if errors.Is(err, ledger.ErrDamaged) {
			continue // What cannot be read is as good as lost.
		} else if err != nil {
			return nil, err
		}
		id := entry.Claims.EventID
		if asked[id] {
			found[id] = id
		}
		if entry.Record != nil && entry.Record.AuditEvent.EventType == record.EventTypeApprovalDecided {
			if answer := delivery.AnswerID(&entry.Record.AuditEvent); asked[answer] {
				found[answer] = answer
			}
		}
		if entry.Record != nil && entry.Record.AuditEvent.EventType.IsAction() && !w.adminRecords.erased.Has(id) {
			actions = append(actions, &entry.Record.AuditEvent)
			for _, id := range entry.Record.AuditEvent.Replaces() {
				replaced[id] = true
			}
		}
	}
	for _, e := range actions {
		if id := e.Correlation.ActionID; asked[id] && !replaced[e.EventID] {
			found[id] = e.EventID
		}
	}
	return found, nil
}

// Erasures maps each erased action to the time of its latest erasure.
func (w *Writer) Erasures(ctx context.Context) (map[string]time.Time, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	err := w.adminRecords.update(ctx)
	return maps.Clone(w.adminRecords.erased.actions), err
}
