package assemble

import (
	"cmp"
	"slices"

	"github.com/spanseal/spanseal/internal/fact"
	"github.com/spanseal/spanseal/record"
)

// Context returns the facts that speak for an action: the context of its
// executions, then that of the spans above it, nearest first. lookup gives the
// distinct context facts that have a key as their Home, and is asked once a key.
func (a Action) Context(lookup func(fact.Key) []*fact.Fact) (context []*fact.Fact) {
	var executions []fact.Key
	for _, m := range a.Members {
		if key := m.Key(fact.ExecutionID); !slices.Contains(executions, key) {
			executions, context = append(executions, key), append(context, lookup(key)...)
		}
	}
	var asked map[fact.Key]bool
	climb := func(f *fact.Fact) {
		if key, ok := f.Above(); ok && !asked[key] {
			if asked == nil {
				asked = map[fact.Key]bool{}
			}
			asked[key], context = true, append(context, lookup(key)...)
		}
	}
	for _, m := range a.Members {
		climb(cmp.Or(m.Original, m.Fact))
	}
	for i := 0; i < len(context); i++ { //nolint:intrange // context grows, up to the root span
		climb(context[i])
	}
	return context
}

// appendContext ranks what Context returned.
func (b *builder) appendContext(sources []source, context []*fact.Fact) []source {
	general := slices.IndexFunc(context, (*fact.Fact).IsPlaced)
	if general < 0 {
		general = len(context)
	}
	if general > fact.MaxContext {
		b.find(record.FindingCodeLimitExceeded, fact.ExecutionID.Spec().Path)
		context = context[general:]
	}
	next := rankEnclosing
	for _, f := range context {
		switch {
		case f.IsPlaced():
			sources, next = append(sources, source{f, next}), min(next+1, rankSibling)
		case f.Marks&fact.MarkEnclosing != 0:
			sources = append(sources, source{f, rankSibling})
		default:
			sources = append(sources, source{f, rankContext})
		}
		for i := range f.Values {
			b.remark(&f.Values[i])
		}
	}
	return sources
}
