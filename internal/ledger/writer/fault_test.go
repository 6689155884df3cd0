package writer_test

import (
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/spanseal/spanseal/internal/blob"
	"github.com/spanseal/spanseal/internal/blob/dir"
	"github.com/spanseal/spanseal/internal/durable/durabletest"
	"github.com/spanseal/spanseal/internal/ledger/writer"
	"github.com/spanseal/spanseal/internal/testutil/ledgertest"
	"github.com/spanseal/spanseal/record"
	"github.com/spanseal/spanseal/verify"
)

var faults = map[string]durabletest.Fault{"lost": durabletest.Lost, "landed": durabletest.Landed, "partial": durabletest.Partial}

// onMemory returns the site's settings for a file system in memory.
func onMemory(site *ledgertest.Site, memory *durabletest.FS) writer.Settings {
	settings := site.Settings
	settings.Ledger, settings.Anchors = dir.New(memory.Disk(), "/ledger"), dir.New(memory.Disk(), "/anchors")
	return settings
}

// failOnce makes change number n fail, and returns whether that has happened.
func failOnce(memory *durabletest.FS, n int, fault durabletest.Fault) (happened func() bool) {
	changes := 0
	memory.Inject = func(op, _ string) durabletest.Fault {
		if fault == durabletest.Partial && op != "write" {
			return durabletest.None // It would be the same as Lost.
		}
		if changes++; changes == n {
			return fault
		}
		return durabletest.None
	}
	return func() bool { return changes >= n }
}

func requireValid(t *testing.T, site *ledgertest.Site, dir string) *verify.Report {
	t.Helper()
	report, err := verify.Ledger(t.Context(), filepath.Join(dir, "ledger"), verify.Settings{Registry: site.Registry, Anchors: filepath.Join(dir, "anchors")})
	require.NoError(t, err)
	require.Equal(t, verify.StatusValid, report.Status, report)
	return report
}

func requireValidInMemory(t *testing.T, site *ledgertest.Site, memory *durabletest.FS) *verify.Report {
	t.Helper()
	dir := t.TempDir()
	require.NoError(t, memory.CopyTo(dir))
	return requireValid(t, site, dir)
}

func eventIDs(events []record.Event) (ids []string) {
	for i := range events {
		ids = append(ids, events[i].EventID)
	}
	return ids
}

func storedIDs(t *testing.T, backend blob.Reader) (ids []string) {
	t.Helper()
	for _, entry := range readAll(t, backend) {
		ids = append(ids, entry.Claims.EventID)
	}
	return ids
}

// TestEveryChangeFails fails each change of a writer's life in turn, in each
// way. Then the writer goes on, or is killed, or loses power. What it confirmed
// must always survive a power cut, and in the end each event is stored once.
func TestEveryChangeFails(t *testing.T) {
	site := newSite(t)
	site.Settings.SegmentBytes, site.Settings.Classes = 7<<10, []string{"short"}
	events := ledgertest.Events(0, 6)
	events[1].Scope.RetentionClass = "short"
	events[2].Correlation.ParentEventID = events[1].EventID

	for _, after := range []string{"retry", "kill", "power cut", "lucky power cut"} {
		for name, fault := range faults {
			t.Run(name+", "+after, func(t *testing.T) {
				t.Parallel()
				n := 1
				for live(t, site, events, n, fault, after) {
					n++
				}
				require.Greater(t, n, 10, "the life had too few changes")
			})
		}
	}
}

// live runs a writer through two batches. It reports whether change n came up.
func live(t *testing.T, site *ledgertest.Site, events []record.Event, n int, fault durabletest.Fault, after string) bool {
	ctx, memory, where := t.Context(), durabletest.New(), fmt.Sprint("change ", n)
	happened := failOnce(memory, n, fault)
	var w *writer.Writer
	var confirmed []string
	open := func() (err error) {
		w, err = writer.Open(ctx, onMemory(site, memory))
		return err
	}
	write := func(batch []record.Event) func() error {
		return func() error {
			err := w.Append(ctx, batch, time.Time{})
			if err == nil {
				confirmed = append(confirmed, eventIDs(batch)...)
			}
			return err
		}
	}
	checkpoint := func() error { return w.Checkpoint(ctx) }

	for _, step := range []func() error{open, checkpoint, write(events[:3]), checkpoint, write(events[3:]), checkpoint} {
		if step() != nil {
			require.True(t, happened(), where)
			if w != nil && after != "retry" {
				require.NoError(t, w.Abandon())
				switch after {
				case "power cut":
					memory = memory.PowerCut(nil)
				case "lucky power cut":
					memory = memory.PowerCut(rand.New(rand.NewPCG(uint64(n), 1)))
				}
				require.NoError(t, open(), where)
			}
			require.NoError(t, step(), where)
		}
		require.Subset(t, storedIDs(t, onMemory(site, memory.PowerCut(nil)).Ledger), confirmed, where)
	}
	if !happened() {
		return false
	}
	memory = memory.PowerCut(nil)
	require.ElementsMatch(t, eventIDs(events), storedIDs(t, onMemory(site, memory).Ledger), where)
	require.False(t, slices.ContainsFunc(requireValidInMemory(t, site, memory).Chains, func(c verify.ChainReport) bool { return c.Anchored != c.Size }), where)
	return true
}

func TestFullDiskRefusesUntilThereIsRoom(t *testing.T) {
	site, memory, ctx := newSite(t), durabletest.New(), t.Context()
	w, err := writer.Open(ctx, onMemory(site, memory))
	require.NoError(t, err)
	events := ledgertest.Events(0, 12)
	require.NoError(t, w.Append(ctx, events[:2], time.Time{}))

	memory.Inject = func(op, _ string) durabletest.Fault {
		return map[string]durabletest.Fault{"write": durabletest.Partial, "create": durabletest.Lost}[op]
	}
	for range 5 {
		require.ErrorContains(t, w.Append(ctx, events[2:], time.Time{}), "no space left")
		require.Error(t, w.Checkpoint(ctx))
	}
	require.NoError(t, w.Abandon())
	w, err = writer.Open(ctx, onMemory(site, memory))
	require.NoError(t, err, "a collector can start on a full disk")

	memory.Inject = nil
	require.NoError(t, w.Append(ctx, events[2:], time.Time{}))
	require.NoError(t, w.Close(ctx))
	require.EqualValues(t, 12, requireValidInMemory(t, site, memory.PowerCut(nil)).Records)
}
