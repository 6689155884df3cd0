package dialect

import (
	"regexp"
	"strings"

	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/spanseal/spanseal/internal/fact"
)

var (
	llamaIndexTool = regexp.MustCompile(`^ToolCall\(tool_name='([^']+)', tool_kwargs=`)
	llamaIndexID   = regexp.MustCompile(`^, tool_id='([^']+)'\)$`)
)

// llamaIndexSpan reads LlamaIndex's own exporter. It shows the call only in a
// summary, which may be cut short, and never the result.
func (t *Translator) llamaIndexSpan(span ptrace.Span, a attributes) {
	summary := a.text("llamaindex.step.input_summary")
	tool := llamaIndexTool.FindStringSubmatch(summary)
	if tool == nil || !strings.HasSuffix(span.Name(), "Tool.acall") && !strings.HasSuffix(span.Name(), "Tool.call") {
		return
	}
	r := t.attempt(span, tool[1], "")
	arguments, rest := pythonLiteral(summary[len(tool[0]):])
	r.set(fact.Arguments, arguments)
	if id := llamaIndexID.FindStringSubmatch(rest); id != nil {
		r.setName(fact.CallID, id[1])
	}
	llamaIndexCall(r, span, nil)
}

// llamaIndexCall unwraps a ToolOutput. One of a tool's methods may call another.
func llamaIndexCall(r *Reading, span ptrace.Span, output object) {
	r.Marks |= fact.MarkInner
	session := r.Get(fact.CorrelationID)
	if session == "" {
		session = span.TraceID().String()
	}
	r.meetBy(session, r.Get(fact.Tool))
	if output["raw_input"] != nil {
		r.unset(fact.Result)
		r.set(fact.Result, output.text("raw_output"))
		if r.proven = true; output.text("is_error") == "true" && !r.ended() {
			r.fail(codeToolError, output.text("raw_output"))
		}
	}
	if r.Get(fact.Tool) == "handoff" {
		r.Kind = KindNoCall
	}
}
