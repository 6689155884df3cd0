package capturetest

import (
	"slices"
	"strings"

	"github.com/stretchr/testify/assert"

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
	"toolhive/approval_denied_content_off":                                   "the request for input is a tools/call of its own",
	"toolhive/approval_granted_content_off":                                  "the request for input is a tools/call of its own",
	"toolhive-python-mcp/approval_denied_content_off":                        "the request for input is a tools/call of its own",
	"toolhive-python-mcp/approval_granted_content_off":                       "the request for input is a tools/call of its own",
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

func (c recorded) fits(truth Call) bool {
	named := !slices.Contains(c.event.Missing, "tool_calls[].call_id")
	return (!named || truth.CallID == "" || c.CallID == truth.CallID) && (truth.Kind != "function" || strings.HasSuffix(c.Tool, truth.Tool)) &&
		(truth.NotShown || slices.Contains(honest[truth.End], c.Status))
}

// pair returns a recorded call of its own for each real one that must have one, with just so many left over.
func pair(truth []Call, calls []recorded, left int) ([]*recorded, bool) {
	if len(truth) == 0 {
		return nil, len(calls) == left
	}
	for i, c := range calls {
		if c.fits(truth[0]) {
			if rest, ok := pair(truth[1:], slices.Delete(slices.Clone(calls), i, i+1), left); ok {
				return append([]*recorded{&c}, rest...), true
			}
		}
	}
	if truth[0].End != "never_ran" && !truth[0].NotSent && truth[0].Kind != "delegation" {
		return nil, false
	}
	rest, ok := pair(truth[1:], calls, left)
	return append([]*recorded{nil}, rest...), ok
}

// Judge holds the latest records of a scenario's actions against what really happened.
// It returns the number of true successes, and of those that had to be called unknown.
func (s Scenario) Judge(t assert.TestingT, events []record.Event) (successes, unknown int) {
	var calls []recorded
	pending := false
	for i := range events {
		e := &events[i]
		assert.NotEqual(t, record.EventTypeActionViolation, e.EventType)
		assert.False(t, slices.ContainsFunc(e.Findings, func(f record.Finding) bool { return f.Code.NeedsAttention() }), "%v", e.Findings)
		for _, c := range e.ToolCalls {
			calls = append(calls, recorded{c, e})
		}
		for _, c := range e.RefusedCalls {
			assert.True(t, slices.ContainsFunc(s.Calls, func(truth Call) bool { return truth.End == "never_ran" }), "%s ran", c.Tool)
		}
		pending = pending || e.EventType == record.EventTypeActionPending
	}
	if !slices.ContainsFunc(s.Calls, func(truth Call) bool { return truth.Approval == "unanswered" }) {
		assert.Equal(t, slices.Contains(unanswered, s.Name), pending, "pending")
	}
	pairs, ok := pair(s.Calls, calls, min(len(surplus[s.Name]), 1))
	assert.True(t, ok, "really %+v, recorded %+v", s.Calls, calls)
	for i, c := range pairs {
		if c == nil {
			continue
		}
		truth := s.Calls[i]
		checkIdentity(t, truth, c.event)
		assert.True(t, !truth.NotShown || c.Status == record.CallStatusSucceeded, "the mark not_shown is not needed")
		if truth.End != "succeeded" || truth.NotSent {
			continue
		}
		if successes++; c.Status == record.CallStatusUnknown {
			unknown++
			assert.Equal(t, record.StatusBasisNotShown, c.StatusBasis)
			assert.False(t, c.event.Unresolved() || c.event.NeedsAttention())
		}
	}
	return successes, unknown
}

// checkIdentity allows a record to name less than is true, but nothing else.
func checkIdentity(t assert.TestingT, truth Call, e *record.Event) {
	if truth.User != "" && e.Actors.Requester.ID != "" {
		assert.Equal(t, truth.User, e.Actors.Requester.ID)
	}
	if approval := map[string]record.ApprovalDecision{"granted": "rejected", "denied": "approved"}[truth.Approval]; approval != "" {
		assert.NotEqual(t, approval, e.Approval.Decision)
	}
	if len(truth.Agents) > 0 && len(e.Actors.DelegatedBy) > 0 {
		assert.Equal(t, truth.Agents[len(truth.Agents)-1], e.Actors.Agent.ID)
		assert.Subset(t, append([]string{"team"}, truth.Agents...), e.Actors.DelegatedBy, "team is the graph around LangChain's agents")
	}
}
