package auditledgerexporter

import (
	"context"
	"sync/atomic"
	"time"

	"go.opentelemetry.io/collector/exporter"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"

	"github.com/spanseal/spanseal/exporter/auditledgerexporter/internal/metadata"
	"github.com/spanseal/spanseal/record"
)

// telemetry feeds the metrics that metadata.yaml declares.
type telemetry struct {
	*metadata.TelemetryBuilder
	id attribute.KeyValue
	// anchoredAt is the time of the last anchor, or of the start if there was none since.
	anchoredAt atomic.Pointer[time.Time]
	// fed says which signals' pipelines have an audit_event.
	fed [signalCount]atomic.Bool
}

type signal int

const (
	signalTraces signal = iota
	signalLogs
	signalCount
)

func newTelemetry(set exporter.Settings, hasAnchors bool) (*telemetry, error) {
	builder, err := metadata.NewTelemetryBuilder(set.TelemetrySettings)
	if err != nil {
		return nil, err
	}
	t := &telemetry{TelemetryBuilder: builder, id: attribute.String("exporter", set.ID.String())}
	t.anchored()
	// A series that begins at 1 shows no increase, so the first violation would raise no alert.
	t.ExporterAuditLedgerUnknownResults.Add(context.Background(), 0, metric.WithAttributes(t.id))
	for _, kind := range record.EventTypeValues() {
		t.count(t.ExporterAuditLedgerRecords, "event_type", string(kind), 0)
	}
	for _, code := range record.FindingCodeValues() {
		t.count(t.ExporterAuditLedgerFindings, "code", string(code), 0)
	}
	return t, t.RegisterExporterAuditLedgerAnchorAgeCallback(func(_ context.Context, o metric.Int64Observer) error {
		if hasAnchors {
			o.Observe(int64(time.Since(*t.anchoredAt.Load()).Seconds()), metric.WithAttributes(t.id))
		}
		return nil
	})
}

// sent counts items in the standard metrics. exporterhelper cannot: events do not come through the pipeline.
func (t *telemetry) sent(s signal, items int, err error) {
	counters := [...]metric.Int64Counter{signalTraces: t.ExporterSentSpans, signalLogs: t.ExporterSentLogRecords}
	if err != nil {
		counters = [...]metric.Int64Counter{signalTraces: t.ExporterSendFailedSpans, signalLogs: t.ExporterSendFailedLogRecords}
	}
	counters[s].Add(context.Background(), int64(items), metric.WithAttributes(t.id))
}

// delivered counts events for each signal, as audit_event passes each on to all its pipelines.
func (t *telemetry) delivered(events int, err error) {
	for s := range signalCount {
		if t.fed[s].Load() {
			t.sent(s, events, err)
		}
	}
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
			t.ExporterAuditLedgerUnknownResults.Add(context.Background(), 1, metric.WithAttributes(t.id))
		}
		if occurred, err := record.ParseTime(e.OccurredAt); err == nil && e.EventType.IsAction() {
			t.ExporterAuditLedgerDelay.Record(context.Background(), max(0, at.Sub(occurred).Seconds()), labels...)
		}
	}
	for kind, n := range kinds {
		t.count(t.ExporterAuditLedgerRecords, "event_type", string(kind), n)
	}
	for code, n := range codes {
		t.count(t.ExporterAuditLedgerFindings, "code", string(code), n)
	}
}

func (t *telemetry) failed(operation string) {
	t.count(t.ExporterAuditLedgerFailures, "operation", operation, 1)
}

func (t *telemetry) anchored() { t.anchoredAt.Store(new(time.Now())) }
