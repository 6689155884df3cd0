package dialect

import (
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"
)

// decisionEvent is proposed for the GenAI conventions. It does not say who decided.
const decisionEvent = "gen_ai.tool.call.decision"

func (t *Translator) decisionEvents(span ptrace.Span) {
	for _, event := range span.Events().All() {
		if event.Name() == decisionEvent {
			t.decision(event.Timestamp(), attributes{event.Attributes()})
		}
	}
}

func (t *Translator) decision(at pcommon.Timestamp, a attributes) {
	switch r, outcome := t.quote(at, a.text("gen_ai.tool.call.id"), a.text("gen_ai.tool.name"), ""), a.text(decisionEvent+".outcome"); outcome {
	case "allow", "deny":
		r.decide(outcome == "allow", "")
	case "require_approval":
		r.pause()
	default:
		r.Kind = KindNothing
	}
}
