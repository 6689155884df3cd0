package postgres

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	"go.uber.org/zap"

	"github.com/spanseal/spanseal/internal/state"
)

const (
	// impatientSQL is for removals. While one waits for its lock, as behind a
	// pg_dump, every reader of the table waits behind it.
	impatientSQL = `SET LOCAL lock_timeout = '100ms'`

	// unneededSQL is true if nothing in the segment %[1]d is needed.
	unneededSQL = `NOT EXISTS (SELECT FROM spanseal_batches_%[1]d) AND (SELECT id FROM spanseal_log_%[1]d
		WHERE id > (SELECT min(done) FROM spanseal_shards) AND id > (SELECT array_agg(done ORDER BY shard) FROM spanseal_shards)[shard + 1]
		ORDER BY id DESC LIMIT 1) IS NULL`

	// rotationSQL finds whether it is time to write to the other segment. An idle state has no bytes in either.
	rotationSQL = `SELECT 1 - segment, rotated NOT BETWEEN now() - $1::interval AND now() AND 0 <
		pg_relation_size('spanseal_log_0') + pg_relation_size('spanseal_batches_0') + pg_relation_size('spanseal_log_1') + pg_relation_size('spanseal_batches_1')
		FROM spanseal_state`
)

// Expire implements state.Lease. The holder of shard 0 does the removing for all.
func (l *lease) Expire(ctx context.Context, horizon time.Time) error {
	if l.ending.Load() {
		return state.ErrLeaseEnded
	}
	err := l.storeHorizon(ctx, horizon.Unix())
	if err == nil && l.holds(0) {
		err = errors.Join(unlessBusy(l.dropExpired(ctx)), unlessBusy(l.rotate(ctx)))
	}
	return l.store.describe(err)
}

// unlessBusy leaves a removal for the next time.
func unlessBusy(err error) error {
	if code := codeOf(err); code == lockNotAvailable || code == stillNeeded {
		return nil
	}
	return err
}

// storeHorizon writes only what makes a difference to a partition.
func (l *lease) storeHorizon(ctx context.Context, horizon int64) error {
	if err := l.query(ctx, func(*pgx.Batch) {}); err != nil && !errors.Is(err, errStale) {
		return err
	}
	passed := slices.ContainsFunc(l.partitions, func(p *partition) bool { return l.horizon <= p.expires && p.expires < horizon })
	if l.horizon != 0 && l.horizon <= horizon && !passed {
		return nil
	}
	l.horizon = horizon
	return l.write(ctx, func(b *pgx.Batch) { b.Queue(`UPDATE spanseal_shards SET horizon = $2 WHERE lease = $1`, l.id, horizon) })
}

// dropExpired goes from the earliest on, so that no row outlives one that replaced it.
func (l *lease) dropExpired(ctx context.Context) error {
	for len(l.partitions) > 0 && l.partitions[0].expires < l.horizon {
		p := l.partitions[0]
		var expired bool
		err := l.transact(ctx, func(b *pgx.Batch) {
			scanInto(b.Queue(`SELECT min(horizon) > $1 FROM spanseal_shards`, p.expires), &expired)
		})
		if err != nil || !expired {
			return err
		}
		err = l.write(ctx, func(b *pgx.Batch) {
			b.Queue(impatientSQL)
			b.Queue(`DROP TABLE IF EXISTS ` + p.table())
			b.Queue(`SELECT spanseal_require((SELECT min(horizon) FROM spanseal_shards) > $1
				AND NOT EXISTS (SELECT FROM spanseal_partitions WHERE expires < $1), 'SP002', 'the partition is needed')`, p.expires)
			b.Queue(`DELETE FROM spanseal_partitions WHERE expires = $1 AND kind = $2`, p.expires, p.kind)
		})
		if err != nil {
			return err
		}
		l.partitions = l.partitions[1:]
	}
	return nil
}

// rotate empties the segment that is not being written, and has it written next.
func (l *lease) rotate(ctx context.Context) error {
	var other int
	var due bool
	err := l.transact(ctx, func(b *pgx.Batch) { scanInto(b.Queue(rotationSQL, l.store.timing.rotation), &other, &due) })
	if err != nil || !due {
		return err
	}
	unneeded := fmt.Sprintf(unneededSQL, other)
	if err := l.transact(ctx, func(b *pgx.Batch) { scanInto(b.Queue(`SELECT `+unneeded), &due) }); err != nil || !due {
		return err
	}
	return l.write(ctx, func(b *pgx.Batch) {
		tables := fmt.Sprintf(`spanseal_log_%[1]d, spanseal_batches_%[1]d`, other)
		b.Queue(impatientSQL)
		b.Queue(`LOCK TABLE ` + tables)
		// A slow transaction may have written to it since.
		b.Queue(`SELECT spanseal_require(` + unneeded + `, 'SP002', 'the segment is needed')`)
		b.Queue(`TRUNCATE ` + tables)
		b.Queue(`UPDATE spanseal_state SET segment = $1, rotated = now()`, other)
	})
}

// rewritePurged copies each table with purged rows to a new file, since a plain
// VACUUM leaves their bytes in its pages' free space. The copy would keep rows
// that a running transaction can see, so it first lets those end.
func (s *Store) rewritePurged(ctx context.Context) {
	var tables []string
	id := partitionID{kind: rowsKind}
	err := s.transact(ctx, func(b *pgx.Batch) {
		query := b.Queue(`SELECT expires FROM spanseal_partitions WHERE purged < now() - $1::interval
			AND purged_file = pg_relation_filenode(to_regclass('spanseal_rows_' || expires))`, s.timing.term)
		forEachRow(query, []any{&id.expires}, func() { tables = append(tables, id.table()) })
	})
	for i := 0; i < len(tables) && err == nil; i++ {
		if _, err = s.pool.Exec(ctx, `VACUUM (FULL, SKIP_LOCKED) `+tables[i]); err != nil && ctx.Err() == nil && codeOf(err) != undefinedTable {
			s.Logger.Warn("Erased content is still in the database's files; trying again", zap.Error(s.describe(err)))
		}
	}
}
