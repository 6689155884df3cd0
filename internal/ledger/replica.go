package ledger

import (
	"context"
	"slices"
	"time"

	"github.com/spanseal/spanseal/record"
)

// activeFolder has a folder for each day, with an empty object for each chain
// that had an open run then. Replicas learn from it whom to look after, without
// visiting every chain there ever was.
const activeFolder = ".active"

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
