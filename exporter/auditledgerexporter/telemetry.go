package auditledgerexporter

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"go.opentelemetry.io/collector/exporter"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"

	"github.com/spanseal/spanseal/record"
)

const (
	scopeName    = "github.com/spanseal/spanseal/exporter/auditledgerexporter"
	metricPrefix = "otelcol_exporter_audit_ledger_"
)

// telemetry is the metrics that metadata.yaml declares.
type telemetry struct {
	id                          attribute.KeyValue
	records, findings, failures metric.Int64Counter
	unknown                     metric.Int64Counter
	delay                       metric.Float64Histogram
	registration                metric.Registration
	// anchoredAt is the time of the last anchor, or of the start if there was none since.
	anchoredAt atomic.Pointer[time.Time]
}

func newTelemetry(set exporter.Settings, hasAnchors bool) (*telemetry, error) {
	t := &telemetry{id: attribute.String("exporter", set.ID.String())}
	t.anchored()
	meter := set.MeterProvider.Meter(scopeName)
	var errs [7]error
	t.records, errs[0] = meter.Int64Counter(metricPrefix+"records",
		metric.WithUnit("{record}"), metric.WithDescription("Records that were signed and synced."))
	t.findings, errs[1] = meter.Int64Counter(metricPrefix+"findings",
		metric.WithUnit("{finding}"), metric.WithDescription("Findings in those records."))
	t.failures, errs[2] = meter.Int64Counter(metricPrefix+"failures",
		metric.WithUnit("{failure}"), metric.WithDescription("Operations that failed and will be tried again."))
	t.delay, errs[3] = meter.Float64Histogram(metricPrefix+"delay",
		metric.WithUnit("s"), metric.WithDescription("Time from the start of an action to the signing of its record."),
		metric.WithExplicitBucketBoundaries(1, 5, 10, 15, 30, 60, 120, 180, 300, 900, 3600, 86400))
	t.unknown, errs[6] = meter.Int64Counter(metricPrefix+"unknown_results",
		metric.WithUnit("{record}"), metric.WithDescription("Records of an action whose result is unknown."))
	var age metric.Int64ObservableGauge
	age, errs[4] = meter.Int64ObservableGauge(metricPrefix+"anchor_age",
		metric.WithUnit("s"), metric.WithDescription("Time since every chain was last anchored."))
	t.registration, errs[5] = meter.RegisterCallback(func(_ context.Context, o metric.Observer) error {
		if hasAnchors {
			o.ObserveInt64(age, int64(time.Since(*t.anchoredAt.Load()).Seconds()), metric.WithAttributes(t.id))
		}
		return nil
	}, age)

	// A series that begins at 1 shows no increase, so the first violation would raise no alert.
	t.unknown.Add(context.Background(), 0, metric.WithAttributes(t.id))
	for _, kind := range record.EventTypeValues() {
		t.count(t.records, "event_type", string(kind), 0)
	}
	for _, code := range record.FindingCodeValues() {
		t.count(t.findings, "code", string(code), 0)
	}
	return t, errors.Join(errs[:]...)
}

func (t *telemetry) count(counter metric.Int64Counter, label, value string, n int64) {
	counter.Add(context.Background(), n, metric.WithAttributes(t.id, attribute.String(label, value)))
}

func (t *telemetry) stored(events []*record.Event, at time.Time) {
	kinds, codes := map[record.EventType]int64{}, map[record.FindingCode]int64{}
	labels := []metric.RecordOption{metric.WithAttributes(t.id)}
	for _, e := range events {
		kinds[e.EventType]++
		for _, finding := range e.Findings {
			codes[finding.Code]++
		}
		if e.ResultUnknown() {
			t.unknown.Add(context.Background(), 1, metric.WithAttributes(t.id))
		}
		if occurred, err := record.ParseTime(e.OccurredAt); err == nil && e.EventType.IsAction() {
			t.delay.Record(context.Background(), max(0, at.Sub(occurred).Seconds()), labels...)
		}
	}
	for kind, n := range kinds {
		t.count(t.records, "event_type", string(kind), n)
	}
	for code, n := range codes {
		t.count(t.findings, "code", string(code), n)
	}
}

func (t *telemetry) failed(operation string) { t.count(t.failures, "operation", operation, 1) }

func (t *telemetry) anchored() { t.anchoredAt.Store(new(time.Now())) }

func (t *telemetry) close() error { return t.registration.Unregister() }
