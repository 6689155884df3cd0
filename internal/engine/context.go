package engine

import (
	"context"
	"math"
	"slices"
	"time"

	"github.com/spanseal/spanseal/internal/fact"
	"github.com/spanseal/spanseal/internal/keep"
)

// visitContext wakes the actions that a context speaks for if it has changed,
// and removes it once nothing is left for it to speak for.
func (s *sweep) visitContext(ctx context.Context, t *thread) error {
	if len(t.facts) == 0 {
		return nil
	}
	changed := t.head == nil || t.head.seen != t.contextSum
	if t.expiring && !changed && s.now.Sub(time.Unix(0, t.contextLast)) >= s.settings.LateWindow {
		// Two threads are enough to see whether there is one besides the context.
		others, err := s.actionThreads(ctx, t.facts[0], 2)
		if err != nil {
			return err
		}
		if len(others) == 0 {
			s.remove(t)
			return nil
		}
	}
	if t.head == nil || t.expiring {
		s.alarms.add(keep.QueueExpire, s.expiry(s.settings.LateWindow), t.id)
	}
	if !changed {
		return nil
	}
	s.changes.Put = append(s.changes.Put, (&head{seen: t.contextSum}).row(t.id))
	woken, err := s.spokenFor(ctx, t.facts[0])
	for _, id := range woken {
		s.alarms.add(keep.QueueSeal, fixedAlarm(s.now.Add(-1)), id)
	}
	return err
}

// spokenFor returns the threads of an execution, or for placed context only
// those under its span, so that a long trace is not woken whole at every step.
func (s *sweep) spokenFor(ctx context.Context, f *fact.Fact) (threads []keep.Thread, err error) {
	if !f.IsPlaced() {
		return s.actionThreads(ctx, f, math.MaxInt32)
	}
	seen := map[keep.Thread]bool{}
	for mailboxes := []keep.Thread{mailboxOf(f.Home())}; len(mailboxes) > 0; {
		mail, err := s.reader.Load(ctx, mailboxes)
		if err != nil {
			return nil, err
		}
		mailboxes = nil
		for _, rows := range mail {
			for _, row := range rows {
				switch to := linkTarget(row.Slot); {
				case seen[to]:
				case row.Slot[0] == slotNested:
					seen[to], mailboxes = true, append(mailboxes, to)
				default:
					seen[to], threads = true, append(threads, to)
				}
			}
		}
	}
	return threads, nil
}

// actionThreads lists threads of f's execution, without that of its context.
func (s *sweep) actionThreads(ctx context.Context, f *fact.Fact, limit int) ([]keep.Thread, error) {
	own := threadOf(f.Key(fact.ExecutionID))
	threads, err := s.reader.Threads(ctx, own.Execution, limit)
	return slices.DeleteFunc(threads, func(t keep.Thread) bool { return t == own }), err
}
