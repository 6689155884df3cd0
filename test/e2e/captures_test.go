//go:build integration

package e2e

import (
	"bytes"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/spanseal/spanseal/internal/cli/check"
	"github.com/spanseal/spanseal/internal/redact"
	"github.com/spanseal/spanseal/internal/testutil/capturetest"
	"github.com/spanseal/spanseal/internal/testutil/harness"
	"github.com/spanseal/spanseal/record"
)

// The captures of different set-ups repeat ids, so each scenario is sent for an organization of its own.
func TestTheCollectorRecordsEveryCaptureTrulyAndKeepsNoSecret(t *testing.T) {
	site := newSite(t)
	collector := start(t, site, impatient)
	config := check.NewDefaultConfig()
	require.NoError(t, config.Merge(t.Context(), []byte(read(t, root, defaultConfig)), ""))
	checker, err := check.New(config, redact.NewKey([32]byte{1}))
	require.NoError(t, err)
	scenarios := capturetest.All(t)
	for i, s := range scenarios {
		const attributes = `"resource":{"attributes":[`
		organization := attributes + `{"key":"agent_audit.scope.organization_ref","value":{"stringValue":"` + strconv.Itoa(i) + `"}},`
		for _, request := range s.Requests(t) {
			request, signal := bytes.ReplaceAll(request, []byte(attributes), []byte(organization)), "traces"
			if bytes.Contains(request, []byte(`"resourceLogs"`)) {
				signal = "logs"
			}
			response, err := http.Post("http://"+site.AuditHTTP+"/v1/"+signal, "application/json", bytes.NewReader(request))
			require.NoError(t, err)
			require.NoError(t, response.Body.Close())
			require.Equal(t, http.StatusOK, response.StatusCode, s.Name)
			require.NoError(t, checker.Read(t.Context(), bytes.NewReader(request)))
		}
	}
	describe := func(e *record.Event) string {
		i, _ := strconv.Atoi(e.Scope.OrganizationRef)
		text := scenarios[i].Name + " " + string(e.EventType) + " " + e.Actors.Agent.ID
		for _, call := range e.ToolCalls {
			text += " " + call.Tool + " " + string(call.Status)
		}
		return text
	}
	want := map[string]int{}
	_, err = checker.Assemble(func(e *record.Event) { want[describe(e)]++ })
	require.NoError(t, err)

	var recorded map[string][]record.Event
	require.EventuallyWithT(t, func(c *assert.CollectT) {
		events, err := site.Events(t.Context())
		require.NoError(c, err)
		got := map[string]int{}
		recorded = map[string][]record.Event{}
		for _, e := range harness.Latest(events) {
			got[describe(e)]++
			recorded[e.Scope.OrganizationRef] = append(recorded[e.Scope.OrganizationRef], *e)
		}
		require.Equal(c, want, got)
	}, patience, 20*tick)
	for i, s := range scenarios {
		t.Run(s.Name, func(t *testing.T) { s.Judge(t, recorded[strconv.Itoa(i)]) })
	}

	collector.Kill()
	assert.NotContains(t, string(bytes.ToLower(collector.Log())), "canary")
	require.NoError(t, filepath.WalkDir(site.Dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := os.ReadFile(path)
		assert.False(t, bytes.Contains(bytes.ToLower(content), []byte("canary")), path)
		return err
	}))
}
