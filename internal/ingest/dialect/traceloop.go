package dialect

import (
	"cmp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/spanseal/spanseal/internal/fact"
	"github.com/spanseal/spanseal/record"
)

const traceloopLangChainJS = "@traceloop/instrumentation-langchain"

func (t *Translator) traceloopSpan(span ptrace.Span, a attributes) {
	input, output := a.text("traceloop.entity.input"), a.text("traceloop.entity.output")
	switch kind, operation := a.text("traceloop.span.kind"), a.text("gen_ai.operation.name"); {
	case kind == "tool", operation == "execute_tool":
		r := t.attempt(span, a.text("gen_ai.tool.name"), a.text("gen_ai.tool.call.id"))
		// On a task, the entity's name is that of the tool's class.
		if kind == "tool" {
			r.supply(fact.Tool, a.text("traceloop.entity.name"))
		}
		t.traceloopCall(r, span, cmp.Or(input, a.text("gen_ai.tool.call.arguments")), cmp.Or(output, a.text("gen_ai.tool.call.result")))
		if a.text("gen_ai.task.status") == "failure" && !r.ended() {
			r.fail("", "")
		}
	case kind == "agent", operation == "invoke_agent":
		r := t.add(KindContext)
		r.identify(a)
		// The id is that of the run.
		r.set(fact.AgentID, a.text("gen_ai.agent.name", "traceloop.entity.name"))
		r.set(fact.ResumeAnswer, resumeAnswer(input))
	case t.scope == traceloopLangChainJS && kind == "workflow":
		t.traceloopResume(span, input, output)
	case t.metadata.text("langgraph_node") != "" && operation != "chat":
		t.langGraphStep(span, "", input, output)
		// The model's own span leaves such calls out. A node of this agent returns only what is new.
		if span.Name() == "execute_task model" && t.metadata.text("ls_integration") == "langchain_create_agent" {
			t.providerCalls(output)
		}
	default:
		t.genAISpan(span, a)
	}
}

// traceloopResume reads the answer with which a graph in JavaScript was resumed. Each
// span there may have a trace of its own, so it is offered to the run's last calls.
func (t *Translator) traceloopResume(span ptrace.Span, input, output string) {
	const lastCalls = 16
	answer := resumeAnswer(input)
	if answer == "" {
		return
	}
	var calls []object
	for message := range objectsIn(output) {
		more, _ := decode[[]object](message["tool_calls"])
		calls = append(calls, more...)
	}
	for i, call := range calls[max(0, len(calls)-lastCalls):] {
		r := t.quoteNth(span.StartTimestamp(), i, "", call.text("args"))
		r.meetByArguments("")
		r.unset(fact.Arguments)
		r.Marks = fact.MarkEndsPause
		if r.set(fact.ResumeAnswer, answer); r.Get(fact.Rendezvous) == "" {
			r.Kind = KindNothing
		}
	}
}

// elicitation reads the question that an MCP tool put to its user.
func (t *Translator) elicitation(span ptrace.Span, a attributes) {
	action := objectOf(a.text("traceloop.entity.output")).text("action")
	if action == "accept" {
		return
	}
	r := t.quoteNth(span.EndTimestamp(), 0, "", "")
	r.Event, r.Marks = 0, fact.MarkAsksWithin
	r.callOf(span.ParentSpanID())
	if i := slices.Index([]string{"decline", "cancel"}, action); i >= 0 {
		r.set(fact.PolicyDecision, string(record.PolicyDecisionRequireApproval))
		r.set(fact.ApprovalDecision, string([...]record.ApprovalDecision{record.ApprovalDecisionRejected, record.ApprovalDecisionCancelled}[i]))
	}
}

// traceloopCall takes arguments and results out of each instrumentation's wrapping.
func (t *Translator) traceloopCall(r *Reading, span ptrace.Span, input, output string) {
	if t.instruments("openai_agents") {
		r.set(fact.Arguments, input)
		r.set(fact.Result, output)
		openAIAgentsCall(r, span, output)
		return
	}
	if strings.Contains(t.scope, "instrumentation.mcp") { // Python's says OK only for a result that is no error
		r.Marks, r.proven = r.Marks|fact.MarkInner, span.Status().Code() == ptrace.StatusCodeOk
		// Only the message tells a timeout from the server's error.
		if r.Get(fact.ErrorCode) == "McpError" && input == "" {
			r.end(record.CallStatusUnknown, "")
		}
	}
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
	t.langChainCall(r, span, output)
}
