package dialect

import (
	"strings"

	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/spanseal/spanseal/internal/fact"
	"github.com/spanseal/spanseal/record"
)

// governanceSpan reads Microsoft's agent-governance-toolkit. Its spans name no
// call unless their caller adds the id. Their order is too little to sign that
// somebody approved a certain call, so without the id they are actions apart.
func (t *Translator) governanceSpan(span ptrace.Span, a attributes) {
	// The other stages judge a text, or a call that has already run.
	if stage := a.text("agt.policy.stage"); stage != "" && stage != "pre_tool" {
		return
	}
	r := t.add(KindOwn)
	r.Nameless = true
	agent, rule, id := a.text("agt.agent.id"), a.text("agt.policy.rule"), a.text("call_id", "gen_ai.tool.call.id")
	r.set(fact.AgentID, agent)
	if r.set(fact.CallID, id); id == "" {
		r.meetBy(span.TraceID().String(), span.ParentSpanID().String(), agent, rule)
	}
	if outcome := a.text("agt.approval.outcome"); outcome != "" {
		governanceAnswer(r, outcome, a.text("agt.approval.approver"))
	} else {
		governanceDecision(r, a.text("agt.policy.action"))
		r.set(fact.PolicyID, a.text("agt.policy.name"))
	}
	if rule != "none" {
		r.set(fact.MatchedRules, rule)
	}
	if id == "" { // there is no call to refuse
		r.Report = fact.ReportNone
		r.unset(fact.CallStatus, fact.ErrorCode)
	}
}

func governanceDecision(r *Reading, action string) {
	switch action {
	case "allow", "log", "deny":
		r.decide(action != "deny", "")
		r.unset(fact.Rendezvous)
	case "require_approval":
		r.pause()
	case "unknown": // the evaluation threw
		r.Kind = KindNothing
	default: // warn; what is no decision becomes a finding
		r.set(fact.PolicyDecision, action)
		r.unset(fact.Rendezvous)
	}
}

func governanceAnswer(r *Reading, outcome, approver string) {
	switch decision := record.ApprovalDecision(outcome); {
	case approver == "system:timeout" && decision == record.ApprovalDecisionRejected:
		r.answer(record.ApprovalDecisionExpired, false)
	case decision == record.ApprovalDecisionApproved, decision == record.ApprovalDecisionRejected:
		r.answer(decision, false)
	case outcome == "unknown": // the wait ended with no answer
		r.Kind = KindNothing
	default: // the word is the caller's, and one that is no answer becomes a finding
		r.set(fact.ApprovalDecision, outcome)
	}
	if r.set(fact.ReviewerID, approver); strings.HasPrefix(approver, "system:") {
		r.set(fact.ReviewerType, string(record.ActorTypeService))
	}
}
