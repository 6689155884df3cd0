package retention_test

import (
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/spanseal/spanseal/internal/blob/dir"
	"github.com/spanseal/spanseal/internal/durable/durabletest"
	"github.com/spanseal/spanseal/record"
)

// on returns the site with its files in memory.
func (s site) on(memory *durabletest.FS) site {
	moved := *s.Site
	moved.Settings.Ledger, moved.Settings.Anchors = dir.New(memory.Disk(), "/ledger"), dir.New(memory.Disk(), "/anchors")
	moved.Settings.Now = func() time.Time { return moved.Now }
	return site{&moved, s.t}
}

// copyOf returns the site with a real copy of the files in memory, to verify.
func (s site) copyOf(memory *durabletest.FS) site {
	copied, dir := s.on(memory), s.t.TempDir()
	require.NoError(s.t, memory.CopyTo(dir))
	copied.Ledger, copied.Anchors = filepath.Join(dir, "ledger"), filepath.Join(dir, "anchors")
	return copied
}

// killAt lets no change from number n on reach the disk, but for what fault
// does to that one. It returns whether it came to that.
func killAt(memory *durabletest.FS, n int, fault durabletest.Fault) (happened func() bool) {
	changes := 0
	memory.Inject = func(string, string) durabletest.Fault {
		if changes++; changes < n {
			return durabletest.None
		} else if changes == n {
			return fault
		}
		return durabletest.Lost
	}
	return func() bool { return changes >= n }
}

// An erasure from a closed and an open segment is killed at each change in turn,
// with and without a power cut. The ledger must verify at once, and a second run
// must leave no trace. A prune is carried out by the same code.
func TestKilledAtEveryChange(t *testing.T) {
	s, before := newSite(t), durabletest.New()
	s.Settings.SegmentBytes, s.Settings.Classes = 6<<10, nil
	events := actions("default", 3, 4)
	s.on(before).Write(t, events...)
	filter, want := byResource(events[1], events[2]), ids(events[0], events[3])

	for name, test := range map[string]struct {
		fault    durabletest.Fault
		powerCut bool
	}{
		"killed":               {durabletest.Partial, false},
		"landed and power cut": {durabletest.Landed, true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := site{s.Site, t}
			for n := 1; ; n++ {
				memory := before.PowerCut(nil)
				happened := killAt(memory, n, test.fault)
				_, err := s.on(memory).try(s.erasing(filter))
				if memory.Inject = nil; !happened() {
					require.NoError(t, err)
					require.Greater(t, n, 40)
					return
				}
				if test.powerCut {
					memory = memory.PowerCut(rand.New(rand.NewPCG(uint64(n), 2)))
				}
				s.copyOf(memory).valid()
				_, err = s.on(memory).try(s.erasing(filter))
				require.NoError(t, err, n)

				after := s.copyOf(memory.PowerCut(nil))
				require.Equal(t, want, after.kept(), n)
				require.False(t, slices.ContainsFunc(filter.Resources, after.holds), n)
				report := after.valid()
				require.Len(t, report.Omissions, 1, n)
				require.EqualValues(t, 1, report.Chains[1].Anchored, n)
				after.file("*/*.index")
			}
		})
	}
}

// A collector that was killed while closing a segment leaves copies of its records.
func TestEraseTakesWhatAKilledWriterLeft(t *testing.T) {
	s, events := newSite(t), actions("default", 3, 3)
	s.Settings.SegmentBytes, s.Settings.Classes = 6<<10, nil
	for n := 1; ; n++ {
		memory := durabletest.New()
		w := s.on(memory).Start(t)
		require.NoError(t, w.Append(t.Context(), events[:2], time.Time{}))
		happened := killAt(memory, n, durabletest.Landed)
		err := w.Append(t.Context(), events[2:], time.Time{})
		if memory.Inject = nil; !happened() {
			require.NoError(t, err)
			return
		}
		require.NoError(t, w.Abandon())
		_, err = s.on(memory).try(s.erasing(byResource(events[0])))
		require.NoError(t, err, n)
		after := s.copyOf(memory)
		require.False(t, after.holds(events[0].RequestedAction.Resource.ID), n)

		memory = memory.PowerCut(nil)
		s.on(memory).Write(t, events...)
		require.Equal(t, ids(events[1:]...), s.on(memory).kept(), n)
		s.copyOf(memory).valid()
	}
}

func TestAHoldSavesWhatAKilledPruneDeclared(t *testing.T) {
	memory, events := durabletest.New(), actions("short", 0, 3)
	s := newSite(t).on(memory)
	s.Write(t, events...)
	s.publish(classes...)
	s.Now = s.Now.AddDate(1, 0, 0)
	memory.Inject = func(op, name string) durabletest.Fault {
		if op == "rename" && strings.HasSuffix(name, ".jsonl") {
			return durabletest.Lost
		}
		return durabletest.None
	}
	_, err := s.try(s.pruning)
	require.Error(t, err)
	memory.Inject = nil
	assert.EqualValues(t, 3, s.copyOf(memory).valid().Omissions[0].Pending)

	s.hold(byResource(events[1]))
	plan, err := s.try(s.pruning)
	require.NoError(t, err)
	assert.EqualValues(t, 2, plan.Pending)
	assert.Equal(t, ids(events[1]), s.kept())
	assert.EqualValues(t, 1, s.copyOf(memory).valid().Omissions[0].Pending)

	_, err = s.keeper().Release(t.Context(), byResource(events[1]), "case closed")
	require.NoError(t, err)
	_, err = s.try(s.pruning)
	require.NoError(t, err)
	assert.Empty(t, s.kept())
	omissions := s.copyOf(memory).valid().Omissions
	require.Len(t, omissions, 1)
	assert.Equal(t, record.EventTypeLedgerPrune, omissions[0].EventType)
	assert.EqualValues(t, 3, omissions[0].Removed)
}
