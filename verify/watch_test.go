package verify_test

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/spanseal/spanseal/internal/ledger"
	"github.com/spanseal/spanseal/internal/query"
	"github.com/spanseal/spanseal/internal/retention"
	"github.com/spanseal/spanseal/internal/testutil/ledgertest"
	"github.com/spanseal/spanseal/keys"
	"github.com/spanseal/spanseal/verify"
)

// watcher makes rounds over a site, with time to patrol all of it in each.
type watcher struct {
	*verify.Watcher
	t    *testing.T
	site *ledgertest.Site
}

func newWatcher(t *testing.T, s *ledgertest.Site) watcher {
	w := watcher{verify.NewWatcher(s.Ledger, verify.Settings{Anchors: s.Anchors}, time.Hour), t, s}
	first := w.next()
	require.True(t, first.Whole)
	require.Equal(t, verify.StatusValid, first.Report.Status)
	return w
}

func (w watcher) next() verify.Round {
	w.t.Helper()
	round, err := w.Next(w.t.Context(), w.site.Registry)
	require.NoError(w.t, err)
	return round
}

// findsNew requires a valid round that checks so many records and no more.
func (w watcher) findsNew(records int64) *verify.Report {
	w.t.Helper()
	round := w.next()
	require.Equal(w.t, verify.StatusValid, round.Report.Status, "%+v", round.Report)
	require.False(w.t, round.Whole)
	require.Equal(w.t, records, round.Checked)
	return round.Report
}

func hasCode(report *verify.Report, code verify.Code) bool {
	return slices.ContainsFunc(report.Failures, func(f verify.Failure) bool { return f.Code == code })
}

// followsAWriter holds for a directory and for a bucket.
func followsAWriter(t *testing.T, s *ledgertest.Site) {
	w, ctx := newWatcher(t, s), t.Context()
	assert.Empty(t, w.findsNew(0).Chains)
	writer := s.Start(t)
	next := 100
	for _, n := range []int{1, 2, 9, 1, 3} {
		events := ledgertest.Events(next, n)
		events[0].Correlation.ParentEventID = ledgertest.Events(3, 1)[0].EventID
		require.NoError(t, writer.Append(ctx, events, time.Time{}))
		w.findsNew(int64(n))
		next += n
		if n > 1 {
			require.NoError(t, writer.Checkpoint(ctx))
		}
	}
	require.NoError(t, writer.Close(ctx))
	chains := w.findsNew(0).Chains
	require.Len(t, chains, 1)
	assert.Equal(t, chains[0].Size, chains[0].Anchored)

	// An erasure changes what was verified, so everything is verified again.
	keeper, err := retention.Open(ctx, s.Settings, query.Finder)
	require.NoError(t, err)
	plan, err := keeper.PlanErase(ctx, ledger.Filter{IDs: []string{ledgertest.Events(5, 1)[0].EventID}}, "request 9")
	require.NoError(t, err)
	_, err = keeper.Apply(ctx, plan)
	require.NoError(t, err)
	round := w.next()
	assert.True(t, round.Whole)
	assert.Equal(t, verify.StatusValid, round.Report.Status)
	w.findsNew(0)
}

func TestWatchChecksOnlyWhatIsNew(t *testing.T) { followsAWriter(t, newSite(t).Site) }

func TestWatchChecksACheckpointThatComesLate(t *testing.T) {
	for name, want := range map[string]verify.Status{"honest": verify.StatusValid, "of a fork": verify.StatusFailed} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t)
			before := t.TempDir()
			require.NoError(t, os.CopyFS(before, os.DirFS(filepath.Dir(s.Ledger))))
			restore := func(from string) {
				require.NoError(t, os.RemoveAll(filepath.Dir(s.Ledger)))
				require.NoError(t, os.CopyFS(filepath.Dir(s.Ledger), os.DirFS(from)))
			}
			first := map[verify.Status]int{verify.StatusValid: 14, verify.StatusFailed: 50}[want]
			s.Write(t, ledgertest.Events(first, 3)...)
			anchors := s.files(s.Anchors, "*/checkpoints/*")
			late := s.read(anchors[len(anchors)-1])

			restore(before)
			writer := s.Start(t)
			require.NoError(t, writer.Append(t.Context(), ledgertest.Events(14, 9), time.Time{}))
			w := newWatcher(t, s.Site)
			s.write(filepath.Join(filepath.Dir(anchors[0]), "0000000009.notes"), late)
			round := w.next()
			assert.Equal(t, want, round.Report.Status)
			assert.Equal(t, want == verify.StatusFailed, round.Whole)
		})
	}
}

func TestWatchFailsOnDamage(t *testing.T) {
	change := func(s site, file string) {
		s.write(file, bytes.Replace(s.read(file), []byte(`"purpose":"`), []byte(`"purpose":"x`), 1))
	}
	for name, c := range map[string]struct {
		damage func(s site)
		code   verify.Code
	}{
		"a new record changed": {func(s site) {
			s.Write(s.t, ledgertest.Events(20, 2)...)
			change(s, s.files(s.Ledger, "*/*.jsonl")[0])
		}, verify.CodeRecordHashMismatch},
		"an old record changed": {func(s site) { change(s, s.files(s.Ledger, "*/*.jsonl")[0]) }, verify.CodeRecordHashMismatch},
		"an old segment gone":   {func(s site) { s.remove(s.files(s.Ledger, "*/*.zst")[0]) }, verify.CodeChainBroken},
		"the anchors gone":      {func(s site) { s.remove(s.files(s.Anchors, "*/checkpoints/*")...) }, verify.CodeAnchorMismatch},
		"the ledger gone":       {func(s site) { require.NoError(s.t, os.RemoveAll(s.Ledger)) }, verify.CodeAnchorMismatch},
		"a missing parent": {func(s site) {
			events := ledgertest.Events(20, 2)
			events[0].Correlation.ParentEventID = events[1].EventID
			s.Write(s.t, events[0])
		}, verify.CodeParentMissing},
		"another registry": {func(s site) {
			var err error
			s.Registry, err = keys.Init(s.t.TempDir())
			require.NoError(s.t, err)
		}, verify.CodeKeyUnknown},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t)
			w := newWatcher(t, s.Site)
			c.damage(s)
			report := w.next().Report
			assert.True(t, hasCode(report, c.code), "%+v", report)
			assert.Equal(t, verify.StatusFailed, w.next().Report.Status, "a failure does not go away")
		})
	}
}

func TestWatchIsAWitnessOfUnanchoredRecords(t *testing.T) {
	s := newSite(t)
	open := s.files(s.Ledger, "*/*.jsonl")[0]
	anchored := s.read(open)
	require.NoError(t, s.Start(t).Append(t.Context(), ledgertest.Events(20, 1), time.Time{}))
	w := newWatcher(t, s.Site)
	s.write(open, anchored)
	require.Equal(t, verify.StatusValid, s.verify().Status)
	assert.True(t, hasCode(w.next().Report, verify.CodeAnchorMismatch))
}

func TestWatchAwaitsATimestamp(t *testing.T) {
	s := newSite(t)
	tsa := s.authority()
	w := watcher{verify.NewWatcher(s.Ledger, verify.Settings{Anchors: s.Anchors, TimestampRoots: tsa.Roots}, time.Hour), t, s.Site}
	for round := range 2 {
		assert.Equal(t, verify.StatusNotPerformed, w.next().Report.Status, "round %d", round)
	}
	s.stamp(tsa)
	w.findsNew(0)
	w.findsNew(0)
}

func TestWatchGivesNoVerdictWithoutARecord(t *testing.T) {
	s := ledgertest.New(t, t.TempDir())
	s.Write(t)
	w := watcher{verify.NewWatcher(s.Ledger, verify.Settings{Anchors: s.Anchors}, time.Hour), t, s}
	for range 2 {
		_, err := w.Next(t.Context(), s.Registry)
		require.ErrorIs(t, err, verify.ErrEmpty)
	}
	s.Write(t, ledgertest.Events(0, 1)...)
	assert.True(t, w.next().Whole, "the first verdict is a whole report")
	w.findsNew(0)
}

func TestWatchTellsAnEmptyEarlierLedgerFromNoRecord(t *testing.T) {
	s, earlier := newSite(t), t.TempDir()
	w := watcher{verify.NewWatcher(s.Ledger, verify.Settings{Anchors: s.Anchors, Earlier: []string{earlier}}, time.Hour), t, s.Site}
	_, err := w.Next(t.Context(), s.Registry)
	require.ErrorContains(t, err, "holds no ledger")
	require.NotErrorIs(t, err, verify.ErrEmpty)

	require.NoError(t, os.CopyFS(earlier, os.DirFS(s.Ledger)))
	require.Equal(t, verify.StatusValid, w.next().Report.Status)
	require.NoError(t, os.RemoveAll(earlier))
	require.NoError(t, os.Mkdir(earlier, 0o700))
	s.rotate()
	assert.True(t, hasCode(w.next().Report, verify.CodeAnchorMismatch), "one that is emptied later is a loss")
}

// oldCheckpoints returns a watched site, and the first of three files of checkpoints in a place.
func oldCheckpoints(t *testing.T, place string) (s site, w watcher, file string) {
	s = newSite(t)
	s.Write(t, ledgertest.Events(20, 1)...)
	w = newWatcher(t, s.Site)
	s.Write(t, ledgertest.Events(21, 1)...)
	w.findsNew(1)
	return s, w, s.files(filepath.Join(filepath.Dir(s.Ledger), place), "*/checkpoints/*")[0]
}

func TestWatchIsAWitnessOfOldCheckpoints(t *testing.T) {
	for name, c := range map[string]struct {
		damage func(s site, file string)
		code   verify.Code
	}{
		"changed": {func(s site, file string) { s.edit(file, "\n14\n", "\n13\n") }, verify.CodeCheckpointInvalid},
		"removed": {func(s site, file string) { s.remove(file) }, verify.CodeAnchorMismatch},
		"removed before a rotation": {func(s site, file string) {
			s.remove(file)
			s.rotate()
		}, verify.CodeAnchorMismatch},
		"replaced by valid ones": {func(s site, file string) {
			s.write(file, s.read(s.files(filepath.Dir(file), "*")[1]))
		}, verify.CodeAnchorMismatch},
		"the last cut off": {func(s site, file string) {
			last := s.files(filepath.Dir(file), "*")[2]
			s.write(last, s.read(last)[:len(s.read(last))-1])
		}, verify.CodeAnchorMismatch},
	} {
		for _, place := range []string{"ledger", "anchors"} {
			t.Run(name+" in the "+place, func(t *testing.T) {
				s, w, file := oldCheckpoints(t, place)
				c.damage(s, file)
				for range 2 {
					report := w.next().Report
					assert.True(t, hasCode(report, c.code), "%+v", report)
				}
			})
		}
	}
}

func TestWatchFollowsARotation(t *testing.T) {
	s, w, _ := oldCheckpoints(t, "anchors")
	s.rotate()
	round := w.next()
	assert.True(t, round.Whole)
	assert.Equal(t, verify.StatusValid, round.Report.Status)
	w.findsNew(0)
}

func TestWatchLetsAnchorsBeCopiedAround(t *testing.T) {
	s, w, file := oldCheckpoints(t, "anchors")
	for _, names := range [][2]string{{file, file + ".~1~"}, {file + ".~1~", file}} {
		require.NoError(t, os.Rename(names[0], names[1]))
		assert.Equal(t, verify.StatusValid, w.next().Report.Status)
		w.findsNew(0)
	}

	// A file that is read while it is being copied is not missed once it is whole.
	copying := filepath.Join(filepath.Dir(file), "0000000009.notes")
	s.write(copying, s.read(file)[:20])
	require.Equal(t, verify.StatusFailed, w.next().Report.Status)
	s.write(copying, s.read(file))
	assert.Equal(t, verify.StatusValid, w.next().Report.Status)
}

func TestWatchRereadsCheckpointsOverSeveralRounds(t *testing.T) {
	s := newSite(t)
	writer := s.Start(t)
	for range 150 {
		s.Now = s.Now.Add(time.Minute)
		require.NoError(t, writer.Checkpoint(t.Context()))
	}
	require.NoError(t, writer.Close(t.Context()))
	w := newWatcher(t, s.Site)
	w.Hurry()
	for range 40 {
		w.findsNew(0)
	}
	s.remove(s.files(s.Anchors, "*/checkpoints/*")[0])
	var report *verify.Report
	for round := 0; round < 40 && (report == nil || report.Status == verify.StatusValid); round++ {
		report = w.next().Report
	}
	assert.True(t, hasCode(report, verify.CodeAnchorMismatch), "%+v", report)
}
