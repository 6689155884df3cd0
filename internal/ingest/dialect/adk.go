package dialect

import (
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
		adkCall(t.genAICall(span, a), a)
	case name == "call_llm", a.text("gen_ai.operation.name") == "invoke_agent":
		r := t.add(KindContext)
		r.set(fact.CorrelationID, a.text("gcp.vertex.agent.session_id"))
		r.identify(a)
	}
}

// adkCall goes by the response, as the span of a pause, a rejection and a
// returned error looks like that of a success.
func adkCall(r *Reading, a attributes) {
	arguments, response := a.text("gcp.vertex.agent.tool_call_args"), a.text("gcp.vertex.agent.tool_response")
	// With content off both are {}. A tool that throws leaves neither.
	hidden := response == "" || response == "{}"
	if arguments != "N/A" && (arguments != "{}" || !hidden) {
		r.set(fact.Arguments, arguments)
	}
	if hidden && (arguments == "" || arguments == "{}") {
		r.Marks |= fact.MarkSilent
		return
	}
	members := objectOf(response)
	if len(members) != 1 || !redact.IsPlaceholder(members.text("result")) {
		r.set(fact.Result, response)
	}
	message, alone := members.text("error"), len(members) == 1
	switch {
	case alone && (message == "This tool call requires confirmation, please approve or reject." ||
		members.text("partial") == adkPolicyAsks || message == adkPolicyAsks):
		r.Kind = KindPause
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
