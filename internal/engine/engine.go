// Package engine decides when facts become events.
//
// A request's facts are appended to a log, and then acknowledged (intake.go).
// One goroutine reads the log and gathers the facts in memory, by the id that
// they belong to (memory.go). Once an action is whole and quiet, or has waited
// long enough, it is assembled (look.go, seal.go). One commit then puts its
// event into the outbox and its facts into a row, which is read again only for a
// late span, and expires with others of its time. Events are offered to the
// ledger until it confirms them.
//
// Replicas run the same engine on different shards. Where a link leads into
// another's shard, each side saves its rows, reads the other's, and wakes it
// through its log.
package engine

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"go.uber.org/zap"

	"github.com/spanseal/spanseal/internal/assemble"
	"github.com/spanseal/spanseal/internal/delivery"
	"github.com/spanseal/spanseal/internal/state"
)

const (
	// clockSlack is how far in the future an arrival may lie before the clock
	// is taken to have been turned back.
	clockSlack = time.Minute

	pollInterval    = 50 * time.Millisecond
	backlogInterval = 500 * time.Millisecond
	maxGather       = 250 * time.Millisecond
	maxRetryDelay   = 2 * time.Second
)

// Settings configure an Engine. The durations are those of audit_event.
type Settings struct {
	Settle, MaxWait              time.Duration
	LateWindow, UnresolvedWindow time.Duration
	MaxBacklog                   int
	Assemble                     assemble.Settings
	Now                          func() time.Time
	Ledger                       delivery.Ledger
	// Logger may be nil.
	Logger *zap.Logger
	// MemoryBudget is for tests to set.
	MemoryBudget int
}

// Backlog is the work that is late, and the work that is not due yet.
type Backlog struct {
	Overdue int       // facts that are due, in any shard, and not assembled yet
	Waiting int       // actions of this replica that are not sealed
	Outbox  int       // events that the ledger has not confirmed
	Oldest  time.Time // when the first of Overdue and Outbox was due; zero if there are none
}

// Engine takes facts from any number of goroutines. Step, Run, Behind and Close belong to one.
type Engine struct {
	settings Settings
	store    state.Store
	shards   int
	started  int64
	gaps     gaps
	intakes  sync.Pool
	requests requests
	// inLog is the backlog that no worker has read, and inHand that of this one.
	inLog, inHand atomic.Pointer[Backlog]
	draining      atomic.Bool // Run's latest step did work

	// These belong to the goroutine that steps.
	worker *worker // nil unless it has a lease
	outbox Backlog
	pause  time.Duration // what the ledger asked for with the latest batch
}

// New returns an Engine that works on store.
func New(settings Settings, store state.Store) *Engine {
	settings.Logger = cmp.Or(settings.Logger, zap.NewNop())
	settings.MemoryBudget = cmp.Or(settings.MemoryBudget, memoryBudget)
	e := &Engine{settings: settings, store: store, shards: store.Shards(), started: settings.Now().UnixNano()}
	e.inLog.Store(&Backlog{})
	e.inHand.Store(&Backlog{})
	e.intakes.New = func() any { return &intake{engine: e, entries: make(entries, e.shards)} }
	return e
}

// Backlog returns the backlog as last measured.
func (e *Engine) Backlog() Backlog {
	all, inLog := *e.inHand.Load(), e.inLog.Load()
	all.Overdue, all.Oldest = all.Overdue+inLog.Overdue, earlier(all.Oldest, inLog.Oldest)
	return all
}

// MeasureBacklog updates the figure by which requests are admitted.
func (e *Engine) MeasureBacklog(ctx context.Context) error {
	now := e.settings.Now()
	unread, err := e.store.Backlog(ctx, now.Add(1-e.settings.Settle))
	if err == nil && unread.Facts > 0 {
		e.inLog.Store(&Backlog{Overdue: unread.Facts, Oldest: unread.Oldest.Add(e.settings.Settle)})
	} else if err == nil {
		e.inLog.Store(&Backlog{})
	}
	// Other replicas are refusing too, even if no request comes to this one.
	if err != nil || e.overloaded() {
		e.gaps.begin(now)
	}
	return err
}

func (e *Engine) overloaded() bool {
	backlog := e.Backlog()
	return backlog.Overdue+backlog.Outbox > e.settings.MaxBacklog
}

// Step does one piece of work, and reports whether there was any.
func (e *Engine) Step(ctx context.Context) (worked bool, err error) {
	if e.worker == nil {
		if e.worker, err = e.newWorker(ctx); err != nil {
			return false, err
		}
	}
	w := e.worker
	worked, err = w.step(ctx)
	e.inHand.Store(new(w.backlog()))
	if _, ofLedger := errors.AsType[ledgerError](err); err != nil && !ofLedger {
		w.lease.Close()
		e.worker = nil
	}
	if errors.Is(err, state.ErrLeaseEnded) {
		return true, nil
	}
	if err == nil && !e.overloaded() {
		e.gaps.end(time.Unix(0, w.wall))
	}
	return worked, err
}

// Behind reports whether the latest step is known to have left work that is due.
func (e *Engine) Behind() bool {
	w := e.worker
	return w != nil && (w.behind || w.unread || w.repair.running || w.now == 0)
}

// Close gives up the lease. What is not sealed waits in the store.
func (e *Engine) Close(ctx context.Context) {
	if w := e.worker; w != nil {
		if w.now != 0 && !w.repair.running {
			_ = w.upkeep(ctx) // the next holder does it otherwise
		}
		w.lease.Close()
		e.worker = nil
	}
}

// Run steps until stop is closed, and tells report how each step went. Ending
// ctx also cuts short the step in hand.
func (e *Engine) Run(ctx context.Context, stop <-chan struct{}, report func(error)) {
	wait := func(d time.Duration) bool {
		select {
		case <-stop:
		case <-ctx.Done():
		case <-time.After(d):
			return true
		}
		return false
	}
	// The backlog is measured apart, as a step can hang on a ledger that does.
	var measuring sync.WaitGroup
	defer measuring.Wait()
	measuring.Go(func() {
		for ok := true; ok; ok = wait(backlogInterval) {
			_ = e.MeasureBacklog(ctx) // Step reports a store that fails
		}
	})
	for delay := time.Duration(0); wait(delay); {
		worked, err := e.Step(ctx)
		e.draining.Store(worked && err == nil)
		switch {
		case err != nil:
			delay = min(max(2*delay, pollInterval), maxRetryDelay)
		case e.Behind():
			delay = 0
		case worked: // A step costs several syncs however small it is.
			delay, e.pause = max(e.pause, min(e.settings.Settle/4, maxGather)), 0
		default:
			delay = pollInterval
		}
		if ctx.Err() == nil {
			report(err)
		}
	}
}
