package report

import (
	"cmp"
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

// Running is when recorders ran, as far as it was known at some time.
type Running struct {
	periods []period
	at      time.Time
}

// ReadRunning reads the checkpoints of a ledger or of its anchors.
func ReadRunning(ctx context.Context, from blob.Reader, now time.Time) (*Running, error) {
	periods, err := running(ctx, from)
	return &Running{periods, now}, err
}

// Recorder is the recorder's outages as a page shows them.
type Recorder struct {
	// Since is zero if no checkpoint tells of a recorder.
	Since   time.Time
	Outages part[outage]
	Down    time.Duration
	// Clipped says that the outages are cut to a period.
	Clipped bool
	// Now stands for the end of an outage that lasts.
	Now     string
	outages []outage
}

// Recorder returns the outages within a period. Either end may be the zero time.
func (r *Running) Recorder(since, until time.Time, now string) Recorder {
	p := Recorder{Clipped: !since.IsZero() || !until.IsZero(), Now: now}
	if len(r.periods) > 0 {
		p.Since = r.periods[0].from
	}
	for _, o := range outagesOf(r.periods, r.at) {
		if o.From.Before(since) {
			o.From = since
		}
		if !until.IsZero() && o.To.After(until) {
			o.To, o.Open = until, false
		}
		if o.Length() > 0 {
			p.outages, p.Down = append(p.outages, o), p.Down+o.Length()
		}
	}
	slices.SortStableFunc(p.outages, func(a, b outage) int { return cmp.Compare(b.Length(), a.Length()) })
	p.Outages = head(p.outages, shownLines)
	return p
}
