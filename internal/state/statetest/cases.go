package statetest

import (
	"errors"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/spanseal/spanseal/internal/state"
)

var (
	errRefused = errors.New("refused by the test")

	a, b, c = Partition(1, 1), Partition(1, 2), Partition(2, 1)
)

func testRows(t *testing.T, s *subject) {
	last, big := strings.Repeat("\xff", 64), strings.Repeat("0123456789", 500_000)
	s.keep(t, []state.Row{row(a, last, "last"), row(a, "x", "old"), row(c, "x", "first"), row(c, "x", big)})
	s.keep(t, []state.Row{row(a, "x", "new"), {Partition: a, Slot: "\x00"}})
	s.keep(t, nil)
	inA := []state.Row{row(a, "\x00", ""), row(a, "x", "new"), row(a, last, "last")}
	s.expect(t, []state.Partition{c, a, b, Partition(3, 1), a}, []state.Row{row(c, "x", big)}, inA, nil, nil, inA)
	s.expect(t, nil)

	s.apply(t, state.Changes{
		Delete: []state.Row{row(a, "x", ""), row(a, last, ""), row(b, "absent", ""), row(c, "x", ""), row(c, "x", "")},
		Put:    []state.Row{row(a, "x", "again")},
	})
	s.expect(t, []state.Partition{a, c}, []state.Row{row(a, "\x00", ""), row(a, "x", "again")}, nil)
}

func testLargeExecution(t *testing.T, s *subject) {
	var rows []state.Row
	var partitions []state.Partition
	for i := range 500 {
		partitions = append(partitions, Partition(7, 2*i))
		rows = append(rows, row(partitions[i], "a", strconv.Itoa(i)), row(partitions[i], strings.Repeat("\xff", 64), "z"))
	}
	s.keep(t, append(rows, row(c, "a", "other")))
	s.expect(t, []state.Partition{partitions[499], Partition(7, 3), partitions[0], partitions[250], Partition(7, 5000), partitions[0]},
		rows[998:1000], nil, rows[:2], rows[500:502], nil, rows[:2])
	s.read(t, func(r state.Reader) state.Changes {
		list := func(partition state.Partition, limit int) []state.Partition {
			found, err := r.Partitions(t.Context(), partition.Execution, limit)
			require.NoError(t, err)
			return found
		}
		require.Equal(t, partitions, list(partitions[0], 501))
		require.Equal(t, partitions[:40], list(partitions[0], 40))
		require.Equal(t, []state.Partition{c}, list(c, 40))
		require.Empty(t, list(c, 0))
		require.Empty(t, list(a, 40))
		return state.Changes{}
	})
}

func testSelection(t *testing.T, s *subject) {
	none := state.Changes{}
	require.Empty(t, s.sweep(t, Due(100), none))
	s.keep(t, nil, Seal(3, a), Seal(1, a, b), Seal(2, b, c), Seal(5, c), Seal(50, a), Seal(51, b), Expire(0, a, b, c), Expire(1, b), Expire(99, c))
	require.Empty(t, s.sweep(t, state.Due{Now: At(0).Add(-time.Nanosecond), Limit: 10}, none))
	require.Equal(t, []state.Timer{Seal(1, a, b), Seal(2, b, c), Expire(0, a, b, c)}, s.sweep(t, state.Due{Now: At(3), Horizon: At(50), Limit: 3}, none))
	require.Equal(t, []state.Timer{Seal(3, a), Seal(51, b), Expire(1, b)}, s.sweep(t, state.Due{Now: At(3), Horizon: At(50), Limit: 3}, none))
	require.Equal(t, []state.Timer{Seal(5, c)}, s.sweep(t, Due(10), state.Changes{Timers: []state.Timer{Seal(4, b)}}))
	require.Equal(t, []state.Timer{Seal(4, b)}, s.sweep(t, Due(10), none))

	s.keep(t, nil, state.Timer{At: time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC), Queue: state.QueueExpire, Partitions: []state.Partition{a}})
	require.Equal(t, []state.Timer{Seal(50, a), Expire(99, c)}, s.sweep(t, Due(1e6), none))
	s.keep(t, nil, state.Timer{Partitions: []state.Partition{a}})
	require.Len(t, s.sweep(t, Due(0), none), 1, "the zero time is due")
}

func testEqualTimers(t *testing.T, s *subject) {
	s.keep(t, nil, Seal(1, a), Seal(1, a))
	s.restart(t)
	s.keep(t, nil, Seal(1, a))
	for range 3 {
		require.Equal(t, []state.Timer{Seal(1, a)}, s.sweep(t, state.Due{Now: At(1), Limit: 1}, state.Changes{}))
	}
	require.Empty(t, s.sweep(t, Due(1), state.Changes{}))
}

func testFailedSweep(t *testing.T, s *subject) {
	s.keep(t, []state.Row{row(a, "x", "kept")}, Seal(1, a))
	_, err := s.Sweep(t.Context(), Due(1), func([]state.Timer, state.Reader) (state.Changes, error) {
		return state.Changes{Delete: []state.Row{row(a, "x", "")}, Outbox: []state.Batch{batch(1, 1, "p")}}, errRefused
	})
	require.ErrorIs(t, err, errRefused)
	require.Empty(t, s.drain(t))
	s.expect(t, []state.Partition{a}, []state.Row{row(a, "x", "kept")})
	require.Equal(t, []state.Timer{Seal(1, a)}, s.sweep(t, Due(1), state.Changes{}))
}

func testKeepDuringSweep(t *testing.T, s *subject) {
	s.keep(t, []state.Row{row(a, "x", "1")}, Seal(5, a))
	swept, err := s.Sweep(t.Context(), Due(9), func([]state.Timer, state.Reader) (state.Changes, error) {
		s.keep(t, []state.Row{row(a, "x", "1"), row(a, "y", "2")}, Seal(5, a), Seal(1, b))
		require.Empty(t, s.sweep(t, Due(9), state.Changes{}), "one sweep at a time")
		return state.Changes{}, nil
	})
	require.NoError(t, err)
	require.True(t, swept)
	require.Equal(t, []state.Timer{Seal(1, b), Seal(5, a)}, s.sweep(t, Due(9), state.Changes{}))
	s.expect(t, []state.Partition{a}, []state.Row{row(a, "x", "1"), row(a, "y", "2")})
}

func testDelivery(t *testing.T, s *subject) {
	first, second, third := batch(1, 9, strings.Repeat("first", 1<<20)), batch(2, 2, "second"), batch(3, 3, "third")
	s.apply(t, state.Changes{Outbox: []state.Batch{first, second}})
	s.apply(t, state.Changes{Outbox: []state.Batch{third}})
	found, err := s.Deliver(t.Context(), func(p state.Batch) error {
		require.Equal(t, first, p)
		require.Equal(t, []state.Batch{second, third}, s.drain(t))
		return errRefused
	})
	require.True(t, found)
	require.ErrorIs(t, err, errRefused)
	require.Equal(t, []state.Batch{first}, s.drain(t))
	s.restart(t)
	require.Empty(t, s.drain(t))
}

func testBacklog(t *testing.T, s *subject) {
	require.Equal(t, state.Backlog{}, s.backlog(t, 0))
	s.keep(t, nil, Seal(1, a), Seal(2.25, a, b), Seal(2.75, a, b, c), Seal(60, c), Expire(0, a))
	require.Equal(t, state.Backlog{Waiting: 7}, s.backlog(t, 0.5))
	require.Equal(t, state.Backlog{Overdue: 3, Waiting: 4, Oldest: At(1)}, s.backlog(t, 2.25))
	s.sweep(t, Due(1), state.Changes{Outbox: []state.Batch{batch(5, 1.5, "p"), batch(6, 2.5, "q")}})
	want := state.Backlog{Overdue: 5, Waiting: 1, Outbox: 11, Oldest: At(1.5)}
	require.Equal(t, want, s.backlog(t, 3))
	s.restart(t)
	require.Equal(t, want, s.backlog(t, 3))
	s.drain(t)
	require.Equal(t, state.Backlog{Overdue: 5, Waiting: 1, Oldest: At(2.25)}, s.backlog(t, 3))
	s.sweep(t, Due(60), state.Changes{})
	require.Equal(t, state.Backlog{}, s.backlog(t, 3))
}

func testRestart(t *testing.T, s *subject) {
	WriteSample(t, s)
	s.restart(t)
	CheckSample(t, s)
}

func testAnotherKey(t *testing.T, s *subject) {
	WriteSample(t, s)
	require.NoError(t, s.Close())
	_, refusal := s.open("key-2")
	var err error
	s.Store, err = s.open(KeyID)
	require.NoError(t, err)
	require.ErrorContains(t, refusal, `written with fingerprint key "key-1", but fingerprint_key_file holds key "key-2"`)
	CheckSample(t, s)
}

// WriteSample puts one of everything into an empty store.
func WriteSample(t *testing.T, store state.Store) {
	s := &subject{Store: store}
	s.keep(t, []state.Row{row(a, "fact", "one"), row(a, "gone", "two"), row(c, "fact", "three")}, Seal(1, a), Seal(20, b, c))
	s.sweep(t, Due(1), state.Changes{
		Delete: []state.Row{row(a, "gone", "")},
		Put:    []state.Row{row(a, "head", "four")},
		Timers: []state.Timer{Expire(30, a)},
		Outbox: []state.Batch{batch(2, 1, "events")},
	})
}

// CheckSample requires that a store holds what WriteSample wrote, and uses it up.
func CheckSample(t *testing.T, store state.Store) {
	s := &subject{Store: store}
	require.Equal(t, state.Backlog{Waiting: 2, Outbox: 2, Oldest: At(1)}, s.backlog(t, 2))
	s.expect(t, []state.Partition{a, c}, []state.Row{row(a, "fact", "one"), row(a, "head", "four")}, []state.Row{row(c, "fact", "three")})
	require.Equal(t, []state.Timer{Seal(20, b, c), Expire(30, a)}, s.sweep(t, Due(30), state.Changes{Outbox: []state.Batch{batch(1, 30, "later")}}))
	require.Equal(t, []state.Batch{batch(2, 1, "events"), batch(1, 30, "later")}, s.drain(t))
}
