package fact

import (
	"bytes"
	"cmp"
	"slices"
	"strings"
)

// Compare orders facts by time. It is 0 only for copies that say the same.
func Compare(a, b *Fact) int {
	if c := cmp.Or(cmp.Compare(a.Start, b.Start), cmp.Compare(a.End, b.End)); c != 0 {
		return c
	}
	if c := cmp.Or(bytes.Compare(a.SpanID[:], b.SpanID[:]), cmp.Compare(a.Event, b.Event)); c != 0 {
		return c
	}
	return cmp.Or(bytes.Compare(a.appendContent(nil, isAdded), b.appendContent(nil, isAdded)),
		strings.Compare(a.Get(Rendezvous), b.Get(Rendezvous)))
}

// Distinct sorts facts by time and drops repeats. The copy that came first stays,
// so a resend is never late.
func Distinct(facts []*Fact) []*Fact {
	slices.SortFunc(facts, func(a, b *Fact) int {
		return cmp.Or(Compare(a, b), CompareArrival(a, b))
	})
	return slices.CompactFunc(facts, func(a, b *Fact) bool { return Compare(a, b) == 0 })
}

// CompareArrival orders the copies of a span, the one that counts first.
func CompareArrival(a, b *Fact) int {
	return cmp.Or(cmp.Compare(a.Marks&MarkLate, b.Marks&MarkLate), cmp.Compare(a.Arrived, b.Arrived))
}

// AppendIdentity appends what all copies of f's span share, whenever they were
// sent and whichever release read them. Releases read a framework's span
// differently, so that goes by its ids. A stated answer goes by its content,
// as the state remembers it by that.
func (f *Fact) AppendIdentity(b []byte) []byte {
	switch {
	case f.Marks&MarkNested == 0, f.DecidesApproval() && !f.Inferred(ApprovalDecision):
		return f.appendContent(b, isAdded)
	case f.Event == 0 && f.SpanID != [8]byte{} && f.Marks&MarkQuoted == 0 && (f.Report == ReportAttempt || f.Marks&MarkPause != 0):
		ids := Fact{Organization: f.Organization, Service: f.Service, Sender: f.Sender, TraceID: f.TraceID, SpanID: f.SpanID, Start: f.Start, End: f.End}
		return ids.Append(b)
	}
	// Log records share their span, and a span may quote many calls.
	return f.appendContent(b, func(v Value) bool {
		return isAdded(v) || v.Flags&FlagInferred != 0 && (specs[v.Field].Shared || v.Field == CallStatus)
	})
}

func (f *Fact) appendContent(b []byte, leaveOut func(Value) bool) []byte {
	same := *f
	same.Marks &^= MarkLate | MarkDefaultOrganization | MarkNoResult | MarkAsksWithin | MarkWaits
	if !f.IsContext() && slices.ContainsFunc(f.Values, leaveOut) {
		same.Values = slices.DeleteFunc(slices.Clone(f.Values), leaveOut)
	}
	return same.Append(b)
}

// isAdded reports whether facts stored for schema 1.0.0 lack v.
func isAdded(v Value) bool { return v.Field > ArtifactDigest || v.IsAmbient() }
