package query

import (
	"cmp"
	"slices"
	"sort"

	"github.com/spanseal/spanseal/internal/ledger"
	"github.com/spanseal/spanseal/record"
)

// settle applies to the rows what other records say of them: removals, and flaws.
func (x *Index) settle() {
	x.mu.Lock()
	defer x.mu.Unlock()
	if len(x.removed) > 0 {
		x.applyRemovals()
	}
	if len(x.flaws) > 0 {
		x.spreadFlaws()
	}
}

func (x *Index) applyRemovals() {
	order := func(r record.Range, chain string, sequence int64) int {
		return cmp.Or(cmp.Compare(r.ChainID, chain), cmp.Compare(r.Sequence, sequence))
	}
	slices.SortFunc(x.removed, func(a, b record.Range) int { return order(a, b.ChainID, b.Sequence) })
	for i := range x.size {
		r := x.row(i)
		chain := x.chains[r.chain].id
		at := sort.Search(len(x.removed), func(i int) bool { return order(x.removed[i], chain, r.sequence) > 0 }) - 1
		if at >= 0 && x.removed[at].ChainID == chain && r.sequence < x.removed[at].Sequence+x.removed[at].Count {
			r.listed, r.removed = false, true
		}
	}
	x.removed = nil
}

// spreadFlaws marks each action of which any record is flawed, and lists the flawed
// records that belong to none.
func (x *Index) spreadFlaws() {
	told := Set{}
	for key, reviews := range x.graph.reviews {
		for _, review := range reviews {
			if outcome := x.flaws[review]; outcome != "" && x.markLatest(key, outcome) {
				told.Add(review)
			}
		}
	}
	linked := map[uint64]bool{}
	for i := int32(0); i < x.size && len(x.flawedLinks) > 0; i++ {
		for _, mark := range x.marks(i) {
			if outcome := x.flawedLinks[mark]; outcome != "" && x.row(i).listed {
				linked[mark] = x.markLatest(x.row(i).key, outcome)
			}
		}
	}
	for link, approvals := range x.graph.approvals {
		for _, key := range approvals {
			if linked[linkMark(link)] {
				told.Add(key)
			}
		}
	}
	for key, outcome := range x.flaws {
		if !told.Has(key) {
			x.markLatest(key, outcome)
		}
	}
}

// markLatest lists the latest record of an event under the outcome of a flaw. It
// reports whether there is one.
func (x *Index) markLatest(key ledger.Key, outcome string) bool {
	i, known := x.byEvent[x.latest(key)]
	if !known || x.row(i).removed {
		return false
	}
	r := x.row(i)
	kind := *x.kinds[r.kind]
	kind.Tone, kind.Remark, kind.values = outcome, "", slices.Clone(kind.values)
	kind.values[optionAt("outcome")] = []string{outcome}
	r.kind, r.listed = x.intern(kind), true
	return true
}

// latest follows amendments to their end. Changed records can make a circle of them.
func (x *Index) latest(key ledger.Key) ledger.Key {
	seen := Set{}
	for next, ok := x.next[key]; ok && seen.Add(next); next, ok = x.next[key] {
		key = next
	}
	return key
}
