package engine

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/spanseal/spanseal/internal/state"
)

const (
	// readBytes is about how much of the log one step reads.
	readBytes = 4 << 20
	// upkeepInterval is the time between two calls of Lease.Expire.
	upkeepInterval = int64(time.Second)
)

// worker is all that the engine has in memory under one lease. After an error
// of the store it is dropped, and the next starts from what was committed.
type worker struct {
	*Engine
	lease       state.Lease
	checkpoints map[int]*checkpoint // of the leased shards
	memory
	sessions map[state.Key]*session
	// resting has the rows of large groups, and when they may be read again.
	resting  map[state.Key]int64
	passRows int

	// wall is the time of the step. now is the time up to which the log has been read,
	// by which rows are due: a span that waits in the log is not missing.
	wall, now int64
	// unread says that the log or the timers have more, and behind that rows may be due.
	unread, behind bool
	upkept         int64
	// undelivered says that the outbox may have a batch.
	undelivered bool
	confirmed   eventID
	repair      repair
	erasures    erasures

	// These are for the next commit.
	rows    []state.Row
	values  []byte // of rows
	links   []state.Link
	entries entries
	wakes   []wake
	batch   batch
	losses  int64
	// wakesSince is when the cause of wakes was due. Their timers hold expiry back to
	// it, since after a long stop the rows would otherwise go before they are looked at.
	wakesSince int64

	// loaded has the rows of the pass in hand, the latest of them in space.
	loaded  map[state.Key]*row
	space   []row
	keys    keyer
	sources sourceWriter
	scratch []byte
}

func (e *Engine) newWorker(ctx context.Context) (*worker, error) {
	lease, err := e.store.Lease(ctx)
	if err != nil {
		return nil, err
	}
	w := &worker{
		Engine: e, lease: lease, checkpoints: map[int]*checkpoint{}, passRows: passRows, undelivered: true, wakesSince: never,
		memory: memory{open: map[state.Key]*open{}},
		loaded: map[state.Key]*row{}, sessions: map[state.Key]*session{}, resting: map[state.Key]int64{}, entries: make(entries, e.shards),
	}
	for shard, value := range lease.Checkpoints() {
		w.checkpoints[shard] = decodeCheckpoint(value)
	}
	w.batch.reset()
	return w, nil
}

func (w *worker) owns(key state.Key) bool {
	return w.shards == 1 || w.checkpoints[key.Shard(w.shards)] != nil
}

// ledgerError is a failure of the ledger, after which the worker can go on.
type ledgerError struct{ error }

func (e ledgerError) Unwrap() error { return e.error }

// step does the most urgent piece of work, and reports whether there was any.
// Nothing is read or assembled while the ledger fails, so the outbox stays small and in order.
func (w *worker) step(ctx context.Context) (worked bool, err error) {
	w.wall = w.settings.Now().UnixNano()
	if err := w.checkLedger(ctx); err != nil {
		return false, ledgerError{fmt.Errorf("comparing the state with the ledger: %w", err)}
	}
	if w.repair.running {
		return true, w.repairSome(ctx)
	}
	if w.undelivered {
		if worked, err = w.deliver(ctx); worked || err != nil {
			return worked, err
		}
	}
	if err := w.askForErasures(ctx); err != nil {
		return false, ledgerError{fmt.Errorf("following the ledger's erasures: %w", err)}
	}
	if worked = w.behind; !w.behind {
		if worked, err = w.takeUp(ctx); err != nil || w.repair.running || len(w.repair.expected) > 0 {
			return true, err
		}
	}
	passed := true
	switch x := &w.erasures; {
	case len(x.keys) > 0:
		err = w.eraseSome(ctx)
	case len(x.actions) > 0:
		err = w.findErased(ctx)
	default:
		passed, err = w.look(ctx)
	}
	if err != nil {
		return true, fmt.Errorf("sealing actions: %w", err)
	}
	worked = worked || passed
	w.behind = len(w.erasures.keys)+len(w.erasures.actions) > 0 || w.spilling > 0 || w.queue.anyDue(w.now)
	if err := w.commit(ctx); err != nil {
		return worked, fmt.Errorf("sealing actions: %w", err)
	}
	if w.undelivered {
		if _, err := w.deliver(ctx); err != nil {
			return worked, err
		}
	}
	if max(w.wall-w.upkept, w.upkept-w.wall) >= upkeepInterval {
		err = w.upkeep(ctx)
	}
	return worked || w.behind, err
}

// takeUp takes the next part of the log and of the timers into memory.
func (w *worker) takeUp(ctx context.Context) (worked bool, err error) {
	read, unread, err := w.lease.Read(ctx, readBytes)
	if err != nil {
		return false, err
	}
	w.now = w.wall
	for _, entry := range read {
		arrived := entry.Arrived.UnixNano()
		if !w.ingest(w.hold(&held{arrived: arrived}), entry.Data) {
			w.settings.Logger.Error("An entry of the state's log is damaged. Its loss is recorded with the finding evidence_lost.")
			w.losses++
		} else if unread {
			w.now = min(w.wall, arrived)
		}
	}
	before := len(w.held)
	moreTimers, err := w.fireTimers(ctx)
	w.unread = unread || moreTimers
	w.markSpill(w.now, w.settings.MemoryBudget)
	return len(read) > 0 || len(w.held) > before, err
}

// commit makes durable all that has been decided since the last.
func (w *worker) commit(ctx context.Context) error {
	w.sealLosses()
	w.unread = w.unread || len(w.wakes) > 0
	for i := range w.wakes {
		w.wakes[i].at = min(w.wakes[i].at, w.wakesSince)
	}
	w.wakesSince = never
	w.addTimers(append(w.wakes, w.spill()...))
	changes := state.Changes{
		Rows: w.rows, Links: w.links, Entries: w.entries.take(time.Unix(0, w.wall)),
		Checkpoints: map[int][]byte{}, Batch: w.batch.pack(w.wall),
	}
	for _, h := range w.release() {
		if h.timer == nil {
			changes.Done++
		} else {
			c := w.checkpoints[h.timer.key.Shard(w.shards)]
			c.timers = slices.DeleteFunc(c.timers, func(t *timer) bool { return t == h.timer })
		}
	}
	for shard, c := range w.checkpoints {
		if value := c.encode(); string(value) != c.saved {
			changes.Checkpoints[shard], c.saved = value, string(value)
		}
	}
	if changes.Done+len(changes.Rows)+len(changes.Links)+len(changes.Entries)+len(changes.Checkpoints) == 0 && changes.Batch == nil {
		return nil
	}
	err := w.lease.Commit(ctx, &changes)
	if changes.Batch != nil {
		w.undelivered, w.outbox = true, Backlog{Outbox: changes.Batch.Events, Oldest: changes.Batch.Created}
	}
	if clear(w.rows); cap(w.values) > 2*maxBatchBytes {
		w.values = nil
	}
	w.rows, w.values, w.links, w.wakes = w.rows[:0], w.values[:0], w.links[:0], nil
	w.trimSessions()
	return err
}

var errBatchLost = errors.New("a batch in the outbox cannot be read")

// deliver offers the oldest batch to the ledger, and reports whether there was one.
func (w *worker) deliver(ctx context.Context) (bool, error) {
	own := false
	found, err := w.lease.Deliver(ctx, func(stored state.Batch) error {
		w.outbox = Backlog{Outbox: stored.Events, Oldest: stored.Created}
		events := w.batch.unpack(stored.Body)
		if events == nil {
			return errBatchLost
		}
		if err := w.settings.Ledger.Store(ctx, events); err != nil {
			return ledgerError{fmt.Errorf("writing %d events: %w", len(events.Events), err)}
		}
		w.pause, w.confirmed = events.Pause, parseID(events.Events[len(events.Events)-1].EventID)
		w.erasures.notice(events.Events)
		own = len(w.batch.events) > 0 && &events.Events[0] == &w.batch.events[0]
		return nil
	})
	if errors.Is(err, errBatchLost) {
		w.startRepair()
		return true, nil
	} else if err != nil {
		return found, err
	}
	if w.outbox = (Backlog{}); own || !found {
		w.undelivered = false
		w.batch.reset()
	}
	return found, nil
}

// upkeep notes what the ledger has confirmed, and lets the store drop what has expired.
func (w *worker) upkeep(ctx context.Context) error {
	w.upkept = w.wall
	maps.DeleteFunc(w.resting, func(_ state.Key, until int64) bool { return until <= w.now || until > w.now+int64(clockSlack) })
	// What is still to be looked at must find the rows that were there when it came.
	horizon := w.now
	for _, h := range w.held {
		horizon = min(horizon, h.arrived)
	}
	for _, c := range w.checkpoints {
		for _, t := range c.timers {
			horizon = min(horizon, t.at)
		}
		if w.confirmed != (eventID{}) {
			c.confirmed = w.confirmed
		}
	}
	if !w.undelivered {
		if err := w.commit(ctx); err != nil {
			return err
		}
	}
	w.undelivered = true // another replica may have left a batch
	return w.lease.Expire(ctx, time.Unix(0, horizon))
}

// backlog returns what waits in memory and in timers.
func (w *worker) backlog() Backlog {
	b := w.outbox
	b.Overdue, b.Waiting = w.queue.overdue(0, w.wall), len(w.open)
	if b.Overdue > 0 {
		b.Oldest = earlier(b.Oldest, time.Unix(0, w.queue[0].due))
	}
	for _, c := range w.checkpoints {
		for _, t := range c.timers {
			if !t.fired {
				b.Waiting += t.wakes
			}
		}
	}
	return b
}

// earlier takes the zero time for none.
func earlier(a, b time.Time) time.Time {
	if a.IsZero() || !b.IsZero() && b.Before(a) {
		return b
	}
	return a
}
