package ingest

import (
	"encoding/hex"
	"slices"

	"github.com/spanseal/spanseal/internal/fact"
)

// finish adds what the resource and the request supply, and emits the fact.
func (r *Reader) finish(d *Draft) {
	if !d.isEvidence() {
		return
	}
	shared := r.readShared()
	if r.origin.OwnOrganization {
		if d.Organization != "" && d.Organization != shared.Organization {
			d.add(fact.Organization, fact.FlagUntrusted, "")
		}
		d.Organization = ""
	}
	d.markIf(shared.Marks&fact.MarkDefaultOrganization, d.Organization == "")
	d.inherit(shared, fact.Organization, fact.Sender)
	d.limitParameters()
	d.maskCopies(&r.span)
	for i := range d.Values {
		if v := &d.Values[i]; v.Field.Spec().Role&r.origin.Untrusted != 0 {
			v.Flags |= fact.FlagUntrusted
		}
	}
	r.applyCatalog(d)
	d.Values = append(d.Values, shared.Values...)
	if d.Execution == "" {
		if d.Marks |= fact.MarkTraceAsExecution; d.TraceID != [16]byte{} {
			d.Execution = hex.EncodeToString(d.TraceID[:])
		}
	}
	d.markIf(fact.MarkLate, d.End != 0 && !r.origin.LateBefore.IsZero() && d.End < r.origin.LateBefore.UnixNano())
	if d.IsContext() && !r.reduceContext(d) {
		return
	}
	r.acted = r.acted || !d.IsContext()
	r.emitted++
	r.emit(&d.Fact)
}

// reduceContext leaves of d what speaks for its execution, and reports whether
// there is any. It emits a framework's placed context first.
func (r *Reader) reduceContext(d *Draft) bool {
	d.Values = slices.DeleteFunc(d.Values, func(v fact.Value) bool { return !v.Field.Spec().Shared })
	// Even with nothing to say, a span may link an agent to its tools.
	if d.Marks &= fact.MarkEnclosing; d.IsPlaced() {
		r.emitted++
		r.emit(&d.Fact)
	}
	// Without a place, spans that say the same become equal facts, which are kept once.
	reduced := fact.Fact{Organization: d.Organization, Execution: d.Execution, Marks: d.Marks, Values: d.Values}
	if d.Marks == 0 && slices.ContainsFunc(d.Values, func(v fact.Value) bool { return v.Flags&fact.FlagResource == 0 }) {
		reduced.TraceID, reduced.SpanID, reduced.Start, reduced.End = d.TraceID, d.SpanID, d.Start, d.End
	}
	d.Fact = reduced
	// An ordinary span with an execution_id is no context merely for its resource's environment.
	return slices.ContainsFunc(d.Values, func(v fact.Value) bool { return !v.IsAmbient() })
}

// isEvidence reports whether the draft has an id of ours. Ordinary services
// use request_id too, so alone it counts only on an approval.
func (d *Draft) isEvidence() bool {
	return d.Execution != "" || d.Decision != "" || d.Call != "" || d.Marks&fact.MarkEnclosing != 0 ||
		d.Request != "" && d.Roles()&fact.RoleApproval != 0
}

// readShared reads the current resource and the origin, once.
func (r *Reader) readShared() *Draft {
	d := &r.shared
	if r.sharedRead {
		return d
	}
	r.sharedRead = true
	d.reset().readAttributes(r.resource.Attributes())
	d.Fact = fact.Fact{Organization: d.Organization, Values: d.Values}
	if name, ok := r.resource.Attributes().Get("service.name"); ok {
		d.setText(fact.Service, name.Str(), 0)
	}
	d.setText(fact.Sender, r.origin.Sender, 0)
	claimed := d.Organization
	if r.origin.OwnOrganization {
		d.Organization, d.idFlags[fact.Organization] = "", 0
		d.setText(fact.Organization, r.origin.Organization, 0)
	}
	if d.Organization == "" && r.settings.Organization != "" {
		d.Organization, d.Marks = r.settings.Organization, fact.MarkDefaultOrganization
	}
	for _, name := range [...]string{"deployment.environment.name", "deployment.environment"} {
		if value, ok := r.resource.Attributes().Get(name); ok && !d.Has(fact.Environment) {
			d.set(fact.Environment, value, fact.FlagInferred)
		}
	}
	// Each span takes a copy, so keep only what a resource may supply, and that once.
	var seen [fact.FieldCount]bool
	d.Values = slices.DeleteFunc(d.Values, func(v fact.Value) bool {
		repeat := seen[v.Field]
		seen[v.Field] = true
		return repeat || !v.Field.Spec().Shared && (v.Field != fact.Organization || v.Flags&fact.FlagInvalid == 0)
	})
	if claimed != "" && claimed != d.Organization {
		d.add(fact.Organization, fact.FlagUntrusted, "")
	}
	for i := range d.Values {
		d.Values[i].Flags |= fact.FlagResource
	}
	return d
}
