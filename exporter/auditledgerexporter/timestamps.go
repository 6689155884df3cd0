package auditledgerexporter

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"go.opentelemetry.io/collector/config/configopaque"
	"go.uber.org/zap"

	"github.com/spanseal/spanseal/internal/ledger/writer"
	"github.com/spanseal/spanseal/internal/timestamp"
)

const (
	defaultStampInterval = 5 * time.Minute
	// lastStampTimeout is how long a shutdown or a reload waits for the authority.
	lastStampTimeout = 2 * time.Second
)

// TimestampsConfig names an RFC 3161 timestamp authority.
type TimestampsConfig struct {
	// URL may hold a user and a password. Without it, nothing is timestamped.
	URL configopaque.String `mapstructure:"url"`
	// Interval is how often each chain that has grown is timestamped.
	Interval time.Duration `mapstructure:"interval"`
}

func (c *TimestampsConfig) validate() error {
	if *c == (TimestampsConfig{}) {
		return nil
	}
	if _, err := timestamp.NewAuthority(string(c.URL)); err != nil {
		return fmt.Errorf("timestamps.url: %w", err)
	}
	if c.Interval != 0 && c.Interval < time.Second {
		return errors.New("timestamps.interval must be at least 1s")
	}
	return nil
}

// stamping has checkpoints timestamped beside the recording, which never waits for it.
type stamping struct {
	stamper   *writer.Stamper
	interval  time.Duration
	telemetry *telemetry
	logger    *zap.Logger
	failing   bool
}

// stamping returns nil if there is no authority.
func (c *TimestampsConfig) stamping(l *sink, logger *zap.Logger) *stamping {
	authority, err := timestamp.NewAuthority(string(c.URL))
	if err != nil { // Of the URLs that fail here, only the empty one passes validate.
		return nil
	}
	return &stamping{
		stamper: l.writer.Stamper(authority), interval: cmp.Or(c.Interval, defaultStampInterval), telemetry: l.telemetry, logger: logger,
	}
}

func (s *stamping) run(ctx context.Context) {
	s.stamp(ctx)
	for sleep(ctx, s.interval) {
		s.stamp(ctx)
	}
}

// finish timestamps the last checkpoints, once run has returned. What it misses
// is made up for at the next start.
func (s *stamping) finish(ctx context.Context) {
	if !s.failing {
		ctx, cancel := context.WithTimeout(ctx, lastStampTimeout)
		defer cancel()
		s.stamp(ctx)
	}
}

func (s *stamping) stamp(ctx context.Context) {
	err := s.stamper.Stamp(ctx)
	if errors.Is(ctx.Err(), context.Canceled) {
		return
	}
	switch {
	case err != nil:
		s.telemetry.failed("timestamp")
		if !s.failing {
			s.logger.Warn("Checkpoints get no timestamp. Recording goes on, and timestamping resumes by itself.", zap.Error(err))
		}
	case s.failing:
		s.logger.Info("Checkpoints get timestamps again.")
	}
	s.failing = err != nil
}
