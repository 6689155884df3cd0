package assemble_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/spanseal/spanseal/internal/testutil/spantest"
)

func TestOneApprovalOneChange(t *testing.T) {
	again := func(n int) spantest.Span { return tool.At(time.Duration(2+n) * time.Minute) }
	paid := func(n int) spantest.Span {
		return again(n).With(attrs{"tool_call.effect.receipt_ref": fmt.Sprint("pay_", n)})
	}
	other := func(n int) spantest.Span { return paid(n).With(attrs{"call_id": fmt.Sprint("c", n)}) }
	bare := func(s spantest.Span) spantest.Span { return s.Without("tool_call.effect") }
	on := func(more ...spantest.Span) spans { return append(spans{request, ask, approved}, more...) }
	allowing := func(n int) spans {
		return spans{request, ask, approved.With(attrs{"approval.max_calls": n}), other(1), other(2), other(3)}
	}
	keyed, lost := attrs{"tool_call.idempotency_key": "k"}, attrs{"tool_call.status": "unknown"}
	reading, second := request.With(attrs{"requested_action.operation_class": "read"}), approved.At(70*time.Second).With(attrs{"request_id": "second"})
	lookUp := bare(other(1)).With(attrs{"tool_call.tool": "erp.get", "tool_call.arguments": "{}"})
	reconciled := a.FollowUp(attrs{"tool_call.reconciled_status": "succeeded"})
	const reused = "approval_reused"
	check(t, map[string]rule{
		"three receipts": {
			send: on(other(1), other(2), other(3)), kind: violation, findings: reused + " " + reused, want: map[string]string{"findings.0.path": `"tool_calls[1]"`},
		},
		"three were approved":       {send: allowing(3), kind: completed, want: map[string]string{"approval.max_calls": "3"}},
		"two were approved":         {send: allowing(2), kind: violation, findings: reused},
		"two receipts under one id": {send: on(paid(1), paid(2)), kind: violation, findings: reused},
		"two successes":             {send: on(bare(other(1)), bare(other(2))), kind: violation, findings: reused},
		"a call only reconciled": {
			send: on(bare(other(1)), reconciled), kind: incomplete, findings: "calls_missing",
			missing: "tool_calls[].arguments_digest tool_calls[].result_digest",
		},
		"two approvals":             {send: on(second, other(1), other(2)), kind: completed},
		"two signatures on one":     {send: on(second.With(attrs{"approval.required_role": "legal", "approval.reviewer.roles": "legal"}), other(1), other(2)), kind: violation, findings: reused},
		"no approval was needed":    {send: spans{request, allow, approved, other(1), other(2)}, kind: completed},
		"a failure and its retry":   {send: on(tool.Failing("x"), paid(1)), kind: completed},
		"client and server":         {send: on(paid(0), from("agent", bare(tool)).Lasting(time.Second)), kind: completed},
		"by clocks that differ":     {send: on(paid(0), from("agent", bare(again(1)))), kind: completed},
		"under ids of their own":    {send: on(other(0), from("agent", bare(tool))), kind: completed},
		"but twice over":            {send: on(from("agent", bare(tool)), bare(again(1)), bare(again(2))), kind: violation, findings: reused},
		"several effects":           {send: on(tool.WithEvent(attrs{"tool_call.effect.receipt_ref": "mail_1"})), kind: completed},
		"one receipt twice":         {send: on(tool, again(1)), kind: completed},
		"one key":                   {send: on(tool.With(keyed), bare(again(1)).With(keyed)), kind: completed},
		"one key, a second receipt": {send: on(paid(0).With(keyed), paid(1).With(keyed)), kind: violation, findings: reused},
		"reads":                     {send: spans{reading, ask, approved, bare(other(1)), bare(other(2))}, kind: completed},
		"reads with receipts":       {send: spans{reading, ask, approved, other(1), other(2)}, kind: violation, findings: reused},
		"a retry after unknown":     {send: on(timeout, paid(1)), kind: completed, findings: "retried_while_unknown"},
		"with different receipts":   {send: on(paid(0).With(lost), paid(1)), kind: violation, findings: reused + " retried_while_unknown"},
		"with one receipt":          {send: on(paid(0).With(lost), bare(again(1))), kind: completed, findings: "retried_while_unknown"},
		"a look-up beside the change": {
			send: spans{request, ask, approved.Without("approval.arguments"), lookUp, other(2)}, kind: completed, missing: "approval.arguments_digest",
		},
	})
}
