package report_test

import (
	"bytes"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/spanseal/spanseal/internal/cli/story"
	"github.com/spanseal/spanseal/internal/ledger"
	"github.com/spanseal/spanseal/internal/testutil/ledgertest"
	"github.com/spanseal/spanseal/internal/testutil/querytest"
	"github.com/spanseal/spanseal/record"
	"github.com/spanseal/spanseal/record/recordtest"
)

func finding(e record.Event, code record.FindingCode) record.Event {
	e.Findings = []record.Finding{{Code: code}}
	return e
}

// lookFirst returns the text under "Look at these first".
func lookFirst(page string) string {
	_, text, _ := strings.Cut(plain(page), "Look at these first")
	text, _, _ = strings.Cut(text, "Actions over time")
	return text
}

// forged writes 400 actions, and then changes three that are too old for the list of the
// newest: the amount of action 2, the violation of action 3, and the approval of action 1.
func forged(t *testing.T) *ledgertest.Site {
	t.Helper()
	site := ledgertest.New(t, t.TempDir())
	events := []record.Event{
		querytest.Decided(1), recordtest.Approved(1), recordtest.Allowed(2), querytest.Violation(3), querytest.Violation(4),
		querytest.TimedOut(5), finding(recordtest.Approved(6), record.FindingCodeViolationWithdrawn),
	}
	site.Write(t, append(events, ledgertest.Events(7, 394)...)...)
	segments, err := filepath.Glob(filepath.Join(site.Ledger, "default-*", "*.jsonl"))
	require.NoError(t, err)
	text, err := os.ReadFile(segments[0])
	require.NoError(t, err)
	lines := bytes.Split(text, []byte("\n"))
	for i, change := range map[int]*strings.Replacer{
		0: strings.NewReplacer("usr_2210", "usr_9999"),
		2: strings.NewReplacer("940.00", "140.00"),
		3: strings.NewReplacer("action.violation", "action.completed", `{"code":"approval_mismatch","path":"tool_calls[0]"}`, ""),
	} {
		lines[i] = []byte(change.Replace(string(lines[i])))
	}
	require.NoError(t, os.WriteFile(segments[0], bytes.Join(lines, []byte("\n")), 0o600))
	return site
}

func TestChangedRecordsAreMarkedAndNamed(t *testing.T) {
	site := forged(t)
	page := write(t, site, ledger.Filter{})
	for _, e := range []record.Event{recordtest.Approved(1), recordtest.Allowed(2), querytest.Violation(3)} {
		assert.Contains(t, page, `id="`+e.EventID+`" data-outcome="changed"`)
		assert.Contains(t, lookFirst(page), e.RequestedAction.Resource.ID+" A record was changed after it was signed.")
	}
	assert.Equal(t, 3, strings.Count(page, `data-outcome="changed"`))
	for _, want := range []string{
		"Records that cannot be trusted 3", "See invoice.pay inv_000001", "See invoice.pay inv_000003",
		"What to do: Do not rely", "changed 3", "has 306 of 400",
	} {
		assert.Contains(t, plain(page), want)
	}
	assert.Equal(t, 3, strings.Count(write(t, site, ledger.Filter{Actors: []string{"nobody"}}), `data-outcome="changed"`))
}

func TestWhatNeedsAttentionIsNotGreen(t *testing.T) {
	site := ledgertest.New(t, t.TempDir())
	codes := []record.FindingCode{
		record.FindingCodeViolationWithdrawn, record.FindingCodeStateMismatch, record.FindingCodeSelfApproval, record.FindingCodeUnknownAttribute,
	}
	events := []record.Event{querytest.TimedOut(10), finding(recordtest.Allowed(11), record.FindingCodeLateEvidence)}
	for n, code := range codes {
		events = append(events, finding(recordtest.Approved(n), code))
	}
	site.Write(t, events...)
	page := write(t, site, ledger.Filter{})
	for n, code := range codes {
		assert.Regexp(t, story.Title(code)+" 1 [-: 0-9]+ invoice.pay "+events[2+n].RequestedAction.Resource.ID+" "+story.Explain(code), lookFirst(page))
	}
	assert.NotContains(t, lookFirst(page), "inv_000011")
	assert.Contains(t, page, `id="`+events[0].EventID+`" data-outcome="unknown"`)
	assert.Contains(t, plain(page), "completed 5 observed 0 denied 0 pending 0 unknown 1")
	assert.Equal(t, 1, strings.Count(page, `<span class="outcome"><span class="dot completed">`))
}

func TestAlertsCoverWhatNeedsAttention(t *testing.T) {
	rules, err := os.ReadFile("../../../deploy/monitoring/alerts.yaml")
	require.NoError(t, err)
	alerted := map[string]int{}
	for _, selector := range regexp.MustCompile(`code=~"([^"]+)"`).FindAllStringSubmatch(string(rules), -1) {
		for code := range strings.SplitSeq(selector[1], "|") {
			alerted[code]++
		}
	}
	want := map[string]int{}
	for _, code := range record.FindingCodeValues() {
		if code.NeedsAttention() && code.Severity() != record.SeverityViolation { // Violations alert by their type.
			want[string(code)] = 2 // It stands in both halves of its rule.
		}
	}
	assert.Equal(t, want, alerted)
}
