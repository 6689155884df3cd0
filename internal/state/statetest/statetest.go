// Package statetest is the conformance suite that every state.Store must pass.
package statetest

import (
	"crypto/sha256"
	"encoding/binary"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/spanseal/spanseal/internal/state"
)

// Opener opens one and the same state each time it is called.
type Opener func(keyID string) (state.Store, error)

// Run runs the suite. For each test, newState makes empty state.
func Run(t *testing.T, newState func(*testing.T) Opener) {
	for _, test := range []struct {
		name string
		run  func(*testing.T, *subject)
	}{
		{"rows are read in slot order and replaced by slot", testRows},
		{"a large execution is read by partition", testLargeExecution},
		{"timers are selected by time, horizon and limit", testSelection},
		{"equal timers stay separate", testEqualTimers},
		{"a failed sweep changes nothing", testFailedSweep},
		{"a Keep during a sweep is swept later", testKeepDuringSweep},
		{"batches leave oldest first, each to one sender", testDelivery},
		{"the backlog is counted", testBacklog},
		{"everything survives a restart", testRestart},
		{"another key is refused", testAnotherKey},
		{"concurrent users lose and double nothing", testConcurrency},
		{"random calls agree with a model", testModel},
	} {
		t.Run(test.name, func(t *testing.T) {
			s := &subject{open: newState(t)}
			var err error
			s.Store, err = s.open(KeyID)
			require.NoError(t, err)
			defer func() { require.NoError(t, s.Close()) }()
			test.run(t, s)
		})
	}
}

// KeyID is the fingerprint key's id in the suite and in the sample.
const KeyID = "key-1"

// At returns a time some seconds after the suite's fixed start.
func At(seconds float64) time.Time {
	return time.Unix(1_800_000_000, int64(seconds*float64(time.Second)))
}

// Partition returns a numbered partition of a numbered execution. Executions are spread as hashes are.
func Partition(execution, id int) (t state.Partition) {
	var number [8]byte
	binary.BigEndian.PutUint64(number[:], uint64(execution))
	sum := sha256.Sum256(number[:])
	copy(t.Execution[:], sum[:])
	binary.BigEndian.PutUint64(t.ID[4:], uint64(id))
	return t
}

// Seal returns a QueueSeal timer.
func Seal(seconds float64, partitions ...state.Partition) state.Timer {
	return state.Timer{Queue: state.QueueSeal, At: At(seconds), Partitions: partitions}
}

// Expire returns a QueueExpire timer.
func Expire(seconds float64, partitions ...state.Partition) state.Timer {
	return state.Timer{Queue: state.QueueExpire, At: At(seconds), Partitions: partitions}
}

// Due selects all that is due at a time.
func Due(seconds float64) state.Due {
	return state.Due{Now: At(seconds), Horizon: At(1e9), Limit: 1 << 30}
}

func row(partition state.Partition, slot, value string) state.Row {
	return state.Row{Partition: partition, Slot: slot, Value: []byte(value)}
}

func batch(events int, seconds float64, body string) state.Batch {
	return state.Batch{Events: events, Created: At(seconds), Body: []byte(body)}
}

// state is a store with shorthands that fail the test on an error.
type subject struct {
	state.Store
	open Opener
}

func (s *subject) restart(t *testing.T) {
	t.Helper()
	require.NoError(t, s.Close())
	var err error
	s.Store, err = s.open(KeyID)
	require.NoError(t, err)
}

func (s *subject) keep(t *testing.T, rows []state.Row, timers ...state.Timer) {
	t.Helper()
	require.NoError(t, s.Keep(t.Context(), rows, timers))
}

// sweep applies changes if anything is due, and returns what was.
func (s *subject) sweep(t *testing.T, due state.Due, changes state.Changes) (given []state.Timer) {
	t.Helper()
	swept, err := s.Sweep(t.Context(), due, func(timers []state.Timer, _ state.Reader) (state.Changes, error) {
		require.NotEmpty(t, timers)
		given = timers
		return changes, nil
	})
	require.NoError(t, err)
	require.Equal(t, given != nil, swept)
	return given
}

// read calls look in a sweep of its own, which is earlier than any test's timers.
func (s *subject) read(t *testing.T, look func(state.Reader) state.Changes) {
	t.Helper()
	s.keep(t, nil, Expire(-1e6, Partition(0, 0)))
	swept, err := s.Sweep(t.Context(), Due(-1e6), func(_ []state.Timer, r state.Reader) (state.Changes, error) {
		return look(r), nil
	})
	require.NoError(t, err)
	require.True(t, swept)
}

func (s *subject) apply(t *testing.T, changes state.Changes) {
	t.Helper()
	s.read(t, func(state.Reader) state.Changes { return changes })
}

// expect requires that the partitions hold these rows and no others.
func (s *subject) expect(t *testing.T, partitions []state.Partition, want ...[]state.Row) {
	t.Helper()
	s.read(t, func(r state.Reader) state.Changes {
		got, err := r.Load(t.Context(), partitions)
		require.NoError(t, err)
		require.Len(t, got, len(want))
		for i := range want {
			require.Len(t, got[i], len(want[i]), "partition %d", i)
			for j, w := range want[i] {
				g := got[i][j]
				require.Equal(t, row(w.Partition, w.Slot, string(w.Value)), row(g.Partition, g.Slot, string(g.Value)))
			}
		}
		return state.Changes{}
	})
}

func (s *subject) backlog(t *testing.T, seconds float64) state.Backlog {
	t.Helper()
	backlog, err := s.Backlog(t.Context(), At(seconds))
	require.NoError(t, err)
	return backlog
}

// drain delivers the whole outbox.
func (s *subject) drain(t *testing.T) (batches []state.Batch) {
	t.Helper()
	for {
		found, err := s.Deliver(t.Context(), func(p state.Batch) error {
			batches = append(batches, p)
			return nil
		})
		require.NoError(t, err)
		if !found {
			return batches
		}
	}
}
