package dialect

import (
	"strconv"
	"strings"

	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/spanseal/spanseal/internal/fact"
	"github.com/spanseal/spanseal/record"
)

// claudeCodeSpan reads the three spans of a call. The log says the same, and
// both have the call's id.
func (t *Translator) claudeCodeSpan(span ptrace.Span, a attributes) {
	var r *Reading
	switch span.Name() {
	case "claude_code.tool": // also there for a call that was denied, and never an error
		r = t.claudeCode(t.add(KindOwn), a)
		r.Report, r.Marks = fact.ReportNote, fact.MarkSilent
		return
	case "claude_code.tool.blocked_on_user":
		r = t.claudeCode(t.add(KindOwn), a)
		claudeCodeDecision(r, a)
	case "claude_code.tool.execution":
		r = t.claudeCode(t.attempt(span, "", ""), a)
		if r.proven = a.text("success") == "true"; a.text("success") == "false" {
			r.fail(a.text("error_class", "error.type"), a.text("error"))
			claudeCodeHiddenError(r, a)
		}
		claudeHostsMCP(r, span)
	case "claude_code.llm_request":
		t.model(a.text("gen_ai.request.model", "model"))
		return
	default:
		return
	}
	r.callOf(span.ParentSpanID())
}

func (t *Translator) claudeCodeLog(name string, a attributes) {
	switch name {
	case "tool_decision":
		claudeCodeDecision(t.claudeCode(t.add(KindOwn), a), a)
	case "tool_result":
		r := t.claudeCode(t.add(KindOwn), a)
		r.Report = fact.ReportNote
		// Long values are cut before they are logged.
		if input := a.text("tool_input"); strconv.Itoa(len(input)) == a.text("tool_input_size_bytes") {
			r.set(fact.Arguments, input)
		}
		r.succeedIf(a.text("success"), a.text("error_type"), a.text("error"))
		claudeCodeHiddenError(r, a)
	}
}

// claudeCodeHiddenError allows for the class that a timeout shares with other errors, when the message is left out.
func claudeCodeHiddenError(r *Reading, a attributes) {
	const class = "TelemetrySafeError"
	if message := a.text("error"); r.Get(fact.ErrorCode) == class && (message == "" || message == class) {
		r.end(record.CallStatusUnknown, "")
	}
}

// claudeHostsMCP lets a call meet the span of its MCP server, to which Claude Code passes no trace.
func claudeHostsMCP(r *Reading, span ptrace.Span) {
	if names := strings.SplitN(r.Get(fact.Tool), "__", 3); len(names) == 3 && names[0] == "mcp" {
		r.Marks |= fact.MarkWaits
		r.meetByEnd(span, names[2])
	}
}

// claudeAgentCall reads a call of the Claude Agent SDK under OpenInference.
func claudeAgentCall(r *Reading, span ptrace.Span) {
	r.proven = span.Status().Code() == ptrace.StatusCodeOk
	// It says so of a call that was cancelled while it ran, too.
	if strings.HasPrefix(r.Failure, "The user doesn't want to proceed") {
		r.end(record.CallStatusUnknown, "")
	}
	claudeHostsMCP(r, span)
}

func (t *Translator) claudeCode(r *Reading, a attributes) *Reading {
	// user.id is that of the installation.
	r.product("claude-code", t.resource.text("service.version"), a.text("user.email", "user.account_uuid", "enduser.id"))
	r.set(fact.Tool, a.text("tool_name"))
	if r.Get(fact.Tool) == "mcp_tool" { // the log names every MCP tool so, and the spans do not
		if names := objectOf(a.text("tool_parameters")); names.text("mcp_tool_name") != "" {
			r.CatalogName = "mcp__" + names.text("mcp_server_name") + "__" + names.text("mcp_tool_name")
		}
	}
	r.set(fact.CallID, a.text("tool_use_id", "gen_ai.tool.call.id"))
	r.set(fact.ModelID, a.text("model"))
	r.set(fact.CorrelationID, a.text("session.id"))
	r.Run, r.Unique = a.text("prompt.id", "session.id"), a.text("event.sequence")
	return r
}

func claudeCodeDecision(r *Reading, a attributes) {
	decision, source := a.text("decision"), a.text("source")
	switch accepted := decision == "accept"; {
	case !accepted && decision != "reject":
		r.Kind = KindNothing
	case source == "user_abort" && !accepted:
		r.answer(record.ApprovalDecisionCancelled, true)
	case source == "user_temporary", source == "user_reject":
		r.answer(approvedIf(accepted), true)
	// user_permanent is also given for later calls, about which nobody was asked.
	case source == "config", source == "hook", source == "user_permanent":
		r.decide(accepted, source)
	case accepted:
		r.Kind = KindNothing
	default:
		r.refuse("rejected")
	}
}

// succeedIf reads a flag for success, which may be absent.
func (r *Reading) succeedIf(success, errorType, message string) {
	switch success {
	case "true":
	case "false":
		r.fail(errorType, message)
	default:
		r.Marks |= fact.MarkSilent
	}
}
