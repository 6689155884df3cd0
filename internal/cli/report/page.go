package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/spanseal/spanseal/internal/bundle"
	"github.com/spanseal/spanseal/internal/cli/story"
	"github.com/spanseal/spanseal/internal/query"
	"github.com/spanseal/spanseal/record"
	"github.com/spanseal/spanseal/verify"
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

	Actions, Complete, Violations, Unapproved, Unknown, Pending int
	CompleteShare                                               string
	Median, P95, Longest                                        time.Duration

	Policies, Approvals attestations

	Concerns, Unresolved []concern
	Chart                chart
	Legend               []counted
	Findings             []counted
	Missing              part[counted]
	Removals             part[verify.Omission]
	Removed              int64
	Failures             part[verify.Failure]
	Omitted              part[bundle.Omission]
	Attached             part[string]

	// RecorderSince is zero if no checkpoint tells of a recorder.
	RecorderSince time.Time
	Outages       part[outage]
	Down          time.Duration
	// Clipped says that the outages are cut to the filter's times.
	Clipped bool
	outages []outage

	Rows []row
	// listed holds what each row says first, by event id.
	listed map[string]*story.Brief
	// RowOf holds the same by the id of any record that the row tells.
	RowOf map[string]*story.Brief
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

type row struct {
	story.Story
	Moments part[story.Moment]
	Open    bool
}

func newPage(s *Settings, t *tally) *page {
	p := &page{
		Settings: s, Actions: t.actions, Complete: t.complete, Period: periodOf(t),
		Violations: t.violations.total, Unapproved: t.findings[record.FindingCodeApprovalNotSeen], Unknown: t.unknown.total, Pending: t.pending.total,
		Policies: t.policies, Approvals: t.approvals, listed: map[string]*story.Brief{}, RowOf: map[string]*story.Brief{},
		Attached: head(s.Artifacts, shownOmissions),
	}
	p.addScope(t)
	if s.Verdict != nil {
		p.Failures = head(s.Verdict.Failures, shownLines)
		p.Failures.More = int(s.Verdict.FailureCount) - len(p.Failures.Shown)
		newest := slices.Clone(s.Verdict.Omissions)
		slices.Reverse(newest)
		p.Removals = head(newest, shownLines)
		for _, removal := range newest {
			p.Removed += removal.Removed
		}
	}
	if t.actions > 0 {
		p.addFigures(t)
	}
	return p
}

func periodOf(t *tally) string {
	const date = "2 January 2006"
	switch from, to := t.first.Format(date), t.last.Format(date); {
	case t.actions == 0:
		return ""
	case from == to:
		return to
	case t.first.Year() == t.last.Year():
		return t.first.Format("2 January") + " to " + to
	default:
		return from + " to " + to
	}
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
	// Rounding down keeps 100% for when nothing lacks.
	p.CompleteShare = fmt.Sprintf("%g%%", float64(1000*t.complete/t.actions)/10)
	slices.Sort(t.delays)
	quantile := func(q float64) time.Duration {
		if len(t.delays) == 0 {
			return 0
		}
		seconds := t.delays[int(math.Ceil(q*float64(len(t.delays))))-1]
		return time.Duration(min(float64(seconds)*1000, 1<<42)) * time.Millisecond
	}
	p.Median, p.P95, p.Longest = quantile(0.5), quantile(0.95), quantile(1)
	for i, outcome := range slices.Backward(outcomes[:]) {
		if t.byOutcome[i] > 0 || outcome != query.OutcomeChanged && outcome != query.OutcomeUntrusted {
			p.Legend = append(p.Legend, counted{Name: outcome, N: t.byOutcome[i]})
		}
	}
	codes := commonest(t.findings)
	slices.SortStableFunc(codes, func(a, b record.FindingCode) int { return cmp.Compare(b.Severity(), a.Severity()) })
	for _, code := range codes {
		p.Findings = append(p.Findings, counted{string(code), story.Weigh(code), story.Explain(code), t.findings[code]})
	}
	var missing []counted
	for _, path := range commonest(t.missing) {
		missing = append(missing, counted{Name: path, N: t.missing[path]})
	}
	p.Missing = head(missing, shownLines)
}

func (p *page) addRecorder(periods []period) {
	if len(periods) > 0 {
		p.RecorderSince = periods[0].from
	}
	since, until := p.Filter.Since, p.Filter.Until
	p.Clipped = !since.IsZero() || !until.IsZero()
	for _, o := range outagesOf(periods, p.Now) {
		if o.From.Before(since) {
			o.From = since
		}
		if !until.IsZero() && o.To.After(until) {
			o.To, o.Open = until, false
		}
		if o.Length() > 0 {
			p.outages, p.Down = append(p.outages, o), p.Down+o.Length()
		}
	}
	slices.SortStableFunc(p.outages, func(a, b outage) int { return cmp.Compare(b.Length(), a.Length()) })
	p.Outages = head(p.outages, shownLines)
}

// addRows lists the actions with flaws, whatever the filter, and then the chosen ones.
func (p *page) addRows(flawed, chosen []query.History) {
	for i, history := range slices.Concat(flawed, chosen) {
		if id := history.Latest.Claims.EventID; p.listed[id] == nil {
			s := story.Tell(&history)
			p.Rows, p.listed[id] = append(p.Rows, row{Story: s, Moments: head(s.Timeline, shownMoments)}), &s.Brief
			for _, r := range s.Records {
				p.RowOf[r.EventID] = &s.Brief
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
