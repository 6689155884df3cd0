package postgres

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/spanseal/spanseal/internal/state"
)

const purgeSQL = `WITH gone AS (DELETE FROM %[1]s WHERE key = ANY ($1::uuid[]) RETURNING true)
	UPDATE spanseal_partitions SET purged = now(), purged_file = pg_relation_filenode('%[1]s')
	WHERE kind = 'rows' AND expires = $2 AND EXISTS (TABLE gone)`

// queueRest queues a commit's checkpoints and entries. It belongs last in the transaction.
func queueRest(b *pgx.Batch, changes *state.Changes) {
	if len(changes.Checkpoints) > 0 {
		var shards []int16
		var checkpoints [][]byte
		for shard, checkpoint := range changes.Checkpoints {
			shards, checkpoints = append(shards, int16(shard)), append(checkpoints, checkpoint)
		}
		b.Queue(`UPDATE spanseal_shards SET checkpoint = ($2::bytea[])[array_position($1::smallint[], shard)] WHERE shard = ANY ($1)`, shards, checkpoints)
	}
	queueEntries(b, changes.Entries)
}

// Commit implements state.Lease.
func (l *lease) Commit(ctx context.Context, changes *state.Changes) error {
	if err := l.checkOwn(changes); err != nil {
		return l.store.describe(err)
	}
	all := writesOf(changes)
	var purged keyArray
	for _, row := range changes.Rows {
		if row.Purge {
			purged = append(purged, row.Key)
		}
	}
	added := newBatch(changes.Batch)
	err := l.onPartitions(ctx, func() error {
		for id := range all {
			if err := l.ensure(ctx, id); err != nil {
				return err
			}
		}
		return l.write(ctx, func(b *pgx.Batch) {
			for _, p := range l.partitions {
				if p.kind == rowsKind && len(purged) > 0 {
					b.Queue(fmt.Sprintf(purgeSQL, p.table()), purged, p.expires)
				}
			}
			all.queue(b, func(id partitionID) *filter { return l.find(id).filter })
			if changes.Done > 0 {
				b.Queue(`UPDATE spanseal_shards SET done = $2 WHERE lease = $1 AND done < $2`, l.id, l.pending[changes.Done-1])
			}
			added.queue(b, slices.IndexFunc(l.marks, func(mark int64) bool { return mark != foreign }))
			queueRest(b, changes)
		})
	})
	if err != nil {
		return l.store.describe(err)
	}
	l.pending = l.pending[changes.Done:]
	for _, p := range l.partitions {
		for _, w := range all[p.partitionID] {
			p.filter.add(w.key)
		}
	}
	if added != nil {
		l.outbox = append(l.outbox, added)
		l.latest, l.latestBody = added, append(l.latestBody[:0], changes.Batch.Body...)
	}
	return nil
}

// checkOwn refuses what the shard's real holder would never learn of.
func (l *lease) checkOwn(changes *state.Changes) error {
	own := changes.Batch == nil || len(l.checkpoints) > 0
	for _, row := range changes.Rows {
		own = own && l.holds(int(row.Key[0]))
	}
	for _, link := range changes.Links {
		own = own && l.holds(int(link.Key[0]))
	}
	for shard := range changes.Checkpoints {
		own = own && l.holds(shard)
	}
	if !own {
		return errors.New("a commit reaches outside the leased shards")
	}
	return nil
}
