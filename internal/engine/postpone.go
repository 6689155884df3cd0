package engine

import (
	"encoding/binary"
	"sync"
	"time"

	"github.com/spanseal/spanseal/internal/state"
)

// generationSize bounds the memory of recent, at about 10 MB.
const generationSize = 100_000

// recent spares reads. Each request that brings spans of an action sets an
// timer, and all but the last would find it not quiet yet, so a sweep moves
// those to the time of the last instead of loading the action. It is only a
// hint: a timer is moved by less than max_wait, and dropped only once its
// partition has been loaded after the move.
type recent struct {
	mu       sync.Mutex
	now, old map[uint64]timerSpan // by a hash of the partition
}

// timerSpan is the first and the last settle timer of a partition since it was loaded.
type timerSpan struct {
	first, last int64
	// loaded says that no timer has been set or moved since.
	loaded bool
}

// moved is when the earlier timers ring: after the last, and told from it.
func (s timerSpan) moved() int64 { return s.last + 2 }

// The last bit of its time tells a settle timer from the others, which are never
// dropped, and are moved only under a backlog, to a time that has passed too.
func settleTimer(t time.Time) time.Time { return time.Unix(0, (t.UnixNano()-1)|1) }
func fixedTimer(t time.Time) time.Time  { return time.Unix(0, (t.UnixNano()+1)&^1) }

func shortHash(t state.Partition) uint64 {
	return binary.BigEndian.Uint64(t.Execution[:]) ^ binary.BigEndian.Uint64(t.ID[:])
}

// note takes the partitions of a request's settle timer.
func (r *recent) note(at time.Time, runs []intakeFacts) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.now == nil || len(r.now) >= generationSize {
		r.now, r.old = map[uint64]timerSpan{}, r.now
	}
	for _, run := range runs {
		hash := shortHash(run.partition)
		span, ok := r.now[hash]
		if !ok || span.loaded {
			span.first = at.UnixNano()
		}
		r.now[hash] = timerSpan{first: span.first, last: max(span.last, at.UnixNano())}
	}
}

// forget must follow a sweep that failed: what triage took for loaded was not sealed.
func (r *recent) forget() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.now, r.old = nil, nil
}

// triage says whether to load a partition for a timer of QueueSeal. If not, it returns
// the time to which the timer moves, or the zero time if its work is done.
func (r *recent) triage(at, now time.Time, t state.Partition, limit time.Duration) (load bool, moveTo time.Time) {
	r.mu.Lock()
	defer r.mu.Unlock()
	hash, nanos, generation := shortHash(t), at.UnixNano(), r.now
	span, ok := generation[hash]
	if !ok {
		generation = r.old
		span, ok = generation[hash]
	}
	early := nanos < span.last && !span.loaded && span.last-min(span.first, nanos) < int64(limit)
	switch fixed := nanos&1 == 0; {
	case fixed && early && span.last < now.UnixNano():
		return false, fixedTimer(time.Unix(0, span.last))
	case fixed || !ok:
		return true, time.Time{}
	case nanos == span.moved() && span.loaded:
		return false, time.Time{}
	case early:
		return false, time.Unix(0, span.moved())
	}
	span.loaded = true
	generation[hash] = span
	return true, time.Time{}
}
