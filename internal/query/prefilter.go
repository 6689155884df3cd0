package query

import (
	"bytes"
	"slices"

	"github.com/spanseal/spanseal/internal/ledger"
	"github.com/spanseal/spanseal/internal/ledger/needle"
)

// prefilter tells from a line's bytes that it need not be parsed. It holds groups of
// strings; a line of interest has one of each group.
type prefilter [][]needle.Needle

func newPrefilter(groups ...[]string) prefilter {
	var s prefilter
	for _, group := range groups {
		var needles []needle.Needle
		for _, text := range group {
			needles = append(needles, needle.For(text))
		}
		if needles != nil {
			s = append(s, needles)
		}
	}
	return s
}

func prefilterOf(f *ledger.Filter) prefilter {
	var groups [][]string
	for _, term := range f.Terms() {
		if literal(term.Name) {
			groups = append(groups, term.Values)
		}
	}
	return newPrefilter(groups...)
}

func (s prefilter) passes(line ledger.Line) bool {
	for _, group := range s {
		if !slices.ContainsFunc(group, func(n needle.Needle) bool { return n.In(line.Bytes) }) {
			// An escape can spell the same string in other bytes.
			return bytes.IndexByte(line.Bytes, '\\') >= 0
		}
	}
	return true
}
