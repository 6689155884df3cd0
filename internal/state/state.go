// Package state says what the processor needs from durable state: rows grouped
// in partitions, timers that say when to look at a partition, and an outbox.
//
// A store does not interpret values. Writers only add rows and timers, without
// reading, so requests never wait for each other or for a sweep. A row and its
// timer are written together and a sweep removes only the timers it was given,
// so a row that one sweep misses is always seen by a later one.
package state

import (
	"context"
	"time"
)

// Execution is the hash of an organization and an execution id.
type Execution [16]byte

// Partition names a group of rows that are read together.
type Partition struct {
	Execution Execution
	ID        [12]byte
}

// Row is one value in a partition. Writing to a slot that is taken replaces it.
type Row struct {
	Partition Partition
	Slot      string // 1 to 64 bytes, not text
	Value     []byte
}

// Queue separates timers, so that clearing old state never delays sealing.
type Queue uint8

// The queues, in the order in which a sweep serves them.
const (
	QueueSeal Queue = iota
	QueueExpire
)

// Timer asks for partitions to be looked at. Timers with equal fields are still
// separate timers.
type Timer struct {
	Queue      Queue
	At         time.Time
	Partitions []Partition
}

// Due selects the timers of one sweep.
type Due struct {
	// Now selects the timers set for this time or earlier.
	Now time.Time
	// Horizon selects QueueSeal timers set for later than this. Only a clock
	// that has since been turned back can have set them.
	Horizon time.Time
	// Limit ends the selection of each queue, oldest first, once its timers
	// name this many partitions. A timer is never split.
	Limit int
}

// Reader reads rows during a sweep. It sees every row that was written with or
// before the sweep's timers. Values stay valid until the sweep ends.
type Reader interface {
	// Load returns the rows of each partition, in slot order. Most partitions asked
	// for are empty, and most executions hold fewer than twenty rows; the cost
	// must not grow with the size of the few that hold very many.
	Load(ctx context.Context, partitions []Partition) ([][]Row, error)
	// Partitions lists up to limit partitions of an execution that hold a row.
	Partitions(ctx context.Context, execution Execution, limit int) ([]Partition, error)
}

// Changes is what a sweep decided. It takes effect whole or not at all.
type Changes struct {
	Delete []Row // Value is ignored; applied before Put
	Put    []Row
	Timers []Timer
	Outbox []Batch
}

// Batch is finished events on their way to the ledger.
type Batch struct {
	Events  int
	Created time.Time
	// Body must not change while the batch is in the outbox.
	Body []byte
}

// Backlog is the work that is late, and the work that is not due yet.
type Backlog struct {
	Overdue int       // partitions named by QueueSeal timers that are due
	Waiting int       // partitions named by QueueSeal timers that are not
	Outbox  int       // events in the outbox
	Oldest  time.Time // of the due QueueSeal timers and the batches; zero if there are none
}

// Store is safe for concurrent use. After an error, a call may or may not have
// taken effect, and the store recovers by itself once the cause is gone.
type Store interface {
	// Keep writes rows and timers atomically and returns once they would
	// survive a power cut. Concurrent calls share a sync.
	Keep(ctx context.Context, rows []Row, timers []Timer) error

	// Sweep gives the due timers to decide, then removes them and applies its
	// changes atomically. Batches are durable before Deliver can return them.
	// One sweep runs at a time among all users of the state. Sweep reports
	// false, without calling decide, if nothing is due or another sweep runs.
	Sweep(ctx context.Context, due Due, decide func([]Timer, Reader) (Changes, error)) (bool, error)

	// Deliver gives the oldest batch that nobody else is delivering to send,
	// and removes it if send returns nil. It reports whether there was one.
	// After a crash a removed batch may be delivered again. One that is damaged
	// comes with no Body.
	Deliver(ctx context.Context, send func(Batch) error) (bool, error)

	// Partitions lists, in order, up to limit partitions that hold a row and come after a given one.
	Partitions(ctx context.Context, after Partition, limit int) ([]Partition, error)

	// Scrub rewrites the store's files without what was deleted. It may hold up other calls.
	Scrub(ctx context.Context) error

	// Backlog is called about once a second and must stay cheap with millions
	// of timers.
	Backlog(ctx context.Context, now time.Time) (Backlog, error)

	// Close may be called once, after all other calls have returned.
	Close() error
}
