package engine

import (
	"fmt"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/spanseal/spanseal/internal/assemble"
	"github.com/spanseal/spanseal/internal/testutil/spantest"
	"github.com/spanseal/spanseal/record"
)

// turn is a context span and the action that it spans, in the nth minute.
func turn(n int, context attrs) []spantest.Span {
	one, at := spantest.Action{Execution: "exe", Decision: strconv.Itoa(n)}, time.Duration(n)*time.Minute
	return []spantest.Span{
		one.Context(context).At(at).Lasting(30 * time.Second),
		one.Request().Without("actors.requester").At(at + time.Second), one.Policy("block").At(at + 2*time.Second),
	}
}

// latest returns the events that no other replaces.
func (r *rig) latest() []record.Event {
	replaced := map[string]bool{}
	for i := range r.ledger {
		replaced[r.ledger[i].Correlation.ParentEventID] = true
	}
	return slices.DeleteFunc(slices.Clone(r.ledger), func(e record.Event) bool { return replaced[e.EventID] })
}

func TestALongSessionKeepsItsContextAtTheSameCostEachTurn(t *testing.T) {
	r := setUp(t)
	var costs []int
	for n := range 200 {
		before := r.store.read
		r.send(turn(n, attrs{
			"actors.requester.id": fmt.Sprint("usr_", n), "actors.requester.type": "human", "scope.legal_hold": true,
			"scope.retention_class": "payments", "components.prompt_template.config_digest": spantest.Digest(strconv.Itoa(n)),
		})...)
		r.pass(settle)
		costs = append(costs, r.store.read-before)
		if n == 100 {
			r.powerCut()
		}
	}
	require.Equal(t, costs[20], costs[199], "rows read")
	r.pass(maxWait)
	require.Len(t, r.ledger, 200, "no turn amends another")
	for n, e := range r.ledger {
		require.Equal(t, denied, e.EventType)
		require.Empty(t, e.Findings)
		require.Equal(t, record.Actor{ID: fmt.Sprint("usr_", n), Type: record.ActorTypeHuman}, e.Actors.Requester)
		require.Equal(t, spantest.Digest(strconv.Itoa(n)), e.Components.PromptTemplate.ConfigDigest)
		require.Equal(t, "payments", e.Scope.RetentionClass)
		require.True(t, *e.Scope.LegalHold)
	}

	r.send(a.Context(attrs{"scope.region": "eu"}))
	r.pass(settle)
	require.Len(t, r.ledger, 400, "what the context agrees on reaches every action")
	for range 4 {
		r.pass(day + time.Hour)
	}
	require.Len(t, r.ledger, 400)
	require.Empty(t, r.store.rows)
}

func TestLateContextOfALongSessionAmendsItsOwnTurn(t *testing.T) {
	r := setUp(t)
	var late spantest.Span
	for n := range 30 {
		spans := turn(n, attrs{"actors.requester.id": fmt.Sprint("usr_", n)})
		if n == 15 {
			late, spans = spans[0], spans[1:]
		}
		r.send(spans...)
		r.pass(settle)
	}
	sealed := len(r.ledger)
	r.send(late)
	r.pass(settle)
	require.Len(t, r.ledger, sealed+1)
	require.Equal(t, "15 usr_15", r.ledger[sealed].Policy.DecisionID+" "+r.ledger[sealed].Actors.Requester.ID)
}

func TestTheOrderOfALongSessionDoesNotChangeItsFinalRecords(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var spans []spantest.Span
		for n := range rapid.IntRange(shortSession, 2*shortSession).Draw(t, "turns") {
			one := turn(n, rapid.SampledFrom([]attrs{
				{"actors.requester.id": "x"}, {"actors.requester.id": "y", "actors.requester.type": "human"},
				{"actors.requester.id": "y", "actors.requester.type": "service"}, {"actors.requester.type": "agent"},
				{"actors.requester.id": "z", "scope.legal_hold": true}, {"scope.legal_hold": false},
			}).Draw(t, "context"))
			one[0] = one[0].At(time.Duration(rapid.IntRange(0, 16).Draw(t, "start")) * time.Minute).
				Lasting(time.Duration(rapid.IntRange(0, 4).Draw(t, "length")) * time.Minute)
			one[0].Trace = rapid.SampledFrom([]string{"exe", "other"}).Draw(t, "trace")
			one[1].Trace = rapid.SampledFrom([]string{"exe", "other", "third"}).Draw(t, "action's trace")
			one[1].Parent = rapid.SampledFrom([]string{"", one[0].ID}).Draw(t, "parent")
			spans = append(spans, one[:2]...)
		}
		calm, rough := newRig(t), newRig(t)
		defer calm.close()
		defer rough.close()
		calm.send(spans...)
		for _, span := range rapid.Permutation(spans).Draw(t, "order") {
			rough.send(span)
			rough.pass(maxWait)
		}
		require.Equal(t, calm.final(), rough.final())
	})
}

func TestNestedAgentsCostTheSameAtEveryDepth(t *testing.T) {
	r := setUp(t)
	var costs []int
	for n := range 4 * assemble.MaxDepth {
		id, at, before := strconv.Itoa(n), time.Duration(n)*time.Minute, r.store.read
		agent := nested("invoke_agent", "agent"+id, "agent"+strconv.Itoa(n-1), at, attrs{"=gen_ai.agent.name": fmt.Sprintf("agent%03d", n)})
		if n == 0 {
			agent = agent.With(attrs{"=user.id": "usr_1", "scope.legal_hold": true})
		}
		r.send(agent, nested("execute_tool", "tool"+id, "agent"+id, at, attrs{"=gen_ai.tool.name": "pay"}))
		r.pass(settle)
		r.pass(maxWait)
		costs = append(costs, r.store.read-before)
	}
	require.Equal(t, costs[2*assemble.MaxDepth], costs[len(costs)-1], "rows read")
	require.Len(t, r.ledger, len(costs))
	for n, e := range r.ledger {
		require.Equal(t, fmt.Sprintf("usr_1 agent%03d true", n), fmt.Sprint(e.Actors.Requester.ID, " ", e.Actors.Agent.ID, " ", *e.Scope.LegalHold))
	}
}

func TestNoDepthTakesAnActionsRequester(t *testing.T) {
	r := setUp(t)
	r.send(nested("execute_tool", "tool", "step0", 0, nil), nested("invoke_agent", "stranger", "", 0, attrs{"=user.id": "usr_0"}))
	const depth = 3 * assemble.MaxDepth
	for n := range depth {
		r.send(nested("agent_step", fmt.Sprint("step", n), fmt.Sprint("step", n+1), 0, nil))
		r.pass(settle)
	}
	r.send(nested("invoke_agent", "top", "", 0, attrs{"=user.id": "usr_1"}))
	r.pass(2 * maxWait)
	r.send(nested("agent_step", fmt.Sprint("step", depth), "top", 0, nil))
	r.pass(2 * maxWait)
	r.pass(2 * maxWait)
	require.Equal(t, "usr_1", r.latest()[0].Actors.Requester.ID)
}
