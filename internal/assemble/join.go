package assemble

import (
	"slices"
	"strings"

	"github.com/spanseal/spanseal/internal/fact"
)

// site is a span, and a tool that is called under it.
type site struct {
	organization string
	trace        [16]byte
	span         [8]byte
	tool         string
}

// moves gives, for a fact, the fact whose ids it takes.
type moves map[*fact.Fact]move

type move struct {
	// to is nil for a fact that is in no action, and may be the fact itself.
	to     *fact.Fact
	report fact.Report
	marks  fact.Mark
}

// join finds the facts that tell of one call or decision without having an id
// in common, and gives them one. It returns the facts with such ones replaced
// by copies, and each copy's original.
func join(facts []*fact.Fact) (joined []*fact.Fact, originals map[*fact.Fact]*fact.Fact, m moves) {
	if !slices.ContainsFunc(facts, func(f *fact.Fact) bool { return f.Marks&(fact.MarkNested|fact.MarkTraceDecision) != 0 }) {
		return facts, nil, nil
	}
	m, originals = moves{}, map[*fact.Fact]*fact.Fact{}
	facts, reread := firstCopies(facts)
	m.findCalls(facts)
	m.findCallers(facts)
	m.findDecisions(facts)
	m.findRendezvous(facts, reread)
	m.findQuotes(facts)
	for _, f := range facts {
		if how, ok := m[f]; !ok {
			joined = append(joined, f)
		} else if how.to != nil {
			moved := how.apply(f, m.leader(f))
			joined, originals[moved] = append(joined, moved), f
		}
	}
	return joined, originals, m
}

// firstCopies keeps, of the copies of a span that releases read differently, the
// one that came first. reread has a later copy for it.
func firstCopies(facts []*fact.Fact) (first []*fact.Fact, reread map[*fact.Fact]*fact.Fact) {
	reread, index := map[*fact.Fact]*fact.Fact{}, map[string]int{}
	for i, f := range facts {
		beside := func(j int) bool {
			return j >= 0 && j < len(facts) && facts[j].SpanID == f.SpanID && facts[j].End == f.End
		}
		if f.Marks&fact.MarkNested == 0 || !beside(i-1) && !beside(i+1) {
			first = append(first, f)
			continue
		}
		identity := string(f.AppendIdentity(nil))
		switch at, seen := index[identity]; {
		case !seen:
			index[identity], first = len(first), append(first, f)
		case fact.CompareArrival(f, first[at]) < 0:
			reread[f], first[at] = first[at], f
		default:
			reread[first[at]] = f
		}
	}
	return first, reread
}

// leader returns the fact whose ids f takes in the end, or nil.
func (m moves) leader(f *fact.Fact) *fact.Fact {
	// A server's span follows the client's to the tool's. Forged ids could form a ring.
	const deepest = 8
	to := m[f].to
	for i := 0; i < deepest && m[to].to != nil; i++ {
		to = m[to].to
	}
	return to
}

func (how move) apply(f, to *fact.Fact) *fact.Fact {
	moved, taken := *f, fact.MarkTraceAsExecution
	if f.Decision == "" {
		moved.Call, taken = to.Call, taken|fact.MarkSpanAsCall
	}
	moved.Execution, moved.Report, moved.Marks = to.Execution, how.report, f.Marks&^taken|to.Marks&taken|how.marks
	// A server knows its tool by a shorter name than the agent does.
	if tool := to.Get(fact.Tool); differ(tool, f.Get(fact.Tool)) {
		moved.Values = slices.DeleteFunc(slices.Clone(f.Values), func(v fact.Value) bool {
			return (v.Field == fact.Tool || v.Field == fact.Action) && v.Flags&fact.FlagInferred != 0
		})
	}
	return &moved
}

// findQuotes lets what names a call by its span follow that span.
func (m moves) findQuotes(facts []*fact.Fact) {
	bySpan := map[fact.Key]*fact.Fact{}
	for _, f := range facts {
		if m[f].to != nil && f.Marks&fact.MarkOuter != 0 {
			bySpan[f.SpanKey()] = f
		}
	}
	for _, f := range facts {
		if span := bySpan[f.Home()]; span != nil && f.Marks&fact.MarkQuoted != 0 {
			m[f] = move{to: span, report: f.Report}
		}
	}
}

// findCalls matches inner facts with the outer facts of their parent span that name the same tool.
func (m moves) findCalls(facts []*fact.Fact) {
	outers, inners := map[site][]*fact.Fact{}, map[site][]*fact.Fact{}
	tools := map[site]string{}
	for _, f := range facts {
		if at := (site{f.Organization, f.TraceID, f.SpanID, ""}); f.Marks&fact.MarkOuter != 0 && f.Report != fact.ReportNone {
			if f.Report == fact.ReportAttempt {
				tools[at] = f.Get(fact.Tool)
			}
			at.tool = f.Get(fact.Tool)
			outers[at] = append(outers[at], f)
		}
	}
	for _, f := range facts {
		if at := (site{f.Organization, f.TraceID, f.ParentID, ""}); f.Marks&fact.MarkInner != 0 && movable(f) && f.ParentID != [8]byte{} {
			// Frameworks put a server's name before those of its tools.
			if outer, own := tools[at], f.Get(fact.Tool); strings.HasSuffix(outer, own) {
				at.tool = outer
			} else {
				at.tool = own
			}
			inners[at] = append(inners[at], f)
		}
	}
	for at, inner := range inners {
		m.match(outers[at], inner)
	}
}

func (m moves) match(outers, inners []*fact.Fact) {
	if len(outers) == 0 {
		return
	}
	switch outer, inner := outers[0], inners[0]; {
	case len(outers) == 1 && len(inners) == 1 && !named(inner):
		// Two hosts' clocks must not make two tries of one.
		if m[inner] = (move{to: outer, report: inner.Report}); inner.End < outer.Start || inner.Start > outer.End {
			m[inner] = move{to: outer, report: fact.ReportNote}
		}
	case len(outers) == 1 && len(inners) == 1 && !named(outer) && movable(outer):
		m[outer] = move{to: inner, report: outer.Report}
	case outer.Report == fact.ReportAttempt:
		for _, retry := range inners {
			if !named(retry) {
				m[retry] = move{to: outer, report: retry.Report}
			}
		}
	default:
		// Nothing says which span goes with which log record. The log records
		// say more, so they are the calls, and as many spans only add lineage.
		for i, span := range inners[:min(len(inners), len(outers))] {
			m[span] = move{to: outers[i], report: fact.ReportNone}
		}
	}
}

func named(f *fact.Fact) bool { return f.Marks&fact.MarkSpanAsCall == 0 }

// movable reports whether nothing that a producer stated links f to its ids.
func movable(f *fact.Fact) bool {
	return f.Marks&fact.MarkInferred != 0 && f.Decision == "" && f.Request == ""
}

// findDecisions brings a policy engine's span to the execution that its log names.
func (m moves) findDecisions(facts []*fact.Fact) {
	logs := map[fact.Key]*fact.Fact{}
	for _, f := range facts {
		if key, ok := f.TraceDecision(); ok && logs[key] == nil {
			logs[key] = f
		}
	}
	for _, f := range facts {
		if log := logs[f.Key(fact.DecisionID)]; log != nil && f.Call == "" && f.Request == "" {
			m[f] = move{to: log, report: f.Report}
		}
	}
}
