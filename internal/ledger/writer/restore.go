package writer

import (
	"context"
	"errors"

	"github.com/spanseal/spanseal/internal/ledger"
	"github.com/spanseal/spanseal/record"
)

// BeginChains ends the chains of a directory that was restored from a backup, and
// has later writers begin new ones. Going on with the old would sign a second
// history for what was lost, against anchors and bundles that others may hold.
// In a bucket, every writer begins new chains anyway.
func BeginChains(ctx context.Context, settings Settings) error {
	if segmentsOf(settings.Ledger).shared() {
		return nil
	}
	if err := settings.Ledger.Remove(ctx, homeFile); err != nil {
		return err
	}
	settings.Classes = nil // No class needs a chain that ends at once.
	w, err := Open(ctx, settings)
	if err != nil {
		return err
	}
	// A snapshot may have records past its last anchor, and no later writer would anchor them.
	if err = w.checkpoint(ctx, ledger.OccasionStop); err == nil {
		err = w.settings.Ledger.Replace(ctx, ledger.FormatFile, jsonLine(newFormat()))
	}
	return errors.Join(err, w.Abandon())
}

// Repeat is Declare for admin records that were first written elsewhere. They keep their ids
// and occurred_at, so that a release finds its hold and an erasure covers no later
// run. Their ranges name places in other chains, and are left out.
func (e *Editor) Repeat(ctx context.Context, adminRecords []*record.Event) error {
	events := make([]*record.Event, len(adminRecords))
	for i, adminRecord := range adminRecords {
		events[i] = new(*adminRecord)
		events[i].Ledger.Ranges, events[i].Ledger.Repeated = nil, new(true)
	}
	_, err := e.declare(ctx, events)
	return err
}
