package assemble

import (
	"slices"
	"strconv"

	"github.com/spanseal/spanseal/internal/fact"
)

// delegation returns the agents above the acting one, outermost first: those whose
// spans enclose the call, and before each the one that handed the run to it.
func (b *builder) delegation(a Action, context []*fact.Fact, acting string) (chain []string) {
	if acting == "" || !slices.ContainsFunc(context, func(f *fact.Fact) bool { return f.Marks&fact.MarkEnclosing != 0 && len(f.Values) > 0 }) {
		return nil
	}
	call := a.Members[max(0, slices.IndexFunc(a.Members, func(m Member) bool { return m.Report != fact.ReportNone && m.Original == nil }))]
	last := acting
	note := func(name string, flags fact.Flag) {
		if name != last {
			chain, last = append(chain, name), name
			b.redact(fact.Handoff.Spec().Path, flags)
		}
	}
	handedOver := func(to string) {
		if v := handoffTo(to, call.Start, context); v != nil {
			note(v.Text[fact.HandoffTimeLen:], v.Flags)
		}
	}
	handedOver(acting)
	// Context lists the spans above nearest first.
	seen, span := acting, call.ParentID
	if call.Marks&fact.MarkQuoted != 0 {
		span = call.SpanID
	}
	inside := true
	for _, f := range context {
		if !f.IsPlaced() || f.SpanID != span || f.TraceID != call.TraceID || len(chain) >= MaxDepth {
			continue
		}
		span = f.ParentID
		agent := f.Find(fact.AgentID)
		if agent == nil || agent.Flags&fact.FlagResource != 0 {
			continue
		}
		// An id that the application states for the acting agent replaces the framework's name for it.
		if agent.Text != seen && (!inside || call.Inferred(fact.AgentID)) {
			note(agent.Text, agent.Flags)
			handedOver(agent.Text)
		}
		seen, inside = agent.Text, false
	}
	slices.Reverse(chain)
	return chain
}

// handoffTo returns the handoff to an agent before a time, unless several agents handed over to it.
func handoffTo(agent string, before int64, context []*fact.Fact) (found *fact.Value) {
	for _, f := range context {
		v := f.Find(fact.Handoff)
		if v == nil || len(v.Text) <= fact.HandoffTimeLen {
			continue
		}
		at, _ := strconv.ParseInt(v.Text[:fact.HandoffTimeLen], 16, 64) // reading made it
		if to := describedID(f, v); to == nil || to.Text != agent || at > before {
			continue
		}
		if found != nil && found.Text[fact.HandoffTimeLen:] != v.Text[fact.HandoffTimeLen:] {
			return nil
		}
		found = v
	}
	return found
}
