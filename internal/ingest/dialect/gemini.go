package dialect

import (
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/spanseal/spanseal/internal/fact"
	"github.com/spanseal/spanseal/record"
)

// geminiSpan reads Gemini CLI's span of a call, which has the id but is OK
// whatever happened. The log has all but the id, and names the span's parent.
func (t *Translator) geminiSpan(span ptrace.Span, a attributes) {
	r := t.attempt(span, a.text("gen_ai.tool.name"), a.text("gen_ai.tool.call_id", "gen_ai.tool.call.id"))
	r.Marks = fact.MarkInner | fact.MarkSilent
}

func (t *Translator) geminiLog(a attributes) {
	r := t.add(KindOwn)
	tool, arguments, message := a.text("function_name"), a.text("function_args"), a.text("error")
	// service.version is that of Node.js.
	r.product("gemini-cli", "", a.text("user.email"))
	r.set(fact.Tool, tool)
	r.set(fact.Arguments, arguments)
	r.set(fact.CorrelationID, a.text("session.id"))
	r.Report, r.Run, r.Unique = fact.ReportNote, a.text("prompt_id"), tool+" "+a.text("duration_ms")+" "+arguments

	// "accept" is logged when nobody was asked too, so it is no approval.
	errorType, success := a.text("error_type", "error.type"), a.text("success")
	switch {
	case success != "true" && (a.text("decision") == "reject" || message == `Tool "`+tool+`" was canceled by the user.`):
		r.answer(record.ApprovalDecisionRejected, a.text("interactive") == "true")
	case errorType == "policy_violation":
		r.decide(false, "")
	case errorType == "tool_not_registered":
		r.refuse(codeUnknownTool)
	default:
		r.Marks = fact.MarkOuter
		if r.succeedIf(success, errorType, message); errorType == "invalid_tool_params" {
			r.refuse(codeInvalidArguments)
		}
	}
}
