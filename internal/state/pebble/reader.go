package pebble

import (
	"context"
	"fmt"

	"github.com/cockroachdb/pebble/v2"

	"github.com/spanseal/spanseal/internal/state"
)

const (
	// An execution up to these sizes is read whole, once a sweep. A larger one is read by thread.
	smallRows  = 32
	smallBytes = 32 << 10

	chunkBytes = 64 << 10
	chunkRows  = 512
)

// reader is a state.Reader over the database as it was when the reader was made.
type reader struct {
	whole      *pebble.Iterator // seeks executions, through the bloom filters
	part       *pebble.Iterator // is given the bounds of one thread at a time
	executions map[state.Execution]execution
	key        []byte
	// What is returned is cut from these chunks, to spare allocations.
	values []byte
	rows   []state.Row
}

type execution struct {
	rows  []state.Row
	large bool
}

func newReader(db *pebble.DB) (*reader, error) {
	whole, err := db.NewIter(&pebble.IterOptions{UseL6Filters: true})
	if err != nil {
		return nil, err
	}
	part, err := whole.Clone(pebble.CloneOptions{})
	if err != nil {
		_ = whole.Close()
		return nil, err
	}
	return &reader{whole: whole, part: part}, nil
}

// close drops the iterators' errors, which Load and Threads have returned.
func (r *reader) close() {
	_ = r.whole.Close()
	_ = r.part.Close()
}

func (r *reader) Load(ctx context.Context, threads []state.Thread) ([][]state.Row, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if r.executions == nil {
		r.executions = make(map[state.Execution]execution, len(threads))
	}
	loaded := make([][]state.Row, len(threads))
	for _, i := range inOrder(len(threads), func(i int) *state.Thread { return &threads[i] }) {
		thread := threads[i]
		e, err := r.execution(thread.Execution)
		if err == nil && e.large {
			loaded[i], err = r.thread(thread)
		} else {
			loaded[i] = rowsOf(e.rows, thread)
		}
		if err != nil {
			return nil, fmt.Errorf("read state: %w", err)
		}
	}
	return loaded, nil
}

func (r *reader) Threads(ctx context.Context, e state.Execution, limit int) ([]state.Thread, error) {
	var threads []state.Thread
	r.key = append(append(r.key[:0], kindRow), e[:]...)
	for len(threads) < limit && r.whole.SeekPrefixGE(r.key) {
		threads = append(threads, state.ParseThread(r.whole.Key()[1:]))
		r.key = append(append(r.key[:0], r.whole.Key()[:threadKeySize]...), pastSlots...)
	}
	if err := r.whole.Error(); err != nil {
		return nil, fmt.Errorf("read state: %w", err)
	}
	return threads, ctx.Err()
}

func (r *reader) execution(name state.Execution) (execution, error) {
	e, known := r.executions[name]
	if known {
		return e, nil
	}
	if cap(r.rows) <= smallRows {
		r.rows = make([]state.Row, 0, chunkRows)
	}
	r.key = append(append(r.key[:0], kindRow), name[:]...)
	rows, size := r.rows, 0
	for ok := r.whole.SeekPrefixGE(r.key); ok; ok = r.whole.Next() {
		if e.large = len(rows) == smallRows || size > smallBytes; e.large {
			break
		}
		row, err := r.row(r.whole)
		if err != nil {
			return e, err
		}
		rows, size = append(rows, row), size+len(row.Value)
	}
	if err := r.whole.Error(); err != nil {
		return e, err
	}
	if !e.large {
		e.rows, r.rows = rows, rows[len(rows):]
	}
	r.executions[name] = e
	return e, nil
}

// thread sets bounds, or the seek for an empty thread would walk over its neighbours' tombstones.
func (r *reader) thread(thread state.Thread) (rows []state.Row, err error) {
	r.key = append(appendThreadKey(r.key[:0], thread), pastSlots...)
	r.part.SetBounds(r.key[:threadKeySize], r.key)
	for ok := r.part.SeekPrefixGE(r.key[:threadKeySize]); ok; ok = r.part.Next() {
		row, err := r.row(r.part)
		if err != nil {
			return nil, err
		}
		rows = append(rows, row)
	}
	return rows, r.part.Error()
}

func (r *reader) row(it *pebble.Iterator) (state.Row, error) {
	value, err := it.ValueAndErr()
	if len(value) > len(r.values) {
		r.values = make([]byte, max(len(value), chunkBytes))
	}
	n := copy(r.values, value)
	value, r.values = r.values[:n:n], r.values[n:]
	key := it.Key()
	return state.Row{Thread: state.ParseThread(key[1:]), Slot: string(key[threadKeySize:]), Value: value}, err
}

// rowsOf returns the run of an execution's rows that belongs to a thread.
func rowsOf(rows []state.Row, thread state.Thread) []state.Row {
	for start := range rows {
		if rows[start].Thread.ID == thread.ID {
			end := start + 1
			for end < len(rows) && rows[end].Thread.ID == thread.ID {
				end++
			}
			return rows[start:end:end]
		}
	}
	return nil
}
