package engine

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/spanseal/spanseal/internal/delivery"
	"github.com/spanseal/spanseal/internal/testutil/spantest"
	"github.com/spanseal/spanseal/record"
)

func setUp(t *testing.T) *rig {
	r := newRig(t)
	t.Cleanup(r.close)
	return r
}

func TestAWholeActionIsSealedWhenQuiet(t *testing.T) {
	r := setUp(t)
	r.send(a.Request(), a.Policy("allow"))
	r.pass(6 * time.Second)
	r.send(a.Tool())
	r.pass(9 * time.Second)
	r.expect()
	r.pass(time.Second)
	r.expect(completed)
	r.pass(maxWait)
	r.expect(completed)
}

func TestWhatIsMissingIsWaitedFor(t *testing.T) {
	r := setUp(t)
	r.send(a.Request().Without("requested_action.purpose"), a.Policy("block"), b.Request())
	r.pass(settle)
	r.pass(maxWait - settle - time.Second)
	r.expect()
	r.pass(time.Second)
	r.expect(denied, incomplete)
}

func TestABusyActionIsSealedAfterMaxWait(t *testing.T) {
	r := setUp(t)
	r.send(a.Request(), a.Policy("allow"))
	for i := range 24 {
		r.expect()
		r.send(a.Tool().At(time.Duration(i) * time.Second))
		r.pass(5 * time.Second)
	}
	r.expect(completed)
}

func TestAnApprovalIsRecordedAtOnceAndOnce(t *testing.T) {
	r := setUp(t)
	r.send(a.Request(), a.Approval("pending"))
	r.pass(0)
	r.expect()
	r.send(a.Approval("approved"))
	r.pass(0)
	r.expect(decided)
	require.Empty(t, r.ledger[0].Actors, "from its own span alone")
	require.Empty(t, r.ledger[0].Missing)
	r.send(a.Approval("approved"))
	r.pass(0)
	require.Len(t, r.batches, 1)
}

func TestLateSpansAmend(t *testing.T) {
	r := setUp(t)
	r.send(a.Request(), a.Policy("require_approval"))
	r.pass(maxWait)
	r.pass(29 * day)
	r.send(a.Request(), a.Approval("approved").At(29*day).Without("approval.expires_at"), a.Tool().At(29*day+time.Minute))
	r.pass(settle)
	r.expect(pending, decided, completed)
	first, second := r.ledger[0], r.ledger[2]
	require.Equal(t, []string{first.EventID}, second.Replaces())
	require.Equal(t, first.Correlation.ActionID, second.Correlation.ActionID)
	require.Empty(t, second.Findings, "a resend is not late evidence")
}

func TestAResendChangesNothingEvenUnderNewDefaults(t *testing.T) {
	r := setUp(t)
	r.send(a.Request(), a.Policy("block"))
	r.pass(settle)
	r.defaults["scope.environment"] = "other"
	r.powerCut()
	r.send(a.Policy("block"))
	r.pass(maxWait)
	r.expect(denied)
}

func TestALateTieJoinsActions(t *testing.T) {
	r := setUp(t)
	second := a.Tool().At(3 * time.Minute).With(attrs{"call_id": "second"}).Without("decision_id")
	r.send(a.Request(), a.Tool().Without("decision_id"), second)
	r.pass(maxWait)
	r.expect(incomplete, incomplete, incomplete)
	r.send(a.Policy("allow").With(attrs{"call_id": a.CallID()}).WithEvent(attrs{"call_id": "second", "policy.decision": "allow"}))
	r.pass(settle)
	r.expect(incomplete, incomplete, incomplete, completed)
	last := r.ledger[3]
	require.Len(t, last.Correlation.Supersedes, 2)
	require.ElementsMatch(t, []string{r.ledger[0].EventID, r.ledger[1].EventID, r.ledger[2].EventID}, last.Replaces())
}

func TestLateContextAmendsOnlyWhatItChanges(t *testing.T) {
	r := setUp(t)
	r.send(a.Request().Without("actors.requester"), a.Policy("block"), b.Request(), b.Policy("block"))
	r.pass(maxWait)
	r.send(a.Context(attrs{"actors.requester.id": "usr_root"}))
	r.pass(settle)
	r.pass(maxWait)
	r.expect(denied, denied, denied)
	require.Equal(t, "usr_root", r.ledger[2].Actors.Requester.ID)
}

func TestStateIsRemovedAfterItsWindow(t *testing.T) {
	r := setUp(t)
	r.send(a.Context(attrs{"scope.region": "eu"}), a.Request(), a.Policy("require_approval"), a.Approval("approved"), a.Tool())
	r.send(b.Request(), b.Policy("require_approval"))
	r.pass(maxWait)
	all := len(r.store.facts())
	r.pass(day - time.Minute)
	require.Len(t, r.store.facts(), all)
	r.pass(day / 4)
	require.Less(t, len(r.store.facts()), all)

	r.send(b.Approval("rejected").At(day))
	r.pass(settle)
	r.expect(decided, completed, pending, decided, denied)
	require.Equal(t, "eu", r.ledger[4].Scope.Region, "context stays while an action needs it")
	r.pass(38 * day)
	require.Empty(t, r.store.rows)
	require.Empty(t, r.holders("exe"))

	r.send(a.Tool())
	r.pass(maxWait)
	require.True(t, r.ledger[5].HasFinding(record.FindingCodeLateEvidence))
}

func TestAFailingLedgerLosesNothing(t *testing.T) {
	r := setUp(t)
	r.fail, r.engine.settings.MaxBacklog = errors.New("disk full"), 10
	var acknowledged int
	var err error
	for ; err == nil; acknowledged++ {
		one := spantest.Action{Execution: fmt.Sprint(acknowledged), Decision: "d"}
		err = r.trySend(one.Request(), one.Policy("block"))
		require.ErrorIs(t, r.tryPass(settle), r.fail)
	}
	require.ErrorIs(t, err, ErrBacklog)
	r.fail = nil
	r.pass(0)
	require.Len(t, r.ledger, acknowledged-1)
	r.send(a.Request())
}

func TestOnlyALedgersConfirmationCounts(t *testing.T) {
	r := setUp(t)
	r.engine.settings.Ledger = delivery.Ledgers{}
	r.send(a.Request(), a.Policy("block"))
	require.ErrorContains(t, r.tryPass(settle), "no audit_ledger follows")
	r.powerCut()
	r.pass(0)
	r.expect(denied)
}

func TestACrashCannotForkAnActionsHistory(t *testing.T) {
	r := setUp(t)
	r.fail, r.lands = errors.New("timeout"), true
	r.send(a.Request(), a.Policy("allow"))
	require.Error(t, r.tryPass(maxWait))
	sealed := r.now
	r.send(a.Tool())
	r.powerCut()
	r.fail = nil
	r.pass(settle + time.Second)
	r.expect(incomplete, completed)
	require.Equal(t, r.ledger[0].EventID, r.ledger[1].Correlation.ParentEventID)
	require.True(t, r.batches[0].RepeatSince.IsZero())
	require.True(t, r.batches[1].RepeatSince.Equal(sealed))
}

func TestRestoredStateMakesTheSameEventsAndSaysSo(t *testing.T) {
	r := setUp(t)
	r.send(a.Request(), a.Policy("block"))
	arrived, backup := r.now, r.disk.PowerCut(nil)
	r.pass(settle)
	r.pass(time.Hour)
	r.restartFrom(backup)
	r.pass(0)
	r.expect(denied)
	require.True(t, r.batches[1].RepeatSince.Equal(arrived))
}

func TestTimeWithoutIntakeDoesNotCount(t *testing.T) {
	t.Run("down", func(t *testing.T) {
		r := setUp(t)
		r.send(a.Request())
		r.now = r.now.Add(time.Hour)
		r.powerCut()
		r.pass(maxWait - time.Second)
		r.expect()
		r.pass(2 * time.Second)
		r.expect(incomplete)
	})
	t.Run("refusing", func(t *testing.T) {
		r := setUp(t)
		r.engine.settings.MaxBacklog = 10
		for i := range 11 {
			r.send(a.Request().At(time.Duration(i)))
		}
		r.now = r.now.Add(settle)
		require.NoError(t, r.engine.MeasureBacklog(ctx))
		require.ErrorIs(t, r.trySend(a.Policy("block")), ErrBacklog)
		r.pass(time.Hour)
		r.pass(0)
		r.pass(maxWait - settle - time.Second)
		r.expect()
		r.pass(2 * time.Second)
		r.expect(incomplete)
	})
}

func TestClockJumps(t *testing.T) {
	for name, jump := range map[string]time.Duration{"back a year": -365 * day, "back a minute": -time.Minute, "on a year": 365 * day} {
		t.Run(name, func(t *testing.T) {
			r := setUp(t)
			r.send(a.Request(), a.Policy("block"), b.Request())
			r.pass(jump)
			for range 4 {
				r.pass(time.Minute)
			}
			r.expect(denied, incomplete)
		})
	}
}

func TestALongerSettleAfterARestartStrandsNothing(t *testing.T) {
	r := setUp(t)
	r.send(a.Request(), a.Policy("block"))
	r.engine.settings.Settle = time.Minute
	r.pass(settle)
	r.pass(time.Minute)
	r.expect(denied)
}

func TestAnActionCostsTheSameInALargeExecution(t *testing.T) {
	r := setUp(t)
	var costs []int
	for i := range 200 {
		one, before := spantest.Action{Execution: "exe", Decision: fmt.Sprint(i)}, r.store.read
		r.send(one.Context(attrs{"scope.region": "eu"}), one.Request(), one.Policy("allow"), one.Tool())
		r.pass(settle)
		costs = append(costs, r.store.read-before)
	}
	require.Len(t, r.ledger, 200)
	require.Equal(t, costs[2*shortSession], costs[199], "rows read")
}

func TestATieThatIsUndoneLeavesNoSpanWithoutARecord(t *testing.T) {
	r := setUp(t)
	call := attrs{"call_id": a.CallID()}
	for _, span := range []spantest.Span{
		a.Tool().Without("execution_id", "decision_id"), a.Policy("allow").With(call), b.Policy("allow").With(call).With(attrs{"execution_id": "other"}),
	} {
		r.send(span)
		r.pass(maxWait)
	}
	require.Len(t, r.final(), 3)
}

func TestAnActionThatCameInSeveralRequestsIsWrittenOnceAndNeverRead(t *testing.T) {
	r := setUp(t)
	for _, span := range []spantest.Span{a.Request(), a.Policy("block"), a.Outcome(nil)} {
		r.send(span)
		r.pass(time.Second)
	}
	for range 10 {
		r.pass(time.Second)
	}
	r.expect(denied)
	require.Zero(t, r.store.read)
	require.Len(t, r.store.rows, 1)
	for _, row := range r.store.rows {
		require.Len(t, row.Value, r.store.written)
	}
}
