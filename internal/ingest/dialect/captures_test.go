package dialect_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/spanseal/spanseal/internal/testutil/capturetest"
)

func TestEveryCaptureGivesTrueRecords(t *testing.T) {
	var successes, unknown int
	for _, s := range capturetest.All(t) {
		t.Run(s.Name, func(t *testing.T) {
			all, hidden := s.Judge(t, events(t, s.Requests(t)))
			successes, unknown = successes+all, unknown+hidden
		})
	}
	// Calling everything unknown would be honest too.
	assert.Equal(t, [2]int{511, 165}, [2]int{successes, unknown}, "the true successes, and those of them that are unknown")
}

func scenario(t *testing.T, name string) requests {
	all := capturetest.All(t)
	return all[slices.IndexFunc(all, func(s capturetest.Scenario) bool { return s.Name == name })].Requests(t)
}

func TestPausesAreJoinedToWhatCameOfThem(t *testing.T) {
	all := cases{}
	for name, want := range map[string]string{
		"python-langgraph-openinference/approval_unanswered":       "pending require_approval pending",
		"python-langgraph-openinference/approval_granted":          "completed require_approval approved | pay_invoice call_approval_granted_1 succeeded",
		"python-langgraph-openinference/approval_denied":           "incomplete require_approval rejected | pay_invoice call_approval_denied_1 unknown",
		"python-langgraph-traceloop/approval_granted_content_off":  "incomplete require_approval | pay_invoice call_approval_granted_content_off_1 unknown",
		"python-langgraph-langsmith/langchain_approval_unanswered": "pending require_approval pending",
		"python-langgraph-mlflow/langchain_approval_denied":        "denied require_approval rejected | pay_invoice call_langchain_approval_denied_1 not_started approval_rejected",
		"python-openai-agents-openinference/approval_denied":       "denied require_approval rejected | pay_invoice call_approval_denied_1 not_started approval_rejected",
		"python-openai-agents-traceloop/approval_granted":          "incomplete | pay_invoice ? succeeded retried",
		"python-pydantic-ai/in_tool_approval_unanswered":           "pending require_approval pending",
		"python-pydantic-ai/approval_unanswered":                   "pending require_approval pending",
		"python-google-adk/approval_unanswered":                    "pending require_approval pending",
		"python-google-adk/approval_granted":                       "incomplete require_approval | pay_invoice call_approval_granted_1 succeeded",
		"python-strands/approval_unanswered":                       "pending require_approval pending",
		"python-strands-latest/approval_denied":                    "denied require_approval | call_approval_denied_1 not_started denied",
		"python-agent-framework/approval_unanswered":               "pending require_approval pending",
		"python-llamaindex-openinference/approval_denied":          "incomplete require_approval | pay_invoice ? unknown",
		"python-fastmcp-traceloop/approval_denied":                 "incomplete require_approval rejected | pay_invoice ? unknown",
		"langgraph-traceloop/approval_denied":                      "incomplete require_approval rejected | pay_invoice call_pay_1 unknown",
	} {
		c := all[name]
		c.sent, c.want = scenario(t, name), want
		all[name] = c
	}
	all.run(t)
}

func TestWhoDelegatedToWhom(t *testing.T) {
	for _, name := range []string{
		"python-agent-framework/subagent", "python-crewai-openinference/subagent", "python-google-adk/handoff", "python-google-adk-schema-1/subagent",
		"python-langgraph-mlflow-genai/langchain_handoff", "python-langgraph-traceloop/langchain_subagent", "python-openai-agents-openinference/handoff",
		"python-pydantic-ai/subagent", "python-smolagents-openinference/subagent", "python-strands/subagent",
	} {
		all := events(t, scenario(t, name))
		for _, e := range all {
			want := []string{"billing"}
			if e.RequestedAction.Action == "lookup_invoice" {
				want = append(want, "researcher")
			}
			assert.Equal(t, want, append(e.Actors.DelegatedBy, e.Actors.Agent.ID), name)
		}
		assert.NotEmpty(t, all, name)
	}
}

func TestUserAndSessionComeFromTheUsualMetadata(t *testing.T) {
	for _, setUp := range strings.Fields(`langgraph-openinference langgraph-traceloop langgraph-langsmith langgraph-mlflow langgraph-mlflow-genai
		openai-agents-openinference pydantic-ai strands crewai-openinference llamaindex-openinference llamaindex-otel smolagents-openinference`) {
		e := only(t, scenario(t, "python-"+setUp+"/success"))
		assert.Equal(t, "user-42 session-success", e.Actors.Requester.ID+" "+e.Correlation.CorrelationID, setUp)
	}
	assert.Equal(t, "billing", only(t, scenario(t, "python-agent-framework/success")).Actors.Agent.ID, "its id is random")
}
