package assemble

import (
	"slices"

	"github.com/spanseal/spanseal/internal/fact"
	"github.com/spanseal/spanseal/record"
)

// witness is who tells of a call.
type witness struct{ sender, service string }

func witnessOf(f *fact.Fact) witness { return witness{f.Sender, f.Service} }

func (try *attempt) witnesses() map[witness]bool {
	all := map[witness]bool{}
	for _, f := range try.spans {
		all[witnessOf(f)] = true
	}
	return all
}

func meet(x, y map[witness]bool) bool {
	for w := range y {
		if x[w] {
			return true
		}
	}
	return false
}

// spanID names a span among all traces.
type spanID struct {
	trace [16]byte
	span  [8]byte
}

func isChild(f, of *fact.Fact) bool {
	return f.ParentID != [8]byte{} && f.ParentID == of.SpanID && f.TraceID == of.TraceID
}

func showsEffect(f *fact.Fact) bool {
	return f.Get(fact.EffectReceipt) != "" || f.Get(fact.EffectAfter) != ""
}

func states(f *fact.Fact, field fact.Field) bool { return f.Get(field) != "" && !f.Inferred(field) }

// showsEnd reports whether the producer itself states something that only a call that was tried has.
func showsEnd(f *fact.Fact) bool {
	return showsEffect(f) || states(f, fact.Result) || states(f, fact.CallStatus)
}

// reach orders statuses by how much they say may have happened.
type reach int

const (
	reachSilent reach = iota
	reachNotStarted
	reachFailed
	reachUnknown
	reachSucceeded
)

var reaches = map[record.CallStatus]reach{
	record.CallStatusNotStarted: reachNotStarted, record.CallStatusFailed: reachFailed,
	record.CallStatusUnknown: reachUnknown, record.CallStatusSucceeded: reachSucceeded,
}

// reachOf returns how far one span says that its call got.
func reachOf(f *fact.Fact) reach {
	if status := f.Get(fact.CallStatus); status != "" {
		return reaches[record.CallStatus(status)]
	}
	if f.Report == fact.ReportAttempt && f.Marks&fact.MarkSilent == 0 || showsEnd(f) {
		return reaches[shownStatus[f.Status]]
	}
	return reachSilent
}

// overrule sets aside the spans that say less happened than another witness
// shows. It returns the others.
func (b *builder) overrule(try *attempt) []*fact.Fact {
	spans := try.spans
	if !slices.ContainsFunc(spans, func(f *fact.Fact) bool { return witnessOf(f) != witnessOf(spans[0]) }) {
		return spans
	}
	for _, level := range [...]reach{reachSucceeded, reachUnknown, reachFailed} {
		denies := func(f *fact.Fact) bool { return reachOf(f) != reachSilent && reachOf(f) < level }
		stands, beyondDoubt := standing(spans, level, denies)
		if !stands || !beyondDoubt && level > reachFailed {
			continue
		}
		try.doubtful, try.overruled = !beyondDoubt, map[*fact.Fact]bool{}
		for _, f := range spans {
			if try.overruled[f] = denies(f); denies(f) && (reachOf(f) == reachNotStarted || level == reachSucceeded && reachOf(f) == reachFailed) {
				b.find(record.FindingCodeConflictingEvidence, fact.CallStatus.Spec().Path)
			}
		}
		return slices.DeleteFunc(slices.Clone(spans), denies)
	}
	return spans
}

// standing reports whether a span shows that the call reached the level, and
// neither its own witness nor its callee denies that. There is doubt if a span
// that denies it may be a callee, by way of spans that are not known here.
func standing(spans []*fact.Fact, level reach, denies func(*fact.Fact) bool) (stands, beyondDoubt bool) {
	first := slices.IndexFunc(spans, denies)
	if first < 0 {
		return false, false
	}
	parents := map[spanID][8]byte{}
	for _, f := range spans {
		if f.ParentID != [8]byte{} {
			parents[spanID{f.TraceID, f.SpanID}] = f.ParentID
		}
	}
	deniers, callers := map[witness]bool{}, map[spanID]bool{}
	for _, f := range spans {
		if !denies(f) {
			continue
		}
		deniers[witnessOf(f)] = true
		for id := (spanID{f.TraceID, f.SpanID}); id.span != [8]byte{} && !callers[id]; id.span = parents[id] {
			callers[id] = true
		}
	}
	for _, f := range spans {
		// A success needs more than the lack of an error, and shows no failure.
		shows := reachOf(f) == level && (level != reachSucceeded || showsEnd(f)) || level == reachFailed && reachOf(f) > level
		if !shows || deniers[witnessOf(f)] || callers[spanID{f.TraceID, f.SpanID}] && !showsEffect(f) {
			continue
		}
		// A caller may take an error for its result, but not a refusal.
		firm := showsEffect(f) || level == reachFailed && showsEnd(f)
		if stands = true; firm || !mayBeUnder(spans[first], f) {
			return true, true
		}
	}
	return stands, false
}

// mayBeUnder reports whether f can be what the caller called. A framework's span often gives its tool no parent to pass on.
func mayBeUnder(f, caller *fact.Fact) bool {
	linked := f.TraceID == caller.TraceID && f.ParentID != [8]byte{} && f.ParentID != caller.ParentID && !isChild(caller, f)
	return caller.Start <= f.Start && f.End <= caller.End && (linked || caller.Marks&fact.MarkInferred != 0)
}
