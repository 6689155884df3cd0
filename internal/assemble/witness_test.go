package assemble_test

import (
	"testing"
	"time"

	"github.com/spanseal/spanseal/internal/testutil/spantest"
)

func under(parent string, s spantest.Span) spantest.Span {
	s.Parent = parent
	return s
}

func TestThatACallRanIsNotUnsaid(t *testing.T) {
	says := func(status string) spantest.Span {
		return from("agent", a.FollowUp(attrs{"tool_call.status": status}).At(2*time.Minute+10*time.Millisecond).Lasting(50*time.Millisecond))
	}
	is := func(status string) map[string]string {
		return map[string]string{"tool_calls.#": "1", "tool_calls.0.status": `"` + status + `"`, "refused_calls": "null"}
	}
	refusal, result, failure := says("not_started"), tool.Without("tool_call.effect"), tool.Failing("x")
	blocked := func(more ...spantest.Span) spans { return append(spans{request, block}, more...) }
	allowed := func(more ...spantest.Span) spans { return append(spans{request, allow}, more...) }
	const stands, conflict = "executed_despite_block conflicting_evidence", "conflicting_evidence"
	check(t, map[string]rule{
		"a result":                  {send: blocked(result, refusal), kind: violation, findings: stands, want: is("succeeded")},
		"a failure":                 {send: blocked(failure, refusal), kind: violation, findings: stands, want: is("failed")},
		"a timeout":                 {send: blocked(timeout, refusal), kind: violation, findings: stands, want: is("unknown")},
		"by its caller":             {send: blocked(under(refusal.ID, failure), refusal), kind: violation, findings: stands, want: is("failed")},
		"by its sibling":            {send: blocked(under("root", failure), under("root", refusal)), kind: violation, findings: stands, want: is("failed")},
		"a result, by a stranger":   {send: blocked(result, under("unknown", refusal)), kind: violation, findings: stands, want: is("succeeded")},
		"what may be a callee":      {send: blocked(failure, under("http", refusal)), kind: incomplete, findings: conflict + " " + conflict, want: is("failed")},
		"a callee refuses":          {send: blocked(result, under(tool.ID, refusal)), kind: denied},
		"through a known span":      {send: blocked(result, under(tool.ID, from("client", failure.At(2*time.Minute))), under(tool.ID+"2m0s", refusal)), kind: denied},
		"but not an effect":         {send: blocked(tool, under(tool.ID, refusal)), kind: violation, findings: stands, want: is("succeeded")},
		"a witness corrects itself": {send: blocked(failure, from(tool.Service, refusal)), kind: denied},

		"a success is no failure":    {send: allowed(result, says("failed")), kind: incomplete, findings: conflict, want: is("succeeded")},
		"nor unknown":                {send: allowed(result, says("unknown")), kind: completed, want: is("succeeded")},
		"a timeout is no failure":    {send: allowed(timeout, says("failed")), kind: completed, want: is("unknown")},
		"unless its callee says so":  {send: allowed(result, under(tool.ID, says("failed"))), kind: completed, want: is("failed")},
		"a later word of another":    {send: allowed(tool, says("failed").At(time.Hour)), kind: completed, want: is("succeeded")},
		"the caller gave up waiting": {send: allowed(tool, from("agent", timeout.At(119*time.Second).Lasting(time.Minute))), kind: completed, want: is("succeeded")},
		"the outcome says none began": {
			send: allowed(tool, a.Outcome(attrs{"execution.status": "not_started"})), kind: incomplete, findings: conflict,
			want: map[string]string{"execution.status": `"succeeded"`},
		},
		"a longer span does not move it before the expiry": {
			send: spans{request, ask, approved, tool.At(time.Hour), from("agent", result.At(2*time.Minute).Lasting(58*time.Minute+time.Millisecond))},
			kind: violation, findings: "approval_expired",
		},
	})
}
