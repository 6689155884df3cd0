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

	kindAlarm      = 'a' // plus the queue, then time (8) and serial (8); the value is the threads
	kindLastParcel = 'p' // alone; the value is the number (8) of the last parcel committed
	kindRow        = 'r' // then execution (16), thread id (12) and slot; the value is the row's

	executionKeySize = 1 + len(state.Execution{})
	threadKeySize    = 1 + state.ThreadSize
)

// comparer orders keys by their bytes, and has the bloom filters hold executions.
var comparer = func() *pebble.Comparer {
	c := *pebble.DefaultComparer
	c.Name = "spanseal.state.1"
	c.Split = func(key []byte) int { return min(len(key), executionKeySize) }
	return &c
}()

type alarmKey [17]byte

func newAlarmKey(queue state.Queue, at int64, serial uint64) (key alarmKey) {
	key[0] = kindAlarm + byte(queue)
	binary.BigEndian.PutUint64(key[1:], uint64(at))
	binary.BigEndian.PutUint64(key[9:], serial)
	return key
}

func (k alarmKey) at() int64 { return int64(binary.BigEndian.Uint64(k[1:])) }

func appendThreadKey(key []byte, thread state.Thread) []byte {
	return state.AppendThreads(append(key, kindRow), thread)
}

func putRows(batch *pebble.Batch, rows []state.Row) {
	key := make([]byte, 0, threadKeySize+64)
	for _, i := range inOrder(len(rows), func(i int) *state.Thread { return &rows[i].Thread }) {
		row := &rows[i]
		_ = batch.Set(append(appendThreadKey(key, row.Thread), row.Slot...), row.Value, nil) // only an indexed batch can fail
	}
}

func deleteRows(batch *pebble.Batch, rows []state.Row) {
	key := make([]byte, 0, threadKeySize+64)
	for _, i := range inOrder(len(rows), func(i int) *state.Thread { return &rows[i].Thread }) {
		_ = batch.Delete(append(appendThreadKey(key, rows[i].Thread), rows[i].Slot...), nil)
	}
}

// inOrder returns the indexes below n, stably sorted by the start of their
// thread's execution. Pebble inserts and seeks much faster in ascending order.
func inOrder(n int, thread func(int) *state.Thread) []uint64 {
	order := make([]uint64, n)
	for i := range order {
		order[i] = uint64(binary.BigEndian.Uint32(thread(i).Execution[:]))<<32 | uint64(i)
	}
	slices.Sort(order)
	for i := range order {
		order[i] &= 1<<32 - 1
	}
	return order
}

func putLastParcel(batch *pebble.Batch, number uint64) {
	_ = batch.Set([]byte{kindLastParcel}, binary.BigEndian.AppendUint64(nil, number), nil)
}

func lastParcel(db *pebble.DB) (uint64, error) {
	value, closer, err := db.Get([]byte{kindLastParcel})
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
