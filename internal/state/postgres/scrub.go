package postgres

import (
	"context"

	"github.com/spanseal/spanseal/internal/state"
)

// Threads implements state.Store.
func (s *Store) Threads(ctx context.Context, after state.Thread, limit int) (threads []state.Thread, err error) {
	var thread []byte
	batch := s.newCheckedBatch()
	forEachRow(batch.Queue(`SELECT DISTINCT thread FROM spanseal_rows WHERE thread > $1 ORDER BY thread LIMIT $2`, state.AppendThreads(nil, after), limit),
		[]any{&thread}, func() { threads = append(threads, state.ParseThread(thread)) })
	err = s.ask(ctx, batch)
	return threads, s.describe(err)
}

// Scrub implements state.Store. A plain VACUUM would leave the bytes in the pages' free space.
func (s *Store) Scrub(ctx context.Context) error {
	_, err := s.pool.Exec(ctx, `VACUUM FULL spanseal_rows, spanseal_outbox`)
	return s.describe(err)
}
