package engine

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/spanseal/spanseal/internal/state"
)

// notes is the thread of the engine's own rows. No alarm names it.
var notes state.Thread

// The first byte of a slot in notes.
const (
	// noteReceipt: the last event that a ledger confirmed, and the last that was sealed.
	noteReceipt = 'r'
	// noteErased and an execution: the time before which its evidence was erased.
	// It stays until the store's files have been scrubbed.
	noteErased = 'e'
)

// edit runs a sweep that serves no alarms: it loads the threads, and commits
// what change decides.
func (e *Engine) edit(ctx context.Context, ids []state.Thread, change func(s *sweep, loaded []*thread) error) error {
	// A store sweeps only when something is due, and nothing else is due in 1970.
	due := state.Due{Now: time.Unix(0, 0), Limit: sweepLimit}
	alarm := state.Alarm{Queue: state.QueueExpire, At: due.Now, Threads: []state.Thread{{ID: [12]byte{1}}}}
	for {
		if err := e.store.Keep(ctx, nil, []state.Alarm{alarm}); err != nil {
			return err
		}
		done, err := e.store.Sweep(ctx, due, func(_ []state.Alarm, reader state.Reader) (state.Changes, error) {
			s := &sweep{Engine: e, ctx: ctx, reader: reader, now: e.settings.Now(), threads: map[state.Thread]*thread{}}
			loaded := s.fetchAll(ids)
			if s.failure != nil {
				return state.Changes{}, s.failure
			}
			err := change(s, loaded)
			s.changes.Alarms = s.alarms.list
			return s.changes, cmp.Or(s.failure, err)
		})
		if done || err != nil {
			return err
		}
		time.Sleep(pollInterval) // another replica is sweeping
	}
}

func (s *sweep) fetchAll(ids []state.Thread) []*thread {
	loaded := make([]*thread, len(ids))
	for i, id := range ids {
		loaded[i] = s.want(id)
	}
	s.failure = cmp.Or(s.failure, s.load(s.ctx))
	return loaded
}

// editAll is edit for every thread of the state that is chosen, some at a time.
func (e *Engine) editAll(ctx context.Context, chosen func(state.Thread) bool, change func(*sweep, []*thread) error) error {
	var ids []state.Thread
	for after, more := notes, true; more; {
		page, err := e.store.Threads(ctx, after, sweepLimit)
		if err != nil {
			return err
		}
		for _, after = range page {
			if chosen(after) {
				ids = append(ids, after)
			}
		}
		if more = len(page) == sweepLimit; len(ids) >= sweepLimit/2 || !more && len(ids) > 0 {
			if err := e.edit(ctx, ids, change); err != nil {
				return err
			}
			ids = nil
		}
	}
	return nil
}

// readNotes returns the notes of one kind.
func (e *Engine) readNotes(ctx context.Context, kind byte) (found []state.Row, err error) {
	err = e.edit(ctx, nil, func(s *sweep, _ []*thread) error {
		rows, err := s.reader.Load(ctx, []state.Thread{notes})
		if err != nil {
			return err
		}
		for _, row := range rows[0] {
			if row.Slot[0] == kind {
				found = append(found, state.Row{Slot: row.Slot, Value: slices.Clone(row.Value)})
			}
		}
		return nil
	})
	return found, err
}

func (e *Engine) deleteRows(ctx context.Context, rows []state.Row) error {
	return e.edit(ctx, nil, func(s *sweep, _ []*thread) error {
		s.changes.Delete = rows
		return nil
	})
}

func isContext(id state.Thread) bool { return id == contextOf(id) }

// dropRows deletes a thread's rows of one kind.
func (s *sweep) dropRows(t *thread, kind byte) {
	for _, row := range t.rows {
		if row.Slot[0] == kind {
			s.changes.Delete = append(s.changes.Delete, row)
		}
	}
}
