package report_test

import (
	"math"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/spanseal/spanseal/internal/cli/report"
	"github.com/spanseal/spanseal/internal/ledger"
	"github.com/spanseal/spanseal/internal/testutil/ledgertest"
	"github.com/spanseal/spanseal/internal/testutil/querytest"
	"github.com/spanseal/spanseal/record"
	"github.com/spanseal/spanseal/record/recordtest"
	"github.com/spanseal/spanseal/verify"
)

func write(t *testing.T, site *ledgertest.Site, filter ledger.Filter) string {
	t.Helper()
	settings := func() report.Settings {
		d := querytest.Open(t, site.Ledger)
		d.Damaged = func(error) {}
		return report.Settings{Reader: d, Filter: filter, Registry: site.Registry, Checkpoints: site.Settings.Anchors, Now: site.Now}
	}
	tallied, reread := settings(), settings()
	each, err := tallied.Tally(t.Context())
	require.NoError(t, err)
	tallied.Verdict, err = verify.Ledger(t.Context(), site.Ledger, verify.Settings{Registry: site.Registry, Anchors: site.Anchors, Each: each})
	require.NoError(t, err)
	reread.Verdict = tallied.Verdict
	var page, again strings.Builder
	require.NoError(t, report.Write(t.Context(), &page, tallied))
	require.NoError(t, report.Write(t.Context(), &again, reread))
	require.Equal(t, again.String(), page.String(), "the verifier's records give another page than the reader's")
	return page.String()
}

// workday records 1,500 actions between 09:00 and 18:00. The recorder is killed
// at 13:00, and is back at 13:20.
func workday(t *testing.T) *ledgertest.Site {
	t.Helper()
	site := ledgertest.New(t, t.TempDir())
	site.Now = recordtest.Start
	w, n, due := site.Start(t), 0, 0.0
	for minute := 2; minute <= 540; minute += 2 {
		site.Now = recordtest.Start.Add(time.Duration(minute) * time.Minute)
		if minute > 240 && minute <= 260 {
			if minute == 260 {
				require.NoError(t, w.Abandon())
				w = site.Start(t)
			}
			continue
		}
		var events []record.Event
		busy := math.Sin(float64(minute) * math.Pi / 270)
		for due += 2.3 + 7.4*busy*busy + 2*math.Sin(float64(minute)/7); float64(n) < min(due, 1500); n++ {
			for _, e := range querytest.History(n) {
				events = append(events, querytest.Shifted(e, site.Now.Add(-10740*time.Millisecond-time.Duration(n%5)*time.Second)))
			}
		}
		require.NoError(t, w.Append(t.Context(), events, time.Time{}))
		require.NoError(t, w.Checkpoint(t.Context()))
	}
	return site
}

var tags = regexp.MustCompile(`(?s)<style>.*</style>|(<[^>]*>|\s)+`)

func plain(page string) string { return tags.ReplaceAllString(page, " ") }

func TestFigures(t *testing.T) {
	page := write(t, workday(t), ledger.Filter{})
	text, _, _ := strings.Cut(plain(page), "Any outcome")
	for _, want := range []string{
		"Agent actions, 2 January 2027", "The ledger is intact",
		"Actions 1,500 Violations 2 No approval seen 1 Result unknown 1 Waiting for approval 2 Complete evidence 98%",
		"Self-reported: 148 of 148 approval decisions and 1,500 of 1,500 policy decisions",
		"1,470 of 1,500 actions", "Who is accountable 29",
		"Half within 12.0 s 95% within 14.0 s",
		"2027-01-02 13:00:00 2027-01-02 13:20:00 Went silent 20 min",
		"This list has 305 of 1,500 actions", "The other 1,195",
	} {
		assert.Contains(t, text, want)
	}
	assert.Equal(t, []string{`outcome="violation"`, `outcome="violation"`, `outcome="incomplete"`},
		regexp.MustCompile(`outcome="\w+"`).FindAllString(page, 3))
	assert.NotRegexp(t, `(src|href)="[^#]`, page)
}

func TestFailedLedgerStillGetsAPage(t *testing.T) {
	site := ledgertest.New(t, t.TempDir())
	site.Write(t, ledgertest.Events(1, 3)...)
	segments, err := filepath.Glob(filepath.Join(site.Ledger, "*", "*.jsonl"))
	require.NoError(t, err)
	text, err := os.ReadFile(segments[0])
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(segments[0], text[1:], 0o600))
	site.Now = site.Now.Add(26 * time.Hour)

	page := plain(write(t, site, ledger.Filter{}))
	for _, want := range []string{"The ledger failed verification", "malformed_record", "Actions 2 ", "This report Stopped 1 d 2 h"} {
		assert.Contains(t, page, want)
	}
	assert.Contains(t, plain(write(t, site, ledger.Filter{Actors: []string{"nobody"}})), "No action meets these filters")
}

func TestChartSpansAnyTimes(t *testing.T) {
	site := ledgertest.New(t, t.TempDir())
	first, last := recordtest.Allowed(1), recordtest.Allowed(2)
	first.OccurredAt, last.OccurredAt = "0000-01-01T00:00:00Z", "9999-12-31T23:59:59Z"
	site.Write(t, first, last, recordtest.Denied(3))
	assert.Equal(t, 3, strings.Count(write(t, site, ledger.Filter{}), "<g><title>"))
}

var markup = "\"'></style></title></details><script>window.ran=1</script><img src=x onerror=\"window.ran=1\">\x00\x1b[2J\u202e\r\n" + strings.Repeat("W", 300)

// hostile puts markup and control characters into every text for which the schema allows it.
func hostile(e record.Event) record.Event {
	var fill func(reflect.Value)
	fill = func(v reflect.Value) {
		switch v.Kind() {
		case reflect.Struct:
			for _, field := range v.Fields() {
				fill(field)
			}
		case reflect.Slice:
			for i := range v.Len() {
				fill(v.Index(i))
			}
		case reflect.Map:
			v.Set(reflect.ValueOf(map[string]string{markup: markup}))
		case reflect.String:
			before := v.String()
			if v.SetString(markup); !e.Valid() {
				v.SetString(before)
			}
		}
	}
	e.Missing, e.Evidence.Artifacts = append(e.Missing, markup), []record.Artifact{{Ref: markup}}
	fill(reflect.ValueOf(&e).Elem())
	return e
}

func TestValuesStayText(t *testing.T) {
	site := ledgertest.New(t, t.TempDir())
	site.Write(t, hostile(querytest.Violation(1)), hostile(querytest.Unapproved(2)), hostile(recordtest.Denied(3)))
	page := write(t, site, ledger.Filter{})
	assert.Greater(t, strings.Count(page, "&lt;script&gt;"), 100)
	assert.Equal(t, 1, strings.Count(page, "<script>"))
	assert.False(t, strings.ContainsAny(page, "\x00\x1b\r\u202e\ufffd"))
}

func TestDowntimeIsClippedToTheChosenPeriod(t *testing.T) {
	site := ledgertest.New(t, t.TempDir())
	site.Write(t, ledgertest.Events(1, 3)...)
	stop := site.Now
	site.Now = stop.Add(26 * time.Hour)
	for want, filter := range map[string]ledger.Filter{
		"for 20 min in the chosen period.*2027-01-02 11:00:00 2027-01-02 11:20:00 Stopped 20 min": {Since: stop.Add(time.Hour), Until: stop.Add(80 * time.Minute)},
		"for 2 h in the chosen period.*2027-01-03 10:00:00 This report Stopped 2 h":               {Since: stop.Add(24 * time.Hour)},
		"for 1 d 2 h \\. .*2027-01-02 10:00:00 This report":                                       {Actors: []string{"nobody"}},
		"no break in the chosen period":                                                           {Until: stop},
	} {
		assert.Regexp(t, want, plain(write(t, site, filter)))
	}
}
