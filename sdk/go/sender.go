package spanseal

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"
)

// ErrNotRecorded says that the collector has not acknowledged what was sent. If [Do] returns it, the tool did not run.
var ErrNotRecorded = errors.New("not acknowledged by the audit collector")

const (
	spanOverhead = 2048
	batchBytes   = 1 << 20
	retryAfter   = 500 * time.Millisecond
)

type entry struct {
	span         sdktrace.ReadOnlySpan
	size         int
	acknowledged chan struct{}
}

// sender keeps spans until the collector acknowledges them, which the SDK's own processors do not.
type sender struct {
	settings Settings
	tracer   trace.Tracer
	wake     chan struct{}
	stop     context.CancelFunc
	stopped  chan struct{}

	mu             sync.Mutex // guards all below
	fresh          []*entry
	unacknowledged map[*entry]bool
	size           int
	closed         bool
}

func newSender(settings Settings) *sender {
	// Arguments that were cut short would get another fingerprint.
	none := sdktrace.SpanLimits{AttributeValueLengthLimit: -1, AttributeCountLimit: -1, EventCountLimit: -1, AttributePerEventCountLimit: -1}
	provider := sdktrace.NewTracerProvider(
		sdktrace.WithSampler(sdktrace.AlwaysSample()), sdktrace.WithResource(settings.Resource), sdktrace.WithRawSpanLimits(none))
	ctx, stop := context.WithCancel(context.Background())
	s := &sender{
		settings: settings, tracer: provider.Tracer("spanseal"), unacknowledged: map[*entry]bool{},
		wake: make(chan struct{}, 1), stop: stop, stopped: make(chan struct{}),
	}
	go s.work(ctx)
	return s
}

func (s *sender) start(ctx context.Context, name string, said texts, more ...attribute.KeyValue) trace.Span {
	_, span := s.tracer.Start(ctx, name, trace.WithAttributes(append(said.attributes(), more...)...))
	return span
}

// end takes the span even if the buffer is full: it may tell of a call that has run.
func (s *sender) end(span trace.Span) *entry {
	span.End()
	e := &entry{span: span.(sdktrace.ReadOnlySpan), size: spanOverhead, acknowledged: make(chan struct{})}
	for _, pair := range e.span.Attributes() {
		e.size += len(pair.Value.AsString())
	}
	s.mu.Lock()
	s.fresh, s.unacknowledged[e], s.size = append(s.fresh, e), true, s.size+e.size
	s.mu.Unlock()
	s.nudge()
	return e
}

func (s *sender) nudge() {
	select {
	case s.wake <- struct{}{}:
	default:
	}
}

func (s *sender) admit() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case s.closed:
		return fmt.Errorf("%w: shut down", ErrNotRecorded)
	case s.size >= s.settings.MaxBuffer:
		return fmt.Errorf("%w: the buffer is full with %d bytes", ErrNotRecorded, s.size)
	}
	return nil
}

func (s *sender) wait(ctx context.Context, entries ...*entry) error {
	ctx, cancel := context.WithTimeout(ctx, s.settings.Timeout)
	defer cancel()
	for _, e := range entries {
		select {
		case <-e.acknowledged:
		case <-ctx.Done():
			return fmt.Errorf("%w: %w", ErrNotRecorded, ctx.Err())
		}
	}
	return nil
}

func (s *sender) flush(ctx context.Context) error {
	s.mu.Lock()
	entries := slices.Collect(maps.Keys(s.unacknowledged))
	s.mu.Unlock()
	return s.wait(ctx, entries...)
}

func (s *sender) shutdown(ctx context.Context) error {
	s.mu.Lock()
	s.closed = true
	s.mu.Unlock()
	// A program's context has often ended by now, and its last spans must still go out.
	ctx = context.WithoutCancel(ctx)
	err := s.flush(ctx)
	s.stop()
	<-s.stopped
	return errors.Join(err, s.settings.Exporter.Shutdown(ctx))
}

// work sends new spans and failed ones in turn. A failed batch is halved, so no bad span holds back the rest.
func (s *sender) work(ctx context.Context) {
	defer close(s.stopped)
	var failed [][]*entry
	for {
		batches, pause := [][]*entry{s.take()}, time.Duration(0)
		if len(failed) > 0 {
			batches, failed = append(batches, failed[0]), failed[1:]
		}
		for _, batch := range batches {
			if len(batch) > 0 && !s.export(ctx, batch) {
				failed, pause = slices.AppendSeq(failed, slices.Chunk(batch, (len(batch)+1)/2)), retryAfter
			}
		}
		var retry <-chan time.Time
		if len(failed) > 0 {
			retry = time.After(pause)
		}
		select {
		case <-s.wake:
		case <-retry:
		case <-ctx.Done():
			return
		}
	}
}

func (s *sender) take() []*entry {
	s.mu.Lock()
	defer s.mu.Unlock()
	count := 0
	for size := 0; count < len(s.fresh) && size < batchBytes; count++ {
		size += s.fresh[count].size
	}
	batch := slices.Clone(s.fresh[:count])
	if s.fresh = slices.Delete(s.fresh, 0, count); len(s.fresh) > 0 {
		s.nudge()
	}
	return batch
}

func (s *sender) export(ctx context.Context, batch []*entry) bool {
	spans := make([]sdktrace.ReadOnlySpan, len(batch))
	for i, e := range batch {
		spans[i] = e.span
	}
	// The exporter's own retries would go on for a minute, and hold back newer spans.
	ctx, cancel := context.WithTimeout(ctx, s.settings.Timeout)
	defer cancel()
	if err := s.settings.Exporter.ExportSpans(ctx, spans); err != nil {
		otel.Handle(fmt.Errorf("sending audit spans: %w", err))
		return false
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, e := range batch {
		delete(s.unacknowledged, e)
		s.size -= e.size
		close(e.acknowledged)
	}
	return true
}
