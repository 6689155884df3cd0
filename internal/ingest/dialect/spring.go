package dialect

import (
	"github.com/go-json-experiment/json/jsontext"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/spanseal/spanseal/internal/fact"
)

func (t *Translator) springSpan(span ptrace.Span, a attributes) {
	switch a.text("spring.ai.kind") {
	case "tool_call":
		r := t.attempt(span, a.text("spring.ai.tool.definition.name"), a.text("spring.ai.tool.call.id"))
		r.set(fact.Arguments, a.text("spring.ai.tool.call.arguments"))
		// What a tool returns is made JSON. An exception is caught, and its message takes the result's place.
		if result := a.text("spring.ai.tool.call.result"); result == "" || jsontext.Value(result).IsValid(lenient) {
			r.set(fact.Result, result)
		} else if !r.ended() {
			r.fail(codeToolError, result)
		}
	case "chat_client":
		t.add(KindContext).set(fact.CorrelationID, a.text("spring.ai.chat.client.conversation.id"))
	case "advisor":
		t.step()
	}
}
