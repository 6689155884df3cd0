package reconcile

import (
	"cmp"
	"hash/maphash"
	"slices"
	"sort"
)

// key is the hash of an id or a digest, or 0 for none. Its seed is random, so
// nobody can choose two that are equal.
type key uint64

var seed = maphash.MakeSeed()

func keyOf(text string) key {
	if text == "" {
		return 0
	}
	return key(maphash.String(seed, text) | 1)
}

// row is a change without its text, which is read again if it is needed.
type row struct {
	receipt, call, before, after key
	line                         int32
	matched                      bool
	// masked says that one of its ids is left out, for want of the fingerprint key.
	masked bool
}

func (l *List) rowOf(c *Change) row {
	receipt, receiptErr := l.Lookup.Stored(c.Receipt)
	call, callErr := l.Lookup.Stored(c.Call)
	return row{
		receipt: keyOf(receipt), call: keyOf(call), before: keyOf(c.Before), after: keyOf(c.After), line: int32(c.Line),
		masked: receiptErr != nil || callErr != nil,
	}
}

// table holds a list in under 50 bytes a change.
type table struct {
	rows              []row
	receipts, callIDs index
	// masked says that a row is.
	masked bool
}

// index finds rows by one of their keys.
type index struct {
	rows  []row
	key   func(*row) key
	order []int32
}

func readTable(list *List) (*table, error) {
	// Growing one slice would copy it again and again.
	var blocks [][]row
	const blockRows = 1 << 14
	err := list.each(func(c Change) error {
		if len(blocks) == 0 || len(blocks[len(blocks)-1]) == blockRows {
			blocks = append(blocks, make([]row, 0, blockRows))
		}
		blocks[len(blocks)-1] = append(blocks[len(blocks)-1], list.rowOf(&c))
		return nil
	})
	rows := slices.Concat(blocks...)
	return &table{
		rows, newIndex(rows, func(r *row) key { return r.receipt }), newIndex(rows, func(r *row) key { return r.call }),
		slices.ContainsFunc(rows, func(r row) bool { return r.masked }),
	}, err
}

func newIndex(rows []row, keyOf func(*row) key) index {
	x := index{rows: rows, key: keyOf}
	for i := range rows {
		if keyOf(&rows[i]) != 0 {
			x.order = append(x.order, int32(i))
		}
	}
	slices.SortFunc(x.order, func(a, b int32) int { return cmp.Or(cmp.Compare(keyOf(&rows[a]), keyOf(&rows[b])), cmp.Compare(a, b)) })
	return x
}

// find returns the rows with an id, in the list's order.
func (x *index) find(id string) []*row {
	var found []*row
	k := keyOf(id)
	i := sort.Search(len(x.order), func(i int) bool { return x.key(&x.rows[x.order[i]]) >= k })
	for ; i < len(x.order) && x.key(&x.rows[x.order[i]]) == k; i++ {
		found = append(found, &x.rows[x.order[i]])
	}
	return found
}
