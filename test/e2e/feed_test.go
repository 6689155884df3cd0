//go:build integration

package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/plog"

	"github.com/spanseal/spanseal/internal/ledger"
	"github.com/spanseal/spanseal/internal/query"
	"github.com/spanseal/spanseal/internal/retention"
	"github.com/spanseal/spanseal/internal/testutil/harness"
	"github.com/spanseal/spanseal/internal/testutil/ledgertest"
	"github.com/spanseal/spanseal/internal/testutil/manual"
	"github.com/spanseal/spanseal/internal/testutil/querytest"
	"github.com/spanseal/spanseal/internal/testutil/testserver"
	"github.com/spanseal/spanseal/record"
	"github.com/spanseal/spanseal/record/recordtest"
)

const feedPage = "docs/operate/feed.md"

// otlpLogs serves OTLP/HTTP without compression. A request fails if take returns false.
func otlpLogs(tb testing.TB, take func(plog.LogRecordSlice) bool) (url string) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body) // What is cut short does not decode.
		logs, err := new(plog.ProtoUnmarshaler).UnmarshalLogs(body)
		if err != nil || logs.LogRecordCount() == 0 || !take(logs.ResourceLogs().At(0).ScopeLogs().At(0).LogRecords()) {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
	}))
	tb.Cleanup(server.Close)
	return server.URL
}

// startFeed runs a configuration in dir, on the ledger of a site.
func startFeed(tb testing.TB, site *harness.Site, dir, program, config, url string, overrides ...string) *harness.Process {
	cmd := site.Command(tb.Context(), program)
	cmd.Dir, cmd.Env = dir, append(cmd.Env, "SIEM_URL="+url)
	for _, layer := range append([]string{
		config, "service::telemetry::metrics::level: none",
		fmt.Sprintf("receivers::audit_ledger: {directory: %[1]s/data/ledger, keys: %[1]s/data/keys/registry.json}", site.Dir),
	}, overrides...) {
		cmd.Args = append(cmd.Args, "--config", "yaml:"+layer)
	}
	feed, err := harness.Start(tb.Context(), cmd)
	require.NoError(tb, err)
	tb.Cleanup(feed.Kill)
	return feed
}

const uncompressed = "exporters::otlp_http/siem::compression: none"

// ledgerLines returns a ledger's records, as `find` prints them.
func ledgerLines(t *testing.T, site *harness.Site, flags ...string) []string {
	out, err := site.Command(t.Context(), "spanseal", append([]string{"find", "data/ledger", "--format", "json"}, flags...)...).Output()
	require.NoError(t, err)
	return strings.Split(strings.TrimSpace(string(out)), "\n")
}

// newLedger makes a site whose ledger a test writes itself.
func newLedger(t *testing.T) (*harness.Site, *ledgertest.Site) {
	project, err := filepath.Abs(root)
	require.NoError(t, err)
	site := &harness.Site{Root: project, Dir: t.TempDir()}
	return site, ledgertest.New(t, filepath.Join(site.Dir, "data"))
}

func TestFeedOutlastsAnOutageAndAKill(t *testing.T) {
	var mu sync.Mutex
	var refused atomic.Int64
	up, copies := true, map[string]int{}
	url := otlpLogs(t, func(logs plog.LogRecordSlice) bool {
		mu.Lock()
		defer mu.Unlock()
		if !up {
			refused.Add(1)
			return false
		}
		for _, log := range logs.All() {
			copies[log.Body().Str()]++
		}
		return true
	})
	setUp := func(to bool) { mu.Lock(); up = to; mu.Unlock() }
	site, written := newLedger(t)
	awaitAll := func() (lines []string) {
		lines = ledgerLines(t, site, "--all")
		require.EventuallyWithT(t, func(t *assert.CollectT) {
			mu.Lock()
			defer mu.Unlock()
			assert.ElementsMatch(t, lines, slices.Collect(maps.Keys(copies)))
		}, patience, tick)
		return lines
	}
	dir, config := t.TempDir(), manual.Read(t, root, feedPage).Blocks("yaml")[0]
	feed := startFeed(t, site, dir, "otelcol-spanseal", config, url, uncompressed)
	written.Write(t, ledgertest.Events(0, 5)...)
	early := awaitAll()

	setUp(false)
	written.Write(t, ledgertest.Events(5, 5)...)
	require.Eventually(t, func() bool { return refused.Load() > 0 }, patience, tick)
	feed.Kill()
	setUp(true)
	feed = startFeed(t, site, dir, "otelcol-spanseal", config, url, uncompressed)
	lines := awaitAll()
	require.NoError(t, feed.Stop())
	assert.Equal(t, 1, copies[early[0]], "the place was lost")
	run(t, site.Command(t.Context(), "spanseal", "verify", "--keys", "data/keys/registry.json", write(t, dir, "body.json", lines[9])))
}

func TestFeedBesideTheRecorderLeavesItHealthy(t *testing.T) {
	var up atomic.Bool
	var refused atomic.Int64
	got := make(chan string, 100)
	site := newSite(t)
	site.Env = []string{"SIEM_URL=" + otlpLogs(t, func(logs plog.LogRecordSlice) bool {
		if !up.Load() {
			refused.Add(1)
			return false
		}
		for _, log := range logs.All() {
			got <- log.SeverityText() + " " + log.EventName()
		}
		return true
	})}
	page := manual.Read(t, root, feedPage).Blocks("yaml")
	config := parse(t, page[0])[0]
	service := at(config, "service")
	service["extensions"] = append(at(parse(t, read(t, root, defaultConfig))[0], "service")["extensions"].([]any), "file_storage")
	at(service, "pipelines", "logs/feed")["processors"] = []string{"filter/attention"}
	collector := start(t, site, marshal(t, config), page[1], impatient, uncompressed, "exporters::otlp_http/siem::retry_on_failure::enabled: false")

	run(t, invoiceAgent(t, site, "-audit", "http://"+site.AuditHTTP))
	awaitActions(t, site, invoiceActions)
	require.Eventually(t, func() bool { return refused.Load() > 1 }, patience, tick)
	awaitHealth(t, site, http.StatusOK)
	_, metrics := get(t, site.Metrics, "/metrics")
	assert.Regexp(t, `otelcol_receiver_audit_ledger_lag\{receiver="audit_ledger"\} \d`, metrics)

	up.Store(true)
	for event := ""; event != "ERROR agent.action.violation"; {
		select {
		case event = <-got:
			assert.NotContains(t, event, "INFO")
		case <-time.After(patience):
			require.FailNow(t, "no violation came")
		}
	}
	stopAndVerify(t, site, collector)
}

func TestFeedIntoOpenSearch(t *testing.T) {
	const contrib = "github.com/open-telemetry/opentelemetry-collector-contrib/"
	url := testserver.StartOpenSearch(t)
	site, written := newLedger(t)
	own := buildOwn(t, site, map[string]string{
		"exporters": contrib + "exporter/opensearchexporter v0.146.0", "extensions": contrib + "extension/storage/filestorage v0.165.1",
	})
	page := manual.Read(t, root, feedPage)
	config := parse(t, page.Blocks("yaml")[0])[0]
	config["exporters"] = parse(t, page.Blocks("yml")[0])[0]["exporters"]
	at(config, "service", "pipelines", "logs/feed")["exporters"] = []string{"opensearch"}
	written.Write(t, ledgertest.Events(0, 50)...)
	feed := startFeed(t, site, site.Dir, own, marshal(t, config), url)
	written.Write(t, querytest.Decided(50), querytest.Violation(50))

	search := func(t require.TestingT, query string) (bodies []string) {
		status, text := get(t, strings.TrimPrefix(url, "http://"), "/spanseal/_search?size=100&q="+query)
		require.Equal(t, http.StatusOK, status, text)
		var answer struct {
			Hits struct {
				Hits []struct {
					Source struct{ Body string } `json:"_source"`
				}
			}
		}
		require.NoError(t, json.Unmarshal([]byte(text), &answer))
		for _, hit := range answer.Hits.Hits {
			bodies = append(bodies, hit.Source.Body)
		}
		return bodies
	}
	lines := ledgerLines(t, site, "--all")
	require.EventuallyWithT(t, func(t *assert.CollectT) {
		found := search(t, "*")
		slices.Sort(found)
		assert.ElementsMatch(t, lines, slices.Compact(found), "%s", feed.Log())
	}, 3*patience, time.Second)
	for _, query := range []string{"severity.text:ERROR", "attributes.spanseal.findings:approval_mismatch"} {
		assert.Equal(t, lines[51:], slices.Compact(search(t, query)), query)
	}
}

func TestFollowFeedsAWebhook(t *testing.T) {
	testserver.Program(t, "curl")
	got := make(chan string, 10)
	hook := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		got <- string(body)
	}))
	defer hook.Close()
	site, written := newLedger(t)
	written.Write(t, querytest.Violation(0))
	site.Env = []string{"WEBHOOK_URL=" + hook.URL, "no_proxy=*", "PATH=" + filepath.Join(site.Root, "bin") + ":" + os.Getenv("PATH")}
	cmd := site.Command(t.Context(), "/bin/sh", "-c", manual.Read(t, root, feedPage).Blocks("bash")[0])
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	notes, err := cmd.StderrPipe()
	require.NoError(t, err)
	require.NoError(t, cmd.Start())
	defer func() { _, _ = syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM), cmd.Wait() }()
	var word string
	_, _ = fmt.Fscan(notes, &word)
	require.Equal(t, "Following", word)

	written.Write(t, recordtest.Allowed(1), querytest.Violation(2))
	select {
	case body := <-got:
		assert.Equal(t, ledgerLines(t, site, "--all")[2], body)
	case <-time.After(patience):
		require.FailNow(t, "the webhook was not called")
	}
}

func TestDuckDBViewHasTheLatestRecordOfEachAction(t *testing.T) {
	duckdb := testserver.Program(t, "duckdb")
	site, written := newLedger(t)
	written.Settings.SegmentBytes, written.Settings.Classes = 64<<10, []string{"other"}
	var events []record.Event
	for n := range 60 {
		events = append(events, querytest.History(n)...)
	}
	joined := querytest.Amends(recordtest.Allowed(2), recordtest.Allowed(2), recordtest.Allowed(3), recordtest.Allowed(4))
	joined.Scope.RetentionClass = "other"
	twice := recordtest.Allowed(5)
	twice.Scope.RetentionClass = "other"
	written.Write(t, events[:40]...)
	written.Write(t, append(events[40:], joined, querytest.Violation(60))...)
	written.Write(t, twice)
	keeper, err := retention.Open(t.Context(), written.Settings, query.Finder)
	require.NoError(t, err)
	plan, err := keeper.PlanErase(t.Context(), ledger.Filter{IDs: []string{recordtest.Allowed(6).EventID}}, "asked for")
	require.NoError(t, err)
	_, err = keeper.Apply(t.Context(), plan)
	require.NoError(t, err)
	open, err := filepath.Glob(filepath.Join(written.Ledger, "other-*", "*.jsonl"))
	require.NoError(t, err)
	write(t, "", open[0], read(t, open[0])+`{"audit_event":{"event_id":"evt_`)

	var want []string
	for _, line := range ledgerLines(t, site) {
		r, _, err := record.Parse([]byte(line))
		require.NoError(t, err)
		e := &r.AuditEvent
		want = append(want, fmt.Sprint(e.EventID, "|", e.Occurred().UnixMilli(), "|", e.Actors.Agent.ID, "|", e.RequestedAction.Resource.ID, "|", len(e.Findings)))
	}
	require.Len(t, want, 61-2-1)
	out := run(t, site.Command(t.Context(), duckdb, "-list", "-noheader", "-c", "SET autoinstall_known_extensions = false;"+
		manual.Read(t, root, feedPage).Blocks("sql")[0]+"SELECT event_id, epoch_ms(occurred_at), agent, resource, len(findings) FROM actions"))
	assert.ElementsMatch(t, want, strings.Fields(out))
}
