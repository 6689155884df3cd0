package pebble

import (
	"context"
	"fmt"

	"github.com/cockroachdb/pebble/v2"

	"github.com/spanseal/spanseal/internal/state"
)

const (
	// An execution up to these sizes is read whole, once a sweep. A larger one is read by partition.
	smallRows  = 32
	smallBytes = 32 << 10

	chunkBytes = 64 << 10
	chunkRows  = 512
)

// reader is a state.Reader over the database as it was when the reader was made.
type reader struct {
	whole      *pebble.Iterator // seeks executions, through the bloom filters
	part       *pebble.Iterator // is given the bounds of one partition at a time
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

// close drops the iterators' errors, which Load and Partitions have returned.
func (r *reader) close() {
	_ = r.whole.Close()
	_ = r.part.Close()
}

func (r *reader) Load(ctx context.Context, partitions []state.Partition) ([][]state.Row, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if r.executions == nil {
		r.executions = make(map[state.Execution]execution, len(partitions))
	}
	loaded := make([][]state.Row, len(partitions))
	for _, i := range inOrder(len(partitions), func(i int) *state.Partition { return &partitions[i] }) {
		partition := partitions[i]
		e, err := r.execution(partition.Execution)
		if err == nil && e.large {
			loaded[i], err = r.partition(partition)
		} else {
			loaded[i] = rowsOf(e.rows, partition)
		}
		if err != nil {
			return nil, fmt.Errorf("read state: %w", err)
		}
	}
	return loaded, nil
}

func (r *reader) Partitions(ctx context.Context, e state.Execution, limit int) ([]state.Partition, error) {
	var partitions []state.Partition
	r.key = append(append(r.key[:0], kindRow), e[:]...)
	for len(partitions) < limit && r.whole.SeekPrefixGE(r.key) {
		partitions = append(partitions, state.ParsePartition(r.whole.Key()[1:]))
		r.key = append(append(r.key[:0], r.whole.Key()[:partitionKeySize]...), pastSlots...)
	}
	if err := r.whole.Error(); err != nil {
		return nil, fmt.Errorf("read state: %w", err)
	}
	return partitions, ctx.Err()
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

// partition sets bounds, or the seek for an empty partition would walk over its neighbours' tombstones.
func (r *reader) partition(partition state.Partition) (rows []state.Row, err error) {
	r.key = append(appendPartitionKey(r.key[:0], partition), pastSlots...)
	r.part.SetBounds(r.key[:partitionKeySize], r.key)
	for ok := r.part.SeekPrefixGE(r.key[:partitionKeySize]); ok; ok = r.part.Next() {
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
	return state.Row{Partition: state.ParsePartition(key[1:]), Slot: string(key[partitionKeySize:]), Value: value}, err
}

// rowsOf returns the run of an execution's rows that belongs to a partition.
func rowsOf(rows []state.Row, partition state.Partition) []state.Row {
	for start := range rows {
		if rows[start].Partition.ID == partition.ID {
			end := start + 1
			for end < len(rows) && rows[end].Partition.ID == partition.ID {
				end++
			}
			return rows[start:end:end]
		}
	}
	return nil
}
