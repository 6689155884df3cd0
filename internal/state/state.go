// Package state says what the engine needs from durable storage:
//
//   - a log, to which any replica appends what it is about to acknowledge;
//   - rows and links, which hold what has left the log, until they expire;
//   - an outbox of finished events.
//
// All three are divided into shards. One replica at a time holds the lease on a
// shard: it alone reads the shard's log and writes its rows and links. A store
// does not interpret what it holds.
package state

import (
	"context"
	"errors"
	"time"
)

// MaxShards is a multiple of the number of shards of every store.
const MaxShards = 32

// Key names a row, and apart from that a set of links. Its first byte is below
// MaxShards, and the others are a hash.
type Key [16]byte

// Shard returns the key's shard in a store that has so many.
func (k Key) Shard(shards int) int { return int(k[0]) % shards }

// Entry is what one request, or one commit, adds to one shard's log.
type Entry struct {
	Shard   int
	Arrived time.Time
	// Facts is the entry's share of the backlog. It may be 0.
	Facts int
	Data  []byte
}

// Row is one value. It replaces any earlier row with its key.
type Row struct {
	Key Key
	// Expires is in Unix seconds, and never falls from one row of a key to the
	// next. It takes few distinct values, some dozens at a time, so it can name
	// the partition that holds the row.
	Expires int64
	// Value may be empty, which reads as no row.
	Value []byte
	// Purge has the earlier rows with this key destroyed, and not only replaced.
	Purge bool
}

// Link adds To to the set of links under Key. The same pair may be written
// again, and then lasts until the latest Expires, which is like that of a Row.
type Link struct {
	Key, To Key
	Expires int64
}

// Batch is finished events on their way to the ledger.
type Batch struct {
	Events  int
	Created time.Time
	Body    []byte
}

// Changes is one commit. Rows, links and checkpoints are all of leased shards.
type Changes struct {
	// Done is how many more entries need never be read again, counted in the
	// order in which this lease's Read returned them.
	Done int
	// Rows has a key at most once.
	Rows  []Row
	Links []Link
	// Entries are for any shard's log. No other lease reads one before it can
	// read Rows. If the commit fails, they may have been appended all the same.
	Entries []Entry
	// Checkpoints replaces those of some shards. Each is a few hundred bytes.
	Checkpoints map[int][]byte
	// Batch, if not nil, goes into the outbox.
	Batch *Batch
}

// Backlog is the evidence that no lease has taken up.
type Backlog struct {
	Facts  int
	Oldest time.Time // zero if there is none
}

// ErrLeaseEnded says that shards are moving between replicas. It is no failure.
var ErrLeaseEnded = errors.New("the lease on the state's shards has ended")

// Store is safe for concurrent use. After an error, a call may or may not have
// taken effect, and the store recovers by itself once the cause is gone. No
// method of a Store or a Lease keeps a slice that it is given, and the caller
// owns those that it gets.
type Store interface {
	// Shards never changes for one state.
	Shards() int

	// Append adds all of the entries to the log or none, and returns once they
	// would survive a power cut. Concurrent calls share a sync. It needs no lease.
	Append(ctx context.Context, entries []Entry) error

	// Backlog counts, in all shards, the entries that arrived before a time and
	// that no present lease has read. It is called twice a second, and may be a
	// second out of date.
	Backlog(ctx context.Context, before time.Time) (Backlog, error)

	// Lease takes this replica's share of the shards, which may be none. The
	// previous lease of this Store has been closed.
	Lease(ctx context.Context) (Lease, error)

	// Close may be called once, after the lease is closed and all calls have returned.
	Close() error
}

// Lease is the right to work on a fixed set of shards. It belongs to one
// goroutine. After any error but one from Deliver's send, its holder closes it,
// forgets all that it had in memory, and asks for another.
//
// A store that replicas share ends a lease, with ErrLeaseEnded, when the shares
// should change, and takes it from a holder that has made no call for long.
// Once a shard has another holder, the earlier one can commit nothing.
type Lease interface {
	// Checkpoints has a key for each leased shard, and the value that was last
	// committed for it, or nil.
	Checkpoints() map[int][]byte

	// Read returns entries of the leased shards that are not Done and that this
	// lease has not read, about in the order of their arrival. It stops once they
	// hold limit bytes. Unless it reports more, every entry whose Append returned
	// before this call began has now been read. An idle holder calls it twenty
	// times a second.
	Read(ctx context.Context, limit int) (entries []Entry, more bool, err error)

	// Rows returns the value of each key, in any shard, or nil. If the values hold
	// more than limit bytes it may return only the first few, but at least one.
	// Nearly all keys have no row, and about four are asked for with each action.
	Rows(ctx context.Context, keys []Key, limit int) ([][]byte, error)

	// Links returns the links under each key, in any shard: distinct, in any
	// order, and at most limit a key.
	Links(ctx context.Context, keys []Key, limit int) ([][]Key, error)

	// Keys lists in order up to limit keys of rows in the leased shards, beginning
	// after the given one. It serves repairs, and may be slow.
	Keys(ctx context.Context, after Key, limit int) ([]Key, error)

	// Commit applies the changes whole or not at all, and durably.
	Commit(ctx context.Context, changes *Changes) error

	// Deliver gives send the oldest batch that this lease committed or that an
	// ended lease left, and removes it if send returns nil. It reports whether
	// there was one. The body is valid only during send. After a crash a removed batch may be delivered again. A
	// delivery that fails does not count as a call that keeps the lease.
	Deliver(ctx context.Context, send func(Batch) error) (bool, error)

	// Await returns what search does, and keeps the lease meanwhile for far longer
	// than a holder may otherwise make no call. It does not after a search that failed.
	Await(search func() error) error

	// Expire says that the leased shards need no row or link that expires before
	// the horizon. Those that no shard needs any more go for good, whole
	// partitions at a time. It is called about once a second, also when idle, and
	// is the time to remove entries that are Done and rows that were purged:
	// within a minute, no copy of their content is left.
	Expire(ctx context.Context, horizon time.Time) error

	// Close gives up the shards.
	Close()
}
