package dialect_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/spanseal/spanseal/record"
)

func TestGovernanceToolkit(t *testing.T) {
	run := func(name string) requests { return scenario(t, "python-governance-toolkit/"+name) }
	cases{
		"allowed":  {run("tagged_success"), "completed allow | lookup_invoice call_tagged_success_1 succeeded"},
		"approved": {run("tagged_approval_granted"), "completed require_approval approved | pay_invoice call_tagged_approval_granted_1 succeeded"},
		"rejected": {run("tagged_approval_denied"), "denied require_approval rejected | call_tagged_approval_denied_1 not_started approval_rejected"},
		"denied":   {run("tagged_policy_denied"), "denied block | call_tagged_policy_denied_1 not_started blocked"},

		"without ids, a call is not taken for the approved one": {
			run("approval_granted"), "incomplete require_approval approved\nincomplete | pay_invoice call_approval_granted_1 succeeded",
		},
		"denied, without ids":  {run("policy_denied"), "denied block"},
		"the toolkit gives up": {run("approval_unanswered"), "denied require_approval rejected service"},
		"too late":             {run("approval_unanswered").with(t, "system:error", "system:timeout"), "denied require_approval expired service"},
		"no outcome":           {run("approval_denied").with(t, `"stringValue":"rejected"`, `"stringValue":"unknown"`), "pending require_approval pending"},
		"a later stage":        {run("policy_denied").with(t, "pre_tool", "post_tool"), ""},
	}.run(t)
	e := only(t, run("tagged_approval_granted"))
	assert.Equal(t, []string{"invoice-policy", "payments-need-approval"}, append([]string{e.Policy.PolicyID}, e.Policy.MatchedRuleIDs...))
	assert.Equal(t, "approver-7", e.Approval.Reviewer.ID)
	assert.NotEqual(t, record.ActorTypeHuman, e.Approval.Reviewer.Type, "nothing says so")
}

func TestDecisionEvents(t *testing.T) {
	const name = "gen_ai.tool.call.decision"
	about := func(outcome string) attrs {
		return attrs{name + ".outcome": outcome, "gen_ai.tool.call.id": "c1", "gen_ai.tool.name": "pay"}
	}
	log := func(at int, outcome string) span {
		return span{id: 9, end: at, log: "", attrs: about(outcome)}.and("event.name", name)
	}
	agent := span{id: 9, attrs: attrs{"gen_ai.operation.name": "invoke_agent"}, events: map[string]attrs{name: about("deny")}}
	tool := span{parent: 9, start: 50, attrs: attrs{"gen_ai.tool.name": "pay", "gen_ai.tool.call.id": "c1", "gen_ai.tool.call.result": "done"}}
	cases{
		"allowed":             {send(t, log(10, "allow"), tool), "completed allow | pay c1 succeeded"},
		"denied":              {send(t, log(10, "deny")), "denied block | pay c1 not_started blocked"},
		"as a span's event":   {send(t, agent), "denied block | pay c1 not_started blocked"},
		"asked":               {send(t, log(10, "require_approval")), "pending require_approval pending"},
		"asked, then allowed": {send(t, log(10, "require_approval"), log(20, "allow"), tool), "incomplete require_approval | pay c1 succeeded"},
		"asked, then denied":  {send(t, log(10, "require_approval"), log(20, "deny")), "denied block | pay c1 not_started blocked"},
	}.run(t)
}
