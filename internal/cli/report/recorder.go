package report

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/spanseal/spanseal/internal/blob"
	"github.com/spanseal/spanseal/internal/ledger"
)

// silence is how long a running recorder can go without a checkpoint. It writes
// one each minute.
const silence = 3 * time.Minute

// period is a time in which one recorder was running.
type period struct {
	from, to time.Time
	stopped  bool
}

// outage is a time in which no recorder is known to have been running.
type outage struct {
	From, To time.Time
	// Stopped says that it began with an orderly stop, and Open that it has not ended.
	Stopped, Open bool
}

// running reads from checkpoints when recorders ran. Their signatures are the
// verifier's business.
func running(ctx context.Context, from blob.Reader) ([]period, error) {
	chains, err := ledger.ChainIDs(ctx, from)
	if err != nil {
		return nil, err
	}
	var all []period
	for _, chain := range chains {
		ongoing := false
		for note, err := range ledger.Notes(ctx, from, chain) {
			if err != nil && !errors.Is(err, ledger.ErrDamaged) {
				return nil, err
			}
			c, err := ledger.ParseCheckpoint(note)
			if err != nil || c.Occasion == ledger.OccasionCommand {
				continue
			}
			if last := len(all) - 1; !ongoing || c.Occasion == ledger.OccasionStart || c.Time.Before(all[last].to) || c.Time.Sub(all[last].to) > silence {
				all = append(all, period{from: c.Time})
			}
			p := &all[len(all)-1]
			p.to, p.stopped = c.Time, c.Occasion == ledger.OccasionStop
			ongoing = !p.stopped
		}
	}
	slices.SortFunc(all, func(a, b period) int { return a.from.Compare(b.from) })
	return all, nil
}

// outagesOf returns the times from the first period until now that none covers.
// With several replicas, one that runs is enough.
func outagesOf(periods []period, now time.Time) []outage {
	if len(periods) == 0 {
		return nil
	}
	var all []outage
	furthest := periods[0]
	for _, p := range periods[1:] {
		if p.from.After(furthest.to) {
			all = append(all, outage{From: furthest.to, To: p.from, Stopped: furthest.stopped})
		}
		if !p.to.Before(furthest.to) {
			furthest = p
		}
	}
	if furthest.stopped && now.After(furthest.to) || now.Sub(furthest.to) > silence {
		all = append(all, outage{From: furthest.to, To: now, Stopped: furthest.stopped, Open: true})
	}
	return all
}

// Length is how long it lasted.
func (o outage) Length() time.Duration { return o.To.Sub(o.From) }
