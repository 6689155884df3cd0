package retention_test

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/spanseal/spanseal/internal/ledger"
	"github.com/spanseal/spanseal/internal/ledger/writer"
	"github.com/spanseal/spanseal/internal/query"
	"github.com/spanseal/spanseal/internal/retention"
	"github.com/spanseal/spanseal/record"
)

// backUp copies the ledger and the anchors, and returns what puts them back.
func (s site) backUp() (putBack func()) {
	backup, folders := s.t.TempDir(), []string{s.Ledger, s.Anchors}
	for _, folder := range folders {
		require.NoError(s.t, os.CopyFS(filepath.Join(backup, filepath.Base(folder)), os.DirFS(folder)))
	}
	return func() {
		for _, folder := range folders {
			require.NoError(s.t, os.RemoveAll(folder))
			require.NoError(s.t, os.CopyFS(folder, os.DirFS(filepath.Join(backup, filepath.Base(folder)))))
		}
	}
}

func (s site) adminRecords() []*record.Event {
	editor, err := writer.OpenEditor(s.t.Context(), s.Settings)
	require.NoError(s.t, err)
	adminRecords, err := editor.AdminRecords(s.t.Context())
	require.NoError(s.t, err)
	return adminRecords
}

func TestARestoreRepeatsWhatWasDecidedSinceTheBackup(t *testing.T) {
	s, ctx, events := newSite(t), t.Context(), actions("short", 3, 7)
	events[3].Scope.LegalHold = new(true)
	s.Write(t, events[:4]...)
	s.publish(classes...)
	s.hold(byResource(events[0]))
	// The backup is a snapshot of a running collector, with a record that no anchor covers.
	w := s.Start(t)
	require.NoError(t, w.Append(ctx, events[4:5], time.Time{}))
	putBack := s.backUp()
	require.NoError(t, w.Append(ctx, events[5:], time.Time{}))
	require.NoError(t, w.Close(ctx))

	s.Now = s.Now.Add(time.Hour)
	_, err := s.keeper().Release(ctx, byResource(events[0]), "case closed")
	require.NoError(t, err)
	_, err = s.keeper().ReleaseScopeHolds(ctx, byResource(events[3]), "set by mistake")
	require.NoError(t, err)
	hold, _ := s.hold(byResource(events[1]))
	s.run(s.erasing(byResource(events[0], events[4], events[5]))) // One range runs past the backup's end.
	changed := slices.Clone(classes)
	changed[0].Mandatory = new(true)
	s.publish(changed...)
	later, rerun := s.adminRecords(), events[6]
	rerun.Correlation, rerun.OccurredAt = events[0].Correlation, record.Time(s.Now.Add(time.Minute))

	putBack()
	s.Now, s.Settings.Host = s.Now.Add(time.Hour), "another host"
	for _, want := range []int{4, 0, 0, 0} {
		repeated, err := retention.Restore(ctx, s.Settings, query.Finder, later)
		require.NoError(t, err)
		assert.Len(t, repeated, want)
		plan := s.run(func(k *retention.Keeper) (*retention.Plan, error) { return k.PlanRestored(ctx) })
		assert.Equal(t, changed, plan.Classes)
		assert.Equal(t, ids(events[1:4]...), s.kept())
		assert.Equal(t, []string{hold}, s.listed())
	}

	w = s.Start(t)
	seen, err := w.Recall(ctx, ids(events[4], events[5]))
	require.NoError(t, err)
	assert.Equal(t, map[string]string{events[4].EventID: events[4].EventID}, seen, "an erasure does not hide that a record was lost")
	require.NoError(t, w.Append(ctx, []record.Event{events[5], rerun}, time.Time{}))
	require.NoError(t, w.Close(ctx))
	assert.ElementsMatch(t, ids(events[1], events[2], events[3], rerun), s.kept(), "each erasure covers what it did before")
	var sizes []int64
	for _, chain := range s.valid().Chains {
		if assert.Equal(t, chain.Size, chain.Anchored); ledger.ClassOf(chain.ID) == "short" {
			sizes = append(sizes, chain.Size)
		}
	}
	assert.ElementsMatch(t, []int64{5, 1}, sizes, "the restored chain has not grown")
}

func TestARestoreIsRefusedUnderARunningCollectorOrNewerAnchors(t *testing.T) {
	s := newSite(t)
	w := s.Start(t)
	_, err := retention.Restore(t.Context(), s.Settings, query.Finder, nil)
	require.ErrorContains(t, err, "another writer is using")
	require.NoError(t, w.Abandon())

	putBack, newer := s.backUp(), filepath.Join(t.TempDir(), "anchors")
	s.Write(t, actions("short", 0, 1)...)
	require.NoError(t, os.Rename(s.Anchors, newer))
	putBack()
	s.Settings.Anchors, err = ledger.OpenAnchors(t.Context(), newer)
	require.NoError(t, err)
	_, err = retention.Restore(t.Context(), s.Settings, query.Finder, nil)
	require.ErrorIs(t, err, writer.ErrBehind)
}
