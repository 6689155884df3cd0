//go:build integration

package report_test

import (
	"context"
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
	"unicode"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/spanseal/spanseal/internal/ledger"
	"github.com/spanseal/spanseal/internal/testutil/ledgertest"
	"github.com/spanseal/spanseal/internal/testutil/querytest"
	"github.com/spanseal/spanseal/internal/testutil/testserver"
)

// docs/audit/report.png is top.png of:
//
//	go test -tags integration ./internal/cli/report -run Browser -pictures DIR
var pictures = flag.String("pictures", "", "keep screenshots and the printed pages in this `folder`")

// tab is a page in Chromium.
type tab struct {
	*testing.T
	ctx context.Context
}

func open(t *testing.T, page string) tab {
	t.Helper()
	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(testserver.Program(t, "chromium")), chromedp.DisableGPU,
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND"), chromedp.Flag("no-proxy-server", true),
		chromedp.Flag("disable-component-update", true), chromedp.Flag("hide-scrollbars", true))
	ctx, cancel := context.WithTimeout(context.WithoutCancel(t.Context()), 2*time.Minute)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewExecAllocator(ctx, options...)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewContext(ctx)
	t.Cleanup(cancel)

	file := filepath.Join(t.TempDir(), "report.html")
	require.NoError(t, os.WriteFile(file, []byte(page), 0o600))
	b := tab{t, ctx}
	b.do(chromedp.EmulateViewport(1200, 900), chromedp.Navigate("file://"+file))
	return b
}

func (b tab) do(steps ...chromedp.Action[chromedp.Void]) {
	b.Helper()
	require.NoError(b, chromedp.Do(b.ctx, steps...))
}

func get[T any](b tab, action chromedp.Action[T]) T {
	b.Helper()
	value, err := chromedp.Run(b.ctx, action)
	require.NoError(b, err)
	return value
}

func (b tab) count(selector string) int {
	return get(b, chromedp.Evaluate[int](`document.querySelectorAll("`+selector+`").length`))
}

func (b tab) keep(name string, picture chromedp.Action[[]byte]) {
	if *pictures != "" {
		require.NoError(b, os.WriteFile(filepath.Join(*pictures, name), get(b, picture), 0o644))
	}
}

func (b tab) assertFits(widths ...int64) {
	for _, width := range widths {
		b.do(chromedp.EmulateViewport(width, 900))
		assert.EqualValues(b, width, get(b, chromedp.Evaluate[int]("document.documentElement.scrollWidth")), "the page scrolls sideways")
	}
}

func TestBrowserSearchesAndOpensRows(t *testing.T) {
	b := open(t, write(t, workday(t), ledger.Filter{}))
	assert.Equal(t, "grid", get(b, chromedp.Evaluate[string](`getComputedStyle(document.querySelector(".figures")).display`)), "the policy lets the style in")
	b.assertFits(320, 768, 1200)
	b.do(chromedp.EmulateViewport(1120, 970, chromedp.EmulateScale(1.5)))
	b.keep("top.png", chromedp.CaptureScreenshot())
	rows := b.count(".row")

	b.do(chromedp.SendKeys(chromedp.CSS("#search"), "ACCT_other usr_2210"))
	assert.Equal(t, 2, b.count(".row:not([hidden])"))
	b.do(chromedp.Click(chromedp.CSS(".row:not([hidden]) summary")))
	assert.Contains(t, get(b, chromedp.Text(chromedp.CSS(".row[open] .timeline"))), "Approved by usr_2210")
	b.do(chromedp.EmulateViewport(1200, 900))
	b.keep("wide.png", chromedp.FullScreenshot(100))
	b.do(chromedp.EmulateViewport(390, 800))
	b.keep("narrow.png", chromedp.FullScreenshot(100))

	// A link leads to its row even while the search hides that.
	b.do(chromedp.Click(chromedp.CSS(".concern:nth-of-type(2) a")))
	assert.Equal(t, rows, b.count(".row:not([hidden])"))
	assert.Contains(t, get(b, chromedp.Text(chromedp.CSS(".row:target"))), "authorises nothing")

	b.do(chromedp.SendKeys(chromedp.CSS("#outcome"), "pending"))
	assert.Equal(t, b.count("[data-outcome=pending]"), b.count(".row:not([hidden])"))
	b.do(chromedp.Click(chromedp.CSS(".concern a")))
	printed := chromedp.PrintToPDF(chromedp.PDFPaper(chromedp.PaperA4), chromedp.PDFPageRanges("1-4"))
	assert.NotEmpty(t, get(b, printed))
	assert.Equal(t, 1, b.count("#verdict details[open]"), "paper gets the verdict's grounds")
	b.keep("print.pdf", printed)
}

func TestBrowserShowsHostileValuesAsText(t *testing.T) {
	site := ledgertest.New(t, t.TempDir())
	site.Write(t, hostile(querytest.Violation(1)), hostile(querytest.Unapproved(2)), hostile(querytest.Pending(3)))
	b := open(t, write(t, site, ledger.Filter{Actors: []string{markup}}))

	assert.Equal(t, 3, b.count(".row[open]"))
	assert.Equal(t, 1, b.count("script"))
	assert.Zero(t, b.count("img, [onerror], [style]"))
	assert.False(t, get(b, chromedp.Evaluate[bool]("'ran' in window")))
	text := get(b, chromedp.Evaluate[string]("document.body.textContent"))
	assert.Contains(t, text, `<script>window.ran=1</script><img src=x onerror="window.ran=1">\x00\x1b[2J\u202e\r\n`)
	assert.False(t, strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsGraphic(r) && r != '\n' }))
	b.assertFits(1200, 320)
	b.keep("hostile.png", chromedp.CaptureScreenshot())

	// Had markup got in, the policy would stop it.
	assert.False(t, get(b, chromedp.Evaluate[bool](
		`document.body.append(Object.assign(document.createElement("script"), {textContent: "window.ran=1"})); "ran" in window`)))
}

func TestBrowserKeepsAFailedVerdictInView(t *testing.T) {
	b := open(t, write(t, forged(t), ledger.Filter{}))
	b.assertFits(320, 1200)
	b.do(chromedp.EmulateViewport(1200, 1500))
	b.keep("changed.png", chromedp.CaptureScreenshot())
	b.do(chromedp.EmulateViewport(1200, 900), chromedp.Click(chromedp.CSS("#verdict a")))
	assert.Contains(t, get(b, chromedp.Text(chromedp.CSS(".row:target[open]"))), "changed after it was signed")
	assert.Contains(t, get(b, chromedp.Evaluate[string](`scrollY > 900 ? document.elementFromPoint(600, 10).textContent : ""`)), "failed verification")
	b.keep("changed-row.png", chromedp.CaptureScreenshot())
}
