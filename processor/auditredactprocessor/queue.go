package auditredactprocessor

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"go.opentelemetry.io/collector/processor"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"
	"go.uber.org/zap"
)

const (
	queueBytes    = 64 << 20
	queueRequests = 4096
	drainTimeout  = 2 * time.Second
)

// queue hands redacted data to the rest of the pipeline in the background.
// Adding never waits and never fails.
type queue struct {
	requests chan queued
	bytes    atomic.Int64
	stop     func()

	logger  *zap.Logger
	dropped metric.Int64Counter
	label   metric.AddOption
	failing atomic.Bool // the log has told of the present run of drops
}

type queued struct {
	items, bytes int
	send         func(context.Context) error
}

func newQueue(set processor.Settings, dropped metric.Int64Counter) *queue {
	return &queue{
		requests: make(chan queued, queueRequests), stop: func() {},
		logger: set.Logger, dropped: dropped, label: metric.WithAttributes(attribute.String("processor", set.ID.String())),
	}
}

func (q *queue) start() {
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan struct{})
	go func() {
		defer close(done)
		for r := range q.requests {
			err := ctx.Err()
			if err == nil {
				err = r.send(ctx)
			}
			if q.bytes.Add(int64(-r.bytes)); err != nil {
				q.drop(r, err.Error())
			} else if len(q.requests) == 0 {
				q.failing.Store(false)
			}
		}
	}()
	// Receivers and earlier processors have stopped by then, so nothing more is added.
	q.stop = sync.OnceFunc(func() {
		defer cancel()
		defer time.AfterFunc(drainTimeout, cancel).Stop()
		close(q.requests)
		<-done
	})
}

func (q *queue) add(r queued) {
	// An empty queue takes a request of any size.
	if after := q.bytes.Add(int64(r.bytes)); after <= queueBytes || after == int64(r.bytes) {
		select {
		case q.requests <- r:
			return
		default:
		}
	}
	q.bytes.Add(int64(-r.bytes))
	q.drop(r, "the queue is full")
}

func (q *queue) drop(r queued, cause string) {
	q.dropped.Add(context.Background(), int64(r.items), q.label)
	if !q.failing.Swap(true) {
		q.logger.Warn("Dropping data that the rest of this pipeline does not take; audit records are not affected", zap.String("cause", cause))
	}
}

type queuedTraces struct {
	*queue
	consumer.Traces
}

func (q queuedTraces) ConsumeTraces(_ context.Context, traces ptrace.Traces) error {
	own := ptrace.NewTraces() // The caller may reuse traces once this returns.
	traces.ResourceSpans().MoveAndAppendTo(own.ResourceSpans())
	q.add(queued{own.SpanCount(), new(ptrace.ProtoMarshaler).TracesSize(own), func(ctx context.Context) error { return q.Traces.ConsumeTraces(ctx, own) }})
	return nil
}

type queuedLogs struct {
	*queue
	consumer.Logs
}

func (q queuedLogs) ConsumeLogs(_ context.Context, logs plog.Logs) error {
	own := plog.NewLogs()
	logs.ResourceLogs().MoveAndAppendTo(own.ResourceLogs())
	q.add(queued{own.LogRecordCount(), new(plog.ProtoMarshaler).LogsSize(own), func(ctx context.Context) error { return q.Logs.ConsumeLogs(ctx, own) }})
	return nil
}
