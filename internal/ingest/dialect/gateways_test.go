package dialect_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAgentgateway(t *testing.T) {
	call := span{scope: "agentgateway", name: "tools/call invoices", attrs: attrs{
		"mcp.method.name": "tools/call", "gen_ai.tool.name": "pay", "mcp.target": "invoices", "jwt.sub": "user-42", "http.status": 200,
	}}
	own := func(status int, message string) span {
		s := call.and("http.status", status)
		s.message = message
		return s
	}
	upstream := span{scope: "agentgateway", id: 2, parent: 1, attrs: attrs{"mcp.method.name": "tools/call", "gen_ai.tool.name": "pay"}}
	guardrail := span{scope: "agentgateway", id: 3, parent: 1, message: "unreachable", attrs: attrs{"mcp.method.name": "tools/call"}}
	clients := send(t, upstream, guardrail).with(t, `"parentSpanId"`, `"kind":3,"parentSpanId"`)
	cases{
		"no error is no success": {send(t, call), "incomplete | pay ? unknown"},
		"with its own requests":  {append(send(t, call.and("gen_ai.tool.call.result", `{"content":[]}`)), clients...), "incomplete | pay ? succeeded"},
		"isError":                {send(t, call.and("gen_ai.tool.call.result", `{"isError":true}`)), "incomplete | pay ? failed tool_error"},
		"the server's error":     {send(t, call.and("mcp.error.code", -32602, "mcp.error.message", "Unknown tool: pay")), "incomplete | pay ? failed -32602"},
		"a denial":               {send(t, own(400, "mcp: Unknown tool: pay")), "denied block | pay ? not_started blocked"},
		"no answer":              {send(t, own(500, "mcp: failed to send message: closed")), "incomplete | pay ? unknown 500"},
	}.run(t)
	assert.Equal(t, "user-42", only(t, send(t, call)).Actors.Requester.ID)
}

func TestEnvoyAIGateway(t *testing.T) {
	call := func(message string, routed bool) requests {
		s := span{scope: "envoyproxy/ai-gateway", name: "CallTool", message: message, events: map[string]attrs{},
			attrs: attrs{"mcp.method.name": "tools/call", "mcp.tool.name": "bank__pay"}}
		if message != "" {
			s.events["exception"] = attrs{"exception.type": "internal_error", "exception.message": message}
		}
		if routed {
			s.events["route to backend"] = attrs{"mcp.backend.name": "bank"}
		}
		return send(t, s)
	}
	cases{
		"no error is no success":  {call("", true), "incomplete | bank__pay ? unknown"},
		"isError":                 {call("tool returned isError=true: no funds", true), "incomplete | bank__pay ? failed tool_error"},
		"a denial":                {call("authorization failed", false), "denied block | bank__pay ? not_started blocked"},
		"the server's same words": {call("authorization failed", true), "incomplete | bank__pay ? failed internal_error"},
		"a tool it does not have": {call("invalid tool name: pay", false), "incomplete | bank__pay ? not_started internal_error"},
		"a hidden status":         {call("tool call failed with non-200 status code", true), "incomplete | bank__pay ? unknown internal_error"},
		"a timeout":               {call("failed to send: context deadline exceeded", true), "incomplete | bank__pay ? unknown internal_error"},
	}.run(t)
}
