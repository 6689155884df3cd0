package retention_test

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/mod/sumdb/tlog"

	"github.com/spanseal/spanseal/internal/ledger"
	"github.com/spanseal/spanseal/internal/ledger/writer"
	"github.com/spanseal/spanseal/internal/retention"
	"github.com/spanseal/spanseal/record"
	"github.com/spanseal/spanseal/record/recordtest"
)

func TestDuration(t *testing.T) {
	for text, want := range map[string]string{"10y": "2037-01-02T09", "90d": "2027-04-02T09", "36h": "2027-01-03T21", "forever": ""} {
		d, err := retention.ParseDuration(text)
		require.NoError(t, err)
		end, ends := d.End(recordtest.Start)
		if assert.Equal(t, want != "", ends); ends {
			assert.Equal(t, want, end.Format("2006-01-02T15"))
		}
	}
	for _, text := range []string{"", "0", "30", "0d", "-1d", "-5h", "6m", "1.5y", "10 years"} {
		_, err := retention.ParseDuration(text)
		assert.Error(t, err, text)
	}
}

func TestPruneRemovesOnlyWhatAClassLetsGo(t *testing.T) {
	s := newSite(t)
	unknown, early := slices.Concat(actions("other", 0, 3), actions("default", 3, 2)), actions("short", 5, 2)
	s.Settings.Classes = nil
	s.Write(t, slices.Concat(unknown, early)...)
	s.Now = s.Now.AddDate(0, 0, 40)
	assert.Zero(t, s.run(s.pruning).Records, "no class is recorded")

	s.Settings.Classes = []string{"long", "short"}
	s.publish(classes...)
	s.publish(classes...)
	old, long, fresh := actions("short", 10, 13), actions("long", 30, 6), actions("short", 40, 1)
	s.Write(t, slices.Concat(old, long)...)
	assert.EqualValues(t, 2, s.run(s.pruning).Records, "an old span is kept from when it was recorded")
	s.Now = s.Now.AddDate(0, 0, 29)
	s.Write(t, fresh...)
	assert.Zero(t, s.run(s.pruning).Records)

	s.Now = s.Now.AddDate(0, 0, 2)
	assert.Equal(t, map[string]int64{"short": 13}, counts(s.run(s.pruning).ByClass))
	assert.ElementsMatch(t, ids(slices.Concat(unknown, long, fresh)...), s.kept())
	assert.False(t, s.holds(old[0].Correlation.ExecutionID))
	assert.Zero(t, s.run(s.pruning).Records)
	report := s.valid()
	assert.EqualValues(t, 5+6+1+3, report.Records, "with one list of classes and two prunes")
	assert.EqualValues(t, 13, report.Omissions[1].Removed)

	// The record behind the tombstones can still be proved, and amended by a late span.
	l := &ledger.Ledger{Backend: s.Settings.Ledger}
	for entry, err := range l.Find(t.Context(), fresh[0].EventID) {
		require.NoError(t, err)
		chain, err := l.Chain(t.Context(), entry.Chain)
		require.NoError(t, err)
		anchor, err := ledger.Latest(t.Context(), s.Settings.Anchors, entry.Chain)
		require.NoError(t, err)
		proof, err := l.Tree(chain).Prove(t.Context(), entry.Sequence, anchor.Size)
		require.NoError(t, err)
		require.NoError(t, tlog.CheckRecord(proof, anchor.Size, anchor.Root, entry.Sequence, ledger.Leaf(entry.Signed)))
	}
	s.Write(t, amend(old[0], 900))

	s.publish(record.RetentionClass{Name: "default", Duration: "1y", Purpose: "the rest"}, classes[0])
	s.Now = s.Now.AddDate(11, 0, 0)
	assert.Equal(t, map[string]int64{"default": 2, "long": 6}, counts(s.run(s.pruning).ByClass), "short is no class any more")
}

func TestAWrongClockAtRecordingExpiresNothing(t *testing.T) {
	s := newSite(t)
	today := s.Now
	s.Now = time.Unix(0, 0)
	s.Write(t, actions("short", 0, 2)...)
	s.Now = today
	s.publish(classes...)
	assert.Zero(t, s.run(s.pruning).Records)
}

func TestAnAmendmentOutlivesWhatItAmends(t *testing.T) {
	s := newSite(t)
	long, short := actions("long", 1, 1)[0], actions("short", 3, 1)[0]
	shortened, lengthened := amend(long, 900), amend(short, 901)
	shortened.Scope.RetentionClass, lengthened.Scope.RetentionClass = "short", "long"
	again := amend(shortened, 902)
	s.Write(t, long, short, shortened, lengthened, again)
	s.publish(classes...)
	s.Now = s.Now.AddDate(1, 0, 0)
	assert.EqualValues(t, 2, s.run(s.pruning).Amending)
	assert.ElementsMatch(t, ids(long, shortened, lengthened, again), s.kept())
	s.Now = s.Now.AddDate(10, 0, 0)
	s.run(s.pruning)
	assert.Empty(t, s.kept())
}

func TestHoldsStopPruningAndErasure(t *testing.T) {
	s, ctx := newSite(t), t.Context()
	events := actions("short", 1, 8)
	approval, flagged := looseApproval(events[0], 900), amend(events[2], 901)
	flagged.Scope.LegalHold, flagged.Scope.RetentionClass = new(true), "long"
	s.Write(t, append(events[:7:7], approval, flagged)...)
	s.publish(classes...)

	_, covered := s.hold(byResource(events[0], events[7]))
	assert.EqualValues(t, 2, covered, "the action and its approval")
	second, _ := s.hold(ledger.Filter{IDs: []string{events[0].Policy.DecisionID}})
	s.Write(t, events[7])

	s.Now = s.Now.AddDate(1, 0, 0)
	assert.EqualValues(t, 4, s.run(s.pruning).Held)
	held := ids(events[0], approval, events[2], flagged, events[7])
	assert.ElementsMatch(t, held, s.kept())
	plan := s.run(s.erasing(ledger.Filter{Organizations: []string{"org_example"}}))
	assert.EqualValues(t, 5, plan.Held)
	assert.ElementsMatch(t, held, s.kept())

	_, err := s.keeper().Release(ctx, byResource(events[0]), "part of a hold")
	require.ErrorIs(t, err, retention.ErrNoSuchHold)
	released, err := s.keeper().Release(ctx, byResource(events[7], events[0]), "case closed")
	require.NoError(t, err)
	assert.Len(t, released, 1)
	s.run(s.pruning)
	assert.ElementsMatch(t, held[:4], s.kept(), "the second hold still stands")

	_, err = s.keeper().Release(ctx, ledger.Filter{IDs: []string{second}}, "case closed")
	require.NoError(t, err)
	s.run(s.pruning)
	assert.ElementsMatch(t, held[2:4], s.kept())
}

func TestAHoldOvertakesAPlan(t *testing.T) {
	s := newSite(t)
	events := actions("short", 0, 3)
	s.Write(t, events...)
	keeper := s.keeper()
	plan, err := s.erasing(byResource(events[1]))(keeper)
	require.NoError(t, err)
	s.hold(ledger.Filter{})
	_, err = keeper.Apply(t.Context(), plan)
	require.ErrorIs(t, err, writer.ErrStale)
	assert.Len(t, s.kept(), 3)
}
