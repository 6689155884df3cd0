package console

import (
	"cmp"
	"errors"
	"log/slog"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/spanseal/spanseal/internal/cli/export"
	"github.com/spanseal/spanseal/internal/cli/story"
	"github.com/spanseal/spanseal/internal/ledger"
	"github.com/spanseal/spanseal/internal/query"
)

// visit is one request.
type visit struct {
	console *Console
	w       http.ResponseWriter
	r       *http.Request
	// user is nil until someone has signed in.
	user   *user
	status int
	// early says that it came while the ledger was being read.
	early bool
	// logged is what the log is told besides the user and the page. It holds values
	// as records do, so that no e-mail address or secret that was typed gets there.
	logged []slog.Attr
}

// problemError is an error in words for the person who asked.
type problemError struct {
	status      int
	Title, Text string
}

func (p *problemError) Error() string { return p.Text }

var (
	errNoPage  = &problemError{http.StatusNotFound, "No such page", "Check the address, or go to the overview."}
	errReading = &problemError{http.StatusServiceUnavailable, "The ledger is still being read", "Try again when that is done. Until then, the answer could lack records."}
)

// refusal makes a sentence of an error about what someone typed.
func refusal(title string, err error) *problemError {
	return &problemError{http.StatusUnprocessableEntity, title, capital(err.Error()) + "."}
}

func capital(text string) string { return story.Field{Name: text}.Title() }

// page admits only those who have signed in, and logs what they asked for.
func (c *Console) page(handle func(*visit) error) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		v := &visit{console: c, w: w, r: r, user: c.access.user(r), status: http.StatusOK, early: !c.now().whole()}
		switch {
		case c.redeem(v):
		case v.user == nil && c.settings.OIDC != nil:
			v.fail(&problemError{http.StatusUnauthorized, "Sign in", "This console shows nothing until you have signed in."})
			return
		case v.user == nil:
			v.fail(&problemError{http.StatusUnauthorized, "Open the console's link", "Use the whole link that was printed when the console started. It changes with each start."})
			return
		default:
			if err := handle(v); err != nil {
				v.fail(err)
			}
		}
		c.settings.Log.LogAttrs(r.Context(), slog.LevelInfo, "request", append([]slog.Attr{
			slog.String("user", v.user.ID), slog.String("page", r.Pattern), slog.Int("status", v.status),
		}, v.logged...)...)
	}
}

func (v *visit) log(name string, values ...string) {
	v.logged = append(v.logged, slog.String(name, strings.Join(values, " ")))
}

func (v *visit) fail(err error) {
	p, ok := errors.AsType[*problemError](err)
	if !ok {
		// It may name files, or another organization's records.
		v.log("error", err.Error())
		p = &problemError{http.StatusInternalServerError, "That did not work", "The console's operator can see why in its log."}
		if errors.Is(err, ledger.ErrDamaged) {
			p.Title, p.Text = "A record is damaged", "A record that this needs was changed or is gone. The overview tells what the check of the ledger has found."
		}
	}
	v.status = p.status
	_ = v.render("problem", p.Title, p) // There is nothing left to try.
}

// redirect goes to a path of the console, and nowhere else.
func (v *visit) redirect(path string) {
	to, err := url.Parse(path)
	if err != nil || !strings.HasPrefix(path, "/") || strings.HasPrefix(path, "//") || strings.Contains(path, `\`) {
		to = &url.URL{Path: "/"}
	}
	v.status = http.StatusSeeOther
	http.Redirect(v.w, v.r, to.String(), v.status)
}

func (v *visit) attach(name, contentType string) {
	v.w.Header().Set("Content-Type", contentType)
	v.w.Header().Set("Content-Disposition", `attachment; filename="`+name+`"`)
}

// filter reads the filters of an address, and narrows them to a scope.
func (v *visit) filter(params url.Values, within scope) (ledger.Filter, error) {
	f, err := query.ParseFilter(params, query.NewLookup(v.console.settings.FingerprintKey), time.Now())
	if wrong, ok := errors.AsType[*query.FilterError](err); ok {
		text := "“" + filterName(wrong.Name) + "” " + wrong.Problem.Error() + "."
		if errors.Is(err, query.ErrMasked) {
			wrong.Hint = "ask the console's operator for the code that stands for it"
		}
		if wrong.Hint != "" {
			text += " " + capital(wrong.Hint) + "."
		}
		return f, &problemError{http.StatusUnprocessableEntity, "That search cannot be made", text}
	}
	v.log("filters", export.Terms(&f)...)
	return within.limit(f)
}

func address(path string, params url.Values) string {
	if len(params) == 0 {
		return cmp.Or(path, "/")
	}
	return path + "?" + params.Encode()
}

// with returns a copy of params with pairs of names and values. An empty value takes its name out.
func with(params url.Values, pairs ...string) url.Values {
	changed := url.Values{}
	maps.Copy(changed, params)
	for pair := range slices.Chunk(pairs, 2) {
		if changed.Set(pair[0], pair[1]); pair[1] == "" {
			changed.Del(pair[0])
		}
	}
	return changed
}
