package engine

import (
	"context"
	"encoding/binary"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/spanseal/spanseal/internal/state"
)

// oldRows is a state of format 1 in which nothing waits.
type oldRows map[state.Key]state.Row

func (oldRows) Waiting(context.Context, func(state.OldID) error) error { return nil }
func (oldRows) Batches(context.Context, func(state.Batch) error) error { return nil }

func (old oldRows) Rows(_ context.Context, visit func(id state.OldID, slot, value []byte) error) (err error) {
	number := func(b []byte, n int64) []byte { return binary.BigEndian.AppendUint64(b, uint64(n)) }
	for key, row := range old {
		var id state.OldID
		s, _ := decodeStored(row.Value)
		if len(s.facts) > 0 {
			execution, _ := s.facts[0].Home().Hashes()
			copy(id[:], execution[:16])
		}
		copy(id[16:], key[1:])
		for i := 0; i < len(s.facts) && err == nil; i++ {
			err = visit(id, number([]byte{oldFacts}, s.facts[i].Arrived), s.facts[i].Append(nil))
		}
		for i := 0; i < len(s.approvals) && err == nil; i++ {
			err = visit(id, number([]byte{oldApproval}, int64(s.approvals[i])), nil)
		}
		if h := s.head; h != nil && err == nil {
			value := number(number(append(h.event[:], h.content[:]...), 0), h.through)
			err = visit(id, []byte{oldHead}, number(value, row.Expires*int64(time.Second)))
		}
	}
	return err
}

// upgradeFrom goes on from the rows and the ledger of another rig, as if they were of format 1.
func (r *rig) upgradeFrom(before *rig) {
	r.now, r.ledger = before.now, before.ledger
	for i := range r.ledger {
		if e := &r.ledger[i]; e.EventType == decided { // that release gave it another content
			e.EventID = eventID{byte(i), 1}.String()
		}
	}
	log := r.log
	defer func() { r.log = log }() // the engine's, not the upgrade's
	lease, err := r.store.Lease(ctx)
	require.NoError(r.t, err)
	require.NoError(r.t, Upgrade(r.settings())(ctx, oldRows(before.store.rows), 1, func(c *state.Changes) error { return lease.Commit(ctx, c) }))
	lease.Close()
}

func TestTheRowsOfAnUpgradedActionExpireTogether(t *testing.T) {
	before, r := setUp(t), setUp(t)
	before.send(a.Request(), a.Policy("allow").With(attrs{"call_id": a.CallID()}), a.Tool().Without("decision_id"))
	before.pass(maxWait)
	before.expect(completed)

	r.upgradeFrom(before)

	r.pass(settle)
	r.pass(2 * day)
	r.send(a.Context(attrs{"scope.region": "eu"}))
	r.pass(maxWait)
	r.pass(maxWait)
	r.expect(completed) // and none for the call without its decision
	require.Len(t, r.store.facts(), 1)
}

func TestAnOutboxFileThatIsGoneAtTheUpgradeIsSealedAgain(t *testing.T) {
	whole := atTheSamplesEnd(t)
	whole.restartFrom(whole.copySample(t, "testdata/state-v1"))
	whole.pass(0)
	whole.expect(denied)

	sample := t.TempDir()
	require.NoError(t, os.CopyFS(sample, os.DirFS("testdata/state-v1")))
	require.NoError(t, os.RemoveAll(filepath.Join(sample, "outbox")))
	r := atTheSamplesEnd(t)
	r.lacks = whole.ledger[0].EventID
	r.restartFrom(r.copySample(t, sample))
	r.pass(0)
	r.pass(maxWait)
	require.Len(t, r.ledger, 2)
	require.Contains(t, []string{r.ledger[0].Correlation.ActionID, r.ledger[1].Correlation.ActionID}, whole.ledger[0].Correlation.ActionID)
	require.Equal(t, 1, r.log.FilterMessageSnippet("The ledger lacks records").Len())
}

func TestTheUpgradeRecordsAgainJustWhatTheLedgerLacks(t *testing.T) {
	for lost := -1; lost < 4; lost++ {
		before, r := setUp(t), setUp(t)
		before.send(a.Request(), a.Policy("require_approval"), a.Approval("approved"), a.Tool())
		before.send(b.Request(), b.Policy("require_approval"), b.Approval("rejected"))
		before.pass(maxWait)
		require.Len(t, before.ledger, 4)
		want := before.ledger[max(lost, 0) : lost+1]
		before.ledger = slices.Concat(before.ledger[:max(lost, 0)], before.ledger[lost+1:])
		r.upgradeFrom(before)
		r.pass(0)
		r.pass(maxWait)
		require.Len(t, r.ledger, 4, "lost %d", lost)
		for _, e := range want {
			require.Equal(t, []any{e.EventType, e.Correlation.ActionID}, []any{r.ledger[3].EventType, r.ledger[3].Correlation.ActionID})
		}
		require.Equal(t, len(want), r.log.Len())
	}
}

func TestTheUpgradeLooksForOneRecordOfAnAnswerThatCameTwice(t *testing.T) {
	before, r := setUp(t), setUp(t)
	before.replay("claude-code/approval_granted.logs.jsonl")
	before.replay("claude-code/approval_granted.jsonl")
	r.upgradeFrom(before)
	r.pass(0)
	r.pass(maxWait)
	r.expect(decided, completed, completed)
}
