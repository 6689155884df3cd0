package engine

import (
	"context"
	"encoding/binary"
	"testing"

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
		copy(id[16:], key[1:])
		s, _ := decodeStored(row.Value)
		for i := 0; i < len(s.facts) && err == nil; i++ {
			err = visit(id, number([]byte{oldFacts}, s.facts[i].Arrived), s.facts[i].Append(nil))
		}
		if h := s.head; h != nil && err == nil {
			value := number(number(append(h.event[:], h.content[:]...), 0), h.through)
			err = visit(id, []byte{oldHead}, number(value, h.sealed+int64(day)))
		}
	}
	return err
}

func TestTheRowsOfAnUpgradedActionExpireTogether(t *testing.T) {
	before, r := setUp(t), setUp(t)
	before.send(a.Request(), a.Policy("allow").With(attrs{"call_id": a.CallID()}), a.Tool().Without("decision_id"))
	before.pass(maxWait)
	before.expect(completed)

	r.now, r.ledger = before.now, before.ledger
	lease, err := r.store.Lease(ctx)
	require.NoError(t, err)
	require.NoError(t, Upgrade(r.settings())(ctx, oldRows(before.store.rows), 1, func(c *state.Changes) error { return lease.Commit(ctx, c) }))
	lease.Close()

	r.pass(settle)
	r.pass(2 * day)
	r.send(a.Context(attrs{"scope.region": "eu"}))
	r.pass(maxWait)
	r.pass(maxWait)
	r.expect(completed) // and none for the call without its decision
	require.Len(t, r.store.facts(), 1)
}
