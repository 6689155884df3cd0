package console_test

import (
	"encoding/csv"
	"html"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/spanseal/spanseal/internal/bundle"
	"github.com/spanseal/spanseal/internal/cli/console"
	"github.com/spanseal/spanseal/internal/cli/story"
	"github.com/spanseal/spanseal/internal/ledger"
	"github.com/spanseal/spanseal/internal/query"
	"github.com/spanseal/spanseal/internal/retention"
	"github.com/spanseal/spanseal/internal/testutil/ledgertest"
	"github.com/spanseal/spanseal/internal/testutil/office"
	"github.com/spanseal/spanseal/internal/testutil/querytest"
	"github.com/spanseal/spanseal/record"
	"github.com/spanseal/spanseal/record/recordtest"
	"github.com/spanseal/spanseal/verify"
)

func TestOverview(t *testing.T) {
	_, root := incidents(t)
	page := serve(t, root, nil).holder().await("/", "When the recorder was not running").text
	for _, want := range []string{
		"The ledger is intact", "Actions 63 Violations 3 Need a review 3 Reviewed 0", "other arguments than those approved. 3",
		"invoice_agent erp.pay_invoice 56 98.2% 1 action without: who is accountable. The recorder's operator can set this",
	} {
		assert.Contains(t, page, want)
	}
}

func TestOverviewLinksListWhatTheyCount(t *testing.T) {
	root := t.TempDir()
	require.NoError(t, office.Write(t.Context(), root, 3, time.Date(2027, 1, 1, 23, 59, 0, 0, time.UTC)))
	v := serve(t, root, nil).holder()
	links := regexp.MustCompile(`href="(/search[^"]*)">(?:List |[^<]*</a></td><td class="n">)?([1-9][\d,]*)`).FindAllStringSubmatch(v.get("/").body, -1)
	require.Greater(t, len(links), 6)
	for _, link := range links {
		assert.Contains(t, v.get(html.UnescapeString(link[1])).text, "Search "+link[2]+" action", link[1])
	}
}

func TestSearch(t *testing.T) {
	_, root := incidents(t)
	v := serve(t, root, nil).holder()
	for _, c := range []struct{ sent, kept, want string }{
		{"about=+pay_000007+&since=&person=&role=actor", "about=pay_000007", "inv_000007"},
		{"about=Approved+by+usr_2210", "approved-by=usr_2210", "9 actions"},
		{"person=usr_2210&role=requested-by", "requested-by=usr_2210", "No action matches"},
		{"page=9&sort=resource", "page=9&sort=resource", "63 actions showing 51 to 63"},
		{"since=2027-01-02&until=2027-01-01", "since=2027-01-02&until=2027-01-01", "“From” is not before the end of the period."},
		{"min-amount=1%2C000", "min-amount=1%2C000", "“Amount from” \"1,000\" is not a number."},
		{"about=ann%40example.org", "about=ann%40example.org", "would be masked"},
		{"since=9000d", "since=9000d", "From: 9000 days ago"},
		{"outcome=violation", "outcome=violation", "Search 3 actions found"},
		{"about=%3Cb%3E%1B", "about=%3Cb%3E%1B", `Anything named: <b>\x1b`},
	} {
		page := v.get("/search?" + c.sent)
		assert.Equal(t, "/search?"+c.kept, page.path)
		assert.Contains(t, page.text, c.want)
	}
	assert.Regexp(t, `inv_000102.*inv_000101.*inv_000100.*inv_000059`, v.get("/search").text)
	assert.Contains(t, v.logged(), `user=usr_310 page="GET /search" status=200 filters="approved-by=usr_2210"`)
	assert.NotContains(t, v.logged(), "ann@")
}

func TestAnyIDLeadsToItsAction(t *testing.T) {
	_, root := incidents(t)
	v, e := serve(t, root, nil).holder(), recordtest.Approved(11)
	for _, id := range []string{
		querytest.Pending(11).EventID, querytest.Decided(11).EventID, e.Correlation.ActionID, e.Policy.DecisionID, e.Approval.RequestID,
		e.ToolCalls[0].CallID, e.Correlation.TraceID, "pay_000011",
	} {
		page := v.get("/actions/" + id).text
		assert.Contains(t, page, "invoice.pay inv_000011 completed", id)
		assert.Contains(t, page, "3 records were read and checked", id)
	}
	assert.Contains(t, v.get("/actions/pay_000007").text, "The policy asked for no approval")
	assert.Contains(t, v.get("/executions/"+e.ExecutionID()).text, "1 action")
	for _, path := range []string{"/actions/evt_" + strings.Repeat("0", 32), "/actions/evt_1", "/executions/none", "/verify.html", "/other"} {
		assert.Equal(t, http.StatusNotFound, v.get(path).status, path)
	}
	assert.Contains(t, v.logged(), "record="+querytest.Amends(e, querytest.Pending(11)).EventID)
}

func TestReviewClosesAndAmendmentOpens(t *testing.T) {
	site, root := incidents(t)
	v := serve(t, root, nil).holder()
	refused := v.post(reviewOf(100), url.Values{"verdict": {"accepted"}, "note": {"ask ann@example.org"}})
	assert.Contains(t, refused.text, "holds an e-mail address or a secret")
	assert.Contains(t, refused.body, ">ask ann@example.org</textarea>")
	assert.Equal(t, http.StatusUnprocessableEntity, v.post("/actions/"+recordtest.Allowed(2).EventID+"/review", confirmed).status)

	assert.Regexp(t, `violation .* Reviewed by usr_310 at .*: A real problem, now dealt with. case 31: paid back`, v.post(reviewOf(100), confirmed).text)
	assert.Contains(t, v.get("/").text, "Violations 3 Need a review 2 Reviewed 1")

	site.Write(t, querytest.Amends(querytest.Violation(100), querytest.Violation(100)))
	assert.Contains(t, v.post(reviewOf(100), confirmed).text, "New evidence came while you were writing")
	assert.Contains(t, v.get("/actions/pay_000100").text, "this review no longer closes the action")
	assert.Contains(t, v.get("/").text, "The ledger is intact")
	assert.Contains(t, v.get("/").text, "Violations 3 Need a review 3 Reviewed 0")
	assert.Equal(t, []record.Act{{
		Reason: "case 31: paid back", By: record.Person{ID: "usr_310"}, Review: record.Review{EventID: querytest.Violation(100).EventID, Verdict: record.VerdictConfirmed},
	}}, v.signed(record.EventTypeLedgerReview))
}

func TestAReviewSaysWhatItCloses(t *testing.T) {
	root := t.TempDir()
	site := ledgertest.New(t, root)
	several := querytest.TimedOut(100)
	several.Findings = []record.Finding{{Code: record.FindingCodeSelfApproval}, {Code: record.FindingCodeLateEvidence}}
	site.Write(t, several)
	v, id := serve(t, root, nil).holder(), several.EventID
	selfApproval, unknown := story.Explain(record.FindingCodeSelfApproval), "It is not known whether the call took effect."
	assert.Contains(t, v.get("/actions/"+id).text, "all 2 of these findings together, so sign only when you can judge each: "+selfApproval+" "+unknown+" It is signed")
	closed := "paid back On the finding: " + selfApproval + " On the finding: " + unknown
	assert.Contains(t, v.post("/actions/"+id+"/review", confirmed).text, closed)

	site.Write(t, querytest.Amends(querytest.Violation(100), several))
	page := v.await("/actions/"+id, "no longer closes").text
	assert.Contains(t, page, closed)
	assert.Contains(t, page, "closes this finding: "+story.Explain(record.FindingCodeApprovalMismatch))
}

func TestASpreadsheetHasThePagesOrder(t *testing.T) {
	site, root := incidents(t)
	long := recordtest.Allowed(200)
	long.Missing = slices.Repeat([]string{strings.Repeat("a\n", 400)}, 8)
	site.Write(t, long)
	v, events := serve(t, root, nil).holder(), regexp.MustCompile(`href="/actions/(evt_\w+)`)
	for _, sort := range []string{"", "time", "-amount", "resource", "outcome", "-agent"} {
		var want, got []string
		second := v.get("/search?page=2&sort=" + sort).body
		for _, link := range events.FindAllStringSubmatch(v.get("/search?sort="+sort).body+second, -1) {
			want = append(want, link[1])
		}
		download := regexp.MustCompile(`action="(/csv[^"]*)`).FindStringSubmatch(second)[1]
		rows, err := csv.NewReader(strings.NewReader(v.post(download, nil).body)).ReadAll()
		require.NoError(t, err)
		for _, row := range rows[1:] {
			got = append(got, row[slices.Index(rows[0], "event_id")])
		}
		assert.Len(t, got, 64)
		assert.Equal(t, want, got, sort)
	}
}

func TestDownloadsAreSignedRecords(t *testing.T) {
	site, root := incidents(t)
	v := serve(t, root, nil).holder()
	v.post(reviewOf(100), confirmed)
	csv, zip := v.post("/csv?outcome=violation", nil).body, v.post("/bundle?review=closed", nil).body
	assert.Equal(t, 4, strings.Count(csv, "\n"))
	assert.Equal(t, http.StatusNotFound, v.post("/csv?agent=nobody", nil).status)
	var exports []record.Export
	for _, act := range v.signed(record.EventTypeLedgerExport) {
		assert.Equal(t, "usr_310", act.By.ID)
		exports = append(exports, act.Export)
	}
	assert.Equal(t, []record.Export{
		{Format: record.ExportFormatCsv, Query: []string{"outcome=violation"}, Records: 3, Digest: querytest.Digest(csv)},
		{Format: record.ExportFormatBundle, Query: []string{"review=closed"}, Records: 2, Digest: querytest.Digest(zip)},
	}, exports)

	// The bundle has the review too, and a console of its own only reads.
	file := io.NewSectionReader(strings.NewReader(zip), 0, int64(len(zip)))
	archive, err := bundle.Open(file, file.Size())
	require.NoError(t, err)
	auditor := serve(t, root, func(s *console.Settings) {
		s.Ledger, s.Bundle, s.Verify, s.Checkpoints, s.Writer = archive.Ledger(), file, verify.Settings{Registry: site.Registry}, nil, nil
	}).holder()
	assert.Regexp(t, "The bundle is intact .* Reviewed by usr_310", auditor.get("/actions/pay_000100").text)
	assert.Equal(t, http.StatusForbidden, auditor.post(reviewOf(100), confirmed).status)
}

func TestHoldsAndErasure(t *testing.T) {
	site, root := incidents(t)
	v := serve(t, root, nil).holder()
	assert.Contains(t, v.post("/hold?resource=inv_000001", confirmed).text, "3 records, and any later ones")
	assert.Contains(t, v.post("/hold?receipt=pay_000011", confirmed).text, "3 records cannot be erased")
	assert.Equal(t, "usr_310", v.signed(record.EventTypeLedgerHold)[1].By.ID)

	v.post(reviewOf(100), confirmed)
	keeper, err := retention.Open(t.Context(), site.Settings, query.Finder)
	require.NoError(t, err)
	plan, err := keeper.PlanErase(t.Context(), ledger.Filter{IDs: []string{querytest.Violation(100).EventID}}, "request 7")
	require.NoError(t, err)
	v.post(reviewOf(101), confirmed) // It does not make the plan stale.
	_, err = keeper.Apply(t.Context(), plan)
	require.NoError(t, err)
	v.await("/search?resource=inv_000100", "No action matches")
	assert.Equal(t, http.StatusNotFound, v.get("/actions/"+querytest.Violation(100).EventID).status)
	assert.Contains(t, v.await("/", "request 7").text, "The ledger is intact")
}

func TestAChangeIsNoticedWhileItRuns(t *testing.T) {
	_, root := incidents(t)
	v := serve(t, root, nil).holder()
	tamper(t, root, "acct_other", "acct_right")
	assert.Contains(t, v.get("/actions/pay_000100").text, "failed its check", "its own page does not wait for a round")
	// The first such approval is that of action 1, in a record of its own.
	tamper(t, root, `"agent.approval.decided","evidence":{"artifacts":[],"manifest_ref":"e`, `"agent.approval.decided","evidence":{"artifacts":[],"manifest_ref":"E`)
	page := v.await("/", "Records that cannot be trusted 2").text
	assert.Contains(t, page, "The ledger failed verification")
	assert.Regexp(t, "cannot be trusted 2 .*inv_000100.*inv_000001", page)
	assert.Contains(t, v.get("/search").text, "This ledger failed verification.")
	assert.Contains(t, v.post(reviewOf(100), confirmed).text, "no review can mend that")
}

// stalled is a file that gives nothing until the test ends.
type stalled struct{ t *testing.T }

func (s stalled) ReadAt([]byte, int64) (int, error) {
	<-s.t.Context().Done()
	return 0, io.EOF
}

func TestAnswersWithoutAVerdict(t *testing.T) {
	_, root := incidents(t)
	for want, edit := range map[string]func(*console.Settings){
		"Not verified yet.": func(s *console.Settings) { s.Bundle = io.NewSectionReader(stalled{t}, 0, 1000) },
		"There is no verdict, so do not rely on what is shown.": func(s *console.Settings) { s.Verify.Anchors += "-gone" },
	} {
		s := serve(t, root, edit)
		v := s.stranger()
		v.get(strings.TrimPrefix(s.Link(), s.url))
		assert.Contains(t, v.await("/search", want).text, "63 actions")
	}
}
