package engine

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/spanseal/spanseal/internal/fact"
	"github.com/spanseal/spanseal/internal/ingest"
	"github.com/spanseal/spanseal/internal/testutil/spantest"
	"github.com/spanseal/spanseal/record"
)

func numbered(n int) spantest.Action {
	return spantest.Action{Execution: "exe", Decision: strconv.Itoa(n)}
}

func repeat(count int, spans func(n int) []spantest.Span) (all []spantest.Span) {
	for n := range count {
		all = append(all, spans(n)...)
	}
	return all
}

func TestAFloodUnderOneIDIsSummarisedAndNamesItsSender(t *testing.T) {
	r := setUp(t)
	flood := func(round int) {
		require.NoError(t, r.sendFrom(ingest.Origin{Sender: "careless"}, repeat(maxRowFacts, func(n int) []spantest.Span {
			return []spantest.Span{a.Tool().At(time.Duration(round*maxRowFacts + n)).With(attrs{"call_id": fmt.Sprint(round, n)})}
		})...))
	}
	flood(0)
	flood(1)
	r.send(b.Request(), b.Policy("block"))
	r.pass(settle)
	r.expect(denied)
	r.pass(maxWait)
	r.expect(denied, incomplete)
	require.True(t, r.ledger[1].HasFinding(record.FindingCodeLimitExceeded))
	require.Len(t, r.log.All(), 1)
	require.Equal(t, "careless", r.log.All()[0].ContextMap()["sender"])

	written := r.store.written
	flood(2)
	r.pass(maxWait)
	require.Equal(t, written, r.store.written, "more of the same changes nothing")
	r.send(a.Policy("block").At(-time.Hour))
	r.pass(maxWait)
	r.expect(denied, incomplete, record.EventTypeActionViolation)
}

func TestAGroupThatIsTooLargeIsRecordedApart(t *testing.T) {
	r := setUp(t)
	id := attrs{"call_id": "call_0"}
	r.send(a.Request(), a.Policy("allow").With(id), a.Tool().With(id).Without("decision_id"))
	r.pass(settle)
	r.send(repeat(maxLinks, func(n int) []spantest.Span {
		return []spantest.Span{numbered(n).Policy("block").With(id).At(time.Hour)}
	})...)
	r.pass(maxWait)
	require.Equal(t, completed, r.ledger[0].EventType)
	require.Len(t, r.latest(), 1+maxLinks+1, "each decision, and the call; the first record stands")
	for _, e := range r.ledger[1:] {
		require.True(t, e.HasFinding(record.FindingCodeLimitExceeded))
	}
	require.Less(t, r.store.read, 20*maxLinks)
	require.NotEmpty(t, r.log.FilterMessageSnippet("share their ids").All())
}

// Each is an action whose key is that of its span, and so not that of its row.
func TestAFloodOfDifferentCallsUnderOneIDIsRecorded(t *testing.T) {
	r := setUp(t)
	const calls = 2 * maxRowFacts
	r.send(repeat(calls, func(n int) []spantest.Span {
		id := strconv.Itoa(n)
		return []spantest.Span{nested("execute_tool", id, "", time.Duration(n)*time.Minute, attrs{"=gen_ai.tool.name": "tool" + id, "=gen_ai.tool.call.id": "call_0"})}
	})...)
	for range 3 {
		r.pass(maxWait)
	}
	require.Len(t, r.latest(), maxRowFacts)
	require.True(t, r.ledger[0].HasFinding(record.FindingCodeLimitExceeded))
	r.powerCut()
	r.pass(maxWait)
	require.Len(t, r.ledger, maxRowFacts)
}

func TestCallsOfARowThatStandsAloneAreNotStranded(t *testing.T) {
	r := setUp(t)
	call := func(id string, at time.Duration) spantest.Span {
		return nested("execute_tool", id, "", at, attrs{"=gen_ai.tool.name": "tool" + id, "=gen_ai.tool.call.id": "call_0", "execution_id": "exe"})
	}
	r.send(append(repeat(maxLinks+1, func(n int) []spantest.Span {
		return []spantest.Span{numbered(n).Policy("block").With(attrs{"call_id": "call_0"}).At(time.Hour)}
	}), call("1", 0), call("2", time.Minute))...)
	r.pass(settle)
	r.pass(maxWait)
	r.pass(maxWait)
	actions := map[string]string{}
	for _, e := range r.ledger {
		for _, c := range e.ToolCalls {
			actions[c.Tool] = e.Correlation.ActionID
		}
	}
	require.Len(t, actions, 2)

	r.erased = map[string]time.Time{actions["tool2"]: r.now}
	r.pass(settle)
	require.False(t, slices.ContainsFunc(r.store.facts(), func(f *fact.Fact) bool { return f.Get(fact.Tool) == "tool2" }), "an erasure reaches them too")
}

func TestWhatWaitsLeavesMemoryAndTheLog(t *testing.T) {
	r := setUp(t)
	r.budget = 64 << 10
	r.powerCut()
	const actions = 300
	for n := range actions {
		r.send(numbered(n).Request(), numbered(n).Policy("require_approval"))
		r.pass(time.Millisecond)
		require.LessOrEqual(t, r.engine.worker.size, r.budget)
	}
	require.Equal(t, actions, r.engine.Backlog().Waiting)
	for range 3 {
		r.pass(maxWait/4 + time.Second)
	}
	require.Empty(t, r.engine.worker.open)
	require.False(t, slices.ContainsFunc(r.holders("invoice_agent"), func(name string) bool { return strings.HasPrefix(name, "log") }))

	r.now = r.now.Add(3 * day) // longer than the late window
	r.powerCut()
	r.pass(0)
	r.send(numbered(7).Approval("rejected"))
	r.pass(maxWait)
	types := map[record.EventType]int{}
	for _, e := range r.ledger {
		types[e.EventType]++
	}
	require.Equal(t, map[record.EventType]int{pending: actions - 1, decided: 1, denied: 1}, types)
}

func TestALongStopDoesNotExpireWhatTheLogStillNames(t *testing.T) {
	r := setUp(t)
	r.send(a.Request())
	r.pass(time.Second)
	r.send(b.Request()) // which waits, and so keeps what follows in the log
	r.send(a.Policy("block"))
	r.pass(settle)
	r.expect(denied)
	r.now = r.now.Add(60 * day)
	r.powerCut()
	r.pass(0)
	r.pass(maxWait)
	r.expect(denied, incomplete)
}

func TestLargeActionsThatAreDueTogetherAreSealedAFewAtATime(t *testing.T) {
	r := setUp(t)
	wide := attrs{}
	for n := range 100 {
		wide[fmt.Sprint("requested_action.parameters.p", n)] = strings.Repeat("word ", 200)
	}
	const actions = 300
	for n := range actions {
		r.send(numbered(n).Request().With(wide))
	}
	r.pass(maxWait / 2)
	r.pass(maxWait / 2)
	require.Len(t, r.ledger, actions)
	require.Greater(t, len(r.batches), 4)
}

func TestASharedResourceIsLoggedOnce(t *testing.T) {
	r := setUp(t)
	const owner = "a resource that all spans share"
	r.send(repeat(50, func(n int) []spantest.Span {
		return []spantest.Span{numbered(n).Request().From(attrs{"components.model.id": owner})}
	})...)
	log, err := r.disk.Disk().Read(r.dir+"/"+r.holders(owner)[0], 0, 1<<30)
	require.NoError(t, err)
	require.Equal(t, 1, strings.Count(string(log), owner))
	r.pass(maxWait)
	require.Equal(t, owner, r.ledger[49].Components.Model.ID)
}

func TestAHeartbeatGivesFewRecordsButAViolationComesAtOnce(t *testing.T) {
	r := setUp(t)
	r.send(a.Request(), a.Policy("allow"), a.Tool())
	const beats = 200
	for n := range beats {
		r.send(a.Outcome(attrs{"execution.business_outcome": "achieved"}).At(time.Duration(n) * time.Minute))
		r.pass(settle)
	}
	require.Less(t, len(r.ledger), 12)
	r.pass(maxBackoff)
	require.Len(t, r.ledger[len(r.ledger)-1].Lineage.Steps, 3+beats)

	sealed := len(r.ledger)
	r.send(a.Policy("block").At(time.Second))
	r.pass(maxWait)
	require.Len(t, r.ledger, sealed+1)
	require.NotEqual(t, completed, r.ledger[sealed].EventType)
}

func TestALargeGroupRestsBetweenLooks(t *testing.T) {
	r := setUp(t)
	r.engine.settings.Settle = time.Millisecond
	id, reads := attrs{"call_id": "call_0"}, map[int]int{}
	for n := range 1000 {
		one, at := numbered(n), time.Duration(n)*time.Minute
		r.send(one.Request().At(at), one.Policy("allow").With(id).At(at+10*time.Second), one.Tool().With(id).Without("decision_id").At(at+20*time.Second))
		r.pass(10 * time.Millisecond)
		reads[n] = r.store.read
	}
	require.Less(t, reads[999]-reads[799], 2*(reads[399]-reads[199]), "rows read")
	r.pass(settle)
	require.Len(t, r.ledger, 1000)
	require.False(t, slices.ContainsFunc(r.ledger, func(e record.Event) bool { return e.EventType != completed }))
}

func TestASessionPastItsLimitKeepsItsHoldAndItsRecords(t *testing.T) {
	r := setUp(t)
	r.send(a.Context(attrs{"scope.legal_hold": true}))
	bulk := strings.Repeat("word ", 200)
	const turns = 1500
	for n := range turns {
		r.send(turn(n, attrs{
			"actors.requester.id": fmt.Sprint("usr_", n), "components.model.id": bulk, "components.orchestrator.id": bulk,
			"components.prompt_template.id": bulk, "scope.region": bulk,
		})...)
		if n%100 == 99 {
			r.pass(settle)
		}
	}
	r.pass(maxWait)
	require.NotEmpty(t, r.log.FilterMessageSnippet("more context than is kept").All())
	require.Len(t, r.ledger, turns)
	for _, e := range r.ledger {
		require.Equal(t, "usr_"+e.Policy.DecisionID+" true", fmt.Sprint(e.Actors.Requester.ID, " ", *e.Scope.LegalHold))
	}
	r.powerCut()
	r.send(numbered(5).Outcome(nil))
	r.pass(maxWait)
	require.True(t, r.ledger[turns].HasFinding(record.FindingCodeLimitExceeded))
}

func TestRequestsAreAdmittedByBytes(t *testing.T) {
	r := setUp(t)
	keep := func(size int, meanwhile func()) error {
		return r.engine.Keep(ctx, size, func(func(*fact.Fact)) { meanwhile() })
	}
	nothing := func() {}
	require.NoError(t, keep(10*requestBudget, func() {
		require.ErrorIs(t, keep(smallRequest, nothing), ErrBusy)
		require.NoError(t, keep(smallRequest-1, nothing), "a large request does not shut out small ones")
	}))
	require.NoError(t, keep(requestBudget/2, func() { require.NoError(t, keep(requestBudget/2, nothing)) }))
}
