package engine

import (
	"encoding/binary"
	"sync"
	"time"

	"github.com/spanseal/spanseal/internal/keep"
)

// generationSize bounds the memory of recent, at about 10 MB.
const generationSize = 100_000

// recent spares reads. Each request that brings spans of an action sets an
// alarm, and all but the last would find it not quiet yet, so a sweep moves
// those to the time of the last instead of loading the action. It is only a
// hint: an alarm is moved, never dropped, and by less than max_wait.
type recent struct {
	mu       sync.Mutex
	now, old map[uint64]alarmSpan // by a hash of the thread
}

// alarmSpan is the first and the last settle alarm of a thread since it was loaded.
type alarmSpan struct{ first, last int64 }

// The last bit of its time tells a settle alarm, which may be moved, from the others.
func settleAlarm(t time.Time) time.Time { return time.Unix(0, (t.UnixNano()-1)|1) }
func fixedAlarm(t time.Time) time.Time  { return time.Unix(0, (t.UnixNano()+1)&^1) }

func shortHash(t keep.Thread) uint64 {
	return binary.BigEndian.Uint64(t.Execution[:]) ^ binary.BigEndian.Uint64(t.ID[:])
}

// note takes the threads of a request's settle alarm.
func (r *recent) note(at time.Time, runs []intakeFacts) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.now == nil || len(r.now) >= generationSize {
		r.now, r.old = map[uint64]alarmSpan{}, r.now
	}
	for _, run := range runs {
		hash := shortHash(run.thread)
		span, ok := r.now[hash]
		if !ok {
			span.first = at.UnixNano()
		}
		r.now[hash] = alarmSpan{span.first, max(span.last, at.UnixNano())}
	}
}

// postpone returns the later time to which an alarm for the thread can move.
func (r *recent) postpone(at time.Time, t keep.Thread, limit time.Duration) (time.Time, bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	hash, nanos := shortHash(t), at.UnixNano()
	span, ok := r.now[hash]
	if !ok {
		span = r.old[hash]
	}
	if nanos&1 == 1 && nanos < span.last && span.last-min(span.first, nanos) < int64(limit) {
		return time.Unix(0, span.last), true
	}
	if nanos&1 == 1 {
		delete(r.now, hash)
		delete(r.old, hash)
	}
	return time.Time{}, false
}
