package dialect

import (
	"regexp"
	"strconv"
	"strings"
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/spanseal/spanseal/internal/fact"
	"github.com/spanseal/spanseal/internal/redact"
	"github.com/spanseal/spanseal/record"
)

// codexSpan takes one event from the hundreds of spans of a call. It has no
// output, so it tells neither a denial from a failure nor a command's exit code.
func (t *Translator) codexSpan(span ptrace.Span) {
	for i, event := range span.Events().All() {
		a := attributes{event.Attributes()}
		if a.text("event.name") != "codex.tool_result" || a.text("call_id") == "" {
			continue
		}
		r := t.codex(KindQuoted, a)
		r.Report, r.Event = fact.ReportNote, uint32(i+1)
		r.lasted(event.Timestamp(), a.text("duration_ms"))
		if a.text("success") != "true" || a.text("mcp_tool") != "true" {
			r.Marks |= fact.MarkSilent
		}
	}
}

func (t *Translator) codexLog(name string, a attributes) {
	switch name {
	case "codex.tool_decision":
		r := t.codex(KindOwn, a)
		r.End = timestamp(a.text("event.timestamp"))
		codexDecision(r, strings.ToLower(a.text("decision")), strings.ToLower(a.text("source")))
	case "codex.tool_result":
		r := t.codex(KindOwn, a)
		r.Report = fact.ReportNote
		r.lasted(timestamp(a.text("event.timestamp")), a.text("duration_ms"))
		r.set(fact.Arguments, a.text("arguments"))
		codexResult(r, a)
	}
}

func (t *Translator) codex(kind Kind, a attributes) *Reading {
	r := t.add(kind)
	r.product("codex", a.text("app.version"), a.text("user.email", "user.account_id"))
	r.set(fact.Tool, a.text("tool_name"))
	r.set(fact.CallID, a.text("call_id"))
	r.set(fact.ModelID, a.text("model"))
	r.set(fact.CorrelationID, a.text("conversation.id"))
	r.Run = a.text("conversation.id")
	return r
}

func codexDecision(r *Reading, decision, source string) {
	approved, denied := strings.HasPrefix(decision, "approved"), strings.HasPrefix(decision, "denied")
	switch {
	case decision == "abort" && source == "user":
		r.answer(record.ApprovalDecisionCancelled, true)
	case !approved && !denied:
		r.Kind = KindNothing
	case source != "user":
		r.decide(approved, source)
	// This is also logged for later calls, about which nobody was asked.
	case decision == "approved_for_session":
		r.decide(true, decision)
	default:
		r.answer(approvedIf(approved), true)
	}
}

// codexHeader matches the lines that Codex writes before a command's output.
var codexHeader = regexp.MustCompile(`\A(?:(?:Chunk ID|Wall time): .*\n)*` +
	`(?:(?:Process exited with code|Exit code:) (-?\d+)|Process running with session ID \d+)\n(?:.*\n){0,4}?Output:(?:\n|\z)`)

// codexResult goes by the exit code, as success only says that a command was started.
func codexResult(r *Reading, a attributes) {
	const timedOut = "124"
	output, success := a.text("output"), a.text("success")
	var header []string
	if a.text("mcp_server") == "" {
		header = codexHeader.FindStringSubmatch(output)
	}
	switch {
	case header == nil && success == "true" && (output == "" || redact.IsPlaceholder(output)):
		r.Marks |= fact.MarkSilent
	case header == nil:
		r.succeedIf(success, "", output)
	case header[1] == "":
		r.end(record.CallStatusUnknown, "still_running")
	case header[1] == timedOut:
		r.end(record.CallStatusUnknown, "timeout")
	case header[1] != "0":
		r.end(record.CallStatusFailed, "exit_"+header[1])
	}
	if a.text("output_truncated") != "true" && !r.ended() {
		r.set(fact.Result, output)
	}
}

// lasted gives times to a call that is reported once it is over.
func (r *Reading) lasted(end pcommon.Timestamp, milliseconds string) {
	ms, _ := strconv.ParseUint(milliseconds, 10, 32)
	r.Start, r.End = end-min(end, pcommon.Timestamp(ms*uint64(time.Millisecond))), end
}

// timestamp returns 0 for what is no RFC 3339 time.
func timestamp(text string) pcommon.Timestamp {
	t, err := time.Parse(time.RFC3339Nano, text)
	if err != nil || t.Year() < 1970 || t.Year() > 2261 {
		return 0
	}
	return pcommon.NewTimestampFromTime(t)
}
