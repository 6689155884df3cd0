package auditeventprocessor

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"

	"github.com/spanseal/spanseal/internal/testutil/spantest"
	"github.com/spanseal/spanseal/record"
)

func TestAViolationIsLoggedWithItsIDs(t *testing.T) {
	core, logs := observer.New(zap.WarnLevel)
	cfg, set := testConfig(t), nopSettings()
	cfg.MaxWait, set.Logger = time.Hour, zap.New(core)
	p, next := start(t, cfg, set)
	denied := spantest.Action{Execution: "exe", Decision: "b"}
	require.NoError(t, p.ConsumeTraces(t.Context(), spantest.Traces(denied.Request(), denied.Policy("block"), action.Policy("block"), action.Tool())))
	e := next.latest(t, func(e *record.Event) bool { return e.EventType == record.EventTypeActionViolation })
	require.NoError(t, p.Shutdown(t.Context()))

	logged := logs.FilterMessageSnippet("violation").All()
	require.Len(t, logged, 1)
	require.Equal(t, map[string]any{
		"findings": []any{"executed_despite_block"}, "action_id": e.Correlation.ActionID, "event_id": e.EventID, "execution_id": "exe", "decision_id": "a",
	}, logged[0].ContextMap())
}
