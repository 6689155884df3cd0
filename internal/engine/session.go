package engine

import (
	"cmp"
	"crypto/rand"
	"math"

	"github.com/spanseal/spanseal/internal/assemble"
	"github.com/spanseal/spanseal/internal/state"
)

const (
	// shortSession is the most context facts that are read again with each action.
	// Past it they move to an archive, which is read once and then held in memory.
	shortSession = 8
	// maxCachedFacts bounds what is held of long sessions other than the one in hand.
	maxCachedFacts = 50_000
)

// sessionCache holds long sessions between sweeps.
type sessionCache struct {
	open  map[state.Partition]*longSession
	facts int // in all of them
}

// take removes a session from the cache. It returns nil if there is none.
func (c *sessionCache) take(id state.Partition) *longSession {
	long := c.open[id]
	if long != nil {
		delete(c.open, id)
		c.facts -= long.facts
	}
	return long
}

// put adds a session, and drops others at random to make room.
func (c *sessionCache) put(id state.Partition, long *longSession) {
	if c.open == nil {
		c.open = map[state.Partition]*longSession{}
	}
	for other := range c.open {
		if c.facts <= maxCachedFacts {
			break
		}
		c.take(other)
	}
	c.open[id], c.facts = long, c.facts+long.facts
}

type longSession struct {
	assemble.Session
	facts int
	// version is also in the context's head. They differ after a sweep that
	// failed or that another replica made, and the archive is then read again.
	version [16]byte
	// watched says that each action of the execution has asked the session or has been woken to.
	watched bool
}

func (t *partition) isLong() bool {
	return t.head != nil && t.head.through != 0 || len(t.facts) > shortSession && !t.facts[0].IsPlaced()
}

// archiveOf returns the partition of a long session's older context. It lies outside the execution.
func archiveOf(context state.Partition) state.Partition {
	archive := state.Partition{Execution: context.Execution, ID: [12]byte{slotContext}}
	archive.Execution[0] ^= 0xff
	return archive
}

func (s *sweep) readArchive(context *partition) *partition {
	archive := &partition{id: archiveOf(context.id)}
	rows, err := s.reader.Load(s.ctx, []state.Partition{archive.id})
	if err == nil {
		archive.decode(rows[0])
		s.setAside(context, archive.damaged)
	}
	s.failure = cmp.Or(s.failure, err)
	return archive
}

// openLong brings a long session up to date, wakes the actions for which it has
// changed, and moves its new rows to the archive.
func (s *sweep) openLong(t *partition) *assemble.Session {
	if t.head == nil {
		t.head = &head{}
		s.timers.add(state.QueueExpire, s.expiry(s.settings.LateWindow), t.id)
	}
	long := s.sessions.take(t.id)
	if long == nil || long.version != t.head.event {
		long = &longSession{}
		long.Watch()
		for _, f := range s.readArchive(t).facts {
			long.Add(f)
			long.facts++
		}
	}
	long.facts += len(t.facts)
	s.sessions.put(t.id, long)

	woken := map[state.Partition]bool{}
	for _, f := range t.facts {
		for _, action := range long.Add(f) {
			if id := partitionOf(action); !woken[id] {
				woken[id] = true
				s.wakeNow(id)
			}
		}
	}
	if len(t.facts) > 0 && !long.watched {
		long.watched = true
		s.wakeNow(s.actionPartitions(t.id, math.MaxInt32)...)
	}
	for _, row := range t.rows {
		if row.Slot[0] == slotContext {
			s.changes.Delete = append(s.changes.Delete, row)
			s.changes.Put = append(s.changes.Put, state.Row{Partition: archiveOf(t.id), Slot: row.Slot, Value: row.Value})
		}
	}
	rand.Read(long.version[:])
	t.head = &head{event: long.version, through: max(t.head.through, t.contextLast)}
	s.changes.Put = append(s.changes.Put, t.head.row(t.id))
	return &long.Session
}
