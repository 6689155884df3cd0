package dialect

import (
	"regexp"
	"strings"

	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/spanseal/spanseal/internal/fact"
	"github.com/spanseal/spanseal/internal/redact"
	"github.com/spanseal/spanseal/record"
)

func (t *Translator) openInferenceSpan(span ptrace.Span, a attributes) {
	openAIAgents := strings.HasSuffix(t.scope, "openai-agents") || strings.HasSuffix(t.scope, "openai_agents")
	switch a.text("openinference.span.kind") {
	case "TOOL":
		r := t.attempt(span, a.text("tool.name", "gen_ai.tool.name"), a.text("tool.id", "tool_call.id", "gen_ai.tool.call.id"))
		if r.Get(fact.Tool) == "" {
			r.set(fact.Tool, span.Name())
		}
		output := a.text("output.value", "gen_ai.tool.call.result")
		r.set(fact.Arguments, a.text("input.value", "gen_ai.tool.call.arguments"))
		r.set(fact.Result, output)
		if openAIAgents {
			openAIAgentsCall(r, span, output)
		} else {
			langChainResult(r, output)
		}
	case "AGENT":
		r := t.add(KindContext)
		r.identify(a)
		r.set(fact.AgentID, a.text("agent.name", "graph.node.id"))
	case "CHAIN":
		if openAIAgents && span.Name() == "turn" {
			t.step()
		}
	case "LLM":
		t.model(a.text("llm.model_name"))
	}
}

// The OpenAI Agents SDK's own words for a rejection and for a timeout.
var (
	openAIRejection = regexp.MustCompile(`"Tool execution for (\S+) was manually rejected by user\."}$`)
	openAITimeout   = regexp.MustCompile(`^Tool '[^']*' timed out after [^\n]{1,24}\.$`)
)

func openAIAgentsCall(r *Reading, span ptrace.Span, output string) {
	_, called := span.Attributes().Get("input.value")
	switch rejection := openAIRejection.FindStringSubmatch(span.Status().Message()); {
	case rejection != nil && !called:
		r.setName(fact.CallID, rejection[1])
		r.answer(record.ApprovalDecisionRejected, false)
	case r.ended():
	case openAITimeout.MatchString(output):
		r.unset(fact.Result)
		r.end(record.CallStatusUnknown, "timeout")
	case redact.IsPlaceholder(output): // a timeout has status OK too
		r.Marks |= fact.MarkSilent
	}
}

// langChainResult unwraps a ToolMessage, which alone has the call's id.
func langChainResult(r *Reading, output string) {
	if !strings.Contains(output, `"tool_call_id"`) {
		return
	}
	message := objectOf(output)
	if inner := objectOf(message["output"]); inner != nil {
		message = inner
	}
	switch {
	case message.text("type") == "constructor" && strings.Contains(message.text("id"), `"ToolMessage"`):
		message = objectOf(message["kwargs"])
	case message.text("type") != "tool":
		return
	case message["data"] != nil:
		message = objectOf(message["data"])
	}
	if r.Get(fact.CallID) == "" {
		r.setName(fact.CallID, message.text("tool_call_id"))
	}
	if r.Get(fact.Tool) == "" {
		r.setName(fact.Tool, message.text("name"))
	}
	r.unset(fact.Result)
	r.set(fact.Result, message.text("content"))
	if message.text("status") == "error" && !r.ended() {
		r.fail(codeToolError, message.text("content"))
	}
}

// codeToolError is MCP's word for an error that a tool returned and did not throw.
const codeToolError = "tool_error"
