package auditledgerexporter

import (
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/config/configopaque"

	"github.com/spanseal/spanseal/internal/testutil/ledgertest"
	"github.com/spanseal/spanseal/internal/testutil/timestamptest"
	"github.com/spanseal/spanseal/keys"
	"github.com/spanseal/spanseal/verify"
)

func (r *rig) changeKeys(t *testing.T, change func(*keys.Dir) error) {
	dir, err := keys.OpenDir(r.Keys)
	require.NoError(t, err)
	defer dir.Close()
	require.NoError(t, change(dir))
	r.Registry = dir.Registry
}

func TestRotationsUnderLoadRefuseNothing(t *testing.T) {
	r := newRig(t)
	traces := r.start(t)
	var sent int
	var sending sync.WaitGroup
	batches := make(chan struct{})
	sending.Go(func() {
		defer close(batches)
		for ; sent < 200; sent += 2 {
			assert.NoError(t, send(t, traces, ledgertest.Events(sent, 2)))
			select {
			case batches <- struct{}{}:
			default:
			}
		}
	})
	for range batches {
		r.changeKeys(t, func(dir *keys.Dir) error {
			_, err := dir.Rotate(time.Now().Add(time.Hour))
			return err
		})
	}
	sending.Wait()
	require.NoError(t, traces.Shutdown(t.Context()))
	assert.Greater(t, len(r.Registry.Keys), 2)
	r.requireValid(t, sent)
}

func TestAStuckAuthorityHoldsNothingUp(t *testing.T) {
	tsa, asked, answer := timestamptest.New(t, time.Now), make(chan struct{}, 100), make(chan struct{})
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		asked <- struct{}{}
		<-answer
		tsa.ServeHTTP(w, r)
	}))
	defer front.Close()
	r := newRig(t)
	r.Write(t, ledgertest.Events(0, 1)...)
	r.config.Timestamps.URL = configopaque.String(front.URL)
	traces := r.start(t)
	<-asked
	require.NoError(t, send(t, traces, ledgertest.Events(1, 2)))
	require.NoError(t, traces.(*pipeline).sink.checkpoint(t.Context()))
	assert.EqualValues(t, 3, r.requireValid(t, 3).Chains[0].Anchored)
	assert.Empty(t, r.reported())

	close(answer)
	require.NoError(t, traces.Shutdown(t.Context()))
	report, err := verify.Ledger(t.Context(), r.Ledger, verify.Settings{Registry: r.Registry, Anchors: r.Anchors, TimestampRoots: tsa.Roots})
	require.NoError(t, err)
	assert.Equal(t, verify.StatusValid, report.Status)
	assert.EqualValues(t, 3, report.Chains[0].Timestamped)
}

func TestAnAbsentAuthorityIsNoError(t *testing.T) {
	gone := httptest.NewServer(http.NotFoundHandler())
	defer gone.Close()
	r := newRig(t)
	r.config.Timestamps.URL = configopaque.String(gone.URL)
	traces := r.start(t)
	require.NoError(t, send(t, traces, ledgertest.Events(0, 2)))
	require.NoError(t, traces.Shutdown(t.Context()))
	assert.Empty(t, r.reported())
	r.requireValid(t, 2)
}
