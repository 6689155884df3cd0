// Package browser drives Chromium and Firefox for tests. Neither can resolve a
// name, so they reach only files and 127.0.0.1.
package browser

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

var pictures = flag.String("pictures", "", "keep screenshots and printed pages in this `folder`")

// patience is for a machine that is busy with other work.
const patience = 2 * time.Minute

// Keys that have no character.
const (
	Enter = "\r"
	Tab   = "\t"
)

type driver interface {
	open(url string) error
	// eval returns the value of an expression, which must be a string.
	eval(expression string) (string, error)
	click(selector string) error
	// press types into whatever has the focus.
	press(keys string) error
	resize(width, height int) error
	picture(whole bool) ([]byte, error)
	pdf() ([]byte, error)
}

// Page is a browser's one tab. Its methods end the test if they fail.
type Page struct {
	T *testing.T
	// Narrowest is the least width that its window can have.
	Narrowest int
	driver    driver
}

// Each runs a test in both browsers.
func Each(t *testing.T, test func(*Page)) {
	t.Run("chromium", func(t *testing.T) { test(Chromium(t)) })
	t.Run("firefox", func(t *testing.T) { test(Firefox(t)) })
}

// Open loads an address.
func (p *Page) Open(url string) {
	p.T.Helper()
	require.NoError(p.T, p.driver.open(url))
}

// Eval returns the value of an expression.
func Eval[T any](p *Page, expression string) (value T) {
	p.T.Helper()
	text, err := p.driver.eval("JSON.stringify((" + expression + ") ?? null)")
	require.NoError(p.T, err, expression)
	require.NoError(p.T, json.Unmarshal([]byte(text), &value))
	return value
}

// Until waits for an expression to be true, also across the loading of a page.
func (p *Page) Until(expression string) {
	p.T.Helper()
	for deadline := time.Now().Add(patience); ; time.Sleep(100 * time.Millisecond) {
		text, err := p.driver.eval("String(Boolean(" + expression + "))")
		if text == "true" {
			return
		} else if time.Now().After(deadline) {
			p.T.Fatalf("never true: %s (%v)\n%s", expression, err, p.Text("body"))
		}
	}
}

// Text returns the visible text of the first match, with single spaces.
func (p *Page) Text(selector string) string {
	p.T.Helper()
	return strings.Join(strings.Fields(Eval[string](p, fmt.Sprintf("document.querySelector(%q).innerText", selector))), " ")
}

// Count returns how many elements match.
func (p *Page) Count(selector string) int {
	p.T.Helper()
	return Eval[int](p, fmt.Sprintf("document.querySelectorAll(%q).length", selector))
}

// Click clicks the first match.
func (p *Page) Click(selector string) {
	p.T.Helper()
	require.NoError(p.T, p.driver.click(selector))
}

// Type puts the focus on the first match, and presses keys.
func (p *Page) Type(selector, keys string) {
	p.T.Helper()
	Eval[bool](p, fmt.Sprintf("document.querySelector(%q).focus()", selector))
	require.NoError(p.T, p.driver.press(keys))
}

// Choose sets a menu or a date, whose keys depend on the system.
func (p *Page) Choose(selector, value string) {
	p.T.Helper()
	Eval[bool](p, fmt.Sprintf(`Object.assign(document.querySelector(%q), {value: %q}).dispatchEvent(new Event("input"))`, selector, value))
}

// Load does something that loads a page, and waits for that.
func (p *Page) Load(do func()) {
	p.T.Helper()
	mark := Eval[string](p, "document.documentElement.dataset.left = String(Math.random())")
	do()
	p.Until(fmt.Sprintf(`document.documentElement.dataset.left !== %q && document.readyState === "complete"`, mark))
}

// Follow clicks a link or a button that loads a page.
func (p *Page) Follow(selector string) {
	p.T.Helper()
	p.Load(func() { p.Click(selector) })
}

// Back goes to the page before.
func (p *Page) Back() {
	p.T.Helper()
	p.Load(func() { Eval[int](p, "setTimeout(() => history.back())") })
}

// Resize sets the size of the window.
func (p *Page) Resize(width, height int) {
	p.T.Helper()
	require.NoError(p.T, p.driver.resize(width, height))
}

// Fits checks that the page does not scroll sideways in a narrow, a middling and a wide window.
func (p *Page) Fits() {
	p.T.Helper()
	for _, width := range []int{p.Narrowest, 800, 1200} {
		p.Resize(width, 900)
		require.Zero(p.T, Eval[int](p, "document.documentElement.scrollWidth - document.documentElement.clientWidth"), "it scrolls sideways at %d", width)
	}
}

// Print returns the page as a PDF, and keeps it like a picture.
func (p *Page) Print(name string) []byte {
	p.T.Helper()
	pdf, err := p.driver.pdf()
	p.keep(name+".pdf", pdf, err)
	return pdf
}

// Keeps reports whether -pictures names a folder.
func Keeps() bool { return *pictures != "" }

// Keep saves a screenshot of the window or of the whole page, if -pictures names a folder.
func (p *Page) Keep(name string, whole bool) {
	p.T.Helper()
	if Keeps() {
		picture, err := p.driver.picture(whole)
		p.keep(name+".png", picture, err)
	}
}

func (p *Page) keep(name string, content []byte, err error) {
	p.T.Helper()
	if require.NoError(p.T, err); *pictures != "" {
		if _, is := p.driver.(*firefox); is {
			name = "firefox-" + name
		}
		require.NoError(p.T, os.WriteFile(filepath.Join(*pictures, name), content, 0o644))
	}
}
