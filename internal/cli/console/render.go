package console

import (
	"bytes"
	"cmp"
	"embed"
	_ "embed"
	"fmt"
	"html/template"
	"net/http"
	"net/url"
	"slices"
	"time"

	"github.com/spanseal/spanseal/internal/cli/report"
	"github.com/spanseal/spanseal/internal/cli/story"
	"github.com/spanseal/spanseal/internal/cli/termtext"
	"github.com/spanseal/spanseal/internal/ledger"
	"github.com/spanseal/spanseal/internal/query"
	"github.com/spanseal/spanseal/record"
	"github.com/spanseal/spanseal/verify"
)

var (
	//go:embed templates
	templateFiles embed.FS
	//go:embed console.css
	ownStyle string
	//go:embed console.js
	script string

	style  = report.Style + ownStyle
	policy = fmt.Sprintf("default-src 'none'; style-src %s; script-src %s; connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
		report.Source(style), report.Source(script))
)

var templates = template.Must(report.Parts().Funcs(template.FuncMap{
	"style":   func() template.CSS { return template.CSS(style) },
	"script":  func() template.JS { return template.JS(script) },
	"share":   report.Share,
	"verdict": story.Verdict,
	"path":    url.PathEscape,
	"link": func(path string, params url.Values, pairs ...string) string {
		return address(path, with(params, pairs...))
	},
}).ParseFS(templateFiles, "templates/*.html"))

// frame is what every page shows around its own content.
type frame struct {
	Page, Title string
	Content     template.HTML
	// User and Status are nil for someone who has not signed in.
	User   *user
	Status *status
	// Login is where to sign in, if there is such a place.
	Login    string
	Verifier bool
	// Partial says that the page was made from part of the ledger.
	Partial bool
}

func (v *visit) render(page, title string, content any) error {
	c := v.console
	var inner, whole bytes.Buffer
	if err := templates.ExecuteTemplate(&inner, page, content); err != nil {
		return err
	}
	f := frame{Page: page, Title: title, Content: template.HTML(inner.String()), User: v.user, Verifier: c.settings.Verifier != nil}
	if v.user != nil {
		f.Status = c.statusFor(v.user)
		f.Partial = v.early || f.Status.Reading
	}
	if c.settings.OIDC != nil {
		f.Login = "/login"
		if v.r.Method == http.MethodGet && v.r.URL.Path != CallbackPath {
			f.Login = address(f.Login, url.Values{"next": {v.r.URL.RequestURI()}})
		}
	}
	if err := templates.ExecuteTemplate(&whole, "frame", f); err != nil {
		return err
	}
	v.w.Header().Set("Content-Type", "text/html; charset=utf-8")
	v.w.WriteHeader(v.status)
	_, _ = whole.WriteTo(v.w) // The browser has gone.
	return nil
}

// status is how far the console has got with verifying and reading.
type status struct {
	// Verdict is nil while there is none.
	Verdict *report.Verdict
	At      time.Time
	// Late says that the next verdict is overdue, and Verified how far its round has got.
	Late     bool
	Verified int64
	// Trouble and ReadTrouble say why there is no verdict, and why new records are not shown.
	Trouble, ReadTrouble string
	Reading              bool
	Read                 int
}

func (c *Console) statusFor(u *user) *status {
	s := c.now()
	explain := func(err error) string {
		if err == nil {
			return ""
		} else if !u.reads.all() {
			return "the console's operator can see why"
		}
		return err.Error()
	}
	shown := &status{
		At: s.verifiedAt, Verified: s.verified, Late: s.verified > 0 && time.Since(s.verifiedAt) > 3*c.settings.Interval,
		Trouble: explain(s.verifyErr), ReadTrouble: explain(s.readErr), Reading: !s.whole(), Read: c.index.Records(),
	}
	if s.verdict == nil {
		return shown
	}
	verdict := *s.verdict
	if !u.reads.all() {
		// The verdict is on the whole ledger, but its grounds may name any organization's actions.
		verdict.Omissions, verdict.Notes, verdict.Failures = nil, nil, nil
		for _, f := range s.verdict.Failures {
			if bare := (verify.Failure{Code: f.Code, Detail: "someone who may read all organizations can see where"}); !slices.Contains(verdict.Failures, bare) {
				verdict.Failures = append(verdict.Failures, bare)
			}
		}
	}
	shown.Verdict = report.NewVerdict(&verdict)
	for _, f := range shown.Verdict.Listed.Shown {
		if f.EventID != "" {
			shown.Verdict.Links[f.EventID] = &report.Link{Href: "/actions/" + url.PathEscape(f.EventID), Action: cmp.Or(termtext.Safe(f.Action), "its action")}
		}
	}
	return shown
}

// status keeps an open page's verdict current. It is not logged, as nobody asked for it.
func (c *Console) status(w http.ResponseWriter, r *http.Request) {
	u, part := c.access.user(r), "status-line"
	if u == nil {
		http.Error(w, "Sign in again.", http.StatusUnauthorized)
		return
	} else if r.FormValue("page") == "overview" {
		part = "status-whole"
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	_ = templates.ExecuteTemplate(w, part, c.statusFor(u)) // Only the browser's leaving makes it fail.
}

func label(entry *ledger.Entry) query.Label {
	b, e := story.Sketch(entry), &entry.Record.AuditEvent
	// A remark with the action's own values would make a kind of each action.
	if i := slices.IndexFunc(e.Findings, func(f record.Finding) bool { return f.Code.NeedsAttention() }); i >= 0 {
		b.Remark = story.Explain(e.Findings[i].Code)
	} else if !e.EventType.IsAction() {
		b.Remark = ""
	}
	return query.Label{Tone: b.Tone, Action: b.Action, Remark: b.Remark}
}

// listed is an action in a list. Every character of its text is visible.
type listed struct {
	story.Brief
	Amount, Verdict string
}

func list(matches []query.Match) []listed {
	all := make([]listed, len(matches))
	for i, m := range matches {
		l := listed{Verdict: story.Verdict(m.Verdict), Brief: story.Brief{
			EventID: m.EventID, At: m.At, Outcome: m.Value("outcome"), Tone: m.Tone, Action: m.Action, Remark: m.Remark,
			Resource: termtext.Safe(m.Resource), Requester: termtext.Safe(m.Requester), Agent: termtext.Safe(m.Value("agent")),
		}}
		l.Amount = story.Money(record.Amount{Value: m.Amount, Currency: m.Value("currency")})
		if l.Flawed() {
			l.Remark, l.Verdict = story.Meaning(l.Outcome)+" Do not rely on it.", ""
		}
		all[i] = l
	}
	return all
}
