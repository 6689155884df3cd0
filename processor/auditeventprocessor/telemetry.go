package auditeventprocessor

import (
	"context"
	"errors"
	"sync"
	"time"

	"go.opentelemetry.io/collector/processor"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"

	"github.com/spanseal/spanseal/internal/engine"
	"github.com/spanseal/spanseal/internal/state"
)

const (
	scopeName = "github.com/spanseal/spanseal/processor/auditeventprocessor"
	// maxServices bounds a label that clients choose. The rest share "other".
	maxServices = 256
)

// telemetry is the metrics that metadata.yaml declares.
type telemetry struct {
	id                     attribute.KeyValue
	labels                 metric.MeasurementOption
	kept, ignored, refused metric.Int64Counter
	unforwarded            metric.Int64Counter
	registration           metric.Registration

	mu    sync.Mutex
	heard map[string]time.Time // by service
}

func newTelemetry(set processor.Settings, backlog func() state.Backlog) (*telemetry, error) {
	const prefix = "otelcol_processor_audit_event_"
	var errs []error
	meter := set.MeterProvider.Meter(scopeName)
	counter := func(name, unit, description string) metric.Int64Counter {
		c, err := meter.Int64Counter(prefix+name, metric.WithUnit(unit), metric.WithDescription(description))
		errs = append(errs, err)
		return c
	}
	gauge := func(name, unit, description string) metric.Int64ObservableGauge {
		g, err := meter.Int64ObservableGauge(prefix+name, metric.WithUnit(unit), metric.WithDescription(description))
		errs = append(errs, err)
		return g
	}
	id := attribute.String("processor", set.ID.String())
	t := &telemetry{
		id: id, labels: metric.WithAttributes(id), heard: map[string]time.Time{},
		kept:        counter("kept", "{item}", "Spans, span events and log records that were kept and acknowledged."),
		ignored:     counter("ignored", "{item}", "Spans and log records that held no evidence."),
		refused:     counter("refused", "{request}", "Requests that were refused with a retryable error."),
		unforwarded: counter("unforwarded", "{event}", "Events in the ledger whose span another component of a pipeline did not take."),
	}
	t.unforwarded.Add(context.Background(), 0, t.labels) // so that the first failure is an increase
	waiting := gauge("waiting", "{action}", "Actions that wait to settle or for missing spans, once for each request that brought some.")
	overdue := gauge("backlog", "{item}", "Evidence that is due but not in the ledger yet.")
	age := gauge("backlog_age", "s", "How long the oldest of the backlog has been due.")
	silence := gauge("service_silence", "s", "Time since evidence last came from each service.")

	var err error
	t.registration, err = meter.RegisterCallback(func(_ context.Context, o metric.Observer) error {
		b := backlog()
		o.ObserveInt64(waiting, int64(b.Waiting), t.labels)
		o.ObserveInt64(overdue, int64(b.Overdue+b.Outbox), t.labels)
		o.ObserveInt64(age, secondsSince(b.Oldest), t.labels)
		t.mu.Lock()
		defer t.mu.Unlock()
		for service, at := range t.heard {
			o.ObserveInt64(silence, secondsSince(at), metric.WithAttributes(id, attribute.String("service", service)))
		}
		return nil
	}, waiting, overdue, age, silence)
	return t, errors.Join(append(errs, err)...)
}

func secondsSince(t time.Time) int64 {
	if t.IsZero() {
		return 0
	}
	return int64(max(0, time.Since(t)) / time.Second)
}

// request counts one request, given the result of keeping it.
func (t *telemetry) request(ctx context.Context, r *request, ignored int, err error) {
	if err != nil {
		reason := "state"
		if errors.Is(err, engine.ErrBacklog) {
			reason = "backlog"
		}
		t.refused.Add(ctx, 1, metric.WithAttributes(t.id, attribute.String("reason", reason)))
		return
	}
	t.kept.Add(ctx, int64(r.facts), t.labels)
	t.ignored.Add(ctx, int64(ignored), t.labels)
	now := time.Now()
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, service := range r.services {
		if _, known := t.heard[service]; !known && len(t.heard) >= maxServices {
			service = "other"
		}
		if service != "" {
			t.heard[service] = now
		}
	}
}

func (t *telemetry) close() error { return t.registration.Unregister() }
