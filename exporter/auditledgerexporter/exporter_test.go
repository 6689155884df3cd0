package auditledgerexporter

import (
	"os"
	"path/filepath"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/component/componentstatus"
	"go.opentelemetry.io/collector/component/componenttest"
	"go.opentelemetry.io/collector/consumer/consumererror"
	"go.opentelemetry.io/collector/exporter"
	"go.opentelemetry.io/collector/exporter/exportertest"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/sdk/metric/metricdata"

	"github.com/spanseal/spanseal/internal/delivery"
	"github.com/spanseal/spanseal/internal/ledger"
	"github.com/spanseal/spanseal/internal/signer"
	"github.com/spanseal/spanseal/internal/testutil/ledgertest"
	"github.com/spanseal/spanseal/internal/testutil/querytest"
	"github.com/spanseal/spanseal/keys"
	"github.com/spanseal/spanseal/record"
	"github.com/spanseal/spanseal/verify"
)

// rig is a site with the exporter's configuration, and the host that runs it.
type rig struct {
	*ledgertest.Site
	component.Host
	config   *Config
	set      exporter.Settings
	factory  exporter.Factory
	mu       sync.Mutex // guards statuses
	statuses []componentstatus.Status
}

func newRig(t *testing.T) *rig {
	site := ledgertest.New(t, t.TempDir())
	return &rig{
		Site: site, Host: componenttest.NewNopHost(), set: exportertest.NewNopSettings(typ), factory: NewFactory(),
		config: &Config{
			Directory: site.Ledger,
			Signer:    SignerConfig{KeyFile: filepath.Join(site.Keys, keys.SigningFile)},
			Anchors:   AnchorsConfig{Directory: site.Anchors},
		},
	}
}

func (r *rig) Report(event *componentstatus.Event) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.statuses = append(r.statuses, event.Status())
}

func (r *rig) reported() []componentstatus.Status {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.statuses
}

func (r *rig) create(t *testing.T) exporter.Traces {
	traces, err := r.factory.CreateTraces(t.Context(), r.set, r.config)
	require.NoError(t, err)
	return traces
}

func (r *rig) start(t *testing.T) exporter.Traces {
	traces := r.create(t)
	require.NoError(t, traces.Start(t.Context(), r))
	return traces
}

func (r *rig) requireValid(t *testing.T, records int) *verify.Report {
	t.Helper()
	report, err := verify.Ledger(t.Context(), r.Ledger, verify.Settings{Registry: r.Registry, Anchors: r.Anchors})
	require.NoError(t, err)
	require.Equal(t, verify.StatusValid, report.Status, report)
	require.EqualValues(t, records, report.Records)
	return report
}

func send(t *testing.T, traces exporter.Traces, events []record.Event) error {
	t.Helper()
	var greeting delivery.Greeting
	err := traces.ConsumeTraces(delivery.NewContext(t.Context(), &greeting), ptrace.NewTraces())
	if err == nil {
		err = greeting.Ledgers().Store(t.Context(), &delivery.Batch{Events: events})
	}
	require.False(t, consumererror.IsPermanent(err))
	return err
}

// block puts a file in a directory's place, and returns what undoes that.
func block(t *testing.T, dir string) func() {
	require.NoError(t, os.Rename(dir, dir+".away"))
	require.NoError(t, os.WriteFile(dir, nil, 0o600))
	return func() {
		require.NoError(t, os.Remove(dir))
		require.NoError(t, os.Rename(dir+".away", dir))
	}
}

func TestLifeCycle(t *testing.T) {
	r := newRig(t)
	idle := r.create(t)
	require.NoError(t, idle.Shutdown(t.Context()), "without Start")
	assert.NoDirExists(t, r.Ledger, "validating a configuration must make nothing")

	// A reload starts new components in the same process.
	for round := range 2 {
		traces := r.start(t)
		require.NoError(t, send(t, traces, ledgertest.Events(3*round, 3)))
		require.NoError(t, traces.Shutdown(t.Context()))
		require.NoError(t, traces.Shutdown(t.Context()), "twice")
		assert.ErrorIs(t, send(t, traces, ledgertest.Events(9, 1)), errNotRunning)
	}
	assert.EqualValues(t, 6, r.requireValid(t, 6).Chains[0].Anchored)
}

func TestSignalsShareOneWriter(t *testing.T) {
	r := newRig(t)
	traces := r.start(t)
	logs, err := r.factory.CreateLogs(t.Context(), r.set, r.config)
	require.NoError(t, err)
	require.NoError(t, logs.Start(t.Context(), r))

	require.NoError(t, send(t, traces, ledgertest.Events(0, 2)))
	require.NoError(t, traces.Shutdown(t.Context()))
	var greeting delivery.Greeting
	require.NoError(t, logs.ConsumeLogs(delivery.NewContext(t.Context(), &greeting), plog.NewLogs()))
	require.NoError(t, greeting.Ledgers().Store(t.Context(), &delivery.Batch{Events: ledgertest.Events(1, 3)}))
	require.NoError(t, logs.Shutdown(t.Context()))
	assert.Len(t, r.requireValid(t, 4).Chains, 1)
}

func TestOrdinarySpansAreRefused(t *testing.T) {
	traces := newRig(t).start(t)
	spans := ptrace.NewTraces()
	require.NoError(t, traces.ConsumeTraces(t.Context(), spans))
	spans.ResourceSpans().AppendEmpty().ScopeSpans().AppendEmpty().Spans().AppendEmpty().SetName("agent.action.completed")
	err := traces.ConsumeTraces(t.Context(), spans)
	require.ErrorContains(t, err, "put the audit_event processor")
	assert.False(t, consumererror.IsPermanent(err))
	require.NoError(t, traces.Shutdown(t.Context()))
}

func TestStartRefusesASecondWriterAndAWrongKey(t *testing.T) {
	r := newRig(t)
	first, own := r.start(t), *r.config
	r.config = new(own)
	require.ErrorContains(t, r.create(t).Start(t.Context(), r), "another writer is using")
	require.NoError(t, first.Shutdown(t.Context()))

	r.config.Signer = newRig(t).config.Signer
	require.ErrorIs(t, r.create(t).Start(t.Context(), r), signer.ErrWrongKey)
	r.config = &own
	require.NoError(t, r.start(t).Shutdown(t.Context()), "the refusals left no lock")
}

func TestFailingDiskIsReportedAndRecoveredFrom(t *testing.T) {
	r := newRig(t)
	traces := r.start(t)
	require.NoError(t, send(t, traces, ledgertest.Events(0, 2)))
	unblock := block(t, r.Ledger)
	require.Error(t, send(t, traces, ledgertest.Events(2, 2)))
	require.Error(t, send(t, traces, ledgertest.Events(2, 2)))
	unblock()
	require.NoError(t, send(t, traces, ledgertest.Events(2, 2)))
	require.NoError(t, traces.Shutdown(t.Context()))
	assert.Equal(t, []componentstatus.Status{componentstatus.StatusRecoverableError, componentstatus.StatusOK}, r.reported())
	r.requireValid(t, 4)
}

func TestIdleLedgerIsAnchoredEachMinute(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t)
		traces := r.start(t)
		time.Sleep(5*time.Minute + time.Second)
		require.NoError(t, traces.Shutdown(t.Context()))

		chains, err := ledger.ChainIDs(t.Context(), r.Settings.Anchors)
		require.NoError(t, err)
		var all []ledger.Checkpoint
		for note, err := range ledger.Notes(t.Context(), r.Settings.Anchors, chains[0]) {
			require.NoError(t, err)
			c, err := ledger.ParseCheckpoint(note)
			require.NoError(t, err)
			if len(all) > 0 {
				assert.Less(t, c.Time.Sub(all[len(all)-1].Time), time.Minute)
			}
			all = append(all, c)
		}
		assert.Equal(t, ledger.OccasionStart, all[0].Occasion)
		assert.Equal(t, ledger.OccasionRunning, all[1].Occasion)
		assert.Equal(t, ledger.OccasionStop, all[len(all)-1].Occasion)
	})
}

func TestAbsentAnchorsStopNothingAndShowInMetrics(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, telemetry := newRig(t), componenttest.NewTelemetry()
		r.set.TelemetrySettings = telemetry.NewTelemetrySettings()
		data := func(name string) metricdata.Aggregation {
			m, err := telemetry.GetMetric("otelcol_exporter_audit_ledger_" + name)
			require.NoError(t, err)
			return m.Data
		}
		sum := func(name string, label attribute.Key, value string) int64 {
			for _, point := range data(name).(metricdata.Sum[int64]).DataPoints {
				if got, _ := point.Attributes.Value(label); got.AsString() == value {
					return point.Value
				}
			}
			return -1
		}
		age := func() int64 { return data("anchor_age").(metricdata.Gauge[int64]).DataPoints[0].Value }

		traces := r.start(t)
		unblock := block(t, r.Anchors)
		time.Sleep(181 * time.Second)
		synctest.Wait()
		events := ledgertest.Events(0, 3)
		events[1].OccurredAt = record.Time(time.Now().Add(-12 * time.Second))
		events[1].Findings = []record.Finding{{Code: record.FindingCodeSelfApproval}}
		events[2] = querytest.TimedOut(2)
		events[2].OccurredAt = record.Time(time.Now())
		require.NoError(t, send(t, traces, events))

		assert.EqualValues(t, 181, age())
		assert.EqualValues(t, 2, sum("records", "event_type", "agent.action.completed"))
		assert.EqualValues(t, 0, sum("records", "event_type", "agent.action.violation"))
		assert.EqualValues(t, 1, sum("findings", "code", "self_approval"))
		assert.EqualValues(t, 1, data("unknown_results").(metricdata.Sum[int64]).DataPoints[0].Value)
		assert.Positive(t, sum("failures", "operation", "checkpoint"))
		assert.InDelta(t, 12, data("delay").(metricdata.Histogram[float64]).DataPoints[0].Sum, 0.001)

		unblock()
		time.Sleep(checkpointRetry)
		synctest.Wait()
		assert.LessOrEqual(t, age(), int64(5))
		assert.EqualValues(t, 3, r.requireValid(t, 3).Chains[0].Anchored)
		assert.Empty(t, r.reported())
		require.NoError(t, traces.Shutdown(t.Context()))
		require.NoError(t, telemetry.Shutdown(t.Context()))
	})
}

func TestTheStandardMetricsCountEvents(t *testing.T) {
	r, telemetry := newRig(t), componenttest.NewTelemetry()
	r.set.TelemetrySettings = telemetry.NewTelemetrySettings()
	count := func(name string) int64 {
		m, err := telemetry.GetMetric("otelcol_exporter_" + name)
		if err != nil {
			return 0
		}
		return m.Data.(metricdata.Sum[int64]).DataPoints[0].Value
	}
	traces := r.start(t)
	logs, err := r.factory.CreateLogs(t.Context(), r.set, r.config)
	require.NoError(t, err)
	require.NoError(t, logs.Start(t.Context(), r))

	unblock := block(t, r.Ledger)
	require.Error(t, send(t, traces, ledgertest.Events(0, 2)))
	unblock()
	require.NoError(t, send(t, traces, ledgertest.Events(0, 3)))
	stray := plog.NewLogs()
	stray.ResourceLogs().AppendEmpty().ScopeLogs().AppendEmpty().LogRecords().AppendEmpty()
	require.ErrorIs(t, logs.ConsumeLogs(t.Context(), stray), errNoEvents)
	for name, want := range map[string]int64{"sent_spans": 3, "send_failed_spans": 2, "sent_log_records": 0, "send_failed_log_records": 1} {
		assert.Equal(t, want, count(name), name)
	}
	require.NoError(t, traces.Shutdown(t.Context()))
	require.NoError(t, logs.Shutdown(t.Context()))
	require.NoError(t, telemetry.Shutdown(t.Context()))
}

// inNewDirectory gives the generated life-cycle test the files that metadata.yaml names.
func inNewDirectory(t *testing.T) component.Host {
	site := ledgertest.New(t, t.TempDir())
	t.Chdir(t.TempDir())
	require.NoError(t, os.Rename(site.Keys, "keys"))
	return componenttest.NewNopHost()
}
