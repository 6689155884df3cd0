package store

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"time"

	"github.com/spanseal/spanseal/internal/seal"
	"github.com/spanseal/spanseal/record"
)

const (
	// activeFolder has a folder for each day, with an empty object for each chain
	// that had an open run then. Replicas learn from it whom to look after,
	// without visiting every chain there ever was.
	activeFolder = ".active"
	activeDays   = 3
	// silence is two missed checkpoints. A writer that is wrongly taken for dead
	// loses nothing, and goes on with its chain.
	silence = 2 * time.Minute
	// revisit is how soon a finished chain is looked at again, in case it did.
	revisit = time.Hour
)

// addPart stores the signed batch as the next object of the open run.
func (c *chainWriter) addPart(ctx context.Context, events []*record.Event, now time.Time) error {
	if err := c.markActive(ctx, now); err != nil {
		return err
	}
	lock := c.settings.lockAt(c.id, now)
	lock.Hold = slices.ContainsFunc(events, func(e *record.Event) bool { return e.HasLegalHold() || c.held != nil && c.held(e) })
	c.parts++
	part := Segment{Chain: c.id, First: c.end.Size, Closed: true}
	return createEvidence(ctx, c.ledger.Backend, c.id, part.Name(), encoder().EncodeAll(c.batch.Lines, nil), lock)
}

func (c *chainWriter) markActive(ctx context.Context, now time.Time) error {
	day := now.UTC().Format(time.DateOnly)
	if day == c.marked {
		return nil
	}
	err := createOnce(ctx, c.ledger.Backend, activeFolder+"/"+day+"/"+c.id, nil)
	if err == nil {
		c.marked = day
	}
	return err
}

// closeRun writes the index of the open run, and now and then a volume.
func (c *chainWriter) closeRun(ctx context.Context) error {
	if c.size == 0 {
		return nil
	}
	index, err := c.index.encode(c.id, &c.end)
	if err == nil {
		err = createOnce(ctx, c.ledger.Backend, span{c.start.Size, c.end.Size}.file(c.id, indexSuffix), index)
	}
	if err != nil {
		return err
	}
	c.startSegment()
	if c.runs++; c.runs%volumeRuns == 0 {
		return c.ledger.addVolumes(ctx, c.id)
	}
	return nil
}

// finish indexes all of a chain that is not going to grow, if it is in a bucket.
func (c *chainWriter) finish(ctx context.Context) error {
	if _, appends := c.ledger.Backend.(Appender); appends {
		return nil
	}
	if err := c.closeRun(ctx); err != nil {
		return err
	}
	return c.ledger.addVolumes(ctx, c.id)
}

// Adopt finishes the chains of replicas that died: it signs and anchors a
// checkpoint over their last records, which could otherwise be cut off unnoticed
// for ever, and indexes them. It returns the chains that it anchored. Call it
// every minute or so, from one goroutine; it does not hold up Append.
func (w *Writer) Adopt(ctx context.Context) (adopted []string, err error) {
	if !InBucket(w.settings.Ledger) {
		return nil, nil
	}
	now := w.settings.Now()
	ids, err := activeChains(ctx, w.settings.Ledger, now)
	finished := map[string]time.Time{}
	for _, id := range ids {
		if at, ok := w.finished[id]; ok && now.Sub(at).Abs() < revisit {
			finished[id] = at
			continue
		} else if class := ClassOf(id); id == class+"-"+w.id || class == ClassLedger {
			continue
		}
		c := newChainWriter(id, &w.settings, func(string) {})
		dead, failure := c.adopt(ctx, now)
		switch {
		case errors.Is(failure, fs.ErrExist): // Another replica was first.
		case failure != nil:
			err = errors.Join(err, fmt.Errorf("chain %s: %w", id, failure))
		case dead:
			if finished[id] = now; c.checkpointed {
				adopted = append(adopted, id)
			}
		}
	}
	w.finished = finished
	return adopted, err
}

// activeChains returns the chains of the last few days on which any was active,
// however long ago those were.
func activeChains(ctx context.Context, backend Backend, now time.Time) (ids []string, err error) {
	days, err := list(ctx, backend, activeFolder)
	future, _ := slices.BinarySearch(days, now.UTC().AddDate(0, 0, 2).Format(time.DateOnly))
	for _, day := range days[max(0, future-activeDays):future] {
		names, err := list(ctx, backend, activeFolder+"/"+strings.TrimSuffix(day, "/"))
		if err != nil {
			return nil, err
		}
		ids = append(ids, names...)
	}
	return slices.Compact(slices.Sorted(slices.Values(ids))), err
}

// adopt finishes another writer's chain, unless that writer seems to be alive.
func (c *chainWriter) adopt(ctx context.Context, now time.Time) (dead bool, err error) {
	last, err := Latest(ctx, c.ledger.Backend, c.id)
	if err != nil || last != nil && now.Sub(last.Time) < silence {
		return false, err
	}
	if done, err := c.isFinished(ctx, last); done || err != nil {
		return done, err
	}
	// These hold the tail against the links, the checkpoints and the anchors.
	if err := c.open(ctx); err != nil {
		return false, err
	}
	if err := c.recover(ctx); err != nil {
		return false, err
	}
	behind := func(log *checkpointLog) bool { return log.last == nil || log.last.Size < c.end.Size }
	if c.end.Size > 0 && slices.ContainsFunc(c.logs(), behind) {
		if err := c.checkpoint(ctx, seal.OccasionCommand); err != nil {
			return false, err
		}
		if err := c.anchor(ctx); err != nil {
			return false, err
		}
	}
	return true, c.finish(ctx)
}

// isFinished reports, without reading a record, whether all of the chain is
// indexed, anchored and covered by its last checkpoint.
func (c *chainWriter) isFinished(ctx context.Context, last *Signed) (bool, error) {
	chain, err := c.ledger.Chain(ctx, c.id)
	if err != nil || last == nil || len(chain.Segments) == 0 || chain.Segments[len(chain.Segments)-1].volume.until != last.Size || last.Size == 0 {
		return false, err
	} else if c.anchors == nil {
		return true, nil
	}
	anchor, err := Latest(ctx, c.anchors.backend, c.id)
	return anchor != nil && anchor.Size == last.Size, err
}
