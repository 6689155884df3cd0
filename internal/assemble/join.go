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
	to     *fact.Fact
	report fact.Report
}

// join finds the facts that tell of one call or decision without having an id
// in common, and gives them one. It returns the facts with such ones replaced
// by copies, and each copy's original.
func join(facts []*fact.Fact) ([]*fact.Fact, map[*fact.Fact]*fact.Fact) {
	if !slices.ContainsFunc(facts, func(f *fact.Fact) bool { return f.Marks&(fact.MarkInner|fact.MarkTraceDecision) != 0 }) {
		return facts, nil
	}
	m := moves{}
	m.findCalls(facts)
	m.findDecisions(facts)
	facts, originals := slices.Clone(facts), map[*fact.Fact]*fact.Fact{}
	for i, f := range facts {
		if moved := m.apply(f); moved != f {
			facts[i], originals[moved] = moved, f
		}
	}
	return facts, originals
}

func (m moves) apply(f *fact.Fact) *fact.Fact {
	first, ok := m[f]
	if !ok {
		return f
	}
	// A server's span follows the client's to the tool's. Forged ids could form a ring.
	const deepest = 4
	to := first.to
	for i := 0; i < deepest && m[to].to != nil; i++ {
		to = m[to].to
	}
	moved, taken := *f, fact.MarkTraceAsExecution
	if f.Decision == "" {
		moved.Call, taken = to.Call, taken|fact.MarkSpanAsCall
	}
	moved.Execution, moved.Report, moved.Marks = to.Execution, first.report, f.Marks&^taken|to.Marks&taken
	return &moved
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
		if m[inner] = (move{outer, inner.Report}); inner.End < outer.Start || inner.Start > outer.End {
			m[inner] = move{outer, fact.ReportNote}
		}
	case len(outers) == 1 && len(inners) == 1 && !named(outer) && movable(outer):
		m[outer] = move{inner, outer.Report}
	case outer.Report == fact.ReportAttempt:
		for _, retry := range inners {
			if !named(retry) {
				m[retry] = move{outer, retry.Report}
			}
		}
	default:
		// Nothing says which span goes with which log record. The log records
		// say more, so they are the calls, and as many spans only add lineage.
		for i, span := range inners[:min(len(inners), len(outers))] {
			m[span] = move{outers[i], fact.ReportNone}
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
			m[f] = move{log, f.Report}
		}
	}
}
