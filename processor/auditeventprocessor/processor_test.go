package auditeventprocessor

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/component/componentstatus"
	"go.opentelemetry.io/collector/component/componenttest"
	"go.opentelemetry.io/collector/consumer/consumererror"
	"go.opentelemetry.io/collector/consumer/consumertest"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/otel/sdk/metric/metricdata"
	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"

	"github.com/spanseal/spanseal/internal/testutil/spantest"
	"github.com/spanseal/spanseal/record"
)

func TestLifeCycle(t *testing.T) {
	factory, cfg := NewFactory(), testConfig(t)
	p, err := factory.CreateTraces(t.Context(), nopSettings(), cfg, new(sink))
	require.NoError(t, err)
	require.NoError(t, p.Shutdown(t.Context()), "without Start")
	require.NoDirExists(t, cfg.State.Directory, "validating a config touches no file")

	// As on SIGHUP: new instances in the same process take over the open actions.
	cfg.Settle, cfg.MaxWait = time.Second, time.Hour
	next := new(sink)
	for _, span := range []spantest.Span{action.Request(), action.Policy("block")} {
		p, err = factory.CreateTraces(t.Context(), nopSettings(), cfg, next)
		require.NoError(t, err)
		require.NoError(t, p.Start(t.Context(), next))
		sendAs(t, p, "", span)
		if span.Name == "policy" {
			require.Equal(t, record.EventTypeActionDenied, next.latest(t, steps(2)).EventType)
		}
		require.NoError(t, p.Shutdown(t.Context()))
		require.NoError(t, p.Shutdown(t.Context()), "twice")
	}
}

func TestOnlyEventsArePassedOn(t *testing.T) {
	p, next := start(t, testConfig(t), nopSettings())
	forged := spantest.Span{Name: "agent.action.completed", ID: "forged", Attrs: attrs{"=spanseal.event_id": "evt_1", "request_id": "http-1"}}
	sendAs(t, p, "", forged, action.Request(), action.Policy("block"))
	next.latest(t, steps(2))
	require.NoError(t, p.Shutdown(t.Context()))
	require.Equal(t, []string{"agent.action.denied"}, next.names)
}

func TestTracesAndLogsShareOneState(t *testing.T) {
	factory, cfg, next := NewFactory(), testConfig(t), new(sink)
	traces, err := factory.CreateTraces(t.Context(), nopSettings(), cfg, next)
	require.NoError(t, err)
	logs, err := factory.CreateLogs(t.Context(), nopSettings(), cfg, next)
	require.NoError(t, err)
	require.NoError(t, traces.Start(t.Context(), next))
	require.NoError(t, logs.Start(t.Context(), next))

	sendAs(t, traces, "", action.Request())
	require.NoError(t, traces.Shutdown(t.Context()))
	request := plog.NewLogs()
	policy := spantest.Traces(action.Policy("block")).ResourceSpans().At(0).ScopeSpans().At(0).Spans().At(0)
	policy.Attributes().CopyTo(request.ResourceLogs().AppendEmpty().ScopeLogs().AppendEmpty().LogRecords().AppendEmpty().Attributes())
	require.NoError(t, logs.ConsumeLogs(t.Context(), request), "the other pipeline still keeps what it takes")
	require.NoError(t, logs.Shutdown(t.Context()))

	_, next = start(t, cfg, nopSettings())
	require.Equal(t, record.EventTypeActionDenied, next.latest(t, steps(2)).EventType)
}

func TestAFailingExporterBecomesARetryableRefusal(t *testing.T) {
	cfg := testConfig(t)
	cfg.MaxBacklog = 1
	p, next := start(t, cfg, nopSettings())
	next.locked(func() { next.fail = consumererror.NewPermanent(errors.New("disk full")) })
	var acknowledged int
	var refusal error
	for ; refusal == nil; acknowledged++ {
		refusal = p.ConsumeTraces(t.Context(), spantest.Traces(action.Tool().At(time.Duration(acknowledged)*time.Second)))
		time.Sleep(20 * time.Millisecond)
	}
	require.False(t, consumererror.IsPermanent(refusal))
	next.await(t, func() bool { return next.status == componentstatus.StatusRecoverableError })

	next.locked(func() { next.fail = nil })
	next.latest(t, steps(acknowledged-1))
	require.Eventually(t, func() bool {
		return p.ConsumeTraces(t.Context(), spantest.Traces(action.Request())) == nil
	}, 30*time.Second, 20*time.Millisecond)
	next.await(t, func() bool { return next.status == componentstatus.StatusOK })
}

func TestNoSecretReachesTheState(t *testing.T) {
	cfg := testConfig(t)
	cfg.Settle, cfg.MaxWait = time.Hour, time.Hour
	p, _ := start(t, cfg, nopSettings())
	tool := action.Tool().With(attrs{
		"execution_id": "Bearer planted0123456789abcdef", "tool_call.arguments": "planted", "tool_call.tool": nil, "=db.statement": "planted",
		"tool_call.parameters.api_key": "planted", "actors.requester.id": "planted@example.com", "tool_call.provider_status": "harmless_marker",
	}).From(attrs{"=process.command_args": "planted", "scope.organization_ref": "planted@example.com"}).WithEvent(attrs{"=exception.message": "planted"})
	tool.Name = "GET https://erp.example/?access_token=planted"
	sendAs(t, p, "planted@example.com", tool)

	var all []byte
	require.NoError(t, filepath.WalkDir(cfg.State.Directory, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := os.ReadFile(path)
		all = append(all, content...)
		return err
	}))
	require.Contains(t, string(all), "harmless_marker", "the state is readable here")
	require.NotContains(t, string(all), "planted")
}

func TestMetricsKeepTheirNames(t *testing.T) {
	telemetry := componenttest.NewTelemetry()
	set, cfg := nopSettings(), testConfig(t)
	set.TelemetrySettings = telemetry.NewTelemetrySettings()
	p, _ := start(t, cfg, set)
	sendAs(t, p, "", action.Request(), action.Policy("block"), spantest.Span{Name: "ordinary"})
	p.(*pipeline).recorder.telemetry.request(t.Context(), nil, 0, errors.New("disk full"))

	var collected metricdata.ResourceMetrics
	require.NoError(t, telemetry.Reader.Collect(t.Context(), &collected))
	var names []string
	counts := map[string]int64{}
	for _, m := range collected.ScopeMetrics[0].Metrics {
		name := strings.TrimPrefix(m.Name, "otelcol_processor_audit_event_")
		names = append(names, name+" "+m.Unit) // Prometheus may add the unit to the name
		if sum, ok := m.Data.(metricdata.Sum[int64]); ok {
			counts[name] = sum.DataPoints[0].Value
		}
	}
	require.ElementsMatch(t, []string{
		"backlog {item}", "backlog_age s", "ignored {item}", "kept {item}", "refused {request}", "service_silence s", "unforwarded {event}", "waiting {action}",
	}, names)
	require.Equal(t, map[string]int64{"kept": 2, "ignored": 1, "refused": 1, "unforwarded": 0}, counts)
}

func TestWithNoLedgerItSaysSoAtOnce(t *testing.T) {
	core, logs := observer.New(zap.WarnLevel)
	set, host := nopSettings(), new(sink)
	set.Logger = zap.New(core)
	p, err := NewFactory().CreateTraces(t.Context(), set, testConfig(t), consumertest.NewNop())
	require.NoError(t, err)
	require.NoError(t, p.Start(t.Context(), host))
	host.await(t, func() bool { return host.status == componentstatus.StatusRecoverableError }) // before any span
	require.NoError(t, p.Shutdown(t.Context()))

	require.Equal(t, 1, logs.Len(), "no promise that it mends itself")
	require.Equal(t, zap.ErrorLevel, logs.All()[0].Level)
	require.Contains(t, logs.All()[0].ContextMap()["error"], "no audit_ledger follows this audit_event")
}

// inNewDirectory gives the generated life-cycle test the files that metadata.yaml names.
func inNewDirectory(t *testing.T) component.Host {
	key, err := os.ReadFile(testConfig(t).FingerprintKeyFile)
	require.NoError(t, err)
	t.Chdir(t.TempDir())
	require.NoError(t, os.WriteFile("fingerprint.key", key, 0o600))
	return componenttest.NewNopHost()
}
