package dialect_test

import (
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/spanseal/spanseal/internal/ingest/dialect"
	"github.com/spanseal/spanseal/record"
)

const (
	argumentsKey = "gen_ai.tool.call.arguments"
	resultKey    = "gen_ai.tool.call.result"
)

// nth returns s as a span of its own, n seconds later.
func nth(n int, s span) span {
	s.id, s.start = byte(n+1), n*1000
	return s
}

func TestAStatusSaysWhatItRestsOn(t *testing.T) {
	silent := tool.and(resultKey, "", argumentsKey, "{}")
	for want, s := range map[string]span{
		"succeeded framework_reported": tool,
		"unknown not_shown":            silent,
		"unknown interrupted":          failing(silent, "TimeoutError", ""),
		"failed ":                      failing(silent, "KeyError", ""),
		"succeeded no_error_reported":  {name: "pay", attrs: attrs{"call_id": "c1"}},
		"succeeded ":                   {name: "pay", attrs: attrs{"call_id": "c1", "agent_audit.tool_call.result": "paid"}},
		"unknown ":                     silent.and("agent_audit.tool_call.status", "unknown"),
	} {
		e := only(t, send(t, s))
		assert.Equal(t, want, string(e.ToolCalls[0].Status)+" "+string(e.ToolCalls[0].StatusBasis))
		open := want == "unknown interrupted" || want == "unknown "
		assert.Equal(t, [2]bool{open, open}, [2]bool{e.Unresolved(), e.NeedsAttention()}, want)
	}
	assert.Equal(t, record.StatusBasisNoErrorReported, only(t, send(t, silent.and("call_id", "c1"))).ToolCalls[0].StatusBasis, "tags keep their rule")
}

func TestAReturnedErrorIsAnError(t *testing.T) {
	for result, want := range map[string]string{
		`{"content":[{"type":"text","text":"no"}],"isError":true}`:             "failed tool_error",
		`{"content":[{"type":"text","text":"timed out"}],"isError":true}`:      "unknown tool_error",
		`{"content":[{"type":"text","text":"error budget"}],"isError":false}`:  "succeeded",
		`{"jsonrpc":"2.0","id":1,"error":{"code":-32602,"message":"no tool"}}`: "failed -32602",
		`{'error': "it's gone", 'ok': False}`:                                  "failed tool_error",
		`{"error":null}`:                                                       "succeeded",
		`{"job":7,"error":"disk full"}`:                                        "succeeded",
		`{"stdout":"","exit_code":2}`:                                          "failed exit_2",
		`{"stdout":"","exitCode":0}`:                                           "succeeded",
		`{"returncode":124}`:                                                   "unknown timeout",
		`no error`:                                                             "succeeded",
	} {
		e := only(t, send(t, tool.and(resultKey, result)))
		assert.Equal(t, "incomplete | pay c1 "+want, summary(&e), result)
	}
	for status, want := range map[int]string{
		200: "succeeded", 403: "failed 403", 500: "failed 500", 408: "unknown 408", 502: "unknown 502", 504: "unknown 504",
	} {
		e := only(t, send(t, tool.and("http.response.status_code", status)))
		assert.Equal(t, "incomplete | pay c1 "+want, summary(&e))
	}
	e := only(t, send(t, tool.and("http.status", 200, "mcp.error.code", -32602)))
	assert.Equal(t, "incomplete | pay c1 failed -32602", summary(&e))
}

func TestNoCallVanishesUnderARepeatedID(t *testing.T) {
	const paid = "incomplete | pay c1 succeeded"
	drop, beside, inner, other := tool.and("gen_ai.tool.name", "drop"), tool, tool, tool
	beside.id, inner.id, inner.parent, inner.start, inner.end, other.id, other.scope = 2, 2, 1, 10, 90, 2, "another"
	block := span{id: 9, start: 500, end: 600, attrs: attrs{"decision_id": "d", "call_id": "c1", "agent_audit.policy.decision": "block"}}
	cases{
		"another tool":             {send(t, tool, nth(1, drop), nth(2, tool)), paid + "\nincomplete | drop c1 succeeded\n" + paid},
		"a success is not retried": {send(t, tool, nth(1, tool)), paid + "\n" + paid},
		"side by side":             {send(t, tool, beside), paid + "\n" + paid},
		"other arguments after a failure": {
			send(t, failing(tool.and(argumentsKey, "1"), "KeyError", ""), nth(1, tool.and(argumentsKey, "2"))), "incomplete | pay c1 failed KeyError\n" + paid,
		},
		"one span above the other": {send(t, tool, inner), paid},
		"two instrumentations":     {send(t, tool, other), paid},
		"a decision is about the call after it": {
			send(t, tool, block, nth(1, drop)), paid + "\nviolation block | drop c1 succeeded !executed_despite_block",
		},
		"tagged spans are attempts": {send(t, tool.and("call_id", "c1"), nth(1, tool.and("call_id", "c1"))), paid + " retried"},
	}.run(t)
}

func TestASpanWithAToolAndACallIDIsACall(t *testing.T) {
	s := span{name: "anything", attrs: attrs{"gen_ai.tool.name": "pay", resultKey: "paid"}}
	cases{"both": {send(t, s.and("gen_ai.tool.call.id", "c1")), "incomplete | pay c1 succeeded"}, "the name alone": {send(t, s), ""}}.run(t)
}

func TestLangGraphsAnswerIsReadOnlyIfItIsPlain(t *testing.T) {
	const (
		yes     = "completed require_approval approved | pay c1 succeeded"
		no      = "incomplete require_approval rejected | pay c1 unknown"
		neither = "incomplete require_approval | pay c1 unknown"
	)
	call := span{name: "pay", attrs: attrs{
		"openinference.span.kind": "TOOL", "input.value": `{"n":1}`, "metadata": `{"thread_id":"t","langgraph_node":"tools","lc_tool_call_id":"c1"}`,
	}}
	graph := func(id byte, start int, resume string) span {
		return span{name: "LangGraph", id: id, start: start, end: start + 500, attrs: attrs{
			"openinference.span.kind": "CHAIN", "metadata": `{"thread_id":"t"}`, "input.value": `{"goto":[],"resume":` + resume + `}`,
		}}
	}
	paused, resumed := failing(call, "GraphInterrupt", ""), nth(1, call.and("output.value", "done"))
	paused.parent, resumed.parent = 10, 11
	for resume, want := range map[string]string{
		`true`: yes, `"Approve"`: yes, `{"approved":true,"by":"kim"}`: yes, `{"` + strings.Repeat("a", 32) + `":true}`: yes,
		`false`: no, `{"decisions":[{"type":"reject"}]}`: no,
		`"looks fine"`: neither, `{"amount":5}`: neither, `[true,false]`: neither, `null`: neither,
	} {
		// The run that paused had itself begun with a yes to something else.
		e := only(t, send(t, graph(10, -50, "true"), paused, graph(11, 900, resume), resumed))
		assert.Equal(t, want, summary(&e), resume)
	}
	again := nth(2, call.and("output.value", "done"))
	cases{"the node is run again": {send(t, paused, graph(11, 900, "false"), resumed, again), no + "\nincomplete | pay c1 unknown"}}.run(t)
}

func TestWhatMayBeAPauseMeetsOnlyItsSessionOrHour(t *testing.T) {
	const hour = 3_600_000
	none := span{scope: "openinference.instrumentation.openai_agents", attrs: attrs{"openinference.span.kind": "TOOL", "tool.name": "pay", "input.value": `{"n":1}`}}
	later := func(s span, ms int) requests {
		s.id, s.start = 2, ms
		return send(t, s.and("output.value", "paid")).with(t, traceID.String(), strings.Repeat("a", 32))
	}
	inSession := none.and("session.id", "s")
	cases{
		"soon":                {append(send(t, none), later(none, 1000)...), "incomplete | pay ? succeeded retried"},
		"an hour later":       {append(send(t, none), later(none, hour)...), "incomplete | pay ? unknown\nincomplete | pay ? succeeded"},
		"in the same session": {append(send(t, inSession), later(inSession, hour)...), "incomplete | pay ? succeeded retried"},
	}.run(t)
}

func TestPythonsPrintedForm(t *testing.T) {
	for printed, want := range map[string]string{
		`{'a': (1,), 'b': [True, None], 'n': 12345678901234567890.10}`: `{"a":[1],"b":[true,null],"n":12345678901234567890.10}`,
		`{'it\'s': "a 'b'\n\xe9", 'c': ''}`:                            `{"it's":"a 'b'\né","c":""}`,
	} {
		assert.Equal(t, want, dialect.JSON(printed))
	}
	for _, other := range []string{`{'a': <object>}`, `{'a': 1`, `{'a': 1} and more`, `it's`, `'a'`, `{"a": "it's"}`} {
		assert.Equal(t, other, dialect.JSON(other))
	}
}

func TestAProvidersToolIsReadOnlyFromTheModelsOwnParts(t *testing.T) {
	chat := func(parts string) requests {
		return send(t, span{attrs: attrs{"gen_ai.operation.name": "chat", "gen_ai.output.messages": `[{"parts":[` + parts + `]}]`}})
	}
	const search = `{"type":"web_search_call","id":"w","status":"completed"}`
	cases{
		"completed":    {chat(search), "incomplete | web_search w succeeded"},
		"failed":       {chat(strings.Replace(search, "completed", "failed", 1)), "incomplete | web_search w failed tool_error"},
		"no end":       {chat(strings.Replace(search, "completed", "searching", 1)), "incomplete | web_search w unknown"},
		"in arguments": {chat(`{"type":"tool_call","id":"c","arguments":` + search + `}`), ""},
		"in a text":    {chat(`{"type":"text","content":` + strconv.Quote(search) + `}`), ""},
		"Anthropic's error": {
			chat(`{"type":"server_tool_use","id":"s","name":"web_fetch"},{"type":"web_fetch_tool_result","tool_use_id":"s","content":{"error_code":"url_not_allowed"}}`),
			"incomplete | web_fetch s failed tool_error",
		},
	}.run(t)
}
