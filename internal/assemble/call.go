package assemble

import (
	"slices"
	"strconv"

	"github.com/spanseal/spanseal/internal/fact"
	"github.com/spanseal/spanseal/record"
)

// call is what the action's verdict needs to know of one call.
type call struct {
	id, tool string
	// index is its place in tool_calls, or -1 if it is not listed there.
	index  int
	ran    []attempt
	status record.CallStatus
	// cataloged says that an entry of the catalog matched it.
	cataloged bool
}

func (c *call) path() string {
	if c.index < 0 {
		return "tool_calls"
	}
	return "tool_calls[" + strconv.Itoa(c.index) + "]"
}

// calls lists the calls of the action's first spans in the event, and returns all.
func (b *builder) calls(e *record.Event, a Action) []call {
	type reports struct {
		facts []*fact.Fact
		shown bool
	}
	var all []reports
	index := map[string]int{}
	for i, m := range a.Members {
		if m.Report == fact.ReportNone {
			continue
		}
		at, known := index[m.Call]
		if !known {
			at, all = len(all), append(all, reports{shown: i < fact.MaxSpans})
			index[m.Call] = at
		}
		all[at].facts = append(all[at].facts, m.Fact)
	}
	e.ToolCalls = []record.Call{}
	calls := make([]call, len(all))
	for i, r := range all {
		calls[i] = b.call(e, r.facts, r.shown)
	}
	return calls
}

func (b *builder) call(e *record.Event, reports []*fact.Fact, shown bool) call {
	c := call{id: reports[0].Call, index: -1, status: record.CallStatusNotStarted}
	var refused []attempt
	for _, try := range b.attempts(reports) {
		c.cataloged = c.cataloged || try.catalog.matched()
		if try.status == record.CallStatusNotStarted {
			refused = append(refused, try)
		} else {
			c.ran = append(c.ran, try)
		}
	}
	if shown && reports[0].Marks&fact.MarkSpanAsCall != 0 {
		b.standIns = append(b.standIns, fact.CallID.Spec().Path)
	}
	look := b.followUps(reports, c.ran)
	if len(refused) > 0 {
		entry := b.describe(c.id, refused)
		if len(c.ran) == 0 {
			entry.ReadBack, entry.ReconciledStatus = look.readBack, look.reconciled
		}
		if shown {
			e.RefusedCalls = append(e.RefusedCalls, entry)
		}
		if len(c.ran) == 0 && look.reconciled != record.CallStatusSucceeded {
			return c
		}
	}

	if shown {
		c.index = len(e.ToolCalls)
	}
	entry := b.describe(c.id, c.ran)
	c.tool = entry.Tool
	b.conclude(&entry, &c, look)
	if shown {
		e.ToolCalls = append(e.ToolCalls, entry)
	}
	return c
}

// conclude settles a call's status by what was learnt afterwards.
func (b *builder) conclude(entry *record.Call, c *call, l look) {
	entry.ReadBack, entry.ReconciledStatus = l.readBack, l.reconciled
	if len(c.ran) == 0 {
		// Only a look at its result arrived. That alone does not show that it ran.
		b.find(record.FindingCodeCallsMissing, c.path())
		if entry.ReconciledStatus != "" {
			c.ran = []attempt{{}}
		}
	}
	if len(c.ran) > 0 {
		status := l.settles(entry.Status)
		if status != entry.Status || l.matches || l.reconciled != "" {
			entry.Status, entry.StatusBasis = status, ""
		}
	}
	if differ(string(l.reconciled), string(entry.Status)) {
		b.find(record.FindingCodeConflictingEvidence, fact.Reconciled.Spec().Path)
	}
	switch {
	case l.matches:
		entry.Confirmation = record.ConfirmationVerified
	case entry.Status == record.CallStatusSucceeded:
		entry.Confirmation = record.ConfirmationAccepted
	case entry.Status == record.CallStatusFailed:
		entry.Confirmation = record.ConfirmationRequested
	default:
		entry.Confirmation = record.ConfirmationUnknown
	}
	if !l.matches && entry.ReadBack.ExpectedDigest != "" && entry.ReadBack.ObservedDigest != "" {
		b.find(record.FindingCodeStateMismatch, c.path()+".read_back")
	}
	for i := 1; i < len(c.ran); i++ {
		key := c.ran[i].value(fact.IdempotencyKey)
		if c.ran[i-1].status == record.CallStatusUnknown && !mayBePause(c.ran[i-1].spans[0]) && (key == "" || key != c.ran[i-1].value(fact.IdempotencyKey)) {
			b.find(record.FindingCodeRetriedWhileUnknown, c.path())
		}
	}
	c.status = entry.Status
}

// value returns the fingerprint that the attempt's spans give for a secret field.
func (try *attempt) value(field fact.Field) string {
	for _, f := range try.spans {
		if text := f.Get(field); text != "" {
			return fingerprint(text)
		}
	}
	return ""
}

// describe makes a call's entry from its attempts. How it ended is one
// attempt's word alone; what was called may come from another.
func (b *builder) describe(id string, tries []attempt) record.Call {
	entry := record.Call{CallID: id, Attempts: int64(len(tries)), Status: record.CallStatusUnknown}
	s, last := merger{b: b}, lastWord(tries)
	for i, try := range tries {
		if i == 0 || i <= last && (entry.Status != record.CallStatusUnknown || try.status != record.CallStatusFailed) {
			entry.Status, entry.StatusBasis = try.status, try.basis()
		}
		if i > 0 && differ(try.value(fact.Arguments), tries[i-1].value(fact.Arguments)) {
			b.find(record.FindingCodeValuesDiffer, fact.Arguments.Spec().Path)
		}
		r := rank(min(max(last-i, i-last), fact.MaxSpans))
		for _, f := range try.spans {
			overruled := try.overruled[f] || try.status != record.CallStatusNotStarted && f.Get(fact.CallStatus) == string(record.CallStatusNotStarted)
			for j := range f.Values {
				v := &f.Values[j]
				ending := v.Field == fact.Result || v.Field == fact.ErrorCode || v.Field == fact.ProviderStatus
				penalty := inferredPenalty(v)
				if v.Field == fact.Tool && f.Marks&fact.MarkInferred == 0 {
					penalty *= 2 // a span's name says less than a framework's name for the tool
				}
				if v.Usable() && v.Field.Spec().Role == fact.RoleCall && (r == 0 && !overruled || !ending) {
					s.offer(v, r+penalty)
				}
			}
			b.addEffect(&entry, f)
		}
		if try.status != record.CallStatusNotStarted {
			b.addReceipt(&entry, &try.catalog)
		}
	}
	// Two spans of a call seldom have one name, or put its end in the same words, and neither is a statement.
	for _, field := range [...]fact.Field{fact.Tool, fact.ErrorCode, fact.Result} {
		if v := s.values[field]; v != nil && v.Flags&fact.FlagInferred != 0 {
			s.disputed[field] = false
		}
	}
	if len(tries) > 0 {
		entry.Resource, entry.Amount = s.takeCatalog(tries[last].catalog, fact.CallParameters)
	}
	entry.Tool, entry.ToolVersion = s.text(fact.Tool), s.text(fact.ToolVersion)
	entry.ArgumentsDigest, entry.Parameters = s.text(fact.Arguments), s.parameters(fact.CallParameters)
	entry.ResultDigest, entry.IdempotencyKeyDigest = s.text(fact.Result), s.text(fact.IdempotencyKey)
	entry.ErrorCode, entry.ProviderStatus = s.text(fact.ErrorCode), s.text(fact.ProviderStatus)
	if len(tries) > 0 && !tries[0].start.IsZero() {
		entry.StartedAt, entry.EndedAt = record.Time(tries[0].start), record.Time(tries[len(tries)-1].end)
	}
	return entry
}

// lastWord returns the index of the last attempt, but that only its own witness can follow a success with less.
func lastWord(tries []attempt) (last int) {
	var witnesses map[witness]bool // of tries[last], once needed
	for i := 1; i < len(tries); i++ {
		if tries[last].status == record.CallStatusSucceeded && tries[i].status != record.CallStatusSucceeded {
			if witnesses == nil {
				witnesses = tries[last].witnesses()
			}
			if !meet(witnesses, tries[i].witnesses()) {
				continue
			}
		}
		last, witnesses = i, nil
	}
	return last
}

// addEffect stops at as many effects as a record lists spans; the lineage has the finding.
func (b *builder) addEffect(entry *record.Call, f *fact.Fact) {
	effect := record.Effect{
		System: b.field(f, fact.EffectSystem), ReceiptRef: b.field(f, fact.EffectReceipt),
		BeforeDigest: b.field(f, fact.EffectBefore), AfterDigest: b.field(f, fact.EffectAfter),
	}
	if !effect.IsZero() && len(entry.DownstreamEffects) < fact.MaxSpans && !slices.Contains(entry.DownstreamEffects, effect) {
		entry.DownstreamEffects = append(entry.DownstreamEffects, effect)
	}
}
