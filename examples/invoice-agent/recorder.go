package main

import (
	"context"
	"fmt"
	"sync"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/sdk/resource"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"
)

// recorder is a span processor that holds audit spans until the collector has
// acknowledged them.
//
// The SDK's batch processor cannot promise that: it discards a batch that
// fails in the background, and its next ForceFlush still returns nil.
type recorder struct {
	exporter sdktrace.SpanExporter

	mu      sync.Mutex // held during an export, so that a flush never overtakes one
	pending []sdktrace.ReadOnlySpan
}

// tracer returns a tracer whose spans are all recorded and never cut short,
// whatever their parent or the OTEL_* variables say.
func (r *recorder) tracer(service string) trace.Tracer {
	limits := sdktrace.NewSpanLimits()
	limits.AttributeCountLimit, limits.AttributeValueLengthLimit = -1, -1
	return sdktrace.NewTracerProvider(
		sdktrace.WithSampler(sdktrace.AlwaysSample()),
		sdktrace.WithRawSpanLimits(limits),
		sdktrace.WithResource(serviceResource(service)),
		sdktrace.WithSpanProcessor(r),
	).Tracer("invoice-agent/audit")
}

// serviceResource says what holds for every span of a service.
func serviceResource(name string) *resource.Resource {
	return resource.NewSchemaless(
		attribute.String("service.name", name),
		attribute.String("deployment.environment.name", "development"),
		audit("scope.organization_ref", "org_example"),
		audit("privacy.classification", "confidential"),
		audit("privacy.access_policy_ref", "audit_readers"),
	)
}

func (*recorder) OnStart(context.Context, sdktrace.ReadWriteSpan) {}

func (r *recorder) OnEnd(span sdktrace.ReadOnlySpan) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.pending = append(r.pending, span)
}

// ForceFlush returns nil only if every span that has ended is on the
// collector's disk. After an error it sends the same spans again next time;
// the collector records a repeated span once.
func (r *recorder) ForceFlush(ctx context.Context) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if err := r.exporter.ExportSpans(ctx, r.pending); err != nil {
		return fmt.Errorf("the collector did not acknowledge %d audit spans: %w", len(r.pending), err)
	}
	r.pending = nil
	return nil
}

func (r *recorder) Shutdown(ctx context.Context) error {
	if err := r.ForceFlush(ctx); err != nil {
		return err
	}
	return r.exporter.Shutdown(ctx)
}

// audit returns an attribute of Spanseal's, by its name in docs/start/tagging.md.
func audit(name, value string) attribute.KeyValue {
	return attribute.String("agent_audit."+name, value)
}

// action holds the ids that tie spans together across services.
type action struct{ executionID, decisionID string }

// start begins a span of the action. It returns no context, because children
// of an audit span would inherit its sampling decision.
func (a action) start(ctx context.Context, tracer trace.Tracer, name string, attrs ...attribute.KeyValue) trace.Span {
	_, span := tracer.Start(ctx, name, trace.WithAttributes(attrs...), trace.WithAttributes(
		attribute.String("execution_id", a.executionID),
		attribute.String("decision_id", a.decisionID),
	))
	return span
}
