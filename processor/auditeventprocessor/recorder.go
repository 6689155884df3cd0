package auditeventprocessor

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"go.opentelemetry.io/collector/processor"

	"github.com/spanseal/spanseal/internal/assemble"
	"github.com/spanseal/spanseal/internal/engine"
	"github.com/spanseal/spanseal/internal/fact"
	"github.com/spanseal/spanseal/internal/ingest"
	"github.com/spanseal/spanseal/internal/ingest/catalog"
	"github.com/spanseal/spanseal/internal/redact"
	"github.com/spanseal/spanseal/internal/state"
	"github.com/spanseal/spanseal/record"
)

// drainTime is how long a shutdown goes on sealing what is due. The rest waits on disk.
const drainTime = 5 * time.Second

// catchUpTime is how long a start waits for the engine to do what is due, such as
// erasures. A large state or a slow ledger finishes that in the background.
const catchUpTime = time.Second

// recorder is one configured processor: its state, its engine and its readers.
type recorder struct {
	config    *Config
	settings  processor.Settings
	pipelines []*pipeline

	// Set by open, before any request.
	store     state.Store
	engine    *engine.Engine
	telemetry *telemetry
	requests  sync.Pool
	health    health
	forwarder forwarder
	unread    ingest.Unread

	halt func(context.Context) // ends the engine's loop; nil unless it runs
}

// request is the scratch space of one request.
type request struct {
	reader   *ingest.Reader
	keep     func(*fact.Fact)
	facts    int
	services []string
}

func (r *request) add(f *fact.Fact) {
	r.keep(f)
	r.facts++
	if n := len(r.services); n == 0 || r.services[n-1] != f.Service {
		r.services = append(r.services, f.Service)
	}
}

func (r *recorder) open(ctx context.Context) error {
	if r.store != nil {
		return nil
	}
	key, err := redact.LoadKey(r.config.FingerprintKeyFile)
	if err != nil {
		return fmt.Errorf("fingerprint_key_file: %w", err)
	}
	defaults, err := ingest.Defaults(key, r.config.Defaults)
	if err != nil {
		return fmt.Errorf("defaults: %w", err)
	}
	agents, err := ingest.Agents(key, r.config.Agents)
	if err != nil {
		return fmt.Errorf("agents: %w", err)
	}
	tools, err := catalog.New(r.config.Tools)
	if err != nil {
		return fmt.Errorf("tools: %w", err)
	}
	settings := engine.Settings{
		Settle: r.config.Settle, MaxWait: r.config.MaxWait, MaxBacklog: r.config.MaxBacklog,
		LateWindow: r.config.LateWindow, UnresolvedWindow: r.config.UnresolvedWindow,
		Assemble: assemble.Settings{
			Defaults: defaults, Agents: agents, Skew: r.config.ClockSkew, Verified: r.config.Senders.verified(key),
			Fingerprint: record.Fingerprinting{Method: redact.Method, KeyID: key.ID()},
		},
		Now: time.Now, Ledger: &r.forwarder, Logger: r.settings.Logger,
	}
	store, err := r.config.State.open(ctx, key.ID(), engine.Upgrade(settings), r.settings.Logger)
	if err != nil {
		return err
	}
	r.engine = engine.New(settings, store)
	if r.telemetry, err = newTelemetry(r.settings, r.engine.Backlog); err != nil {
		return errors.Join(err, store.Close())
	}
	reading := ingest.Settings{Key: key, Organization: defaults.Organization, Dialects: &r.config.Dialects, Catalog: tools, Unread: &r.unread}
	r.requests.New = func() any { return &request{reader: ingest.NewReader(reading)} }
	r.health.logger, r.store = r.settings.Logger, store
	return nil
}

// consume returns nil only once the request's facts are durable. Its errors are
// all retryable, and hold nothing of the request.
func (r *recorder) consume(ctx context.Context, size int, readInto func(*request, ingest.Origin) (ignored int)) error {
	req := r.requests.Get().(*request)
	defer r.requests.Put(req)
	req.facts, req.services = 0, req.services[:0]

	origin := r.config.Senders.origin(ctx)
	origin.LateBefore = time.Now().Add(-r.config.LateWindow)
	var ignored int
	err := r.engine.Keep(ctx, size, func(keep func(*fact.Fact)) {
		req.keep = keep
		ignored = readInto(req, origin)
	})
	r.telemetry.request(ctx, req, ignored, err)
	if req.facts > 0 && ctx.Err() == nil {
		r.health.keeping(err)
	}
	return err
}

func (r *recorder) run(starting context.Context) error {
	ledgers, err := findLedgers(starting, r.pipelines)
	if err != nil {
		return err
	}
	r.forwarder.start(ledgers, r)
	for _, p := range r.pipelines {
		r.health.watch(p.host)
	}
	ctx, cancel := context.WithCancel(context.Background())
	go warnOfUnread(ctx, &r.unread, r.settings.Logger)
	stop, done := make(chan struct{}), make(chan struct{})
	stepped := make(chan struct{})
	noteStep := sync.OnceFunc(func() { close(stepped) })
	go func() {
		defer close(done)
		r.engine.Run(ctx, stop, func(err error) {
			if r.health.sealing(err); err != nil || !r.engine.Behind() {
				noteStep()
			}
		})
		for worked, err := true, error(nil); worked && err == nil && ctx.Err() == nil; {
			worked, err = r.engine.Step(ctx)
		}
		r.engine.Close(ctx)
	}()
	r.halt = func(shutdown context.Context) {
		r.health.forget()
		close(stop)
		select {
		case <-done:
		case <-shutdown.Done():
		case <-time.After(drainTime):
		}
		cancel()
		<-done
		r.forwarder.stop()
	}
	select {
	case <-stepped:
	case <-time.After(catchUpTime):
	}
	return nil
}

func (r *recorder) stop(ctx context.Context) {
	if r.halt != nil {
		r.halt(ctx)
		r.halt = nil
	}
}

func (r *recorder) close() error {
	if r.store == nil {
		return nil
	}
	store := r.store
	r.store = nil
	r.telemetry.Shutdown()
	return store.Close()
}
