package retention

import (
	"context"
	"slices"
	"time"

	"github.com/spanseal/spanseal/internal/ledger/writer"
	"github.com/spanseal/spanseal/record"
)

// Restore readies a ledger that was restored from a backup. It begins new chains,
// and repeats those holds, releases and erasures among the later admin records that the
// ledger lacks, which it returns. The caller has checked their signatures.
// PlanRestored then finds the records that must go again.
func Restore(ctx context.Context, settings writer.Settings, find OpenFinder, later []*record.Event) (repeated []*record.Event, _ error) {
	before, err := openView(ctx, settings, find)
	if err != nil {
		return nil, err
	}
	known, classes, since := map[string]bool{}, classesOf(before.history), time.Time{}
	for _, adminRecord := range before.history {
		if known[adminRecord.EventID] = true; adminRecord.EventType == record.EventTypeLedgerRetention {
			since = adminRecord.Occurred()
		}
	}
	for _, adminRecord := range later {
		switch {
		case known[adminRecord.EventID] || adminRecord.EventType == record.EventTypeLedgerPrune:
		case adminRecord.EventType != record.EventTypeLedgerRetention:
			known[adminRecord.EventID], repeated = true, append(repeated, adminRecord)
		case !adminRecord.Occurred().Before(since):
			classes, since = adminRecord.Ledger.Classes, adminRecord.Occurred()
		}
	}

	if err := writer.BeginChains(ctx, settings); err != nil {
		return nil, err
	}
	v, err := openView(ctx, settings, find)
	// The ended chains of admin records have no order among them, so the new one says which classes are in force.
	if err == nil && !since.IsZero() {
		_, err = v.editor.Declare(ctx, record.EventTypeLedgerRetention, record.Act{Reason: "carried over a restore", Classes: classes})
	}
	if err == nil && repeated != nil {
		err = v.editor.Repeat(ctx, repeated)
	}
	if err != nil || !v.editor.HasHolds() {
		return repeated, err
	}
	held := bySegment{}
	for _, hold := range Holds(slices.Concat(v.history, repeated)) {
		if err := v.eachCovered(ctx, hold.Filter, func(m *member) { v.note(held, m) }); err != nil {
			return repeated, err
		}
	}
	return repeated, v.setHolds(ctx, held, held)
}

func openView(ctx context.Context, settings writer.Settings, find OpenFinder) (*view, error) {
	k, err := Open(ctx, settings, find)
	if err != nil {
		return nil, err
	}
	return k.view(ctx)
}

// PlanRestored plans the removal of the erased records that a backup has brought back.
func (k *Keeper) PlanRestored(ctx context.Context) (*Plan, error) {
	return k.plan(ctx, record.EventTypeLedgerErase, func(p *planner) error {
		if err := p.planPending(ctx); err != nil {
			return err
		}
		return p.planStragglers(ctx, "an earlier erasure, repeated after a restore")
	})
}
