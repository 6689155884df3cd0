package dialect_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/spanseal/spanseal/internal/testutil/capturetest"
	"github.com/spanseal/spanseal/record"
)

// honest has the statuses that are true of each real end.
var honest = map[string][]record.CallStatus{
	"succeeded": {record.CallStatusSucceeded, record.CallStatusUnknown},
	"failed":    {record.CallStatusFailed, record.CallStatusUnknown},
	"unknown":   {record.CallStatusUnknown},
	"never_ran": {record.CallStatusFailed, record.CallStatusUnknown},
}

// surplus has the scenarios with one record more than calls, and why nothing shows that it is none.
// That record is never a success, but for a handoff, which did succeed.
var surplus = map[string]string{
	"python-mcp/approval_denied_content_off":                                 "the request for input is a tools/call of its own",
	"python-mcp/approval_granted_content_off":                                "the request for input is a tools/call of its own",
	"python-openai-agents-openinference/approval_granted_content_off":        "the pause has neither id nor arguments",
	"python-openai-agents-openinference/shell_approval_granted_content_off":  "the pause has neither id nor arguments",
	"python-openai-agents-traceloop/approval_granted_content_off":            "the pause has neither id nor arguments",
	"python-openai-agents-traceloop/reattached_approval_granted_content_off": "the pause has neither id nor arguments",
	"python-openai-agents-traceloop/shell_approval_granted_content_off":      "the pause has neither id nor arguments",
	"python-langgraph-langsmith/langchain_handoff_content_off":               "only its result tells a handoff from transfer_to_account",
	"python-langgraph-openinference/langchain_handoff_content_off":           "only its result tells a handoff from transfer_to_account",
	"python-langgraph-traceloop/langchain_handoff_content_off":               "only its result tells a handoff from transfer_to_account",
}

// unanswered has the scenarios that stay pending, as nothing shows the rejection.
var unanswered = []string{
	"python-langgraph-langsmith/langchain_approval_denied_content_off",
	"python-langgraph-mlflow-genai/langchain_approval_denied",
	"python-langgraph-openinference/langchain_approval_denied_content_off",
	"python-langgraph-traceloop/langchain_approval_denied_content_off",
}

// recorded is a call with the record that lists it.
type recorded struct {
	record.Call
	event *record.Event
}

func (c recorded) fits(real capturetest.Call) bool {
	named := !slices.Contains(c.event.Missing, "tool_calls[].call_id")
	return (!named || real.CallID == "" || c.CallID == real.CallID) && (real.Kind != "function" || strings.HasSuffix(c.Tool, real.Tool)) &&
		(real.NotShown || slices.Contains(honest[real.End], c.Status))
}

// pair returns a recorded call of its own for each real one that must have one, with just so many left over.
func pair(real []capturetest.Call, calls []recorded, left int) ([]*recorded, bool) {
	if len(real) == 0 {
		return nil, len(calls) == left
	}
	for i, c := range calls {
		if c.fits(real[0]) {
			if rest, ok := pair(real[1:], slices.Delete(slices.Clone(calls), i, i+1), left); ok {
				return append([]*recorded{&c}, rest...), true
			}
		}
	}
	if real[0].End != "never_ran" && !real[0].NotSent && real[0].Kind != "delegation" {
		return nil, false
	}
	rest, ok := pair(real[1:], calls, left)
	return append([]*recorded{nil}, rest...), ok
}

func TestEveryCaptureGivesTrueRecords(t *testing.T) {
	var successes, hidden int
	for _, s := range capturetest.All(t) {
		t.Run(s.Name, func(t *testing.T) {
			all, pending := events(t, s.Requests(t)), 0
			var calls []recorded
			for i := range all {
				e := &all[i]
				assert.NotEqual(t, record.EventTypeActionViolation, e.EventType)
				assert.False(t, slices.ContainsFunc(e.Findings, func(f record.Finding) bool { return f.Code.NeedsAttention() }), summary(e))
				for _, c := range e.ToolCalls {
					calls = append(calls, recorded{c, e})
				}
				for _, c := range e.RefusedCalls {
					assert.True(t, slices.ContainsFunc(s.Calls, func(real capturetest.Call) bool { return real.End == "never_ran" }), "%s ran", c.Tool)
				}
				if e.EventType == record.EventTypeActionPending {
					pending++
				}
			}
			waits := slices.ContainsFunc(s.Calls, func(real capturetest.Call) bool { return real.Approval == "unanswered" })
			assert.True(t, waits || slices.Contains(unanswered, s.Name) == (pending > 0), "%d pending", pending)

			left := min(len(surplus[s.Name]), 1)
			pairs, ok := pair(s.Calls, calls, left)
			assert.True(t, ok, "really %+v, recorded %+v", s.Calls, calls)
			for i, c := range pairs {
				if real := s.Calls[i]; c != nil {
					checkIdentity(t, real, c.event)
					assert.True(t, !real.NotShown || c.Status == record.CallStatusSucceeded, "the mark not_shown is not needed")
					if real.End == "succeeded" && !real.NotSent {
						if successes++; c.Status == record.CallStatusUnknown {
							hidden++
							assert.Equal(t, record.StatusBasisNotShown, c.StatusBasis)
							assert.False(t, c.event.Unresolved() || c.event.NeedsAttention())
						}
					}
				}
			}
		})
	}
	// Calling everything unknown would be honest too.
	assert.Equal(t, [2]int{488, 148}, [2]int{successes, hidden}, "the true successes, and those of them that are unknown")
}

// checkIdentity allows a record to name less than is true, but nothing else.
func checkIdentity(t *testing.T, real capturetest.Call, e *record.Event) {
	if real.User != "" && e.Actors.Requester.ID != "" {
		assert.Equal(t, real.User, e.Actors.Requester.ID)
	}
	if approval := map[string]record.ApprovalDecision{"granted": "rejected", "denied": "approved"}[real.Approval]; approval != "" {
		assert.NotEqual(t, approval, e.Approval.Decision)
	}
	if len(real.Agents) > 0 && len(e.Actors.DelegatedBy) > 0 {
		assert.Equal(t, real.Agents[len(real.Agents)-1], e.Actors.Agent.ID)
		assert.Subset(t, append([]string{"team"}, real.Agents...), e.Actors.DelegatedBy, "team is the graph around LangChain's agents")
	}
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
