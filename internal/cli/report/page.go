package report

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/spanseal/spanseal/internal/bundle"
	"github.com/spanseal/spanseal/internal/cli/story"
	"github.com/spanseal/spanseal/internal/query"
	"github.com/spanseal/spanseal/record"
)

// How many lines each part of the page shows.
const (
	shownByConcern = 5
	shownLines     = 8
	shownOmissions = 50
	shownMoments   = 100
	// openRows is the most rows that are open from the start.
	openRows = 3
)

// page is what the template shows.
type page struct {
	*Settings
	Period, Organizations string
	Query                 []string

	Actions, Complete, Violations, Unapproved, Unknown, Pending, Reviewed int
	CompleteShare                                                         string
	Median, P95, Longest                                                  time.Duration

	Policies, Approvals attestations

	Concerns, Unresolved []concern
	Findings             []counted
	Missing              part[counted]
	Omitted              part[bundle.Omission]
	Attached             part[string]

	Judged   *Verdict
	Chart    Chart
	Recorder Recorder

	Rows []row
	// Lines are the other actions, for a search to find.
	Lines []line
	// listed holds what each row says first, by event id.
	listed map[string]*story.Brief
	// Chosen counts the rows that meet the filter, and LeftOut the other actions that do.
	Chosen, LeftOut int
	// StoriesFirst says that this is a bundle of so few actions that figures would be in the way.
	StoriesFirst bool
}

// part is the beginning of a list.
type part[T any] struct {
	Shown []T
	More  int
}

func head[T any](all []T, n int) part[T] { return part[T]{all[:min(n, len(all))], max(0, len(all)-n)} }

type counted struct {
	Name, Class, Text string
	N                 int
}

func newPage(s *Settings, t *tally) *page {
	p := &page{
		Settings: s, Actions: t.actions, Complete: t.complete, Period: t.histogram.Period(),
		Violations: t.violations.total + t.violations.closed, Unapproved: t.findings[record.FindingCodeApprovalNotSeen], Unknown: t.unknown.total + t.unknown.closed, Pending: t.pending.total,
		Policies: t.policies, Approvals: t.approvals, listed: map[string]*story.Brief{}, Reviewed: t.closed,
		Attached: head(s.Artifacts, shownOmissions),
	}
	p.addScope(t)
	if s.Verdict != nil {
		p.Judged = NewVerdict(s.Verdict)
	}
	if t.actions > 0 {
		p.addFigures(t)
	}
	return p
}

func (p *page) addScope(t *tally) {
	names := head(commonest(t.organizations), 3)
	if p.Organizations = strings.Join(names.Shown, ", "); names.More > 0 {
		p.Organizations += " and others"
	}
	for _, term := range p.Filter.Terms() {
		p.Query = append(p.Query, term.Name+" "+strings.Join(term.Values, " or "))
	}
	if p.Bundle != nil {
		for name, values := range p.Bundle.Query {
			p.Query = append(p.Query, name+" "+strings.Join(values, " or "))
		}
		slices.Sort(p.Query)
		p.Omitted = head(p.Bundle.Omitted, shownOmissions)
	}
}

func (p *page) addFigures(t *tally) {
	p.CompleteShare = Share(t.complete, t.actions)
	slices.Sort(t.delays)
	quantile := func(q float64) time.Duration {
		if len(t.delays) == 0 {
			return 0
		}
		seconds := t.delays[int(math.Ceil(q*float64(len(t.delays))))-1]
		return time.Duration(min(float64(seconds)*1000, 1<<42)) * time.Millisecond
	}
	p.Median, p.P95, p.Longest = quantile(0.5), quantile(0.95), quantile(1)
	codes := commonest(t.findings)
	slices.SortStableFunc(codes, func(a, b record.FindingCode) int { return cmp.Compare(b.Severity(), a.Severity()) })
	for _, code := range codes {
		p.Findings = append(p.Findings, counted{string(code), story.Weigh(code), story.Explain(code), t.findings[code]})
	}
	var missing []counted
	for _, name := range commonest(t.missing) {
		missing = append(missing, counted{Text: name, N: t.missing[name]})
	}
	p.Missing = head(missing, shownLines)
}

// addRows lists the actions with flaws, whatever the filter, and then the chosen ones.
func (p *page) addRows(flawed, chosen []query.History) {
	for i, history := range slices.Concat(flawed, chosen) {
		if id := history.Latest.Claims.EventID; p.listed[id] == nil {
			s := Tell(&history, shownMoments)
			p.Rows, p.listed[id] = append(p.Rows, row{Told: s, Values: valuesOf(&history.Latest)}), &s.Brief
			for _, r := range s.Records {
				if p.Judged != nil {
					p.Judged.Links[r.EventID] = &Link{"#" + id, s.Action, s.Resource}
				}
			}
			if e := &history.Latest.Record.AuditEvent; i >= len(flawed) || e.EventType.IsAction() && p.Filter.Match(e) {
				p.Chosen++
			}
		}
	}
	for i := range p.Rows {
		p.Rows[i].Open = len(p.Rows) <= openRows
	}
	p.LeftOut = max(0, p.Actions-p.Chosen)
	p.StoriesFirst = p.Bundle != nil && len(p.Rows) > 0 && len(p.Rows) <= openRows && p.LeftOut == 0
}
