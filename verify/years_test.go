package verify_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/spanseal/spanseal/internal/ledger"
	"github.com/spanseal/spanseal/internal/ledger/writer"
	"github.com/spanseal/spanseal/internal/query"
	"github.com/spanseal/spanseal/internal/retention"
	"github.com/spanseal/spanseal/internal/signer"
	"github.com/spanseal/spanseal/internal/testutil/ledgertest"
	"github.com/spanseal/spanseal/record"
	"github.com/spanseal/spanseal/verify"
)

var (
	books   = record.RetentionClass{Name: "books", Duration: "7y", Purpose: "bookkeeping"}
	support = record.RetentionClass{Name: "support", Duration: "1y", Purpose: "answering complaints"}
)

func inClass(class record.RetentionClass, first, n int) []record.Event {
	events := ledgertest.Events(first, n)
	for i := range events {
		events[i].Scope.RetentionClass = class.Name
	}
	return events
}

func newClassedSite(t *testing.T) site {
	s := site{ledgertest.New(t, t.TempDir()), t}
	s.Settings.SegmentBytes, s.Settings.Classes = 17<<10, []string{books.Name, support.Name}
	s.Write(t)
	require.NoError(t, s.keeper().Publish(t.Context(), []record.RetentionClass{books, support}))
	return s
}

func (s site) keeper() *retention.Keeper {
	keeper, err := retention.Open(s.t.Context(), s.Settings, query.Finder)
	require.NoError(s.t, err)
	return keeper
}

func (s site) hold(filter ledger.Filter) {
	_, _, err := s.keeper().Hold(s.t.Context(), filter, "case 7")
	require.NoError(s.t, err)
}

func (s site) release(filter ledger.Filter) {
	_, err := s.keeper().Release(s.t.Context(), filter, "case closed")
	require.NoError(s.t, err)
}

// prune returns how many records went.
func (s site) prune() int64 {
	keeper := s.keeper()
	plan, err := keeper.PlanPrune(s.t.Context(), s.Now)
	require.NoError(s.t, err)
	_, err = keeper.Apply(s.t.Context(), plan)
	require.NoError(s.t, err)
	return plan.Records + plan.Pending
}

func (s site) erase(filter ledger.Filter) {
	keeper := s.keeper()
	plan, err := keeper.PlanErase(s.t.Context(), filter, "request 9")
	require.NoError(s.t, err)
	_, err = keeper.Apply(s.t.Context(), plan)
	require.NoError(s.t, err)
}

// actions counts the records that are there, without the ledger's own.
func (s site) actions() (n int) {
	d, err := query.Open(s.t.Context(), &ledger.Ledger{Backend: s.Settings.Ledger})
	require.NoError(s.t, err)
	for entry, err := range d.All(s.t.Context(), ledger.Filter{}) {
		require.NoError(s.t, err)
		if entry.Record.AuditEvent.EventType.IsAction() {
			n++
		}
	}
	return n
}

// amendment returns a record that replaces e, with the id of sample n.
func amendment(e record.Event, n int) record.Event {
	e.Correlation.ParentEventID, e.EventID = e.EventID, ledgertest.Events(n, 1)[0].EventID
	return e
}

// One writer runs for twelve years. After each step the ledger verifies, and so
// does every bundle that was ever exported from it.
func TestYears(t *testing.T) {
	s := newClassedSite(t)
	tsa, w := s.authority(), s.Start(t)
	add := func(events ...record.Event) { require.NoError(t, w.Append(t.Context(), events, time.Time{})) }
	checkpoint := func() {
		require.NoError(t, w.Checkpoint(t.Context()))
		require.NoError(t, w.Stamper(tsa.Authority).Stamp(t.Context()))
	}
	bundles := map[string][]byte{}
	for _, step := range []struct {
		name string
		// months pass before the step. actions are left after it, and bundled is one of them.
		months, actions, bundled int
		do                       func()
	}{
		{"first records", 0, 14, 101, func() { add(append(inClass(books, 0, 7), inClass(support, 100, 7)...)...) }},
		{"a hold", 3, 14, 102, func() { s.hold(only(102)) }},
		{"a rotation", 6, 20, 10, func() { s.rotate(); add(inClass(books, 10, 6)...) }},
		{"support expires, but for the hold", 6, 14, 102, func() { assert.EqualValues(t, 6, s.prune()) }},
		{"an erasure", 5, 13, 4, func() { s.erase(only(3)) }},
		{"a late span of the erased action", 1, 13, 2, func() { add(amendment(inClass(books, 3, 1)[0], 900)) }},
		{"the second key is stolen, and its honest tail endorsed", 12, 16, 21, func() {
			add(inClass(books, 20, 3)...)
			s.rotate()
			s.revoke(1, verify.Revocation{})
			require.Equal(t, []int64{13, 14, 15}, failed(s.verify()))
			s.endorse(1)
		}},
		{"the release", 12, 15, 11, func() { s.release(only(102)); assert.EqualValues(t, 1, s.prune()) }},
		{"an amendment under the fourth key", 12, 16, 12, func() { s.rotate(); add(amendment(inClass(books, 12, 1)[0], 901)) }},
		{"the first key turns up in a backup", 12, 16, 0, func() { s.revoke(0, verify.Revocation{}) }},
		{"the first books expire", 18, 10, 13, func() { assert.EqualValues(t, 6, s.prune()) }},
		{"all that the revoked keys signed expires", 57, 2, 30, func() {
			assert.EqualValues(t, 10, s.prune())
			add(inClass(books, 30, 2)...)
		}},
	} {
		s.Now = s.Now.AddDate(0, step.months, 0)
		checkpoint()
		step.do()
		checkpoint()
		bundles[step.name] = s.exportOf(tsa.Authority, step.bundled)

		require.Equal(t, step.actions, s.actions(), step.name)
		report := s.verifyWith(tsa.Roots)
		require.Equal(t, verify.StatusValid, report.Status, "%s: %+v", step.name, report)
		for name, file := range bundles {
			report := s.judge(file, tsa.Roots)
			require.Equal(t, verify.StatusValid, report.Status, "the bundle from %q after %q: %+v", name, step.name, report)
		}
	}
	assert.Len(t, s.Registry.Keys, 4)
	assert.Equal(t, []verify.Code{revoked}, codes(s.judge(bundles["first records"], nil)), "it rests on its timestamp")
}

// Admin records under a revoked key fail, and lead the new key to delete nothing.
func TestForgedActsAreNotObeyed(t *testing.T) {
	hourly := []record.RetentionClass{{Name: books.Name, Duration: "1h", Purpose: "none"}}
	for name, test := range map[string]struct {
		forge func(thief site)
		want  []verify.Code
	}{
		"a release":      {func(s site) { s.release(only(100)) }, []verify.Code{revoked}},
		"a shorter term": {func(s site) { require.NoError(s.t, s.keeper().Publish(s.t.Context(), hourly)) }, []verify.Code{revoked}},
		"an erasure, to keep amendments out": {func(s site) {
			segment := s.files(s.Ledger, "books-*/*.jsonl")[0]
			kept := s.read(segment)
			s.erase(only(1))
			s.write(segment, kept)
		}, []verify.Code{revoked}},
		"an erasure, carried out": {func(s site) { s.erase(only(0)) }, []verify.Code{verify.CodeUndeclaredGap, revoked}},
		"other acts below the pin": {func(s site) {
			s.remove(s.files(s.Ledger, "ledger-*")[0], s.files(s.Anchors, "ledger-*")[0])
			require.NoError(s.t, s.keeper().Publish(s.t.Context(), hourly))
			s.hold(only(999))
		}, []verify.Code{revoked}},
	} {
		t.Run(name, func(t *testing.T) {
			s := newClassedSite(t)
			s.Write(t, append(inClass(books, 0, 3), inClass(support, 100, 1)...)...)
			s.hold(only(100))
			thief := s.thief()
			s.rotate()
			s.revoke(0, verify.Revocation{})
			test.forge(thief)
			assert.Equal(t, test.want, codes(s.verify()))

			before := s.actions()
			s.Now = s.Now.AddDate(2, 0, 0)
			assert.Zero(t, s.prune())
			s.Write(t, amendment(inClass(books, 1, 1)[0], 900))
			assert.Equal(t, before+1, s.actions())
		})
	}
}

func TestEndorsingATailThatWasPruned(t *testing.T) {
	s := newClassedSite(t)
	s.Write(t, inClass(support, 0, 2)...)
	stolen := s.Now.Add(time.Hour)
	s.Now = stolen
	s.Write(t, inClass(support, 2, 2)...)
	s.rotate()
	s.Now = s.Now.AddDate(2, 0, 0)
	require.EqualValues(t, 4, s.prune())
	s.revoke(0, verify.Revocation{Before: stolen})
	require.Equal(t, []verify.Code{revoked}, codes(s.verify()), "its checkpoints reach past the pin")
	s.endorse(0)
	assert.Equal(t, verify.StatusValid, s.verify().Status)
}

func TestAPinnedChainCannotVanish(t *testing.T) {
	s := newClassedSite(t)
	s.Write(t, inClass(books, 0, 2)...)
	s.revoke(0, verify.Revocation{})
	s.remove(s.files(s.Ledger, "books-*")[0], s.files(s.Anchors, "books-*")[0])
	assert.Equal(t, []verify.Code{mismatch}, codes(s.verify()))
}

func TestAnErasureByAnUnlistedKeyDropsNoEvent(t *testing.T) {
	s := newClassedSite(t)
	s.Write(t, inClass(books, 0, 2)...)
	stranger := s.thief()
	stranger.rotate()
	stranger.erase(only(1))
	late := amendment(inClass(books, 1, 1)[0], 900)
	stranger.Write(t, late)
	w, err := writer.Open(t.Context(), s.Settings)
	require.NoError(t, err)
	defer w.Abandon() //nolint:errcheck // it only unlocks
	require.NoError(t, w.Append(t.Context(), inClass(books, 5, 1), time.Time{}))
	assert.ErrorContains(t, w.Append(t.Context(), []record.Event{late}, time.Time{}), "does not list that key")
	_, err = s.keeper().PlanPrune(t.Context(), s.Now)
	assert.ErrorIs(t, err, signer.ErrWrongKey)
}
