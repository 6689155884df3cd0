package auditredactprocessor

import (
	"strings"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"go.opentelemetry.io/collector/pdata/xpdata/entity"
)

func (r *redactor) traces(traces ptrace.Traces) {
	for _, rs := range traces.ResourceSpans().All() {
		rs.SetSchemaUrl(r.scrub(rs.SchemaUrl()))
		r.resource(rs.Resource())
		for _, ss := range rs.ScopeSpans().All() {
			ss.SetSchemaUrl(r.scrub(ss.SchemaUrl()))
			r.scope(ss.Scope())
			for _, span := range ss.Spans().All() {
				r.span(span)
			}
		}
	}
}

func (r *redactor) span(span ptrace.Span) {
	span.SetName(r.scrub(span.Name()))
	span.Status().SetMessage(r.errorText(span.Status().Message()))
	r.traceState(span.TraceState())
	r.attributes(span.Attributes(), false)
	for _, event := range span.Events().All() {
		r.attributes(event.Attributes(), isContentEvent(event.Name()))
		event.SetName(r.scrub(event.Name()))
	}
	for _, link := range span.Links().All() {
		r.traceState(link.TraceState())
		r.attributes(link.Attributes(), false)
	}
}

func (r *redactor) logs(logs plog.Logs) {
	for _, rl := range logs.ResourceLogs().All() {
		rl.SetSchemaUrl(r.scrub(rl.SchemaUrl()))
		r.resource(rl.Resource())
		for _, sl := range rl.ScopeLogs().All() {
			sl.SetSchemaUrl(r.scrub(sl.SchemaUrl()))
			r.scope(sl.Scope())
			for _, record := range sl.LogRecords().All() {
				r.logRecord(record)
			}
		}
	}
}

func (r *redactor) logRecord(record plog.LogRecord) {
	content := isContentEvent(record.EventName())
	if name, ok := record.Attributes().Get("event.name"); ok {
		content = content || isContentEvent(name.Str())
	}
	if body := record.Body(); content {
		r.value(body, rule{treatment: treatContent}, content)
	} else {
		r.unquote(body, record.Attributes())
		r.value(body, rule{}, content)
	}
	r.attributes(record.Attributes(), content)
	record.SetEventName(r.scrub(record.EventName()))
	record.SetSeverityText(r.scrub(record.SeverityText()))
}

// unquote takes out of a log's body what its attributes are about to lose, as loggers often write a value to both.
func (r *redactor) unquote(body pcommon.Value, attributes pcommon.Map) {
	// A shorter value would match ordinary words. Each one costs a pass over the body, hence the bound on their number.
	const shortest, most = 6, 16
	text, tried := body.Str(), 0
	for key, v := range attributes.All() {
		quoted := v.Str()
		if len(quoted) < shortest || len(quoted) > len(text) {
			continue
		}
		how := r.ruleFor(key)
		if how.treatment == treatScrub && !how.secrecy.Covers(quoted) {
			continue
		}
		if tried++; tried > most {
			body.SetStr(r.mask(text))
			return
		}
		if strings.Contains(text, quoted) {
			text = strings.ReplaceAll(text, quoted, r.text(quoted, how, false))
			body.SetStr(text)
		}
	}
}

func (r *redactor) resource(resource pcommon.Resource) {
	r.attributes(resource.Attributes(), false)
	for _, ref := range entity.ResourceEntityRefs(resource).All() {
		ref.SetSchemaUrl(r.scrub(ref.SchemaUrl()))
		ref.SetType(r.scrub(ref.Type()))
		for _, keys := range [...]pcommon.StringSlice{ref.IdKeys(), ref.DescriptionKeys()} {
			for i, key := range keys.All() {
				keys.SetAt(i, r.scrub(key))
			}
		}
	}
}

func (r *redactor) scope(scope pcommon.InstrumentationScope) {
	scope.SetName(r.scrub(scope.Name()))
	scope.SetVersion(r.scrub(scope.Version()))
	r.attributes(scope.Attributes(), false)
}

// traceState keeps only OpenTelemetry's own entry, which samplers need. The others are opaque, so no scan can clear them.
func (r *redactor) traceState(state pcommon.TraceState) {
	raw, kept := state.AsRaw(), ""
	if raw == "" {
		return
	}
	for entry := range strings.SplitSeq(raw, ",") {
		if entry = strings.TrimSpace(entry); strings.HasPrefix(entry, "ot=") {
			if _, applied := r.stripper.Scrub(entry); applied == 0 {
				kept = entry
			}
		}
	}
	if kept != raw {
		r.counts[reasonSecret]++
		state.FromRaw(kept)
	}
}
