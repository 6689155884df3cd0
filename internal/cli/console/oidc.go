package console

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"

	"github.com/spanseal/spanseal/internal/query"
	"github.com/spanseal/spanseal/internal/redact"
	"github.com/spanseal/spanseal/record"
)

// CallbackPath is where the provider sends people back to.
const CallbackPath = "/callback"

// OIDCSettings name an OpenID Connect provider, and what its groups may do.
type OIDCSettings struct {
	Issuer, ClientID, ClientSecret string
	// Scopes are asked for besides openid.
	Scopes []string
	// GroupsClaim is the ID token's claim that lists a person's groups.
	GroupsClaim        string
	Readers, Reviewers []Grant
	// NamingKey makes the pseudonym of someone whose id is an e-mail address. Without it, they cannot sign.
	NamingKey *redact.Key
}

// Grant gives a group a role in one organization, or in Everyone's.
type Grant struct{ Group, Organization string }

type provider struct {
	*OIDCSettings
	client   *http.Client
	config   oauth2.Config
	verifier *oidc.IDTokenVerifier
	// naming is the NamingKey, or else one for the log alone, which is lost when the console stops.
	naming *redact.Key
}

func newProvider(ctx context.Context, s *OIDCSettings, own *url.URL) (*provider, error) {
	client := &http.Client{Timeout: 30 * time.Second}
	found, err := oidc.NewProvider(oidc.ClientContext(ctx, client), s.Issuer)
	if err != nil {
		return nil, fmt.Errorf("ask the OIDC provider for its settings: %w", err)
	}
	var secret [32]byte
	rand.Read(secret[:])
	return &provider{s, client, oauth2.Config{
		ClientID: s.ClientID, ClientSecret: s.ClientSecret, Endpoint: found.Endpoint(),
		RedirectURL: own.JoinPath(CallbackPath).String(), Scopes: append([]string{oidc.ScopeOpenID}, s.Scopes...),
	}, found.Verifier(&oidc.Config{ClientID: s.ClientID}), cmp.Or(s.NamingKey, redact.NewKey(secret))}, nil
}

// attempt returns the cookie that ties a provider's answer to the browser that asked.
func (a *access) attempt(value string, seconds int) *http.Cookie {
	cookie := a.cookie
	cookie.Name, cookie.Value, cookie.MaxAge = cookie.Name+"-login", value, seconds
	return &cookie
}

func (c *Console) login(w http.ResponseWriter, r *http.Request) {
	// The provider answers at the console's own name, where a cookie of another name for this machine is not sent.
	if own := c.settings.URL; !strings.EqualFold(own.Hostname(), hostOf(r)) {
		http.Redirect(w, r, own.Scheme+"://"+own.Host+r.URL.RequestURI(), http.StatusSeeOther)
		return
	}
	state, nonce, verifier := rand.Text(), rand.Text(), oauth2.GenerateVerifier()
	http.SetCookie(w, c.access.attempt(url.Values{"state": {state}, "nonce": {nonce}, "verifier": {verifier}, "next": {r.FormValue("next")}}.Encode(), 600))
	http.Redirect(w, r, c.access.provider.config.AuthCodeURL(state, oidc.Nonce(nonce), oauth2.S256ChallengeOption(verifier)), http.StatusSeeOther)
}

func (c *Console) callback(w http.ResponseWriter, r *http.Request) {
	v := &visit{console: c, w: w, r: r}
	var attempt url.Values
	if cookie, err := r.Cookie(c.access.attempt("", 0).Name); err == nil {
		attempt, _ = url.ParseQuery(cookie.Value) // One that is broken has no state.
	}
	http.SetCookie(w, c.access.attempt("", -1))
	u, err := c.access.provider.identify(r, attempt)
	switch {
	case err != nil:
		c.settings.Log.Warn("sign-in failed", "error", err.Error())
		v.fail(&problemError{http.StatusUnauthorized, "The sign-in failed", "Try again. If it fails again, the console's operator can see why in its log."})
	case len(u.reads) == 0:
		c.settings.Log.Warn("sign-in refused: no role", "user", u.ID)
		v.fail(&problemError{http.StatusForbidden, "You have no role here", "You are in none of the groups that may read this ledger. Ask the console's operator."})
	default:
		c.settings.Log.Info("signed in", "user", u.ID, "name", u.Name, "reads", u.reads, "reviews", u.reviews)
		c.access.begin(w, u)
		v.redirect(attempt.Get("next"))
	}
}

func (p *provider) identify(r *http.Request, attempt url.Values) (*user, error) {
	if state := attempt.Get("state"); state == "" || state != r.FormValue("state") {
		return nil, errors.New("this browser did not begin this sign-in, or took over ten minutes")
	} else if refusal := r.FormValue("error"); refusal != "" {
		return nil, fmt.Errorf("the provider said %.100q", refusal)
	}
	ctx := oidc.ClientContext(r.Context(), p.client)
	tokens, err := p.config.Exchange(ctx, r.FormValue("code"), oauth2.VerifierOption(attempt.Get("verifier")))
	if err != nil {
		return nil, err
	}
	raw, _ := tokens.Extra("id_token").(string)
	token, err := p.verifier.Verify(ctx, raw)
	if err != nil {
		return nil, err
	} else if token.Nonce != attempt.Get("nonce") || token.Subject == "" {
		return nil, errors.New("the ID token is for another sign-in, or names nobody")
	}
	var claims map[string]any
	if err := token.Claims(&claims); err != nil {
		return nil, err
	}
	id, _ := query.NewLookup(p.naming).Stored(token.Subject) // It fails only without a key.
	name, _ := claims["name"].(string)
	u := &user{Person: record.Person{ID: id, Issuer: token.Issuer}, Shown: cmp.Or(name, token.Subject), unnamed: id != token.Subject && p.NamingKey == nil}
	if query.CheckLasting(name) == nil {
		u.Name = name
	}
	// A provider may give a single group without a list.
	groups, isList := claims[p.GroupsClaim].([]any)
	if !isList {
		groups = []any{claims[p.GroupsClaim]}
	}
	granted := func(grants []Grant) (s scope) {
		for _, grant := range grants {
			if slices.Contains(groups, any(grant.Group)) {
				s = append(s, grant.Organization)
			}
		}
		slices.Sort(s)
		return slices.Compact(s)
	}
	u.reads, u.reviews = granted(slices.Concat(p.Readers, p.Reviewers)), granted(p.Reviewers)
	return u, nil
}
