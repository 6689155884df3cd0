package pebble

import (
	"math"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/cockroachdb/pebble/v2"

	"github.com/spanseal/spanseal/internal/state"
)

const (
	queues = state.QueueExpire + 1
	never  = math.MaxInt64
	second = int64(time.Second)
)

// timerIndex is what memory holds about the timers, which themselves are on disk.
type timerIndex struct {
	mu     sync.Mutex
	serial uint64 // starts at random, so that no two lives of the database share one
	// No timer is set for earlier than its queue's floor. Scans start there, past
	// the tombstones of the timers already served.
	floor [queues]int64
	// recent is the earliest timer committed since the running sweep began. The
	// sweep may have missed it, and must not raise the floor above it.
	recent   [queues]int64
	bySecond map[int64]int // partitions named by QueueSeal timers
}

// selection is the timers of one sweep.
type selection struct {
	timers []state.Timer
	keys   []timerKey
	floor  [queues]int64 // once they are gone
}

func loadTimerIndex(db *pebble.DB) (*timerIndex, error) {
	x := &timerIndex{serial: rand.Uint64(), bySecond: map[int64]int{}}
	return x, scanTimers(db, state.QueueSeal, 0, never, func(key timerKey, partitions []byte) bool {
		x.count(key.at(), len(partitions)/state.PartitionSize)
		return true
	})
}

// scanTimers visits the timers set for from or later and before end, until visit returns false.
func scanTimers(db *pebble.DB, queue state.Queue, from, end int64, visit func(key timerKey, partitions []byte) bool) error {
	if from >= end {
		return nil
	}
	lower, upper := newTimerKey(queue, from, 0), newTimerKey(queue, end, 0)
	it, err := db.NewIter(&pebble.IterOptions{LowerBound: lower[:], UpperBound: upper[:]})
	if err != nil {
		return err
	}
	for ok := it.First(); ok; ok = it.Next() {
		partitions, err := it.ValueAndErr()
		if err != nil || !visit(timerKey(it.Key()), partitions) {
			break
		}
	}
	return it.Close() // which reports any error above
}

func (x *timerIndex) count(at int64, partitions int) {
	if x.bySecond[at/second] += partitions; x.bySecond[at/second] == 0 {
		delete(x.bySecond, at/second)
	}
}

// put adds timers to a batch. If its commit fails, the index ends with the database.
func (x *timerIndex) put(batch *pebble.Batch, timers []state.Timer) {
	x.mu.Lock()
	defer x.mu.Unlock()
	for _, timer := range timers {
		x.serial++
		key := newTimerKey(timer.Queue, state.Nanos(timer.At), x.serial)
		op := batch.SetDeferred(len(key), len(timer.Partitions)*state.PartitionSize)
		copy(op.Key, key[:])
		state.AppendPartitions(op.Value[:0], timer.Partitions...)
		_ = op.Finish() // only an indexed batch can fail
		if timer.Queue == state.QueueSeal {
			x.count(key.at(), len(timer.Partitions))
		}
	}
}

// committed must follow the commit: a sweep then either sees the timers or finds them in recent.
func (x *timerIndex) committed(timers []state.Timer) {
	x.mu.Lock()
	defer x.mu.Unlock()
	for _, timer := range timers {
		at := state.Nanos(timer.At)
		x.floor[timer.Queue] = min(x.floor[timer.Queue], at)
		x.recent[timer.Queue] = min(x.recent[timer.Queue], at)
	}
}

func (x *timerIndex) selectDue(db *pebble.DB, due state.Due) (selection, error) {
	x.mu.Lock()
	s := selection{floor: x.floor}
	x.recent = [queues]int64{never, never}
	x.mu.Unlock()

	end := state.Nanos(due.Now) + 1
	for queue := range queues {
		from, named := s.floor[queue], 0
		s.floor[queue] = max(from, end)
		take := func(key timerKey, partitions []byte) bool {
			if named >= max(due.Limit, 1) {
				s.floor[queue] = min(s.floor[queue], key.at())
				return false
			}
			named += len(partitions) / state.PartitionSize
			s.keys = append(s.keys, key)
			s.timers = append(s.timers, state.Timer{Queue: queue, At: time.Unix(0, key.at()), Partitions: state.ParsePartitions(partitions)})
			return true
		}
		if err := scanTimers(db, queue, from, end, take); err != nil {
			return s, err
		}
		if queue == state.QueueSeal && !due.Horizon.IsZero() {
			if err := scanTimers(db, queue, max(end, state.Nanos(due.Horizon)+1), never, take); err != nil {
				return s, err
			}
		}
	}
	if len(s.timers) == 0 {
		x.removed(s)
	}
	return s, nil
}

func (x *timerIndex) removed(s selection) {
	x.mu.Lock()
	defer x.mu.Unlock()
	for queue := range queues {
		x.floor[queue] = min(s.floor[queue], x.recent[queue])
	}
	for i, key := range s.keys {
		if key[0] == kindTimer+byte(state.QueueSeal) {
			x.count(key.at(), -len(s.timers[i].Partitions))
		}
	}
}

// backlog counts whole seconds from memory, and reads only the timers of the present one.
func (x *timerIndex) backlog(db *pebble.DB, now time.Time) (b state.Backlog, err error) {
	at, total := state.Nanos(now), 0
	x.mu.Lock()
	floor := x.floor[state.QueueSeal]
	for s, partitions := range x.bySecond {
		total += partitions
		if s < at/second {
			b.Overdue += partitions
		}
	}
	x.mu.Unlock()

	err = scanTimers(db, state.QueueSeal, max(floor, at-at%second), at+1, func(_ timerKey, partitions []byte) bool {
		b.Overdue += len(partitions) / state.PartitionSize
		return true
	})
	if err != nil {
		return b, err
	}
	b.Waiting = max(total-b.Overdue, 0)
	err = scanTimers(db, state.QueueSeal, floor, at+1, func(key timerKey, _ []byte) bool {
		b.Oldest = time.Unix(0, key.at())
		return false
	})
	return b, err
}
