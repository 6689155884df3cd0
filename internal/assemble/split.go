package assemble

import (
	"cmp"
	"slices"
	"sort"
	"strings"

	"github.com/spanseal/spanseal/internal/fact"
	"github.com/spanseal/spanseal/record"
)

// nearby is how many calls under one id a span is held against.
const nearby = 32

// part is one of the calls that share an id.
type part struct {
	// tries are the tool's spans, earliest first.
	tries []*fact.Fact
	// others are the rest of its facts.
	others []*fact.Fact
	end    int64
}

// splitCalls finds the calls that only repeat another's id, as models do, and
// returns a key of its own for each of their facts.
func (g *grouping) splitCalls(facts []*fact.Fact, leader func(*fact.Fact) *fact.Fact) map[*fact.Fact]fact.Key {
	if !slices.ContainsFunc(facts, func(f *fact.Fact) bool { return f.Get(fact.Producer) != "" }) {
		return nil
	}
	byID, apart := map[*linkedID][]*fact.Fact{}, map[*fact.Fact]fact.Key{}
	for _, f := range facts {
		id := g.id(f, fact.CallID)
		byID[id] = append(byID[id], f)
	}
	for id, all := range byID {
		if len(all) == 1 {
			continue
		}
		parts, unrelated := split(all, leader)
		for _, p := range g.surplus(id, parts, unrelated) {
			for _, f := range slices.Concat(p.tries, p.others) {
				apart[f] = p.tries[0].SpanKey()
			}
		}
	}
	return apart
}

// surplus returns the parts that the id does not stand for. It stands for one
// call of each decision that names it; or else for the first.
func (g *grouping) surplus(id *linkedID, parts []*part, unrelated bool) []*part {
	if len(id.owners) == 0 {
		if unrelated || len(parts) == 0 {
			return parts
		}
		return parts[1:]
	}
	held, owners := map[*owner]*part{}, map[*part]*owner{}
	for _, p := range parts {
		o, _ := id.ownerOf(p.tries[0], g.skew)
		owners[p] = o
		if earlier := held[o]; earlier == nil || !o.describes(earlier.tries[0]) && (o.describes(p.tries[0]) || earlier.end < o.since) {
			held[o] = p
		}
	}
	return slices.DeleteFunc(parts, func(p *part) bool { return held[owners[p]] == p })
}

// split sorts the facts of one id into calls. unrelated says that some tell of a call that has no span.
func split(facts []*fact.Fact, leader func(*fact.Fact) *fact.Fact) (parts []*part, unrelated bool) {
	bySpan, rest := map[spanID]*part{}, []*fact.Fact(nil)
	for _, f := range facts {
		if to := leader(f); f.Report != fact.ReportAttempt || f.Get(fact.Producer) == "" || to != nil && to.SpanID != f.SpanID {
			rest = append(rest, f)
			continue
		}
		p := continued(parts, f)
		if p == nil {
			p = &part{}
			parts = append(parts, p)
		}
		p.tries, p.end, bySpan[spanID{f.TraceID, f.SpanID}] = append(p.tries, f), max(p.end, f.End), p
	}
	if len(parts) == 0 {
		return nil, false
	}
	for _, f := range rest {
		led := cmp.Or(leader(f), f)
		p := cmp.Or(bySpan[spanID{led.TraceID, led.SpanID}], bySpan[spanID{led.TraceID, led.ParentID}])
		if p == nil || !sameTool(p.tries[0], led) {
			p = nearest(parts, led)
		}
		if p == nil {
			unrelated = true
		} else {
			p.others = append(p.others, f)
		}
	}
	return parts, unrelated
}

// continued returns the call of which f is a further span or a retry, or nil.
func continued(parts []*part, f *fact.Fact) (other *part) {
	for i := len(parts) - 1; i >= max(0, len(parts)-nearby); i-- {
		p := parts[i]
		own := p.lastBy(f)
		switch {
		case own == nil && f.Start <= p.end && sameTool(p.tries[0], f):
			return p
		case own == nil:
			if other == nil && (f.Start <= p.end || sameTool(p.tries[0], f)) {
				other = p
			}
		case !sameTool(own, f):
		case isChild(f, own), isChild(own, f):
			return p
		case argumentsDiffer(own, f):
		case f.Start >= own.End && showsError(own) && (i == len(parts)-1 || f.Get(fact.Arguments) != ""):
			return p
		case f.End <= own.End && f.ParentID != own.ParentID && f.Get(fact.Arguments) != "": // by way of spans that are not known here
			return p
		}
	}
	return other
}

// lastBy returns the part's latest span from f's producer, or nil.
func (p *part) lastBy(f *fact.Fact) *fact.Fact {
	for _, try := range slices.Backward(p.tries[max(0, len(p.tries)-nearby):]) {
		if witnessOf(try) == witnessOf(f) && try.Get(fact.Producer) == f.Get(fact.Producer) {
			return try
		}
	}
	return nil
}

func showsError(f *fact.Fact) bool {
	status := record.CallStatus(f.Get(fact.CallStatus))
	return status != "" && status != record.CallStatusSucceeded
}

// sameTool allows for a server's name before that of its tool.
func sameTool(x, y *fact.Fact) bool {
	a, b := x.Get(fact.Tool), y.Get(fact.Tool)
	return strings.HasSuffix(a, b) || strings.HasSuffix(b, a)
}

// nearest returns the call that a fact without a span of the tool is about; nil
// if it is a framework's word on another call.
func nearest(parts []*part, f *fact.Fact) *part {
	i := max(0, sort.Search(len(parts), func(i int) bool { return parts[i].tries[0].Start > f.End })-1)
	// A request or an approval comes before its call.
	if f.Report == fact.ReportNone && parts[i].end <= f.Start {
		if i+1 < len(parts) {
			i++
		} else if isPause(f) {
			return nil
		}
	}
	for _, p := range slices.Backward(parts[max(0, i-nearby) : i+1]) {
		if sameTool(p.tries[0], f) && !argumentsDiffer(p.tries[0], f) && (p == parts[i] || p.end >= parts[i].tries[0].Start) {
			return p
		}
	}
	if (f.Marks&fact.MarkQuoted != 0 || isPause(f)) && (!sameTool(parts[i].tries[0], f) || f.Roles()&fact.RoleApproval != 0) {
		return nil
	}
	return parts[i]
}
