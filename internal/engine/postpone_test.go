package engine

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/spanseal/spanseal/internal/testutil/spantest"
)

func TestABacklogIsMostlyReadOnce(t *testing.T) {
	r := newRig(t)
	defer r.close()
	const batches, size = 40, 50
	for batch := range batches {
		var before, approvals, after []spantest.Span
		for n := range size {
			one := spantest.Action{Execution: fmt.Sprint("exe", batch, "_", n), Decision: "a"}
			before = append(before, one.Request(), one.Policy("require_approval"))
			approvals, after = append(approvals, one.Approval("approved")), append(after, one.Tool())
		}
		for _, request := range [][]spantest.Span{before, approvals, after} {
			r.send(request...)
			r.now = r.now.Add(time.Millisecond)
		}
	}
	kept := len(r.store.rows)

	r.pass(settle)
	require.Len(t, r.ledger, 2*batches*size)
	require.Less(t, r.store.read, kept*3/2)
}

func TestAMovedTimerOutlastsAFailedSweep(t *testing.T) {
	r := newRig(t)
	defer r.close()
	errDisk := errors.New("disk full")
	r.send(a.Request(), a.Policy("allow"), a.Tool())

	// The first request's timer moves to the time of this one's, which is never stored.
	r.pass(settle / 2)
	r.store.failKeep = errDisk
	require.ErrorIs(t, r.trySend(a.Outcome(attrs{"execution.business_outcome": "achieved"})), errDisk)
	r.pass(settle / 2)
	r.expect()

	r.store.failSweep = errDisk
	require.ErrorIs(t, r.tryPass(settle), errDisk)
	r.store.failSweep = nil
	r.pass(0)
	r.expect(completed)
}
