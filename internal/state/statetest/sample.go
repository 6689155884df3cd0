package statetest

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/spanseal/spanseal/internal/state"
)

// WriteSample puts some of everything into an empty state. The committed samples
// of format 2 were written by it, so it never changes.
func WriteSample(t *testing.T, store state.Store, lease state.Lease) {
	t.Helper()
	require.NoError(t, store.Append(t.Context(), []state.Entry{Entry(store, 1, "done")}))
	require.Equal(t, []string{"done"}, Read(t, lease))
	require.NoError(t, store.Append(t.Context(), []state.Entry{sampleEntry(store)}))
	require.NoError(t, lease.Commit(t.Context(), &state.Changes{Rows: []state.Row{Row(1, 10, "replaced"), Row(2, 10, "two")}}))
	require.NoError(t, lease.Commit(t.Context(), &state.Changes{
		Done:        1,
		Rows:        []state.Row{Row(1, 20, "one")},
		Links:       []state.Link{Link(1, 2, 20)},
		Checkpoints: map[int][]byte{0: []byte("checkpoint")},
		Batch:       &state.Batch{Events: 2, Created: At(3), Body: []byte("events")},
	}))
}

func sampleEntry(store state.Store) state.Entry {
	entry := Entry(store, 2, "waiting")
	entry.Facts, entry.Arrived = 3, entry.Arrived.Add(time.Nanosecond)
	return entry
}

// CheckSample requires what WriteSample wrote, and delivers its batch.
func CheckSample(t *testing.T, store state.Store, lease state.Lease) {
	t.Helper()
	entries, _, err := lease.Read(t.Context(), Plenty)
	require.NoError(t, err)
	require.Equal(t, []state.Entry{sampleEntry(store)}, entries)
	require.Equal(t, []string{"one", "two", ""}, Values(t, lease, 1, 2, 3))
	links, err := lease.Links(t.Context(), keys(1), Plenty)
	require.NoError(t, err)
	require.Equal(t, [][]state.Key{keys(2)}, links)
	require.Equal(t, "checkpoint", string(lease.Checkpoints()[0]))
	found, err := lease.Deliver(t.Context(), func(batch state.Batch) error {
		require.True(t, At(3).Equal(batch.Created))
		require.Equal(t, state.Batch{Events: 2, Created: batch.Created, Body: []byte("events")}, batch)
		return nil
	})
	require.NoError(t, err)
	require.True(t, found)
}
