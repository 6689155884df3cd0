package postgres

import (
	"bytes"
	"context"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/spanseal/spanseal/internal/state"
)

const (
	// putSQL also locks the rows that it leaves as they are, those given a NULL among them.
	putSQL = `INSERT INTO spanseal_rows AS old (thread, slot, value)
		SELECT unnest($1::bytea[]), unnest($2::bytea[]), unnest($3::bytea[])
		ON CONFLICT (thread, slot) DO UPDATE SET value = excluded.value WHERE old.value <> excluded.value`

	// deleteSQL is no join, which the planner could turn inside out while the table is small.
	deleteSQL = `DELETE FROM spanseal_rows WHERE ctid = ANY (ARRAY(
		SELECT (SELECT ctid FROM spanseal_rows WHERE thread = gone.thread AND slot = gone.slot)
		FROM (SELECT unnest($1::bytea[]) AS thread, unnest($2::bytea[]) AS slot) gone))`

	loadSQL = `SELECT thread, slot, value FROM spanseal_rows WHERE thread = ANY ($1::bytea[]) ORDER BY thread, slot`

	partitionsSQL = `SELECT DISTINCT thread FROM spanseal_rows WHERE thread BETWEEN $1 AND $1::bytea || $2::bytea ORDER BY thread LIMIT $3`

	surveySQL = `SELECT thread FROM unnest($1::bytea[]) execution, LATERAL (
		SELECT thread FROM spanseal_rows WHERE thread BETWEEN execution AND execution || $2::bytea ORDER BY thread LIMIT $3) first`

	// surveyRows is the number of rows from which an execution is listed by itself.
	surveyRows = 64
)

var lastID = bytes.Repeat([]byte{0xff}, len(state.Partition{}.ID))

// queueRows deletes and puts rows. Every transaction locks all its rows in one
// pass and in one order, so no two can deadlock.
func queueRows(batch *pgx.Batch, deletes, puts []state.Row) {
	type change struct {
		key   []byte // the partition, then the slot
		value []byte // nil to delete
		order int
	}
	changes := make([]change, 0, len(deletes)+len(puts))
	keys := make([]byte, 0, cap(changes)*2*state.PartitionSize)
	add := func(row *state.Row, value []byte) {
		start := len(keys)
		keys = append(state.AppendPartitions(keys, row.Partition), row.Slot...)
		changes = append(changes, change{keys[start:], value, len(changes)})
	}
	for i := range deletes {
		add(&deletes[i], nil)
	}
	for i := range puts {
		if row := &puts[i]; row.Value == nil {
			add(row, []byte{})
		} else {
			add(row, row.Value)
		}
	}
	// Of the changes to one slot, the last counts.
	slices.SortFunc(changes, func(a, b change) int {
		if c := bytes.Compare(a.key, b.key); c != 0 {
			return c
		}
		return b.order - a.order
	})
	changes = slices.CompactFunc(changes, func(a, b change) bool { return bytes.Equal(a.key, b.key) })

	partitions, slots, values := make([][]byte, len(changes)), make([][]byte, len(changes)), make([][]byte, len(changes))
	var gonePartitions, goneSlots [][]byte
	for i, c := range changes {
		partitions[i], slots[i], values[i] = c.key[:state.PartitionSize], c.key[state.PartitionSize:], c.value
		if c.value == nil {
			gonePartitions, goneSlots = append(gonePartitions, partitions[i]), append(goneSlots, slots[i])
		}
	}
	if len(partitions) > 0 {
		batch.Queue(putSQL, partitions, slots, values)
	}
	if len(gonePartitions) > 0 {
		batch.Queue(deleteSQL, gonePartitions, goneSlots)
	}
}

// reader is the state.Reader of one sweep.
type reader struct {
	store *Store
	tx    *session
	// listed has the partition of each row of the executions surveyed, up to
	// surveyRows, and nil for those that Load has met since.
	listed map[state.Execution][]state.Partition
}

// Load implements state.Reader.
func (r *reader) Load(ctx context.Context, partitions []state.Partition) ([][]state.Row, error) {
	if r.listed == nil {
		r.listed = make(map[state.Execution][]state.Partition, len(partitions))
	}
	var all []state.Row
	batch := &pgx.Batch{}
	names := slices.Collect(slices.Chunk(state.AppendPartitions(nil, partitions...), state.PartitionSize))
	var partition, slot, value []byte
	forEachRow(batch.Queue(loadSQL, names), []any{&partition, &slot, &value}, func() {
		all = append(all, state.Row{Partition: state.ParsePartition(partition), Slot: string(slot), Value: value})
	})
	if err := r.tx.send(ctx, batch); err != nil {
		return nil, r.store.describe(err)
	}
	loaded := make([][]state.Row, len(partitions))
	for i, t := range partitions {
		start, found := slices.BinarySearchFunc(all, t, func(row state.Row, t state.Partition) int { return row.Partition.Compare(t) })
		if !found {
			continue
		}
		end := start + 1
		for end < len(all) && all[end].Partition == t {
			end++
		}
		loaded[i] = all[start:end:end]
		if _, known := r.listed[t.Execution]; !known {
			r.listed[t.Execution] = nil
		}
	}
	return loaded, nil
}

// Partitions implements state.Reader. A sweep that asks about one execution tends
// to ask about all that it has loaded, so those are listed in one round trip.
func (r *reader) Partitions(ctx context.Context, execution state.Execution, limit int) ([]state.Partition, error) {
	if rows, met := r.listed[execution]; met && rows == nil {
		if err := r.survey(ctx); err != nil {
			return nil, r.store.describe(err)
		}
	}
	rows := r.listed[execution]
	partitions := slices.Compact(slices.Clone(rows))
	if rows != nil && (len(rows) < surveyRows || len(partitions) >= limit) {
		return partitions[:min(limit, len(partitions))], nil
	}
	partitions = nil
	batch := &pgx.Batch{}
	var partition []byte
	forEachRow(batch.Queue(partitionsSQL, execution[:], lastID, limit), []any{&partition}, func() {
		partitions = append(partitions, state.ParsePartition(partition))
	})
	err := r.tx.send(ctx, batch)
	return partitions, r.store.describe(err)
}

func (r *reader) survey(ctx context.Context) error {
	var executions [][]byte
	for execution, rows := range r.listed {
		if rows == nil {
			executions = append(executions, execution[:])
		}
	}
	batch := &pgx.Batch{}
	var partition []byte
	forEachRow(batch.Queue(surveySQL, executions, lastID, surveyRows), []any{&partition}, func() {
		t := state.ParsePartition(partition)
		r.listed[t.Execution] = append(r.listed[t.Execution], t)
	})
	return r.tx.send(ctx, batch)
}
