// Package fact is what remains of a span once it has been read and stripped:
// the only form in which its content is kept, and the input of assembly.
package fact

import (
	"slices"
	"strings"
)

// Limits of one fact and of one record.
const (
	MaxParameters = 128
	MaxListItems  = 1000
	MaxSpans      = 1000
	// MaxUnknownNames is how many mistyped names are reported.
	MaxUnknownNames = 16
)

// Fact is one span, span event or log record.
type Fact struct {
	Organization string
	Execution    string
	Decision     string
	Call         string
	Request      string
	EventID      string
	Service      string
	Sender       string

	TraceID  [16]byte
	SpanID   [8]byte
	ParentID [8]byte
	// Event is 0 for a span, and counts its events from 1.
	Event uint32
	// Start and End are Unix nanoseconds, or 0 if the span had no time.
	Start, End int64

	Status Status
	Report Report
	Marks  Mark
	Values []Value

	// Arrived is when the fact was received, in Unix nanoseconds. It is not
	// part of the fact's content. Assembly uses it only to tell what came after a violation was sealed.
	Arrived int64
}

// Status is how a span ended.
type Status uint8

// The statuses.
const (
	StatusUnset Status = iota
	StatusOK
	StatusError
	// StatusInterrupted is an error that says nothing of the effect: a timeout,
	// a cancellation or a lost connection.
	StatusInterrupted
)

// Report is what a fact says of the call that it names.
type Report uint8

// The kinds of report.
const (
	// ReportNone only links the call's id to the other ids.
	ReportNone Report = iota
	// ReportAttempt shows one try at the call.
	ReportAttempt
	// ReportNote adds to the attempt before it, and stands for one if the call has none.
	ReportNote
	// ReportFollowUp is a read-back or a reconciliation, and never an attempt.
	ReportFollowUp
)

// Mark is a set of remarks on a fact.
type Mark uint32

// The marks.
const (
	// MarkTraceAsExecution says that the trace id stands in for execution_id.
	MarkTraceAsExecution Mark = 1 << iota
	// MarkSpanAsDecision says that the span id stands in for decision_id.
	MarkSpanAsDecision
	// MarkSpanAsCall says that the span id stands in for call_id.
	MarkSpanAsCall
	// MarkSpanAsRequest says that the span id stands in for request_id.
	MarkSpanAsRequest
	// MarkDropped says that the SDK dropped attributes or events.
	MarkDropped
	// MarkLate says that the span ended before the late window began.
	MarkLate
	// MarkEnclosing is on context from a framework's span. With a span id it is
	// placed, and speaks for the spans under it. Without one it speaks for the
	// whole execution, as far as all such context agrees.
	MarkEnclosing
	// MarkInferred says that only a dialect takes this for a report of a call.
	MarkInferred
	// MarkSilent says that the span's status does not show how the call ended.
	MarkSilent
	// MarkOuter says that a span under this one may be the same call.
	MarkOuter
	// MarkInner says that this is the same call as an outer fact with its
	// parent's span id and the same tool, if there is one.
	MarkInner
	// MarkTraceDecision says that spans of the same trace may have this
	// decision's id without its execution_id.
	MarkTraceDecision
	// MarkNested says that placed context above this span speaks for it.
	MarkNested
	// MarkQuoted says that this span's own placed context does too.
	MarkQuoted
	// MarkDefaultOrganization says that the operator's defaults named the organization.
	MarkDefaultOrganization
	// MarkNoResult says that the span shows the call begin, and neither a result nor an error.
	MarkNoResult
	// MarkPause says that the call stopped to wait for an approval.
	MarkPause
	// MarkAsksWithin says that the tool itself asked for an approval. It returns
	// whatever the answer is, so its result shows no success.
	MarkAsksWithin
	// MarkWaits says that another fact with the same Rendezvous may be of this call.
	MarkWaits
	// MarkEndsPause says that the fact counts only if it follows a pause with its Rendezvous.
	MarkEndsPause
)

// Value is one field of a fact.
type Value struct {
	Field Field
	Flags Flag
	Text  string
}

// Flag is a set of remarks on a value.
type Flag uint8

// The flags.
const (
	FlagMasked Flag = 1 << iota
	FlagPseudonym
	FlagFingerprint
	// FlagInvalid stands for a value that did not fit and was left out.
	FlagInvalid
	// FlagOverflow stands for values past a limit; Text is how many there were in all.
	FlagOverflow
	// FlagResource is on a value from the resource, not from the span.
	FlagResource
	// FlagInferred is on a value that was not sent under its contract name. It
	// yields to one that was.
	FlagInferred
	// FlagUntrusted is on a value whose sender may not say this.
	FlagUntrusted
)

// Usable reports whether v holds a value that counts.
func (v *Value) Usable() bool { return v.Flags&(FlagInvalid|FlagOverflow|FlagUntrusted) == 0 }

// Find returns the first usable value of a field, or nil.
func (f *Fact) Find(field Field) *Value {
	for i := range f.Values {
		if v := &f.Values[i]; v.Field == field && v.Usable() {
			return v
		}
	}
	return nil
}

// Get returns the text of what Find returns, or "".
func (f *Fact) Get(field Field) string {
	if v := f.Find(field); v != nil {
		return v.Text
	}
	return ""
}

// Roles returns the groups in which the span itself says something.
func (f *Fact) Roles() (roles Role) {
	for i := range f.Values {
		if v := &f.Values[i]; v.Flags&FlagResource == 0 {
			roles |= specs[v.Field].Role
		}
	}
	return roles
}

// Inferred reports whether a dialect supplied the field.
func (f *Fact) Inferred(field Field) bool {
	return slices.ContainsFunc(f.Values, func(v Value) bool { return v.Field == field && v.Flags&FlagInferred != 0 })
}

// IsContext reports whether f speaks for its whole execution.
func (f *Fact) IsContext() bool { return f.Decision == "" && f.Call == "" && f.Request == "" }

// IsPlaced reports whether f is a framework's context that speaks only for the spans under it.
func (f *Fact) IsPlaced() bool {
	return f.Marks&MarkEnclosing != 0 && f.SpanID != [8]byte{} && f.IsContext()
}

// DecidesApproval reports whether f holds an approval that is no longer pending.
func (f *Fact) DecidesApproval() bool {
	decision := f.Get(ApprovalDecision)
	return decision != "" && decision != "pending"
}

// IsAmbient reports whether v is from an ordinary attribute of the resource.
func (v *Value) IsAmbient() bool {
	return v.Flags&(FlagResource|FlagInferred) == FlagResource|FlagInferred
}

// Items returns the items of a KindList value; never nil.
func Items(text string) []string {
	items := strings.Split(text, Separator)
	return items[:len(items)-1]
}
