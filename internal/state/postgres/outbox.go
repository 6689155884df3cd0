package postgres

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/klauspost/compress/zstd"

	"github.com/spanseal/spanseal/internal/state"
)

// Batches shrink many times over, which spares the server's log and its vacuum.
// These constructors fail only on a wrong option.
var (
	encoder, _ = zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1), zstd.WithZeroFrames(true))
	decoder, _ = zstd.NewReader(nil, zstd.WithDecoderConcurrency(1))
)

func queueBatches(batch *pgx.Batch, batches []state.Batch) {
	for _, p := range batches {
		batch.Queue(`INSERT INTO spanseal_outbox (created, events, body) VALUES ($1, $2, $3)`,
			state.Nanos(p.Created), p.Events, encoder.EncodeAll(p.Body, nil))
	}
}

// Deliver implements state.Store.
func (s *Store) Deliver(ctx context.Context, send func(state.Batch) error) (bool, error) {
	var found bool
	batch := s.newCheckedBatch()
	scanInto(batch.Queue(`SELECT min(id) IS NOT NULL FROM spanseal_outbox`), &found)
	if err := s.ask(ctx, batch); err != nil || !found {
		return false, s.describe(err)
	}

	var oldest state.Batch
	var id, created int64
	var packed []byte
	batch = s.newCheckedBatch(beginSQL)
	forEachRow(batch.Queue(`SELECT id, created, events, body FROM spanseal_outbox ORDER BY id LIMIT 1 FOR UPDATE SKIP LOCKED`),
		[]any{&id, &created, &oldest.Events, &packed}, func() { oldest.Created = time.Unix(0, created) })
	tx, err := s.start(ctx, batch)
	if err != nil {
		return false, s.describe(err)
	}
	defer tx.end(ctx)
	if packed == nil {
		return false, nil
	}
	if oldest.Body, err = decoder.DecodeAll(packed, nil); err != nil {
		oldest.Body = nil
	}
	if err := send(oldest); err != nil {
		return true, err
	}

	// A restored database gives out ids again, so the time is matched too.
	remove := func() *pgx.Batch {
		batch := &pgx.Batch{}
		batch.Queue(`DELETE FROM spanseal_outbox WHERE id = $1 AND created = $2`, id, created)
		return batch
	}
	if tx.commit(ctx, remove()) == nil {
		return true, nil
	}
	// A send that outlasts the server's patience loses its connection. Without
	// this second try, a ledger that slow would get the same batch for ever.
	tx.end(ctx)
	return true, s.describe(s.write(ctx, remove()))
}
