// Package engine decides when facts become events. It keeps facts before they
// are acknowledged, assembles an action once it is whole and quiet or has waited
// long enough, fixes the event in the outbox, and offers it to the ledger until
// the ledger confirms. All that it must remember is in a state.Store.
package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"go.uber.org/zap"

	"github.com/spanseal/spanseal/internal/assemble"
	"github.com/spanseal/spanseal/internal/delivery"
	"github.com/spanseal/spanseal/internal/state"
)

const (
	// sweepLimit is about how many actions one sweep holds in memory.
	sweepLimit = 1024
	// maxBatchBytes ends a sweep's sealing early, where events are large.
	maxBatchBytes = 8 << 20
	// clockSlack is how far in the future an arrival may lie before the clock
	// is taken to have been turned back.
	clockSlack = time.Minute

	pollInterval    = 50 * time.Millisecond
	backlogInterval = 500 * time.Millisecond
	maxHold         = 2 * time.Second // well within an SDK's 10 s
	maxGather       = 250 * time.Millisecond
	maxRetryDelay   = 2 * time.Second
)

// ErrBacklog is why requests are refused while evidence is not reaching the ledger.
var ErrBacklog = errors.New("too much evidence is waiting for the ledger")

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
}

// Engine takes facts from any number of goroutines. Step and Run belong to one.
type Engine struct {
	settings Settings
	store    state.Store
	started  time.Time
	gaps     gaps
	backlog  atomic.Pointer[state.Backlog]
	draining atomic.Bool // Run's latest step did work
	recent   recent

	// These belong to the goroutine that steps.
	sessions sessionCache
	pending  pendingBatch  // of the latest sweep, which then need not be decoded
	behind   bool          // the latest step may have left work that is due
	pause    time.Duration // what the ledger asked for with the latest batch
	erasures erasures
	// resumed says that the ledger is known to hold what the state remembers, up to the event confirmed.
	resumed, batchLost bool
	confirmed          [16]byte
}

// New returns an Engine that works on store.
func New(settings Settings, store state.Store) *Engine {
	settings.Logger = cmp.Or(settings.Logger, zap.NewNop())
	e := &Engine{settings: settings, store: store, started: settings.Now()}
	e.backlog.Store(&state.Backlog{})
	return e
}

// Backlog returns the backlog as last measured.
func (e *Engine) Backlog() state.Backlog { return *e.backlog.Load() }

// MeasureBacklog updates the figure by which requests are admitted.
func (e *Engine) MeasureBacklog(ctx context.Context) error {
	backlog, err := e.store.Backlog(ctx, e.settings.Now())
	if err == nil {
		e.backlog.Store(&backlog)
	}
	// Other replicas are refusing too, even if no request comes to this one.
	if err != nil || e.overloaded() {
		e.gaps.begin(e.settings.Now())
	}
	return err
}

func (e *Engine) overloaded() bool {
	backlog := e.backlog.Load()
	return backlog.Overdue+backlog.Outbox > e.settings.MaxBacklog
}

// Step delivers one batch or, if the outbox is empty, makes one sweep and
// delivers its batch. It reports whether there was work. Nothing new is assembled while the ledger
// fails, so the outbox stays small and in order.
func (e *Engine) Step(ctx context.Context) (worked bool, err error) {
	if !e.resumed {
		if err := e.resume(ctx); err != nil {
			return false, fmt.Errorf("comparing the state with the ledger: %w", err)
		}
		e.resumed = true
	}
	deliver := func(p state.Batch) error { return e.deliver(ctx, p) }
	if worked, err = e.store.Deliver(ctx, deliver); worked || err != nil {
		e.behind = true
		return worked, err
	}
	if err := e.followErasures(ctx); err != nil {
		return false, fmt.Errorf("following the ledger's erasures: %w", err)
	}
	e.behind = false
	now := e.settings.Now()
	due := state.Due{Now: now, Horizon: now.Add(e.settings.Settle + e.settings.MaxWait + 2*clockSlack), Limit: sweepLimit}
	worked, err = e.store.Sweep(ctx, due, func(timers []state.Timer, reader state.Reader) (state.Changes, error) {
		return (&sweep{Engine: e, reader: reader, now: now}).run(ctx, timers)
	})
	if err != nil {
		e.recent.forget()
		return worked, fmt.Errorf("sealing actions: %w", err)
	}
	if !e.overloaded() {
		e.gaps.end(now)
	}
	if worked && len(e.pending.events) > 0 {
		_, err = e.store.Deliver(ctx, deliver)
	}
	return worked, err
}

func (e *Engine) deliver(ctx context.Context, stored state.Batch) error {
	batch, err := e.pending.batch(stored)
	if err != nil || len(batch.Events) == 0 {
		e.resumed, e.batchLost = false, true
		return nil //nolint:nilerr // the batch goes, and the next step seals its events again
	}
	if err := e.settings.Ledger.Store(ctx, batch); err != nil {
		return fmt.Errorf("writing %d events: %w", len(batch.Events), err)
	}
	e.pause, e.confirmed = batch.Pause, parseID(batch.Events[len(batch.Events)-1].EventID)
	e.erasures.notice(batch.Events)
	return nil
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
		case e.behind:
			delay = 0
		case worked: // A step costs several syncs however small it is.
			delay = max(e.pause, min(e.settings.Settle/4, maxGather))
		default:
			delay = pollInterval
		}
		if ctx.Err() == nil {
			report(err)
		}
	}
}
