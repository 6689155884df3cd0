package assemble_test

import (
	"testing"
	"time"
)

func TestAttestation(t *testing.T) {
	said := func(policy, approval string) map[string]string {
		return map[string]string{"policy.attestation": `"` + policy + `"`, "approval.attestation": `"` + approval + `"`}
	}
	const self, named = "self_reported", "verified_sender"
	rejected := from("desk", a.Approval("rejected"))
	check(t, map[string]rule{
		"anyone":                   {send: spans{request, ask, approved, tool}, kind: completed, want: said(self, self)},
		"the named senders":        {send: spans{request, from("engine", ask), from("desk", approved), tool}, kind: completed, want: said(named, named)},
		"each in the other's role": {send: spans{request, from("desk", ask), from("engine", approved), tool}, kind: completed, want: said(self, self)},
		"no decision has none": {
			send: spans{request, from("engine", allow.Without("policy.decision"))}, kind: incomplete, missing: "...", want: map[string]string{"policy.attestation": "null"},
		},
		"the desk asks and the agent answers": {
			send: spans{request, ask, from("desk", a.Approval("pending").At(2*time.Second)), approved, tool}, kind: completed, want: said(self, self),
		},
		"nobody adds to a verified approval": {
			send: spans{
				request, ask, from("desk", approved), tool,
				approved.At(61 * time.Second).With(attrs{"approval.max_calls": 9}), a.Approval("pending").At(0).With(attrs{"approval.reason_code": "urgent"}),
			}, kind: completed,
			want: map[string]string{"approval.attestation": `"verified_sender"`, "approval.max_calls": "null", "approval.reason_code": "null"},
		},
		"or to a verified decision": {
			send: spans{request, from("engine", allow), allow.At(0).With(attrs{"policy.matched_rule_ids": "other"}), tool}, kind: completed,
			want: map[string]string{"policy.attestation": `"verified_sender"`, "policy.matched_rule_ids": `["payment_limit"]`},
		},
		"a self-reported yes yields to a verified no": {
			send: spans{request, ask, rejected, approved.At(90 * time.Second).With(attrs{"request_id": "second"}), tool},
			kind: violation, findings: "executed_without_approval", want: said(self, named),
		},
		"and so does a self-reported question": {
			send: spans{request, ask, rejected, a.Approval("pending").At(90 * time.Second).With(attrs{"request_id": "second"}), tool},
			kind: violation, findings: "executed_without_approval",
		},
	})
}

func TestPolicyIsBoundToArguments(t *testing.T) {
	judged, other := attrs{"policy.arguments": `{ "amount": "940.00", "invoice": "inv_412" }`}, attrs{"policy.arguments": `{"amount":"40.00"}`}
	check(t, map[string]rule{
		"the same":         {send: spans{request, allow.With(judged), tool}, kind: completed},
		"others":           {send: spans{request, allow.With(other), tool}, kind: violation, findings: "policy_mismatch"},
		"others, approved": {send: spans{request, ask.With(other), approved, tool}, kind: violation, findings: "policy_mismatch"},
		"others, blocked":  {send: spans{request, block.With(other), tool}, kind: violation, findings: "executed_despite_block"},
		"others, refused":  {send: spans{request, allow.With(other), tool.With(attrs{"tool_call.status": "not_started"})}, kind: denied},
		"none on the call": {send: spans{request, allow.With(other), tool.Without("tool_call.arguments")}, kind: completed, missing: "tool_calls[].arguments_digest"},
		"judged twice":     {send: spans{request, allow.With(other), allow.At(2 * time.Second).With(judged), tool}, kind: incomplete, findings: "conflicting_evidence"},
	})
	if e := actions(t, request, allow.With(judged), tool)[0]; e.Policy.ArgumentsDigest != e.ToolCalls[0].ArgumentsDigest {
		t.Errorf("the policy judged %s, and the call had %s", e.Policy.ArgumentsDigest, e.ToolCalls[0].ArgumentsDigest)
	}
}
