package engine

import (
	"errors"
	"flag"
	"os"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/stretchr/testify/require"
)

const sampleState = "testdata/state-v1"

var writeSample = flag.Bool("write-sample", false, "write "+sampleState+", for a format that has not been released")

// The sample has every kind of row and a batch, as format version 1 stores them.
func TestTheSampleStateGoesOn(t *testing.T) {
	r := setUp(t)
	r.send(a.Context(attrs{"scope.region": "eu"}), a.Request(), a.Policy("require_approval").With(attrs{"call_id": a.CallID()}), a.Approval("approved"))
	r.pass(maxWait)
	r.send(b.Request(), b.Policy("block"))
	r.fail = errors.New("stays in the outbox")
	require.Error(t, r.tryPass(settle))
	r.send(a.Tool().Without("decision_id"))
	if *writeSample {
		require.NoError(t, os.RemoveAll(sampleState))
		_, err := vfs.Clone(r.disk, vfs.Default, "state", sampleState)
		require.NoError(t, err)
	}

	disk := vfs.NewCrashableMem()
	_, err := vfs.Clone(vfs.Default, disk, sampleState, "state")
	require.NoError(t, err)
	r.restartFrom(disk)
	// The ledger of the release that wrote the sample is not at hand.
	r.fail, r.ledger, r.anyParent = nil, nil, true
	r.send(a.Approval("approved").From(attrs{"=deployment.environment": "production"}).With(attrs{"approval.resaon": "x"}))
	r.pass(settle + time.Second)
	r.expect(denied, completed)
	require.NotEmpty(t, r.ledger[1].Correlation.ParentEventID)
	require.Equal(t, "eu", r.ledger[1].Scope.Region)
	require.Len(t, r.ledger[1].Lineage.Steps, 4)
}
