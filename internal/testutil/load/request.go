package load

import (
	"iter"
	"maps"
	"slices"

	"go.opentelemetry.io/collector/pdata/ptrace"
)

// Request is an OTLP export request in protobuf.
type Request struct {
	Body []byte
	// Logs says that it holds log records instead of spans.
	Logs bool
}

// NewRequest puts spans into one request.
func NewRequest(spans ...Span) Request {
	traces := ptrace.NewTraces()
	byService := map[string]ptrace.SpanSlice{}
	for _, span := range spans {
		if _, ok := byService[span.Service]; !ok {
			resource := traces.ResourceSpans().AppendEmpty()
			resource.Resource().Attributes().PutStr("service.name", span.Service)
			byService[span.Service] = resource.ScopeSpans().AppendEmpty().Spans()
		}
		span.Fill(byService[span.Service].AppendEmpty())
	}
	body, _ := new(ptrace.ProtoMarshaler).MarshalTraces(traces) // it never fails
	return Request{Body: body}
}

// Batches yields the spans of count actions in requests of up to size spans.
// Each service batches its own, as an SDK does, so that an action is spread
// over several requests.
func Batches(count, size int, action func(n int) []Span) iter.Seq[Request] {
	return func(yield func(Request) bool) {
		queues := map[string][]Span{}
		for n := range count {
			for _, span := range action(n) {
				queues[span.Service] = append(queues[span.Service], span)
				if queue := queues[span.Service]; len(queue) == size {
					delete(queues, span.Service)
					if !yield(NewRequest(queue...)) {
						return
					}
				}
			}
		}
		for _, service := range slices.Sorted(maps.Keys(queues)) {
			if !yield(NewRequest(queues[service]...)) {
				return
			}
		}
	}
}
