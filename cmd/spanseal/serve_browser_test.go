//go:build integration

package main

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/spanseal/spanseal/internal/testutil/browser"
)

func TestBrowserSignsInOverTLS(t *testing.T) {
	s := serveTLS(t, []string{"127.0.0.1"}, signInFlags(t)...)
	p := browser.Chromium(t, s.certificate)
	p.Open(s.link.String() + "search?outcome=violation")
	p.Follow(`a[href^="/login"]`)
	assert.Equal(t, s.link.String()+"search?outcome=violation", browser.Eval[string](p, "location.href + document.cookie"))
	p.Until(`document.querySelector("#status").innerText.includes("intact") && !document.querySelector("#status").innerText.includes("being read")`)
	p.Open(s.link.String() + "actions/inv_1024")
	p.Load(func() { p.Type("[name=verdict]", " "+browser.Tab+"case 31"+browser.Tab+browser.Enter) })
	assert.Contains(t, p.Text(".finding.review"), "Reviewed by Head of Compliance (pseudonym:")
	p.Keep("reviewed", true)
	p.Follow(".who button")
	assert.Equal(t, "Sign in", p.Text("h1"))
}
