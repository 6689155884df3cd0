package console

import (
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/spanseal/spanseal/internal/cli/report"
	"github.com/spanseal/spanseal/keys"
	"github.com/spanseal/spanseal/verify"
)

// state is what the rounds have found. What it points to is never changed.
type state struct {
	registry *keys.Registry
	// verdict is nil until the first round ends, and after one that failed with verifyErr.
	verdict    *verify.Report
	verifyErr  error
	verifiedAt time.Time
	// verified counts the records of a round that is under way.
	verified int64

	// read says that the index holds the whole ledger, as of the last update without readErr.
	read    bool
	readErr error
	// basis is that of the last verdict, and indexed that for which the index was begun.
	basis, indexed basis
	running        *report.Running
}

// basis is what decides which records are flawed. When it changes, the index is read anew.
type basis struct {
	failures int
	registry string
}

// whole reports whether the index holds all of the ledger, and marks what the verdict found.
func (s state) whole() bool { return s.read && s.indexed == s.basis }

func (c *Console) now() state {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.state
}

func (c *Console) change(edit func(*state)) {
	c.mu.Lock()
	defer c.mu.Unlock()
	edit(&c.state)
}

// Run reads and verifies the ledger in rounds, until the context ends.
func (c *Console) Run(ctx context.Context) {
	var rounds sync.WaitGroup
	for _, round := range []func(context.Context) (costly bool){c.verifyRounds(), c.readRound, c.recorderRound} {
		rounds.Go(func() {
			for ctx.Err() == nil {
				start, pause := time.Now(), c.settings.Interval
				if round(ctx) {
					pause = max(pause, 10*time.Since(start))
				}
				select {
				case <-ctx.Done():
				case <-time.After(pause):
				}
			}
		})
	}
	rounds.Wait()
}

func (c *Console) verifyRounds() func(context.Context) bool {
	settings := c.settings.Verify
	settings.Progress = func(records int64) { c.change(func(s *state) { s.verified = records }) }
	next := verify.NewWatcher(c.settings.Location, settings, c.settings.Interval).Next
	if file := c.settings.Bundle; file != nil {
		next = func(ctx context.Context, registry *keys.Registry) (verify.Round, error) {
			settings.Registry = registry
			verdict, err := verify.Bundle(ctx, file, file.Size(), settings)
			return verify.Round{Whole: true, Report: verdict}, err
		}
	}
	return func(ctx context.Context) bool {
		var round verify.Round
		registry, err := c.settings.Registry(ctx)
		if err == nil {
			round, err = next(ctx, registry)
		}
		c.change(func(s *state) {
			before := s.verdict
			if s.verdict, s.verifyErr, s.verifiedAt, s.verified = nil, err, time.Now(), 0; err != nil {
				return
			}
			s.verdict = snapshot(round, before)
			if s.basis.failures = len(s.verdict.Failures); s.basis.failures > 0 || before != nil && before.RegistryFingerprint != registry.Fingerprint() {
				s.basis.registry = registry.Fingerprint()
			}
			if before == nil || before.Status != s.verdict.Status {
				c.settings.Log.Info("verdict", "status", s.verdict.Status, "records", s.verdict.Records, "failures", s.verdict.FailureCount)
			}
		})
		// After a failure, as in a bundle, each round verifies everything.
		return err == nil && (c.settings.Bundle != nil || round.Report.Status == verify.StatusFailed)
	}
}

// snapshot copies a round's report, which the watcher goes on changing. It adds the chains that did not grow.
func snapshot(round verify.Round, before *verify.Report) *verify.Report {
	r := *round.Report
	r.Steps, r.Chains, r.Omissions = slices.Clone(r.Steps), slices.Clone(r.Chains), slices.Clone(r.Omissions)
	r.Failures, r.Notes = slices.Clone(r.Failures), slices.Clone(r.Notes)
	if !round.Whole && before != nil {
		for _, chain := range before.Chains {
			if !slices.ContainsFunc(round.Report.Chains, func(c verify.ChainReport) bool { return c.ID == chain.ID }) {
				r.Chains = append(r.Chains, chain)
			}
		}
	}
	slices.SortFunc(r.Chains, func(a, b verify.ChainReport) int { return strings.Compare(a.ID, b.ID) })
	return &r
}

func (c *Console) readRound(ctx context.Context) bool {
	c.updating.Lock()
	defer c.updating.Unlock()
	s := c.now()
	if s.indexed != s.basis {
		s.read = false
		c.change(func(now *state) { now.read, now.indexed = false, s.basis })
		c.index.Reset()
	}
	// After a rotation, new records need the new registry. If it cannot be read, the verdict says so.
	if registry, err := c.settings.Registry(ctx); err == nil {
		s.registry = registry
	}
	// The first reading leaves signatures to the verifier, unless that has found a failure.
	err := c.index.Update(ctx, s.registry, s.read || s.basis.failures > 0)
	c.change(func(now *state) { now.registry, now.read, now.readErr = s.registry, s.read || err == nil, err })
	return false
}

// catchUp reads what is new before something is signed or handed out.
func (c *Console) catchUp(ctx context.Context) error {
	if !c.now().whole() {
		return errReading
	}
	c.readRound(context.WithoutCancel(ctx))
	return c.now().readErr
}

func (c *Console) recorderRound(ctx context.Context) bool {
	if c.settings.Checkpoints != nil {
		running, err := report.ReadRunning(ctx, c.settings.Checkpoints, time.Now())
		if err != nil {
			running = nil // The verdict tells of checkpoints that cannot be read.
		}
		c.change(func(s *state) { s.running = running })
	}
	return true
}
