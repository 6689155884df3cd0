package engine

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"math"
	"slices"
	"time"

	"github.com/spanseal/spanseal/internal/assemble"
	"github.com/spanseal/spanseal/internal/fact"
	"github.com/spanseal/spanseal/internal/state"
)

// fetch returns a partition, and reads it now if the sweep has not yet.
func (s *sweep) fetch(id state.Partition) *partition {
	t := s.want(id)
	s.failure = cmp.Or(s.failure, s.load(s.ctx))
	return t
}

// Placed implements assemble.ContextSource.
func (s *sweep) Placed(place fact.Key) []*fact.Fact { return s.fetch(partitionOf(place)).facts }

// Session implements assemble.ContextSource.
func (s *sweep) Session(execution fact.Key) *assemble.Session {
	return s.session(s.fetch(partitionOf(execution)))
}

func (s *sweep) session(t *partition) *assemble.Session {
	switch {
	case t.session != nil:
	case t.isLong():
		t.session = s.openLong(t)
	case len(t.facts) > 0:
		t.session = &assemble.Session{}
		for _, f := range t.facts {
			t.session.Add(f)
		}
	}
	return t.session
}

// checksum tells apart the contexts that give an action different records.
func checksum(context []*fact.Fact) uint64 {
	if len(context) == 0 {
		return 0
	}
	encoded := make([]byte, 0, 1024)
	for _, f := range context {
		encoded = f.Append(encoded)
	}
	hash := sha256.Sum256(encoded)
	return binary.BigEndian.Uint64(hash[:])
}

// visitContext wakes the actions that a context speaks for if it has changed,
// and removes it once nothing is left for it to speak for.
func (s *sweep) visitContext(t *partition) {
	long := t.isLong()
	changed := len(t.facts) > 0 && (long || t.head == nil || t.head.seen != t.contextSum)
	if len(t.facts) == 0 && !long {
		if t.expiring { // all that it had is damaged
			s.remove(t)
		}
		return
	}
	if t.expiring && !changed && s.removeContext(t) {
		return
	}
	if t.expiring || t.head == nil && !long {
		s.timers.add(state.QueueExpire, s.expiry(s.settings.LateWindow), t.id)
	}
	switch {
	case !changed:
	case long:
		s.session(t)
	default:
		s.changes.Put = append(s.changes.Put, (&head{seen: t.contextSum}).row(t.id))
		if f := t.facts[0]; f.IsPlaced() {
			s.wakeUnder(f)
		} else {
			s.wakeNow(s.actionPartitions(t.id, math.MaxInt32)...)
		}
	}
}

// removeContext reports whether the context was no longer needed.
func (s *sweep) removeContext(t *partition) bool {
	execution := t.id
	if len(t.facts) > 0 {
		execution = partitionOf(t.facts[0].Key(fact.ExecutionID))
	}
	last := time.Unix(0, max(t.contextLast, t.head.through))
	// Two partitions are enough to see whether there is one besides the context.
	if t.session != nil || s.now.Sub(last) < s.settings.LateWindow || len(s.actionPartitions(execution, 2)) > 0 {
		return false
	}
	if t.isLong() {
		s.remove(s.readArchive(t))
		s.sessions.take(t.id)
	}
	s.remove(t)
	t.facts, t.head = nil, nil
	return true
}

func (s *sweep) wakeNow(partitions ...state.Partition) {
	for _, id := range partitions {
		s.timers.add(state.QueueSeal, fixedTimer(s.now.Add(-1)), id)
	}
}

// wakeUnder wakes only the actions that ask placed context's span, so that a
// long trace is not woken whole at every step.
func (s *sweep) wakeUnder(f *fact.Fact) {
	if s.reached == nil {
		s.reached = map[state.Partition]int{}
	}
	backlinks := []state.Partition{backlinksOf(f.Home())}
	for left := assemble.MaxDepth; len(backlinks) > 0; {
		if left == 0 {
			if session := s.Session(f.Key(fact.ExecutionID)); session == nil || !session.Contested(nil) {
				return
			}
			left = math.MaxInt
		}
		loaded, err := s.reader.Load(s.ctx, backlinks)
		s.failure = cmp.Or(s.failure, err)
		if backlinks = nil; left != math.MaxInt {
			left--
		}
		for _, row := range slices.Concat(loaded...) {
			to := linkTarget(row.Slot)
			switch reached, ok := s.reached[to]; {
			case ok && reached >= left:
			case row.Slot[0] == slotNested:
				s.reached[to], backlinks = left, append(backlinks, to)
			default:
				s.reached[to] = math.MaxInt
				s.wakeNow(to)
			}
		}
	}
}

// actionPartitions lists partitions of an execution, without that of its context.
func (s *sweep) actionPartitions(context state.Partition, limit int) []state.Partition {
	partitions, err := s.reader.Partitions(s.ctx, context.Execution, limit)
	s.failure = cmp.Or(s.failure, err)
	return slices.DeleteFunc(partitions, func(t state.Partition) bool { return t == context })
}
