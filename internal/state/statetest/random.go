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

// Forward is a sweep's decision: it moves each row of the alarms' threads into
// a parcel of its own. A row that is lost or doubled shows in the parcels.
func Forward(ctx context.Context) func([]state.Alarm, state.Reader) (state.Changes, error) {
	return func(alarms []state.Alarm, r state.Reader) (changes state.Changes, err error) {
		var threads []state.Thread
		for _, alarm := range alarms {
			threads = append(threads, alarm.Threads...)
		}
		slices.SortFunc(threads, state.Thread.Compare)
		loaded, err := r.Load(ctx, slices.Compact(threads))
		changes.Delete = slices.Concat(loaded...)
		for _, row := range changes.Delete {
			changes.Outbox = append(changes.Outbox, parcel(1, 0, string(row.Value)))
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
				// Alarms go back in time, and all writers share rows, in different orders.
				thread := Thread(i%3, i%7)
				rows := []state.Row{row(Thread(9, w%2), "shared", ""), row(thread, name, name), row(Thread(9, 1-w%2), "shared", "")}
				assert.NoError(t, s.Keep(ctx, rows, []state.Alarm{Seal(float64(-i), thread)}))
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
				found, err := s.Deliver(ctx, func(p state.Parcel) error {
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
	rows   map[state.Thread]map[string]state.Row
	alarms []state.Alarm
}

func (m *model) apply(changes state.Changes) {
	for _, row := range changes.Delete {
		delete(m.rows[row.Thread], row.Slot)
	}
	for _, row := range changes.Put {
		if m.rows[row.Thread] == nil {
			m.rows[row.Thread] = map[string]state.Row{}
		}
		m.rows[row.Thread][row.Slot] = row
	}
	m.alarms = append(m.alarms, changes.Alarms...)
	slices.SortFunc(m.alarms, func(x, y state.Alarm) int { return cmp.Or(cmp.Compare(x.Queue, y.Queue), x.At.Compare(y.At)) })
}

func (m *model) take(due state.Due) (taken []state.Alarm) {
	named := map[state.Queue]int{}
	m.alarms = slices.DeleteFunc(m.alarms, func(alarm state.Alarm) bool {
		selected := !alarm.At.After(due.Now) || alarm.Queue == state.QueueSeal && alarm.At.After(due.Horizon)
		if !selected || named[alarm.Queue] >= due.Limit {
			return false
		}
		named[alarm.Queue] += len(alarm.Threads)
		taken = append(taken, alarm)
		return true
	})
	return taken
}

func (m *model) backlog(now time.Time) (b state.Backlog) {
	for _, alarm := range m.alarms {
		switch {
		case alarm.Queue != state.QueueSeal:
		case alarm.At.After(now):
			b.Waiting += len(alarm.Threads)
		default:
			if b.Overdue == 0 {
				b.Oldest = alarm.At
			}
			b.Overdue += len(alarm.Threads)
		}
	}
	return b
}

func testModel(t *testing.T, s *subject) {
	random := rand.New(rand.NewPCG(1, 2))
	m := &model{rows: map[state.Thread]map[string]state.Row{}}
	// Execution 0 grows large, and the others stay small.
	thread := func() state.Thread { return Thread(max(0, random.IntN(30)-15), random.IntN(6)) }
	rows := func() (rows []state.Row) {
		for range random.IntN(8) {
			rows = append(rows, row(thread(), strconv.Itoa(random.IntN(12)), strings.Repeat("v", random.IntN(400))))
		}
		return rows
	}
	alarms := func() (alarms []state.Alarm) {
		for range random.IntN(4) {
			threads := []state.Thread{thread(), thread(), thread()}[random.IntN(3):]
			alarms = append(alarms, state.Alarm{Queue: state.Queue(random.IntN(2)), At: At(10 * random.Float64()), Threads: threads})
		}
		return alarms
	}
	for step := range 150 {
		kept := state.Changes{Put: rows(), Alarms: alarms()}
		s.keep(t, kept.Put, kept.Alarms...)
		m.apply(kept)

		now := 8 * random.Float64()
		require.Equal(t, m.backlog(At(now)), s.backlog(t, now))
		due := state.Due{Now: At(now), Horizon: At(now + 8*random.Float64()), Limit: 1 + random.IntN(6)}
		changes := state.Changes{Delete: rows(), Put: rows(), Alarms: alarms()}
		taken := m.take(due)
		require.Equal(t, taken, s.sweep(t, due, changes))
		if taken != nil {
			m.apply(changes)
		}

		threads := []state.Thread{thread(), thread(), thread(), thread()}
		var want [][]state.Row
		for _, thread := range threads {
			want = append(want, slices.SortedFunc(maps.Values(m.rows[thread]), func(x, y state.Row) int { return cmp.Compare(x.Slot, y.Slot) }))
		}
		s.expect(t, threads, want...)
		if step%50 == 49 {
			s.restart(t)
		}
	}
}
