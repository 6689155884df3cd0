package postgres

import (
	"context"

	"github.com/spanseal/spanseal/internal/state"
)

// Partitions implements state.Store.
func (s *Store) Partitions(ctx context.Context, after state.Partition, limit int) (partitions []state.Partition, err error) {
	var partition []byte
	batch := s.newCheckedBatch()
	forEachRow(batch.Queue(`SELECT DISTINCT thread FROM spanseal_rows WHERE thread > $1 ORDER BY thread LIMIT $2`, state.AppendPartitions(nil, after), limit),
		[]any{&partition}, func() { partitions = append(partitions, state.ParsePartition(partition)) })
	err = s.ask(ctx, batch)
	return partitions, s.describe(err)
}

// Scrub implements state.Store. A plain VACUUM would leave the bytes in the pages' free space.
func (s *Store) Scrub(ctx context.Context) error {
	_, err := s.pool.Exec(ctx, `VACUUM FULL spanseal_rows, spanseal_outbox`)
	return s.describe(err)
}
