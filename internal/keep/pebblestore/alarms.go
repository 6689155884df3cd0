package pebblestore

import (
	"math"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/cockroachdb/pebble/v2"

	"github.com/spanseal/spanseal/internal/keep"
)

const (
	queues = keep.QueueExpire + 1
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
	alarms []keep.Alarm
	keys   []alarmKey
	floor  [queues]int64 // once they are gone
}

func loadAlarmIndex(db *pebble.DB) (*alarmIndex, error) {
	x := &alarmIndex{serial: rand.Uint64(), bySecond: map[int64]int{}}
	return x, scanAlarms(db, keep.QueueSeal, 0, never, func(key alarmKey, threads []byte) bool {
		x.count(key.at(), len(threads)/keep.ThreadSize)
		return true
	})
}

// scanAlarms visits the alarms set for from or later and before end, until visit returns false.
func scanAlarms(db *pebble.DB, queue keep.Queue, from, end int64, visit func(key alarmKey, threads []byte) bool) error {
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
func (x *alarmIndex) put(batch *pebble.Batch, alarms []keep.Alarm) {
	x.mu.Lock()
	defer x.mu.Unlock()
	for _, alarm := range alarms {
		x.serial++
		key := newAlarmKey(alarm.Queue, keep.Nanos(alarm.At), x.serial)
		op := batch.SetDeferred(len(key), len(alarm.Threads)*keep.ThreadSize)
		copy(op.Key, key[:])
		keep.AppendThreads(op.Value[:0], alarm.Threads...)
		_ = op.Finish() // only an indexed batch can fail
		if alarm.Queue == keep.QueueSeal {
			x.count(key.at(), len(alarm.Threads))
		}
	}
}

// committed must follow the commit: a sweep then either sees the alarms or finds them in recent.
func (x *alarmIndex) committed(alarms []keep.Alarm) {
	x.mu.Lock()
	defer x.mu.Unlock()
	for _, alarm := range alarms {
		at := keep.Nanos(alarm.At)
		x.floor[alarm.Queue] = min(x.floor[alarm.Queue], at)
		x.recent[alarm.Queue] = min(x.recent[alarm.Queue], at)
	}
}

func (x *alarmIndex) selectDue(db *pebble.DB, due keep.Due) (selection, error) {
	x.mu.Lock()
	s := selection{floor: x.floor}
	x.recent = [queues]int64{never, never}
	x.mu.Unlock()

	end := keep.Nanos(due.Now) + 1
	for queue := range queues {
		from, named := s.floor[queue], 0
		s.floor[queue] = max(from, end)
		take := func(key alarmKey, threads []byte) bool {
			if named >= max(due.Limit, 1) {
				s.floor[queue] = min(s.floor[queue], key.at())
				return false
			}
			named += len(threads) / keep.ThreadSize
			s.keys = append(s.keys, key)
			s.alarms = append(s.alarms, keep.Alarm{Queue: queue, At: time.Unix(0, key.at()), Threads: keep.ParseThreads(threads)})
			return true
		}
		if err := scanAlarms(db, queue, from, end, take); err != nil {
			return s, err
		}
		if queue == keep.QueueSeal && !due.Horizon.IsZero() {
			if err := scanAlarms(db, queue, max(end, keep.Nanos(due.Horizon)+1), never, take); err != nil {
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
		if key[0] == kindAlarm+byte(keep.QueueSeal) {
			x.count(key.at(), -len(s.alarms[i].Threads))
		}
	}
}

// backlog counts whole seconds from memory, and reads only the alarms of the present one.
func (x *alarmIndex) backlog(db *pebble.DB, now time.Time) (b keep.Backlog, err error) {
	at, total := keep.Nanos(now), 0
	x.mu.Lock()
	floor := x.floor[keep.QueueSeal]
	for s, threads := range x.bySecond {
		total += threads
		if s < at/second {
			b.Overdue += threads
		}
	}
	x.mu.Unlock()

	err = scanAlarms(db, keep.QueueSeal, max(floor, at-at%second), at+1, func(_ alarmKey, threads []byte) bool {
		b.Overdue += len(threads) / keep.ThreadSize
		return true
	})
	if err != nil {
		return b, err
	}
	b.Waiting = max(total-b.Overdue, 0)
	err = scanAlarms(db, keep.QueueSeal, floor, at+1, func(key alarmKey, _ []byte) bool {
		b.Oldest = time.Unix(0, key.at())
		return false
	})
	return b, err
}
