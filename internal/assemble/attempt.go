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
	// began is the latest start among its spans, which no further span can move back.
	began  time.Time
	status record.CallStatus
	// overruled are the spans whose word on its end does not count.
	overruled map[*fact.Fact]bool
	// doubtful says that a span which may be its callee refused it.
	doubtful bool
	// asked says that the tool may have done no more than hear that its request was refused.
	asked bool
	// arguments holds the fingerprints that its spans give.
	arguments []string
	catalog   cataloged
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
	heard, guessed := b.overrule(try), b.allGuessed(try.spans)
	try.began = try.start
	var stated record.CallStatus
	var inferredArguments []string
	for _, f := range try.spans {
		// What may be another action's span must not make this one's a violation.
		certain := guessed || !b.guessed[f]
		if start := time.Unix(0, f.Start); certain && f.Report == fact.ReportAttempt && f.Event == 0 && f.End != 0 && start.After(try.began) {
			try.began = start
		}
		for i := range f.Values {
			v := &f.Values[i]
			guess := v.Flags&fact.FlagInferred != 0
			switch {
			case !v.Usable(), v.Field == fact.Arguments && !certain:
			case v.Field == fact.Arguments && guess:
				inferredArguments = append(inferredArguments, fingerprint(v.Text))
			case v.Field == fact.Arguments:
				try.arguments = append(try.arguments, fingerprint(v.Text))
			case v.Field == fact.CallStatus && !guess && !try.overruled[f]:
				stated = b.agree(stated, record.CallStatus(v.Text))
			}
		}
	}
	if len(try.arguments) == 0 {
		try.arguments = inferredArguments
	}
	// A witness's own refusal does not hide its result or effect.
	var refusers map[witness]bool
	if stated == record.CallStatusNotStarted {
		refusers = map[witness]bool{}
		for _, f := range heard {
			refusers[witnessOf(f)] = refusers[witnessOf(f)] || reachOf(f) == reachNotStarted
		}
	}
	for _, f := range heard {
		if stated != record.CallStatusNotStarted || !refusers[witnessOf(f)] || f.Get(fact.CallStatus) != "" || f.Event != 0 || f.Status >= fact.StatusError {
			continue
		}
		effect := showsEffect(f)
		if effect || states(f, fact.Result) {
			b.find(record.FindingCodeConflictingEvidence, fact.CallStatus.Spec().Path)
		}
		if effect {
			stated = record.CallStatusUnknown
		}
	}
	if try.status = stated; stated == "" {
		try.status = shown(heard)
	}
	try.asked = slices.ContainsFunc(try.spans, func(f *fact.Fact) bool { return b.asking[witnessOf(f)] }) &&
		!slices.ContainsFunc(try.spans, func(f *fact.Fact) bool {
			return showsEnd(f) || f.Report == fact.ReportAttempt && f.Marks&fact.MarkNested == 0
		})
	if (try.doubtful || try.asked) && try.status == record.CallStatusSucceeded {
		try.status = record.CallStatusUnknown
	}
	if try.catalog = readCatalog(try.spans, fact.Arguments); try.catalog.Rules&fact.RuleFailed != 0 && try.status == record.CallStatusSucceeded {
		try.status = record.CallStatusFailed
	}
}

// basis says what a success or an unknown status rests on, unless a producer stated it.
func (try *attempt) basis() record.StatusBasis {
	some := func(holds func(*fact.Fact) bool) bool {
		return slices.ContainsFunc(try.spans, func(f *fact.Fact) bool { return !try.overruled[f] && holds(f) })
	}
	switch try.status {
	case record.CallStatusSucceeded:
		switch {
		case some(func(f *fact.Fact) bool { return showsEnd(f) || states(f, fact.ProviderStatus) }):
			return ""
		case some(func(f *fact.Fact) bool {
			return f.Get(fact.Result) != "" || f.Marks&(fact.MarkInferred|fact.MarkSilent|fact.MarkNoResult) == fact.MarkInferred
		}):
			return record.StatusBasisFrameworkReported
		}
		return record.StatusBasisNoErrorReported
	case record.CallStatusUnknown:
		switch {
		case try.doubtful, some(func(f *fact.Fact) bool { return states(f, fact.CallStatus) }):
			return ""
		case some(func(f *fact.Fact) bool {
			return f.Report != fact.ReportNote && f.Status >= fact.StatusError || showsError(f) && reachOf(f) != reachNotStarted
		}):
			return record.StatusBasisInterrupted
		case !some(func(f *fact.Fact) bool { return f.Marks&fact.MarkNested == 0 }):
			return record.StatusBasisNotShown
		}
	default:
	}
	return ""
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
		case f.Marks&fact.MarkNoResult != 0 && f.Status < fact.StatusError:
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
