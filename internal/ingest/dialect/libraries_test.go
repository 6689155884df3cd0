package dialect_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestVercel(t *testing.T) {
	const (
		asked = `{"role":"assistant","parts":[{"type":"tool_call","id":"a","name":"pay"},{"type":"tool_call","id":"b","name":"wire"},
			{"type":"tool_approval_request","approval_id":"ra","tool_call_id":"a"},{"type":"tool_approval_request","approval_id":"rb","tool_call_id":"b"}]}`
		no  = `{"type":"tool_approval_response","approval_id":"ra","approved":false}`
		yes = `{"type":"tool_approval_response","approval_id":"rb","approved":true}`
	)
	resumed := func(messages string) requests {
		return send(t, agent(1, "clerk").and("gen_ai.input.messages", "["+asked+","+messages+"]"))
	}
	cases{
		"7 approved":     {capture(t, "vercel-ai-7/approval_granted"), "completed require_approval approved | pay_invoice call_pay_2 succeeded"},
		"7 rejected":     {capture(t, "vercel-ai-7/approval_denied"), "denied require_approval rejected | pay_invoice call_pay_1 not_started approval_rejected"},
		"7 paused":       {capture(t, "vercel-ai-7/approval_denied")[:1], "pending require_approval pending"},
		"7 automatic":    {capture(t, "vercel-ai-7/policy_denied"), "denied block | pay_invoice call_pay_3 not_started blocked"},
		"7 unknown tool": {capture(t, "vercel-ai-7/unknown_tool"), "incomplete | delete_everything call_unk_1 not_started unknown_tool"},
		"7 timeout":      {capture(t, "vercel-ai-7/timeout"), "incomplete | slow_export call_slow_1 unknown TimeoutError"},
		"7 parallel": {capture(t, "vercel-ai-7/parallel"), "incomplete | lookup_invoice call_par_1 succeeded\n" +
			"incomplete | lookup_invoice call_par_2 succeeded\nincomplete | update_ledger call_par_3 failed Error"},
		"6 approved":    {capture(t, "vercel-ai-6/approval_granted"), "completed require_approval approved | pay_invoice call_pay_2 succeeded"},
		"6 rejected":    {capture(t, "vercel-ai-6/approval_denied"), "denied require_approval rejected | pay_invoice call_pay_1 not_started approval_rejected"},
		"6 content off": {capture(t, "vercel-ai-6/failure_content_off"), "incomplete | update_ledger call_off_1 failed Error"},
		"two answers": {
			resumed(`{"role":"tool","parts":[` + no + "," + yes + `]}`),
			"denied require_approval rejected | pay a not_started approval_rejected\nincomplete require_approval approved",
		},
		"a model that repeats its ids": {
			append(resumed(`{"role":"tool","parts":[`+no+`]}`), send(t, tool.and("gen_ai.tool.call.id", "a"))...),
			"incomplete require_approval rejected | pay a succeeded !conflicting_evidence",
		},
		"answers in the history":  {resumed(`{"role":"tool","parts":[` + no + `]},{"role":"user","parts":[]}`), ""},
		"an answer with a result": {resumed(`{"role":"tool","parts":[` + no + `,{"type":"tool_call_response","id":"a"}]}`), ""},
		"an answer to nothing":    {resumed(`{"role":"tool","parts":[{"type":"tool_approval_response","approval_id":"x","approved":true}]}`), ""},
		"an answer in a prompt":   {resumed(`{"role":"user","parts":[{"type":"text","content":` + no + `}]}`), ""},
		"messages cut short":      {resumed(`{"role":"tool","parts":[` + no), ""},
	}.run(t)
}

func TestOpenInference(t *testing.T) {
	call := span{name: "pay", attrs: attrs{"openinference.span.kind": "TOOL", "input.value": "__REDACTED__", "output.value": "__REDACTED__"}}
	openAI := call
	openAI.scope = "openinference.instrumentation.openai_agents"
	cases{
		"LangGraph resumed": {capture(t, "langgraph-openinference/approval_granted"), "completed require_approval approved | pay_invoice call_pay_2 succeeded"},
		"LangGraph failure": {capture(t, "langgraph-openinference/failure"), "incomplete | update_ledger ? failed"},
		"LangGraph timeout": {capture(t, "langgraph-openinference/timeout"), "incomplete | slow_export ? unknown"},
		"LangGraph in Python": {
			send(t, call.and("output.value", `{"type":"tool","data":{"content":"no","tool_call_id":"c1","status":"error"}}`)),
			"incomplete | pay c1 failed tool_error",
		},
		"a pause in Python":          {send(t, failing(call, "langgraph.errors.GraphInterrupt", "")), "pending require_approval pending"},
		"a result that names a call": {send(t, call.and("output.value", `{"tool_call_id":"c1"}`)), "incomplete | pay ? succeeded"},
		"content off":                {send(t, call.and("tool.id", "c1")), "incomplete | pay c1 succeeded"},
		"OpenAI success":             {capture(t, "openai-agents-openinference/success"), "incomplete | lookup_invoice ? succeeded"},
		"OpenAI failure":             {capture(t, "openai-agents-openinference/failure"), "incomplete | update_ledger ? failed"},
		"OpenAI timeout":             {capture(t, "openai-agents-openinference/timeout"), "incomplete | slow_export ? unknown timeout"},
		"OpenAI content off":         {send(t, openAI), "incomplete | pay ? unknown"},
		"OpenAI rejected": {
			capture(t, "openai-agents-openinference/approval_denied"),
			"denied require_approval rejected | pay_invoice call_pay_1 not_started approval_rejected",
		},
	}.run(t)
	assert.Subset(t, only(t, send(t, call)).Missing, []string{"tool_calls[].arguments_digest", "tool_calls[].result_digest"})
}

func TestTraceloop(t *testing.T) {
	call := span{name: "pay.tool", attrs: attrs{"traceloop.span.kind": "tool", "traceloop.entity.name": "pay"}}
	cases{
		"LangGraph resumed": {capture(t, "langgraph-traceloop/approval_granted"), "completed require_approval approved | pay_invoice call_pay_2 succeeded"},
		"LangGraph timeout": {capture(t, "langgraph-traceloop/timeout"), "incomplete | execute_tool DynamicStructuredTool ? unknown 23"},
		"MCP success":       {capture(t, "mcp-traceloop/success"), "incomplete | lookup_invoice ? succeeded"},
		"MCP failure":       {capture(t, "mcp-traceloop/failure"), "incomplete | update_ledger ? failed tool_error"},
		"MCP timeout":       {capture(t, "mcp-traceloop/timeout"), "incomplete | slow_export ? unknown -32001"},
		"a task's status":   {send(t, call.and("gen_ai.task.status", "failure")), "incomplete | pay ? unknown"},
		"a task":            {send(t, call.and("traceloop.span.kind", "task")), ""},
	}.run(t)
	for input, want := range map[string]string{
		`{"input_str":"{'a': 1}","tags":[],"inputs":{"a":1},"kwargs":{"name":"pay"}}`: `{"a":1}`,
		`{"args":[],"kwargs":{"a":1}}`:  `{"a":1}`,
		`{"args":[{"a":1}]}`:            `{"a":1}`,
		`{"args":[1],"kwargs":{"a":1}}`: `{"args":[1],"kwargs":{"a":1}}`,
		`{"args":["-l"],"cmd":"ls"}`:    `{"args":["-l"],"cmd":"ls"}`,
	} {
		assert.Equal(t, fingerprint(want), only(t, send(t, call.and("traceloop.entity.input", input))).ToolCalls[0].ArgumentsDigest, input)
	}
}

func TestADK(t *testing.T) {
	call := func(arguments, response string) span {
		s := tool.and("gcp.vertex.agent.tool_call_args", arguments, "gcp.vertex.agent.tool_response", response, "gen_ai.tool.call.result", "")
		s.scope = "gcp.vertex.agent"
		return s
	}
	merged := call("N/A", `{"a":1}`).and("gen_ai.tool.name", "(merged tools)")
	merged.name = "execute_tool (merged)"
	cases{
		"confirmed":       {capture(t, "google-adk/approval_granted"), "incomplete require_approval | pay_invoice call_pay_2 succeeded"},
		"rejected":        {capture(t, "google-adk/approval_denied"), "denied require_approval rejected | pay_invoice call_pay_1 not_started approval_rejected"},
		"thrown":          {capture(t, "google-adk/timeout"), "incomplete | slow_export ? unknown"},
		"merged":          {send(t, merged), ""},
		"content off":     {send(t, call("{}", "{}")), "incomplete | pay c1 unknown"},
		"no id":           {send(t, call("{}", `{"a":1}`).and("gen_ai.tool.call.id", "<not specified>")), "incomplete | pay ? succeeded"},
		"an error":        {send(t, call("{}", `{"error":"no such CANARY"}`)), "incomplete | pay c1 failed tool_error"},
		"a null error":    {send(t, call("{}", `{"error":null,"rows":1}`)), "incomplete | pay c1 succeeded"},
		"Python's error":  {send(t, call("{}", "{}").and("error.type", "KeyError")), "incomplete | pay c1 failed KeyError"},
		"the policy asks": {send(t, call("{}", `{"partial":"This tool call needs external confirmation before completion."}`)), "pending require_approval pending"},
		"the policy denies": {
			send(t, call("{}", `{"error":"This tool call is rejected by policy engine. Reason: CANARY"}`)), "denied block | pay c1 not_started blocked",
		},
	}.run(t)
	assert.Empty(t, only(t, send(t, call("{}", "{}"))).ToolCalls[0].ArgumentsDigest)
	assert.Equal(t, fingerprint("{}"), only(t, send(t, call("{}", `{"a":1}`))).ToolCalls[0].ArgumentsDigest)
}

func TestStrands(t *testing.T) {
	rejected := capture(t, "strands/approval_denied")
	cases{
		"success":      {capture(t, "strands/success"), "incomplete | lookup_invoice call_ok_1 succeeded"},
		"failure":      {capture(t, "strands/failure"), "incomplete | update_ledger call_fail_1 failed Error"},
		"timeout":      {capture(t, "strands/timeout"), "incomplete | slow_export call_slow_1 unknown 23"},
		"unknown tool": {capture(t, "strands/unknown_tool"), "incomplete | delete_everything call_unk_1 not_started unknown_tool"},
		"paused":       {rejected[:1], ""},
		"rejected":     {rejected, "denied require_approval rejected | pay_invoice call_pay_1 not_started approval_rejected"},
		"under another service name": {
			rejected.with(t, "strands-agents", "billing"), "denied require_approval rejected | pay_invoice call_pay_1 not_started approval_rejected",
		},
		"denied":                {rejected.with(t, "CONFIRMATION_FAILED", "DENIED"), "incomplete | pay_invoice call_pay_1 not_started denied"},
		"a result that says so": {rejected.with(t, `\"status\":\"error\"`, `\"status\":\"success\"`), ""},
		"a returned error":      {send(t, tool.and("gen_ai.tool.status", "error")), "incomplete | pay c1 failed tool_error"},
	}.run(t)
}
