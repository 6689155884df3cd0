package query

import (
	"bytes"
	"cmp"
	"iter"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/spanseal/spanseal/internal/ledger"
	"github.com/spanseal/spanseal/record"
)

// Match is an action as an Index lists it. Its texts are as the record has them.
type Match struct {
	*Kind
	EventID                     string
	At                          time.Time
	Resource, Requester, Amount string
	// Verdict is that of the review which stands, if any.
	Verdict record.Verdict
}

// Order is the order of a search's results.
type Order struct {
	// By is "time", "amount", "resource", or a filter whose values a Kind has.
	By         string
	Descending bool
}

// Search returns n of the actions that meet a filter, from an offset on, and counts them all.
func (x *Index) Search(f ledger.Filter, order Order, offset, n int) (page []Match, total int) {
	x.mu.RLock()
	defer x.mu.RUnlock()
	found := slices.Collect(x.matching(f))
	from := min(offset, len(found))
	until := from + min(n, len(found)-from)
	sortPart(found, from, until, x.comparison(order))
	for _, i := range found[from:until] {
		r, text := x.row(i), x.textOf(i)
		page = append(page, Match{x.kinds[r.kind], r.key.String(), r.at(), text[0], text[1], text[2], x.verdicts[r.key]})
	}
	return page, len(found)
}

// Sort returns the indexes of events, in the order in which Search lists them. It fails for one that it has not read.
func (x *Index) Sort(events []ledger.Key, order Order) (sorted []int32, known bool) {
	x.mu.RLock()
	defer x.mu.RUnlock()
	rows, sorted := make([]int32, len(events)), make([]int32, len(events))
	for i, key := range events {
		if rows[i], known = x.byEvent[key]; !known {
			return nil, false
		}
		sorted[i] = int32(i)
	}
	compare := x.comparison(order)
	slices.SortFunc(sorted, func(a, b int32) int { return compare(rows[a], rows[b]) })
	return sorted, true
}

// Each visits the actions that meet a filter, with the state of their review. visit must not use the Index.
func (x *Index) Each(f ledger.Filter, visit func(kind *Kind, at time.Time, review string)) {
	x.mu.RLock()
	defer x.mu.RUnlock()
	for i := range x.matching(f) {
		r := x.row(i)
		visit(x.kinds[r.kind], r.at(), x.reviewOf(r))
	}
}

func (r *row) at() time.Time { return time.Unix(r.seconds, int64(r.nanos)).UTC() }

func (x *Index) reviewOf(r *row) string {
	needed := x.kinds[r.kind].NeedsAttention
	return reviewState(needed, needed && x.verdicts[r.key] != "")
}

// matching yields the rows that meet a filter. The caller holds the lock.
func (x *Index) matching(f ledger.Filter) iter.Seq[int32] {
	var tests []func(int32, *row) bool
	for _, term := range f.Terms() {
		tests = append(tests, x.test(term))
	}
	return func(yield func(int32) bool) {
	rows:
		for i := range x.size {
			r := x.row(i)
			if !r.listed {
				continue
			}
			for _, test := range tests {
				if !test(i, r) {
					continue rows
				}
			}
			if !yield(i) {
				return
			}
		}
	}
}

func (x *Index) test(term ledger.Term) func(int32, *row) bool {
	switch term.Name {
	case "min-amount", "max-amount":
		within := amountTest(term)
		return func(_ int32, r *row) bool { return within(r.amount) }
	case "review":
		return func(_ int32, r *row) bool { return slices.Contains(term.Values, x.reviewOf(r)) }
	case "since", "until":
		bound, _ := record.ParseTime(term.Values[0])
		until := term.Name == "until"
		return func(_ int32, r *row) bool { return r.at().Before(bound) == until }
	case "id":
		term.Values = x.followIDs(term.Values)
	}
	return x.textTest(term)
}

// followIDs adds the latest record of each amended event or joined action, as the Reader does.
func (x *Index) followIDs(ids []string) (all []string) {
	for _, id := range ids {
		all = append(all, id, strings.TrimPrefix(id, "execution:"))
	}
	if own := slices.DeleteFunc(slices.Clone(ids), func(id string) bool { return !ownID(id) }); len(own) > 0 {
		has := x.textTest(ledger.Term{Name: "id", Values: own})
		for key := range x.next {
			if i, known := x.byEvent[key]; known && has(i, x.row(i)) {
				all = append(all, x.latest(key).String())
			}
		}
	}
	return all
}

func (x *Index) textTest(term ledger.Term) func(int32, *row) bool {
	var bits uint64
	kinds := make([]bool, len(x.kinds))
	for _, field := range compared(term.Name) {
		if !options[field].common {
			bits |= 1 << field
			continue
		}
		for i, kind := range x.kinds {
			kinds[i] = kinds[i] || overlap(kind.values[field], term.Values)
		}
	}
	if bits == 0 {
		return func(_ int32, r *row) bool { return kinds[r.kind] }
	}
	// likely spares nearly every mark the look-up.
	var likely [1 << 12]bool
	wanted := map[uint64]bool{}
	for _, value := range term.Values {
		wanted[x.hash(value)], likely[x.hash(value)>>52] = true, true
	}
	return func(i int32, r *row) bool {
		for _, mark := range x.marks(i) {
			if likely[mark>>52] && mark&bits != 0 && wanted[mark&^optionBits] {
				return true
			}
		}
		return kinds[r.kind]
	}
}

// comparison breaks ties by time and then by row, so that pages never overlap.
func (x *Index) comparison(order Order) func(a, b int32) int {
	first := func(int32, int32) int { return 0 }
	switch field := optionAt(order.By); {
	case order.By == "amount":
		// An action with no amount comes last either way.
		none := math.Inf(1)
		if order.Descending {
			none = -none
		}
		amount := func(i int32) float64 {
			if amount := x.row(i).amount; !math.IsNaN(amount) {
				return amount
			}
			return none
		}
		first = func(a, b int32) int { return cmp.Compare(amount(a), amount(b)) }
	case order.By == "resource":
		resource := func(i int32) []byte { text := x.rawText(i); return text[:bytes.IndexByte(text, between[0])] }
		first = func(a, b int32) int { return bytes.Compare(resource(a), resource(b)) }
	case field >= 0:
		names := make([]string, len(x.kinds))
		for i, kind := range x.kinds {
			names[i] = strings.Join(kind.values[field], " ")
		}
		sorted, rank := slices.Sorted(slices.Values(names)), make([]int, len(names))
		for i, name := range names {
			rank[i], _ = slices.BinarySearch(sorted, name)
		}
		first = func(a, b int32) int { return rank[x.row(a).kind] - rank[x.row(b).kind] }
	}
	return func(a, b int32) int {
		if order.Descending {
			a, b = b, a
		}
		if c := first(a, b); c != 0 {
			return c
		}
		p, q := x.row(a), x.row(b)
		return cmp.Or(cmp.Compare(p.seconds, q.seconds), int(p.nanos-q.nanos), int(a-b))
	}
}

// sortPart puts into s[from:until] what sorting would, in time linear in len(s). No two items may be equal.
func sortPart(s []int32, from, until int, compare func(a, b int32) int) {
	for len(s) > 2*(until-from)+16 {
		last, below := len(s)-1, 0
		pivot := rand.IntN(len(s))
		s[pivot], s[last] = s[last], s[pivot]
		for i := range last {
			if compare(s[i], s[last]) < 0 {
				s[i], s[below], below = s[below], s[i], below+1
			}
		}
		switch s[below], s[last] = s[last], s[below]; {
		case below >= until:
			s = s[:below]
		case below < from:
			s, from, until = s[below+1:], from-below-1, until-below-1
		default:
			sortPart(s[:below], from, below, compare)
			s, from, until = s[below+1:], 0, until-below-1
		}
	}
	slices.SortFunc(s, compare)
}

// Kinds returns those of all records that were read.
func (x *Index) Kinds() []*Kind {
	x.mu.RLock()
	defer x.mu.RUnlock()
	return slices.Clone(x.kinds)
}
