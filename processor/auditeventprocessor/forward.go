package auditeventprocessor

import (
	"context"
	"errors"
	"sync"
	"time"

	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"

	"github.com/spanseal/spanseal/internal/delivery"
)

const (
	// forwardQueue is how many batches may wait for a pipeline.
	forwardQueue = 64
	// forwardDrain is how long a shutdown waits for them.
	forwardDrain = time.Second
)

var errQueueFull = errors.New("an exporter is too slow, or hangs")

// summary sends the spans or log records that stand for some events.
type summary func(context.Context) error

type queued struct {
	send   summary
	events int
}

// forwarder is the ledgers, and tells the pipelines of what those have stored.
// Sealing never waits for a pipeline, and no pipeline for another.
type forwarder struct {
	delivery.Ledgers
	pipelines []*pipeline
	queues    []chan queued
	logger    *zap.Logger
	sampled   *zap.Logger // one message a minute
	telemetry *telemetry
	cancel    context.CancelFunc
	working   sync.WaitGroup
}

func (f *forwarder) start(ledgers delivery.Ledgers, r *recorder) {
	f.Ledgers, f.pipelines, f.telemetry = ledgers, r.pipelines, r.telemetry
	f.logger = r.settings.Logger
	f.sampled = f.logger.WithOptions(zap.WrapCore(func(core zapcore.Core) zapcore.Core {
		return zapcore.NewSamplerWithOptions(core, time.Minute, 1, 0)
	}))
	var ctx context.Context
	ctx, f.cancel = context.WithCancel(delivery.NewContext(context.Background(), new(delivery.Greeting)))
	for range f.pipelines {
		queue := make(chan queued, forwardQueue)
		f.queues = append(f.queues, queue)
		f.working.Go(func() {
			for q := range queue {
				if err := q.send(ctx); err != nil {
					f.failed(ctx, q.events, err)
				}
			}
		})
	}
}

// Store implements delivery.Ledger.
func (f *forwarder) Store(ctx context.Context, batch *delivery.Batch) error {
	if err := f.Ledgers.Store(ctx, batch); err != nil {
		return err
	}
	logViolations(f.logger, batch.Events)
	for i, p := range f.pipelines {
		select {
		case f.queues[i] <- queued{p.summarise(batch.Events), len(batch.Events)}:
		default:
			f.failed(ctx, len(batch.Events), errQueueFull)
		}
	}
	return nil
}

func (f *forwarder) failed(ctx context.Context, events int, err error) {
	f.telemetry.ProcessorAuditEventUnforwarded.Add(ctx, int64(events), f.telemetry.labels)
	f.sampled.Warn("Events are in the ledger, but another component of the pipeline did not take their spans.", zap.Error(err))
}

// stop must follow the last Store. It leaves behind a call that ignores its context.
func (f *forwarder) stop() {
	for _, queue := range f.queues {
		close(queue)
	}
	done := make(chan struct{})
	go func() {
		f.working.Wait()
		close(done)
	}()
	for range 2 { // first for what is queued, then for what was cancelled
		select {
		case <-done:
		case <-time.After(forwardDrain):
		}
		f.cancel()
	}
}
