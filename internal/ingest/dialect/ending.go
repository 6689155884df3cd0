package dialect

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/spanseal/spanseal/internal/fact"
	"github.com/spanseal/spanseal/record"
)

// Why a call failed or never ran, in the same words for every framework.
const (
	// codeToolError is MCP's word for an error that a tool returned and did not throw.
	codeToolError        = "tool_error"
	codeInvalidArguments = "invalid_arguments"
	codeUnknownTool      = "unknown_tool"
)

// attempt starts the reading of a span that is a tool's run.
func (t *Translator) attempt(span ptrace.Span, tool, id string) *Reading {
	r := t.add(KindOwn)
	r.Report, r.Marks = fact.ReportAttempt, fact.MarkOuter
	r.set(fact.Tool, tool)
	r.set(fact.CallID, id)
	a := attributes{span.Attributes()}
	r.identify(a)
	switch errorType, message := errorOf(span); {
	case isPause(errorType, message):
		r.pause()
		r.Marks |= fact.MarkAsksWithin
	// An exception may have been handled. LangSmith records only those that were not, and may still say OK.
	case span.Status().Code() == ptrace.StatusCodeError, a.text("error.type") != "", errorType != "" && t.scope == "langsmith":
		r.fail(errorType, message)
	}
	if code := failureCode(a); code != "" && r.Get(fact.ErrorCode) == "" {
		r.fail(code, r.Failure)
	}
	return r
}

// printedError matches Python's printed form of an exception.
var printedError = regexp.MustCompile(`^([A-Z]\w*)\(`)

// errorOf returns what a span says of an error, whatever its status.
func errorOf(span ptrace.Span) (errorType, message string) {
	errorType, message = attributes{span.Attributes()}.text("error.type"), span.Status().Message()
	for _, event := range span.Events().All() {
		if e := (attributes{event.Attributes()}); event.Name() == "exception" {
			errorType, message = cmp.Or(errorType, e.text("exception.type")), cmp.Or(message, e.text("exception.message"))
		}
	}
	if errorType == "Exception" {
		if class := printedError.FindStringSubmatch(message); class != nil {
			errorType = class[1]
		}
	}
	return errorType, message
}

// isPause knows the errors by which LangGraph, Strands and LlamaIndex suspend a run.
func isPause(errorType, message string) bool {
	class := errorType[strings.LastIndexByte(errorType, '.')+1:]
	if class != "" {
		message = ""
	}
	return strings.HasPrefix(message, "Waiting for event <class ") ||
		slices.ContainsFunc([]string{"GraphInterrupt", "NodeInterrupt", "InterruptError", "InterruptException", "WaitingForEvent"}, func(name string) bool {
			// OpenInference sends no type, but a stack trace after the message.
			return class == name || message != "" && (strings.Contains(message, "\n\n"+name+": ") || strings.HasPrefix(message, name+"("))
		})
}

// failureCode finds an error that only a number shows: JSON-RPC's, HTTP's or a process's.
func failureCode(a attributes) string {
	if code := a.text("mcp.error.code", "rpc.jsonrpc.error_code"); code != "" && code != "0" {
		return code
	}
	// Over gRPC, OK is a status code too.
	if code := a.text("rpc.response.status_code", "rpc.status_code"); strings.HasPrefix(code, "-") {
		return code
	}
	code := a.text("http.response.status_code", "http.status_code", "http.status")
	if status, _ := strconv.Atoi(code); status >= 400 {
		return code
	}
	return exitCode(a.text("process.exit.code"))
}

// exitCode names the failure that a process's exit code shows, if any.
func exitCode(code string) string {
	const timedOut = 124
	switch n, _ := strconv.Atoi(code); n {
	case 0:
		return ""
	case timedOut:
		return "timeout"
	}
	return "exit_" + code
}

// fail reports an error. One of which nothing is known may have been a timeout.
func (r *Reading) fail(errorType, message string) {
	const enough = 300
	r.Failure, _, _ = strings.Cut(message[:min(len(message), enough)], "\n")
	if r.end(record.CallStatusFailed, errorType); errorType == "" && message == "" {
		r.end(record.CallStatusUnknown, "")
	}
}

func (r *Reading) end(status record.CallStatus, code string) {
	r.set(fact.CallStatus, string(status))
	r.setName(fact.ErrorCode, code)
}

// ended reports whether the span is known to show something else than a success.
func (r *Reading) ended() bool { return r.Get(fact.CallStatus) != "" || r.paused() }

// conclude goes by the result: a returned error is an error, and a success needs evidence.
func (r *Reading) conclude() {
	result := r.Get(fact.Result)
	switch code, message := returnedError(result); {
	case code != "" && !r.ended():
		r.fail(code, message)
	case code != "" && r.Get(fact.CallStatus) == string(record.CallStatusFailed):
		r.fail(cmp.Or(r.Get(fact.ErrorCode), code), cmp.Or(message, r.Failure))
	case result == "" && !r.proven && !r.ended():
		r.Marks |= fact.MarkNoResult
	}
}

// errorMembers are those that an object which is only an error may have.
var errorMembers = []string{"error", "code", "message", "detail", "details", "reason", "type", "status", "success", "ok", "id", "jsonrpc"}

// returnedError returns the code of the error that a result is, or "". A result
// that has an error among other data may only describe something.
func returnedError(result string) (code, message string) {
	if !slices.ContainsFunc([]string{"rror", "exit", "returncode", "tool_reported"}, func(word string) bool { return strings.Contains(result, word) }) {
		return "", ""
	}
	o := objectOf(JSON(result))
	switch {
	case o.text("isError") == "true", o.text("is_error") == "true":
		blocks, _ := decode[[]object](o["content"])
		return codeToolError, append(blocks, nil)[0].text("text")
	case o.text("reason") == "tool_reported": // CrewAI
		return codeToolError, o.text("message")
	}
	if code := exitCode(cmp.Or(o.text("exit_code"), o.text("exitCode"), o.text("returncode"))); code != "" {
		return code, ""
	}
	if message = o.text("error"); slices.Contains([]string{"", "false", "0", "{}", "[]"}, message) {
		return "", ""
	}
	for name := range o {
		if !slices.Contains(errorMembers, name) {
			return "", ""
		}
	}
	if code := o.at("error.code"); o["jsonrpc"] != nil && code.Kind() == '0' {
		return string(code), message
	}
	return codeToolError, message
}
