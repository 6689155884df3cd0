//go:build integration

package e2e

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/spanseal/spanseal/internal/testutil/harness"
	"github.com/spanseal/spanseal/internal/testutil/load"
	"github.com/spanseal/spanseal/record"
)

// Frameworks spread one action over several executions, and so over several replicas.
func TestFleetRecordsWhatOneCollectorDoes(t *testing.T) {
	// Nothing is sealed until all has been sent, so timing cannot change a record.
	const holding = "processors::audit_event: {settle: 1h, max_wait: 1h}"
	f := newFleet(t, "{settle: 200ms, max_wait: 1s}")
	sites := []*harness.Site{newSite(t), newSite(t), newSite(t)}
	run := func(timing string) []*harness.Process {
		all := []*harness.Process{start(t, f.auditor, timing)}
		for _, site := range sites {
			all = append(all, start(t, site, append(slices.Clone(f.overrides), timing)...))
		}
		return all
	}
	all := run(holding)
	requests := captured(t)
	for _, send := range []load.Client{load.HTTP(f.auditor.AuditHTTP), atRandom(sites...)} {
		sendAll(t, send, func(yield func(time.Time, load.Request) bool) {
			slices.Values(requests)(func(r load.Request) bool { return yield(time.Time{}, r) })
		})
	}
	for _, collector := range all {
		require.NoError(t, collector.Stop())
	}
	run(impatient)

	require.EventuallyWithT(t, func(c *assert.CollectT) {
		_, metrics := get(c, f.auditor.Metrics, "/metrics")
		require.Zero(c, sumOf(metrics, "otelcol_processor_audit_event_waiting")+sumOf(metrics, "otelcol_processor_audit_event_backlog"))
		want, got := latestContent(c, t, filepath.Join(f.auditor.Dir, "data", "ledger")), latestContent(c, t, f.ledger)
		require.Greater(c, len(want), 500)
		for action, content := range want {
			require.Equal(c, content, got[action])
		}
		require.Equal(c, len(want), len(got)) //nolint:testifylint // Len would print every action
	}, patience, time.Second)
}

// latestContent returns what each action's latest records say, without their place in the ledger.
func latestContent(c *assert.CollectT, t *testing.T, location string) map[string][]string {
	var events []*record.Event
	require.NoError(c, harness.EachEvent(t.Context(), location, func(e *record.Event) { events = append(events, new(*e)) }))
	content := map[string][]string{}
	for _, e := range harness.Latest(events) {
		e.EventID, e.RecordedAt, e.Sequence, e.Correlation.ParentEventID, e.Correlation.Supersedes = "", "", 0, "", nil
		content[e.Correlation.ActionID] = append(content[e.Correlation.ActionID], string(e.AppendJSON(nil)))
	}
	return content
}

// captured returns the requests of all captures. Each run has an organization of its own.
func captured(t *testing.T) (requests []load.Request) {
	files, err := filepath.Glob(filepath.Join(root, "testdata", "captures", "*", "*.jsonl*"))
	require.NoError(t, err)
	for _, file := range files {
		text, err := os.ReadFile(file)
		require.NoError(t, err)
		if strings.HasSuffix(file, ".gz") {
			unpacked, err := gzip.NewReader(bytes.NewReader(text))
			require.NoError(t, err)
			text, err = io.ReadAll(unpacked)
			require.NoError(t, err)
		}
		scenario, suffix, _ := strings.Cut(filepath.Base(file), ".")
		const attribute = "agent_audit.scope.organization_ref"
		organization := fmt.Sprint(filepath.Base(filepath.Dir(file)), "/", scenario)
		for line := range bytes.Lines(text) {
			request := load.Request{Logs: strings.HasPrefix(suffix, "logs")}
			if request.Logs {
				logs, err := new(plog.JSONUnmarshaler).UnmarshalLogs(line)
				require.NoError(t, err)
				for _, r := range logs.ResourceLogs().All() {
					r.Resource().Attributes().PutStr(attribute, organization)
				}
				request.Body, _ = new(plog.ProtoMarshaler).MarshalLogs(logs) // it never fails
			} else {
				traces, err := new(ptrace.JSONUnmarshaler).UnmarshalTraces(line)
				require.NoError(t, err)
				for _, r := range traces.ResourceSpans().All() {
					r.Resource().Attributes().PutStr(attribute, organization)
				}
				request.Body, _ = new(ptrace.ProtoMarshaler).MarshalTraces(traces)
			}
			requests = append(requests, request)
		}
	}
	return requests
}
