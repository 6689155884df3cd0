package engine

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/spanseal/spanseal/internal/state"
)

// notes is the partition of the engine's own rows. No timer names it.
var notes state.Partition

// The first byte of a slot in notes.
const (
	// noteReceipt: the last event that a ledger confirmed, and the last that was sealed.
	noteReceipt = 'r'
	// noteErased and an execution: the time before which its evidence was erased.
	// It stays until the store's files have been scrubbed.
	noteErased = 'e'
)

// edit runs a sweep that serves no timers: it loads the partitions, and commits
// what change decides.
func (e *Engine) edit(ctx context.Context, ids []state.Partition, change func(s *sweep, loaded []*partition) error) error {
	// A store sweeps only when something is due, and nothing else is due in 1970.
	due := state.Due{Now: time.Unix(0, 0), Limit: sweepLimit}
	timer := state.Timer{Queue: state.QueueExpire, At: due.Now, Partitions: []state.Partition{{ID: [12]byte{1}}}}
	for {
		if err := e.store.Keep(ctx, nil, []state.Timer{timer}); err != nil {
			return err
		}
		done, err := e.store.Sweep(ctx, due, func(_ []state.Timer, reader state.Reader) (state.Changes, error) {
			s := &sweep{Engine: e, ctx: ctx, reader: reader, now: e.settings.Now(), partitions: map[state.Partition]*partition{}}
			loaded := s.fetchAll(ids)
			if s.failure != nil {
				return state.Changes{}, s.failure
			}
			err := change(s, loaded)
			s.changes.Timers = s.timers.list
			return s.changes, cmp.Or(s.failure, err)
		})
		if done || err != nil {
			return err
		}
		time.Sleep(pollInterval) // another replica is sweeping
	}
}

func (s *sweep) fetchAll(ids []state.Partition) []*partition {
	loaded := make([]*partition, len(ids))
	for i, id := range ids {
		loaded[i] = s.want(id)
	}
	s.failure = cmp.Or(s.failure, s.load(s.ctx))
	return loaded
}

// editAll is edit for every partition of the state that is chosen, some at a time.
func (e *Engine) editAll(ctx context.Context, chosen func(state.Partition) bool, change func(*sweep, []*partition) error) error {
	var ids []state.Partition
	for after, more := notes, true; more; {
		page, err := e.store.Partitions(ctx, after, sweepLimit)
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
	err = e.edit(ctx, nil, func(s *sweep, _ []*partition) error {
		rows, err := s.reader.Load(ctx, []state.Partition{notes})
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
	return e.edit(ctx, nil, func(s *sweep, _ []*partition) error {
		s.changes.Delete = rows
		return nil
	})
}

func isContext(id state.Partition) bool { return id == contextOf(id) }

// dropRows deletes a partition's rows of one kind.
func (s *sweep) dropRows(t *partition, kind byte) {
	for _, row := range t.rows {
		if row.Slot[0] == kind {
			s.changes.Delete = append(s.changes.Delete, row)
		}
	}
}
