package assemble

import (
	"cmp"
	"math"
	"slices"
	"sort"
	"strings"

	"github.com/spanseal/spanseal/internal/fact"
)

// statement is one value of one context fact.
type statement struct {
	*fact.Fact
	value *fact.Value
}

// pair holds the two lowest distinct values of any number of statements. That
// is enough to show a dispute, and does not depend on their order.
type pair []statement

func (p *pair) add(s statement) (changed bool) {
	i, found := slices.BinarySearchFunc(*p, s, func(x, y statement) int { return strings.Compare(x.value.Text, y.value.Text) })
	if found || i == 2 {
		return false
	}
	*p = slices.Insert((*p)[:min(len(*p), 1)], i, s)
	return true
}

// timeline orders the statements of one field by the times of their spans.
type timeline struct {
	periods []period // by start, the longer first
	linked  int      // periods before this index have a valid outer
}

type period struct {
	start, end int64
	values     pair
	outer      int // the last period before this one that ends later, or -1
}

// firstAfter returns the index of the first period that starts after t.
func (l *timeline) firstAfter(t int64) int {
	return sort.Search(len(l.periods), func(i int) bool { return l.periods[i].start > t })
}

// add returns the times for which at may now give another answer; none if from > to.
func (l *timeline) add(s statement) (from, to int64) {
	i, found := slices.BinarySearchFunc(l.periods, s, func(p period, s statement) int {
		return cmp.Or(cmp.Compare(p.start, s.Start), cmp.Compare(s.End, p.end))
	})
	if !found {
		l.periods, l.linked = slices.Insert(l.periods, i, period{start: s.Start, end: s.End}), min(l.linked, i)
	}
	if !l.periods[i].values.add(s) {
		return 1, 0
	}
	from, to = math.MinInt64, math.MaxInt64
	if before := l.firstAfter(s.Start - 1); before > 0 {
		from = l.periods[before-1].start
	}
	if after := l.firstAfter(s.End); after < len(l.periods) {
		to = l.periods[after].start
	}
	return from, to
}

// at returns what the innermost spans that were open at t say, or else the nearest.
func (l *timeline) at(t int64) pair {
	said, before := l.open(t)
	if len(said) > 0 {
		return said
	}
	next := l.firstAfter(t)
	if before != nil && (next == len(l.periods) || t-before.end <= l.periods[next].start-t) {
		return before.values
	}
	// Of the spans that start together, the shortest is the innermost.
	return l.periods[l.firstAfter(l.periods[next].start)-1].values
}

// open returns what the innermost spans that were open at t say, and a legal hold
// from any of them. If none was open, before is the one that ended last, or nil.
func (l *timeline) open(t int64) (said pair, before *period) {
	l.link()
	innermost := int64(math.MaxInt64)
	for i := l.firstAfter(t) - 1; i >= 0; {
		p := &l.periods[i]
		if p.end <= t {
			before, i = p, p.outer
			continue
		}
		for _, s := range p.values {
			if p.end < innermost || isHold(s.value) {
				said.add(s)
			}
		}
		innermost, i = min(innermost, p.end), i-1
	}
	return said, before
}

func (l *timeline) link() {
	for ; l.linked < len(l.periods); l.linked++ {
		p := &l.periods[l.linked]
		for p.outer = l.linked - 1; p.outer >= 0 && l.periods[p.outer].end <= p.end; {
			p.outer = l.periods[p.outer].outer
		}
	}
}

func isHold(v *fact.Value) bool { return v.Field == fact.LegalHold && v.Text == "true" }
