package postgres

import (
	"bytes"
	"context"
	"fmt"
	"hash/maphash"

	"github.com/jackc/pgx/v5"

	"github.com/spanseal/spanseal/internal/state"
)

const (
	// A filter's layers grow from 8 KiB to 4 MiB. Past three million keys it slowly lets more through.
	minFilterWords = 1 << 10
	maxFilterWords = 1 << 19
	filterGrowth   = 8
	keysPerWord    = 5

	// loadsPerLookup is how many keys are loaded for each that had to be asked for.
	// So a lease starts at once, and loading costs about what it goes on to save.
	loadsPerLookup = 8
)

var (
	pastShards = state.Key{state.MaxShards}
	filterSeed = maphash.MakeSeed()
)

// filter is a Bloom filter of a partition's keys in the leased shards, which
// only this lease can add to. Nearly all keys that the engine asks for are new,
// and each would cost the server a search of every partition.
type filter struct {
	layers [][]uint64
	room   int // for keys in the last layer
	// next is the first key that has not been loaded.
	next state.Key
}

func bitsOf(key state.Key) (word int, mask uint64) {
	h := maphash.Comparable(filterSeed, key)
	return int(h >> 33), 1<<(h&63) | 1<<(h>>6&63) | 1<<(h>>12&63) | 1<<(h>>18&63) | 1<<(h>>24&63)
}

func (f *filter) add(key state.Key) {
	words := minFilterWords
	if n := len(f.layers); n > 0 {
		words = filterGrowth * len(f.layers[n-1])
	}
	if f.room <= 0 && words <= maxFilterWords {
		f.layers, f.room = append(f.layers, make([]uint64, words)), keysPerWord*words
	}
	layer := f.layers[len(f.layers)-1]
	if word, mask := bitsOf(key); layer[word%len(layer)]&mask != mask {
		layer[word%len(layer)] |= mask
		f.room--
	}
}

func (f *filter) excludes(key state.Key) bool {
	word, mask := bitsOf(key)
	for _, layer := range f.layers {
		if layer[word%len(layer)]&mask == mask {
			return false
		}
	}
	return bytes.Compare(key[:], f.next[:]) < 0
}

// candidates returns the keys that a partition may hold.
func (l *lease) candidates(p *partition, keys []state.Key) (some keyArray) {
	for _, key := range keys {
		if !l.holds(int(key[0])) || !p.filter.excludes(key) {
			some = append(some, key)
		}
	}
	return some
}

// load reads some more keys into each filter of a kind that is not whole.
func (l *lease) load(ctx context.Context, kind string, lookups int) error {
	limit := max(loadsPerLookup*lookups, 256)
	var loading []*partition
	for _, p := range l.partitions {
		for f := p.filter; f.next != pastShards && !l.holds(int(f.next[0])); {
			f.next = state.Key{f.next[0] + 1}
		}
		if p.kind == kind && p.filter.next != pastShards {
			loading = append(loading, p)
		}
	}
	if len(loading) == 0 {
		return nil
	}
	return l.transact(ctx, func(b *pgx.Batch) {
		for _, p := range loading {
			sql := fmt.Sprintf(`SELECT string_agg(uuid_send(key), '' ORDER BY key) FROM (SELECT key FROM %s WHERE key >= $1 ORDER BY key LIMIT $2) page`, p.table())
			b.Queue(sql, [16]byte(p.filter.next), limit).QueryRow(func(row pgx.Row) error {
				var page []byte
				err := row.Scan(&page)
				if err == nil {
					l.loaded(p, page, limit)
				}
				return err
			})
		}
	})
}

func (l *lease) loaded(p *partition, page []byte, limit int) {
	const size = len(state.Key{})
	for at := 0; at < len(page); at += size {
		if l.holds(int(page[at])) {
			p.filter.add(state.Key(page[at:]))
		}
	}
	if p.filter.next = pastShards; len(page) == limit*size {
		// The last key may have more links than a page holds, so go past it.
		next := state.Key(page[len(page)-size:])
		for i := size - 1; i >= 0; i-- {
			if next[i]++; next[i] != 0 {
				break
			}
		}
		p.filter.next = next
	}
}
