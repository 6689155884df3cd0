// Package report writes one self-contained HTML page about the actions in a
// ledger or a bundle. Its figures cover every chosen action; its lists are
// bounded, and say what they leave out.
package report

import (
	"context"
	_ "embed"
	"fmt"
	"html/template"
	"io"
	"slices"
	"time"

	"github.com/spanseal/spanseal/internal/blob"
	"github.com/spanseal/spanseal/internal/bundle"
	"github.com/spanseal/spanseal/internal/ledger"
	"github.com/spanseal/spanseal/internal/query"
	"github.com/spanseal/spanseal/keys"
	"github.com/spanseal/spanseal/verify"
)

// Settings say what a report is about.
type Settings struct {
	Reader *query.Reader
	Filter ledger.Filter
	// Verdict is nil for the account in a bundle, which cannot vouch for itself.
	Verdict *verify.Report
	// Registry tells which records to mark, unless Verdict has found no failure.
	Registry *keys.Registry
	// Checkpoints is the anchors or the ledger. It is nil for a bundle.
	Checkpoints blob.Reader
	// Bundle is the manifest, if Reader reads a bundle, and Artifacts the paths of its artifacts.
	Bundle    *bundle.Manifest
	Artifacts []string
	Now       time.Time

	// verified is the tally of what the verifier gave to the function from Tally.
	verified *tally
}

var (
	//go:embed page.html
	pageText string
	//go:embed page.js
	script string
)

var pageTemplate = template.Must(Parts().Funcs(template.FuncMap{
	"style":  func() template.CSS { return template.CSS(Style) },
	"script": func() template.JS { return template.JS(script) },
	"policy": func() string {
		return fmt.Sprintf("default-src 'none'; style-src %s; script-src %s; base-uri 'none'; form-action 'none'", Source(Style), Source(script))
	},
}).New("page").Parse(pageText))

// Write writes the report.
func Write(ctx context.Context, w io.Writer, settings Settings) error {
	var others []ledger.Entry
	filter := settings.Filter
	flawed, flaws, err := settings.flawed(ctx)
	if err != nil {
		return err
	}
	t, err := settings.tally(ctx, flawed)
	if err != nil {
		return err
	}
	if t.actions == 0 && settings.Bundle != nil {
		// A bundle may hold nothing but approvals, or admin records.
		if others, _, err = query.Collect(settings.Reader.All(ctx, filter), listedRecent); err != nil {
			return err
		}
	}
	p := newPage(&settings, t)
	if settings.Checkpoints != nil {
		running, err := ReadRunning(ctx, settings.Checkpoints, settings.Now)
		if err != nil {
			return err
		}
		p.Recorder = running.Recorder(filter.Since, filter.Until, "This report")
	}
	p.Chart = t.histogram.Chart(&p.Recorder)
	histories, err := settings.Reader.Histories(ctx, append(t.listed(), others...))
	if err != nil {
		return err
	}
	p.addRows(flawed, histories)
	p.addLines(t.lines)
	p.addConcerns(t, flawed, flaws)
	return pageTemplate.Execute(w, p)
}

// Tally returns a function for the Each of the verification that gives the Verdict.
// Unless that fails, Write need not read the actions again.
func (s *Settings) Tally(ctx context.Context) (each func(ledger.Entry), err error) {
	if s.verified, err = s.newTally(ctx, nil); err != nil {
		return nil, err
	}
	s.verified.keepsLines = true
	each, s.verified.isRight, err = s.Reader.LatestAmong(ctx, s.Filter, s.verified.add)
	return each, err
}

func (s *Settings) newTally(ctx context.Context, flawed []query.History) (t *tally, err error) {
	t = newTally(flawed)
	t.reviewed, err = s.Reader.Reviewed(ctx)
	return t, err
}

// tally sums up the chosen actions.
func (s *Settings) tally(ctx context.Context, flawed []query.History) (*tally, error) {
	if s.verified != nil && s.Verdict.Status != verify.StatusFailed && s.verified.isRight() {
		return s.verified, nil
	}
	t, err := s.newTally(ctx, flawed)
	if err != nil {
		return nil, err
	}
	// A bundle's own page stays small, as every verifier must read it.
	t.keepsLines = s.Verdict != nil
	for entry, err := range s.Reader.Latest(ctx, s.Filter) {
		if err != nil {
			return nil, err
		}
		t.add(&entry)
	}
	return t, nil
}

// flawed has the reader check signatures, and returns the histories with flaws. After
// a verdict with no failure, that would only do the verifier's work again.
func (s *Settings) flawed(ctx context.Context) ([]query.History, int, error) {
	if s.Registry == nil || s.Verdict != nil && s.Verdict.Status != verify.StatusFailed {
		return nil, 0, nil
	}
	s.Reader.Registry = s.Registry
	return s.Reader.FlawedHistories(ctx, listedByConcern)
}

// listed returns the actions that the page lists: those of concern, then the newest.
func (t *tally) listed() []ledger.Entry {
	var all []ledger.Entry
	seen := query.Set{}
	concerning := slices.Clone(t.violations.trim())
	for _, code := range attentionCodes() {
		concerning = append(concerning, t.byFinding[code].trim()...)
	}
	for _, kept := range slices.Concat(concerning, t.unknown.trim(), t.pending.trim(), t.recent.trim()) {
		if seen.Add(ledger.KeyOf(kept.entry.Claims.EventID)) {
			all = append(all, *kept.entry)
		}
	}
	return all
}
