package engine

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// eachCapture runs a test on each framework's telemetry, once it is recorded.
func eachCapture(t *testing.T, test func(*testing.T, *rig)) {
	const folder = "../../testdata/captures/"
	paths, err := filepath.Glob(folder + "*/*.jsonl")
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	for _, path := range paths {
		t.Run(strings.TrimPrefix(path, folder), func(t *testing.T) {
			r := setUp(t)
			r.replay(strings.TrimPrefix(path, folder))
			test(t, r)
		})
	}
}

func TestANewLedgerGetsEveryCapturedAction(t *testing.T) {
	eachCapture(t, func(t *testing.T, r *rig) {
		summary := func() (all []string) {
			for _, e := range r.latest() {
				all = append(all, e.Correlation.ActionID+string(e.EventType))
			}
			return slices.Sorted(slices.Values(all))
		}
		want := summary()
		r.ledger = nil
		r.powerCut()
		r.pass(0)
		r.pass(2 * maxWait)
		require.Equal(t, want, summary())
	})
}

func TestErasingEveryCapturedActionLeavesNothingOfItsExecution(t *testing.T) {
	eachCapture(t, func(t *testing.T, r *rig) {
		hadAction := map[string]bool{}
		for _, f := range r.store.facts() {
			hadAction[f.Execution] = hadAction[f.Execution] || !f.IsContext()
		}
		r.erased = map[string]time.Time{}
		for _, e := range r.ledger {
			r.erased[e.Correlation.ActionID] = r.now
		}
		r.powerCut()
		r.pass(time.Second)
		for _, f := range r.store.facts() {
			require.False(t, hadAction[f.Execution], "%+v", f)
		}
	})
}
