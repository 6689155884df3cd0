package auditledgerexporter

import (
	"context"
	"errors"
	"sync"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/exporter"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/spanseal/spanseal/internal/delivery"
)

// The errors are plain, so a client is told to retry and keeps its data.
var (
	errNoEvents = errors.New("audit_ledger stores only the events of audit_event, and was given other spans or logs: " +
		"put the audit_event processor last in this pipeline, with no batch or queue after it")
	errNotRunning = errors.New("audit_ledger is not running")
)

// ledgers holds the running ledgers. The Collector makes an exporter for each
// signal from the same configuration, and these must share one writer.
type ledgers struct {
	mu      sync.RWMutex // guards running, each ledger's users, and each pipeline's ledger
	running map[*Config]*sink
}

// pipeline is the exporter of one signal.
type pipeline struct {
	all    *ledgers
	set    exporter.Settings
	config *Config
	sink   *sink // nil unless started
	warn   sync.Once
}

// Start opens the ledger, unless another signal's exporter has.
func (p *pipeline) Start(ctx context.Context, host component.Host) (err error) {
	p.all.mu.Lock()
	defer p.all.mu.Unlock()
	l := p.all.running[p.config]
	if l == nil {
		if l, err = openLedger(ctx, p.set, p.config); err != nil {
			return err
		}
		p.all.running[p.config] = l
	}
	l.users++
	l.health.watch(p, host)
	p.sink = l
	return nil
}

// Shutdown closes the ledger, unless another signal's exporter still needs it.
func (p *pipeline) Shutdown(ctx context.Context) error {
	p.all.mu.Lock()
	defer p.all.mu.Unlock()
	l := p.sink
	if l == nil {
		return nil
	}
	p.sink = nil
	l.health.forget(p)
	if l.users--; l.users > 0 {
		return nil
	}
	delete(p.all.running, p.config)
	return l.close(ctx)
}

func (*pipeline) Capabilities() consumer.Capabilities { return consumer.Capabilities{} }

func (p *pipeline) ConsumeTraces(ctx context.Context, traces ptrace.Traces) error {
	return p.consume(ctx, signalTraces, traces.SpanCount())
}

func (p *pipeline) ConsumeLogs(ctx context.Context, logs plog.Logs) error {
	return p.consume(ctx, signalLogs, logs.LogRecordCount())
}

// consume answers audit_event's greeting, after which that calls the ledger
// itself. Spans and logs are never read, so no client can have one signed.
func (p *pipeline) consume(ctx context.Context, s signal, items int) error {
	greeting := delivery.FromContext(ctx)
	if greeting == nil && items == 0 {
		return nil
	}
	p.all.mu.RLock()
	l := p.sink
	p.all.mu.RUnlock()
	if l == nil {
		return errNotRunning
	} else if greeting == nil {
		p.warn.Do(func() { p.set.Logger.Error(errNoEvents.Error()) })
		l.telemetry.sent(s, items, errNoEvents)
		return errNoEvents
	}
	l.telemetry.fed[s].Store(true)
	greeting.Answer(l)
	return nil
}
