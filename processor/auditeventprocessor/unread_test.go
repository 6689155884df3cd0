package auditeventprocessor

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"

	"github.com/spanseal/spanseal/internal/fact"
	"github.com/spanseal/spanseal/internal/ingest"
	"github.com/spanseal/spanseal/internal/redact"
)

func TestWarnsOnceOfToolsThatAreNotRecorded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var unread ingest.Unread
		core, logs := observer.New(zap.WarnLevel)
		go warnOfUnread(t.Context(), &unread, zap.New(core))
		reader := ingest.NewReader(ingest.Settings{Key: redact.NewKey([32]byte{}), Unread: &unread})
		send := func(service, name, attribute string) {
			traces := ptrace.NewTraces()
			rs := traces.ResourceSpans().AppendEmpty()
			rs.Resource().Attributes().PutStr("service.name", service)
			ss := rs.ScopeSpans().AppendEmpty()
			ss.Scope().SetName("acme.agents")
			span := ss.Spans().AppendEmpty()
			span.SetName(name)
			span.Attributes().PutStr(attribute, "x")
			reader.Traces(traces, ingest.Origin{}, func(*fact.Fact) {})
		}
		send("unknown-framework", "FunctionTool.run", "name")
		send("slow-starter", "chat", "llm.tools.0.name")
		send("shop", "GET /tools", "db.pool.name")
		send("shop", "toolbar", "stool.tooling")
		time.Sleep(unreadPatience / 2)
		send("slow-starter", "pay", "call_id")
		require.Zero(t, logs.Len())

		for range 2 {
			time.Sleep(2 * unreadPatience)
			send("unknown-framework", "FunctionTool.run", "name")
		}
		require.Equal(t, 1, logs.Len())
		require.Equal(t, map[string]any{"service": "unknown-framework", "scope": "acme.agents"}, logs.All()[0].ContextMap())
	})
}
