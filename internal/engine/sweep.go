package engine

import (
	"context"
	"time"

	"github.com/spanseal/spanseal/internal/assemble"
	"github.com/spanseal/spanseal/internal/fact"
	"github.com/spanseal/spanseal/internal/state"
)

// sweep is one look at the partitions whose timers are due. Whatever it leaves
// unsealed or undeleted gets a new timer in the same commit.
type sweep struct {
	*Engine
	reader     state.Reader
	now        time.Time
	partitions map[state.Partition]*partition
	wanted     []*partition // named, but not loaded yet
	spare      []partition  // allocated together

	// ctx and failure serve the reads that assembly asks for. A failure ends the sweep.
	ctx     context.Context
	failure error
	// reached says how far below each backlink partition actions have been woken.
	reached map[state.Partition]int

	// gapRows counts the damaged rows that no action's record speaks of.
	gapRows int64

	changes state.Changes
	timers  timers
}

func (s *sweep) run(ctx context.Context, due []state.Timer) (state.Changes, error) {
	count := 0
	for _, timer := range due {
		count += len(timer.Partitions)
	}
	s.partitions, s.behind = make(map[state.Partition]*partition, count), count >= sweepLimit
	for _, timer := range due {
		for _, id := range timer.Partitions {
			if timer.Queue == state.QueueExpire {
				s.want(id).expiring = true
			} else if load, moveTo := s.recent.triage(timer.At, s.now, id, s.settings.MaxWait-s.settings.Settle); load {
				s.want(id)
			} else if !moveTo.IsZero() {
				s.timers.add(state.QueueSeal, moveTo, id)
			}
		}
	}
	woken := s.wanted
	if err := s.load(ctx); err != nil {
		return state.Changes{}, err
	}
	s.ctx = ctx
	s.pending.reset()
	for _, t := range woken {
		if t.id != contextOf(t.id) {
			s.visit(t)
		} else {
			s.recordGap(t)
			s.visitContext(t)
		}
		if s.failure != nil {
			return state.Changes{}, s.failure
		}
	}
	s.sealGap()
	s.changes.Timers = s.timers.list
	if len(s.pending.events) > 0 {
		s.changes.Outbox = []state.Batch{s.pending.pack(s.now)}
		s.changes.Put = append(s.changes.Put, s.receipt())
	}
	return s.changes, nil
}

func (s *sweep) want(id state.Partition) *partition {
	t := s.partitions[id]
	if t == nil {
		if len(s.spare) == 0 {
			s.spare = make([]partition, 64)
		}
		t, s.spare = &s.spare[0], s.spare[1:]
		t.id = id
		s.partitions[id], s.wanted = t, append(s.wanted, t)
	}
	return t
}

// load reads the wanted partitions, their context, and all that ids link to them.
func (s *sweep) load(ctx context.Context) error {
	for depth := 0; len(s.wanted) > 0; depth++ {
		round := s.wanted
		s.wanted = nil
		ids := make([]state.Partition, len(round))
		for i, t := range round {
			ids[i] = t.id
		}
		rows, err := s.reader.Load(ctx, ids)
		if err != nil {
			return err
		}
		for i, t := range round {
			t.decode(rows[i])
			s.setAside(t, t.damaged)
			if t.id == contextOf(t.id) {
				t.facts = fact.Distinct(t.facts)
			} else if len(t.facts) > 0 {
				s.want(contextOf(t.id))
			}
			for _, other := range t.links {
				s.want(other)
			}
			for _, f := range t.facts {
				if key, ok := f.Above(); ok && (depth < assemble.MaxDepth || !f.IsContext()) {
					s.want(partitionOf(key))
				}
			}
		}
	}
	return nil
}

// group returns the partitions that are linked to start, the first time that it is asked for any of them.
func (s *sweep) group(start *partition) []*partition {
	if start.visited {
		return nil
	}
	start.visited = true
	group := []*partition{start}
	for i := 0; i < len(group); i++ {
		for _, id := range group[i].links {
			if t := s.partitions[id]; !t.visited {
				t.visited, group = true, append(group, t)
			}
		}
	}
	return group
}

// visit deals with the group of partitions that are linked to start.
func (s *sweep) visit(start *partition) {
	group := s.group(start)
	if group == nil {
		return
	}
	settled := s.sealGroup(group)

	var expires int64
	expiring := false
	for _, t := range group {
		settled = settled && t.damaged == nil // its rows are moving
		if expiring = expiring || t.expiring && len(t.rows) > 0; t.head != nil {
			expires = max(expires, t.head.expires)
		}
	}
	switch {
	case !expiring:
	case settled && expires <= s.now.UnixNano():
		for _, t := range group {
			s.remove(t)
		}
	default:
		s.timers.add(state.QueueExpire, later(time.Unix(0, expires), s.expiry(s.settings.MaxWait)), start.id)
	}
}

// remove deletes a partition, and what its facts left in backlink partitions.
func (s *sweep) remove(t *partition) {
	s.changes.Delete = append(s.changes.Delete, t.rows...)
	for _, f := range t.facts {
		s.changes.Delete = appendBacklinks(s.changes.Delete, f, t.id)
	}
}

// expiry returns when a window that opens now has passed.
func (s *sweep) expiry(window time.Duration) time.Time {
	// On a grid, so that a sweep finds many at once.
	step := min(window/16, time.Minute)
	return fixedTimer(s.now.Add(window + step - 1).Truncate(step))
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}
