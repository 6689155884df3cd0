package engine

import (
	"container/heap"
	"math"
	"slices"
	"time"

	"github.com/spanseal/spanseal/internal/state"
)

const (
	// memoryBudget bounds the log entries in memory and what is known of them.
	memoryBudget = 40 << 20
	// maxHeld is how long an entry may stay in memory, and so in the log.
	maxHeld = int64(30 * time.Second)
	// maxUnsaved is how much one row may gather before it is looked at, ready or not.
	maxUnsaved = 2 << 20
	maxNames   = 16

	// About what a thing takes in memory apart from its stored form.
	entryOverhead, openOverhead, factOverhead, sourceOverhead = 128, 352, 64, 512

	never = math.MaxInt64
)

// memory is the rows that wait for a look, and the entries from which they could
// be brought back after a crash. It is bounded: when the oldest entries must go,
// the rows that they opened are spilled, which is to save them with a timer.
type memory struct {
	open  map[state.Key]*open
	queue queue
	held  []*held // in the order in which they were read
	size  int     // of all held
	// spilling is how many of held, from the first, must go.
	spilling int
}

// held is a log entry that is not done, or a timer that has fired.
type held struct {
	timer   *timer
	arrived int64
	size    int
	// opened are the rows that were not open before it, and live counts those that still are.
	opened []*open
	live   int
}

// open is what has come for a row since it was last saved, and when to look at it.
type open struct {
	key  state.Key
	from *held // nil once it is closed

	facts    []storedFact
	bytes    int
	erasures []erasure
	// needed says that the row must exist, even with no fact.
	needed bool
	// news says that something has changed which the row itself does not show.
	news bool
	// names are the first maxNames keys under which facts have linked the row, and
	// linkedUntil is when the first such link expires.
	names       []name
	linkedUntil int64

	// The row is due at the earliest of these: a set time, settle after its latest
	// fact, and max_wait after its first.
	at, quiet, deadline int64
	due                 int64
	index               int // in the queue, or -1
}

func (o *open) dueAt() int64 { return min(o.at, o.quiet, o.deadline) }

func (o *open) unsaved() bool { return len(o.facts) > 0 || len(o.erasures) > 0 || o.needed }

// saved forgets what has reached the row.
func (o *open) saved() {
	o.facts, o.bytes, o.erasures, o.needed, o.names, o.linkedUntil = nil, 0, nil, false, nil, never
}

// wake asks for a look at a row.
type wake struct {
	key  state.Key
	at   int64
	news bool
}

func (m *memory) hold(h *held) *held {
	m.held = append(m.held, h)
	m.grow(h, entryOverhead)
	return h
}

func (m *memory) grow(h *held, size int) { h.size, m.size = h.size+size, m.size+size }

func (m *memory) opened(from *held, key state.Key) *open {
	o := m.open[key]
	if o == nil {
		o = &open{key: key, from: from, linkedUntil: never, at: never, quiet: never, deadline: never, index: -1}
		m.open[key], from.opened, from.live = o, append(from.opened, o), from.live+1
		m.grow(from, openOverhead)
	}
	return o
}

func (m *memory) wake(from *held, w wake) *open {
	o := m.opened(from, w.key)
	o.at, o.news = min(o.at, w.at), o.news || w.news
	m.schedule(o)
	return o
}

// schedule puts a row in the queue. One that has become due later keeps its
// place until it comes up, as most change that time with every span.
func (m *memory) schedule(o *open) {
	switch due := o.dueAt(); {
	case o.index < 0:
		o.due = due
		heap.Push(&m.queue, o)
	case due < o.due:
		o.due = due
		heap.Fix(&m.queue, o.index)
	}
}

func (m *memory) close(o *open) {
	if o.index >= 0 {
		heap.Remove(&m.queue, o.index)
	}
	delete(m.open, o.key)
	o.from.live--
	*o = open{index: -1}
}

func (w *worker) addFact(from *held, key state.Key, names []name, f storedFact, linkedUntil int64, urgent, early bool) {
	o := w.opened(from, key)
	if o.facts == nil {
		o.facts, o.names = make([]storedFact, 0, 4), make([]name, 0, 3)
	}
	o.facts, o.bytes, o.linkedUntil = append(o.facts, f), o.bytes+len(f.own)+factOverhead, min(o.linkedUntil, linkedUntil)
	w.grow(from, factOverhead)
	// After a crash the row may have the fact already, and other shards not know of it.
	o.news = o.news || kindOf(key) == kindAction
	w.settleAfter(o, from.arrived)
	if urgent || o.bytes > maxUnsaved {
		o.at = min(o.at, from.arrived)
	} else if early {
		o.at = min(o.at, from.arrived+int64(w.settings.Settle/2))
	}
	w.schedule(o)

	for _, n := range names {
		if slices.Contains(o.names, n) {
			continue
		}
		if len(o.names) < maxNames {
			o.names = append(o.names, n)
		}
		if n.key.Shard(w.shards) != key.Shard(w.shards) {
			continue // its holder has an item of its own
		}
		if w.links = append(w.links, state.Link{Key: n.key, To: key, Expires: linkedUntil}); n.meets {
			place := w.opened(from, n.key)
			place.needed = true
			w.settleAfter(place, from.arrived)
			w.schedule(place)
		}
	}
}

func (w *worker) settleAfter(o *open, arrived int64) {
	o.quiet, o.deadline = arrived+int64(w.settings.Settle), min(o.deadline, arrived+int64(w.settings.MaxWait))
}

// markSpill says which entries must go. It takes more than it has to, so that
// spills are few and large.
func (m *memory) markSpill(now int64, budget int) {
	age := func(h *held) int64 { return max(now-h.arrived, h.arrived-now) }
	if m.spilling > 0 || len(m.held) == 0 || m.size <= budget && age(m.held[0]) <= maxHeld {
		return
	}
	for size := m.size; m.spilling < len(m.held) && (size > budget/4*3 || age(m.held[m.spilling]) > maxHeld/3*2); m.spilling++ {
		size -= m.held[m.spilling].size
	}
}

// nextDue takes up to limit rows that are due out of the queue.
func (m *memory) nextDue(now int64, limit int) (rows []*open) {
	for len(rows) < limit && len(m.queue) > 0 && m.queue[0].due <= now {
		o := m.queue[0]
		if due := o.dueAt(); due > now {
			o.due = due
			heap.Fix(&m.queue, 0)
		} else {
			rows = append(rows, heap.Pop(&m.queue).(*open))
		}
	}
	return rows
}

// nextUnsaved takes up to limit rows out of the queue that must be saved to be spilled.
func (m *memory) nextUnsaved(limit int) (rows []*open) {
	for _, h := range m.held[:m.spilling] {
		for i := 0; h.live > 0 && i < len(h.opened) && len(rows) < limit; i++ {
			if o := h.opened[i]; o.index >= 0 && o.unsaved() {
				rows = append(rows, heap.Remove(&m.queue, o.index).(*open))
			}
		}
	}
	return rows
}

// spill closes the saved rows of the entries that must go, and returns their times.
// It waits until all are saved, so that they share timers.
func (m *memory) spill() (wakes []wake) {
	var waiting []*open
	for _, h := range m.held[:m.spilling] {
		h.opened = slices.DeleteFunc(h.opened, func(o *open) bool { return o.from == nil })
		if slices.ContainsFunc(h.opened, (*open).unsaved) {
			return nil
		}
		waiting = append(waiting, h.opened...)
	}
	for _, o := range waiting {
		wakes = append(wakes, wake{o.key, o.dueAt(), o.news})
		m.close(o)
	}
	return wakes
}

// release lets go of the first entries, as far as no row needs them.
func (m *memory) release() (released []*held) {
	n := 0
	for ; n < len(m.held) && m.held[n].live == 0; n++ {
		m.size -= m.held[n].size
	}
	released = slices.Clone(m.held[:n])
	clear(m.held[:n])
	m.held, m.spilling = m.held[n:], max(0, m.spilling-n)
	return released
}

// queue is a heap of rows by the time that they are due.
type queue []*open

func (q queue) Len() int           { return len(q) }
func (q queue) Less(i, j int) bool { return q[i].due < q[j].due }

func (q queue) Swap(i, j int) {
	q[i], q[j] = q[j], q[i]
	q[i].index, q[j].index = i, j
}

func (q *queue) Push(x any) {
	o := x.(*open)
	o.index, *q = len(*q), append(*q, o)
}

func (q *queue) Pop() any {
	last := len(*q) - 1
	o := (*q)[last]
	o.index, (*q)[last], *q = -1, nil, (*q)[:last]
	return o
}

// overdue counts the rows that are due, in the heap from index i down.
func (q queue) overdue(i int, now int64) (n int) {
	if i >= len(q) || q[i].due > now {
		return 0
	}
	if o := q[i]; o.dueAt() <= now {
		n = max(1, len(o.facts))
	}
	return n + q.overdue(2*i+1, now) + q.overdue(2*i+2, now)
}

func (q queue) anyDue(now int64) bool { return len(q) > 0 && q[0].due <= now }
