//go:build integration

package e2e

import (
	"io/fs"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/spanseal/spanseal/internal/testutil/harness"
	"github.com/spanseal/spanseal/internal/testutil/load"
	"github.com/spanseal/spanseal/record"
)

// invoiceActions is what the example agent does.
var invoiceActions = map[string]string{
	"dec_inv_1001": "agent.action.completed succeeded",
	"dec_inv_1002": "agent.action.denied",
	"dec_inv_1003": "agent.action.completed succeeded",
	"dec_inv_1004": "agent.action.violation succeeded approval_mismatch policy_mismatch",
	// The bank confirmed this call later, but its answer never came.
	"dec_inv_1005": "agent.action.completed succeeded missing [tool_calls[].result_digest]",
}

// invoiceAgent builds the example agent, and prepares it to run in site.
func invoiceAgent(t *testing.T, site *harness.Site, args ...string) *exec.Cmd {
	t.Helper()
	run(t, command(t, root, "go", "build", "-o", "bin/invoice-agent", "./examples/invoice-agent"))
	return site.Command(t.Context(), "invoice-agent", append(args, "-reconcile-after", "0s")...)
}

func TestGoSDK(t *testing.T) {
	for _, protocol := range []string{"grpc", "http"} {
		t.Run(protocol, func(t *testing.T) {
			site := newSite(t)
			collector := start(t, site, impatient)
			awaitHealth(t, site, http.StatusOK)
			audit, traces := site.AuditHTTP, site.TracesHTTP
			if protocol == "grpc" {
				audit, traces = site.AuditGRPC, site.TracesGRPC
			}
			run(t, invoiceAgent(t, site, "-protocol", protocol, "-audit", "http://"+audit, "-traces", "http://"+traces))
			for _, e := range harness.Latest(awaitActions(t, site, invoiceActions)) {
				assert.Equal(t, record.Scope{OrganizationRef: "org_example", Environment: "development", RetentionClass: "default"}, e.Scope)
				assert.Equal(t, []string{"scope.retention_class"}, e.Defaulted)
				assert.ElementsMatch(t, lacking(e), e.Missing)
			}
			stopAndVerify(t, site, collector)

			// The accounts were sent only as arguments, which are never stored.
			require.NoError(t, fs.WalkDir(os.DirFS(site.Dir), ".", func(path string, entry fs.DirEntry, err error) error {
				if err == nil && !entry.IsDir() {
					assert.NotContains(t, read(t, site.Dir, path), "acct_", path)
				}
				return err
			}))
		})
	}
}

func TestLogRecordsAndSpansMakeOneAction(t *testing.T) {
	site := newSite(t)
	collector := start(t, site, quick)
	grpc, conn, err := load.GRPC(site.AuditGRPC)
	require.NoError(t, err)
	defer conn.Close()
	a := numbered(0)
	require.NoError(t, grpc(t.Context(), load.NewRequest(a.Request())))
	require.NoError(t, grpc(t.Context(), asLogRecord(t, a.Policy("block"))))
	awaitActions(t, site, usualActions(1))
	stopAndVerify(t, site, collector)
}

// asLogRecord returns a request with a log record that says what a span would.
func asLogRecord(t *testing.T, source load.Span) load.Request {
	span, logs := ptrace.NewSpan(), plog.NewLogs()
	source.Fill(span)
	entry := logs.ResourceLogs().AppendEmpty().ScopeLogs().AppendEmpty().LogRecords().AppendEmpty()
	entry.SetTimestamp(span.EndTimestamp())
	span.Attributes().CopyTo(entry.Attributes())
	body, err := new(plog.ProtoMarshaler).MarshalLogs(logs)
	require.NoError(t, err)
	return load.Request{Body: body, Logs: true}
}

func TestOrdinaryTracesAreSampledAndRedactedButNotRecorded(t *testing.T) {
	site := newSite(t)
	collector := start(t, site, impatient, "exporters::file::path: traces.jsonl", "service::pipelines::traces::exporters: [file]")
	const sent = 500
	for request := range load.Batches(sent, 100, func(n int) []load.Span { return []load.Span{numbered(n).Tool()} }) {
		require.NoError(t, load.HTTP(site.TracesHTTP)(t.Context(), request))
	}
	require.NoError(t, collector.Stop())

	traces := read(t, site.Dir, "traces.jsonl")
	assert.InDelta(t, sent/10, strings.Count(traces, `"spanId"`), 25)
	assert.NotContains(t, traces, "matches purchase order")
	events, err := site.Events(t.Context())
	require.NoError(t, err)
	assert.Empty(t, events)
}
