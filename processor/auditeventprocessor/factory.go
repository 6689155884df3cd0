package auditeventprocessor

import (
	"context"
	"time"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/processor"

	"github.com/spanseal/spanseal/internal/assemble"
	"github.com/spanseal/spanseal/internal/ingest/dialect"
	"github.com/spanseal/spanseal/processor/auditeventprocessor/internal/metadata"
	"github.com/spanseal/spanseal/record"
)

// NewFactory returns the factory of audit_event.
func NewFactory() processor.Factory {
	all := recorders{byConfig: map[*Config]*recorder{}}
	return processor.NewFactory(metadata.Type, createDefaultConfig,
		processor.WithTraces(func(_ context.Context, set processor.Settings, cfg component.Config, next consumer.Traces) (processor.Traces, error) {
			return all.join(set, cfg.(*Config), func(events []record.Event) summary {
				traces := spansOf(events)
				return func(ctx context.Context) error { return next.ConsumeTraces(ctx, traces) }
			}), nil
		}, metadata.TracesStability),
		processor.WithLogs(func(_ context.Context, set processor.Settings, cfg component.Config, next consumer.Logs) (processor.Logs, error) {
			return all.join(set, cfg.(*Config), func(events []record.Event) summary {
				logs := logsOf(events)
				return func(ctx context.Context) error { return next.ConsumeLogs(ctx, logs) }
			}), nil
		}, metadata.LogsStability))
}

func createDefaultConfig() component.Config {
	return &Config{
		Settle:           10 * time.Second,
		MaxWait:          2 * time.Minute,
		LateWindow:       24 * time.Hour,
		UnresolvedWindow: 30 * 24 * time.Hour,
		ClockSkew:        assemble.DefaultSkew,
		MaxBacklog:       250_000,
		Dialects:         dialect.NewDefaultConfig(),
	}
}
