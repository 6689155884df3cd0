package auditledgerexporter

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"go.opentelemetry.io/collector/exporter"
	"go.uber.org/zap"

	"github.com/spanseal/spanseal/internal/blob"
	"github.com/spanseal/spanseal/internal/delivery"
	"github.com/spanseal/spanseal/internal/ledger"
	"github.com/spanseal/spanseal/internal/ledger/writer"
	"github.com/spanseal/spanseal/internal/signer"
	"github.com/spanseal/spanseal/keys"
)

const (
	// With the time that one may take, there is a checkpoint in every minute.
	checkpointInterval = 50 * time.Second
	checkpointTimeout  = 10 * time.Second
	checkpointRetry    = 5 * time.Second
	// stallAfter is how long a write may take before it counts as failing.
	stallAfter = 5 * time.Second
	// searchStallAfter is the same for a search, which may read every index.
	searchStallAfter = 15 * time.Second
)

// sink is an open writer, with its checkpoint loop.
type sink struct {
	writer    *writer.Writer
	telemetry *telemetry
	health    *health
	stamping  *stamping // may be nil
	users     int
	pause     time.Duration

	// turn is held during a write, so that waiting for another is no stall.
	turn    sync.Mutex
	classes classWarner // under turn

	stop context.CancelFunc
	done sync.WaitGroup
}

func openLedger(ctx context.Context, set exporter.Settings, config *Config) (*sink, error) {
	defer time.AfterFunc(stallAfter, func() {
		set.Logger.Warn("Opening the ledger takes long. Check that its storage, the anchors and the signer answer.")
	}).Stop()
	settings, err := config.settings(ctx)
	if err != nil {
		return nil, err
	}
	if warning := keys.Exposure(config.Signer.KeyFile); warning != nil {
		set.Logger.Warn("The signing key is not private.", zap.Error(warning))
	}
	if settings.Anchors == nil {
		set.Logger.Warn("No anchors are configured, so 'spanseal verify' cannot show that this ledger is whole.")
	}
	if config.S3 != nil && config.S3.lockMode() != blob.LockModeNone && settings.RetainUntil(ledger.ClassDefault, time.Now()).IsZero() {
		set.Logger.Warn("The retention class 'default' has no duration, so only a default retention of the buckets would lock its records and anchors.")
	}
	l := &sink{health: newHealth(set.Logger), classes: classWarner{known: config.Retention.Classes, logger: set.Logger}}
	if l.telemetry, err = newTelemetry(set, settings.Anchors != nil); err != nil {
		return nil, err
	}
	settings.Stored = l.telemetry.stored
	if l.writer, err = writer.Open(ctx, settings); err != nil {
		l.telemetry.Shutdown()
		return nil, err
	}
	// A full disk or an absent signer may pass, and must not keep the processor
	// from taking spans meanwhile. A wrong key will not pass.
	first := l.checkpoint(ctx)
	if errors.Is(first, signer.ErrWrongKey) {
		l.telemetry.Shutdown()
		return nil, errors.Join(first, l.writer.Abandon())
	}
	set.Logger.Info("Opened the ledger.", zap.Stringer("ledger", settings.Ledger))

	pruner := &pruner{&config.Retention, l.writer.Settings(), set.Logger, l.telemetry}
	published := pruner.publish(ctx)

	ctx, l.stop = context.WithCancel(context.WithoutCancel(ctx))
	l.done.Go(func() { l.keepCheckpointing(ctx, first) })
	l.done.Go(func() { pruner.run(ctx, published) })
	if l.stamping = config.Timestamps.stamping(l, set.Logger); l.stamping != nil {
		l.done.Go(func() { l.stamping.run(ctx) })
	}
	if config.S3 != nil {
		l.pause = bucketPause
		l.done.Go(func() { l.keepAdopting(ctx, set.Logger) })
	}
	return l, nil
}

// Store implements delivery.Ledger.
func (l *sink) Store(ctx context.Context, batch *delivery.Batch) error {
	l.turn.Lock()
	defer l.turn.Unlock()
	err := watch(stallAfter, l.health.stored, func() error { return l.writer.Append(ctx, batch.Events, batch.RepeatSince) })
	l.telemetry.delivered(len(batch.Events), err)
	if err != nil {
		l.telemetry.failed("append")
		return fmt.Errorf("write ledger: %w", err)
	}
	l.classes.check(batch.Events)
	batch.Pause = l.pause
	return nil
}

// Recall implements delivery.Ledger.
func (l *sink) Recall(ctx context.Context, ids []string) (found map[string]string, err error) {
	l.turn.Lock()
	defer l.turn.Unlock()
	err = watch(searchStallAfter, l.health.read, func() (err error) {
		found, err = l.writer.Recall(ctx, ids)
		return err
	})
	return found, err
}

// Erasures implements delivery.Ledger.
func (l *sink) Erasures(ctx context.Context) (erased map[string]time.Time, err error) {
	l.turn.Lock()
	defer l.turn.Unlock()
	err = watch(stallAfter, l.health.read, func() (err error) {
		erased, err = l.writer.Erasures(ctx)
		return err
	})
	if err != nil {
		l.telemetry.failed("append") // which reads the same acts first
	}
	return erased, err
}

func (l *sink) keepCheckpointing(ctx context.Context, last error) {
	for {
		wait := checkpointInterval
		if last != nil {
			wait = checkpointRetry
		}
		if !sleep(ctx, wait) {
			return
		}
		last = l.checkpoint(ctx)
	}
}

func (l *sink) checkpoint(ctx context.Context) error {
	l.turn.Lock()
	defer l.turn.Unlock()
	// Stopping waits for a checkpoint under way, which is then no failure.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), checkpointTimeout)
	defer cancel()
	// A disk that hangs does not heed the timeout.
	err := watch(checkpointTimeout+stallAfter, l.health.checkpointed, func() error { return l.writer.Checkpoint(ctx) })
	if err != nil {
		l.telemetry.failed("checkpoint")
	} else {
		l.telemetry.anchored()
	}
	return err
}

func (l *sink) close(ctx context.Context) error {
	l.stop()
	l.done.Wait()
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), checkpointTimeout)
	defer cancel()
	err := l.writer.Close(ctx)
	if l.stamping != nil {
		l.stamping.finish(ctx)
	}
	l.telemetry.Shutdown()
	return err
}

// sleep waits, and reports false if ctx ended first.
func sleep(ctx context.Context, wait time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(wait):
		return true
	}
}
