package postgres

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/klauspost/compress/zstd"

	"github.com/spanseal/spanseal/internal/state"
)

// Batches shrink many times over. These constructors fail only on a wrong option.
var (
	encoder, _ = zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1), zstd.WithZeroFrames(true))
	decoder, _ = zstd.NewReader(nil, zstd.WithDecoderConcurrency(1))
)

// batch is a row of spanseal_batches.
type batch struct {
	id, created int64
	events      int
	packed      []byte // nil until it is fetched
}

func newBatch(b *state.Batch) *batch {
	if b == nil {
		return nil
	}
	return &batch{created: b.Created.UnixNano(), events: b.Events, packed: encoder.EncodeAll(b.Body, make([]byte, 0, len(b.Body)/8))}
}

func (a *batch) queue(b *pgx.Batch, shard int) {
	if a != nil {
		scanInto(b.Queue(`INSERT INTO spanseal_batches (segment, shard, created, events, body)
			SELECT segment, $1, $2, $3, $4 FROM spanseal_state RETURNING id`, shard, a.created, a.events, a.packed), &a.id)
	}
}

// queueOutbox lists what earlier holders left. From then on only this lease adds to it.
func (l *lease) queueOutbox(b *pgx.Batch) {
	var a batch
	query := b.Queue(`SELECT id, created, events FROM spanseal_batches WHERE shard IN (SELECT shard FROM spanseal_shards WHERE lease = $1) ORDER BY id`, l.id)
	forEachRow(query, []any{&a.id, &a.created, &a.events}, func() { l.outbox = append(l.outbox, new(a)) })
}

// Deliver implements state.Lease. A batch that is damaged has no body.
//
// It goes on after the lease has ended. Otherwise a ledger that takes longer
// than the patience would get the same batch for ever. A restored database
// gives out ids again, so the time is matched too.
func (l *lease) Deliver(ctx context.Context, send func(state.Batch) error) (bool, error) {
	for ; len(l.outbox) > 0 && l.outbox[0].packed == nil; l.outbox = l.outbox[1:] {
		a := l.outbox[0]
		err := l.store.transact(ctx, func(b *pgx.Batch) {
			scanInto(b.Queue(`SELECT (SELECT body FROM spanseal_batches WHERE id = $1 AND created = $2)`, a.id, a.created), &a.packed)
		})
		if err != nil {
			return true, l.store.describe(err)
		}
		if a.packed != nil { // or else another holder has delivered it
			break
		}
	}
	if len(l.outbox) == 0 {
		return false, nil
	}
	a, body := l.outbox[0], l.latestBody
	if a != l.latest {
		var err error
		if body, err = decoder.DecodeAll(a.packed, nil); err != nil {
			body = nil
		}
	}
	if err := send(state.Batch{Events: a.events, Created: time.Unix(0, a.created), Body: body}); err != nil {
		return true, err
	}
	l.outbox[0], l.outbox = nil, l.outbox[1:]
	l.lastCall.Store(new(time.Now()))
	return true, l.store.describe(l.store.transact(ctx, func(b *pgx.Batch) {
		b.Queue(`DELETE FROM spanseal_batches WHERE id = $1 AND created = $2`, a.id, a.created)
	}))
}
