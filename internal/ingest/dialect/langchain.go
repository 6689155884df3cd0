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

// LangChain and LangGraph look the same under each of four instrumentations,
// once their input, output and metadata are found.

func (t *Translator) langSmithSpan(span ptrace.Span, a attributes) {
	input, output := a.text("gen_ai.prompt"), a.text("gen_ai.completion")
	if output == "{}" { // hidden, or nothing was returned
		if output = ""; input == "{}" {
			input = ""
		}
	}
	switch a.text("langsmith.span.kind") {
	case "tool":
		r := t.attempt(span, cmp.Or(a.text("gen_ai.tool.name"), span.Name()), a.text("gen_ai.tool.call.id"))
		r.set(fact.Arguments, input)
		t.langChainCall(r, span, output)
	case "chain":
		t.langGraphStep(span, span.Name(), input, output)
	case "llm":
		t.model(a.text("gen_ai.request.model"))
		t.providerCalls(output)
	}
}

// mlflowSpan reads MLflow's own attributes, whose values are JSON, or what it makes of them for the GenAI conventions.
func (t *Translator) mlflowSpan(span ptrace.Span, a attributes) {
	text := func(keys ...string) string {
		value := a.text(keys...)
		if content, ok := decode[string](value); ok {
			return content
		}
		return value
	}
	input, output := text("mlflow.spanInputs", "gen_ai.tool.call.arguments"), text("mlflow.spanOutputs", "gen_ai.tool.call.result")
	switch text("mlflow.spanType", "gen_ai.operation.name") {
	case "TOOL", "execute_tool":
		r := t.attempt(span, cmp.Or(a.text("gen_ai.tool.name"), span.Name()), text("tool_call_id", "gen_ai.tool.call.id"))
		r.set(fact.Arguments, input)
		t.langChainCall(r, span, output)
	case "AGENT":
		t.add(KindContext).set(fact.AgentID, span.Name())
	case "CHAIN", "":
		t.langGraphStep(span, span.Name(), input, output)
	case "CHAT_MODEL", "LLM":
		t.model(t.metadata.text("ls_model_name"))
		t.providerCalls(output)
	default:
		t.genAISpan(span, a)
	}
}

// langChainCall takes the result of a tool that may be LangChain's.
func (t *Translator) langChainCall(r *Reading, span ptrace.Span, output string) {
	if r.Get(fact.CallID) == "" {
		r.setName(fact.CallID, t.metadata.text("lc_tool_call_id"))
	}
	tool := r.Get(fact.Tool)
	if t.metadata.text("langgraph_node") != "" {
		t.meetInThread(r)
	} else if t.scope == traceloopLangChainJS {
		r.meetByArguments("")
	}
	r.set(fact.Result, output)
	if !strings.Contains(output, `"tool_call_id"`) && !strings.Contains(output, `"__parent__"`) {
		return
	}
	returned := objectOf(output)
	if inner := objectOf(returned["output"]); inner != nil {
		returned = inner
	}
	// A tool that does work of its own may name the next node too.
	if next := returned.text("goto"); returned.text("graph") == "__parent__" && next != "" &&
		(strings.Contains(tool, next) || strings.HasPrefix(tool, "transfer_to_") || strings.HasPrefix(tool, "transfer_back_to_")) {
		r.Kind = KindNoCall
		t.handoff(span.StartTimestamp(), t.metadata.text("lc_agent_name"), next)
	}
	message := toolMessage(returned)
	if message == nil {
		return
	}
	if r.Get(fact.CallID) == "" {
		r.setName(fact.CallID, message.text("tool_call_id"))
	}
	if tool == "" {
		r.setName(fact.Tool, message.text("name"))
	}
	r.unset(fact.Result)
	r.set(fact.Result, message.text("content"))
	if r.proven = true; message.text("status") == "error" && !r.ended() {
		r.fail(codeToolError, message.text("content"))
	}
}

// meetInThread lets a call meet its pauses. A graph without a thread cannot be resumed.
func (t *Translator) meetInThread(r *Reading) {
	if thread := t.metadata.text("thread_id"); thread != "" {
		r.meetBy(thread, r.Get(fact.Tool))
	}
}

// toolMessage unwraps a ToolMessage, and returns nil for anything else.
func toolMessage(o object) object {
	switch {
	case o.text("type") == "constructor" && strings.Contains(o.text("id"), `"ToolMessage"`):
		return objectOf(o["kwargs"])
	case o.text("type") != "tool":
		return nil
	case o["data"] != nil:
		return objectOf(o["data"])
	}
	return o
}

// langGraphStep reads the span of a graph or of a node.
func (t *Translator) langGraphStep(span ptrace.Span, name, input, output string) {
	node := t.metadata.text("langgraph_node")
	if node == "" && t.metadata.text("ls_integration", "thread_id") == "" {
		return
	}
	r := t.add(KindContext)
	r.set(fact.ResumeAnswer, resumeAnswer(input))
	if node == "" && name != "LangGraph" && name != "CHAIN" {
		r.setName(fact.AgentID, name)
	}
	if strings.HasPrefix(node, "HumanInTheLoopMiddleware.") {
		t.langChainReview(span, output)
	}
}

// langChainReview reads the middleware that asks before a tool runs. The requests
// are in its interrupt, and it answers the model itself for the calls that it stops.
func (t *Translator) langChainReview(span ptrace.Span, output string) {
	if errorType, message := errorOf(span); isPause(errorType, message) {
		_, printed, _ := strings.Cut(message, "'action_requests': ")
		list, _ := pythonLiteral(printed)
		requests, _ := decode[[]object](list)
		for i, request := range requests {
			r := t.quoteNth(asked(span), i, request.text("name"), request.text("args"))
			r.pause()
			t.meetInThread(r)
		}
		return
	}
	if !strings.Contains(output, `"tool_call_id"`) {
		return
	}
	for o := range objectsIn(output) {
		if o["tool_call_id"] == nil {
			continue
		}
		r := t.quote(span.StartTimestamp(), o.text("tool_call_id"), o.text("name"), "")
		if t.meetInThread(r); o.text("status") == "error" {
			r.answer(record.ApprovalDecisionRejected, false)
		} else {
			r.refuse("answered_by_reviewer")
		}
	}
}

// resumeAnswer returns the answer in the Command with which a graph was resumed, or "".
func resumeAnswer(input string) string {
	if !strings.Contains(input, `"resume"`) {
		return ""
	}
	command := objectOf(input)
	if inner := objectOf(command["input"]); command["goto"] == nil && inner != nil {
		command = inner
	} else if command["goto"] == nil {
		command = objectOf(command["inputs"])
	}
	if command["goto"] == nil {
		return ""
	}
	return string(answerIn(command["resume"], 0))
}

// answerIn reads a yes or a no. The form is the application's, so it knows only
// plain ones, and returns "" for any other or for several answers that differ.
func answerIn(value jsontext.Value, depth int) record.ApprovalDecision {
	const deepest = 4
	var parts []jsontext.Value
	switch value.Kind() {
	case 't', 'f', '"':
		return answers[strings.ToLower(unquote(value))]
	case '[':
		parts, _ = decode[[]jsontext.Value](value)
	case '{':
		for name, member := range objectOf(value) {
			const interruptIDLen = 32
			if len(name) == interruptIDLen || slices.Contains([]string{"approved", "approve", "decision", "decisions", "type", "action"}, name) {
				parts = append(parts, member)
			}
		}
	}
	var answer record.ApprovalDecision
	for i, part := range parts {
		if depth == deepest {
			return ""
		}
		next := answerIn(part, depth+1)
		if i > 0 && next != answer {
			return ""
		}
		answer = next
	}
	return answer
}

var answers = func() map[string]record.ApprovalDecision {
	all := map[string]record.ApprovalDecision{}
	for _, word := range strings.Fields("true yes approve approved accept") {
		all[word] = record.ApprovalDecisionApproved
	}
	for _, word := range strings.Fields("false no reject rejected deny denied decline") {
		all[word] = record.ApprovalDecisionRejected
	}
	return all
}()
