package report

import (
	"slices"
	"strings"

	"github.com/spanseal/spanseal/internal/cli/story"
	"github.com/spanseal/spanseal/internal/cli/termtext"
	"github.com/spanseal/spanseal/internal/ledger"
	"github.com/spanseal/spanseal/internal/query"
)

// searchable is the most actions of which a page holds all, in about 600 bytes each.
const searchable = 10_000

// row is an action with its story.
type row struct {
	Told
	Values values
	Open   bool
}

// line is an action without its story.
type line struct {
	story.Brief
	Values values
}

// values are what the page's search compares, one on each line.
type values struct{ About, Requested, Approved, Rejected string }

func valuesOf(entry *ledger.Entry) values {
	lines := func(filter string) string {
		all := query.ValuesOf(filter, entry)
		for i := range all {
			all[i] = termtext.Safe(all[i])
		}
		return strings.Join(all, "\n")
	}
	return values{lines("about"), lines("requested-by"), lines("approved-by"), lines("rejected-by")}
}

// addLine keeps an action for the search, unless there are too many to keep all.
func (t *tally) addLine(entry *ledger.Entry) {
	if !t.keepsLines {
		return
	}
	l := line{story.Sketch(entry), valuesOf(entry)}
	t.lines, t.lineBytes = append(t.lines, l), t.lineBytes+len(l.Values.About)
	if len(t.lines) > searchable || t.lineBytes > 4*shortlistBytes {
		t.lines, t.keepsLines = nil, false
	}
}

func (p *page) addLines(lines []line) {
	p.Lines = slices.DeleteFunc(lines, func(l line) bool { return p.listed[l.EventID] != nil })
	slices.SortStableFunc(p.Lines, func(a, b line) int { return b.At.Compare(a.At) })
}
