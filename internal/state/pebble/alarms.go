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

// alarmIndex is what memory holds about the alarms, which themselves are on disk.
type alarmIndex struct {
	mu     sync.Mutex
	serial uint64 // starts at random, so that no two lives of the database share one
	// No alarm is set for earlier than its queue's floor. Scans start there, past
	// the tombstones of the alarms already served.
	floor [queues]int64
	// recent is the earliest alarm committed since the running sweep began. The
	// sweep may have missed it, and must not raise the floor above it.
	recent   [queues]int64
	bySecond map[int64]int // threads named by QueueSeal alarms
}

// selection is the alarms of one sweep.
type selection struct {
	alarms []state.Alarm
	keys   []alarmKey
	floor  [queues]int64 // once they are gone
}

func loadAlarmIndex(db *pebble.DB) (*alarmIndex, error) {
	x := &alarmIndex{serial: rand.Uint64(), bySecond: map[int64]int{}}
	return x, scanAlarms(db, state.QueueSeal, 0, never, func(key alarmKey, threads []byte) bool {
		x.count(key.at(), len(threads)/state.ThreadSize)
		return true
	})
}

// scanAlarms visits the alarms set for from or later and before end, until visit returns false.
func scanAlarms(db *pebble.DB, queue state.Queue, from, end int64, visit func(key alarmKey, threads []byte) bool) error {
	if from >= end {
		return nil
	}
	lower, upper := newAlarmKey(queue, from, 0), newAlarmKey(queue, end, 0)
	it, err := db.NewIter(&pebble.IterOptions{LowerBound: lower[:], UpperBound: upper[:]})
	if err != nil {
		return err
	}
	for ok := it.First(); ok; ok = it.Next() {
		threads, err := it.ValueAndErr()
		if err != nil || !visit(alarmKey(it.Key()), threads) {
			break
		}
	}
	return it.Close() // which reports any error above
}

func (x *alarmIndex) count(at int64, threads int) {
	if x.bySecond[at/second] += threads; x.bySecond[at/second] == 0 {
		delete(x.bySecond, at/second)
	}
}

// put adds alarms to a batch. If its commit fails, the index ends with the database.
func (x *alarmIndex) put(batch *pebble.Batch, alarms []state.Alarm) {
	x.mu.Lock()
	defer x.mu.Unlock()
	for _, alarm := range alarms {
		x.serial++
		key := newAlarmKey(alarm.Queue, state.Nanos(alarm.At), x.serial)
		op := batch.SetDeferred(len(key), len(alarm.Threads)*state.ThreadSize)
		copy(op.Key, key[:])
		state.AppendThreads(op.Value[:0], alarm.Threads...)
		_ = op.Finish() // only an indexed batch can fail
		if alarm.Queue == state.QueueSeal {
			x.count(key.at(), len(alarm.Threads))
		}
	}
}

// committed must follow the commit: a sweep then either sees the alarms or finds them in recent.
func (x *alarmIndex) committed(alarms []state.Alarm) {
	x.mu.Lock()
	defer x.mu.Unlock()
	for _, alarm := range alarms {
		at := state.Nanos(alarm.At)
		x.floor[alarm.Queue] = min(x.floor[alarm.Queue], at)
		x.recent[alarm.Queue] = min(x.recent[alarm.Queue], at)
	}
}

func (x *alarmIndex) selectDue(db *pebble.DB, due state.Due) (selection, error) {
	x.mu.Lock()
	s := selection{floor: x.floor}
	x.recent = [queues]int64{never, never}
	x.mu.Unlock()

	end := state.Nanos(due.Now) + 1
	for queue := range queues {
		from, named := s.floor[queue], 0
		s.floor[queue] = max(from, end)
		take := func(key alarmKey, threads []byte) bool {
			if named >= max(due.Limit, 1) {
				s.floor[queue] = min(s.floor[queue], key.at())
				return false
			}
			named += len(threads) / state.ThreadSize
			s.keys = append(s.keys, key)
			s.alarms = append(s.alarms, state.Alarm{Queue: queue, At: time.Unix(0, key.at()), Threads: state.ParseThreads(threads)})
			return true
		}
		if err := scanAlarms(db, queue, from, end, take); err != nil {
			return s, err
		}
		if queue == state.QueueSeal && !due.Horizon.IsZero() {
			if err := scanAlarms(db, queue, max(end, state.Nanos(due.Horizon)+1), never, take); err != nil {
				return s, err
			}
		}
	}
	if len(s.alarms) == 0 {
		x.removed(s)
	}
	return s, nil
}

func (x *alarmIndex) removed(s selection) {
	x.mu.Lock()
	defer x.mu.Unlock()
	for queue := range queues {
		x.floor[queue] = min(s.floor[queue], x.recent[queue])
	}
	for i, key := range s.keys {
		if key[0] == kindAlarm+byte(state.QueueSeal) {
			x.count(key.at(), -len(s.alarms[i].Threads))
		}
	}
}

// backlog counts whole seconds from memory, and reads only the alarms of the present one.
func (x *alarmIndex) backlog(db *pebble.DB, now time.Time) (b state.Backlog, err error) {
	at, total := state.Nanos(now), 0
	x.mu.Lock()
	floor := x.floor[state.QueueSeal]
	for s, threads := range x.bySecond {
		total += threads
		if s < at/second {
			b.Overdue += threads
		}
	}
	x.mu.Unlock()

	err = scanAlarms(db, state.QueueSeal, max(floor, at-at%second), at+1, func(_ alarmKey, threads []byte) bool {
		b.Overdue += len(threads) / state.ThreadSize
		return true
	})
	if err != nil {
		return b, err
	}
	b.Waiting = max(total-b.Overdue, 0)
	err = scanAlarms(db, state.QueueSeal, floor, at+1, func(key alarmKey, _ []byte) bool {
		b.Oldest = time.Unix(0, key.at())
		return false
	})
	return b, err
}
