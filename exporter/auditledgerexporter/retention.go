package auditledgerexporter

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"go.uber.org/zap"

	"github.com/spanseal/spanseal/internal/ledger/writer"
	"github.com/spanseal/spanseal/internal/retention"
	"github.com/spanseal/spanseal/record"
)

// RetentionConfig says how long records are kept. By default that is for ever.
type RetentionConfig struct {
	// Classes are named by the value of scope.retention_class. Each has its own chain.
	Classes map[string]ClassConfig `mapstructure:"classes"`
	// PruneInterval, if set, has the exporter remove expired records by itself.
	PruneInterval time.Duration `mapstructure:"prune_interval"`
}

// ClassConfig is one retention class.
type ClassConfig struct {
	// Duration is like 10y, 90d or 36h, or "forever".
	Duration string `mapstructure:"duration"`
	// Purpose says why the records are kept. It is recorded in the ledger.
	Purpose string `mapstructure:"purpose"`
	// Mandatory makes the duration a duty to keep, which no erasure cuts short.
	Mandatory bool `mapstructure:"mandatory"`
}

func (c *RetentionConfig) classes() (classes []record.RetentionClass) {
	for _, name := range slices.Sorted(maps.Keys(c.Classes)) {
		class := record.RetentionClass{Name: name, Duration: c.Classes[name].Duration, Purpose: c.Classes[name].Purpose}
		if c.Classes[name].Mandatory {
			class.Mandatory = new(true)
		}
		classes = append(classes, class)
	}
	return classes
}

func (c *RetentionConfig) validate() error {
	var errs []error
	for _, class := range c.classes() {
		errs = append(errs, retention.CheckClass(class))
	}
	if c.PruneInterval != 0 && (c.PruneInterval < time.Second || len(c.Classes) == 0) {
		errs = append(errs, errors.New("retention.prune_interval needs retention.classes, and a unit, as in 24h"))
	}
	return errors.Join(errs...)
}

// firstPrune is the longest wait for the first prune. A collector that is often
// restarted still prunes, and a clock that was wrong at boot has been set.
const firstPrune = 10 * time.Minute

// pruner records the retention classes in the ledger, and prunes by them if asked to.
type pruner struct {
	config    *RetentionConfig
	settings  writer.Settings
	logger    *zap.Logger
	telemetry *telemetry
}

func (p *pruner) publish(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, checkpointTimeout)
	defer cancel()
	keeper, err := retention.Open(ctx, p.settings, nil)
	if err != nil {
		return err
	}
	return keeper.Publish(ctx, p.config.classes())
}

// run goes on from a first attempt to publish, until ctx ends.
func (p *pruner) run(ctx context.Context, published error) {
	started := time.Now()
	if published != nil {
		p.logger.Warn("The retention classes are not recorded in the ledger yet. Trying again.", zap.Error(published))
	}
	for published != nil && sleep(ctx, checkpointRetry) {
		published = p.publish(ctx)
	}
	interval := p.config.PruneInterval
	for wait := min(interval, firstPrune); published == nil && interval > 0 && sleep(ctx, wait); {
		wait = interval
		if err := p.prune(ctx, cautiousNow(started)); err != nil && ctx.Err() == nil {
			wait = min(interval, firstPrune)
			p.telemetry.failed("prune")
			p.logger.Warn("Pruning failed, and will be tried again.", zap.Error(err))
		}
	}
}

// cautiousNow is the earlier of the clock's time and the time that has really
// passed, so that a clock which leaps ahead expires nothing.
func cautiousNow(started time.Time) time.Time {
	clock, elapsed := time.Now().Round(0), started.Round(0).Add(time.Since(started))
	if elapsed.Before(clock) {
		return elapsed
	}
	return clock
}

func (p *pruner) prune(ctx context.Context, at time.Time) error {
	keeper, err := retention.Open(ctx, p.settings, nil)
	if err != nil {
		return err
	}
	plan, err := keeper.PlanPrune(ctx, at)
	if err != nil {
		return err
	}
	if _, err = keeper.Apply(ctx, plan); err == nil && plan.Records+plan.Pending > 0 {
		p.logger.Info("Pruned expired records.", zap.Int64("removed", plan.Records+plan.Pending), zap.Int64("held", plan.Held))
	}
	return err
}
