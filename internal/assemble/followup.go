package assemble

import (
	"cmp"
	"slices"
	"sort"
	"time"

	"github.com/spanseal/spanseal/internal/fact"
	"github.com/spanseal/spanseal/record"
)

// look is what was learnt of an attempt afterwards.
type look struct {
	readBack   record.ReadBack
	matches    bool
	reconciled record.CallStatus
}

// settles returns the status of an attempt that ended as given, in the light of the look.
func (l *look) settles(status record.CallStatus) record.CallStatus {
	if status == record.CallStatusUnknown && l.reconciled == "" && l.matches {
		return record.CallStatusSucceeded
	} else if status == record.CallStatusUnknown {
		return cmp.Or(l.reconciled, status)
	}
	return status
}

// followUps gives each read-back and reconciliation to the last attempt that
// began before it. It settles the earlier attempts, and returns the look at the last.
func (b *builder) followUps(reports []*fact.Fact, tries []attempt) look {
	var facts []*fact.Fact
	for _, f := range reports {
		if f.Roles()&fact.RoleFollowUp != 0 {
			facts = append(facts, f)
		}
	}
	if len(facts) == 0 {
		return look{}
	}
	slices.SortStableFunc(facts, func(x, y *fact.Fact) int { return observedAt(x).Compare(observedAt(y)) })
	last := max(len(tries)-1, 0)
	after := make([][]*fact.Fact, last+1)
	for _, f := range facts {
		at := observedAt(f)
		i := sort.Search(len(tries), func(i int) bool { return tries[i].start.After(at) }) - 1
		if i >= 0 || len(tries) == 0 || f.End == 0 || !b.after(tries[0].start, at) {
			after[max(i, 0)] = append(after[max(i, 0)], f)
		}
	}
	// What is expected is often said once, by the call.
	var expected *fact.Value
	if i := slices.IndexFunc(facts, func(f *fact.Fact) bool { return f.Get(fact.Expected) != "" }); i >= 0 {
		expected = facts[i].Find(fact.Expected)
	}
	for i := range last {
		if len(after[i]) > 0 {
			l := (&builder{settings: b.settings}).look(after[i], expected)
			tries[i].status = l.settles(tries[i].status)
		}
	}
	return b.look(after[last], expected)
}

// look reads the follow-ups of one attempt, oldest first. The latest read-back
// stands alone: what was seen at different times is never mixed.
func (b *builder) look(facts []*fact.Fact, expected *fact.Value) (l look) {
	var latest *fact.Fact
	for _, f := range facts {
		status := record.CallStatus(f.Get(fact.Reconciled))
		if differ(string(status), string(l.reconciled)) {
			b.find(record.FindingCodeConflictingEvidence, fact.Reconciled.Spec().Path)
		}
		l.reconciled, expected = cmp.Or(status, l.reconciled), cmp.Or(f.Find(fact.Expected), expected)
		if slices.ContainsFunc(f.Values, func(v fact.Value) bool {
			return v.Usable() && v.Field.Spec().Role == fact.RoleFollowUp && v.Field != fact.Expected && v.Field != fact.Reconciled
		}) {
			latest = f
		}
	}
	s := merger{b: b}
	if expected != nil {
		s.offer(expected, rankOwn)
	}
	if latest != nil {
		s.offerAll(latest, fact.RoleFollowUp, rankContext)
	}
	l.readBack = record.ReadBack{
		ExpectedDigest: s.text(fact.Expected), ObservedDigest: s.text(fact.Observed), State: s.parameters(fact.ObservedState),
		ObservedAt: s.text(fact.ObservedAt), Limitation: s.text(fact.Limitation),
	}
	if l.readBack.ObservedAt == "" && latest != nil {
		l.readBack.ObservedAt = endTime(latest)
	}
	observed := fingerprint(s.raw(fact.Observed))
	l.matches = observed != "" && observed == fingerprint(s.raw(fact.Expected))
	return l
}

func observedAt(f *fact.Fact) time.Time {
	if text := f.Get(fact.ObservedAt); text != "" {
		at, _ := record.ParseTime(text) // reading made it
		return at
	}
	return time.Unix(0, f.End)
}
