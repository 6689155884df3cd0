package dialect_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/spanseal/spanseal/record"
)

// The libraries in sdk/ tag a framework's spans as these cases do.

func TestATaggedPauseIsNoCall(t *testing.T) {
	paused := tool.and("execution_id", "e", "decision_id", "d", "call_id", "c1", "request_id", "r", "agent_audit.policy.decision", "require_approval",
		"agent_audit.approval.decision", "pending", "agent_audit.tool_call.status", "not_started")
	for name, s := range map[string]span{"no error": paused, "an error": failing(paused.and("gen_ai.tool.call.result", "it failed"), "Pending", "")} {
		t.Run(name, func(t *testing.T) {
			e := only(t, send(t, s))
			assert.Equal(t, record.EventTypeActionPending, e.EventType)
			assert.Empty(t, e.ToolCalls)
			assert.Empty(t, e.RefusedCalls)
		})
	}
}

func TestAClientJoinsTheDecisionOfItsServer(t *testing.T) {
	mcp := func(id, parent byte, start, end int) span {
		return span{name: "tools/call pay", id: id, parent: parent, start: start, end: end, attrs: attrs{
			"mcp.method.name": "tools/call", "gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": "pay",
		}}
	}
	guarded := func(server span, id, decision, status string) span {
		return server.and("execution_id", "e", "decision_id", id, "call_id", id, "agent_audit.policy.decision", decision, "agent_audit.tool_call.status", status)
	}
	client, server := mcp(2, 1, 10, 90), mcp(3, 2, 20, 80)
	failed := client.and("error.type", "tool_error")
	held := guarded(server, "d", "require_approval", "not_started").and("request_id", "r", "agent_audit.approval.decision", "pending")
	for name, c := range map[string]struct {
		sent  requests
		types []record.EventType
		calls int
	}{
		"allowed":            {send(t, tool, client, guarded(server, "d", "allow", "succeeded")), []record.EventType{record.EventTypeActionCompleted}, 1},
		"the server's clock": {send(t, client, guarded(mcp(3, 2, 5000, 5060), "d", "allow", "succeeded")), []record.EventType{record.EventTypeActionCompleted}, 1},
		"blocked":            {send(t, tool, failed, guarded(server, "d", "block", "not_started")), []record.EventType{record.EventTypeActionDenied}, 0},
		"held for approval":  {send(t, tool, failed, held), []record.EventType{record.EventTypeActionPending}, 0},
		"another tool's client": {
			send(t, client.and("gen_ai.tool.name", "close"), guarded(server, "d", "block", "not_started")),
			[]record.EventType{record.EventTypeActionIncomplete, record.EventTypeActionDenied}, 1,
		},
	} {
		t.Run(name, func(t *testing.T) {
			var types []record.EventType
			var attempts int64
			for _, e := range events(t, c.sent) {
				types = append(types, e.EventType)
				for _, call := range e.ToolCalls {
					attempts += call.Attempts
				}
			}
			assert.ElementsMatch(t, c.types, types)
			assert.EqualValues(t, c.calls, attempts)
		})
	}
}
