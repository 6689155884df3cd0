//go:build integration

package report_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/spanseal/spanseal/internal/bundle"
	"github.com/spanseal/spanseal/internal/cli/report"
	"github.com/spanseal/spanseal/internal/ledger"
	"github.com/spanseal/spanseal/internal/testutil/browser"
	"github.com/spanseal/spanseal/internal/testutil/ledgertest"
	"github.com/spanseal/spanseal/internal/testutil/querytest"
	"github.com/spanseal/spanseal/record/recordtest"
)

func open(p *browser.Page, page string) string {
	file := filepath.Join(p.T.TempDir(), "report.html")
	require.NoError(p.T, os.WriteFile(file, []byte(page), 0o600))
	p.Open("file://" + file)
	return "file://" + file
}

const listed = ":is(.row, .line):not([hidden])"

func TestBrowserSearchesAndOpensRows(t *testing.T) {
	page := write(t, workday(t), ledger.Filter{})
	browser.Each(t, func(p *browser.Page) {
		t, file := p.T, open(p, page)
		assert.Equal(t, "grid", browser.Eval[string](p, `getComputedStyle(document.querySelector(".figures")).display`), "the policy lets the style in")
		p.Fits()
		p.Keep("report", false)
		rows := p.Count(listed)
		for typed, want := range map[string]int{
			"inv_000007": 1, "pay_000007": 1, "inv_00000": 0, "approved by usr_2210": 148, "approved by usr_221": 0, "approved by usr_1042": 0,
		} {
			p.Choose("#search", typed)
			assert.Equal(t, want, p.Count(listed), typed)
		}
		p.Choose("#search", "")
		p.Choose("#since", "2027-01-03")
		assert.Zero(t, p.Count(listed))
		p.Choose("#since", "2027-01-02")
		assert.Equal(t, 1500, p.Count(listed))

		p.Type("#search", "ACCT_other usr_2210")
		assert.Equal(t, 2, p.Count(listed))
		p.Click(listed + " summary")
		assert.Contains(t, p.Text(".row[open] .timeline"), "Approved by usr_2210")
		p.Keep("report-row", false)

		// Whether a browser fills the controls in again after Back or not, the list follows them.
		p.Open("about:blank")
		p.Back()
		p.Until(fmt.Sprintf(`document.querySelectorAll(%q).length === (document.querySelector("#search").value ? 2 : %d)`, listed, rows))

		// A link leads to its row even while the search hides that.
		p.Choose("#outcome", "pending")
		p.Click(".concern:nth-of-type(2) a")
		assert.Equal(t, rows, p.Count(listed))
		assert.Contains(t, p.Text(".row:target"), "authorises nothing")
		p.Open(file + "#" + recordtest.Allowed(1499).EventID)
		p.Until(`document.querySelector(".row:target[open] .own a")?.hash === location.hash`)
		p.Choose("#search", "inv_000007")
		p.Click(listed + " a")
		p.Until(fmt.Sprintf(`document.querySelector(".line:target:not([hidden])")?.id === %q`, recordtest.Allowed(7).EventID))
	})
}

func TestBrowserSaysWhatItCouldNotSearch(t *testing.T) {
	site := ledgertest.New(t, t.TempDir())
	site.Write(t, ledgertest.Events(0, 310)...)
	var page strings.Builder // As in a bundle, it has only the newest.
	require.NoError(t, report.Write(t.Context(), &page, report.Settings{Reader: querytest.Open(t, site.Ledger), Bundle: &bundle.Manifest{}}))
	p := browser.Chromium(t)
	open(p, page.String())
	p.Choose("#search", "inv_000002")
	assert.Regexp(t, "^0 of 300 match.* 10 other actions could not be searched", p.Text("#shown"))
}

func TestBrowserPrintsOneActionAlone(t *testing.T) {
	site := ledgertest.New(t, t.TempDir())
	site.Write(t, querytest.Violation(1), recordtest.Allowed(2))
	p := browser.Chromium(t)
	open(p, write(t, site, ledger.Filter{}))
	browser.Eval[bool](p, "window.print = () => {}, true")
	p.Click(".print")
	p.Emulate("print", "light")
	assert.Contains(t, p.Text("main"), "inv_000001")
	assert.NotContains(t, p.Text("main"), "inv_000002")
	p.Print("report-alone")
	assert.Equal(t, 1, p.Count("#verdict details[open]"), "paper gets the verdict's grounds")
	assert.Contains(t, p.Text("main"), "inv_000002", "the next print is whole")
}

func TestBrowserShowsHostileValuesAsText(t *testing.T) {
	site := ledgertest.New(t, t.TempDir())
	site.Write(t, hostile(querytest.Violation(1)), hostile(querytest.Unapproved(2)), hostile(querytest.Pending(3)))
	p := browser.Chromium(t)
	open(p, write(t, site, ledger.Filter{Actors: []string{markup}}))

	assert.Equal(t, 3, p.Count(".row[open]"))
	assert.Equal(t, 1, p.Count("script"))
	assert.Zero(t, p.Count("img, [onerror], [style]"))
	assert.False(t, browser.Eval[bool](p, "'ran' in window"))
	text := browser.Eval[string](p, "document.body.textContent")
	assert.Contains(t, text, `<script>window.ran=1</script><img src=x onerror="window.ran=1">\x00\x1b[2J\u202e\r\n`)
	assert.False(t, strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsGraphic(r) && r != '\n' }))
	p.Fits()

	// Had markup got in, the policy would stop it.
	assert.False(t, browser.Eval[bool](p, `document.body.append(Object.assign(document.createElement("script"), {textContent: "window.ran=1"})), "ran" in window`))
}

func TestBrowserKeepsAFailedVerdictInView(t *testing.T) {
	p := browser.Chromium(t)
	open(p, write(t, forged(t), ledger.Filter{}))
	p.Fits()
	p.Click("#verdict a")
	assert.Contains(t, p.Text(".row:target[open]"), "changed after it was signed")
	assert.Contains(t, browser.Eval[string](p, `scrollY > 900 ? document.elementFromPoint(600, 10).textContent : ""`), "failed verification")
}
