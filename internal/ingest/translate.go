package ingest

import (
	"cmp"
	"encoding/hex"
	"fmt"
	"math"
	"slices"
	"strconv"

	"go.opentelemetry.io/collector/pdata/pcommon"

	"github.com/spanseal/spanseal/internal/fact"
	"github.com/spanseal/spanseal/internal/ingest/dialect"
	"github.com/spanseal/spanseal/record"
)

// translate takes what a dialect found in a span or log record whose contract
// attributes are in d. It merges the reading of the span itself into d, emits
// the others, and leaves d classified.
func (r *Reader) translate(d *Draft, readings []*dialect.Reading) {
	classified := false
	for _, reading := range readings {
		if reading.Excluded && (reading.Kind == dialect.KindQuoted || d.IsContext()) {
			continue
		}
		switch reading.Kind {
		case dialect.KindOwn:
			d.merge(reading)
			r.linkToTrace(d)
			classified = true
		case dialect.KindNoCall:
			d.classify(false)
			if classified = true; !d.Has(fact.CallStatus) {
				d.Report = fact.ReportNone
			}
		case dialect.KindQuoted:
			quoted := r.apart(d)
			quoted.merge(reading)
			quoted.Marks |= fact.MarkQuoted
			r.finish(quoted)
		case dialect.KindContext, dialect.KindAmbient:
			r.emitContext(d, reading)
		case dialect.KindNothing:
		}
	}
	if !classified {
		d.classify(false)
	}
}

// apart starts another fact from the span that d is of.
func (r *Reader) apart(d *Draft) *Draft {
	other := r.event.reset()
	other.inherit(d, fact.ExecutionID, fact.ExecutionID)
	other.inherit(d, fact.Organization, fact.Organization)
	other.TraceID, other.SpanID, other.ParentID = d.TraceID, d.SpanID, d.ParentID
	other.Start, other.End = d.Start, d.End
	return other
}

// linkToTrace lets the untagged spans above a tagged tool's span speak for it,
// or for a decision on it. Their context is the trace's, which reaches only
// actions with a fact there.
func (r *Reader) linkToTrace(d *Draft) {
	if _, apart := d.TraceCall(); apart && d.Execution != "" && d.Marks&(fact.MarkOuter|fact.MarkTraceDecision) != 0 {
		link := r.apart(d)
		// As an event, it is part of the span's step in the lineage.
		link.Execution, link.Call, link.Event, link.Marks = "", d.Call, math.MaxUint32, link.Marks|fact.MarkNested
		r.finish(link)
	}
}

// emitContext keeps a span's identity for its trace. If the span has an
// execution_id, the spans under it may or may not have one too.
func (r *Reader) emitContext(d *Draft, reading *dialect.Reading) {
	for _, execution := range slices.Compact([]string{d.Execution, ""}) {
		if execution == "" && d.TraceID == [16]byte{} {
			continue
		}
		c := r.apart(d)
		c.Execution, c.Marks = execution, fact.MarkEnclosing
		if reading.Kind == dialect.KindAmbient {
			// Without a place of their own, all that say the same are kept once.
			c.SpanID, c.ParentID, c.Start, c.End = [8]byte{}, [8]byte{}, 0, 0
		} else if d.IsContext() {
			c.Values = append(c.Values, d.Values...)
		}
		c.take(reading)
		c.takeHandoff(reading)
		r.finish(c)
	}
}

// takeHandoff keeps who handed the run to an agent.
func (d *Draft) takeHandoff(reading *dialect.Reading) {
	if reading.HandedTo == "" {
		return
	}
	from, applied := d.stripper.Text(reading.HandedBy)
	to, _ := d.stripper.Text(reading.HandedTo)
	d.add(fact.Handoff, fact.FlagInferred|flagsOf(applied), fmt.Sprintf("%0*x%s", fact.HandoffTimeLen, uint64(reading.Start), from))
	// The id is there to be compared. It must not name the agent of the trace's other calls.
	d.add(fact.AgentID, fact.FlagInferred|fact.FlagUntrusted, to)
}

// merge adds a reading of the span itself to what its contract attributes say.
func (d *Draft) merge(reading *dialect.Reading) {
	d.move(reading)
	d.Marks |= fact.MarkNested
	tagged := d.Call != "" || d.Roles()&(fact.RoleCall|fact.RoleFollowUp) != 0
	if !d.Has(fact.CallID) {
		d.setText(fact.CallID, reading.Get(fact.CallID), 0)
		d.Marks |= reading.Marks & fact.MarkSpanAsCall
	}
	d.name, d.catalogName = cmp.Or(reading.Get(fact.Tool), d.name), reading.CatalogName
	if tagged {
		d.classify(false)
	}
	reported, refuses := d.Report != fact.ReportNone, d.refuses()
	d.take(reading)
	if d.Marks |= reading.Marks &^ fact.MarkSpanAsCall; reported {
		// A span with the contract's tags keeps the contract's rules.
		d.Marks &^= fact.MarkNoResult
		d.Values = slices.DeleteFunc(d.Values, func(v fact.Value) bool { return v.Field == fact.Producer })
	}
	if reading.Marks&fact.MarkPause != 0 && !d.Has(fact.CallStatus) {
		d.Report = fact.ReportNone
	}
	if !reported && !refuses && reading.Report != fact.ReportNone {
		d.Report, d.Marks = reading.Report, d.Marks|fact.MarkInferred
		if !d.Has(fact.Tool) && !reading.Nameless {
			d.setText(fact.Tool, d.name, fact.FlagInferred)
		}
	}
	if d.Call == "" && !reading.Stated {
		d.standInForCall(reading.Unique)
	}
	if d.Execution == "" && d.TraceID == [16]byte{} {
		d.setText(fact.ExecutionID, reading.Run, 0)
		d.Marks |= fact.MarkTraceAsExecution
	}
}

// move takes the place and the times that a producer put in the content.
func (d *Draft) move(reading *dialect.Reading) {
	if d.Event = reading.Event; reading.End != 0 {
		d.setTimes(reading.Start, reading.End)
	}
	if !reading.TraceID.IsEmpty() {
		d.TraceID, d.SpanID = reading.TraceID, reading.SpanID
	}
}

// standInForCall names a call that has no id. Log records share their span, so
// one of them is named by a fingerprint of its time and what sets it apart.
func (d *Draft) standInForCall(unique string) {
	if !d.isLog {
		d.StandIn(fact.CallID)
		return
	}
	sum := d.stripper.Fingerprint(d.stripper.DigestText(strconv.FormatInt(d.End, 10) + " " + unique))
	d.Call, d.Marks = hex.EncodeToString(sum[:8]), d.Marks|fact.MarkSpanAsCall
}

// take supplies the fields that were not sent under their contract names.
func (d *Draft) take(reading *dialect.Reading) {
	flags := fact.FlagInferred
	if reading.Stated {
		flags = 0
	}
	for _, v := range reading.Values {
		if v.Field == fact.CallStatus && v.Text == string(record.CallStatusFailed) &&
			(interrupted(reading.Get(fact.ErrorCode)) || interrupted(reading.Failure)) {
			v.Text = string(record.CallStatusUnknown)
		}
		switch {
		case d.Has(v.Field):
		case v.Field == fact.Producer:
			d.add(v.Field, flags, v.Text)
		case v.Digest:
			d.setOwnDigest(v.Field, pcommon.NewValueStr(v.Text))
		default:
			d.set(v.Field, pcommon.NewValueStr(v.Text), flags)
		}
	}
}

// disownCall forgets a call_id that is the producer's own, unless more of the contract goes with it.
func (d *Draft) disownCall() {
	if d.Decision == "" && d.Roles()&^fact.RoleRequest == 0 {
		d.Call = ""
		d.Values = slices.DeleteFunc(d.Values, func(v fact.Value) bool { return v.Field == fact.CallID })
	}
}
