//go:build integration

package main

import (
	"net"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/spanseal/spanseal/internal/testutil/harness"
	"github.com/spanseal/spanseal/internal/testutil/spantest"
	"github.com/spanseal/spanseal/internal/testutil/testserver"
	"github.com/spanseal/spanseal/record"
)

func TestDecisionsOfARealOPA(t *testing.T) {
	opa, ctx := testserver.Program(t, "opa"), t.Context()
	site, err := harness.NewSite(ctx, "../..", t.TempDir())
	require.NoError(t, err)
	site.Env = append(site.Env, "ORGANIZATION=org_example")
	here, revision := filepath.Join(site.Root, "examples", "opa"), spantest.Digest("the policy")
	start := func() *harness.Process {
		collector, err := site.StartWith(ctx, filepath.Join(here, "collector.yaml"), "processors::audit_event::settle: 300ms")
		require.NoError(t, err)
		t.Cleanup(collector.Kill)
		return collector
	}
	collector := start()

	require.NoError(t, os.Mkdir(filepath.Join(site.Dir, "data", "opa"), 0o700))
	out, err := site.Command(ctx, opa, "build", "--bundle", filepath.Join(here, "policy"), "--revision", revision, "--output", "data/opa/bundle.tar.gz").CombinedOutput()
	require.NoError(t, err, "%s", out)
	decisions, err := os.Create(filepath.Join(site.Dir, "data", "opa", "decisions.log"))
	require.NoError(t, err)
	defer decisions.Close()
	address := site.TracesHTTP // free, as this configuration has no pipeline for it
	server := site.Command(ctx, opa, "run", "--server", "--skip-version-check", "--log-level", "error", "--addr", address,
		"--config-file", filepath.Join(here, "opa.yaml"), "--set", "distributed_tracing.address="+site.AuditGRPC, "--bundle", "data/opa/bundle.tar.gz")
	server.Stderr = decisions
	require.NoError(t, server.Start())
	t.Cleanup(func() { _ = server.Wait() }) // the test's end kills it
	require.Eventually(t, func() bool {
		connection, err := net.Dial("tcp", address)
		return err == nil && connection.Close() == nil
	}, time.Minute, 50*time.Millisecond)

	// await returns the actions once there are n, each with OPA's span and log and the agent's spans.
	await := func(n int) (latest []*record.Event) {
		require.EventuallyWithT(t, func(t *assert.CollectT) {
			events, err := site.Events(ctx)
			require.NoError(t, err)
			latest = harness.Latest(events)
			require.Len(t, latest, n)
			for _, e := range latest {
				require.Len(t, e.Lineage.Steps, 3+len(e.ToolCalls))
			}
		}, time.Minute, 100*time.Millisecond)
		return latest
	}
	require.NoError(t, run(ctx, site.AuditHTTP, address))
	got := map[record.EventType]*record.Event{}
	for _, e := range await(2) {
		got[e.EventType] = e
		assert.Empty(t, e.Missing)
		assert.Empty(t, e.Findings)
		assert.Equal(t, revision, e.Policy.PolicyVersion)
		assert.Equal(t, "usr_4821", e.Actors.Requester.ID)
	}
	completed, denied := got[record.EventTypeActionCompleted], got[record.EventTypeActionDenied]
	require.NotNil(t, completed)
	require.NotNil(t, denied)
	assert.Equal(t, record.CallStatusSucceeded, completed.ToolCalls[0].Status)
	assert.Equal(t, "inv_00413", denied.RequestedAction.Resource.ID)
	assert.Equal(t, []string{"AMOUNT_OVER_LIMIT"}, denied.Policy.ReasonCodes)
	logged, err := os.ReadFile(decisions.Name())
	require.NoError(t, err)
	assert.NotContains(t, string(logged), "DE0212", "OPA masks the arguments")

	// After a crash the log is read again, which adds nothing to the first two.
	collector.Kill()
	start()
	require.NoError(t, run(ctx, site.AuditHTTP, address))
	assert.Subset(t, await(4), []*record.Event{completed, denied})
}
