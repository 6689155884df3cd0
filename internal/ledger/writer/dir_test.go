package writer_test

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/spanseal/spanseal/internal/ledger/writer"
	"github.com/spanseal/spanseal/internal/testutil/ledgertest"
	"github.com/spanseal/spanseal/record"
)

func TestWritingResumesWhenAFolderIsBack(t *testing.T) {
	for name, test := range map[string]struct{ anchors, mountPoint, copied bool }{
		"ledger moved":           {},
		"ledger unmounted":       {mountPoint: true},
		"ledger back as a copy":  {copied: true},
		"anchors moved":          {anchors: true},
		"anchors unmounted":      {anchors: true, mountPoint: true},
		"anchors back as a copy": {anchors: true, copied: true},
	} {
		t.Run(name, func(t *testing.T) {
			site, ctx, events := newSite(t), t.Context(), ledgertest.Events(0, 4)
			w := site.Start(t)
			require.NoError(t, w.Append(ctx, events[:2], time.Time{}))
			editor, err := writer.OpenEditor(ctx, site.Settings)
			require.NoError(t, err)

			folder := site.Ledger
			if test.anchors {
				folder = site.Anchors
			}
			require.NoError(t, os.Rename(folder, folder+".away"))
			if test.mountPoint {
				require.NoError(t, os.Mkdir(folder, 0o700))
			}
			const away = "moved, removed or unmounted"
			for range 2 {
				assert.Equal(t, test.anchors, w.Append(ctx, events[2:], time.Time{}) == nil, "records need only the ledger")
				require.ErrorContains(t, w.Checkpoint(ctx), away)
				_, err = editor.Declare(ctx, record.EventTypeLedgerHold, record.Act{Reason: "case 7"})
				require.ErrorContains(t, err, away)
			}
			if test.mountPoint {
				require.NoError(t, os.Remove(folder), "nothing was written to the mount point")
			}
			require.NoDirExists(t, folder)

			if test.copied {
				require.NoError(t, os.CopyFS(folder, os.DirFS(folder+".away")))
			} else {
				require.NoError(t, os.Rename(folder+".away", folder))
			}
			require.NoError(t, w.Append(ctx, events[2:], time.Time{}))
			second := site.Settings
			if second.Anchors = nil; test.anchors {
				second.Anchors, second.Ledger = site.Settings.Anchors, newSite(t).Settings.Ledger
			}
			_, err = writer.Open(ctx, second)
			require.ErrorContains(t, err, "another writer is using")
			require.NoError(t, w.Close(ctx))
			assert.EqualValues(t, 4, requireValid(t, site, filepath.Dir(folder)).Records)
		})
	}
}

func TestAnotherLedgerInItsPlaceIsNotWritten(t *testing.T) {
	site, other := newSite(t), newSite(t)
	other.Write(t, ledgertest.Events(5, 1)...)
	w := site.Start(t)
	require.NoError(t, os.Rename(site.Ledger, site.Ledger+".away"))
	require.NoError(t, os.Rename(other.Ledger, site.Ledger))
	assert.ErrorContains(t, w.Append(t.Context(), ledgertest.Events(0, 1), time.Time{}), "another ledger has taken the place")
}

func TestARefusedStartMakesNoFolderForAMissingLedger(t *testing.T) {
	site := newSite(t)
	site.Write(t, ledgertest.Events(0, 1)...)
	require.NoError(t, os.RemoveAll(site.Ledger))
	_, err := writer.Open(t.Context(), site.Settings)
	require.ErrorIs(t, err, writer.ErrBehind)
	assert.NoDirExists(t, site.Ledger)
}
