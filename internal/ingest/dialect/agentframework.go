package dialect

import (
	"strings"

	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/spanseal/spanseal/internal/fact"
)

// agentFrameworkRun reads the span of one of Microsoft Agent Framework's agents.
// Only its messages show approvals.
func (t *Translator) agentFrameworkRun(agent *Reading, span ptrace.Span, a attributes) {
	// An agent that was given no id has a new UUID in each process.
	if id := agent.Get(fact.AgentID); len(id) == 36 && strings.Count(id, "-") == 4 {
		agent.set(fact.AgentID, a.text("gen_ai.agent.name"))
	}
	for _, key := range [...]string{"gen_ai.input.messages", "gen_ai.output.messages"} {
		messages, requests := a.text(key), key == "gen_ai.output.messages"
		if !strings.Contains(messages, "function_approval_re") {
			continue
		}
		for _, p := range readConversation(messages).last {
			kind, verdict, at := partKind(p), p["approved"].Kind(), span.StartTimestamp()
			if requests {
				at = asked(span)
			}
			if requests && kind != "function_approval_request" || !requests && (kind != "function_approval_response" || verdict != 't' && verdict != 'f') {
				continue
			}
			call := objectOf(p["function_call"])
			r := t.quote(at, call.text("call_id"), call.text("name"), call.text("arguments"))
			if r.meetBy(p.text("id"), call.text("call_id"), call.text("name")); requests {
				r.pause()
			} else {
				r.answer(approvedIf(verdict == 't'), false)
			}
		}
	}
}
