package disk

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"path"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/spanseal/spanseal/internal/durable/durabletest"
	"github.com/spanseal/spanseal/internal/state"
	"github.com/spanseal/spanseal/internal/state/statetest"
)

const rounds = 6

// machine is a store on a disk that fails. In each round it appends an entry, then
// makes one commit that shows the round everywhere, delivers, and expires.
type machine struct {
	t     *testing.T
	disk  *durabletest.FS
	store *Store
	lease state.Lease

	acknowledged, committed, delivered int // the last round of each
}

func (m *machine) start() (err error) {
	if m.store == nil {
		m.store, err = Open(m.t.Context(), Settings{Directory: "/data/state", FS: m.disk, IndexMemory: 2})
	}
	if err == nil {
		m.lease, err = m.store.Lease(m.t.Context())
	}
	return err
}

func text(kind string, round int) string { return fmt.Sprint("<", kind, " ", round, ">") }

func (m *machine) round(n int) error {
	ctx := m.t.Context()
	if err := m.store.Append(ctx, []state.Entry{statetest.Entry(m.store, 0, text("entry", n))}); err != nil {
		return err
	}
	m.acknowledged = n
	read, _, err := m.lease.Read(ctx, statetest.Plenty)
	if err != nil {
		return err
	}
	purging := statetest.Row(0, n+2, text("secret", n))
	purging.Purge = true
	err = m.lease.Commit(ctx, &state.Changes{
		Done: len(read), Rows: []state.Row{purging, statetest.Row(n, 100, text("row", n))}, Links: []state.Link{statetest.Link(0, n, 100)},
		Checkpoints: map[int][]byte{0: []byte(strconv.Itoa(n))}, Batch: &state.Batch{Events: 1, Body: []byte(text("batch", n))},
	})
	if err != nil {
		return err
	}
	m.committed = n
	if _, err := m.lease.Deliver(ctx, func(state.Batch) error { m.delivered = n; return nil }); err != nil {
		return err
	}
	return m.lease.Expire(ctx, statetest.At(n))
}

// check requires that each commit took effect whole or not at all, and none that
// succeeded is undone. It returns the last that did.
func (m *machine) check() int {
	t := m.t
	n, _ := strconv.Atoi(string(m.lease.Checkpoints()[0]))
	require.Contains(t, []int{m.committed, m.committed + 1}, n)
	var links []state.Key
	for round := 1; round <= rounds+1; round++ {
		want := ""
		if round <= n {
			want, links = text("row", round), append(links, statetest.Key(round))
		}
		require.Equal(t, []string{want}, statetest.Values(t, m.lease, round))
	}
	found, err := m.lease.Links(t.Context(), []state.Key{statetest.Key(0)}, statetest.Plenty)
	require.NoError(t, err)
	require.ElementsMatch(t, links, found[0])
	if batches := statetest.Deliver(t, m.lease); n > m.delivered {
		require.Contains(t, batches, text("batch", n))
	}
	if read := statetest.Read(t, m.lease); m.acknowledged > n {
		require.Contains(t, read, text("entry", m.acknowledged))
	}
	if n > 0 {
		require.Equal(t, []string{text("secret", n)}, statetest.Values(t, m.lease, 0))
	}
	names, err := m.disk.List("/data/state/rows")
	require.NoError(t, err)
	for _, name := range names {
		content, err := m.disk.Disk().Read(path.Join("/data/state/rows", name), 0, 1<<30)
		require.NoError(t, err)
		require.Equal(t, bytes.Count(content, []byte(text("secret", n))), bytes.Count(content, []byte("<secret")), "no purged row is left")
	}
	m.committed, m.delivered = n, n
	m.lease.Close()
	require.NoError(t, m.start())
	return n
}

func (m *machine) powerCut(luck *rand.Rand) {
	m.disk, m.store = m.disk.PowerCut(luck), nil
	require.NoError(m.t, m.start())
}

// Every change to the disk fails in turn, in every way. The store then goes on by
// itself, or after a power cut, and what it does next survives one too.
func TestEveryChangeFails(t *testing.T) {
	faults := []durabletest.Fault{durabletest.Lost, durabletest.Landed, durabletest.Partial}
	for step, met := 0, true; met; step++ {
		for way := range 3 * len(faults) {
			m, left := &machine{t: t, disk: durabletest.New()}, step
			m.disk.Inject = func(string, string) durabletest.Fault {
				if left--; left == -1 {
					return faults[way%len(faults)]
				}
				return durabletest.None
			}
			err := m.start()
			for n := 1; n <= rounds && err == nil; n++ {
				err = m.round(n)
			}
			if met = left < 0; !met {
				require.NoError(t, err)
				require.Greater(t, step, 200)
			}
			m.disk.Inject = nil
			switch luck := []*rand.Rand{nil, nil, rand.New(rand.NewPCG(uint64(step), 1))}[way/len(faults)]; {
			case way >= len(faults):
				m.powerCut(luck)
			case m.lease != nil:
				m.lease.Close()
				fallthrough
			default:
				require.NoError(t, m.start(), "step %d, way %d", step, way)
			}
			require.NoError(t, m.round(m.check()+1), "step %d, way %d", step, way)
			m.powerCut(nil)
			m.check()
		}
	}
}

func TestAFullDiskRefusesUntilThereIsRoom(t *testing.T) {
	m := &machine{t: t, disk: durabletest.New()}
	require.NoError(t, m.start())
	require.NoError(t, m.lease.Commit(t.Context(), &state.Changes{Batch: &state.Batch{Events: 1, Body: []byte("sealed")}}))
	m.disk.Inject = func(op, _ string) durabletest.Fault {
		if slices.Contains([]string{"write", "create"}, op) {
			return durabletest.Partial
		}
		return durabletest.None
	}
	require.ErrorContains(t, m.round(1), "no space left")
	m.lease.Close()
	require.NoError(t, m.start())
	require.Equal(t, []string{"sealed"}, statetest.Deliver(t, m.lease), "delivery needs no room")
	m.disk.Inject = nil
	require.NoError(t, m.round(1))
	require.Equal(t, 1, m.check())
}
