package delivery

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"
)

// ErrNoLedger means that no ledger answered the greeting. Only a new configuration mends it.
var ErrNoLedger = errors.New("no audit_ledger follows this audit_event: " +
	"name one under the exporters of its pipeline, with no batch, queue or filter before it")

// Ledgers is several ledgers as one. With none, nothing can be stored.
type Ledgers []Ledger

// Same reports whether both have the same ledgers, in any order.
func (all Ledgers) Same(other Ledgers) bool {
	return len(all) == len(other) && !slices.ContainsFunc(all, func(l Ledger) bool { return !slices.Contains(other, l) })
}

func (all Ledgers) each(do func(Ledger) error) error {
	if len(all) == 0 {
		return ErrNoLedger
	}
	for _, l := range all {
		if err := do(l); err != nil {
			return err
		}
	}
	return nil
}

// Store stores the batch in every ledger.
func (all Ledgers) Store(ctx context.Context, batch *Batch) error {
	return all.each(func(l Ledger) error { return l.Store(ctx, batch) })
}

// Recall returns what the ledgers agree on.
func (all Ledgers) Recall(ctx context.Context, ids []string) (agreed map[string]string, err error) {
	err = all.each(func(l Ledger) error {
		found, err := l.Recall(ctx, ids)
		if l == all[0] {
			agreed = found
		}
		maps.DeleteFunc(agreed, func(id, event string) bool { return found[id] != event })
		return err
	})
	return agreed, err
}

// Erasures returns the erasures of any ledger.
func (all Ledgers) Erasures(ctx context.Context) (map[string]time.Time, error) {
	merged := map[string]time.Time{}
	return merged, all.each(func(l Ledger) error {
		erased, err := l.Erasures(ctx)
		for action, before := range erased {
			if before.After(merged[action]) {
				merged[action] = before
			}
		}
		return err
	})
}
