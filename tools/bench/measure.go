package main

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/spanseal/spanseal/internal/testutil/harness"
	"github.com/spanseal/spanseal/internal/testutil/load"
	"github.com/spanseal/spanseal/record"
)

// clients send at once, where a scenario has no rate.
const clients = 8

type bench struct {
	// stock is the stock Collector's binary, and scratch a folder for the runs' files.
	stock, scratch string
	// ledger is a folder with ledger/, anchors/ and keys/, or empty.
	ledger string
}

type result struct {
	usage
	ackP99   time.Duration
	refusals int64
	// actions is how many the ledger held.
	actions int
	restart time.Duration
}

func (b bench) compare(ctx context.Context, s scenario) (ours, stock result, err error) {
	requests, err := s.requests()
	if err != nil {
		return ours, stock, err
	}
	if ours, err = b.measure(ctx, s, s.ours, requests); err != nil {
		return ours, stock, err
	}
	stock, err = b.measure(ctx, s, s.stock, requests)
	return ours, stock, err
}

func (b bench) measure(ctx context.Context, s scenario, p pipeline, requests iter.Seq[load.Request]) (r result, err error) {
	dir, err := os.MkdirTemp(b.scratch, "bench-")
	if err != nil {
		return r, err
	}
	defer os.RemoveAll(dir)
	site, err := harness.NewSite(ctx, ".", dir)
	if err != nil {
		return r, err
	}
	binary := "otelcol-spanseal"
	if p.isStock {
		binary = b.stock
	}
	start := func(overrides string) (*harness.Process, error) {
		return harness.Start(ctx, site.Command(ctx, binary, "--config", "yaml:"+p.config(site), "--config", "yaml:{"+overrides+"}"))
	}
	collector, err := start("")
	if err != nil {
		return r, err
	}
	defer collector.Kill()

	r.usage, err = watch(ctx, collector.PID(), func() error {
		if err := r.send(ctx, s, site, requests); err != nil || p.isStock || s.recorded == nil || s.restart {
			return err
		}
		return awaitExpiry(ctx, filepath.Join(dir, "data", "state"))
	})
	if err != nil || p.isStock || s.recorded == nil {
		return r, err
	}
	// With no shutdown, no work can be put off until after the measurement.
	collector.Kill()
	if r.actions, err = countActions(ctx, site, s); err != nil || !s.restart {
		return r, err
	}

	began := time.Now()
	if collector, err = start(otherLedger(b.ledger)); err != nil {
		return r, err
	}
	r.restart = time.Since(began)
	if b.ledger != "" { // The next record amends one in the run's own ledger.
		collector.Kill()
		if collector, err = start(""); err != nil {
			return r, err
		}
	}
	defer collector.Kill()
	after, err := watch(ctx, collector.PID(), func() error { return approveFirst(ctx, site) })
	r.peakBytes = max(r.peakBytes, after.peakBytes)
	if err != nil {
		return r, err
	}
	_, err = countActions(ctx, site, scenario{actions: 1, recorded: ended})
	return r, err
}

// awaitExpiry returns once the state holds no request and no row.
func awaitExpiry(ctx context.Context, state string) error {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Minute)
	defer cancel()
	for {
		files, err := filepath.Glob(filepath.Join(state, "*", "*"))
		if err != nil || !slices.ContainsFunc(files, func(name string) bool {
			info, err := os.Stat(name)
			return err != nil || info.Size() > 0
		}) {
			return err
		}
		select {
		case <-ctx.Done():
			return fmt.Errorf("the state has not expired: %w", ctx.Err())
		case <-time.After(sampleInterval):
		}
	}
}

// approveFirst finishes the oldest pending action, which a restart must remember.
func approveFirst(ctx context.Context, site *harness.Site) error {
	a := numbered(0)
	return load.HTTP(site.AuditHTTP).Deliver(ctx, load.NewRequest(a.Approval(), a.Tool(), a.Outcome()))
}

// send delivers the requests, and times each from its first try to its acknowledgement.
func (r *result) send(ctx context.Context, s scenario, site *harness.Site, requests iter.Seq[load.Request]) error {
	client := load.HTTP(site.AuditHTTP)
	if s.grpc {
		grpc, conn, err := load.GRPC(site.AuditGRPC)
		if err != nil {
			return err
		}
		defer conn.Close()
		client = grpc
	}
	var (
		tries atomic.Int64
		mu    sync.Mutex
		waits []time.Duration
	)
	counting := load.Client(func(ctx context.Context, request load.Request) error {
		tries.Add(1)
		return client(ctx, request)
	})
	group, ctx := errgroup.WithContext(ctx)
	if s.rate == 0 {
		group.SetLimit(clients)
	}
	next := time.Now()
	for request := range requests {
		if ctx.Err() != nil {
			break
		}
		if s.rate > 0 { // on schedule, however slow the answers are
			next = next.Add(time.Second / time.Duration(s.rate))
			time.Sleep(time.Until(next))
		}
		group.Go(func() error {
			ctx, cancel := context.WithTimeout(ctx, 2*time.Minute)
			defer cancel()
			began := time.Now()
			err := counting.Deliver(ctx, request)
			wait := time.Since(began)
			mu.Lock()
			defer mu.Unlock()
			waits = append(waits, wait)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	if len(waits) == 0 {
		return errors.New("the size leaves nothing to send")
	}
	slices.Sort(waits)
	r.ackP99, r.refusals = waits[len(waits)*99/100], tries.Load()-int64(len(waits))
	return nil
}

// countActions fails unless the ledger holds the scenario's actions.
func countActions(ctx context.Context, site *harness.Site, s scenario) (int, error) {
	actions := map[string]bool{}
	err := site.EachEvent(ctx, func(e *record.Event) {
		if s.recorded(e.EventType) {
			actions[e.Correlation.ActionID] = true
		}
	})
	if err == nil && (len(actions) == 0 || s.actions > 0 && len(actions) != s.actions) {
		err = fmt.Errorf("the ledger holds %d of %d actions", len(actions), s.actions)
	}
	return len(actions), err
}
