//go:build integration

package e2e

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/spanseal/spanseal/internal/testutil/load"
)

// runAt moves spans to a trace and a time of their own, with another requester.
func runAt(at time.Time, trace byte, requester string, spans ...load.Span) load.Request {
	for i, span := range spans {
		spans[i].Fill = func(s ptrace.Span) {
			span.Fill(s)
			began := at.Add(time.Duration(i) * time.Millisecond)
			s.SetTraceID(pcommon.TraceID{trace})
			s.SetSpanID(pcommon.SpanID{trace, byte(i)})
			s.SetStartTimestamp(pcommon.NewTimestampFromTime(began))
			s.SetEndTimestamp(pcommon.NewTimestampFromTime(began))
			if i == 0 {
				s.Attributes().PutStr("agent_audit.actors.requester.id", requester)
			}
		}
	}
	return load.NewRequest(spans...)
}

// The processor still has the first run, and would join the second to it.
func TestARunRightAfterAnErasureIsRecordedWithTheSameIDs(t *testing.T) {
	site, a := newSite(t), load.NewAction("nightly")
	collector, send := start(t, site, quick), load.HTTP(site.AuditHTTP)
	require.NoError(t, send.Deliver(t.Context(), runAt(time.Now().Add(-time.Minute), 1, "usr_1", a.Usual(3)...)))
	awaitActions(t, site, map[string]string{a.Decision: "agent.action.completed succeeded"})
	run(t, site.Command(t.Context(), "spanseal", "erase", "data/ledger", "--actor", "usr_1", "--reason", "request 1", "--yes",
		"--signer", "data/keys/signing.pem", "--anchors", "data/anchors"))

	require.NoError(t, send.Deliver(t.Context(), runAt(time.Now(), 2, "usr_2", a.Request(), a.Policy("block"), a.Tool())))
	for _, e := range awaitActions(t, site, map[string]string{a.Decision: "agent.action.violation succeeded executed_despite_block"}) {
		assert.NotContains(t, string(e.AppendJSON(nil)), "usr_1")
	}
	stopAndVerify(t, site, collector)
}
