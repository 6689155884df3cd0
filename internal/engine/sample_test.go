package engine

import (
	"errors"
	"flag"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/spanseal/spanseal/internal/durable/durabletest"
	"github.com/spanseal/spanseal/internal/state/disk"
)

const latestSample = "testdata/state-v2"

var writeSample = flag.Bool("write-sample", false, "write "+latestSample+", for a format that has not been released")

// copySample returns a disk with a sample on it. Pebble reads the real one, so it is there too.
func (r *rig) copySample(t *testing.T, sample string) *durabletest.FS {
	r.dir = filepath.Join(t.TempDir(), "state")
	require.NoError(t, os.CopyFS(r.dir, os.DirFS(sample)))
	memory := durabletest.New()
	for _, empty := range []string{"outbox", "rows"} { // git keeps no empty folder
		require.NoError(t, memory.Disk().MkdirAll(filepath.Join(r.dir, empty)))
	}
	require.NoError(t, filepath.WalkDir(r.dir, func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return errors.Join(err, memory.Disk().MkdirAll(name))
		}
		content, err := os.ReadFile(name)
		return errors.Join(err, memory.Disk().Create(name, content))
	}))
	return memory
}

// liveAsTheSamples leaves every kind of row, a batch in the outbox, and a request that is not sealed.
func (r *rig) liveAsTheSamples() {
	r.send(a.Context(attrs{"scope.region": "eu"}), a.Request(), a.Policy("require_approval").With(attrs{"call_id": a.CallID()}), a.Approval("approved"))
	r.pass(maxWait)
	r.send(b.Request(), b.Policy("block"))
	r.fail = errors.New("stays in the outbox")
	require.Error(r.t, r.tryPass(settle))
	r.send(a.Tool().Without("decision_id"))
}

// goOnFromTheSample checks that nothing of it is lost or recorded twice.
func (r *rig) goOnFromTheSample() {
	r.send(a.Approval("approved"))
	r.pass(settle + time.Second)
	r.expect(denied, completed)
	require.NotEmpty(r.t, r.ledger[1].Correlation.ParentEventID)
	require.Equal(r.t, "eu", r.ledger[1].Scope.Region)
	require.Len(r.t, r.ledger[1].Lineage.Steps, 4)
}

// atTheSamplesEnd returns a rig whose ledger is taken to hold what a sample's did.
func atTheSamplesEnd(t *testing.T) *rig {
	r := setUp(t)
	r.now, r.anyParent = r.now.Add(maxWait+settle), true
	return r
}

func TestTheSampleStatesGoOn(t *testing.T) {
	if *writeSample {
		r := setUp(t)
		r.close()
		store, err := disk.Open(ctx, disk.Settings{Directory: "/sample", KeyID: key.ID(), FS: r.disk, IndexMemory: 4})
		require.NoError(t, err)
		r.store.Store, r.engine = store, New(r.settings(), r.store)
		r.liveAsTheSamples()
		root := t.TempDir()
		require.NoError(t, errors.Join(r.disk.CopyTo(root), os.RemoveAll(latestSample), os.CopyFS(latestSample, os.DirFS(root+"/sample"))))
	}
	for _, sample := range []string{"testdata/state-v1", latestSample} {
		t.Run(sample, func(t *testing.T) {
			r := atTheSamplesEnd(t)
			r.restartFrom(r.copySample(t, sample))
			r.goOnFromTheSample()
			_, err := r.disk.List(filepath.Join(r.dir, "db"))
			require.ErrorIs(t, err, fs.ErrNotExist)
		})
	}
}

func TestAnUpgradeThatIsKilledAtAnyPointLosesNothing(t *testing.T) {
	for step, killed := 0, true; killed; step++ {
		r := atTheSamplesEnd(t)
		r.disk = r.copySample(t, "testdata/state-v1")
		left := step
		r.disk.Inject = func(string, string) durabletest.Fault {
			if left--; left < 0 {
				return durabletest.Lost
			}
			return durabletest.None
		}
		store, err := r.open()
		if killed = err != nil; !killed {
			require.Greater(t, step, 30)
			require.NoError(t, store.Close())
		}
		r.restartFrom(r.disk.PowerCut(rand.New(rand.NewPCG(uint64(step), 0))))
		r.goOnFromTheSample()
	}
}
