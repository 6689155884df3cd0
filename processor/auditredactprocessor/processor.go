package auditredactprocessor

import (
	"context"
	"sync"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"go.opentelemetry.io/collector/processor"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"

	"github.com/spanseal/spanseal/internal/redact"
	"github.com/spanseal/spanseal/processor/auditredactprocessor/internal/metadata"
)

// reason is why a value was changed.
type reason int

const (
	reasonSecret reason = iota
	reasonAddress
	reasonContent
	reasonErrorText
	reasonCount
)

var reasonNames = [reasonCount]string{"secret", "address", "content", "error_text"}

type redactProcessor struct {
	keyFile   string
	redactors sync.Pool // of *redactor; usable after start
	redacted  metric.Int64Counter
	labels    [reasonCount]metric.AddOption
	queue     *queue // nil without best_effort
}

func newProcessor(set processor.Settings, cfg *Config) (*redactProcessor, error) {
	telemetry, err := metadata.NewTelemetryBuilder(set.TelemetrySettings)
	if err != nil {
		return nil, err
	}
	p := &redactProcessor{keyFile: cfg.FingerprintKeyFile, redacted: telemetry.ProcessorAuditRedactValues}
	for i, name := range reasonNames {
		p.labels[i] = metric.WithAttributes(attribute.String("processor", set.ID.String()), attribute.String("reason", name))
	}
	if cfg.BestEffort {
		p.queue = newQueue(set, telemetry.ProcessorAuditRedactDropped)
	}
	return p, nil
}

func (p *redactProcessor) start(context.Context, component.Host) error {
	key, err := redact.LoadKey(p.keyFile)
	if err != nil {
		return err
	}
	p.redactors.New = func() any { return newRedactor(key) }
	if p.queue != nil {
		p.queue.start()
	}
	return nil
}

func (p *redactProcessor) shutdown(context.Context) error {
	if p.queue != nil {
		p.queue.stop()
	}
	return nil
}

func (p *redactProcessor) processTraces(ctx context.Context, traces ptrace.Traces) (ptrace.Traces, error) {
	r := p.redactors.Get().(*redactor)
	r.traces(traces)
	p.release(ctx, r)
	return traces, nil
}

func (p *redactProcessor) processLogs(ctx context.Context, logs plog.Logs) (plog.Logs, error) {
	r := p.redactors.Get().(*redactor)
	r.logs(logs)
	p.release(ctx, r)
	return logs, nil
}

// release reports what r has counted and gives it back.
func (p *redactProcessor) release(ctx context.Context, r *redactor) {
	for i, n := range r.counts {
		if n > 0 {
			p.redacted.Add(ctx, n, p.labels[i])
		}
	}
	clear(r.counts[:])
	p.redactors.Put(r)
}
