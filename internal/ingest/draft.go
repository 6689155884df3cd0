package ingest

import (
	"math"
	"slices"
	"strings"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/spanseal/spanseal/internal/fact"
	"github.com/spanseal/spanseal/internal/ingest/dialect"
	"github.com/spanseal/spanseal/internal/redact"
)

// Prefix starts the name of every attribute but the ids.
const Prefix = "agent_audit."

// Draft is a fact being read.
type Draft struct {
	fact.Fact
	stripper *redact.Stripper
	// name is the span's, not yet stripped. It names the tool if nothing else does.
	name       string
	parameters int
	unknown    int // names
	isLog      bool
	ended      bool // showsEnd, for its events to look up
	// idFlags say what was stripped from each id.
	idFlags [fact.Sender + 1]fact.Flag
	// hints are the dialects that the other attributes suggest.
	hints   dialect.Hints
	content content
	// catalogName, if set, takes the tool's place in finding its entry. It is not stripped.
	catalogName string
}

func (d *Draft) reset() *Draft {
	*d = Draft{Fact: fact.Fact{Values: d.Values[:0]}, stripper: d.stripper}
	return d
}

// attribute is what an attribute's name means.
type attribute struct {
	field fact.Field
	// digest is set for the producer's own digest of a value that is never stored.
	digest bool
}

// attributes has the names after Prefix; groups has those that a parameter's name follows.
var attributes, groups = func() (map[string]attribute, []fact.Field) {
	byName, groups := map[string]attribute{fact.Organization.Spec().Name: {field: fact.Organization}}, []fact.Field(nil)
	for field := fact.CorrelationID; field < fact.FieldCount; field++ {
		if field.Spec().Internal {
			continue
		}
		spec := field.Spec()
		byName[spec.Name] = attribute{field: field}
		switch spec.Kind {
		case fact.KindSecret:
			byName[spec.Name+"_digest"] = attribute{field: field, digest: true}
		case fact.KindParameter:
			groups = append(groups, field)
		default:
		}
	}
	return byName, groups
}()

// readAttributes takes the contract's attributes and reports whether there were any.
func (d *Draft) readAttributes(all pcommon.Map) (tagged bool) {
	for key, value := range all.All() {
		switch key {
		case "execution_id":
			d.set(fact.ExecutionID, value, 0)
		case "decision_id":
			d.set(fact.DecisionID, value, 0)
		case "call_id":
			d.set(fact.CallID, value, 0)
		case "request_id":
			d.set(fact.RequestID, value, 0)
		case "event_id":
			d.set(fact.EventID, value, 0)
		default:
			name, ok := strings.CutPrefix(key, Prefix)
			if !ok {
				d.hints |= dialect.Hint(key)
				continue
			}
			if !d.setNamed(name, value) {
				d.noteUnknown(name)
				continue
			}
		}
		tagged = true
	}
	return tagged
}

// setNamed takes the attribute Prefix+name and reports whether there is one of that name.
func (d *Draft) setNamed(name string, value pcommon.Value) bool {
	if a, ok := attributes[name]; ok {
		if a.digest {
			d.setOwnDigest(a.field, value)
		} else {
			d.set(a.field, value, 0)
		}
		return true
	}
	if name == Derived {
		d.setDerived(value)
		return true
	}
	for _, group := range groups {
		if rest, ok := strings.CutPrefix(name, group.Spec().Name); ok && strings.HasPrefix(rest, ".") {
			d.setParameter(group, rest[1:], value, 0)
			return true
		}
	}
	return false
}

// noteUnknown keeps the name of an attribute that is left out.
func (d *Draft) noteUnknown(name string) {
	if d.unknown++; d.unknown <= fact.MaxUnknownNames {
		name, _ = d.stripper.Text(name)
		d.add(fact.UnknownAttribute, fact.FlagInvalid, Prefix+name)
	}
}

// Has reports whether the field was sent, even with a value that did not fit.
func (d *Draft) Has(field fact.Field) bool {
	return field.Spec().Kind == fact.KindID && *d.id(field) != "" ||
		slices.ContainsFunc(d.Values, func(v fact.Value) bool { return v.Field == field })
}

func (d *Draft) id(field fact.Field) *string {
	switch field {
	case fact.ExecutionID:
		return &d.Execution
	case fact.DecisionID:
		return &d.Decision
	case fact.CallID:
		return &d.Call
	case fact.RequestID:
		return &d.Request
	case fact.EventID:
		return &d.EventID
	case fact.Service:
		return &d.Service
	case fact.Sender:
		return &d.Sender
	default:
		return &d.Organization
	}
}

// inherit takes the ids from first to last that d lacks, with what was stripped from them.
func (d *Draft) inherit(from *Draft, first, last fact.Field) {
	for field := first; field <= last; field++ {
		if *d.id(field) != "" || *from.id(field) == "" {
			continue
		}
		if *d.id(field) = *from.id(field); from.idFlags[field] != 0 {
			d.add(field, from.idFlags[field], "")
		}
		for _, s := range standIns {
			d.markIf(s.mark, s.field == field && from.Marks&s.mark != 0)
		}
	}
}

func (d *Draft) place(span ptrace.Span, start, end pcommon.Timestamp) {
	d.TraceID, d.SpanID, d.ParentID = span.TraceID(), span.SpanID(), span.ParentSpanID()
	d.setTimes(start, end)
}

// setTimes makes a span with one usable time, or with both the wrong way round, an instant.
func (d *Draft) setTimes(start, end pcommon.Timestamp) {
	nanos := func(t pcommon.Timestamp) int64 {
		if t > math.MaxInt64 {
			return 0
		}
		return int64(t)
	}
	d.Start, d.End = nanos(start), nanos(end)
	if d.Start == 0 {
		d.Start = d.End
	}
	d.End = max(d.Start, d.End)
}

func (d *Draft) markIf(mark fact.Mark, condition bool) {
	if condition {
		d.Marks |= mark
	}
}
