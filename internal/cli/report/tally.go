package report

import (
	"bytes"
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/spanseal/spanseal/internal/cli/story"
	"github.com/spanseal/spanseal/internal/ledger"
	"github.com/spanseal/spanseal/internal/query"
	"github.com/spanseal/spanseal/record"
)

// outcomes are those of actions, gravest first.
var outcomes = [...]string{
	query.OutcomeChanged, query.OutcomeUntrusted, "violation", "incomplete", query.OutcomeUnknown, "pending", "denied", "observed", "completed",
}

// counts has a number for each of outcomes.
type counts [len(outcomes)]int

// How many actions the page lists, and how much of their records' text it holds.
const (
	listedByConcern = 100
	listedRecent    = 300
	shortlistBytes  = 2 << 20
	// maxNames bounds the organizations and missing fields that are counted.
	maxNames = 1000
)

// tally sums up actions in one pass, in four bytes each.
type tally struct {
	// isRight is set for a tally that is made during a verification. If it says no, the actions must be read again.
	isRight func() bool

	actions, complete int
	histogram         Histogram
	// reviewed holds the records that a review names, and closed counts the actions among them.
	reviewed query.Set
	closed   int

	keepsLines bool
	lines      []line
	lineBytes  int

	// delays are the seconds from each action's last step to its record.
	delays        []float32
	findings      map[record.FindingCode]int
	missing       map[string]int
	organizations map[string]int

	policies, approvals attestations
	// marks holds the outcome of each action with a flaw in any of its records, by its latest event id.
	marks map[string]string

	violations, unknown, pending, recent shortlist
	// byFinding has a list for each of attentionCodes.
	byFinding map[record.FindingCode]*shortlist
}

// attestations counts the actions that have a kind of decision.
type attestations struct{ All, SelfReported int }

func (a *attestations) add(by record.Attestation) {
	if by != "" {
		a.All++
	}
	if by == record.AttestationSelfReported {
		a.SelfReported++
	}
}

// attentionCodes returns the findings that need attention and make no violation, gravest first.
func attentionCodes() []record.FindingCode {
	first := []record.FindingCode{record.FindingCodeViolationWithdrawn, record.FindingCodeApprovalNotSeen}
	return append(first, slices.DeleteFunc(record.FindingCodeValues(), func(c record.FindingCode) bool {
		return !c.NeedsAttention() || c.Severity() == record.SeverityViolation || slices.Contains(first, c)
	})...)
}

func newTally(flawed []query.History) *tally {
	marks := map[string]string{}
	for i := range flawed {
		marks[flawed[i].Latest.Claims.EventID] = query.OutcomeOf(&flawed[i].Flaws()[0])
	}
	newest, oldest := shortlist{limit: listedByConcern, order: -1}, shortlist{limit: listedByConcern, order: 1}
	byFinding := map[record.FindingCode]*shortlist{}
	for _, code := range attentionCodes() {
		byFinding[code] = new(newest)
	}
	return &tally{
		findings: map[record.FindingCode]int{}, missing: map[string]int{}, organizations: map[string]int{},
		violations: newest, marks: marks, byFinding: byFinding, unknown: oldest, pending: oldest, recent: shortlist{limit: listedRecent, order: -1},
	}
}

func (t *tally) add(entry *ledger.Entry) {
	e := &entry.Record.AuditEvent
	if !e.EventType.IsAction() {
		return
	}
	t.actions++
	at, closed := e.Occurred(), t.reviewed.Has(ledger.KeyOf(e.EventID))
	t.histogram.Add(at, cmp.Or(t.marks[e.EventID], query.OutcomeOf(entry)))
	t.addLine(entry)
	t.recent.add(entry, at)
	if entry.Flaw != "" {
		return // Nothing else that it says can be counted.
	}
	if closed {
		t.closed++
	}
	t.policies.add(e.PolicyAttestation())
	t.approvals.add(e.ApprovalAttestation(&e.Approval))
	t.delays = append(t.delays, float32(delay(e, at).Seconds()))
	if query.Complete(e) {
		t.complete++
	}
	for i, f := range e.Findings {
		if i == 0 || e.Findings[i-1].Code != f.Code {
			t.findings[f.Code]++
			if list := t.byFinding[f.Code]; list != nil {
				list.addIf(true, closed, entry, at)
			}
		}
	}
	for _, field := range story.Fields(e.Missing) {
		countNames(t.missing, field.Title())
	}
	countNames(t.organizations, e.Scope.OrganizationRef)

	t.violations.addIf(e.EventType == record.EventTypeActionViolation, closed, entry, at)
	t.pending.addIf(e.EventType == record.EventTypeActionPending, false, entry, at)
	t.unknown.addIf(e.ResultUnknown() || e.Execution.Status == record.ExecutionStatusUnknown && !e.ResultNotShown(), closed, entry, at)
}

// delay is the time from an action's last step to its record. The wait for a
// reviewer is so no part of it.
func delay(e *record.Event, end time.Time) time.Duration {
	for i := range e.Lineage.Steps {
		if at, _ := record.ParseTime(e.Lineage.Steps[i].EndedAt); at.After(end) {
			end = at
		}
	}
	recorded, _ := record.ParseTime(e.RecordedAt)
	return max(0, recorded.Sub(end))
}

func countNames(counted map[string]int, names ...string) {
	for _, name := range names {
		if name != "" && (len(counted) < maxNames || counted[name] > 0) {
			counted[name]++
		}
	}
}

// commonest returns the keys with the highest count first.
func commonest[K ~string](counted map[K]int) []K {
	return slices.SortedFunc(maps.Keys(counted), func(a, b K) int { return cmp.Or(cmp.Compare(counted[b], counted[a]), cmp.Compare(a, b)) })
}

// shortlist counts actions, and keeps the newest or the oldest.
type shortlist struct {
	limit int
	// order is 1 for the oldest first, and -1 for the newest.
	order        int
	total, bytes int
	// closed counts those that a review has taken off the list.
	closed int
	kept   []dated
}

type dated struct {
	at    time.Time
	entry *ledger.Entry
}

func (s *shortlist) addIf(belongs, closed bool, entry *ledger.Entry, at time.Time) {
	if belongs && closed {
		s.closed++
	} else if belongs {
		s.add(entry, at)
	}
}

func (s *shortlist) add(entry *ledger.Entry, at time.Time) {
	own := *entry
	own.Bytes = bytes.Clone(own.Bytes) // or it would keep its segment in memory
	s.total, s.bytes, s.kept = s.total+1, s.bytes+len(own.Bytes), append(s.kept, dated{at, &own})
	if len(s.kept) >= 2*s.limit || s.bytes >= 2*shortlistBytes {
		s.trim()
	}
}

// trim sorts the list and cuts it to its limits.
func (s *shortlist) trim() []dated {
	slices.SortFunc(s.kept, func(a, b dated) int {
		return s.order * cmp.Or(a.at.Compare(b.at), cmp.Compare(a.entry.Claims.EventID, b.entry.Claims.EventID))
	})
	n := 0
	for s.bytes = 0; n < min(len(s.kept), s.limit) && s.bytes < shortlistBytes; n++ {
		s.bytes += len(s.kept[n].entry.Bytes)
	}
	s.kept = slices.Delete(s.kept, n, len(s.kept))
	return s.kept
}
