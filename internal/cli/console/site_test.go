package console_test

import (
	"bytes"
	"context"
	"html"
	"io"
	"log/slog"
	"net/http"
	"net/http/cookiejar"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/spanseal/spanseal/internal/blob/dir"
	"github.com/spanseal/spanseal/internal/cli/console"
	"github.com/spanseal/spanseal/internal/durable"
	"github.com/spanseal/spanseal/internal/ledger"
	"github.com/spanseal/spanseal/internal/ledger/writer"
	"github.com/spanseal/spanseal/internal/signer"
	"github.com/spanseal/spanseal/internal/testutil/ledgertest"
	"github.com/spanseal/spanseal/internal/testutil/querytest"
	"github.com/spanseal/spanseal/keys"
	"github.com/spanseal/spanseal/record"
	"github.com/spanseal/spanseal/verify"
)

// served is a running console.
type served struct {
	*console.Console
	t    *testing.T
	root string
	url  string
	// log is a file, which may be read while it is written.
	log *os.File
}

// serve starts a console that signs, on the keys, ledger and anchors in root.
func serve(t *testing.T, root string, edit func(*console.Settings)) *served {
	t.Helper()
	path, server := func(name string) string { return filepath.Join(root, name) }, httptest.NewUnstartedServer(nil)
	l, err := ledger.Open(t.Context(), path("ledger"))
	require.NoError(t, err)
	key, err := signer.OpenKeyFile(path("keys/signing.pem"))
	require.NoError(t, err)
	log, err := os.Create(filepath.Join(t.TempDir(), "log"))
	require.NoError(t, err)
	anchors := dir.New(durable.OS, path("anchors"))
	settings := console.Settings{
		Ledger: l, Location: path("ledger"), Verify: verify.Settings{Anchors: path("anchors")}, Checkpoints: anchors, Interval: 200 * time.Millisecond,
		Registry: func(context.Context) (*keys.Registry, error) { return keys.LoadRegistry(path("keys/registry.json")) },
		Writer:   &writer.Settings{Ledger: dir.New(durable.OS, path("ledger")), Anchors: anchors, Signer: key},
		URL:      &url.URL{Scheme: "http", Host: server.Listener.Addr().String()}, Reviewer: "usr_310", Log: slog.New(slog.NewTextHandler(log, nil)),
	}
	if edit != nil {
		edit(&settings)
	}
	c, err := console.New(t.Context(), settings)
	require.NoError(t, err)
	server.Config.Handler = c
	server.Start()
	var running sync.WaitGroup
	running.Go(func() { c.Run(t.Context()) })
	t.Cleanup(func() { server.Close(); running.Wait(); log.Close() })
	return &served{c, t, root, server.URL, log}
}

// incidents writes 60 ordinary actions, the violations 100 and 101, and the violation 102 of another organization.
func incidents(t *testing.T) (*ledgertest.Site, string) {
	t.Helper()
	root, other := t.TempDir(), querytest.Violation(102)
	other.Scope.OrganizationRef, other.Actors.Agent.ID = "org_other", "other_agent"
	events := []record.Event{querytest.Violation(100), querytest.Violation(101), other}
	for n := range 60 {
		events = append(events, querytest.History(n)...)
	}
	site := ledgertest.New(t, root)
	site.Write(t, events...)
	return site, root
}

// tamper replaces the first occurrence of a text in the records.
func tamper(t *testing.T, root, from, to string) {
	t.Helper()
	segments, err := filepath.Glob(filepath.Join(root, "ledger", "default-*", "*.jsonl"))
	require.NoError(t, err)
	text, err := os.ReadFile(segments[0])
	require.NoError(t, err)
	require.Contains(t, string(text), from)
	require.NoError(t, os.WriteFile(segments[0]+".new", bytes.Replace(text, []byte(from), []byte(to), 1), 0o600))
	require.NoError(t, os.Rename(segments[0]+".new", segments[0]))
}

// visitor is a client with cookies.
type visitor struct {
	*served
	client *http.Client
}

func (s *served) stranger() visitor {
	jar, err := cookiejar.New(nil)
	require.NoError(s.t, err)
	return visitor{s, &http.Client{Jar: jar}}
}

// holder opens the link, and waits until the ledger is read.
func (s *served) holder() visitor {
	v := s.stranger()
	v.get(strings.TrimPrefix(s.Link(), s.url))
	v.await("/", "Last checked")
	return v
}

type answer struct {
	status int
	// path is where redirects led, and text the body without markup.
	path, body, text string
}

var tags = regexp.MustCompile(`(?s)<style>.*</style>|<script>.*</script>|<[^>]*>`)

func (v visitor) do(method, path string, form url.Values, headers ...string) answer {
	v.t.Helper()
	r, err := http.NewRequestWithContext(v.t.Context(), method, v.url+path, strings.NewReader(form.Encode()))
	require.NoError(v.t, err)
	r.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	for pair := range slices.Chunk(headers, 2) {
		r.Header.Set(pair[0], pair[1])
	}
	r.Host = r.Header.Get("Host")
	response, err := v.client.Do(r)
	require.NoError(v.t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	require.NoError(v.t, err)
	text := strings.Join(strings.Fields(html.UnescapeString(tags.ReplaceAllString(string(body), " "))), " ")
	return answer{response.StatusCode, response.Request.URL.RequestURI(), string(body), text}
}

func (v visitor) get(path string) answer { return v.do(http.MethodGet, path, nil) }

func (v visitor) post(path string, form url.Values) answer { return v.do(http.MethodPost, path, form) }

// await returns a page once it has a text, and the ledger is read.
func (v visitor) await(path, want string) (page answer) {
	v.t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); time.Now().Before(deadline); time.Sleep(50 * time.Millisecond) {
		if page = v.get(path); strings.Contains(page.text, want) && !strings.Contains(page.text, "still being read") {
			return page
		}
	}
	require.FailNow(v.t, "never shown: "+want, page.text)
	return page
}

func (s *served) logged() string {
	text, err := os.ReadFile(s.log.Name())
	require.NoError(s.t, err)
	return string(text)
}

// signed returns the ledger's admin records of one type.
func (s *served) signed(kind record.EventType) (acts []record.Act) {
	for entry, err := range querytest.Open(s.t, filepath.Join(s.root, "ledger")).All(s.t.Context(), ledger.Filter{Types: []record.EventType{kind}}) {
		require.NoError(s.t, err)
		acts = append(acts, entry.Record.AuditEvent.Ledger)
	}
	return acts
}

func reviewOf(n int) string { return "/actions/" + querytest.Violation(n).EventID + "/review" }

var confirmed = url.Values{"verdict": {"confirmed"}, "note": {"case 31:\r\npaid back"}}
