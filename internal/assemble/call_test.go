package assemble_test

import (
	"testing"
	"time"
)

func TestCalls(t *testing.T) {
	allowed := func(more spans) spans { return append(spans{request, allow}, more...) }
	call := func(status, confirmation, attempts string) map[string]string {
		return map[string]string{
			"tool_calls.#": "1", "tool_calls.0.status": `"` + status + `"`,
			"tool_calls.0.confirmation": `"` + confirmation + `"`, "tool_calls.0.attempts": attempts,
		}
	}
	failure, retry := tool.Failing("ValueError"), tool.At(3*time.Minute)
	keyed := attrs{"tool_call.idempotency_key": "k1"}
	readBack := func(observed string) attrs {
		return attrs{"tool_call.read_back.expected": "paid", "tool_call.read_back.observed": observed}
	}
	caller := a.FollowUp(nil).At(119 * time.Second).Lasting(2 * time.Minute)
	const noResult = "tool_calls[].result_digest"
	check(t, map[string]rule{
		"succeeded":            {send: allowed(spans{tool}), kind: completed, want: call("succeeded", "accepted", "1")},
		"failed":               {send: allowed(spans{failure}), kind: completed, want: call("failed", "requested", "1")},
		"connection refused":   {send: allowed(spans{tool.Failing("ConnectionRefusedError")}), kind: completed, want: call("failed", "requested", "1")},
		"timed out":            {send: allowed(spans{timeout}), kind: completed, want: call("unknown", "unknown", "1")},
		"connection lost":      {send: allowed(spans{tool.Failing("ECONNRESET")}), kind: completed, want: call("unknown", "unknown", "1")},
		"cancelled, by event":  {send: allowed(spans{tool.Failing("").WithEvent(attrs{"=exception.type": "asyncio.CancelledError"})}), kind: completed, want: call("unknown", "unknown", "1")},
		"a stated status wins": {send: allowed(spans{timeout.With(attrs{"tool_call.status": "failed"})}), kind: completed, want: call("failed", "requested", "1")},
		"an unreadable status is no success": {
			send: allowed(spans{tool.With(attrs{"tool_call.status": "broke"})}), kind: completed, findings: "invalid_value", want: call("unknown", "unknown", "1"),
		},
		"retried":                              {send: allowed(spans{failure, retry}), kind: completed, want: call("succeeded", "accepted", "2")},
		"retried under one caller's span":      {send: allowed(spans{failure, retry, caller}), kind: completed, want: call("succeeded", "accepted", "2")},
		"the caller ends well after a failure": {send: allowed(spans{failure, caller}), kind: completed, want: call("failed", "requested", "1")},
		"the caller fails after a success":     {send: allowed(spans{tool.Without("tool_call.effect"), from(tool.Service, caller.Failing("x"))}), kind: completed, want: call("unknown", "unknown", "1")},
		"a failure does not settle an unknown": {
			send: allowed(spans{timeout.With(keyed), retry.Failing("x").With(keyed)}), kind: completed, want: call("unknown", "unknown", "2"),
		},
		"it may have happened twice": {send: allowed(spans{timeout, retry}), kind: completed, findings: "retried_while_unknown", want: call("succeeded", "accepted", "2")},
		"read back":                  {send: allowed(spans{tool, a.FollowUp(readBack("paid"))}), kind: completed, want: call("succeeded", "verified", "1")},
		"read back otherwise":        {send: allowed(spans{tool, a.FollowUp(readBack("open"))}), kind: completed, findings: "state_mismatch", want: call("succeeded", "accepted", "1")},
		"the latest read-back counts": {
			send: allowed(spans{tool, a.FollowUp(readBack("open")), a.FollowUp(attrs{"tool_call.read_back.observed": "paid"}).At(time.Hour)}),
			kind: completed, want: call("succeeded", "verified", "1"),
		},
		"a read-back settles an unknown": {send: allowed(spans{timeout, a.FollowUp(readBack("paid"))}), kind: completed, missing: noResult, want: call("succeeded", "verified", "1")},
		"reconciled":                     {send: allowed(spans{timeout, a.FollowUp(attrs{"tool_call.reconciled_status": "failed"})}), kind: completed, want: call("failed", "requested", "1")},
		"reconciled, with the result": {
			send: allowed(spans{timeout, a.FollowUp(attrs{"tool_call.reconciled_status": "succeeded", "tool_call.result": "ok"})}), kind: completed, want: call("succeeded", "accepted", "1"),
		},
		"reconciled as failed, then retried": {
			send: allowed(spans{timeout, a.FollowUp(attrs{"tool_call.reconciled_status": "failed"}), tool.At(time.Hour)}), kind: completed, want: call("succeeded", "accepted", "2"),
		},
		"a reconciliation says nothing of a later attempt": {
			send: allowed(spans{timeout, a.FollowUp(attrs{"tool_call.reconciled_status": "failed"}), timeout.At(time.Hour)}), kind: completed, want: call("unknown", "unknown", "2"),
		},
		"nor does an earlier read-back": {send: allowed(spans{a.FollowUp(readBack("paid")), timeout.At(time.Hour)}), kind: completed, want: call("unknown", "unknown", "1")},
		"two events without call ids are two calls": {
			send: spans{request, allow.WithEvent(tool.Without("call_id").Attrs).WithEvent(tool.Without("call_id").Attrs)}, kind: completed,
			missing: "tool_calls[].call_id", want: map[string]string{"tool_calls.#": "2"},
		},
		"reconciled against a known status": {
			send: allowed(spans{tool, a.FollowUp(attrs{"tool_call.reconciled_status": "failed"})}), kind: incomplete, findings: "conflicting_evidence",
		},
		"refused": {
			send: allowed(spans{tool.With(attrs{"tool_call.status": "not_started", "tool_call.error_code": "changed"})}), kind: denied,
			want: map[string]string{"tool_calls": "[]", "refused_calls.0.error_code": `"changed"`},
		},
		"refused, then run": {
			send: allowed(spans{tool.With(attrs{"tool_call.status": "not_started"}), retry}), kind: completed,
			want: map[string]string{"tool_calls.0.attempts": "1", "refused_calls.#": "1"},
		},
		"one of two failed": {
			send: allowed(spans{tool, retry.Failing("x").With(attrs{"call_id": "second"})}), kind: completed, want: map[string]string{"execution.status": `"partial"`},
		},
		"more effects, as events": {
			send: allowed(spans{tool.WithEvent(attrs{"tool_call.effect.system": "mail"})}), kind: completed,
			want: map[string]string{"tool_calls.0.downstream_effects.1.system": `"mail"`, "tool_calls.0.attempts": "1", "lineage.event_ids.#": "3"},
		},
		"the policy as an event of the call": {send: spans{request, tool.WithEvent(allow.Without("execution_id").Attrs)}, kind: completed, want: call("succeeded", "accepted", "1")},
		"only the ids": {
			send: spans{tool.Without("tool_call")}, kind: incomplete, missing: "...", want: map[string]string{"tool_calls.0.tool": `"tool"`},
		},
		"a request that names its call is none": {send: spans{request.With(attrs{"call_id": "c"}), block}, kind: denied},
	})
}

func TestOutcome(t *testing.T) {
	achieved := a.Outcome(attrs{"execution.business_outcome": "achieved"})
	check(t, map[string]rule{
		"stated":                {send: spans{request, allow, tool, achieved}, kind: completed, want: map[string]string{"execution.business_outcome": `"achieved"`}},
		"achieved with no call": {send: spans{request, block, achieved}, kind: incomplete, findings: "outcome_without_effect"},
		"a call is missing":     {send: spans{request, allow, tool, a.Outcome(attrs{"execution.call_count": 2})}, kind: incomplete, findings: "calls_missing"},
		"unknown, then known": {
			send: spans{request, allow, tool, a.Outcome(attrs{"execution.business_outcome": "unknown"}).At(time.Minute), achieved}, kind: completed,
			want: map[string]string{"execution.business_outcome": `"achieved"`},
		},
		"both achieved and not": {
			send: spans{request, allow, tool, a.Outcome(attrs{"execution.business_outcome": "not_achieved"}).At(time.Minute), achieved}, kind: incomplete, findings: "conflicting_evidence",
		},
		"blocked, yet said to have succeeded": {send: spans{request, block, a.Outcome(attrs{"execution.status": "succeeded"})}, kind: incomplete, findings: "conflicting_evidence"},
		"an outcome that names the call is no retry": {
			send: spans{request, allow, tool.Failing("x"), a.Outcome(attrs{"call_id": a.CallID(), "execution.incident_ref": "inc_1"})}, kind: completed,
			want: map[string]string{"tool_calls.0.status": `"failed"`},
		},
	})
}
