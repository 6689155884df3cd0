package dialect

import (
	"cmp"
	"strings"

	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/spanseal/spanseal/internal/fact"
	"github.com/spanseal/spanseal/internal/redact"
	"github.com/spanseal/spanseal/record"
)

// adkSpan reads Google's Agent Development Kit.
func (t *Translator) adkSpan(span ptrace.Span, a attributes) {
	switch name := span.Name(); {
	case name == "execute_tool (merged)": // repeats the responses of parallel calls
	case strings.HasPrefix(name, "execute_tool "), a.text("gen_ai.operation.name") == "execute_tool":
		t.adkCall(t.genAICall(span, a), span, a)
	case name == "call_llm", a.text("gen_ai.operation.name") == "invoke_agent", a.text("gen_ai.operation.name") == "invoke_workflow":
		r := t.add(KindContext)
		r.set(fact.CorrelationID, a.text("gcp.vertex.agent.session_id"))
		r.identify(a)
		t.providerCalls(a.text("gcp.vertex.agent.llm_response"))
	case name == "invocation":
		t.step()
	default:
		t.genAISpan(span, a)
	}
}

// adkCall goes by the response, as the span of a pause, a rejection and a
// returned error looks like that of a success.
func (t *Translator) adkCall(r *Reading, span ptrace.Span, a attributes) {
	arguments, response := a.text("gcp.vertex.agent.tool_call_args"), cmp.Or(r.Get(fact.Result), a.text("gcp.vertex.agent.tool_response"))
	// With content off both are {}. A tool that throws leaves neither.
	hidden := response == "" || response == "{}"
	if arguments != "N/A" && (arguments != "{}" || !hidden) {
		r.set(fact.Arguments, arguments)
	}
	tool, id := r.Get(fact.Tool), r.Get(fact.CallID)
	if tool == "transfer_to_agent" {
		r.Kind = KindNoCall
		t.handoff(span.StartTimestamp(), r.Get(fact.AgentID), objectOf(r.Get(fact.Arguments)).text("agent_name"))
		return
	}
	// The span names no session, and some models give every call one id.
	const unique = 16
	if len(id) >= unique && !strings.Contains(id, tool) {
		r.meetBy(id, tool)
	} else if id != "" && r.Get(fact.Arguments) != "" {
		r.meetByArguments(id)
	}
	if hidden && r.Get(fact.Result) == "" && (arguments == "" || arguments == "{}") {
		if r.Marks |= fact.MarkSilent; !r.ended() {
			r.mayPause()
		}
		return
	}
	members := objectOf(response)
	if r.unset(fact.Result); len(members) != 1 || !redact.IsPlaceholder(members.text("result")) {
		r.set(fact.Result, response)
	}
	message, alone := members.text("error"), len(members) == 1
	switch {
	case alone && (message == "This tool call requires confirmation, please approve or reject." ||
		members.text("partial") == adkPolicyAsks || message == adkPolicyAsks):
		r.pause()
	case alone && (message == "This tool call is rejected." || message == "Tool call rejected from confirmation flow."):
		r.answer(record.ApprovalDecisionRejected, false)
	case alone && strings.HasPrefix(message, "This tool call is rejected by policy engine."):
		r.decide(false, "")
	case r.ended():
	case message != "" && message != "false", members.text("status") == "error", members.text("isError") == "true":
		r.fail(codeToolError, message)
	}
}

const adkPolicyAsks = "This tool call needs external confirmation before completion."
