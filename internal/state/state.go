// Package state says what the processor needs from durable state: rows grouped
// in threads, alarms that say when to look at a thread, and an outbox.
//
// A store does not interpret values. Writers only add rows and alarms, without
// reading, so requests never wait for each other or for a sweep. A row and its
// alarm are written together and a sweep removes only the alarms it was given,
// so a row that one sweep misses is always seen by a later one.
package state

import (
	"context"
	"time"
)

// Execution is the hash of an organization and an execution id.
type Execution [16]byte

// Thread names a group of rows that are read together.
type Thread struct {
	Execution Execution
	ID        [12]byte
}

// Row is one value in a thread. Writing to a slot that is taken replaces it.
type Row struct {
	Thread Thread
	Slot   string // 1 to 64 bytes, not text
	Value  []byte
}

// Queue separates alarms, so that clearing old state never delays sealing.
type Queue uint8

// The queues, in the order in which a sweep serves them.
const (
	QueueSeal Queue = iota
	QueueExpire
)

// Alarm asks for threads to be looked at. Alarms with equal fields are still
// separate alarms.
type Alarm struct {
	Queue   Queue
	At      time.Time
	Threads []Thread
}

// Due selects the alarms of one sweep.
type Due struct {
	// Now selects the alarms set for this time or earlier.
	Now time.Time
	// Horizon selects QueueSeal alarms set for later than this. Only a clock
	// that has since been turned back can have set them.
	Horizon time.Time
	// Limit ends the selection of each queue, oldest first, once its alarms
	// name this many threads. An alarm is never split.
	Limit int
}

// Reader reads rows during a sweep. It sees every row that was written with or
// before the sweep's alarms. Values stay valid until the sweep ends.
type Reader interface {
	// Load returns the rows of each thread, in slot order. Most threads asked
	// for are empty, and most executions hold fewer than twenty rows; the cost
	// must not grow with the size of the few that hold very many.
	Load(ctx context.Context, threads []Thread) ([][]Row, error)
	// Threads lists up to limit threads of an execution that hold a row.
	Threads(ctx context.Context, execution Execution, limit int) ([]Thread, error)
}

// Changes is what a sweep decided. It takes effect whole or not at all.
type Changes struct {
	Delete []Row // Value is ignored; applied before Put
	Put    []Row
	Alarms []Alarm
	Outbox []Parcel
}

// Parcel is a batch of finished events on its way to the ledger.
type Parcel struct {
	Events  int
	Created time.Time
	// Body must not change while the parcel is in the outbox.
	Body []byte
}

// Backlog is the work that is late, and the work that is not due yet.
type Backlog struct {
	Overdue int       // threads named by QueueSeal alarms that are due
	Waiting int       // threads named by QueueSeal alarms that are not
	Outbox  int       // events in the outbox
	Oldest  time.Time // of the due QueueSeal alarms and the parcels; zero if there are none
}

// Store is safe for concurrent use. After an error, a call may or may not have
// taken effect, and the store recovers by itself once the cause is gone.
type Store interface {
	// Keep writes rows and alarms atomically and returns once they would
	// survive a power cut. Concurrent calls share a sync.
	Keep(ctx context.Context, rows []Row, alarms []Alarm) error

	// Sweep gives the due alarms to decide, then removes them and applies its
	// changes atomically. Parcels are durable before Deliver can return them.
	// One sweep runs at a time among all users of the state. Sweep reports
	// false, without calling decide, if nothing is due or another sweep runs.
	Sweep(ctx context.Context, due Due, decide func([]Alarm, Reader) (Changes, error)) (bool, error)

	// Deliver gives the oldest parcel that nobody else is delivering to send,
	// and removes it if send returns nil. It reports whether there was one.
	// After a crash a removed parcel may be delivered again. One that is damaged
	// comes with no Body.
	Deliver(ctx context.Context, send func(Parcel) error) (bool, error)

	// Threads lists, in order, up to limit threads that hold a row and come after a given one.
	Threads(ctx context.Context, after Thread, limit int) ([]Thread, error)

	// Scrub rewrites the store's files without what was deleted. It may hold up other calls.
	Scrub(ctx context.Context) error

	// Backlog is called about once a second and must stay cheap with millions
	// of alarms.
	Backlog(ctx context.Context, now time.Time) (Backlog, error)

	// Close may be called once, after all other calls have returned.
	Close() error
}
