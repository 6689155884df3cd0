package auditledgerexporter

import (
	"os"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/component/componentstatus"
	"go.opentelemetry.io/collector/exporter"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"

	"github.com/spanseal/spanseal/internal/blob"
	"github.com/spanseal/spanseal/internal/delivery"
	"github.com/spanseal/spanseal/internal/testutil/ledgertest"
)

func (r *rig) observeLog() *observer.ObservedLogs {
	core, log := observer.New(zap.WarnLevel)
	r.set.Logger = zap.New(core)
	return log
}

func greet(t *testing.T, traces exporter.Traces) delivery.Ledgers {
	var greeting delivery.Greeting
	require.NoError(t, traces.ConsumeTraces(delivery.NewContext(t.Context(), &greeting), ptrace.NewTraces()))
	return greeting.Ledgers()
}

func TestAWriteThatHangsIsReportedWithinSeconds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t)
		log, traces := r.observeLog(), r.start(t)
		held, err := r.Settings.Ledger.(blob.Appender).Lock("change.lock")
		require.NoError(t, err)
		sent, ledgers := make(chan error), greet(t, traces)
		go func() { sent <- ledgers.Store(t.Context(), &delivery.Batch{Events: ledgertest.Events(0, 2)}) }()
		time.Sleep(6 * time.Second)
		synctest.Wait()
		assert.Equal(t, []componentstatus.Status{componentstatus.StatusRecoverableError}, r.reported())
		assert.Equal(t, 1, log.FilterMessageSnippet("The ledger cannot be written").Len())

		require.NoError(t, held.Close())
		require.NoError(t, <-sent)
		require.NoError(t, traces.Shutdown(t.Context()))
		assert.Equal(t, []componentstatus.Status{componentstatus.StatusRecoverableError, componentstatus.StatusOK}, r.reported())
		r.requireValid(t, 2)
	})
}

func TestAKeyThatEveryoneCanReadIsWarnedOf(t *testing.T) {
	for mode, warnings := range map[os.FileMode]int{0o600: 0, 0o440: 0, 0o644: 1} {
		r := newRig(t)
		require.NoError(t, os.Chmod(r.config.Signer.KeyFile, mode))
		log, traces := r.observeLog(), r.start(t)
		require.NoError(t, send(t, traces, ledgertest.Events(0, 1)))
		require.NoError(t, traces.Shutdown(t.Context()))
		assert.Equal(t, warnings, log.FilterMessageSnippet("The signing key is not private").Len(), mode)
	}
}

func TestAReadThatWorksDoesNotHideAWriteThatFails(t *testing.T) {
	r := newRig(t)
	traces := r.start(t)
	lock := filepath.Join(r.Ledger, "change.lock")
	require.NoError(t, os.Remove(lock))
	require.NoError(t, os.Mkdir(lock, 0o700))
	require.Error(t, send(t, traces, ledgertest.Events(0, 1)))
	_, err := greet(t, traces).Erasures(t.Context())
	require.NoError(t, err)
	assert.Equal(t, []componentstatus.Status{componentstatus.StatusRecoverableError}, r.reported())
	require.NoError(t, os.Remove(lock))
	require.NoError(t, traces.Shutdown(t.Context()))
}
