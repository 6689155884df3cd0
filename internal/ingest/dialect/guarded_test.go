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
