package auditeventprocessor

import (
	"context"
	"sync"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"go.opentelemetry.io/collector/processor"

	"github.com/spanseal/spanseal/internal/ingest"
	"github.com/spanseal/spanseal/record"
)

// recorders gives all pipelines that name one processor the same recorder: the
// Collector makes an instance for each, but a state has one user.
type recorders struct {
	mu       sync.Mutex // also guards the life cycle of each recorder and pipeline
	byConfig map[*Config]*recorder
}

// pipeline is the processor as one pipeline sees it.
type pipeline struct {
	all       *recorders
	recorder  *recorder
	summarise func([]record.Event) summary
	host      component.Host // set by Start
	shutDown  bool
}

func (all *recorders) join(set processor.Settings, config *Config, summarise func([]record.Event) summary) *pipeline {
	all.mu.Lock()
	defer all.mu.Unlock()
	r := all.byConfig[config]
	if r == nil {
		r = &recorder{config: config, settings: set}
		all.byConfig[config] = r
	}
	p := &pipeline{all: all, recorder: r, summarise: summarise}
	r.pipelines = append(r.pipelines, p)
	return p
}

// Start opens the state. Events flow once every pipeline, and so every exporter, has started.
func (p *pipeline) Start(ctx context.Context, host component.Host) error {
	p.all.mu.Lock()
	defer p.all.mu.Unlock()
	if err := p.recorder.open(ctx); err != nil {
		return err
	}
	p.host = host
	for _, other := range p.recorder.pipelines {
		if other.host == nil {
			return nil
		}
	}
	return p.recorder.run(ctx)
}

// Shutdown stops the events with the first pipeline, whose exporter goes next,
// and closes the state with the last.
func (p *pipeline) Shutdown(ctx context.Context) error {
	p.all.mu.Lock()
	defer p.all.mu.Unlock()
	if p.all.byConfig[p.recorder.config] == p.recorder {
		delete(p.all.byConfig, p.recorder.config)
	}
	p.recorder.stop(ctx)
	p.shutDown = true
	for _, other := range p.recorder.pipelines {
		if !other.shutDown {
			return nil
		}
	}
	return p.recorder.close()
}

func (*pipeline) Capabilities() consumer.Capabilities { return consumer.Capabilities{} }

func (p *pipeline) ConsumeTraces(ctx context.Context, traces ptrace.Traces) error {
	return p.recorder.consume(ctx, new(ptrace.ProtoMarshaler).TracesSize(traces), func(r *request, origin ingest.Origin) int {
		return r.reader.Traces(traces, origin, r.add)
	})
}

func (p *pipeline) ConsumeLogs(ctx context.Context, logs plog.Logs) error {
	return p.recorder.consume(ctx, new(plog.ProtoMarshaler).LogsSize(logs), func(r *request, origin ingest.Origin) int {
		return r.reader.Logs(logs, origin, r.add)
	})
}
