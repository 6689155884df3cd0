package console_test

import (
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/spanseal/spanseal/internal/cli/console"
	"github.com/spanseal/spanseal/internal/redact"
	"github.com/spanseal/spanseal/internal/testutil/querytest"
	"github.com/spanseal/spanseal/internal/testutil/signin"
	"github.com/spanseal/spanseal/record"
)

func TestNothingIsShownWithoutTheToken(t *testing.T) {
	_, root := incidents(t)
	s := serve(t, root, nil)
	holder, stranger := s.holder(), s.stranger()
	for _, path := range []string{"/", "/?token=", "/?token=WRONG", "/search", "/actions/pay_000100", "/status", "/verify.html"} {
		page := stranger.get(path)
		assert.Equal(t, http.StatusUnauthorized, page.status, path)
		assert.NotRegexp(t, "inv_|intact", page.text, path)
	}
	assert.Equal(t, http.StatusUnauthorized, stranger.post("/csv", nil).status)

	_, token, _ := strings.Cut(s.Link(), "?")
	assert.Equal(t, "/search?agent=a", stranger.get("/search?agent=a&"+token).path, "the token leaves the address")
	assert.NotContains(t, s.logged(), token[len("token="):])

	assert.Equal(t, http.StatusMisdirectedRequest, holder.do(http.MethodGet, "/", nil, "Host", "rebound.example").status)
	assert.Equal(t, http.StatusForbidden, holder.do(http.MethodPost, reviewOf(100), confirmed, "Sec-Fetch-Site", "same-site").status)
	assert.Equal(t, http.StatusForbidden, holder.do(http.MethodPost, reviewOf(100), confirmed, "Origin", "http://127.0.0.1:1").status)
	assert.Empty(t, s.signed(record.EventTypeLedgerReview))
}

type provider struct{ *signin.Provider }

func (p provider) use(s *console.Settings) {
	s.OIDC = &console.OIDCSettings{
		Issuer: p.URL, ClientID: signin.ClientID, ClientSecret: signin.ClientSecret, GroupsClaim: "groups",
		Readers:   []console.Grant{{Group: "auditors", Organization: console.Everyone}, {Group: "staff", Organization: "org_example"}},
		Reviewers: []console.Grant{{Group: "compliance", Organization: "org_example"}},
	}
}

func (p provider) signIn(s *served, next string, claims map[string]any) (visitor, answer) {
	p.Expect(claims)
	v := s.stranger()
	return v, v.get("/login?next=" + url.QueryEscape(next))
}

func TestSignIn(t *testing.T) {
	_, root := incidents(t)
	p := provider{signin.Start(t)}
	s := serve(t, root, p.use)
	assert.NotContains(t, s.Link(), "token")
	assert.Contains(t, s.stranger().get("/search?token=").body, `href="/login?next=%2Fsearch`)
	assert.Equal(t, http.StatusUnauthorized, s.stranger().get("/callback?code=c&state=").status)
	for name, claims := range map[string]map[string]any{
		"no role": {"groups": []any{"sales", map[string]any{}}}, "another client": {"groups": "auditors", "aud": "other"},
		"another sign-in": {"groups": "auditors", "nonce": "old"}, "expired": {"groups": "auditors", "exp": 1},
	} {
		v, _ := p.signIn(s, "/", claims)
		assert.Equal(t, http.StatusUnauthorized, v.get("/").status, name)
	}
	for next, want := range map[string]string{"/search?agent=a": "/search?agent=a", "//127.0.0.1:1/x": "/", `/\127.0.0.1:1/x`: "/"} {
		v, page := p.signIn(s, next, map[string]any{"groups": "auditors"})
		assert.Equal(t, want, page.path)
		assert.Equal(t, http.StatusUnauthorized, v.post("/logout", nil).status)
	}
}

func TestRolesAreLimitedByOrganization(t *testing.T) {
	_, root := incidents(t)
	p := provider{signin.Start(t)}
	s := serve(t, root, p.use)
	auditor, _ := p.signIn(s, "/", map[string]any{"groups": []string{"auditors"}})
	auditor.await("/search", "63 actions")
	assert.Equal(t, http.StatusForbidden, auditor.post(reviewOf(100), confirmed).status)
	assert.Equal(t, http.StatusForbidden, auditor.post("/hold", confirmed).status)

	both, _ := p.signIn(s, "/", map[string]any{"groups": []string{"auditors", "compliance"}, "sub": "u2", "name": "Head of Compliance"})
	assert.Equal(t, http.StatusForbidden, both.post(reviewOf(102), confirmed).status)
	assert.Contains(t, both.post(reviewOf(100), confirmed).text, "Reviewed by Head of Compliance (u2)")
	assert.Equal(t, record.Person{ID: "u2", Issuer: p.URL, Name: "Head of Compliance"}, s.signed(record.EventTypeLedgerReview)[0].By)
	both.post("/hold", confirmed)
	assert.Equal(t, []string{"org_example"}, s.signed(record.EventTypeLedgerHold)[0].Filter.Organization)

	staff, _ := p.signIn(s, "/", map[string]any{"groups": "staff"})
	assert.Equal(t, http.StatusForbidden, staff.get("/search?organization=org_other").status)
	assert.NotContains(t, staff.post("/csv", nil).body, "org_other")
	assert.Equal(t, http.StatusNotFound, staff.post("/bundle?resource=inv_000102", nil).status)
	tamper(t, root, "pay_000102", "pay_000103")
	assert.Contains(t, auditor.await("/", "cannot be trusted 1").text, "inv_000102")
	other := querytest.Violation(102)
	for _, path := range []string{"/", "/status?page=overview", "/search", "/actions/" + other.EventID, "/executions/" + other.ExecutionID()} {
		assert.NotRegexp(t, "inv_000102|org_other|other_agent", staff.get(path).body, path)
	}
}

func TestAnAddressAsIDBecomesAPseudonym(t *testing.T) {
	_, root := incidents(t)
	p, key := provider{signin.Start(t)}, redact.NewKey([32]byte{1})
	s := serve(t, root, func(s *console.Settings) { p.use(s); s.OIDC.NamingKey = key })
	claims := map[string]any{"groups": "compliance", "sub": "ann@example.org", "name": "ann@example.org"}
	ann, _ := p.signIn(s, "/", claims)
	assert.Contains(t, ann.await("/", "Last checked").text, "ann@example.org Sign out")
	assert.Contains(t, ann.post(reviewOf(100), confirmed).text, "A pseudonym stands for an e-mail address")
	ann.post("/hold", confirmed)
	ann.post("/csv", nil)
	pseudonym, _ := redact.New(key).Text("ann@example.org")
	for _, kind := range []record.EventType{record.EventTypeLedgerReview, record.EventTypeLedgerHold, record.EventTypeLedgerExport} {
		assert.Equal(t, record.Person{ID: pseudonym, Issuer: p.URL}, s.signed(kind)[0].By)
	}
	assert.NotContains(t, s.logged(), "example.org")

	keyless := serve(t, root, p.use)
	ann, _ = p.signIn(keyless, "/", claims)
	ann.await("/", "Last checked")
	assert.Contains(t, ann.post(reviewOf(101), confirmed).text, "--fingerprint-key")
	assert.Len(t, s.signed(record.EventTypeLedgerReview), 1)
	assert.Contains(t, keyless.logged(), "user=pseudonym:")
	assert.NotContains(t, keyless.logged(), "example.org")
}
