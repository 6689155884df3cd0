package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/spanseal/spanseal/internal/bundle"
	"github.com/spanseal/spanseal/internal/desk"
	"github.com/spanseal/spanseal/internal/desk/story"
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

	Rows    []row
	LeftOut int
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

// concern is a kind of action that someone should look at.
type concern struct {
	Title, Class, Flags string
	Total               int
	part[story.Brief]
}

type row struct {
	story.Story
	Moments part[story.Moment]
	Open    bool
}

func newPage(s *Settings, t *tally) *page {
	p := &page{
		Settings: s, Actions: t.actions, Complete: t.complete, Period: periodOf(t),
		Violations: t.violations.total, Unapproved: t.unapproved.total, Unknown: t.unknown.total, Pending: t.pending.total,
		Concerns: concerns(
			newConcern("Violations", "violation", typeHint(s.Filter, record.EventTypeActionViolation), &t.violations),
			newConcern("Calls with no approval seen", "incomplete", findingHint(s.Filter, record.FindingCodeApprovalNotSeen), &t.unapproved)),
		Unresolved: concerns(
			newConcern("Result unknown", "incomplete", unknownHint(s.Filter), &t.unknown),
			newConcern("Waiting for approval", "pending", typeHint(s.Filter, record.EventTypeActionPending), &t.pending)),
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

func newConcern(title, class, flags string, list *shortlist) concern {
	c := concern{Title: title, Class: class, Flags: flags, Total: list.total}
	for _, kept := range head(list.trim(), shownByConcern).Shown {
		c.Shown = append(c.Shown, story.Sketch(&kept.entry.Record.AuditEvent))
	}
	c.More = c.Total - len(c.Shown)
	return c
}

func concerns(all ...concern) []concern {
	return slices.DeleteFunc(all, func(c concern) bool { return c.Total == 0 })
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
		seconds := t.delays[int(math.Ceil(q*float64(len(t.delays))))-1]
		return time.Duration(min(float64(seconds)*1000, 1<<42)) * time.Millisecond
	}
	p.Median, p.P95, p.Longest = quantile(0.5), quantile(0.95), quantile(1)
	for i, outcome := range slices.Backward(outcomes[:]) {
		p.Legend = append(p.Legend, counted{Name: story.Outcome(outcome), N: t.byOutcome[i]})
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

func (p *page) addRows(dossiers []desk.Dossier) {
	for i := range dossiers {
		s := story.Tell(&dossiers[i])
		p.Rows = append(p.Rows, row{s, head(s.Timeline, shownMoments), len(dossiers) <= openRows})
	}
	p.LeftOut = max(0, p.Actions-len(p.Rows))
	p.StoriesFirst = p.Bundle != nil && len(p.Rows) > 0 && len(p.Rows) <= openRows && p.LeftOut == 0
}
