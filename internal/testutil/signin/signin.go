// Package signin is an OpenID Connect provider on loopback, which signs in whoever it is told to.
package signin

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
	"sync"
	"testing"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/coreos/go-oidc/v3/oidc/oidctest"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/oauth2"
)

// The one client that a Provider knows.
const (
	ClientID     = "console"
	ClientSecret = "s"
)

// Provider is a running provider.
type Provider struct {
	URL string

	mu     sync.Mutex // guards all below
	claims map[string]any
	asked  url.Values
}

// Start runs a provider until the test ends.
func Start(t *testing.T) *Provider {
	t.Helper()
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	require.NoError(t, err)
	p, mux := &Provider{}, http.NewServeMux()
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
		if _, secret, _ := r.BasicAuth(); secret != ClientSecret || oauth2.S256ChallengeFromVerifier(r.FormValue("code_verifier")) != p.asked.Get("code_challenge") {
			http.Error(w, "wrong client", http.StatusBadRequest)
			return
		}
		claims := map[string]any{"iss": p.URL, "aud": ClientID, "sub": "u1", "nonce": p.asked.Get("nonce"), "exp": time.Now().Add(time.Hour).Unix()}
		maps.Copy(claims, p.claims)
		text, err := json.Marshal(claims)
		assert.NoError(t, err)
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"access_token":"a","token_type":"Bearer","id_token":%q}`, oidctest.SignIDToken(key, "k", oidc.ES256, string(text)))
	})
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	p.URL = server.URL
	discovery.SetIssuer(p.URL)
	return p
}

// Expect puts claims into the next ID tokens, over the usual ones.
func (p *Provider) Expect(claims map[string]any) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.claims = claims
}
