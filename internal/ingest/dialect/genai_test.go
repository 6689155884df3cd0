package dialect_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

var tool = span{name: "execute_tool pay", attrs: attrs{
	"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": "pay", "gen_ai.tool.call.id": "c1", "gen_ai.tool.call.result": "paid",
}}

func agent(id byte, name string) span {
	return span{id: id, start: -50, end: 500, attrs: attrs{"gen_ai.operation.name": "invoke_agent", "gen_ai.agent.name": name}}
}

func failing(s span, exception, message string) span {
	s.failed, s.exception, s.message = true, exception, message
	return s
}

func TestGenAI(t *testing.T) {
	retry := tool
	retry.id, retry.start = 2, 1000
	cases{
		"success":               {send(t, tool), "incomplete | pay c1 succeeded"},
		"only the span's name":  {send(t, span{name: "execute_tool pay", attrs: attrs{"gen_ai.operation.name": "execute_tool"}}), "incomplete | pay ? unknown"},
		"an error type alone":   {send(t, tool.and("error.type", "ValueError")), "incomplete | pay c1 failed ValueError"},
		"prose for a type":      {send(t, tool.and("error.type", "no key CANARY")), "incomplete | pay c1 failed"},
		"a timeout":             {send(t, failing(tool, "asyncio.TimeoutError", "")), "incomplete | pay c1 unknown asyncio.TimeoutError"},
		"a timeout in the text": {send(t, failing(tool, "Error", "read ECONNRESET CANARY")), "incomplete | pay c1 unknown Error"},
		"an error, content off": {send(t, failing(tool, "", "")), "incomplete | pay c1 unknown"},
		"a retry":               {send(t, failing(tool, "KeyError", ""), retry), "incomplete | pay c1 succeeded retried"},
		"no call":               {send(t, agent(1, "clerk"), span{id: 2, attrs: attrs{"gen_ai.operation.name": "chat", "gen_ai.request.model": "m"}}), ""},
	}.run(t)

	structured := only(t, send(t, tool.and("gen_ai.tool.call.arguments", attrs{"b": 1, "a": "CANARY"}, "gen_ai.tool.call.result", "[REDACTED]")))
	assert.Equal(t, fingerprint(`{"a": "CANARY", "b": 1}`), structured.ToolCalls[0].ArgumentsDigest)
	assert.Empty(t, structured.ToolCalls[0].ResultDigest)
}

func TestPydanticAI(t *testing.T) {
	resumed := tool
	resumed.id, resumed.start = 2, 1000
	paused := tool.and("pydantic_ai.tool.deferral.name", "ApprovalRequired")
	old := span{name: "running tool", attrs: attrs{"gen_ai.tool.name": "pay", "gen_ai.tool.call.id": "c1", "tool_arguments": "{}", "tool_response": "ok"}}
	cases{
		"a pause":              {send(t, paused), "pending require_approval pending"},
		"a pause, as an error": {send(t, failing(paused, "pydantic_ai.exceptions.ApprovalRequired", ""), resumed), "incomplete require_approval | pay c1 succeeded"},
		"arguments do not fit": {
			send(t, failing(tool.and("pydantic_ai.tool.failure_stage", "validation"), "ValidationError", "")),
			"incomplete | pay c1 not_started invalid_arguments",
		},
	}.run(t)
	assert.Equal(t, fingerprint("ok"), only(t, send(t, old)).ToolCalls[0].ResultDigest)
}

func TestMCP(t *testing.T) {
	mcp := func(id, parent byte, start, end int) span {
		return span{name: "tools/call pay", id: id, parent: parent, start: start, end: end, attrs: attrs{
			"mcp.method.name": "tools/call", "gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": "pay", "jsonrpc.request.id": "1",
			"gen_ai.tool.call.result": "paid",
		}}
	}
	client, server := mcp(2, 1, 10, 90), mcp(3, 2, 20, 80)
	cases{
		"client and server":          {send(t, client, server), "incomplete | pay ? succeeded"},
		"the server's clock is off":  {send(t, client, mcp(3, 2, 5000, 5060)), "incomplete | pay ? succeeded"},
		"under a framework's span":   {send(t, tool, client, server), "incomplete | pay c1 succeeded"},
		"a name with a prefix":       {send(t, tool.and("gen_ai.tool.name", "erp_pay"), client), "incomplete | erp_pay c1 succeeded"},
		"under another tool":         {send(t, tool.and("gen_ai.tool.name", "close"), client), "incomplete | close c1 succeeded\nincomplete | pay ? succeeded"},
		"two calls under one parent": {send(t, client, mcp(4, 1, 10, 90)), "incomplete | pay ? succeeded\nincomplete | pay ? succeeded"},
		"retried under a tool":       {send(t, tool, mcp(2, 1, 1, 9).and("error.type", "-32603"), mcp(4, 1, 20, 90)), "incomplete | pay c1 succeeded retried"},
		"the tool's error":           {send(t, tool, client.and("error.type", "tool_error")), "incomplete | pay c1 failed tool_error"},
		"a status code alone":        {send(t, client.and("rpc.response.status_code", "-32602")), "incomplete | pay ? failed -32602"},
		"the client gave up":         {send(t, client.and("error.type", "-32001"), mcp(3, 2, 20, 500)), "incomplete | pay ? unknown -32001"},
		"another method":             {send(t, client.and("mcp.method.name", "tools/list")), ""},
	}.run(t)
	assert.NotEmpty(t, events(t, send(t, mcp(2, 3, 0, 9), mcp(3, 2, 0, 9), mcp(4, 4, 0, 9))), "parents in a ring")
}

func TestAgentsSideBySideKeepTheirTools(t *testing.T) {
	step := func(id, parent byte) span {
		return span{id: id, parent: parent, start: -10, end: 400, attrs: attrs{"gen_ai.operation.name": "agent_step"}}
	}
	first, second, late := tool, tool.and("gen_ai.tool.call.id", "c2"), agent(20, "auditor")
	first.parent, second.id, second.parent, late.start = 11, 2, 21, -20
	got := map[string]string{}
	for _, e := range events(t, send(t, agent(10, "clerk"), step(11, 10), late, step(21, 20), first, second)) {
		got[e.ToolCalls[0].CallID] = e.Actors.Agent.ID
	}
	assert.Equal(t, map[string]string{"c1": "clerk", "c2": "auditor"}, got)
}

func TestAModelIsNamedOnlyIfTheTraceHasOne(t *testing.T) {
	chat := func(id byte, model string) span {
		return span{id: id, attrs: attrs{"gen_ai.operation.name": "chat", "gen_ai.request.model": model}}
	}
	assert.Equal(t, "large", only(t, send(t, tool, chat(2, "large"), chat(3, "large"))).Components.Model.ID)
	assert.Empty(t, only(t, send(t, tool, chat(2, "large"), chat(3, "small"))).Components.Model.ID)
}
