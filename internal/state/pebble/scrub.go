package pebble

import (
	"context"

	"github.com/cockroachdb/pebble/v2"

	"github.com/spanseal/spanseal/internal/state"
)

// Partitions implements state.Store.
func (s *Store) Partitions(ctx context.Context, after state.Partition, limit int) (partitions []state.Partition, err error) {
	db, err := s.use(ctx)
	if err != nil {
		return nil, err
	}
	defer db.users.Done()
	it, err := db.NewIter(&pebble.IterOptions{LowerBound: append(appendPartitionKey(nil, after), pastSlots...), UpperBound: []byte{kindRow + 1}})
	if err != nil {
		return nil, s.describe(err)
	}
	for ok := it.First(); ok && len(partitions) < limit; ok = it.Next() {
		if partition := state.ParsePartition(it.Key()[1:]); partition != after {
			partitions, after = append(partitions, partition), partition
		}
	}
	return partitions, s.describe(db.explain(it.Close()))
}

// Scrub implements state.Store. Two keys around all others make the compaction
// take in every table. Meanwhile values stay in the tables, so that none is left
// to hold on to an old blob file.
func (s *Store) Scrub(ctx context.Context) error {
	db, err := s.use(ctx)
	if err != nil {
		return err
	}
	defer db.users.Done()
	db.scrubbing.Store(true)
	defer db.scrubbing.Store(false)
	first, last := []byte{kindFirst}, []byte{kindLast}
	batch := db.NewBatch()
	defer batch.Close()
	_, _ = batch.Set(first, nil, nil), batch.Set(last, nil, nil) // only an indexed batch can fail
	if err = db.commit(batch, nil); err == nil {
		err = db.Compact(ctx, first, append(last, 0), false)
	}
	if err == nil {
		err = db.fence.err()
	}
	return s.describe(db.explain(err))
}
