package engine

import (
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/spanseal/spanseal/internal/testutil/spantest"
	"github.com/spanseal/spanseal/record"
)

func TestContextThatWaitedOutALongStopStillAmends(t *testing.T) {
	r := setUp(t)
	r.send(a.Request(), a.Policy("block"))
	r.pass(settle)
	r.send(a.Context(attrs{"scope.legal_hold": true}))
	r.now = r.now.Add(3 * day)
	r.powerCut()
	r.pass(0)
	r.pass(maxWait)
	r.expect(denied, denied)
	require.True(t, *r.ledger[1].Scope.LegalHold)
	r.pass(2 * day)
	require.Empty(t, r.store.rows)
}

func TestARepairAfterALongStopSealsAllThatItFinds(t *testing.T) {
	r := setUp(t)
	const actions = 5
	r.send(repeat(actions, func(n int) []spantest.Span {
		return []spantest.Span{numbered(n).Request(), numbered(n).Policy("block")}
	})...)
	r.fail = errors.New("stays in the outbox")
	require.Error(t, r.tryPass(settle))
	r.damageFile("outbox", 100)
	r.fail, r.now = nil, r.now.Add(3*day)
	r.powerCut()
	for worked := true; worked; {
		var err error
		worked, err = r.step()
		require.NoError(t, err)
		r.engine.worker.passRows = 1 // as with more rows than one pass takes
	}
	r.pass(maxWait)
	require.Len(t, r.ledger, actions)
}

func TestAnErasureReachesContextThatHasJustCome(t *testing.T) {
	r := setUp(t)
	r.send(nested("execute_tool", "tool", "agent", 0, attrs{"=gen_ai.tool.name": "pay"}))
	r.pass(maxWait)
	require.Len(t, r.ledger, 1)
	r.send(nested("invoke_agent", "agent", "", 0, attrs{"=user.id": "usr_erased"}))
	r.erased = map[string]time.Time{r.ledger[0].Correlation.ActionID: r.now.Add(time.Second)}
	r.pass(settle / 2)
	r.pass(maxWait)
	require.Len(t, r.ledger, 1)
	require.Empty(t, r.holders("usr_erased"))
}

func TestASpanThatWasSavedJustBeforeAKillAmendsAnotherShard(t *testing.T) {
	framework := a.Tool().Without("execution_id", "decision_id", "tool_call.effect")
	other, late := b.Tool().Without("execution_id", "decision_id"), framework
	framework.ID, late.ID = "framework", "late"
	for seed := range uint64(10) {
		r := setUpFleet(t, seed)
		r.send(a.Request(), a.Policy("allow"), a.Tool(), framework)
		r.pass(maxWait)
		r.pass(maxWait)
		r.send(late, other)
		for _, e := range r.fleet.engines {
			e.settings.MemoryBudget, e.worker.passRows = 1, 1 // as with more rows than one pass saves
		}
		// The holder of the record looks first, and finds nothing new.
		for _, unsaved := range []bool{false, true} {
			for n, e := range r.fleet.engines {
				holds := false
				for _, entry := range r.fleet.log {
					holds = holds || entry.Facts > 0 && r.fleet.holders[entry.Shard] == n
				}
				if holds == unsaved {
					_, err := e.Step(ctx)
					require.NoError(t, err)
				}
			}
		}
		r.powerCut()
		r.pass(time.Second)
		r.final()
		amended := func(e record.Event) bool { return len(e.Lineage.Steps) == 5 }
		require.True(t, slices.ContainsFunc(r.ledger, amended), "seed %d", seed)
	}
}

func TestDamageInTheLogOfALongOutageLosesOneRequestAndSaysSo(t *testing.T) {
	r := setUp(t)
	for n := range 3 { // no step, so no manifest names these
		r.send(numbered(n).Request(), numbered(n).Policy("block"))
		r.now = r.now.Add(time.Hour)
	}
	r.damageFile("log", 100)
	r.powerCut()
	r.pass(0)
	r.pass(maxWait)
	r.expect(denied, denied, incomplete)
	require.True(t, r.ledger[2].HasFinding(record.FindingCodeEvidenceLost))
}

func TestAnErasureTakesASpanThatOnlyRepeatsAnother(t *testing.T) {
	r := setUp(t)
	call := attrs{"=gen_ai.tool.call.id": a.CallID(), "decision_id": a.Decision}
	r.send(nested("execute_tool", "outer", "", 0, attrs{"=gen_ai.tool.name": "pay"}))
	r.send(nested("execute_tool", "outer", "", 0, call), nested("execute_tool", "inner", "outer", 0, call))
	r.pass(maxWait)
	sealed := len(r.ledger)
	r.erased = map[string]time.Time{}
	for _, e := range r.ledger {
		r.erased[e.Correlation.ActionID] = r.now.Add(time.Second)
	}
	r.pass(settle)
	r.pass(maxWait)
	require.Len(t, r.ledger, sealed, "it is not sealed in the other's place")
	require.Empty(t, r.store.facts())
}
