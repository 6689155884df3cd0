package assemble_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/spanseal/spanseal/internal/testutil/spantest"
)

// turn is one of a session's turns, a minute apart, that all say call_0 and req_0.
type turn int

func (n turn) at(s func(spantest.Action) spantest.Span, second int) spantest.Span {
	return s(spantest.Action{Execution: "exe", Decision: fmt.Sprintf("%04d", n)}).At(time.Duration(int(n)*60+second) * time.Second)
}

func (n turn) decides(decision string) spantest.Span {
	return n.at(func(a spantest.Action) spantest.Span { return a.Policy(decision) }, 0).With(attrs{"call_id": "call_0"})
}

func (n turn) calls() spantest.Span {
	return n.at(spantest.Action.Tool, 30).With(attrs{"call_id": "call_0", "tool_call.effect.receipt_ref": int(n)})
}

func (n turn) asks() spantest.Span {
	return n.decides("require_approval").With(attrs{"request_id": "req_0"})
}

func (n turn) hears(answer string) spantest.Span {
	return loose(n.at(func(a spantest.Action) spantest.Span { return a.Approval(answer) }, 10)).With(attrs{"request_id": "req_0"})
}

func loose(s spantest.Span) spantest.Span { return s.Without("decision_id") }

// summary gives the type, the number of attempts and the findings of each action.
func summary(t *testing.T, sent spans) (all []string) {
	for _, e := range actions(t, sent...) {
		var attempts int64
		for _, c := range e.ToolCalls {
			attempts += c.Attempts
		}
		line := fmt.Sprint(strings.TrimPrefix(string(e.EventType), "agent.action."), " ", attempts)
		for _, f := range e.Findings {
			line += " " + string(f.Code)
		}
		all = append(all, line)
	}
	return all
}

func TestAReusedIDJoinsNothing(t *testing.T) {
	const x, y, z turn = 0, 1, 2
	judged, others := attrs{"policy.arguments": spantest.Arguments}, attrs{"policy.arguments": "other", "tool_call.arguments": "other"}
	for name, c := range map[string]struct {
		send spans
		want string
	}{
		"a call names its decision":      {spans{x.decides("block"), y.decides("allow"), y.calls()}, "denied 0, completed 1"},
		"an approval names its decision": {spans{x.asks(), x.hears("approved").With(attrs{"decision_id": "0000"}), x.calls(), y.asks(), y.calls()}, "completed 1, incomplete 1 approval_not_seen"},
		"by time":                        {spans{x.decides("block"), y.decides("allow"), loose(y.calls()), z.decides("block")}, "denied 0, completed 1, denied 0"},
		"each its own":                   {spans{x.decides("allow"), loose(x.calls()), y.decides("allow"), loose(y.calls())}, "completed 1, completed 1"},
		"a call around its decision":     {spans{x.decides("block"), y.decides("allow"), loose(y.calls()).At(59 * time.Second).Lasting(5 * time.Second)}, "denied 0, completed 1"},
		"only the first can have it":     {spans{x.decides("block"), loose(x.calls()), y.decides("block")}, "violation 1 executed_despite_block, denied 0"},
		"it may be a retry":              {spans{x.decides("allow"), loose(x.calls()), y.decides("block"), loose(y.calls())}, "completed 1, incomplete 1 ambiguous_id"},
		"but for its arguments":          {spans{x.decides("allow"), loose(x.calls()), y.decides("block").With(judged), loose(y.calls())}, "completed 1, violation 1 executed_despite_block"},
		"two wait for it":                {spans{x.decides("allow"), y.decides("allow"), loose(y.calls())}, "incomplete 0, incomplete 1 ambiguous_id"},
		"and its arguments tell": {
			spans{x.decides("allow").With(judged), y.decides("allow").With(attrs{"policy.arguments": "other"}), loose(y.calls()), loose(z.calls()).With(others).Without("policy")},
			"completed 1, completed 1",
		},
		"a bare name takes it from no block": {
			spans{x.decides("block"), y.at(spantest.Action.Request, 0).With(attrs{"call_id": "call_0"}), loose(y.calls())}, "denied 0, incomplete 1 ambiguous_id",
		},
		"clocks may differ":   {spans{x.decides("block"), loose(y.calls()).At(59 * time.Second), y.decides("allow")}, "incomplete 1 ambiguous_id, incomplete 0"},
		"before any decision": {spans{loose(x.calls()), y.decides("block"), z.decides("block")}, "incomplete 1 ambiguous_id, denied 0"},
		"its request tells": {
			spans{x.decides("block"), y.asks().Without("call_id"), y.hears("approved"), loose(y.calls()).With(attrs{"request_id": "req_0"})}, "denied 0, completed 1",
		},
		"a request on every turn": {
			spans{x.asks(), x.hears("rejected").With(attrs{"call_id": "call_0"}), y.asks(), y.hears("approved"), loose(y.calls())}, "denied 0, completed 1",
		},
		"answers on every turn": {
			spans{x.asks(), x.hears("approved"), x.calls(), y.asks(), y.hears("rejected"), z.asks(), z.hears("approved"), z.calls()}, "completed 1, denied 0, completed 1",
		},
		"the second answer may be late": {
			spans{x.asks(), x.hears("approved"), x.calls(), y.asks(), y.calls().With(others).Without("policy")}, "completed 1, incomplete 1 ambiguous_id",
		},
		"one approval is used again": {spans{x.asks(), x.hears("approved"), x.calls(), y.asks(), y.calls()}, "completed 1, violation 1 approval_reused"},
		"one approval of two actions": {
			spans{x.asks(), y.asks(), y.hears("approved").With(attrs{"approval.max_calls": 2}), x.calls().At(80 * time.Second), y.calls(), z.asks(), z.calls()},
			"completed 1, completed 1, violation 1 approval_reused",
		},
	} {
		t.Run(name, func(t *testing.T) { assert.Equal(t, c.want, strings.Join(summary(t, c.send), ", ")) })
	}
}

func TestEachTurnOfALongSessionHasItsOwnCall(t *testing.T) {
	var sent spans
	for n := range turn(400) {
		sent = append(sent, n.asks(), n.hears("approved").Without("approval.expires_at"), loose(n.calls()))
	}
	require.Equal(t, slices.Repeat([]string{"completed 1"}, 400), summary(t, sent))
}

func TestOneAnswerIsSharedWithinALimit(t *testing.T) {
	var sent spans
	for n := range turn(100) {
		sent = append(sent, n.asks().Without("call_id"), n.hears("pending"))
	}
	all := summary(t, sent)
	require.Equal(t, "pending 0", all[39])
	require.Equal(t, "pending 0 limit_exceeded", all[40])
}
