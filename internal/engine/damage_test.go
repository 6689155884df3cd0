package engine

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/spanseal/spanseal/internal/state"
	"github.com/spanseal/spanseal/record"
)

// damage spoils the rows of one kind that the state holds now.
func (r *rig) damage(kind byte) {
	var rows []state.Row
	for key := range r.store.rows {
		if key.slot[0] == kind {
			rows = append(rows, state.Row{Partition: key.partition, Slot: key.slot, Value: []byte("\xff\xff\xff")})
		}
	}
	require.NotEmpty(r.t, rows)
	require.NoError(r.t, r.store.Keep(ctx, rows, nil))
}

func TestADamagedRowIsSetAsideAndTheGapIsRecorded(t *testing.T) {
	for name, test := range map[string]struct {
		live func(*rig)
		want []record.EventType
		gap  bool // in the last of them
	}{
		"part of an action": {func(r *rig) {
			r.send(a.Tool())
			r.damage(slotFacts)
			r.send(a.Request(), a.Policy("block"))
		}, []record.EventType{incomplete}, true},
		"a violation stays one": {func(r *rig) {
			r.send(a.Request())
			r.damage(slotFacts)
			r.send(a.Policy("block"), a.Tool())
		}, []record.EventType{record.EventTypeActionViolation}, true},
		"a whole action": {func(r *rig) {
			r.send(a.Request(), a.Policy("block"))
			r.damage(slotFacts)
		}, []record.EventType{incomplete}, true},
		"context": {func(r *rig) {
			r.send(a.Context(attrs{"scope.region": "eu"}))
			r.damage(slotContext)
		}, []record.EventType{incomplete}, true},
		"what is on record already": {func(r *rig) {
			r.send(a.Request(), a.Policy("block"))
			r.pass(settle)
			r.damage(slotFacts)
		}, []record.EventType{denied}, false},
	} {
		t.Run(name, func(t *testing.T) {
			r := setUp(t)
			test.live(r)
			r.pass(maxWait)
			r.powerCut()
			r.pass(maxWait)
			r.expect(test.want...)
			require.Equal(t, test.gap, r.ledger[0].HasFinding(record.FindingCodeEvidenceLost))

			for range 3 {
				r.pass(31 * day)
			}
			for key := range r.store.rows {
				require.EqualValues(t, slotLink, key.slot[0], "all expires but links, which only the lost facts name")
			}
			r.send(b.Request(), b.Policy("block"))
			r.pass(settle)
			r.expect(append(test.want, denied)...)
		})
	}
}
