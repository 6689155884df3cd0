package pebble

import (
	"bytes"
	"encoding/binary"
	"errors"
	"slices"

	"github.com/cockroachdb/pebble/v2"

	"github.com/spanseal/spanseal/internal/state"
)

// The first byte of a key says what it is. Numbers are big-endian.
const (
	kindFirst, kindLast = 0x00, 0xff // alone, with no value; see Scrub

	kindTimer     = 'a' // plus the queue, then time (8) and serial (8); the value is the partitions
	kindLastBatch = 'p' // alone; the value is the number (8) of the last batch committed
	kindRow       = 'r' // then execution (16), partition id (12) and slot; the value is the row's

	executionKeySize = 1 + len(state.Execution{})
	partitionKeySize = 1 + state.PartitionSize
)

// comparer orders keys by their bytes, and has the bloom filters hold executions.
var comparer = func() *pebble.Comparer {
	c := *pebble.DefaultComparer
	c.Name = "spanseal.state.1"
	c.Split = func(key []byte) int { return min(len(key), executionKeySize) }
	return &c
}()

type timerKey [17]byte

func newTimerKey(queue state.Queue, at int64, serial uint64) (key timerKey) {
	key[0] = kindTimer + byte(queue)
	binary.BigEndian.PutUint64(key[1:], uint64(at))
	binary.BigEndian.PutUint64(key[9:], serial)
	return key
}

func (k timerKey) at() int64 { return int64(binary.BigEndian.Uint64(k[1:])) }

func appendPartitionKey(key []byte, partition state.Partition) []byte {
	return state.AppendPartitions(append(key, kindRow), partition)
}

func putRows(batch *pebble.Batch, rows []state.Row) {
	key := make([]byte, 0, partitionKeySize+64)
	for _, i := range inOrder(len(rows), func(i int) *state.Partition { return &rows[i].Partition }) {
		row := &rows[i]
		_ = batch.Set(append(appendPartitionKey(key, row.Partition), row.Slot...), row.Value, nil) // only an indexed batch can fail
	}
}

func deleteRows(batch *pebble.Batch, rows []state.Row) {
	key := make([]byte, 0, partitionKeySize+64)
	for _, i := range inOrder(len(rows), func(i int) *state.Partition { return &rows[i].Partition }) {
		_ = batch.Delete(append(appendPartitionKey(key, rows[i].Partition), rows[i].Slot...), nil)
	}
}

// inOrder returns the indexes below n, stably sorted by the start of their
// partition's execution. Pebble inserts and seeks much faster in ascending order.
func inOrder(n int, partition func(int) *state.Partition) []uint64 {
	order := make([]uint64, n)
	for i := range order {
		order[i] = uint64(binary.BigEndian.Uint32(partition(i).Execution[:]))<<32 | uint64(i)
	}
	slices.Sort(order)
	for i := range order {
		order[i] &= 1<<32 - 1
	}
	return order
}

func putLastBatch(batch *pebble.Batch, number uint64) {
	_ = batch.Set([]byte{kindLastBatch}, binary.BigEndian.AppendUint64(nil, number), nil)
}

func lastBatch(db *pebble.DB) (uint64, error) {
	value, closer, err := db.Get([]byte{kindLastBatch})
	if errors.Is(err, pebble.ErrNotFound) {
		return 0, nil
	}
	if err != nil {
		return 0, err
	}
	defer closer.Close()
	return binary.BigEndian.Uint64(value), nil
}

// pastSlots sorts after every slot.
var pastSlots = bytes.Repeat([]byte{0xff}, 65)
