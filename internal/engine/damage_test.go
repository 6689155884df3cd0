package engine

import (
	"os"
	"path"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/spanseal/spanseal/internal/state"
	"github.com/spanseal/spanseal/record"
)

// damageRows spoils the rows of one kind that the state holds now.
func (r *rig) damageRows(kind byte) {
	spoilt := map[string]bool{}
	for key, row := range r.store.rows {
		if kindOf(key) == kind {
			spoilt[string(row.Value)] = true
		}
	}
	require.NotEmpty(r.t, spoilt)
	r.store.spoil = func(_ state.Key, value []byte) []byte {
		if spoilt[string(value)] {
			value[len(value)/2] ^= 1
		}
		return value
	}
}

// damageFile changes one byte of the first file in a folder.
func (r *rig) damageFile(dir string, offset int64) {
	names, err := r.disk.List(path.Join(r.dir, dir))
	require.NoError(r.t, err)
	file, err := r.disk.OpenFile(path.Join(r.dir, dir, slices.Min(names)), os.O_WRONLY)
	require.NoError(r.t, err)
	_, err = file.WriteAt([]byte{0xfe}, offset)
	require.NoError(r.t, err)
	require.NoError(r.t, file.Sync())
}

func TestDamageIsSetAsideAndTheGapIsRecorded(t *testing.T) {
	for name, test := range map[string]struct {
		live func(*rig)
		want []record.EventType
		gap  bool // in the last of them
	}{
		"part of an action": {func(r *rig) {
			r.send(a.Tool())
			r.pass(settle)
			r.damageRows(kindAction)
			r.send(a.Request(), a.Policy("block"))
		}, []record.EventType{incomplete}, true},
		"a violation stays one": {func(r *rig) {
			r.send(a.Request())
			r.pass(settle)
			r.damageRows(kindAction)
			r.send(a.Policy("block"), a.Tool())
		}, []record.EventType{record.EventTypeActionViolation}, true},
		"a whole action": {func(r *rig) {
			r.send(a.Request())
			r.pass(settle)
			r.damageRows(kindAction)
		}, []record.EventType{incomplete}, true},
		"context": {func(r *rig) {
			r.send(a.Context(attrs{"scope.region": "eu"}))
			r.pass(settle)
			r.damageRows(kindSession)
			r.send(a.Context(attrs{"scope.legal_hold": true}))
		}, []record.EventType{incomplete}, true},
		"a timer": {func(r *rig) {
			r.send(a.Request())
			r.pass(maxWait / 2)
			r.damageRows(kindTimer)
		}, []record.EventType{incomplete}, false},
		"an entry of the log": {func(r *rig) {
			r.send(a.Request(), a.Policy("block"))
			r.pass(0)
			r.damageFile("log", 100)
			r.powerCut()
		}, []record.EventType{incomplete}, true},
		"the length of an entry": {func(r *rig) {
			r.send(a.Request(), a.Policy("block"))
			r.pass(0)
			r.damageFile("log", 0)
			r.powerCut()
		}, []record.EventType{incomplete}, true},
		"a batch": {func(r *rig) {
			r.send(a.Request(), a.Policy("block"))
			r.fail = os.ErrClosed
			require.Error(r.t, r.tryPass(settle))
			r.damageFile("outbox", 100)
			r.fail = nil
			r.powerCut()
		}, []record.EventType{denied}, false},
		"what is on record already": {func(r *rig) {
			r.send(a.Request(), a.Policy("block"))
			r.pass(settle)
			r.damageRows(kindAction)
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

			r.pass(90 * day)
			require.Empty(t, r.store.rows)
			r.send(b.Request(), b.Policy("block"))
			r.pass(settle)
			r.expect(append(test.want, denied)...)
		})
	}
}

func TestAnAmendmentAfterDamageKeepsItsParent(t *testing.T) {
	r := setUp(t)
	r.send(a.Request(), a.Policy("block"))
	r.pass(settle)
	r.damageRows(kindAction)
	r.send(a.Outcome(nil))
	r.pass(maxWait)
	r.expect(denied, incomplete)
	require.Equal(t, []string{r.ledger[0].EventID}, r.ledger[1].Replaces())
}
