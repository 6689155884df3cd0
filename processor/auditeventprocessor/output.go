package auditeventprocessor

import (
	"encoding/hex"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/spanseal/spanseal/processor/auditeventprocessor/internal/metadata"
	"github.com/spanseal/spanseal/record"
)

// greetingName names the items of a greeting that has to get past a sampler.
const greetingName = "spanseal.greeting"

// spansOf returns one span for each event, for the pipeline's metrics and for
// other exporters. The ledger is given the events themselves.
func spansOf(events []record.Event) ptrace.Traces {
	traces := ptrace.NewTraces()
	scope := traces.ResourceSpans().AppendEmpty().ScopeSpans().AppendEmpty()
	scope.Scope().SetName(metadata.ScopeName)
	scope.Spans().EnsureCapacity(len(events))
	for i := range events {
		e, span := &events[i], scope.Spans().AppendEmpty()
		trace, id, at := summarise(e, span.Attributes())
		span.SetName(string(e.EventType))
		if e.EventType == greetingName {
			span.Attributes().PutInt("sampling.priority", 1)
		}
		span.SetTraceID(trace)
		span.SetSpanID(id)
		span.SetStartTimestamp(at)
		span.SetEndTimestamp(at)
	}
	return traces
}

// logsOf is spansOf for a logs pipeline.
func logsOf(events []record.Event) plog.Logs {
	logs := plog.NewLogs()
	scope := logs.ResourceLogs().AppendEmpty().ScopeLogs().AppendEmpty()
	scope.Scope().SetName(metadata.ScopeName)
	scope.LogRecords().EnsureCapacity(len(events))
	for i := range events {
		e, log := &events[i], scope.LogRecords().AppendEmpty()
		trace, _, at := summarise(e, log.Attributes())
		log.SetEventName(string(e.EventType))
		log.SetTraceID(trace)
		log.SetTimestamp(at)
	}
	return logs
}

// summarise names the event in attributes that audit_event would not read as
// evidence, and places it in its action's trace, or in one of its own.
func summarise(e *record.Event, attributes pcommon.Map) (trace pcommon.TraceID, span pcommon.SpanID, at pcommon.Timestamp) {
	attributes.EnsureCapacity(2)
	attributes.PutStr("spanseal.event_id", e.EventID)
	attributes.PutStr("spanseal.execution_id", e.Correlation.ExecutionID)
	// The engine made these ids and this time, so they parse.
	_, _ = hex.Decode(trace[:], []byte(e.EventID[len("evt_"):]))
	span = pcommon.SpanID(trace[:])
	_, _ = hex.Decode(trace[:], []byte(e.Correlation.TraceID))
	occurred, _ := record.ParseTime(e.OccurredAt)
	return trace, span, pcommon.NewTimestampFromTime(occurred)
}
