package auditledgerreceiver

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/extension/xextension/storage"
	"go.opentelemetry.io/collector/receiver"
	"go.opentelemetry.io/collector/receiver/receiverhelper"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"
	"go.uber.org/zap"

	"github.com/spanseal/spanseal/internal/ledger"
	"github.com/spanseal/spanseal/internal/query"
	"github.com/spanseal/spanseal/keys"
	"github.com/spanseal/spanseal/receiver/auditledgerreceiver/internal/metadata"
)

// feed is a running receiver. It reports no fault as its status: that would fail
// the health check of a collector that also records, and take it out of service.
type feed struct {
	set       receiver.Settings
	config    *Config
	next      consumer.Logs
	report    *receiverhelper.ObsReport
	telemetry *metadata.TelemetryBuilder

	reading, sending outage
	// caughtUp is when all that the ledger held was last delivered.
	caughtUp atomic.Pointer[time.Time]

	places  storage.Client // may be nil
	stop    context.CancelFunc
	running sync.WaitGroup
}

func newFeed(set receiver.Settings, config *Config, next consumer.Logs) (*feed, error) {
	report, errReport := receiverhelper.NewObsReport(receiverhelper.ObsReportSettings{ReceiverID: set.ID, LongLivedCtx: true, ReceiverCreateSettings: set})
	telemetry, errTelemetry := metadata.NewTelemetryBuilder(set.TelemetrySettings)
	return &feed{
		set: set, config: config, next: next, report: report, telemetry: telemetry, stop: func() {},
		reading: outage{logger: set.Logger, began: "The ledger cannot be followed. Trying again.", ended: "The ledger is followed again."},
		sending: outage{logger: set.Logger, began: "Records are not accepted. They wait in the ledger.", ended: "Records are accepted again."},
	}, errors.Join(errReport, errTelemetry)
}

func (f *feed) Start(ctx context.Context, host component.Host) error {
	registry := func(context.Context) (*keys.Registry, error) { return keys.LoadRegistry(f.config.Keys) }
	if _, err := registry(ctx); err != nil {
		return fmt.Errorf("keys: %w", err)
	}
	backend, err := f.config.locate(ctx)
	if err != nil {
		return err
	}
	if err := f.openPlaces(ctx, host); err != nil {
		return err
	}
	f.caughtUp.Store(new(time.Now()))
	if err := f.telemetry.RegisterReceiverAuditLedgerLagCallback(func(_ context.Context, o metric.Float64Observer) error {
		o.Observe(time.Since(*f.caughtUp.Load()).Seconds(), metric.WithAttributes(f.id()))
		return nil
	}); err != nil {
		return err
	}
	follower := &query.Follower{
		Ledger: &ledger.Ledger{Backend: backend}, Registry: registry, Deliver: f.deliver,
		Places: f.places, SkipOld: f.config.StartAt == StartAtEnd,
	}
	ctx, f.stop = context.WithCancel(context.Background())
	f.running.Go(func() {
		follower.Run(ctx, f.config.PollInterval, func(behind bool, err error) bool {
			if f.reading.note(err); err == nil && !behind {
				f.caughtUp.Store(new(time.Now()))
			}
			return true
		})
	})
	return nil
}

func (f *feed) id() attribute.KeyValue { return attribute.String("receiver", f.set.ID.String()) }

func (f *feed) openPlaces(ctx context.Context, host component.Host) (err error) {
	if f.config.Storage == nil {
		f.set.Logger.Warn("No storage is set, so each start sends the whole ledger again.")
		return nil
	}
	extension, ok := host.GetExtensions()[*f.config.Storage].(storage.Extension)
	if !ok {
		return fmt.Errorf("storage: %s is not a storage extension that service.extensions lists", f.config.Storage)
	}
	f.places, err = extension.GetClient(ctx, component.KindReceiver, f.set.ID, "")
	return err
}

func (f *feed) Shutdown(ctx context.Context) (err error) {
	f.stop()
	f.running.Wait()
	f.telemetry.Shutdown()
	if f.places != nil {
		err, f.places = f.places.Close(ctx), nil
	}
	return err
}

// remindEvery is how often a fault that lasts is logged.
const remindEvery = time.Minute

// outage logs a fault when it begins, now and then while it lasts, and when it ends.
type outage struct {
	logger       *zap.Logger
	began, ended string
	loggedAt     time.Time
}

func (o *outage) note(err error) {
	if err != nil && time.Since(o.loggedAt) > remindEvery {
		o.logger.Warn(o.began, zap.Error(err))
		o.loggedAt = time.Now()
	} else if err == nil && !o.loggedAt.IsZero() {
		o.logger.Info(o.ended)
		o.loggedAt = time.Time{}
	}
}
