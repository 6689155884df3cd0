package console

import (
	"cmp"
	"maps"
	"net/url"
	"slices"
	"time"

	"github.com/spanseal/spanseal/internal/cli/report"
	"github.com/spanseal/spanseal/internal/cli/story"
	"github.com/spanseal/spanseal/internal/ledger"
	"github.com/spanseal/spanseal/internal/query"
	"github.com/spanseal/spanseal/record"
)

// How many lines each part of the overview shows.
const (
	shownOpen    = 5
	shownSources = 15
)

type overview struct {
	// Params choose the period, and go into each link.
	Params  url.Values
	Periods []choice
	Period  string

	Actions, Violations, Open, Closed, Pending, Complete, Flawed, SelfReported int
	// Concerns count the open actions by what is wrong.
	Concerns               []*concern
	FlawedRows, NewestOpen []listed
	Chart                  report.Chart
	Sources                []*source
	MoreSources            int
	Recorder               *report.Recorder
	Verdict                *report.Verdict
}

// concern is one reason for attention, and the filter that lists it.
type concern struct {
	Text, Tone, Filter, Value string
	N                         int
	weight                    record.Severity
}

// source is the evidence of one agent with one tool.
type source struct {
	Agent, Tool       string
	Actions, Complete int
	Lacks             []lack
}

func (s *source) Lacking() int { return s.Actions - s.Complete }

// lack is what a source does not report, among the things that have one remedy.
type lack struct {
	Names  []string
	Remedy string
	N      int
}

type tally struct{ all, open, closed int }

func (c *Console) overview(v *visit) error {
	since := v.r.FormValue("since")
	o := &overview{Params: with(nil, "since", since), Periods: chosen(since, choice{"", "All time", false}, choice{"7d", "Last 7 days", false},
		choice{"30d", "Last 30 days", false}, choice{"365d", "Last 12 months", false})}
	f, err := v.filter(o.Params, v.user.reads)
	if err != nil {
		return err
	}
	type counted struct {
		tally
		outcome string
	}
	var histogram report.Histogram
	kinds := map[*query.Kind]*counted{}
	c.index.Each(f, func(kind *query.Kind, at time.Time, review string) {
		n := kinds[kind]
		if n == nil {
			n = &counted{outcome: kind.Value("outcome")}
			kinds[kind] = n
		}
		histogram.Add(at, n.outcome)
		if n.all++; review == query.ReviewOpen {
			n.open++
		} else if review == query.ReviewClosed {
			n.closed++
		}
	})
	sources := map[[2]string]*source{}
	for kind, n := range kinds {
		o.Actions += n.all
		if !(story.Brief{Outcome: n.outcome}).Flawed() { // Nothing that a flawed one says can be counted.
			o.add(kind, n.tally)
			addSources(sources, kind, n.all)
		}
	}
	o.sort(sources)

	newest := query.Order{By: "time", Descending: true}
	f.More = []ledger.Term{{Name: "review", Values: []string{query.ReviewOpen}}, {Name: "outcome", Values: soundOutcomes}}
	matches, _ := c.index.Search(f, newest, 0, shownOpen)
	o.NewestOpen = list(matches)
	// A changed record may have left the period.
	matches, o.Flawed = c.index.Search(ledger.Filter{Organizations: f.Organizations, More: []ledger.Term{{Name: "outcome", Values: flawedOutcomes}}}, newest, 0, shownOpen)
	o.FlawedRows = list(matches)

	var recorder report.Recorder
	if running := c.now().running; running != nil {
		recorder = running.Recorder(f.Since, f.Until, "Now")
		o.Recorder = &recorder
	}
	o.Chart, o.Period, o.Verdict = histogram.Chart(&recorder), histogram.Period(), c.statusFor(v.user).Verdict
	return v.render("overview", "Overview", o)
}

var (
	flawedOutcomes = []string{query.OutcomeChanged, query.OutcomeUntrusted}
	soundOutcomes  = slices.DeleteFunc(query.Outcomes(), func(o string) bool { return slices.Contains(flawedOutcomes, o) })
)

func (o *overview) add(kind *query.Kind, n tally) {
	o.Open, o.Closed = o.Open+n.open, o.Closed+n.closed
	for figure, is := range map[*int]bool{
		&o.Violations: kind.Value("outcome") == "violation", &o.Pending: kind.Value("outcome") == "pending",
		&o.Complete: kind.Value("evidence") == query.EvidenceComplete, &o.SelfReported: kind.Value("attestation") == string(record.AttestationSelfReported),
	} {
		if is {
			*figure += n.all
		}
	}
	if n.open == 0 {
		return
	}
	var reasons []concern
	for _, value := range kind.Values("finding") {
		if code := record.FindingCode(value); code.NeedsAttention() {
			tone := "attention"
			if code.Severity() == record.SeverityViolation {
				tone = "violation"
			}
			reasons = append(reasons, concern{Text: story.Explain(code), Tone: tone, Filter: "finding", Value: value, weight: code.Severity()})
		}
	}
	if outcome := kind.Value("outcome"); reasons == nil || outcome == query.OutcomeUnknown {
		reasons = append(reasons, concern{Text: story.Meaning(outcome), Tone: outcome, Filter: "outcome", Value: outcome})
	}
	for _, reason := range reasons {
		i := slices.IndexFunc(o.Concerns, func(c *concern) bool { return c.Value == reason.Value })
		if i < 0 {
			i, o.Concerns = len(o.Concerns), append(o.Concerns, &reason)
		}
		o.Concerns[i].N += n.open
	}
}

func addSources(sources map[[2]string]*source, kind *query.Kind, n int) {
	tools := kind.Values("tool")
	if len(tools) == 0 {
		tools = []string{""}
	}
	for _, tool := range tools {
		key := [2]string{kind.Value("agent"), tool}
		if sources[key] == nil {
			sources[key] = &source{Agent: key[0], Tool: tool}
		}
		sources[key].add(kind, n)
	}
}

// stepsLacking stands for evidence that is incomplete although it has every field.
var stepsLacking = story.Field{Name: "a step of the action", Remedy: "The agent's developers must find out why its report did not arrive. Each action's page says which step it is."}

func (s *source) add(kind *query.Kind, n int) {
	s.Actions += n
	fields := story.Fields(kind.Missing)
	if kind.Value("evidence") == query.EvidenceComplete {
		s.Complete += n
	} else if fields == nil {
		fields = []story.Field{stepsLacking}
	}
	counted := map[string]bool{}
	for _, field := range fields {
		i := slices.IndexFunc(s.Lacks, func(l lack) bool { return l.Remedy == field.Remedy })
		if i < 0 {
			i, s.Lacks = len(s.Lacks), append(s.Lacks, lack{Remedy: field.Remedy})
		}
		l := &s.Lacks[i]
		if at, found := slices.BinarySearch(l.Names, field.Name); !found {
			l.Names = slices.Insert(l.Names, at, field.Name)
		}
		if !counted[field.Remedy] {
			l.N, counted[field.Remedy] = l.N+n, true
		}
	}
}

// sort puts the gravest concerns first, and the sources that lack the most.
func (o *overview) sort(sources map[[2]string]*source) {
	slices.SortFunc(o.Concerns, func(a, b *concern) int {
		return cmp.Or(cmp.Compare(b.weight, a.weight), b.N-a.N, cmp.Compare(a.Value, b.Value))
	})
	all := slices.SortedFunc(maps.Values(sources), func(a, b *source) int {
		return cmp.Or(b.Lacking()-a.Lacking(), b.Actions-a.Actions, cmp.Compare(a.Agent, b.Agent), cmp.Compare(a.Tool, b.Tool))
	})
	o.Sources, o.MoreSources = all[:min(len(all), shownSources)], max(0, len(all)-shownSources)
	for _, s := range o.Sources {
		slices.SortFunc(s.Lacks, func(a, b lack) int { return cmp.Or(b.N-a.N, cmp.Compare(a.Remedy, b.Remedy)) })
	}
}
