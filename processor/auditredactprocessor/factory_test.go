package auditredactprocessor

import (
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/component/componenttest"
	"go.opentelemetry.io/collector/confmap/confmaptest"
	"go.opentelemetry.io/collector/consumer/consumertest"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"go.opentelemetry.io/collector/processor/processortest"
	"go.opentelemetry.io/otel/sdk/metric/metricdata"
)

const keyFile = "testdata/fingerprint.key"

func TestConfig(t *testing.T) {
	file, err := confmaptest.LoadConf("testdata/config.yaml")
	require.NoError(t, err)
	load := func(id string) *Config {
		section, err := file.Sub(id)
		require.NoError(t, err)
		cfg := NewFactory().CreateDefaultConfig().(*Config)
		require.NoError(t, section.Unmarshal(cfg))
		return cfg
	}
	assert.Equal(t, &Config{FingerprintKeyFile: keyFile}, load("audit_redact"))
	assert.NoError(t, load("audit_redact").Validate())
	assert.ErrorContains(t, load("audit_redact/no_key").Validate(), "fingerprint_key_file is required")
}

func TestLifeCycle(t *testing.T) {
	factory := NewFactory()
	set := processortest.NewNopSettings(factory.Type())
	p, err := factory.CreateLogs(t.Context(), set, &Config{FingerprintKeyFile: "testdata/absent.key"}, consumertest.NewNop())
	require.NoError(t, err, "validating a configuration must not need the key")
	assert.True(t, p.Capabilities().MutatesData)
	assert.NoError(t, p.Shutdown(t.Context()))
	assert.ErrorContains(t, p.Start(t.Context(), componenttest.NewNopHost()), "testdata/absent.key")
	assert.NoError(t, p.Shutdown(t.Context()))
}

func TestConcurrentBatchesAreCounted(t *testing.T) {
	const batches = 8
	factory, telemetry, sink := NewFactory(), componenttest.NewTelemetry(), new(consumertest.TracesSink)
	set := processortest.NewNopSettings(factory.Type())
	set.TelemetrySettings = telemetry.NewTelemetrySettings()
	p, err := factory.CreateTraces(t.Context(), set, &Config{FingerprintKeyFile: keyFile}, sink)
	require.NoError(t, err)
	require.NoError(t, p.Start(t.Context(), componenttest.NewNopHost()))
	var senders sync.WaitGroup
	for range batches {
		senders.Go(func() {
			traces := ptrace.NewTraces()
			span := traces.ResourceSpans().AppendEmpty().ScopeSpans().AppendEmpty().Spans().AppendEmpty()
			span.Status().SetMessage("no row for 7")
			assert.NoError(t, span.Attributes().FromRaw(map[string]any{"password": "x", "url.query": "token=x", "user.email": "a@b.org", "prompt": "x", "n": 1}))
			assert.NoError(t, p.ConsumeTraces(t.Context(), traces))
		})
	}
	senders.Wait()
	assert.Equal(t, batches, sink.SpanCount())

	values, err := telemetry.GetMetric("otelcol_processor_audit_redact_values")
	require.NoError(t, err)
	got := map[string]int64{}
	for _, point := range values.Data.(metricdata.Sum[int64]).DataPoints {
		why, _ := point.Attributes.Value("reason")
		got[why.AsString()] = point.Value
	}
	assert.Equal(t, map[string]int64{"secret": 2 * batches, "address": batches, "content": batches, "error_text": batches}, got)
	assert.NoError(t, p.Shutdown(t.Context()))
	assert.NoError(t, telemetry.Shutdown(t.Context()))
}
