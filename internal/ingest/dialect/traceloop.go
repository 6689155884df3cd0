package dialect

import (
	"cmp"

	"github.com/go-json-experiment/json/jsontext"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/spanseal/spanseal/internal/fact"
)

func (t *Translator) traceloopSpan(span ptrace.Span, a attributes) {
	var r *Reading
	switch kind := a.text("traceloop.span.kind"); {
	case kind == "tool", a.text("gen_ai.operation.name") == "execute_tool":
		r = t.attempt(span, a.text("gen_ai.tool.name"), a.text("gen_ai.tool.call.id"))
		// On a task, the entity's name is that of the tool's class.
		if kind == "tool" && r.Get(fact.Tool) == "" {
			r.set(fact.Tool, a.text("traceloop.entity.name"))
		}
		traceloopContent(r, a)
		if a.text("gen_ai.task.status") == "failure" && !r.ended() {
			r.fail("", "")
		}
	case kind == "agent":
		r = t.add(KindContext)
		r.set(fact.AgentID, a.text("traceloop.entity.name"))
		r.identify(a)
	default:
		t.genAISpan(span, a)
		return
	}
	r.set(fact.RequesterID, a.text("traceloop.association.properties.user_id"))
	r.set(fact.CorrelationID, a.text("traceloop.association.properties.session_id", "traceloop.association.properties.thread_id"))
}

// traceloopContent takes arguments and results out of each instrumentation's wrapping.
func traceloopContent(r *Reading, a attributes) {
	input := a.text("traceloop.entity.input", "gen_ai.tool.call.arguments")
	output := a.text("traceloop.entity.output", "gen_ai.tool.call.result")
	wrapped := objectOf(input)
	if wrapped["tool_name"] != nil && wrapped["arguments"] != nil && len(wrapped) == 2 { // MCP
		r.set(fact.Arguments, wrapped.text("arguments"))
		result := objectOf(output)
		r.set(fact.Result, cmp.Or(result.text("result"), output))
		if result.text("is_error") == "true" {
			r.fail(codeToolError, result.text("result"))
		}
		return
	}
	positional, hasArgs := decode[[]jsontext.Value](wrapped["args"])
	switch named := wrapped.text("kwargs"); {
	case wrapped["input_str"] != nil: // LangChain in Python
		input = cmp.Or(wrapped.text("inputs"), wrapped.text("input_str"))
	case !hasArgs || len(wrapped) > 2 || len(wrapped) == 2 && named == "":
	case len(positional) == 0 && named != "":
		input = named
	case len(positional) == 1 && len(objectOf(named)) == 0:
		input = unquote(positional[0])
	}
	r.set(fact.Arguments, input)
	r.set(fact.Result, output)
	langChainResult(r, output)
}
