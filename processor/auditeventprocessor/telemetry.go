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
	"github.com/spanseal/spanseal/processor/auditeventprocessor/internal/metadata"
)

// maxServices bounds a label that clients choose. The rest share "other".
const maxServices = 256

// telemetry feeds the metrics that metadata.yaml declares.
type telemetry struct {
	*metadata.TelemetryBuilder
	id     attribute.KeyValue
	labels metric.MeasurementOption

	mu    sync.Mutex
	heard map[string]time.Time // by service
}

func newTelemetry(set processor.Settings, backlog func() engine.Backlog) (*telemetry, error) {
	builder, err := metadata.NewTelemetryBuilder(set.TelemetrySettings)
	if err != nil {
		return nil, err
	}
	id := attribute.String("processor", set.ID.String())
	t := &telemetry{TelemetryBuilder: builder, id: id, labels: metric.WithAttributes(id), heard: map[string]time.Time{}}
	t.ProcessorAuditEventUnforwarded.Add(context.Background(), 0, t.labels) // so that the first failure is an increase
	gauge := func(value func(engine.Backlog) int64) metric.Int64Callback {
		return func(_ context.Context, o metric.Int64Observer) error {
			o.Observe(value(backlog()), t.labels)
			return nil
		}
	}
	return t, errors.Join(
		t.RegisterProcessorAuditEventWaitingCallback(gauge(func(b engine.Backlog) int64 { return int64(b.Waiting) })),
		t.RegisterProcessorAuditEventBacklogCallback(gauge(func(b engine.Backlog) int64 { return int64(b.Overdue + b.Outbox) })),
		t.RegisterProcessorAuditEventBacklogAgeCallback(gauge(func(b engine.Backlog) int64 { return secondsSince(b.Oldest) })),
		t.RegisterProcessorAuditEventServiceSilenceCallback(t.observeSilence))
}

func (t *telemetry) observeSilence(_ context.Context, o metric.Int64Observer) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	for service, at := range t.heard {
		o.Observe(secondsSince(at), metric.WithAttributes(t.id, attribute.String("service", service)))
	}
	return nil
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
		} else if errors.Is(err, engine.ErrBusy) {
			reason = "busy"
		}
		t.ProcessorAuditEventRefused.Add(ctx, 1, metric.WithAttributes(t.id, attribute.String("reason", reason)))
		return
	}
	t.ProcessorAuditEventKept.Add(ctx, int64(r.facts), t.labels)
	t.ProcessorAuditEventIgnored.Add(ctx, int64(ignored), t.labels)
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
