package auditeventprocessor

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/component/componentstatus"

	"github.com/spanseal/spanseal/internal/testutil/spantest"
	"github.com/spanseal/spanseal/record"
)

func TestARestoredLedgerGetsWhatItLacks(t *testing.T) { testRestoredLedger(t, newSite(t)) }

func testRestoredLedger(t *testing.T, s *site) {
	amended, lost := named("amended"), named("lost")
	s.start()
	s.send(slices.Concat(approved(named("kept")), approved(amended)[:2])...)
	s.await(map[string]int{"kept": 4, "amended": 2})
	s.stop()
	restore := backUp(t, s.Ledger, s.Anchors)
	s.start()
	s.send(slices.Concat(approved(lost), approved(amended)[2:])...)
	s.await(map[string]int{"kept": 4, "amended": 4, "lost": 4})
	s.stop()

	restore()
	s.start()
	require.Equal(t, 3, countApprovals(s.await(map[string]int{"kept": 4, "amended": 4, "lost": 4})))
	s.send(lost.Outcome(attrs{"execution.business_outcome": "succeeded"}))
	all := map[string]int{"kept": 4, "amended": 4, "lost": 5}
	events := s.await(all)
	s.start()
	s.stopAndVerify()
	require.Len(t, s.await(all), len(events), "a ledger that is whole gets nothing")

	require.NoError(t, os.RemoveAll(s.Ledger))
	require.NoError(t, os.RemoveAll(s.Anchors))
	s.start()
	require.Len(t, s.await(all), 6, "a new ledger gets each action and approval")
	s.stopAndVerify()
}

// Whatever is taken away or damaged, no acknowledged action goes missing in silence.
func TestAMissingPieceOfStateIsRefusedOrMadeUpFor(t *testing.T) {
	s := newSite(t)
	s.start()
	s.send(approved(named("stored"))...)
	s.await(map[string]int{"stored": 4})
	s.stop()
	p, next := start(t, s.config, nopSettings())
	next.locked(func() { next.fail = os.ErrDeadlineExceeded })
	sendAs(t, p, "", approved(named("sealed"))...)
	next.await(t, func() bool { return next.status == componentstatus.StatusRecoverableError })
	sendAs(t, p, "", approved(named("waiting"))...)
	require.NoError(t, p.Shutdown(t.Context()))

	state := s.config.State.Directory
	restore := backUp(t, state, s.Ledger, s.Anchors)
	pieces := filesWith(t, state, "")
	damages := map[string]func(){
		"all but the outbox": func() {
			for _, piece := range []string{"log", "rows", "MANIFEST", "state.json"} {
				require.NoError(t, os.RemoveAll(filepath.Join(state, piece)))
			}
		},
	}
	for _, piece := range append(pieces, filepath.Join(state, "log"), filepath.Join(state, "rows"), filepath.Join(state, "outbox")) {
		damages[piece] = func() { require.NoError(t, os.RemoveAll(piece)) }
		if filepath.Ext(piece) == ".batch" {
			damages["cut short"] = func() { require.NoError(t, os.Truncate(piece, 100)) }
		}
	}
	require.Contains(t, damages, "cut short")
	for name, damage := range damages {
		t.Log(name)
		restore()
		damage()
		if err := s.tryStart(); err != nil {
			require.ErrorContains(t, err, "restore the whole directory")
			s.stop()
			continue
		}
		require.Equal(t, 3, countApprovals(s.await(map[string]int{"stored": 4, "sealed": 4, "waiting": 4})))
		s.stopAndVerify()
	}
}

func TestAnErasureReachesTheState(t *testing.T) {
	s := newSite(t)
	testErasure(t, s, func(text string) []string { return filesWith(t, s.config.State.Directory, text) })
}

func testErasure(t *testing.T, s *site, holders func(text string) []string) {
	const person = "usr_forget_me"
	requester := attrs{"actors.requester.id": person, "actors.requester.type": "human"}
	direct, session, other := named("direct"), named("session"), named("other")
	spans := slices.Concat(approved(other), approved(direct), approved(session))
	spans[0], spans[4], spans[8] = spans[0].With(attrs{"actors.requester.id": "usr_stays"}), spans[4].With(requester), spans[8].Without("actors.requester")
	for n := range 12 {
		context := session.Context(requester).With(attrs{"components.prompt_template.version": strconv.Itoa(n)})
		context.ID += strconv.Itoa(n)
		spans = append(spans, context)
	}
	s.start()
	s.send(spans...)
	s.await(map[string]int{"other": 4, "direct": 4, "session": 4})
	s.stop()
	require.NotEmpty(t, holders(person))

	s.erase(person)
	awaitNoCopy := func() {
		require.EventuallyWithT(t, func(t *assert.CollectT) { assert.Empty(t, holders(person)) }, 2*time.Minute, 250*time.Millisecond)
	}
	s.start()
	awaitNoCopy()
	s.stop()
	require.NotEmpty(t, holders("usr_stays"))

	// The rest goes on. A resend changes nothing. A late span is withheld, and leaves the state again.
	s.start()
	s.send(other.Outcome(attrs{"execution.business_outcome": "succeeded"}))
	s.await(map[string]int{"other": 5})
	s.send(spans[4], spans[4].At(time.Second))
	require.Eventually(t, func() bool {
		return slices.ContainsFunc(s.await(map[string]int{"other": 5}), func(e *record.Event) bool { return e.Ledger.Withheld != nil })
	}, 30*time.Second, 20*time.Millisecond)
	s.start()
	awaitNoCopy()
	s.stopAndVerify()
}

func TestARunningProcessorLearnsOfAnErasure(t *testing.T) {
	s, a := newSite(t), named("nightly")
	s.start()
	s.send(a.Context(attrs{"actors.delegated_user.id": "usr_1"}), a.Request().With(attrs{"actors.requester.id": "usr_1"}), a.Policy("allow"), a.Tool())
	s.await(map[string]int{"nightly": 3})
	s.erase("usr_1")

	// A later run has the same ids, and comes before the processor has heard.
	now := time.Since(spantest.Start) + time.Second
	time.Sleep(2 * time.Millisecond) // an erasure's time has milliseconds
	s.send(a.Request().With(attrs{"actors.requester.id": "usr_2"}).At(now), a.Policy("block").At(now))
	for _, e := range s.await(map[string]int{"nightly": 2}) {
		require.NotContains(t, string(e.AppendJSON(nil)), "usr_1")
		require.Empty(t, e.Correlation.ParentEventID)
	}
	s.stopAndVerify()
}
