package engine

import (
	"flag"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/spanseal/spanseal/internal/fact"
	"github.com/spanseal/spanseal/internal/ingest"
	"github.com/spanseal/spanseal/internal/testutil/spantest"
	"github.com/spanseal/spanseal/record"
)

var (
	verifiedSenders = map[string]fact.Role{"engine": fact.RolePolicy, "desk": fact.RoleApproval}
	ranRejected     = []spantest.Span{a.Request(), a.Policy("require_approval"), a.Approval("rejected"), a.Tool()}
	backdated       = a.Approval("approved").At(90 * time.Second).With(attrs{"request_id": "second", "approval.reviewer.id": "usr_cfo"})
)

// sendAs sends spans from a sender whose word counts, and waits until they are sealed.
func (r *rig) sendAs(sender string, spans ...spantest.Span) {
	require.NoError(r.t, r.sendFrom(ingest.Origin{Sender: sender}, spans...))
	r.pass(maxWait)
	r.pass(settle)
}

// requireLast checks the type and the findings of the last action record, and returns it.
func (r *rig) requireLast(kind record.EventType, findings ...record.FindingCode) record.Event {
	actions := slices.DeleteFunc(slices.Clone(r.ledger), func(e record.Event) bool { return !e.EventType.IsAction() })
	e := actions[len(actions)-1]
	var codes []record.FindingCode
	for _, f := range e.Findings {
		codes = append(codes, f.Code)
	}
	require.ElementsMatch(r.t, findings, codes)
	require.Equal(r.t, kind, e.EventType)
	return e
}

func TestOnlyAVerifiedSenderEndsAViolation(t *testing.T) {
	r := setUp(t)
	r.sendAs("agent", ranRejected...)
	r.requireLast(record.EventTypeActionViolation, "executed_without_approval")

	for _, sender := range []string{"", "agent", "engine"} {
		r.powerCut()
		r.sendAs(sender, backdated)
		e := r.requireLast(record.EventTypeActionViolation, "executed_without_approval", "violation_disputed")
		require.Equal(t, record.ApprovalDecisionRejected, e.Approval.Decision)
		require.Equal(t, record.AttestationSelfReported, e.OtherApprovals[0].Attestation)
	}

	r.sendAs("desk", backdated)
	e := r.requireLast(completed, "violation_withdrawn")
	require.Equal(t, record.AttestationVerifiedSender, e.Approval.Attestation)
	require.True(t, e.NeedsAttention())
	r.powerCut()
	r.sendAs("agent", a.Outcome(nil))
	require.Len(t, r.requireLast(completed, "violation_withdrawn").Lineage.Steps, 9)
}

func TestAVerifiedSendersOtherNewsEndsNothing(t *testing.T) {
	r := setUp(t)
	r.sendAs("agent", a.Request(), a.Policy("require_approval"), a.Approval("rejected"), a.Tool().Failing("x"))
	r.sendAs("desk", callee().With(attrs{"request_id": "third", "approval.decision": "expired"}))
	r.requireLast(record.EventTypeActionViolation, "executed_without_approval", "violation_disputed")
}

// callee refuses the call of a.
func callee() spantest.Span {
	s := a.Tool().With(attrs{"tool_call.status": "not_started"}).Without("tool_call.effect")
	s.ID, s.Parent = "callee", s.ID
	return s
}

func TestAnApprovalThatCountsForNothingStillDisputes(t *testing.T) {
	r := setUp(t)
	r.sendAs("desk", ranRejected...)
	r.sendAs("agent", backdated)
	r.requireLast(record.EventTypeActionViolation, "executed_without_approval", "violation_disputed")
}

func TestAViolationOutlastsTies(t *testing.T) {
	call := attrs{"call_id": a.CallID()}
	t.Run("that split it", func(t *testing.T) {
		r := setUp(t)
		r.sendAs("agent", a.Request(), a.Policy("block").With(call), a.Tool().Without("decision_id"))
		r.sendAs("agent", b.Request(), b.Policy("allow").With(call).At(time.Minute))
		r.expect(record.EventTypeActionViolation, record.EventTypeActionViolation, completed)
		e := r.ledger[1]
		require.Equal(t, []record.Finding{{Code: "executed_despite_block", Path: "tool_calls"}, {Code: "violation_disputed"}}, e.Findings)
		require.Equal(t, record.ExecutionStatusUnknown, e.Execution.Status)
	})
	t.Run("that join it", func(t *testing.T) {
		r := setUp(t)
		r.sendAs("agent", a.Approval("rejected").With(call).Without("decision_id"), a.Tool().Without("decision_id"))
		r.requireLast(record.EventTypeActionViolation, "executed_without_approval")
		r.sendAs("agent", a.Request(), a.Policy("require_approval").With(call), backdated)
		r.requireLast(record.EventTypeActionViolation, "executed_without_approval", "violation_disputed")
		r.sendAs("desk", backdated)
		r.requireLast(completed, "violation_withdrawn")
	})
}

func TestAViolationOutlastsALedgerFromABackup(t *testing.T) {
	r := setUp(t)
	r.sendAs("agent", ranRejected...)
	r.sendAs("agent", backdated)
	r.ledger = nil
	r.powerCut()
	r.pass(0)
	r.pass(maxWait)
	r.requireLast(record.EventTypeActionViolation, "executed_without_approval", "violation_disputed")
}

func TestNoUnverifiedSpanEndsASealedViolation(t *testing.T) {
	call, loose := attrs{"call_id": a.CallID()}, a.Tool().Without("decision_id")
	ask, approved := a.Policy("require_approval"), a.Approval("approved")
	violations := [][]spantest.Span{
		ranRejected,
		{a.Policy("block"), a.Tool().Without("tool_call.effect")},
		{a.Policy("block").With(call), loose},
		{a.Policy("block").With(call), loose.Without("execution_id")},
		{a.Approval("rejected").With(call).Without("decision_id"), loose},
		{ask.With(attrs{"request_id": a.RequestID()}), a.Approval("rejected").Without("decision_id"), a.Tool()},
		{ask, approved, a.Tool().With(attrs{"tool_call.arguments": "other"})},
		{ask, approved, a.Tool().At(time.Hour)},
		{ask, approved, a.Tool().Without("tool_call.effect"), a.Tool().At(3 * time.Minute).Without("tool_call.effect")},
		{a.Policy("allow").With(attrs{"policy.arguments": "other"}), a.Tool()},
	}
	cures := rapid.SampledFrom([]spantest.Span{
		backdated, backdated.With(attrs{"approval.arguments": "other"}), backdated.With(attrs{"approval.max_calls": 9, "approval.expires_at": nil}),
		backdated.With(call).Without("decision_id"), callee(), a.Policy("allow"), a.Policy("allow").With(attrs{"policy.arguments": spantest.Arguments}).At(0),
		b.Policy("allow").With(call).At(time.Minute), b.Policy("allow").With(call).With(attrs{"execution_id": "other"}),
		b.Request().With(attrs{"request_id": a.RequestID()}), a.Request().With(attrs{"requested_action.operation_class": "read"}),
	})
	if seed := flag.Lookup("rapid.seed").Value; seed.String() == "0" {
		require.NoError(t, seed.Set("1"))
		t.Cleanup(func() { require.NoError(t, seed.Set("0")) })
	}
	disputed := 0
	rapid.Check(t, func(t *rapid.T) {
		r := newRig(t)
		defer r.close()
		r.sendAs(rapid.SampledFrom([]string{"", "agent", "desk"}).Draw(t, "first"), rapid.SampledFrom(violations).Draw(t, "violation")...)
		require.Equal(t, record.EventTypeActionViolation, r.ledger[len(r.ledger)-1].EventType)
		for range rapid.IntRange(1, 4).Draw(t, "rounds") {
			late := rapid.SliceOfN(rapid.OneOf(cures, cures, rapid.Custom(anySpan)), 1, 3).Draw(t, "late")
			if r.sendAs(rapid.SampledFrom([]string{"", "agent"}).Draw(t, "sender"), late...); rapid.Bool().Draw(t, "power cut") {
				r.powerCut()
			}
		}
		sealed := map[string]bool{}
		for _, e := range r.ledger {
			sealed[e.EventID] = e.EventType == record.EventTypeActionViolation
			for _, id := range e.Replaces() {
				require.True(t, !sealed[id] || sealed[e.EventID], "%s", e.AppendJSON(nil))
			}
			if e.HasFinding(record.FindingCodeViolationDisputed) {
				disputed++
			}
		}
	})
	require.Positive(t, disputed)
}

// sealedSpans are what the release of schema 1.0.0 was sent for testdata/state-v1-sealed. It sealed
// a violation, a completed action with two payments, and a denial that it took for a violation.
func sealedSpans() []spantest.Span {
	c := spantest.Action{Execution: "exe", Decision: "c"}
	spans := slices.Concat(ranRejected, []spantest.Span{
		a.Context(attrs{"scope.region": "eu"}),
		b.Request().With(attrs{"requested_action.amount.curency": "EUR"}),
		b.Policy("require_approval").With(attrs{"policy.arguments": "other"}), b.Approval("approved").With(attrs{"approval.max_calls": 2}),
		b.Tool(), b.Tool().At(3 * time.Minute).With(attrs{"tool_call.effect.receipt_ref": "pay_78"}),
		c.Request(), c.Policy("block").With(attrs{"call_id": b.CallID()}),
	})
	for i := range spans {
		spans[i] = spans[i].From(attrs{"=deployment.environment.name": "test"})
	}
	return spans
}

func upgraded(t *testing.T) *rig {
	r := setUp(t)
	r.now, r.anyParent = r.now.Add(time.Hour), true
	r.restartFrom(r.copySample(t, "testdata/state-v1-sealed"))
	return r
}

func TestAResendAfterTheUpgradeGivesNoRecord(t *testing.T) {
	r := upgraded(t)
	r.defaults["privacy.classification"] = "other"
	r.restartFrom(r.disk)
	for range 2 {
		r.sendAs("", sealedSpans()...)
		r.restartFrom(r.disk)
		r.expect()
	}
	r.sendAs("", a.Context(attrs{"scope.legal_hold": true}))
	require.Len(t, r.ledger, 3, "what is new still amends")
}

func TestAViolationSealedBeforeTheUpgradeIsNotTalkedAway(t *testing.T) {
	r := upgraded(t)
	r.sendAs("agent", backdated)
	r.requireLast(record.EventTypeActionViolation, "executed_without_approval", "violation_disputed")
	r.sendAs("desk", backdated)
	r.requireLast(completed, "violation_withdrawn")
}

func TestATurnCostsTheSameInASessionOfCall0(t *testing.T) {
	r := setUp(t)
	var costs []int
	for i := range 100 {
		one, before, id := spantest.Action{Execution: "exe", Decision: fmt.Sprint(i)}, r.store.read, attrs{"call_id": "call_0"}
		r.send(one.Request(), one.Policy("allow").With(id), one.Tool().With(id))
		r.pass(settle)
		costs = append(costs, r.store.read-before)
	}
	require.Len(t, r.ledger, 100)
	require.Equal(t, costs[1], costs[99], "rows read")
	for range 3 {
		r.pass(day + time.Minute)
	}
	require.Empty(t, r.store.rows)
}

func TestALateChangeCountsAgainstLaterActionsOnOneApproval(t *testing.T) {
	r := setUp(t)
	asked := attrs{"request_id": a.RequestID()}
	r.sendAs("", a.Request(), a.Policy("require_approval").With(asked), a.Approval("approved").Without("decision_id"),
		b.Request().At(1), b.Policy("require_approval").With(asked), b.Tool())
	r.expect(decided, incomplete, completed)
	r.sendAs("", a.Tool().With(attrs{"tool_call.effect.receipt_ref": "pay_78"}))
	require.Equal(t, "b", r.requireLast(record.EventTypeActionViolation, "approval_reused").Policy.DecisionID)
}

func TestAnErasureTakesTheCopiesOfBothReleases(t *testing.T) {
	r := upgraded(t)
	r.sendAs("", sealedSpans()...)
	key := fact.Key{Organization: "org_example", Execution: a.Execution, Field: fact.DecisionID, ID: a.Decision}
	r.erased = map[string]time.Time{key.ActionID(): r.now}
	r.pass(maxWait)
	r.pass(maxWait)
	r.expect()
}
