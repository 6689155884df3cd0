package console

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"maps"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/spanseal/spanseal/internal/ledger"
	"github.com/spanseal/spanseal/record"
)

// Everyone stands for all organizations in a Grant.
const Everyone = "*"

// scope is a set of organizations.
type scope []string

func (s scope) all() bool { return slices.Contains(s, Everyone) }

func (s scope) has(organization string) bool { return s.all() || slices.Contains(s, organization) }

// limit narrows a filter to the scope.
func (s scope) limit(f ledger.Filter) (ledger.Filter, error) {
	if len(s) == 0 || slices.ContainsFunc(f.Organizations, func(name string) bool { return !s.has(name) }) {
		return f, &problemError{http.StatusForbidden, "Not allowed", "Your role does not allow this for that organization."}
	} else if len(f.Organizations) == 0 && !s.all() {
		f.Organizations = s
	}
	return f, nil
}

// user is someone who has signed in.
type user struct {
	// Person is what records and the log say of them, and Shown what their own pages do.
	record.Person
	Shown string
	// unnamed says that nobody could tell later whom their id stands for.
	unnamed bool

	reads, reviews scope
	expires        time.Time
}

// sessionTime is how long a sign-in lasts. Roles are those of its beginning.
const sessionTime = 8 * time.Hour

// access knows who is signed in. A restart signs everyone out.
type access struct {
	// Either token or provider is set.
	token    string
	provider *provider
	// cookie is the session's, without a value.
	cookie http.Cookie

	mu sync.Mutex // guards sessions
	// sessions holds each user by the hash of their cookie, so that a look-up's time tells nothing.
	sessions map[[sha256.Size]byte]*user
}

func newAccess(ctx context.Context, s *Settings) (a *access, err error) {
	a = &access{sessions: map[[sha256.Size]byte]*user{}}
	// Browsers share cookies between ports, so each console has its own name.
	a.cookie = http.Cookie{Name: "spanseal" + s.URL.Port(), Path: "/", HttpOnly: true, SameSite: http.SameSiteLaxMode}
	if s.URL.Scheme == "https" {
		a.cookie.Name, a.cookie.Secure = "__Host-"+a.cookie.Name, true
	}
	if s.OIDC == nil {
		a.token = rand.Text()
	} else {
		a.provider, err = newProvider(ctx, s.OIDC, s.URL)
	}
	return a, err
}

func (a *access) begin(w http.ResponseWriter, u *user) {
	cookie, now := a.cookie, time.Now()
	cookie.Value, u.expires = rand.Text(), now.Add(sessionTime)
	a.mu.Lock()
	defer a.mu.Unlock()
	maps.DeleteFunc(a.sessions, func(_ [sha256.Size]byte, u *user) bool { return now.After(u.expires) })
	a.sessions[sha256.Sum256([]byte(cookie.Value))] = u
	http.SetCookie(w, &cookie)
}

func (a *access) session(r *http.Request) (key [sha256.Size]byte) {
	if cookie, err := r.Cookie(a.cookie.Name); err == nil {
		key = sha256.Sum256([]byte(cookie.Value))
	}
	return key
}

// user returns nil for a request without a session.
func (a *access) user(r *http.Request) *user {
	a.mu.Lock()
	defer a.mu.Unlock()
	if u := a.sessions[a.session(r)]; u != nil && time.Now().Before(u.expires) {
		return u
	}
	return nil
}

// redeem turns the token in an address into a cookie, and reports whether it did.
func (c *Console) redeem(v *visit) bool {
	params := v.r.URL.Query()
	if c.access.token == "" || subtle.ConstantTimeCompare([]byte(params.Get("token")), []byte(c.access.token)) == 0 {
		return false
	}
	name := cmp.Or(c.settings.Reviewer, "the link's holder")
	v.user = &user{Person: record.Person{ID: name}, Shown: name, reads: scope{Everyone}, reviews: scope{Everyone}}
	c.access.begin(v.w, v.user)
	params.Del("token")
	v.redirect(address(v.r.URL.EscapedPath(), params))
	return true
}

func (c *Console) logout(v *visit) error {
	c.access.mu.Lock()
	defer c.access.mu.Unlock()
	delete(c.access.sessions, c.access.session(v.r))
	v.redirect("/")
	return nil
}
