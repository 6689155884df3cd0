package assemble_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/spanseal/spanseal/internal/testutil/spantest"
)

// FuzzSpans holds that any request at all gives events that satisfy the schema,
// and the same ones when it is sent twice.
func FuzzSpans(f *testing.F) {
	for _, sent := range []spans{
		{request, ask, approved, timeout, a.FollowUp(attrs{"tool_call.read_back.observed": 1, "tool_call.read_back.state.paid": true})},
		{block.WithEvent(tool.Attrs), a.Context(attrs{"scope.legal_hold": "TRUE", "actors.agent.id": "x@example.com"})},
		{tool.Without("decision_id", "execution_id").With(attrs{"requested_action.scopes": `["a",1]`, "execution.call_count": 2.0})},
	} {
		seed, err := new(ptrace.ProtoMarshaler).MarshalTraces(spantest.Traces(sent...))
		require.NoError(f, err)
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		once, err := new(ptrace.ProtoUnmarshaler).UnmarshalTraces(body)
		if err != nil {
			t.Skip("the receiver refuses this")
		}
		twice, err := new(ptrace.ProtoUnmarshaler).UnmarshalTraces(slices.Concat(body, body))
		require.NoError(t, err)
		require.Equal(t, assembleAll(t, once), assembleAll(t, twice))
	})
}
