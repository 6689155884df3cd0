//go:build integration

package e2e

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/spanseal/spanseal/internal/assemble"
	"github.com/spanseal/spanseal/internal/testutil/harness"
	"github.com/spanseal/spanseal/record"
)

const (
	root = "../.."
	// quick seals whole actions soon, and leaves the others open.
	quick = "processors::audit_event: {settle: 200ms, max_wait: 10m}"
	// impatient also seals actions that lack something.
	impatient = "processors::audit_event: {settle: 200ms, max_wait: 1s}"

	patience = time.Minute
	tick     = 100 * time.Millisecond
)

func newSite(t *testing.T) *harness.Site { return newSiteIn(t, t.TempDir()) }

func newSiteIn(t *testing.T, dir string) *harness.Site {
	t.Helper()
	site, err := harness.NewSite(t.Context(), root, dir)
	require.NoError(t, err)
	return site
}

// start runs the collector with the default configuration until the test ends.
func start(t *testing.T, site *harness.Site, overrides ...string) *harness.Process {
	t.Helper()
	collector, err := site.Start(t.Context(), overrides...)
	return started(t, collector, err)
}

func started(t *testing.T, collector *harness.Process, err error) *harness.Process {
	t.Helper()
	require.NoError(t, err)
	t.Cleanup(func() {
		collector.Kill()
		if log := collector.Log(); t.Failed() {
			t.Logf("end of the collector's log:\n%s", log[max(0, len(log)-2048):])
		}
	})
	return collector
}

// run runs a command that must succeed, and returns its output.
func run(t *testing.T, cmd *exec.Cmd) string {
	t.Helper()
	out, err := cmd.CombinedOutput()
	require.NoError(t, err, "%s\n%s", cmd, out)
	return string(out)
}

// command prepares a program from PATH to run in dir.
func command(t *testing.T, dir, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Dir = dir
	return cmd
}

func read(t *testing.T, elements ...string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(elements...))
	require.NoError(t, err)
	return string(text)
}

func write(t *testing.T, dir, name, text string) string {
	t.Helper()
	path := filepath.Join(dir, name)
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

// get returns the status and body at a path of a local server.
func get(t require.TestingT, address, path string) (int, string) {
	response, err := http.Get("http://" + address + path)
	require.NoError(t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	return response.StatusCode, string(body)
}

func awaitHealth(t *testing.T, site *harness.Site, want int) {
	t.Helper()
	require.EventuallyWithT(t, func(t *assert.CollectT) {
		status, body := get(t, site.Health, "/status")
		assert.Equal(t, want, status, body)
	}, patience, tick)
}

// summary is an event's type, its calls' statuses and its findings.
func summary(e *record.Event) string {
	text := string(e.EventType)
	for _, call := range e.ToolCalls {
		text += " " + string(call.Status)
	}
	for _, finding := range e.Findings {
		text += " " + string(finding.Code)
	}
	if missing := lacking(e); len(missing) > 0 {
		text += fmt.Sprint(" missing ", missing)
	}
	return text
}

// awaitActions waits until the ledger's actions are exactly those wanted, each
// with one latest record. They are given as summaries by decision id.
func awaitActions(t *testing.T, site *harness.Site, want map[string]string) (events []*record.Event) {
	t.Helper()
	ctx := t.Context()
	require.EventuallyWithT(t, func(t *assert.CollectT) {
		var err error
		events, err = site.Events(ctx)
		require.NoError(t, err)
		latest := harness.Latest(events)
		seen := map[string]bool{}
		for _, e := range latest {
			id := e.Policy.DecisionID
			require.Equal(t, want[id], summary(e), id)
			require.False(t, seen[id], "%s has two latest records", id)
			seen[id] = true
		}
		require.Equal(t, len(want), len(latest), "actions in the ledger") //nolint:testifylint // Len would print every event
	}, patience, tick)
	return events
}

// stopAndVerify ends the collector, and has the command line verify its ledger.
func stopAndVerify(t *testing.T, site *harness.Site, collector *harness.Process) {
	t.Helper()
	require.NoError(t, collector.Stop())
	run(t, site.Command(t.Context(), "spanseal", harness.VerifyArgs("data/ledger")...))
}

// lacking returns what is missing from e, apart from what an operator's defaults would supply.
func lacking(e *record.Event) []string {
	return slices.DeleteFunc(slices.Clone(e.Missing), func(path string) bool { return !assemble.IsExpected(path) })
}
