package engine

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/spanseal/spanseal/internal/testutil/spantest"
	"github.com/spanseal/spanseal/record"
)

// anySpan draws from few ids, so that spans tie, repeat and contradict each other.
func anySpan(t *rapid.T) spantest.Span {
	one := rapid.SampledFrom([]spantest.Action{a, b}).Draw(t, "action")
	s := rapid.SampledFrom([]spantest.Span{
		one.Request(), one.Request().Without("actors"), one.Policy("allow"), one.Policy("require_approval"), one.Policy("block"),
		one.Approval("approved"), one.Approval("rejected"), one.Approval("pending"), one.Approval("expired"),
		one.Tool(), one.Tool().Failing("timeout"), one.Tool().Failing("x"), one.Tool().With(attrs{"tool_call.status": "not_started"}),
		one.Tool().With(attrs{"tool_call.arguments": "other"}).WithEvent(attrs{"tool_call.effect.system": "mail"}),
		one.FollowUp(attrs{"tool_call.read_back.expected": 1, "tool_call.read_back.observed": 1}),
		one.FollowUp(attrs{"tool_call.reconciled_status": "succeeded"}),
		one.Outcome(attrs{"execution.business_outcome": "achieved"}), one.Outcome(attrs{"execution.status": "not_started"}),
		one.Context(attrs{"actors.requester.id": "usr_root"}), one.Context(attrs{"actors.requester.id": "usr_other", "scope.region": "eu"}),
	}).Draw(t, "span")
	for _, change := range rapid.SliceOfN(rapid.SampledFrom([]attrs{
		{"decision_id": nil}, {"decision_id": nil}, {"execution_id": nil}, {"call_id": a.CallID()}, {"call_id": b.CallID()},
		{"request_id": a.RequestID()}, {"scope.organization_ref": "org_other"}, {"execution_id": "other"},
	}), 0, 2).Draw(t, "changes") {
		s = s.With(change)
	}
	if rapid.Bool().Draw(t, "moved") {
		s = s.At(time.Duration(rapid.IntRange(0, 3).Draw(t, "at")) * 4 * time.Minute)
	}
	return s
}

// final returns the content of every event that no other replaces.
func (r *rig) final() (contents []string) {
	for range 3 {
		r.pass(maxWait + settle)
	}
	var replaced []string
	for _, e := range r.ledger {
		replaced = append(replaced, e.Replaces()...)
	}
	for _, e := range r.ledger {
		if !slices.Contains(replaced, e.EventID) {
			e.EventID, e.Correlation.ParentEventID, e.Correlation.Supersedes = "", "", nil
			contents = append(contents, string(e.AppendJSON(nil)))
		}
	}
	slices.Sort(contents)
	return contents
}

func TestOrderBatchingRepetitionAndCrashesDoNotChangeTheFinalRecords(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		spans := rapid.SliceOfN(rapid.Custom(anySpan), 1, 12).Draw(t, "spans")
		calm := newRig(t)
		defer calm.close()
		calm.send(spans...)

		rough := newRig(t)
		defer rough.close()
		rough.budget = rapid.SampledFrom([]int{0, 1}).Draw(t, "memory")
		if rapid.Bool().Draw(t, "fleet") {
			rough.fleet = newFleet(rapid.Uint64().Draw(t, "order of the replicas"))
		}
		rough.powerCut()
		repeats := rapid.SliceOfN(rapid.SampledFrom(spans), 0, 4).Draw(t, "repeats")
		queue := rapid.Permutation(append(repeats, spans...)).Draw(t, "order")
		for len(queue) > 0 {
			n := rapid.IntRange(1, min(4, len(queue))).Draw(t, "batch")
			if rough.trySend(queue[:n]...) == nil {
				queue = queue[n:]
			}
			rough.fail, rough.lands = nil, rapid.Bool().Draw(t, "lands")
			if rapid.IntRange(0, 4).Draw(t, "ledger fails") == 4 {
				rough.fail = errors.New("ledger fails")
			}
			err := rough.tryPass(rapid.SampledFrom([]time.Duration{0, time.Second, settle, 2 * maxWait}).Draw(t, "pause"))
			require.True(t, err == nil || errors.Is(err, rough.fail), err)
			if rapid.IntRange(0, 5).Draw(t, "power cut") == 5 {
				rough.powerCut()
			}
		}
		rough.fail = nil
		want, got := calm.final(), rough.final()
		// Only a violation that was sealed on the way may differ.
		for _, e := range rough.ledger {
			if e.HasFinding(record.FindingCodeViolationDisputed) {
				ofIt := func(content string) bool { return strings.Contains(content, e.Correlation.ActionID) }
				want, got = slices.DeleteFunc(want, ofIt), slices.DeleteFunc(got, ofIt)
			}
		}
		require.Equal(t, want, got)
	})
}
