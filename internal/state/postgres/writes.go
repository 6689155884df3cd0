package postgres

import (
	"bytes"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/spanseal/spanseal/internal/state"
)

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

// queue inserts the keys that are known to be new apart, as ON CONFLICT has the server search its index twice.
func (all writes) queue(b *pgx.Batch, filterOf func(partitionID) *filter) {
	for id, some := range all {
		insert := `INSERT INTO ` + id.table() + ` SELECT unnest($1::uuid[]), substr($2::bytea, unnest($3::integer[]), unnest($4::integer[]))`
		onConflict := ` ON CONFLICT DO NOTHING`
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

// joined is values end to end. The server cuts them apart, which spares the driver encoding each.
type joined struct {
	bytes         []byte
	starts, sizes []int32
}

func newJoined(size int) joined { return joined{bytes: make([]byte, 0, size)} }

func (j *joined) add(value []byte) {
	j.starts, j.sizes = append(j.starts, int32(len(j.bytes)+1)), append(j.sizes, int32(len(value)))
	j.bytes = append(j.bytes, value...)
}
