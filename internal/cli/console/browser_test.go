//go:build integration

package console_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/spanseal/spanseal/internal/cli/console"
	"github.com/spanseal/spanseal/internal/testutil/browser"
	"github.com/spanseal/spanseal/internal/testutil/office"
)

// visit opens the console of an office, once that is verified and read.
func visit(p *browser.Page, days int) *served {
	root := p.T.TempDir()
	require.NoError(p.T, office.Write(p.T.Context(), root, days, time.Date(2027, 1, 1, 23, 59, 0, 0, time.UTC)))
	s := serve(p.T, root, func(s *console.Settings) { s.Interval = 2 * time.Second })
	s.holder().await("/", "When the recorder was not running")
	p.Open(s.Link())
	return s
}

func TestBrowserSearchesAndReviews(t *testing.T) {
	browser.Each(t, func(p *browser.Page) {
		t := p.T
		visit(p, 3)
		assert.Contains(t, p.Text("#verdict"), "The ledger is intact")
		assert.Equal(t, "grid", browser.Eval[string](p, `getComputedStyle(document.querySelector(".figures")).display`), "the policy lets the style in")
		assert.Empty(t, browser.Eval[string](p, "location.search + document.cookie"))
		p.Fits()

		p.Follow(`nav a[href="/search"]`)
		p.Load(func() {
			p.Type("[name=person]", "usr_77"+browser.Tab+"Approved"+browser.Tab)
			p.Type("[name=about]", browser.Enter)
		})
		assert.Equal(t, "?approved-by=usr_77", browser.Eval[string](p, "location.search"))
		assert.Contains(t, p.Text(".results"), "Approved by usr_77;")
		assert.NotContains(t, p.Text(".results"), "usr_771")
		p.Fits()

		p.Choose("[name=outcome]", "violation")
		p.Follow("#find")
		assert.Equal(t, "?approved-by=usr_77&outcome=violation", browser.Eval[string](p, "location.search"))
		assert.Equal(t, p.Count(".results tbody"), p.Count(".results .dot.violation"))
		p.Back()
		p.Until(`document.querySelector("[name=outcome]").value === "" && !location.search.includes("outcome")`)

		p.Follow(`nav a[href="/search?review=open"]`)
		p.Follow(".time-cell a")
		p.Follow(".results tbody:has(.dot.violation) a")
		assert.Contains(t, p.Text("h1"), "inv_1024")
		assert.Contains(t, p.Text(".compared .differs"), "acct_other")
		assert.Regexp(t, `inv_1024 for \d+,\d{3}\.`, p.Text(".facts"))
		p.Fits()
		assert.NotEmpty(t, p.Print("action"))
		p.Load(func() { p.Type("[name=verdict]", " "+browser.Tab+"case 31"+browser.Tab+browser.Enter) })
		assert.Contains(t, p.Text(".finding.review"), "Reviewed by usr_310")

		p.Follow("#session")
		assert.Equal(t, "5 actions", p.Text("#total"))
		p.Follow(`nav a[href="/"]`)
		assert.Equal(t, "1", p.Text("#closed"))
		// Had markup got in, the policy would stop it.
		assert.False(t, browser.Eval[bool](p, `document.body.append(Object.assign(document.createElement("script"), {textContent: "document.title='ran'"})), document.title === "ran"`))
	})
}

func TestBrowserNoticesAChangedLedger(t *testing.T) {
	browser.Each(t, func(p *browser.Page) {
		s := visit(p, 1)
		p.Follow("#actions")
		tamper(p.T, s.root, `"inv_1004"`, `"inv_4001"`)
		p.Until(`document.querySelector("#status").innerText.includes("failed verification")`)
		assert.Contains(p.T, browser.Eval[string](p, `scrollTo(0, 2000), document.elementFromPoint(600, 20).textContent`), "failed verification", "it stays in view")
		s.holder().await("/", "cannot be trusted 1")
		p.Follow("#status a")
		p.Keep("changed", false)
		p.Follow("#verdict a")
		assert.Contains(p.T, p.Text("#own-check"), "failed its check")
		p.Keep("changed-action", false)
	})
}

// docs/audit/console.png is top.png of:
//
//	go test -tags integration ./internal/cli/console -run Looks -pictures DIR
func TestBrowserLooks(t *testing.T) {
	p := browser.Chromium(t)
	days := 2
	if browser.Keeps() {
		days = 21
	}
	s := visit(p, days)
	p.Resize(1120, 1300)
	p.Keep("top", false)
	for name, path := range map[string]string{"overview": "/", "search": "/search?review=open&min-amount=100", "action": "/actions/inv_1024"} {
		p.Emulate("screen", "light")
		p.Open(s.url + path)
		p.Resize(1200, 900)
		p.Keep(name, true)
		p.Emulate("print", "light")
		p.Print(name)
		assert.Zero(t, p.Count("#verdict details:not([open])"), "paper gets the verdict's grounds")
		assert.Zero(t, browser.Eval[int](p, `[...document.querySelectorAll("button, input, nav a")].filter((e) => e.checkVisibility()).length`), "paper has no controls")
		p.Emulate("screen", "dark")
		assert.Equal(t, "rgb(22, 25, 27)", browser.Eval[string](p, "getComputedStyle(document.documentElement).backgroundColor"))
		p.Resize(390, 800)
		p.Keep(name+"-narrow", true)
	}
}
