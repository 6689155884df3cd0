package auditeventprocessor

import (
	"context"
	"errors"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/component/componenttest"
	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/consumer/consumererror"
	"go.opentelemetry.io/collector/consumer/consumertest"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"go.opentelemetry.io/otel/sdk/metric/metricdata"
	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"
)

func TestAnotherExporterCannotStopSealing(t *testing.T) {
	for name, other := range map[string]func(context.Context) error{
		"refuses": func(context.Context) error { return consumererror.NewPermanent(errors.New("400")) },
		"hangs":   func(ctx context.Context) error { <-ctx.Done(); return ctx.Err() },
	} {
		t.Run(name, func(t *testing.T) {
			ledger, telemetry, set := new(sink), componenttest.NewTelemetry(), nopSettings()
			core, log := observer.New(zap.WarnLevel)
			set.TelemetrySettings = telemetry.NewTelemetrySettings()
			set.Logger = zap.New(core)
			// As in the Collector, the exporters are called in turn.
			next, err := consumer.NewTraces(func(ctx context.Context, traces ptrace.Traces) error {
				return errors.Join(other(ctx), ledger.ConsumeTraces(ctx, traces))
			})
			require.NoError(t, err)
			p, err := NewFactory().CreateTraces(t.Context(), set, testConfig(t), next)
			require.NoError(t, err)
			require.NoError(t, p.Start(t.Context(), ledger))
			const actions = forwardQueue + 3
			for n := range actions {
				a := named(strconv.Itoa(n))
				sendAs(t, p, "", a.Request(), a.Policy("block"))
				ledger.await(t, func() bool { return len(ledger.events) > n })
			}
			require.NoError(t, p.Shutdown(t.Context()))

			counted, err := telemetry.GetMetric("otelcol_processor_audit_event_unforwarded")
			require.NoError(t, err)
			require.EqualValues(t, actions, counted.Data.(metricdata.Sum[int64]).DataPoints[0].Value)
			require.Equal(t, 1, log.FilterMessageSnippet("Events are in the ledger").Len())
		})
	}
}

func TestPipelinesThatShareAProcessorMustShareTheirLedgers(t *testing.T) {
	ledger := new(sink)
	for name, test := range map[string]struct {
		next consumer.Traces
		want error
	}{"the same": {ledger, nil}, "another": {new(sink), errOtherLedgers}, "none": {consumertest.NewNop(), errOtherLedgers}} {
		t.Run(name, func(t *testing.T) {
			factory, cfg := NewFactory(), testConfig(t)
			first, err := factory.CreateLogs(t.Context(), nopSettings(), cfg, ledger)
			require.NoError(t, err)
			second, err := factory.CreateTraces(t.Context(), nopSettings(), cfg, test.next)
			require.NoError(t, err)
			require.NoError(t, first.Start(t.Context(), ledger))
			require.ErrorIs(t, second.Start(t.Context(), ledger), test.want)
			require.NoError(t, errors.Join(first.Shutdown(t.Context()), second.Shutdown(t.Context())))
		})
	}
}
