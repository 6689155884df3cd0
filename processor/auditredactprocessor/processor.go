package auditredactprocessor

import (
	"context"
	"fmt"
	"sync"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"go.opentelemetry.io/collector/processor"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"

	"github.com/spanseal/spanseal/internal/redact"
)

const scopeName = "github.com/spanseal/spanseal/processor/auditredactprocessor"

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
}

func newProcessor(set processor.Settings, cfg *Config) (*redactProcessor, error) {
	redacted, err := set.MeterProvider.Meter(scopeName).Int64Counter("otelcol_processor_audit_redact_values",
		metric.WithDescription("Values that were replaced, in whole or in part."), metric.WithUnit("{value}"))
	if err != nil {
		return nil, fmt.Errorf("create metric: %w", err)
	}
	p := &redactProcessor{keyFile: cfg.FingerprintKeyFile, redacted: redacted}
	for i, name := range reasonNames {
		p.labels[i] = metric.WithAttributes(attribute.String("processor", set.ID.String()), attribute.String("reason", name))
	}
	return p, nil
}

func (p *redactProcessor) start(context.Context, component.Host) error {
	key, err := redact.LoadKey(p.keyFile)
	if err != nil {
		return err
	}
	p.redactors.New = func() any { return newRedactor(key) }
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
