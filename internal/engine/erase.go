package engine

import (
	"cmp"
	"context"
	"maps"
	"math"
	"slices"
	"time"

	"go.uber.org/zap"

	"github.com/spanseal/spanseal/internal/assemble"
	"github.com/spanseal/spanseal/internal/fact"
	"github.com/spanseal/spanseal/internal/state"
	"github.com/spanseal/spanseal/record"
)

// erasureInterval is how often the ledger is asked for erasures.
const erasureInterval = 5 * time.Second

// erasures is how far the state has followed the ledger's erasures.
type erasures struct {
	// before is what Ledger.Erasures last returned, and has been carried out.
	before map[string]time.Time
	asked  time.Time
	// again says that erased evidence has arrived since.
	again    bool
	scrubbed bool
}

// notice takes the events of a delivery.
func (x *erasures) notice(events []record.Event) {
	for i := range events {
		if before, ok := x.before[events[i].Correlation.ActionID]; ok {
			began, _ := record.ParseTime(events[i].OccurredAt) // the engine wrote it
			x.again = x.again || began.Before(before)
		}
	}
}

// followErasures deletes the evidence of erased actions. Scrubbing the store's
// files of it holds up requests, so that is done only at the start.
func (e *Engine) followErasures(ctx context.Context) error {
	x, now := &e.erasures, e.settings.Now()
	if now.Sub(x.asked).Abs() < erasureInterval {
		return nil
	}
	before, err := e.settings.Ledger.Erasures(ctx)
	if err != nil {
		return err
	}
	if x.again || !maps.EqualFunc(before, x.before, time.Time.Equal) {
		if err := e.eraseActions(ctx, before); err != nil {
			return err
		}
	}
	x.before, x.asked, x.again = before, now, false
	if !x.scrubbed {
		x.scrubbed = true
		if err := e.scrub(ctx); err != nil {
			e.settings.Logger.Error("Erased evidence may still be in the state's files. The next start tries again to remove it.", zap.Error(err))
		}
	}
	return nil
}

func (e *Engine) eraseActions(ctx context.Context, before map[string]time.Time) error {
	// An action's id and that of its partition begin with the same hash.
	roots := make(map[[12]byte]bool, len(before))
	for action := range before {
		id := parseID(action)
		roots[[12]byte(id[:])] = true
	}
	err := e.editAll(ctx, func(id state.Partition) bool { return roots[id.ID] }, func(s *sweep, loaded []*partition) error {
		heads, executions := map[string]*partition{}, map[state.Execution]int64{}
		for _, t := range loaded {
			s.eraseGroup(s.group(t), before, heads, executions)
		}
		for execution, before := range executions {
			s.changes.Put = append(s.changes.Put, state.Row{Partition: notes, Slot: string(noteErased) + string(execution[:]), Value: appendTime(nil, before)})
		}
		if len(heads) == 0 {
			return nil
		}
		// A later run under the same ids goes on from its own record, if it has one.
		latest, err := s.settings.Ledger.Recall(ctx, slices.Collect(maps.Keys(heads)))
		for action, root := range heads {
			if root.head != nil && eventID(root.head.event) != latest[action] {
				s.continueFrom(root, latest[action], assemble.Verdict{})
			}
		}
		return err
	})
	if err == nil {
		// Placed context speaks for no later run, so it can wait for the scrub.
		_, err = e.eraseContexts(ctx, false)
	}
	return err
}

// began is when a fact's span began, by whichever clock says so earlier.
func began(f *fact.Fact) int64 { return min(cmp.Or(f.Start, f.Arrived), f.Arrived) }

// content is the same for all copies of a fact.
func content(f fact.Fact) string { return string(f.AppendIdentity(nil)) }

// eraseGroup deletes the facts that count only in erased actions. It adds those
// actions to heads, and their executions to executions.
func (s *sweep) eraseGroup(group []*partition, before map[string]time.Time, heads map[string]*partition, executions map[state.Execution]int64) {
	erased, spared := map[string]bool{}, map[string]bool{}
	for _, a := range s.actionsOf(group) {
		action := a.Key.ActionID()
		cutOff := state.Nanos(before[action])
		for _, m := range a.Members {
			f := cmp.Or(m.Original, m.Fact)
			if began(f) >= cutOff {
				spared[content(*f)] = true
				continue
			}
			execution := partitionOf(f.Key(fact.ExecutionID)).Execution
			erased[content(*f)], heads[action], executions[execution] = true, s.partitions[partitionOf(a.Key)], max(executions[execution], cutOff)
		}
	}
	if len(erased) == 0 {
		return
	}
	for _, t := range group {
		s.dropRows(t, slotDamaged)
		if !s.eraseFacts(t, func(f *fact.Fact) bool { return erased[content(*f)] && !spared[content(*f)] }) && len(t.facts) > 0 {
			s.dropRows(t, slotApproval)
			for _, f := range t.facts {
				s.changes.Delete = appendBacklinks(s.changes.Delete, f, t.id)
				for other := range linked(f) {
					s.changes.Delete = append(s.changes.Delete, state.Row{Partition: other, Slot: linkSlot(slotLink, t.id)})
				}
			}
		}
		s.timers.add(state.QueueExpire, fixedTimer(s.now), t.id)
	}
}

// eraseFacts takes facts out of a partition's rows, and reports whether any is left.
func (s *sweep) eraseFacts(t *partition, erased func(*fact.Fact) bool) (left bool) {
	for _, row := range t.rows {
		var one partition
		if one.decode([]state.Row{row}); len(one.facts) == 0 {
			continue
		}
		kept := slices.DeleteFunc(slices.Clone(one.facts), erased)
		left = left || len(kept) > 0
		if len(kept) == 0 {
			s.changes.Delete = append(s.changes.Delete, row)
		} else if len(kept) < len(one.facts) { // so it is not context, which has a row for each fact
			row.Value = nil
			for _, f := range kept {
				row.Value = f.Append(row.Value)
			}
			s.changes.Put = append(s.changes.Put, row)
		}
	}
	return left
}

// eraseContexts deletes the context of executions with erased actions, unless
// an action from before the erasure is left. It returns the notes that name them.
func (e *Engine) eraseContexts(ctx context.Context, placedToo bool) ([]state.Row, error) {
	noted, err := e.readNotes(ctx, noteErased)
	if err != nil || len(noted) == 0 {
		return nil, err
	}
	before := map[state.Execution]int64{}
	for _, row := range noted {
		if len(row.Slot) == 1+len(state.Execution{}) && len(row.Value) == 8 {
			before[state.Execution([]byte(row.Slot[1:]))] = readTime(row.Value)
		}
	}
	chosen := func(id state.Partition) bool { return isContext(id) && (placedToo || before[id.Execution] != 0) }
	return noted, e.editAll(ctx, chosen, func(s *sweep, loaded []*partition) error {
		needed := map[state.Partition]bool{}
		for _, t := range loaded {
			execution := t.id
			if len(t.facts) > 0 {
				execution = partitionOf(t.facts[0].Key(fact.ExecutionID))
			}
			if before[execution.Execution] == 0 {
				continue
			}
			earlier := func(f *fact.Fact) bool { return began(f) < before[execution.Execution] }
			if _, known := needed[execution]; !known {
				others := s.fetchAll(s.actionPartitions(execution, math.MaxInt32))
				needed[execution] = slices.ContainsFunc(others, func(t *partition) bool { return slices.ContainsFunc(t.facts, earlier) })
			}
			if needed[execution] {
				continue
			}
			left := s.eraseFacts(t, earlier)
			if t.isLong() && s.eraseFacts(s.readArchive(t), earlier) {
				// Without its version, every replica reads the archive again.
				left, s.changes.Put = true, append(s.changes.Put, (&head{through: s.now.UnixNano()}).row(t.id))
			} else {
				s.dropRows(t, slotHead)
			}
			if s.dropRows(t, slotDamaged); left {
				s.wakeNow(t.id)
			} else {
				s.remove(t)
			}
		}
		return nil
	})
}

// scrub rewrites the store's files, if erased evidence has been deleted from them.
func (e *Engine) scrub(ctx context.Context) error {
	noted, err := e.eraseContexts(ctx, true)
	if err != nil || len(noted) == 0 {
		return err
	}
	if err := e.store.Scrub(ctx); err != nil {
		return err
	}
	e.settings.Logger.Info("Erased evidence has been removed from the state's files.")
	return e.deleteRows(ctx, noted)
}
