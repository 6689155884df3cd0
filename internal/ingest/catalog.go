package ingest

import (
	"cmp"
	"slices"

	"go.opentelemetry.io/collector/pdata/pcommon"

	"github.com/spanseal/spanseal/internal/fact"
	"github.com/spanseal/spanseal/internal/ingest/catalog"
)

// content holds what the catalog may read, as it was sent, until the draft is finished.
type content struct {
	values [len(contentFields)]pcommon.Value
	held   [len(contentFields)]bool
	// secrets are those of values, once searched is set.
	secrets  catalog.Secrets
	searched bool
}

var contentFields = [...]fact.Field{fact.Arguments, fact.Result, fact.ApprovalArguments, fact.PolicyArguments}

// hold notes a value that the draft is about to fingerprint. As in a fact, the first counts.
func (d *Draft) hold(field fact.Field, value pcommon.Value) {
	if i := slices.Index(contentFields[:], field); i >= 0 && d.Find(field) == nil {
		d.content.values[i], d.content.held[i] = value, true
	}
}

// held returns nil unless the field was sent whole, by a sender that may say it.
func (d *Draft) held(field fact.Field) *pcommon.Value {
	if i := slices.Index(contentFields[:], field); d.content.held[i] && d.Find(field) != nil {
		return &d.content.values[i]
	}
	return nil
}

// applyCatalog adds what the tool's entry makes of the call that d shows, and of
// the arguments that it approves or judges.
func (r *Reader) applyCatalog(d *Draft) {
	if len(r.settings.Catalog) == 0 && r.settings.Survey == nil || d.IsContext() || d.Report == fact.ReportFollowUp {
		return
	}
	tool, action := cmp.Or(d.catalogName, d.Get(fact.Tool)), d.Get(fact.Action)
	reports := d.Report != fact.ReportNone
	if tool == "" && action == "" && !reports {
		return
	}
	call := catalog.Call{Arguments: d.held(fact.Arguments), Result: d.held(fact.Result), Attributes: r.attributes, Resource: r.resource.Attributes()}
	if r.settings.Survey != nil && (reports || call.Arguments != nil) {
		r.settings.Survey.Add(tool, call)
	}
	entry := r.settings.Catalog.Match(d.Service, tool, action)
	if entry == nil {
		return
	}
	decides := false
	for _, of := range [...]fact.Field{fact.ApprovalArguments, fact.PolicyArguments} {
		if arguments := d.held(of); arguments != nil {
			r.keep(d, entry, of, catalog.Call{Arguments: arguments, Decision: true})
			decides = true
		}
	}
	// A decision that only names its tool still gets what the entry says of every call.
	if call.Decision = !reports && call.Arguments == nil; !call.Decision || tool != "" && !decides {
		r.keep(d, entry, fact.Arguments, call)
	}
}

// keep strips what an entry reads, and adds it to d.
func (r *Reader) keep(d *Draft, entry *catalog.Entry, of fact.Field, call catalog.Call) {
	read := r.cataloged.reset()
	rules := entry.Read(call, read.setRead)
	name, _ := read.stripper.Text(entry.Name)
	r.encoded = (&fact.Cataloged{Of: of, Rules: rules, Index: entry.Index, Name: name, Digest: string(entry.Digest[:]), Values: read.Values}).Append(r.encoded[:0])
	d.add(fact.Catalog, 0, string(r.encoded))
}

// setRead strips a value that was read from a payload, and adds it.
func (d *Draft) setRead(v catalog.Value) {
	switch kind := v.Field.Spec().Kind; {
	case v.Unfit, v.Secret && kind != fact.KindText && kind != fact.KindParameter:
		d.add(v.Field, fact.FlagInvalid, "")
	case kind == fact.KindParameter:
		d.addParameter(v.Field, v.Name, v.Text, v.Secret, 0)
	case v.Secret:
		d.add(v.Field, fact.FlagMasked, d.stripper.Mask(v.Text))
	default:
		d.setText(v.Field, v.Text, 0)
	}
}
