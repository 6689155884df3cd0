package engine

import (
	"bytes"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func setUpFleet(t *testing.T, seed uint64) *rig {
	r := setUp(t)
	r.fleet = newFleet(seed)
	r.powerCut()
	return r
}

func TestAFleetRecordsEveryCaptureAsOneCollectorDoes(t *testing.T) {
	eachCapture(t, func(t *testing.T, one *rig) {
		_, name, _ := strings.Cut(t.Name(), "/")
		fleet := setUpFleet(t, 1)
		fleet.replay(name)
		require.Equal(t, one.final(), fleet.final())
	})
}

// The framework's span has no execution_id, and so lies in the shard of its trace.
func TestACallThatSpansTwoShardsIsOneRecord(t *testing.T) {
	framework := a.Tool().Without("execution_id", "decision_id", "tool_call.effect")
	framework.ID = "framework"
	for seed := range uint64(20) {
		r := setUpFleet(t, seed)
		r.send(a.Request(), a.Policy("allow"), a.Tool(), framework)
		for range 2 * maxWait / time.Second {
			r.pass(time.Second)
		}
		r.expect(completed)
		require.Len(t, r.ledger[0].Lineage.Steps, 4)

		r.erased = map[string]time.Time{r.ledger[0].Correlation.ActionID: r.now}
		r.pass(settle)
		r.pass(2 * maxWait)
		r.expect(completed)
		for _, row := range r.fleet.rows {
			require.False(t, bytes.Contains(row.Value, []byte(a.CallID())), "the erasure reaches both")
		}
	}
}

func TestALinkAcrossShardsLastsAsLongAsItsAction(t *testing.T) {
	for seed := range uint64(10) {
		r := setUpFleet(t, seed)
		r.send(a.Request(), a.Policy("require_approval").With(attrs{"call_id": a.CallID()}))
		r.pass(maxWait)
		r.pass(20 * day)
		r.pass(time.Second)
		r.send(a.Tool().Without("execution_id", "decision_id").At(20 * day))
		require.Len(t, r.final(), 1)
		r.pass(60 * day)
		require.Empty(t, r.fleet.rows)
	}
}
