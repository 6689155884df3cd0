package postgres

import (
	"bytes"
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

// writes is rows and links by partition. Each has them in the order of its index, and none twice.
type writes map[partitionID][]write

// write is a row, or a link with its target as the value.
type write struct {
	key   state.Key
	value []byte
}

func writesOf(changes *state.Changes) writes {
	all := writes{}
	// Should a key come twice, its last row counts. The server would refuse the commit on every retry.
	for _, row := range slices.Backward(changes.Rows) {
		id := partitionID{row.Expires, rowsKind}
		all[id] = append(all[id], write{row.Key, row.Value})
	}
	for i := range changes.Links {
		link := &changes.Links[i]
		id := partitionID{link.Expires, linksKind}
		all[id] = append(all[id], write{link.Key, link.To[:]})
	}
	for id, some := range all {
		compare := func(a, b write) int {
			if c := bytes.Compare(a.key[:], b.key[:]); c != 0 || id.kind == rowsKind {
				return c
			}
			return bytes.Compare(a.value, b.value)
		}
		if id.kind == rowsKind {
			slices.SortStableFunc(some, compare)
		} else {
			slices.SortFunc(some, compare)
		}
		all[id] = slices.CompactFunc(some, func(a, b write) bool { return compare(a, b) == 0 })
	}
	return all
}

// queue inserts the keys that are known to be new apart, as ON CONFLICT nearly doubles the server's work.
func (all writes) queue(b *pgx.Batch, filterOf func(partitionID) *filter) {
	for id, some := range all {
		insert, onConflict := `INSERT INTO `+id.table()+` SELECT unnest($1::uuid[]), substr($2::bytea, unnest($3::integer[]), unnest($4::integer[]))`, ` ON CONFLICT DO NOTHING`
		if id.kind == rowsKind {
			onConflict = ` ON CONFLICT (key) DO UPDATE SET value = excluded.value`
		}
		fresh, others := make([]write, 0, len(some)), []write(nil)
		f := filterOf(id)
		for _, w := range some {
			if f.excludes(w.key) {
				fresh = append(fresh, w)
			} else {
				others = append(others, w)
			}
		}
		queueWrites(b, insert, fresh)
		queueWrites(b, insert+onConflict, others)
	}
}

func queueWrites(b *pgx.Batch, sql string, some []write) {
	if len(some) == 0 {
		return
	}
	keys, size := make(keyArray, len(some)), 0
	for i, w := range some {
		keys[i], size = w.key, size+len(w.value)
	}
	values := newJoined(size)
	for _, w := range some {
		values.add(w.value)
	}
	b.Queue(sql, keys, values.bytes, values.starts, values.sizes)
}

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
