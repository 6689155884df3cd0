//go:build integration

package e2e

import (
	"bytes"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/spanseal/spanseal/internal/testutil/capturetest"
	"github.com/spanseal/spanseal/internal/testutil/harness"
	"github.com/spanseal/spanseal/internal/testutil/manual"
	"github.com/spanseal/spanseal/record"
)

// The catalog is the first one in its page of the manual.
func TestAnUnchangedLangGraphAgentWithACatalog(t *testing.T) {
	pages := manual.Pages(t, root)
	catalog := pages[slices.IndexFunc(pages, func(p manual.Page) bool { return p.Path == "docs/start/catalog.md" })].Blocks("yaml")[0]
	captures := capturetest.All(t)
	requests := captures[slices.IndexFunc(captures, func(s capturetest.Scenario) bool { return s.Name == "python-langgraph-refunds/parallel" })].Requests(t)
	site := newSite(t)
	replay := func(requests [][]byte, actions int, overrides ...string) []*record.Event {
		collector := start(t, site, append(overrides, impatient, "processors::audit_event: {late_window: 500000h, unresolved_window: 500000h}")...)
		for _, request := range requests {
			response, err := http.Post("http://"+site.AuditHTTP+"/v1/traces", "application/json", bytes.NewReader(request))
			require.NoError(t, err)
			require.NoError(t, response.Body.Close())
			require.Equal(t, http.StatusOK, response.StatusCode)
		}
		require.Eventually(t, func() bool {
			events, err := site.Events(t.Context())
			latest := harness.Latest(events)
			return err == nil && len(latest) >= actions && !slices.ContainsFunc(latest, func(e *record.Event) bool { return e.Actors.Agent.ID == "" })
		}, time.Minute, 50*time.Millisecond)
		stopAndVerify(t, site, collector)
		events, err := site.Events(t.Context())
		require.NoError(t, err)
		return events
	}
	first := replay(requests, 3, catalog)
	require.Len(t, harness.Latest(first), 3)

	shown := run(t, site.Command(t.Context(), "spanseal", "show", "data/ledger", "--resource", "ord_7"))
	for _, want := range []string{"OBSERVED: order.refund ord_7", "user-42 asked for order.refund on order ord_7 for 40.5 EUR", "Change in bank, receipt re_1"} {
		assert.Contains(t, shown, want)
	}
	assert.Contains(t, run(t, site.Command(t.Context(), "spanseal", "show", "data/ledger", "--finding", "approval_not_seen")), "ord_8 for 9,000 EUR")
	statement, err := filepath.Abs(filepath.Join(root, "testdata/captures/python-langgraph-refunds/bank.csv"))
	require.NoError(t, err)
	assert.Contains(t, run(t, site.Command(t.Context(), "spanseal", "reconcile", "data/ledger", statement, "--system", "bank")), "2 changes listed, 2 with a record; 0 differences.")

	// The same spans again, under another catalog. The call after them shows that they have been dealt with.
	later := captures[slices.IndexFunc(captures, func(s capturetest.Scenario) bool { return s.Name == "python-langgraph-openinference/success" })]
	all := replay(append(requests, later.Requests(t)...), 4)
	for _, e := range all[len(first):] {
		assert.Equal(t, "lookup_invoice", e.ToolCalls[0].Tool)
	}
	require.NoError(t, fs.WalkDir(os.DirFS(site.Dir), ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			assert.NotContains(t, read(t, site.Dir, path), "CANARY", path)
		}
		return err
	}))
}
