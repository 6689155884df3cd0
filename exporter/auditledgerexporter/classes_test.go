package auditledgerexporter

import (
	"testing"

	"github.com/stretchr/testify/require"
	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"

	"github.com/spanseal/spanseal/internal/testutil/ledgertest"
)

func TestAnUnknownClassIsLoggedOnce(t *testing.T) {
	core, logs := observer.New(zap.WarnLevel)
	r := newRig(t)
	r.set.Logger = zap.New(core)
	r.config.Retention.Classes = map[string]ClassConfig{"payments": {Duration: "10y", Purpose: "bookkeeping"}}
	traces, events := r.start(t), ledgertest.Events(0, 4)
	for i, class := range []string{"payments", "default", "paymnets", "paymnets"} {
		events[i].Scope.RetentionClass = class
	}
	require.NoError(t, send(t, traces, events))
	require.NoError(t, traces.Shutdown(t.Context()))

	logged := logs.FilterFieldKey("class").All()
	require.Len(t, logged, 1)
	require.Equal(t, map[string]any{"class": "paymnets", "event_id": events[2].EventID}, logged[0].ContextMap())
}
