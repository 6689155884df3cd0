// Package console serves a ledger or a bundle to people with a browser. Lists and
// figures come from a query.Index. An action's page and every download read the
// records again, and check them.
package console

import (
	"context"
	"io"
	"log/slog"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/spanseal/spanseal/internal/blob"
	"github.com/spanseal/spanseal/internal/ledger"
	"github.com/spanseal/spanseal/internal/ledger/writer"
	"github.com/spanseal/spanseal/internal/query"
	"github.com/spanseal/spanseal/internal/redact"
	"github.com/spanseal/spanseal/keys"
	"github.com/spanseal/spanseal/verify"
)

// Settings say what a console shows, and to whom.
type Settings struct {
	// Ledger is what is read. Location names it for the verifier, unless it is that of a Bundle.
	Ledger   *ledger.Ledger
	Location string
	Bundle   *io.SectionReader
	// Verify has the anchors and the timestamp roots. Registry is asked anew for each round.
	Verify   verify.Settings
	Registry func(context.Context) (*keys.Registry, error)
	// Checkpoints is the anchors or the ledger. It is nil for a bundle.
	Checkpoints blob.Reader
	// Interval is the pause between rounds of reading and verifying.
	Interval time.Duration
	// FingerprintKey, if set, lets people search for e-mail addresses and masked ids.
	FingerprintKey *redact.Key
	// Writer, if set, signs reviews, holds, bundles and the records of exports.
	Writer *writer.Settings

	// URL is where browsers reach the console.
	URL *url.URL
	// OIDC, if set, signs people in. Otherwise whoever has the Link is the Reviewer.
	OIDC     *OIDCSettings
	Reviewer string
	// Log is told of each search, view and change, with its user.
	Log *slog.Logger
	// Verifier, if set, is offered as verify.html.
	Verifier []byte
}

// Console is an http.Handler. It shows records only while Run runs.
type Console struct {
	http.Handler
	settings Settings
	index    *query.Index
	access   *access

	// updating is held while the index is written.
	updating sync.Mutex
	// exports bounds the downloads that are made at once.
	exports chan struct{}

	mu    sync.Mutex // guards state
	state state
}

// New reads nothing of the ledger yet. It asks an OIDC provider for its endpoints.
func New(ctx context.Context, settings Settings) (_ *Console, err error) {
	c := &Console{settings: settings, index: query.NewIndex(settings.Ledger, label), exports: make(chan struct{}, 2)}
	if c.state.registry, err = settings.Registry(ctx); err != nil {
		return nil, err
	}
	if c.access, err = newAccess(ctx, &c.settings); err != nil {
		return nil, err
	}
	mux := http.NewServeMux()
	for pattern, handle := range map[string]func(*visit) error{
		"GET /{$}":                  c.overview,
		"GET /search":               c.search,
		"GET /actions/{id...}":      c.action,
		"GET /executions/{id...}":   c.execution,
		"GET /verify.html":          c.verifier,
		"POST /actions/{id}/review": c.review,
		"POST /csv":                 c.csv,
		"POST /bundle":              c.bundle,
		"POST /hold":                c.hold,
		"POST /logout":              c.logout,
		"GET /":                     func(*visit) error { return errNoPage },
	} {
		mux.Handle(pattern, c.page(handle))
	}
	mux.HandleFunc("GET /status", c.status)
	if settings.OIDC != nil {
		mux.HandleFunc("GET /login", c.login)
		mux.HandleFunc("GET "+CallbackPath, c.callback)
	}
	c.Handler = c.guard(http.NewCrossOriginProtection().Handler(mux))
	return c, nil
}

// Link returns the address to open. Without OIDC it holds the token.
func (c *Console) Link() string {
	link := url.URL{Scheme: c.settings.URL.Scheme, Host: c.settings.URL.Host, Path: "/"}
	if c.access.token != "" {
		link.RawQuery = "token=" + c.access.token
	}
	return link.String()
}

const maxFormBytes = 64 << 10

// guard answers only to the console's own name. A name that an attacker's DNS
// points here would make their page the same origin.
func (c *Console) guard(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		h := w.Header()
		h.Set("Content-Security-Policy", policy)
		h.Set("Cache-Control", "no-store")
		h.Set("Referrer-Policy", "same-origin")
		h.Set("X-Content-Type-Options", "nosniff")
		h.Set("Cross-Origin-Resource-Policy", "same-origin")
		own, asked := c.settings.URL.Hostname(), hostOf(r)
		if !strings.EqualFold(own, asked) && (!IsLoopback(own) || !IsLoopback(asked)) {
			http.Error(w, "This console does not answer to that host name.", http.StatusMisdirectedRequest)
			return
		}
		r.Body = http.MaxBytesReader(w, r.Body, maxFormBytes)
		next.ServeHTTP(w, r)
	})
}

func hostOf(r *http.Request) string { return (&url.URL{Host: r.Host}).Hostname() }

// IsLoopback reports whether a host's name or address can only be this machine.
func IsLoopback(host string) bool {
	address, err := netip.ParseAddr(host)
	return host == "localhost" || err == nil && address.IsLoopback()
}

func (c *Console) verifier(v *visit) error {
	if c.settings.Verifier == nil {
		return errNoPage
	}
	v.attach("verify.html", "text/html; charset=utf-8")
	_, err := v.w.Write(c.settings.Verifier)
	return err
}
