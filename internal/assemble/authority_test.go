package assemble_test

import (
	"testing"
	"time"

	"github.com/spanseal/spanseal/internal/testutil/spantest"
)

func TestPolicy(t *testing.T) {
	check(t, map[string]rule{
		"allowed": {send: spans{request, allow, tool}, kind: completed, want: map[string]string{
			"execution": `{"status":"succeeded","business_outcome":"unknown"}`, "occurred_at": `"2027-01-02T09:00:00Z"`,
			"policy.evaluated_at": `"2027-01-02T09:00:01.1Z"`, "policy.reason_codes": `[]`, "evidence.manifest_ref": `"execution:exe"`,
			"correlation.correlation_id": `"exe"`, "components.agent.id": `"invoice_agent"`, "requested_action.environment": `"test"`,
			"lineage.steps.2.roles": `["tool_call"]`, "lineage.steps.2.service": `"tool-service"`, "approval": `null`,
		}},
		"warned":          {send: spans{request, a.Policy("warn"), tool}, kind: completed},
		"all in one span": {send: spans{tool.With(request.Attrs).With(allow.Attrs)}, kind: completed},
		"blocked": {send: spans{request, block}, kind: denied, want: map[string]string{
			"execution": `{"status":"not_started","business_outcome":"not_achieved"}`,
		}},
		"blocked, naming the call that it stopped": {send: spans{request, block.With(tool.Attrs)}, kind: denied},
		"blocked, yet saying that the call ran": {
			send: spans{request, block.With(tool.Attrs).With(attrs{"tool_call.status": "succeeded"})}, kind: violation, findings: "executed_despite_block",
		},
		"a gateway's span around its own block": {send: spans{request, tool.Failing("Denied").WithEvent(block.Attrs)}, kind: denied},
		"one span's refusal does not hide another's effect": {
			send: spans{request, block, a.FollowUp(attrs{"tool_call.status": "not_started"}).At(2 * time.Minute), tool}, kind: violation, findings: "executed_despite_block conflicting_evidence",
		},
		"ran despite a block": {send: spans{request, block, tool}, kind: violation, findings: "executed_despite_block"},
		"ran despite a block, with no call id": {
			send: spans{request, block, tool.Without("call_id")}, kind: violation, findings: "executed_despite_block", missing: "tool_calls[].call_id",
		},
		"a look at the state after a block is no violation": {
			send: spans{request, block, a.FollowUp(attrs{"tool_call.read_back.observed": "open"})}, kind: incomplete, findings: "calls_missing", missing: "...",
		},
		"no decision":          {send: spans{request, tool}, kind: incomplete, missing: "..."},
		"allowed, and no call": {send: spans{request, allow}, kind: incomplete, want: map[string]string{"execution.status": `"unknown"`}},
		"allowed, and said not to have started": {
			send: spans{request, allow, a.Outcome(attrs{"execution.status": "not_started"})}, kind: completed,
		},
		"the strictest of two decisions stands": {
			send: spans{request, allow.With(attrs{"policy.policy_version": "6"}), block}, kind: incomplete, findings: "conflicting_evidence",
			want: map[string]string{"policy.decision": `"block"`, "policy.policy_version": `"7"`},
		},
		"one decision under two policy versions": {
			send: spans{request, allow, allow.At(2 * time.Second).With(attrs{"policy.policy_version": "8"}), tool}, kind: incomplete, findings: "conflicting_evidence",
		},
		"one decision told twice": {
			send: spans{request, allow, allow.At(2 * time.Second).With(attrs{"policy.matched_rule_ids": "other"}), tool}, kind: completed,
			want: map[string]string{"policy.matched_rule_ids": `["payment_limit","other"]`},
		},
	})
}

func TestApproval(t *testing.T) {
	rejected, asking := a.Approval("rejected"), a.Approval("pending").At(2*time.Second).Without("approval.reviewer")
	again, legal := attrs{"request_id": "req_again"}, attrs{"request_id": "req_legal", "approval.required_role": "legal"}
	other := attrs{"tool_call.arguments": `{"invoice":"inv_413"}`}
	with := func(changes attrs) spans { return spans{request, ask, approved.With(changes), tool} }
	check(t, map[string]rule{
		"approved": {send: with(nil), kind: completed, want: map[string]string{"approval.decided_at": `"2027-01-02T09:01:00.1Z"`}},
		"by the producer's digest, which is kept as sent": {
			send: with(attrs{"approval.arguments": nil, "approval.arguments_digest": spantest.Digest(`{"amount":"940.00","invoice":"inv_412"}`)}), kind: completed,
			want: map[string]string{"approval.arguments_digest": `"` + spantest.Digest(`{"amount":"940.00","invoice":"inv_412"}`) + `"`},
		},
		"the request says what was approved": {
			send: spans{request, ask, asking, approved.Without("approval.arguments", "approval.required_role"), tool.With(other)},
			kind: violation, findings: "approval_mismatch",
		},
		"not asked yet":                   {send: spans{request, ask}, kind: pending, want: map[string]string{"execution.status": `"not_started"`}},
		"undecided":                       {send: spans{request, ask, asking}, kind: pending},
		"rejected":                        {send: spans{request, ask, asking, rejected}, kind: denied},
		"expired":                         {send: spans{request, ask, a.Approval("expired")}, kind: denied},
		"cancelled after it was approved": {send: spans{request, ask, approved, a.Approval("cancelled").At(90 * time.Second)}, kind: denied},
		"approved, and no call":           {send: spans{request, ask, approved}, kind: incomplete},
		"approved, and lacking its reviewer": {
			send: spans{request, ask, approved.Without("approval.reviewer"), tool}, kind: completed,
			findings: "reviewer_role_unverified", missing: "approval.reviewer.id approval.reviewer.type",
		},
		"no decision arrived":       {send: spans{request, ask, asking, tool}, kind: incomplete, findings: "approval_not_seen"},
		"ran though rejected":       {send: spans{request, ask, rejected, tool}, kind: violation, findings: "executed_without_approval"},
		"ran before the decision":   {send: spans{request, ask, approved, tool.At(50 * time.Second)}, kind: violation, findings: "executed_before_approval"},
		"within the skew before it": {send: spans{request, ask, approved, tool.At(58 * time.Second)}, kind: completed},
		"ran after the expiry":      {send: spans{request, ask, approved, tool.At(603 * time.Second)}, kind: violation, findings: "approval_expired"},
		"within the skew after it":  {send: spans{request, ask, approved, tool.At(602 * time.Second)}, kind: completed},
		"an unreadable time is left out, for the span's end": {
			send: spans{request, ask, approved.With(attrs{"approval.decided_at": "yesterday"}), tool.At(time.Second)}, kind: violation, findings: "invalid_value executed_before_approval",
		},
		"the call's own word does not outweigh the desk's": {
			send: spans{request, ask, a.Approval("expired"), tool.With(attrs{"approval.decision": "approved"})}, kind: violation, findings: "executed_without_approval",
		},
		"a long span repeats the decision": {
			send: spans{request.With(attrs{"approval.decision": "approved"}).Lasting(time.Hour), ask, approved, tool}, kind: completed,
		},
		"approved again, for new arguments": {
			send: spans{request, ask, approved, approved.At(70 * time.Second).With(attrs{"approval.arguments": other["tool_call.arguments"]}), tool.With(other)}, kind: completed,
		},
		"another role said no meanwhile": {
			send: spans{request, ask, asking, rejected.At(30 * time.Second).With(legal), approved, tool}, kind: incomplete, findings: "conflicting_evidence",
		},
		"another role has not answered": {send: spans{request, ask, asking, asking.At(time.Second).With(legal), approved, tool}, kind: incomplete, findings: "approval_not_seen"},
		"blank roles are not known":     {send: with(attrs{"approval.reviewer.roles": " "}), kind: completed, findings: "reviewer_role_unverified"},
		"the question describes the call": {
			send: spans{request, ask.With(tool.Without("tool_call.result", "tool_call.effect").Attrs), approved, tool}, kind: completed,
			want: map[string]string{"tool_calls.0.attempts": "1"},
		},
		"a web server's request_id is no approval": {
			send: spans{request.With(attrs{"request_id": "http-1"}), allow, tool.With(attrs{"request_id": "http-2"})}, kind: completed,
			want: map[string]string{"approval": "null", "other_approvals": "null"},
		},
		"other arguments in an earlier attempt": {
			send: spans{request, ask, approved, tool.With(other).Failing("Invalid"), tool.At(3 * time.Minute)}, kind: violation, findings: "approval_mismatch values_differ",
		},
		"approved by an agent":   {send: with(attrs{"approval.reviewer.type": "agent"}), kind: violation, findings: "reviewer_not_human"},
		"without the role":       {send: with(attrs{"approval.reviewer.roles": "clerk"}), kind: violation, findings: "reviewer_lacks_role"},
		"by the one who asked":   {send: with(attrs{"approval.reviewer.id": "usr_1042"}), kind: completed, findings: "self_approval"},
		"needless, by a service": {send: spans{request, allow, approved.With(attrs{"approval.reviewer.type": "service"}), tool}, kind: completed},
		"lapsing after its use changes nothing": {
			send: spans{request, ask, approved, tool, a.Approval("expired").At(10 * time.Minute)}, kind: completed,
			want: map[string]string{"approval.decision": `"approved"`, "other_approvals.0.decision": `"expired"`},
		},
		"withdrawn before its use": {
			send: spans{request, ask, approved, a.Approval("cancelled").At(90 * time.Second), tool}, kind: violation, findings: "executed_without_approval",
		},
		"rejected, asked again and approved":  {send: spans{request, ask, rejected.At(5 * time.Second), approved.With(again), tool}, kind: completed},
		"rejected, asked again and undecided": {send: spans{request, ask, rejected, asking.At(70 * time.Second).With(again)}, kind: pending},
		"rejected, asked again, and the answer is late": {
			send: spans{request, ask, rejected, asking.At(70 * time.Second).With(again), tool}, kind: incomplete, findings: "approval_not_seen",
		},
		"yes and no on one request": {send: spans{request, ask, rejected, approved, tool}, kind: incomplete, findings: "conflicting_evidence"},
		"a rejection is overridden": {
			send: spans{request, ask, rejected.At(5 * time.Second), approved.With(attrs{"approval.override.authority_reference": "cfo_memo_9"}), tool}, kind: completed,
		},
	})
}
