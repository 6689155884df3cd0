package engine

import (
	"context"
	"time"

	"github.com/spanseal/spanseal/internal/assemble"
	"github.com/spanseal/spanseal/internal/fact"
	"github.com/spanseal/spanseal/internal/state"
)

// sweep is one look at the threads whose alarms are due. Whatever it leaves
// unsealed or undeleted gets a new alarm in the same commit.
type sweep struct {
	*Engine
	reader  state.Reader
	now     time.Time
	threads map[state.Thread]*thread
	wanted  []*thread // named, but not loaded yet
	spare   []thread  // allocated together

	// ctx and failure serve the reads that assembly asks for. A failure ends the sweep.
	ctx     context.Context
	failure error
	// reached says how far below each mailbox actions have been woken.
	reached map[state.Thread]int

	// gapRows counts the damaged rows that no action's record speaks of.
	gapRows int64

	changes state.Changes
	alarms  alarms
}

func (s *sweep) run(ctx context.Context, due []state.Alarm) (state.Changes, error) {
	count := 0
	for _, alarm := range due {
		count += len(alarm.Threads)
	}
	s.threads, s.behind = make(map[state.Thread]*thread, count), count >= sweepLimit
	for _, alarm := range due {
		for _, id := range alarm.Threads {
			if alarm.Queue == state.QueueExpire {
				s.want(id).expiring = true
			} else if load, moveTo := s.recent.triage(alarm.At, s.now, id, s.settings.MaxWait-s.settings.Settle); load {
				s.want(id)
			} else if !moveTo.IsZero() {
				s.alarms.add(state.QueueSeal, moveTo, id)
			}
		}
	}
	woken := s.wanted
	if err := s.load(ctx); err != nil {
		return state.Changes{}, err
	}
	s.ctx = ctx
	s.parcel.reset()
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
	s.changes.Alarms = s.alarms.list
	if len(s.parcel.events) > 0 {
		s.changes.Outbox = []state.Parcel{s.parcel.pack(s.now)}
		s.changes.Put = append(s.changes.Put, s.receipt())
	}
	return s.changes, nil
}

func (s *sweep) want(id state.Thread) *thread {
	t := s.threads[id]
	if t == nil {
		if len(s.spare) == 0 {
			s.spare = make([]thread, 64)
		}
		t, s.spare = &s.spare[0], s.spare[1:]
		t.id = id
		s.threads[id], s.wanted = t, append(s.wanted, t)
	}
	return t
}

// load reads the wanted threads, their context, and all that ids tie to them.
func (s *sweep) load(ctx context.Context) error {
	for depth := 0; len(s.wanted) > 0; depth++ {
		round := s.wanted
		s.wanted = nil
		ids := make([]state.Thread, len(round))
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
					s.want(threadOf(key))
				}
			}
		}
	}
	return nil
}

// group returns the threads that are tied to start, the first time that it is asked for any of them.
func (s *sweep) group(start *thread) []*thread {
	if start.visited {
		return nil
	}
	start.visited = true
	group := []*thread{start}
	for i := 0; i < len(group); i++ {
		for _, id := range group[i].links {
			if t := s.threads[id]; !t.visited {
				t.visited, group = true, append(group, t)
			}
		}
	}
	return group
}

// visit deals with the group of threads that are tied to start.
func (s *sweep) visit(start *thread) {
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
		s.alarms.add(state.QueueExpire, later(time.Unix(0, expires), s.expiry(s.settings.MaxWait)), start.id)
	}
}

// remove deletes a thread, and what its facts left in mailboxes.
func (s *sweep) remove(t *thread) {
	s.changes.Delete = append(s.changes.Delete, t.rows...)
	for _, f := range t.facts {
		s.changes.Delete = appendMail(s.changes.Delete, f, t.id)
	}
}

// expiry returns when a window that opens now has passed.
func (s *sweep) expiry(window time.Duration) time.Time {
	// On a grid, so that a sweep finds many at once.
	step := min(window/16, time.Minute)
	return fixedAlarm(s.now.Add(window + step - 1).Truncate(step))
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}
