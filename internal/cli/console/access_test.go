package console_test

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/coreos/go-oidc/v3/oidc/oidctest"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/oauth2"

	"github.com/spanseal/spanseal/internal/cli/console"
	"github.com/spanseal/spanseal/internal/testutil/querytest"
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

// provider is an OpenID Connect provider that signs in whoever it is told to.
type provider struct {
	url string
	mu  sync.Mutex // guards all below
	// claims go into the next ID token, over the usual ones.
	claims map[string]any
	asked  url.Values
}

func newProvider(t *testing.T) *provider {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	require.NoError(t, err)
	p, mux := &provider{}, http.NewServeMux()
	discovery := &oidctest.Server{PublicKeys: []oidctest.PublicKey{{PublicKey: key.Public(), KeyID: "k", Algorithm: oidc.ES256}}, Algorithms: []string{oidc.ES256}}
	mux.Handle("/", discovery)
	mux.HandleFunc("/auth", func(w http.ResponseWriter, r *http.Request) {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.asked = r.URL.Query()
		http.Redirect(w, r, p.asked.Get("redirect_uri")+"?code=c&state="+p.asked.Get("state"), http.StatusFound)
	})
	mux.HandleFunc("/token", func(w http.ResponseWriter, r *http.Request) {
		p.mu.Lock()
		defer p.mu.Unlock()
		if _, secret, _ := r.BasicAuth(); secret != "s" || oauth2.S256ChallengeFromVerifier(r.FormValue("code_verifier")) != p.asked.Get("code_challenge") {
			http.Error(w, "wrong client", http.StatusBadRequest)
			return
		}
		claims := map[string]any{"iss": p.url, "aud": "console", "sub": "u1", "nonce": p.asked.Get("nonce"), "exp": time.Now().Add(time.Hour).Unix()}
		maps.Copy(claims, p.claims)
		text, err := json.Marshal(claims)
		assert.NoError(t, err)
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"access_token":"a","token_type":"Bearer","id_token":%q}`, oidctest.SignIDToken(key, "k", oidc.ES256, string(text)))
	})
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	p.url = server.URL
	discovery.SetIssuer(p.url)
	return p
}

func (p *provider) use(s *console.Settings) {
	s.OIDC = &console.OIDCSettings{
		Issuer: p.url, ClientID: "console", ClientSecret: "s", GroupsClaim: "groups",
		Readers:   []console.Grant{{Group: "auditors", Organization: console.Everyone}, {Group: "staff", Organization: "org_example"}},
		Reviewers: []console.Grant{{Group: "compliance", Organization: "org_example"}},
	}
}

func (p *provider) expect(claims map[string]any) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.claims = claims
}

func (p *provider) signIn(s *served, next string, claims map[string]any) (visitor, answer) {
	p.expect(claims)
	v := s.stranger()
	return v, v.get("/login?next=" + url.QueryEscape(next))
}

func TestSignIn(t *testing.T) {
	_, root := incidents(t)
	p := newProvider(t)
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
	p := newProvider(t)
	s := serve(t, root, p.use)
	auditor, _ := p.signIn(s, "/", map[string]any{"groups": []string{"auditors"}})
	auditor.await("/search", "63 actions")
	assert.Equal(t, http.StatusForbidden, auditor.post(reviewOf(100), confirmed).status)
	assert.Equal(t, http.StatusForbidden, auditor.post("/hold", confirmed).status)

	both, _ := p.signIn(s, "/", map[string]any{"groups": []string{"auditors", "compliance"}, "sub": "u2", "name": "Head of Compliance"})
	assert.Equal(t, http.StatusForbidden, both.post(reviewOf(102), confirmed).status)
	assert.Contains(t, both.post(reviewOf(100), confirmed).text, "Reviewed by Head of Compliance (u2)")
	assert.Equal(t, record.Person{ID: "u2", Issuer: p.url, Name: "Head of Compliance"}, s.signed(record.EventTypeLedgerReview)[0].By)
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
