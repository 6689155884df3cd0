package postgres

import (
	"bytes"
	"context"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/spanseal/spanseal/internal/state"
)

// keyArray is keys as the driver takes them for a uuid[].
type keyArray = [][16]byte

// lookUp sends a statement to each partition of a kind that may hold some of
// the keys, the first to expire first. A row that moves on meanwhile is thus met again.
func (l *lease) lookUp(ctx context.Context, kind string, keys []state.Key, ask func(*pgx.Batch, *partition, keyArray)) error {
	if len(keys) == 0 {
		return nil
	}
	if err := l.load(ctx, kind, len(keys)); err != nil {
		return err
	}
	return l.query(ctx, func(b *pgx.Batch) {
		for _, p := range l.partitions {
			if p.kind != kind {
				continue
			}
			if some := l.candidates(p, keys); len(some) > 0 {
				ask(b, p, some)
			}
		}
	})
}

// Rows implements state.Lease. It first finds the latest row of each key and its size.
func (l *lease) Rows(ctx context.Context, keys []state.Key, limit int) (values [][]byte, err error) {
	err = l.onPartitions(ctx, func() error {
		found := map[state.Key]place{}
		var key [16]byte
		var size int
		err := l.lookUp(ctx, rowsKind, keys, func(b *pgx.Batch, p *partition, some keyArray) {
			query := b.Queue(fmt.Sprintf(`SELECT key, octet_length(value) FROM %s WHERE key = ANY ($1::uuid[])`, p.table()), some)
			forEachRow(query, []any{&key, &size}, func() { found[key] = place{p, size} })
		})
		if err == nil {
			values, err = l.fetch(ctx, keys, found, limit)
		}
		return err
	})
	return values, l.store.describe(err)
}

type place struct {
	partition *partition
	size      int
}

func (l *lease) fetch(ctx context.Context, keys []state.Key, found map[state.Key]place, limit int) ([][]byte, error) {
	wanted := map[*partition]keyArray{}
	for i, key := range keys {
		if at := found[key]; at.size > 0 {
			wanted[at.partition] = append(wanted[at.partition], key)
			if limit -= at.size; limit < 0 {
				keys = keys[:i+1]
				break
			}
		}
	}
	values := make([][]byte, len(keys))
	if len(wanted) == 0 {
		return values, nil
	}
	fetched := map[state.Key][]byte{}
	var key [16]byte
	var value []byte
	err := l.transact(ctx, func(b *pgx.Batch) {
		for p, some := range wanted {
			query := b.Queue(fmt.Sprintf(`SELECT key, value FROM %s WHERE key = ANY ($1::uuid[])`, p.table()), some)
			forEachRow(query, []any{&key, &value}, func() { fetched[key] = value })
		}
	})
	if err != nil {
		return nil, err
	}
	for i, key := range keys {
		value, ok := fetched[key]
		if !ok && found[key].size > 0 {
			return nil, errStale // its holder has purged it
		}
		if len(value) > 0 {
			values[i] = bytes.Clone(value) // a key may be asked for twice
		}
	}
	return values, nil
}

// Links implements state.Lease.
func (l *lease) Links(ctx context.Context, keys []state.Key, limit int) ([][]state.Key, error) {
	found := map[state.Key][]state.Key{}
	var key [16]byte
	var target []byte
	err := l.onPartitions(ctx, func() error {
		clear(found)
		return l.lookUp(ctx, linksKind, keys, func(b *pgx.Batch, p *partition, some keyArray) {
			query := b.Queue(fmt.Sprintf(`SELECT asked, target FROM unnest($1::uuid[]) asked,
				LATERAL (SELECT target FROM %s WHERE key = asked ORDER BY target LIMIT $2) first`, p.table()), some, limit)
			forEachRow(query, []any{&key, &target}, func() {
				var to state.Key
				copy(to[:], target)
				found[key] = append(found[key], to)
			})
		})
	})
	if err != nil {
		return nil, l.store.describe(err)
	}
	links := make([][]state.Key, len(keys))
	for i, key := range keys {
		links[i] = firstOf(slices.Clone(found[key]), limit)
	}
	return links, nil
}

// Keys implements state.Lease.
func (l *lease) Keys(ctx context.Context, after state.Key, limit int) (keys []state.Key, err error) {
	var key [16]byte
	for shard := int(after[0]); shard < state.MaxShards && len(keys) < limit && err == nil; shard++ {
		if !l.holds(shard) {
			continue
		}
		err = l.onPartitions(ctx, func() error {
			return l.query(ctx, func(b *pgx.Batch) {
				for _, p := range l.partitions {
					if p.kind == rowsKind {
						query := b.Queue(fmt.Sprintf(`SELECT key FROM %s WHERE key > $1 AND key >= $2 AND key < $3 ORDER BY key LIMIT $4`, p.table()),
							[16]byte(after), [16]byte{byte(shard)}, [16]byte{byte(shard + 1)}, limit)
						forEachRow(query, []any{&key}, func() { keys = append(keys, key) })
					}
				}
			})
		})
		keys = firstOf(keys, limit)
	}
	return keys, l.store.describe(err)
}

// firstOf sorts keys, and returns up to limit distinct ones.
func firstOf(keys []state.Key, limit int) []state.Key {
	slices.SortFunc(keys, func(a, b state.Key) int { return bytes.Compare(a[:], b[:]) })
	keys = slices.Compact(keys)
	return keys[:min(limit, len(keys))]
}
