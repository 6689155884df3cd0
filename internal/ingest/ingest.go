// Package ingest turns spans and log records into facts. It takes only the
// attributes that it knows by name and strips each as it goes, so nothing that
// leaves this package holds a secret.
package ingest

import (
	"cmp"
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/spanseal/spanseal/internal/fact"
	"github.com/spanseal/spanseal/internal/ingest/catalog"
	"github.com/spanseal/spanseal/internal/ingest/dialect"
	"github.com/spanseal/spanseal/internal/redact"
)

// Settings are the same for every request.
type Settings struct {
	Key *redact.Key
	// Organization is that of spans which name none. It is already stripped.
	Organization string
	// Dialects is nil for the defaults.
	Dialects *dialect.Config
	Catalog  catalog.Catalog
	// Survey, if not nil, is shown each call.
	Survey *catalog.Survey
	// Unread, if not nil, is told which services give actions and which only seem to.
	Unread *Unread
}

// Origin is what is known of a request apart from its content.
type Origin struct {
	// Sender is who the receiver authenticated, if anyone.
	Sender string
	// Untrusted are the roles in which this sender's word does not count.
	Untrusted fact.Role
	// OwnOrganization binds the request to Organization, or to the default if
	// that is empty, whatever its spans say.
	OwnOrganization bool
	Organization    string
	// Forwarded, if set, gives the origin of each span or log record, by its attributes.
	Forwarded func(pcommon.Map) Origin
	// LateBefore is when the late window began.
	LateBefore time.Time
}

// Sender returns a sender's name as facts hold it.
func Sender(key *redact.Key, name string) string {
	d := Draft{stripper: redact.New(key)}
	d.setText(fact.Sender, name, 0)
	return d.Sender
}

// Reader is not safe for concurrent use.
type Reader struct {
	settings Settings
	origin   Origin
	emit     func(*fact.Fact)
	emitted  int
	acted    bool // the current resource gave a fact that is no context

	resource pcommon.Resource
	// shared holds what the request and the resource supply. It is read only
	// once a span needs it, as most resources have no such span.
	shared     Draft
	sharedRead bool

	span, event Draft
	dialects    *dialect.Translator

	// attributes are those of the span or log record that is being read.
	attributes pcommon.Map
	// cataloged and encoded are scratch space.
	cataloged Draft
	encoded   []byte
}

// NewReader returns a Reader.
func NewReader(settings Settings) *Reader {
	dialects := cmp.Or(settings.Dialects, new(dialect.NewDefaultConfig()))
	r := &Reader{settings: settings, dialects: dialect.NewTranslator(*dialects)}
	stripper := redact.New(settings.Key)
	r.shared.stripper, r.span.stripper, r.event.stripper, r.cataloged.stripper = stripper, stripper, stripper, stripper
	return r
}

// Traces calls emit with each fact in traces, and returns the number of spans
// that gave none. The fact is valid only during the call.
func (r *Reader) Traces(traces ptrace.Traces, origin Origin, emit func(*fact.Fact)) (ignored int) {
	r.origin, r.emit = origin, emit
	for _, rs := range traces.ResourceSpans().All() {
		r.resource, r.sharedRead = rs.Resource(), false
		for _, ss := range rs.ScopeSpans().All() {
			r.dialects.Enter(r.resource, ss.Scope())
			for _, span := range ss.Spans().All() {
				r.followForwarder(span.Attributes())
				before := r.emitted
				if r.readSpan(span); r.emitted == before {
					ignored++
				}
			}
		}
		r.noteUnread(rs)
	}
	return ignored
}

// Logs is Traces for log records.
func (r *Reader) Logs(logs plog.Logs, origin Origin, emit func(*fact.Fact)) (ignored int) {
	r.origin, r.emit = origin, emit
	for _, rl := range logs.ResourceLogs().All() {
		r.resource, r.sharedRead = rl.Resource(), false
		for _, sl := range rl.ScopeLogs().All() {
			r.dialects.Enter(r.resource, sl.Scope())
			for _, log := range sl.LogRecords().All() {
				r.followForwarder(log.Attributes())
				before := r.emitted
				if r.readLog(log); r.emitted == before {
					ignored++
				}
			}
		}
		r.noteRecorded()
	}
	return ignored
}

func (r *Reader) followForwarder(attributes pcommon.Map) {
	if r.origin.Forwarded == nil {
		return
	}
	o := r.origin.Forwarded(attributes)
	r.sharedRead = r.sharedRead && o.Sender == r.origin.Sender && o.Organization == r.origin.Organization
	o.Forwarded, o.LateBefore = r.origin.Forwarded, r.origin.LateBefore
	r.origin = o
}

func (r *Reader) readSpan(span ptrace.Span) {
	d := r.span.reset()
	r.attributes = span.Attributes()
	tagged := r.readTags(d, r.attributes)
	readings := r.dialects.Span(span, d.hints)
	if tagged = tagged || len(readings) > 0; tagged {
		d.place(span, span.StartTimestamp(), span.EndTimestamp())
		d.Status = spanStatus(span)
		d.markIf(fact.MarkDropped, span.DroppedAttributesCount() > 0 || span.DroppedEventsCount() > 0)
		d.name = span.Name()
		r.translate(d, readings)
		d.ended = span.Events().Len() > 0 && d.showsEnd()
	}
	// Events inherit only the ids that were sent, so they go first.
	for i, event := range span.Events().All() {
		r.readEvent(span, i, event)
	}
	if tagged {
		r.finish(d)
	}
}

// readTags takes the contract's attributes and reports whether there were any.
func (r *Reader) readTags(d *Draft, attributes pcommon.Map) bool {
	tagged := d.readAttributes(attributes)
	if tagged && r.dialects.UsesCallID(d.hints) {
		d.disownCall()
	}
	return tagged
}

// readEvent reads a span event like a child span that has its parent's ids.
func (r *Reader) readEvent(span ptrace.Span, index int, event ptrace.SpanEvent) {
	d, parent := r.event.reset(), &r.span
	if !r.readTags(d, event.Attributes()) {
		// Its span reports the mistake, as the event says nothing else.
		parent.Values = append(parent.Values, d.Values[:min(len(d.Values), max(0, fact.MaxUnknownNames-parent.unknown))]...)
		parent.unknown += d.unknown
		return
	}
	at := event.Timestamp()
	if at == 0 {
		at = span.EndTimestamp()
	}
	d.place(span, at, at)
	d.Event = uint32(index + 1)
	d.markIf(fact.MarkDropped, event.DroppedAttributesCount() > 0)
	// Another decision is not about the span's call or request unless it says so.
	last := fact.RequestID
	if d.Decision != "" && parent.Decision != "" && d.Decision != parent.Decision {
		last = fact.DecisionID
	}
	d.inherit(parent, fact.ExecutionID, last)
	d.inherit(parent, fact.Organization, fact.Organization)
	parentsCall := parent.Call != "" && d.Call == parent.Call
	// A gateway's span around its own refusal is no call, as if it had said so itself.
	if parentsCall && d.refuses() && parent.Marks&fact.MarkInferred == 0 && !parent.ended {
		parent.Report = fact.ReportNone
	}
	if d.name = event.Name(); parentsCall {
		d.name, d.Status, d.catalogName = span.Name(), parent.Status, cmp.Or(d.Get(fact.Tool), parent.Get(fact.Tool))
	}
	d.classify(parentsCall)
	r.finish(d)
}

func (r *Reader) readLog(log plog.LogRecord) {
	d := r.span.reset()
	r.attributes = log.Attributes()
	tagged := r.readTags(d, r.attributes)
	readings := r.dialects.Log(log, d.hints)
	if !tagged && len(readings) == 0 {
		return
	}
	at := log.Timestamp()
	if at == 0 {
		at = log.ObservedTimestamp()
	}
	d.TraceID, d.SpanID = log.TraceID(), log.SpanID()
	d.setTimes(at, at)
	if log.SeverityNumber() >= plog.SeverityNumberError {
		d.Status = errorStatus(log.Attributes())
	}
	d.markIf(fact.MarkDropped, log.DroppedAttributesCount() > 0)
	d.name, d.isLog = log.EventName(), true
	r.translate(d, readings)
	// A line logged about a call is no second try at it.
	if d.Report == fact.ReportAttempt {
		d.Report = fact.ReportNote
	}
	r.finish(d)
}
