package dialect

import (
	"cmp"
	"iter"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/spanseal/spanseal/internal/fact"
	"github.com/spanseal/spanseal/record"
)

// providerTools has the types of the parts of a model's output that are a call
// which its provider ran, each with the tool's name if the part gives none.
var providerTools = map[string]string{
	"web_search_call": "web_search", "file_search_call": "file_search", "code_interpreter_call": "code_interpreter",
	"image_generation_call": "image_generation", "mcp_call": "mcp", // OpenAI
	"server_tool_use": "", "mcp_tool_use": "", // Anthropic
	"search_tool_call": "search", "code_interpreter_tool_call": "code_interpreter", "mcp_server_tool_call": "mcp", // Agent Framework
	"server_tool_call": "", // LangChain and the GenAI conventions
}

// providerMarkers spare the output of most model calls from being decoded.
var providerMarkers = []string{"search_call", "interpreter", "generation_call", "mcp_", "server_tool", "search_tool_call", `"builtin"`, "executable_code"}

// providerCalls finds the tools that the model's provider ran. Only the model's output shows them.
func (t *Translator) providerCalls(output string) {
	if !slices.ContainsFunc(providerMarkers, func(marker string) bool { return strings.Contains(output, marker) }) {
		return
	}
	calls := map[string]*Reading{}
	for part := range objectsIn(output) {
		kind, id := part.text("type"), cmp.Or(part.text("tool_use_id"), part.text("tool_call_id"), part.text("call_id"), part.text("id"))
		name, known := providerTools[kind]
		switch r := calls[id]; {
		case r == nil && (known || kind == "tool_call" && part.text("builtin") == "true"):
			r = t.quote(0, id, cmp.Or(part.text("name"), part.text("tool_name"), name),
				cmp.Or(part.text("arguments"), part.text("action"), part.text("input"), part.text("args"), part.text("code")))
			r.Report, r.Marks, calls[id] = fact.ReportNote, fact.MarkNoResult, r
			r.providerEnd(part.text("status"), part.text("error"))
		case part["executable_code"] != nil: // Gemini gives no id
			r = t.quoteNth(0, len(t.readings), "code_execution", part.text("executable_code"))
			r.Report, r.Marks, calls[""] = fact.ReportNote, fact.MarkNoResult, r
		case r != nil && part["code_execution_result"] != nil:
			r.providerEnd(unquote(part.at("code_execution_result.outcome")), "")
		case r != nil && (strings.HasSuffix(kind, "_result") || strings.HasSuffix(kind, "_response")):
			r.set(fact.Result, cmp.Or(part.text("result"), part.text("content"), part.text("output")))
			failure := cmp.Or(unquote(part.at("content.error_code")), strings.TrimSuffix(part.text("is_error"), "false"))
			r.providerEnd(cmp.Or(part.text("status"), unquote(part.at("result.status"))), failure)
		}
	}
}

// providerEnd reads a provider's word on how its tool ended.
func (r *Reading) providerEnd(status, failure string) {
	switch {
	case failure != "", status == "failed", status == "error", status == "OUTCOME_FAILED":
		r.fail(codeToolError, failure)
	case status == "incomplete", status == "OUTCOME_DEADLINE_EXCEEDED":
		r.end(record.CallStatusUnknown, "")
	case status == "completed", status == "success", status == "OUTCOME_OK", status == "" && r.Get(fact.Result) != "":
		r.Marks &^= fact.MarkNoResult
	}
}

// wrappers are the members in which frameworks put messages and their parts.
// Arguments are not among them, so a model cannot make a call up.
var wrappers = []string{"generations", "outputs", "output", "update", "messages", "message", "kwargs", "data", "content", "parts"}

// objectsIn yields the messages and parts in JSON text, in order.
func objectsIn(text string) iter.Seq[object] {
	const deepest = 12
	return func(yield func(object) bool) {
		var walk func(value jsontext.Value, depth int) bool
		walk = func(value jsontext.Value, depth int) bool {
			var inner []jsontext.Value
			if value.Kind() == '[' {
				inner, _ = decode[[]jsontext.Value](value)
			} else if o := objectOf(value); o != nil {
				if !yield(o) {
					return false
				}
				for _, name := range wrappers {
					inner = append(inner, o[name])
				}
			}
			return depth == deepest || !slices.ContainsFunc(inner, func(v jsontext.Value) bool { return !walk(v, depth+1) })
		}
		walk(jsontext.Value(text), 0)
	}
}
