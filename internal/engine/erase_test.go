package engine

import (
	"context"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/spanseal/spanseal/internal/state"
	"github.com/spanseal/spanseal/internal/testutil/spantest"
)

// eraseAll erases every action that has a record.
func (r *rig) eraseAll() {
	r.erased = map[string]time.Time{}
	for _, e := range r.ledger {
		r.erased[e.Correlation.ActionID] = r.now
	}
	r.pass(settle)
	r.pass(maxWait)
}

func TestAnErasureReachesContextThatWentOnAfterItsAction(t *testing.T) {
	for name, c := range map[string]struct {
		action  []spantest.Span
		context func(n int) spantest.Span
	}{
		"tagged": {[]spantest.Span{a.Request().Without("actors.requester"), a.Policy("block")}, func(n int) spantest.Span {
			return a.Context(attrs{"actors.requester.id": "usr_erased"}).At(time.Duration(n) * time.Hour)
		}},
		"framework": {[]spantest.Span{nested("execute_tool", "tool", "turn0", 0, attrs{"=gen_ai.tool.name": "pay"})}, func(n int) spantest.Span {
			return nested("invoke_agent", "turn"+strconv.Itoa(n), "", 0, attrs{"=user.id": "usr_erased"})
		}},
	} {
		t.Run(name, func(t *testing.T) {
			r := setUp(t)
			r.send(c.action...)
			for n := range 2 * shortSession { // turns that call no tool
				r.send(c.context(n))
				r.pass(maxWait)
				r.pass(day / 2)
			}
			require.NotEmpty(t, r.holders("usr_erased"))
			r.eraseAll()
			require.Empty(t, r.holders("usr_erased"))
		})
	}
}

func TestContextNeverOutlastsAllActionsOfItsExecution(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		r := newRig(t)
		defer r.close()
		r.erased = map[string]time.Time{}
		for n := range rapid.IntRange(2, 14).Draw(t, "steps") {
			one := spantest.Action{Execution: "exe", Decision: strconv.Itoa(n)}
			switch step := rapid.SampledFrom([]string{"context", "context", "denied", "pending", "erase", "restart"}).Draw(t, "step"); {
			case step == "context":
				r.send(one.Context(attrs{"actors.delegated_user.id": "usr_erased"}))
			case step == "denied":
				r.send(one.Request(), one.Policy("block"))
			case step == "pending":
				r.send(one.Request(), one.Policy("require_approval"))
			case step == "restart":
				r.powerCut()
			case len(r.ledger) > 0:
				r.erased[rapid.SampledFrom(r.ledger).Draw(t, "erased").Correlation.ActionID] = r.now
			}
			r.pass(settle)
			r.pass(maxWait)
			var context, actions int64
			for key, row := range r.store.rows {
				if s, _ := decodeStored(row.Value); kindOf(key) == kindAction && len(s.facts) > 0 {
					actions = max(actions, row.Expires)
				} else if kindOf(key) == kindSession && len(s.facts) > 0 {
					context = row.Expires
				}
			}
			if actions != 0 {
				require.LessOrEqual(t, context, actions)
			}
			r.pass(time.Duration(rapid.IntRange(0, 26*60).Draw(t, "minutes")) * time.Minute)
		}
	})
}

func TestUpgradedContextLastsAsLongAsItsActions(t *testing.T) {
	before, r := setUp(t), setUp(t)
	waiting := spantest.Action{Execution: "other", Decision: "a"}
	before.send(a.Context(attrs{"actors.delegated_user.id": "usr_erased"}), a.Request(), a.Policy("block"))
	before.send(waiting.Context(attrs{"scope.region": "eu"}), waiting.Request(), waiting.Policy("require_approval"))
	before.pass(maxWait)
	r.upgradeFrom(before)
	r.pass(settle)
	r.pass(2 * day)
	r.pass(maxWait)
	require.Empty(t, r.holders("usr_erased"))
	r.send(waiting.Approval("rejected").At(2 * day))
	r.pass(settle)
	require.Equal(t, "eu", r.requireLast(denied).Scope.Region)
}

// impatientLease ends if the ledger is searched while it is not told to wait.
type impatientLease struct {
	state.Lease
	waiting bool
}

func (l *impatientLease) Await(search func() error) error {
	l.waiting = true
	defer func() { l.waiting = false }()
	return search()
}

type slowLedger struct {
	*rig
	lease    *impatientLease
	searches int
}

func (l *slowLedger) Recall(ctx context.Context, ids []string) (map[string]string, error) {
	require.True(l.t, l.lease.waiting, "a long search would end the lease")
	l.searches++
	return l.rig.Recall(ctx, ids)
}

func TestAnErasureKeepsItsLeaseWhileTheLedgerIsSearched(t *testing.T) {
	r := setUp(t)
	r.send(a.Request(), a.Policy("block"))
	r.pass(maxWait)
	ledger := &slowLedger{rig: r, lease: &impatientLease{Lease: r.engine.worker.lease}}
	r.engine.worker.lease, r.engine.settings.Ledger = ledger.lease, ledger
	r.eraseAll()
	require.Empty(t, r.store.facts())
	require.Equal(t, 1, ledger.searches)
}
