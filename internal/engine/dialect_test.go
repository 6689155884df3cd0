package engine

import (
	"bytes"
	"os"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/spanseal/spanseal/internal/fact"
	"github.com/spanseal/spanseal/internal/ingest"
	"github.com/spanseal/spanseal/internal/testutil/spantest"
)

// replay sends a captured file, then waits until its actions are sealed.
func (r *rig) replay(name string) {
	content, err := os.ReadFile("../../testdata/captures/" + name)
	require.NoError(r.t, err)
	reader := newReader()
	for request := range bytes.Lines(content) {
		traces, err := new(ptrace.JSONUnmarshaler).UnmarshalTraces(request)
		require.NoError(r.t, err)
		logs, err := new(plog.JSONUnmarshaler).UnmarshalLogs(request)
		require.NoError(r.t, err)
		require.NoError(r.t, r.engine.Keep(ctx, 0, func(add func(*fact.Fact)) {
			reader.Traces(traces, ingest.Origin{}, add)
			reader.Logs(logs, ingest.Origin{}, add)
		}))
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

// nested is a span of the GenAI conventions in one long trace.
func nested(operation, id, parent string, offset time.Duration, more attrs) spantest.Span {
	return spantest.Span{
		Name: operation, Trace: "trace", ID: id, Parent: parent, Offset: offset, Length: time.Second,
		Attrs: attrs{"=gen_ai.operation.name": operation},
	}.With(more)
}

func TestALongTraceCostsTheSameAtEveryStep(t *testing.T) {
	r := setUp(t)
	var costs []int
	for i := range 100 {
		n, at, before := strconv.Itoa(i), time.Duration(i)*time.Minute, r.store.read
		r.send(nested("execute_tool", "tool"+n, "step"+n, at, attrs{"=gen_ai.tool.name": "pay"}))
		r.pass(maxWait)
		r.send(nested("agent_step", "step"+n, "agent"+n, at, nil))
		r.pass(maxWait)
		r.send(nested("invoke_agent", "agent"+n, "root", at, attrs{"=gen_ai.agent.name": "agent" + strconv.Itoa(i%2)}))
		r.pass(settle)
		r.pass(maxWait)
		costs = append(costs, r.store.read-before)
	}
	require.Equal(t, costs[3], costs[99], "rows read")

	r.send(nested("invoke_workflow", "root", "", 0, attrs{"=user.id": "usr_1"}))
	r.pass(settle)
	r.pass(maxWait)
	agents := map[string]int{}
	for _, e := range r.ledger[len(r.ledger)-100:] {
		agents[e.Actors.Requester.ID+" "+e.Actors.Agent.ID]++
	}
	require.Equal(t, map[string]int{"usr_1 agent0": 50, "usr_1 agent1": 50}, agents)

	for range 4 {
		r.pass(day + time.Hour)
	}
	require.Empty(t, r.store.rows)
}

func TestSpansThatAreTheirOwnAncestorsComeToRest(t *testing.T) {
	r := setUp(t)
	r.send(nested("execute_tool", "tool", "x", 0, nil), nested("agent_step", "x", "y", 0, nil), nested("agent_step", "y", "x", 0, nil))
	r.pass(maxWait)
	r.expect(incomplete)
}
