//go:build integration

package transform_test

import (
	"bytes"
	"net/http"
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/spanseal/spanseal/internal/testutil/harness"
)

func TestOwnNamesBecomeRecords(t *testing.T) {
	site, err := harness.NewSite(t.Context(), "../..", t.TempDir())
	require.NoError(t, err)
	config, err := os.ReadFile("collector.yaml")
	require.NoError(t, err)
	collector, err := site.Start(t.Context(), string(config), "processors::audit_event: {settle: 100ms, max_wait: 300ms}")
	require.NoError(t, err)
	defer collector.Kill()

	spans, err := os.ReadFile("spans.json")
	require.NoError(t, err)
	response, err := http.Post("http://"+site.AuditHTTP+"/v1/traces", "application/json", bytes.NewReader(spans))
	require.NoError(t, err)
	defer response.Body.Close()
	require.Equal(t, http.StatusOK, response.StatusCode)

	require.EventuallyWithT(t, func(c *assert.CollectT) {
		events, err := site.Events(t.Context())
		require.NoError(c, err)
		got := map[string]string{}
		for _, e := range events {
			got[e.Policy.DecisionID] = string(e.EventType) + " " + e.Actors.Requester.ID
			for _, call := range e.ToolCalls {
				got[call.CallID] = call.Tool + " " + string(call.Status)
			}
		}
		assert.Equal(c, map[string]string{
			"chk_1": "agent.action.completed usr_4821", "step_1": "pay_invoice succeeded", "chk_2": "agent.action.denied usr_4821",
		}, got)
	}, time.Minute, 100*time.Millisecond)
}
