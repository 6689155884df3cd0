package statetest

import (
	"cmp"
	"context"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/spanseal/spanseal/internal/state"
)

// Forward is a sweep's decision: it moves each row of the timers' partitions into
// a batch of its own. A row that is lost or doubled shows in the batches.
func Forward(ctx context.Context) func([]state.Timer, state.Reader) (state.Changes, error) {
	return func(timers []state.Timer, r state.Reader) (changes state.Changes, err error) {
		var partitions []state.Partition
		for _, timer := range timers {
			partitions = append(partitions, timer.Partitions...)
		}
		slices.SortFunc(partitions, state.Partition.Compare)
		loaded, err := r.Load(ctx, slices.Compact(partitions))
		changes.Delete = slices.Concat(loaded...)
		for _, row := range changes.Delete {
			changes.Outbox = append(changes.Outbox, batch(1, 0, string(row.Value)))
		}
		return changes, err
	}
}

func testConcurrency(t *testing.T, s *subject) {
	const writers, each = 4, 40
	ctx := t.Context()
	var want, got []string
	var mu sync.Mutex
	var users sync.WaitGroup
	for w := range writers {
		for i := range each {
			want = append(want, strconv.Itoa(w*each+i))
		}
		names := want[w*each:]
		users.Go(func() {
			for i, name := range names {
				// Timers go back in time, and all writers share rows, in different orders.
				partition := Partition(i%3, i%7)
				rows := []state.Row{row(Partition(9, w%2), "shared", ""), row(partition, name, name), row(Partition(9, 1-w%2), "shared", "")}
				assert.NoError(t, s.Keep(ctx, rows, []state.Timer{Seal(float64(-i), partition)}))
			}
		})
	}
	deadline := time.Now().Add(time.Minute)
	unfinished := func() bool {
		mu.Lock()
		defer mu.Unlock()
		return len(got) < len(want) && time.Now().Before(deadline) && !t.Failed()
	}
	for range 2 {
		users.Go(func() {
			for unfinished() {
				_, err := s.Sweep(ctx, state.Due{Now: At(0), Limit: 5}, Forward(ctx))
				assert.NoError(t, err)
				found, err := s.Deliver(ctx, func(p state.Batch) error {
					mu.Lock()
					defer mu.Unlock()
					got = append(got, string(p.Body))
					return nil
				})
				if assert.NoError(t, err) && !found {
					time.Sleep(time.Millisecond)
				}
			}
		})
	}
	users.Wait()
	require.ElementsMatch(t, want, got)
	require.Empty(t, s.drain(t))
}

// model is a store written in the plainest way.
type model struct {
	rows   map[state.Partition]map[string]state.Row
	timers []state.Timer
}

func (m *model) apply(changes state.Changes) {
	for _, row := range changes.Delete {
		delete(m.rows[row.Partition], row.Slot)
	}
	for _, row := range changes.Put {
		if m.rows[row.Partition] == nil {
			m.rows[row.Partition] = map[string]state.Row{}
		}
		m.rows[row.Partition][row.Slot] = row
	}
	m.timers = append(m.timers, changes.Timers...)
	slices.SortFunc(m.timers, func(x, y state.Timer) int { return cmp.Or(cmp.Compare(x.Queue, y.Queue), x.At.Compare(y.At)) })
}

func (m *model) take(due state.Due) (taken []state.Timer) {
	named := map[state.Queue]int{}
	m.timers = slices.DeleteFunc(m.timers, func(timer state.Timer) bool {
		selected := !timer.At.After(due.Now) || timer.Queue == state.QueueSeal && timer.At.After(due.Horizon)
		if !selected || named[timer.Queue] >= due.Limit {
			return false
		}
		named[timer.Queue] += len(timer.Partitions)
		taken = append(taken, timer)
		return true
	})
	return taken
}

func (m *model) backlog(now time.Time) (b state.Backlog) {
	for _, timer := range m.timers {
		switch {
		case timer.Queue != state.QueueSeal:
		case timer.At.After(now):
			b.Waiting += len(timer.Partitions)
		default:
			if b.Overdue == 0 {
				b.Oldest = timer.At
			}
			b.Overdue += len(timer.Partitions)
		}
	}
	return b
}

func testModel(t *testing.T, s *subject) {
	random := rand.New(rand.NewPCG(1, 2))
	m := &model{rows: map[state.Partition]map[string]state.Row{}}
	// Execution 0 grows large, and the others stay small.
	partition := func() state.Partition { return Partition(max(0, random.IntN(30)-15), random.IntN(6)) }
	rows := func() (rows []state.Row) {
		for range random.IntN(8) {
			rows = append(rows, row(partition(), strconv.Itoa(random.IntN(12)), strings.Repeat("v", random.IntN(400))))
		}
		return rows
	}
	timers := func() (timers []state.Timer) {
		for range random.IntN(4) {
			partitions := []state.Partition{partition(), partition(), partition()}[random.IntN(3):]
			timers = append(timers, state.Timer{Queue: state.Queue(random.IntN(2)), At: At(10 * random.Float64()), Partitions: partitions})
		}
		return timers
	}
	for step := range 150 {
		kept := state.Changes{Put: rows(), Timers: timers()}
		s.keep(t, kept.Put, kept.Timers...)
		m.apply(kept)

		now := 8 * random.Float64()
		require.Equal(t, m.backlog(At(now)), s.backlog(t, now))
		due := state.Due{Now: At(now), Horizon: At(now + 8*random.Float64()), Limit: 1 + random.IntN(6)}
		changes := state.Changes{Delete: rows(), Put: rows(), Timers: timers()}
		taken := m.take(due)
		require.Equal(t, taken, s.sweep(t, due, changes))
		if taken != nil {
			m.apply(changes)
		}

		partitions := []state.Partition{partition(), partition(), partition(), partition()}
		var want [][]state.Row
		for _, partition := range partitions {
			want = append(want, slices.SortedFunc(maps.Values(m.rows[partition]), func(x, y state.Row) int { return cmp.Compare(x.Slot, y.Slot) }))
		}
		s.expect(t, partitions, want...)
		if step%50 == 49 {
			s.restart(t)
		}
	}
}
