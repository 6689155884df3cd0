//go:build integration

package auditledgerexporter

import (
	"net/http"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/spanseal/spanseal/internal/blob"
	"github.com/spanseal/spanseal/internal/ledger"
	"github.com/spanseal/spanseal/internal/ledger/writer"
	"github.com/spanseal/spanseal/internal/testutil/ledgertest"
	"github.com/spanseal/spanseal/internal/testutil/testserver"
	"github.com/spanseal/spanseal/internal/testutil/timestamptest"
)

// The test steps the exporter's three loops by a clock of its own, and prices the
// requests as docs/operate/fleet.md does.
func TestIdleFleetCost(t *testing.T) {
	const replicas, step, measured = 10, checkpointInterval / 2, 2 * defaultStampInterval
	server, ctx := testserver.StartS3(t), t.Context()
	relay := server.Relay()
	s := ledgertest.NewInBucket(t, server.NewBucket(true), blob.LockModeNone)
	s.Settings.Classes = []string{ledger.ClassDefault, "long", "medium", "short"}
	tsa := timestamptest.New(t, time.Now)
	var written int
	start := func() *writer.Writer {
		w, events := s.Start(t), ledgertest.Events(written, len(s.Settings.Classes))
		for i, class := range s.Settings.Classes {
			events[i].Scope.RetentionClass = class
		}
		written += len(events)
		require.NoError(t, w.Append(ctx, events, time.Time{}))
		return w
	}
	for range 2 { // Each day before had a replica too.
		require.NoError(t, start().Close(ctx))
		s.Now = s.Now.AddDate(0, 0, 1)
	}
	fleet := map[*writer.Writer]*writer.Stamper{}
	for range replicas {
		w := start()
		fleet[w] = w.Stamper(tsa.Authority)
	}
	idle := func(period time.Duration) {
		for passed := time.Duration(0); passed < period; passed += step {
			s.Now = s.Now.Add(step)
			for w, stamper := range fleet {
				if passed%checkpointInterval == 0 {
					require.NoError(t, w.Checkpoint(ctx))
				}
				adopted, err := w.Adopt(ctx)
				require.NoError(t, err)
				require.Empty(t, adopted)
				if passed%defaultStampInterval == 0 {
					require.NoError(t, stamper.Stamp(ctx))
				}
			}
		}
	}
	idle(3 * checkpointInterval)

	var puts, lists, reads atomic.Int64
	relay.Intercept.Store(new(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		switch {
		case r.Method == http.MethodPut:
			puts.Add(1)
		case r.URL.Query().Has("prefix"):
			lists.Add(1)
		default:
			reads.Add(1)
		}
		server.ServeHTTP(w, r)
	}))
	idle(measured)
	dollars := (float64(puts.Load()+lists.Load())*0.005 + float64(reads.Load())*0.0004) / 1000 * float64(30*24*time.Hour/measured)
	t.Logf("%d puts, %d listings and %d reads in %s: $%.2f a month", puts.Load(), lists.Load(), reads.Load(), measured, dollars)
	formula := replicas * (0.53*float64(len(s.Settings.Classes)) + 0.021*replicas + 0.5)
	assert.LessOrEqual(t, dollars, formula)
	assert.InEpsilon(t, formula, dollars, 0.1)
	assert.Less(t, dollars, 30.0)
}
