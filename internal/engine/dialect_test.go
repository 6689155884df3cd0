package engine

import (
	"bytes"
	"os"
	"testing"

	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/spanseal/spanseal/internal/read"
)

// replay sends a captured file, then waits until its actions are sealed.
func (r *rig) replay(name string) {
	content, err := os.ReadFile("../../testdata/captures/" + name)
	require.NoError(r.t, err)
	reader := read.NewReader(read.Settings{Key: key, Organization: "org_example"})
	for request := range bytes.Lines(content) {
		traces, err := new(ptrace.JSONUnmarshaler).UnmarshalTraces(request)
		require.NoError(r.t, err)
		logs, err := new(plog.JSONUnmarshaler).UnmarshalLogs(request)
		require.NoError(r.t, err)
		var in Intake
		reader.Traces(traces, read.Origin{}, in.Add)
		reader.Logs(logs, read.Origin{}, in.Add)
		require.NoError(r.t, r.engine.Keep(ctx, &in))
	}
	r.pass(2 * maxWait)
}

func TestOneAnswerInTracesAndLogsIsOneApproval(t *testing.T) {
	r := newRig(t)
	defer r.close()
	r.replay("claude-code/approval_granted.logs.jsonl")
	r.replay("claude-code/approval_granted.jsonl")
	r.expect(decided, completed, completed)
}

func TestALateReportWithNoCommonIDAmendsTheCall(t *testing.T) {
	const traces, logs = "gemini-cli/failure.jsonl", "gemini-cli/failure.logs.jsonl"
	for first, second := range map[string]string{traces: logs, logs: traces} {
		r := newRig(t)
		r.replay(first)
		r.replay(second)
		r.expect(incomplete, incomplete)
		require.Equal(t, []string{r.ledger[0].EventID}, r.ledger[1].Replaces())
		call := r.ledger[1].ToolCalls[0]
		require.Equal(t, "read_file__call_fail_1 failed", call.CallID+" "+string(call.Status))

		for range 3 {
			r.pass(31 * day)
		}
		require.Empty(t, r.store.rows, "nothing outlives its window")
		r.close()
	}
}
