package report

import (
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"fmt"
	"html/template"
	"slices"
	"strings"
	"time"

	"github.com/spanseal/spanseal/internal/cli/story"
	"github.com/spanseal/spanseal/internal/cli/termtext"
	"github.com/spanseal/spanseal/internal/query"
	"github.com/spanseal/spanseal/verify"
)

var (
	//go:embed parts.html
	partsText string
	// Style is the style sheet of the report and of Parts.
	//
	//go:embed page.css
	Style string
)

// Parts returns the templates that the console shares, and their functions: "verdict" for a
// Verdict, "removals", "chart" for a Chart, "recorder" for a Recorder, "story" for a Told, and "subject".
func Parts() *template.Template {
	return template.Must(template.New("parts").Funcs(template.FuncMap{
		"visible": termtext.Safe,
		"number":  story.Number[int],
		"count":   story.Count[int],
		"count64": story.Count[int64],
		"meaning": story.Meaning,
		"check":   story.Check,
		"span":    span,
		"time":    func(at time.Time) string { return at.UTC().Format(time.DateTime) },
		"percent": func(x float64) string { return fmt.Sprintf("%.2f%%", x) },
		"pixels":  func(x float64) string { return fmt.Sprintf("%.1f", x) },
	}).Parse(partsText))
}

// Source lets a Content Security Policy allow this text and no other.
func Source(text string) string {
	sum := sha256.Sum256([]byte(text))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}

// Verdict is a verification's result as a page shows it.
type Verdict struct {
	*verify.Report
	Listed   part[verify.Failure]
	Removals part[verify.Omission]
	Removed  int64
	// Links leads from the event id of a failure to its action.
	Links map[string]*Link
}

// Link names an action, and where it is told.
type Link struct{ Href, Action, Resource string }

// NewVerdict lists the first failures and the latest removals. The caller adds the links.
func NewVerdict(r *verify.Report) *Verdict {
	newest := slices.Clone(r.Omissions)
	slices.Reverse(newest)
	v := &Verdict{Report: r, Listed: head(r.Failures, shownLines), Removals: head(newest, shownLines), Links: map[string]*Link{}}
	v.Listed.More = int(r.FailureCount) - len(v.Listed.Shown)
	for _, removal := range newest {
		v.Removed += removal.Removed
	}
	return v
}

// Told is a story as a page shows it.
type Told struct {
	story.Story
	Explained []story.Explained
	Moments   part[story.Moment]
}

// Tell tells a history, with at most so many steps of its timeline.
func Tell(history *query.History, steps int) Told {
	s := story.Tell(history)
	return Told{s, story.WithTerms(s.Answers), head(s.Timeline, steps)}
}

// Share writes a share in per cent. Rounding down keeps 100% for the whole.
func Share(part, whole int) string { return fmt.Sprintf("%g%%", float64(1000*part/whole)/10) }

// span writes a length of time in its two largest units.
func span(d time.Duration) string {
	switch s := int64(d.Round(time.Second) / time.Second); {
	case d < time.Second:
		return fmt.Sprintf("%d ms", d.Milliseconds())
	case s < 60:
		return fmt.Sprintf("%.1f s", d.Seconds())
	case s < 3600:
		return strings.TrimSuffix(fmt.Sprintf("%d min %d s", s/60, s%60), " 0 s")
	case s < day:
		return strings.TrimSuffix(fmt.Sprintf("%d h %d min", s/3600, s%3600/60), " 0 min")
	default:
		return strings.TrimSuffix(fmt.Sprintf("%s d %d h", story.Number(s/day), s%day/3600), " 0 h")
	}
}
