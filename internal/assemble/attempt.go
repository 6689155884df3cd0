package assemble

import (
	"cmp"
	"slices"
	"sort"
	"time"

	"github.com/spanseal/spanseal/internal/fact"
	"github.com/spanseal/spanseal/record"
)

// attempt is one try at a call, as one or more spans show it.
type attempt struct {
	// spans starts with the innermost.
	spans      []*fact.Fact
	start, end time.Time // zero if the span had no time
	status     record.CallStatus
	// arguments holds the fingerprints that its spans give.
	arguments []string
}

// attempts sorts the reports of one call into tries, in order. The tries are
// the most spans that do not overlap; a span around or beside one, such as the
// client's for the server's, joins the last that it overlaps.
func (b *builder) attempts(reports []*fact.Fact) []attempt {
	var spans, notes []*fact.Fact
	for _, f := range reports {
		switch f.Report {
		case fact.ReportAttempt:
			spans = append(spans, f)
		case fact.ReportNote:
			notes = append(notes, f)
		default:
		}
	}
	if len(spans) == 0 && len(notes) > 0 {
		spans, notes = notes[:1], notes[1:]
	}
	slices.SortStableFunc(spans, func(x, y *fact.Fact) int { return cmp.Or(cmp.Compare(x.End, y.End), cmp.Compare(y.Start, x.Start)) })
	var tries []attempt
	for _, f := range spans {
		if last := len(tries) - 1; last >= 0 && overlaps(tries[last].spans[0], f) {
			tries[last].spans = append(tries[last].spans, f)
		} else {
			tries = append(tries, attempt{spans: []*fact.Fact{f}})
		}
	}
	for _, f := range notes {
		i := max(0, sort.Search(len(tries), func(i int) bool { return tries[i].spans[0].Start > f.End })-1)
		tries[i].spans = append(tries[i].spans, f)
	}
	for i := range tries {
		b.settle(&tries[i])
	}
	return tries
}

// overlaps reports whether f, which ends no earlier than first, shares time with it.
func overlaps(first, f *fact.Fact) bool {
	return f.Start < first.End || f.Start == first.End && (first.Start == first.End || f.Start == f.End)
}

// settle gives an attempt its times, arguments and status.
func (b *builder) settle(try *attempt) {
	// An event inside a span says less of the time than the span does.
	timed := try.spans[max(0, slices.IndexFunc(try.spans, func(f *fact.Fact) bool { return f.Event == 0 }))]
	if timed.End != 0 {
		try.start, try.end = time.Unix(0, timed.Start), time.Unix(0, timed.End)
	}
	var stated record.CallStatus
	var inferredArguments []string
	for _, f := range try.spans {
		for i := range f.Values {
			v := &f.Values[i]
			guess := v.Flags&fact.FlagInferred != 0
			switch {
			case !v.Usable():
			case v.Field == fact.Arguments && guess:
				inferredArguments = append(inferredArguments, fingerprint(v.Text))
			case v.Field == fact.Arguments:
				try.arguments = append(try.arguments, fingerprint(v.Text))
			case v.Field == fact.CallStatus && !guess:
				stated = b.agree(stated, record.CallStatus(v.Text))
			}
		}
	}
	if len(try.arguments) == 0 {
		try.arguments = inferredArguments
	}
	// One span's refusal does not hide another's result or effect.
	for _, f := range try.spans {
		if stated != record.CallStatusNotStarted || f.Get(fact.CallStatus) != "" || f.Event != 0 || f.Status >= fact.StatusError {
			continue
		}
		effect := f.Get(fact.EffectReceipt) != "" || f.Get(fact.EffectAfter) != ""
		if effect || f.Get(fact.Result) != "" && !f.Inferred(fact.Result) {
			b.find(record.FindingCodeConflictingEvidence, fact.CallStatus.Spec().Path)
		}
		if effect {
			stated = record.CallStatusUnknown
		}
	}
	if try.status = stated; stated == "" {
		try.status = shown(try.spans)
	}
}

// shown returns the status of an attempt for which no producer stated one.
func shown(spans []*fact.Fact) (status record.CallStatus) {
	var ran, refused bool
	for _, f := range spans {
		silent := f.Marks&fact.MarkSilent != 0
		ran = ran || f.Report == fact.ReportAttempt && !silent
		switch inferred := record.CallStatus(f.Get(fact.CallStatus)); {
		case inferred == record.CallStatusNotStarted && f.Report == fact.ReportNote:
			refused = true
		case inferred != "":
			status = doubt(status, inferred)
		case !silent && (f.Report == fact.ReportAttempt || status == ""):
			status = doubt(status, shownStatus[f.Status])
		}
	}
	// A remark that a call was refused never hides a span which shows it running.
	if refused && !ran {
		return record.CallStatusNotStarted
	}
	return cmp.Or(status, record.CallStatusUnknown)
}

var shownStatus = [...]record.CallStatus{
	fact.StatusUnset: record.CallStatusSucceeded, fact.StatusOK: record.CallStatusSucceeded,
	fact.StatusError: record.CallStatusFailed, fact.StatusInterrupted: record.CallStatusUnknown,
}

// doubt joins what an inner and an outer span show. A caller often ends well
// after a failure, but its error after a success leaves the result open.
func doubt(inner, outer record.CallStatus) record.CallStatus {
	if inner == record.CallStatusSucceeded && outer != inner {
		return record.CallStatusUnknown
	}
	return cmp.Or(inner, outer)
}

// agree joins two statuses that producers stated for one attempt.
func (b *builder) agree(x, y record.CallStatus) record.CallStatus {
	switch {
	case x == "" || x == y || x == record.CallStatusUnknown:
		return y
	case y == record.CallStatusUnknown:
		return x
	}
	b.find(record.FindingCodeConflictingEvidence, fact.CallStatus.Spec().Path)
	return record.CallStatusUnknown
}
