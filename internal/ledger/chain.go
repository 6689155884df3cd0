package ledger

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"time"

	"github.com/spanseal/spanseal/internal/seal"
	"github.com/spanseal/spanseal/keys"
	"github.com/spanseal/spanseal/record"
)

// chainWriter appends to one chain. Its owner holds the ledger's change lock
// during every call.
type chainWriter struct {
	id       string
	ledger   *Ledger
	settings *Settings
	// seen is told of each event id that is found in, or added to, the tail.
	seen func(eventID string)

	// sound says that the fields below describe durable files. A failed write
	// clears it, and load sets it again from what the files really hold.
	sound bool
	// forked stops the chain for good.
	forked error
	// start and end are the positions around the open segment.
	start, end seal.Position
	size       int64 // of the open segment
	index      indexBuilder
	keyID      string // of the last signature
	// latest holds a directory's last closed segments, in which repeats are looked for.
	latest []Segment
	// In a bucket, parts counts the objects of the open run, runs those that were
	// closed, and marked is the last day on which the chain was marked as active.
	parts, runs int
	marked      string
	// held, if set, says which events a hold covers.
	held func(*record.Event) bool

	own, anchors *checkpointLog // anchors may be nil
	checkpointed bool           // in this run
	batch        seal.Batch
}

func newChainWriter(id string, settings *Settings, seen func(string)) *chainWriter {
	c := &chainWriter{id: id, ledger: &Ledger{settings.Ledger}, settings: settings, seen: seen}
	c.own = &checkpointLog{backend: settings.Ledger, chain: id}
	if settings.Anchors != nil {
		c.anchors = &checkpointLog{backend: settings.Anchors, chain: id}
	}
	return c
}

func (c *chainWriter) openSegment() Segment { return Segment{Chain: c.id, First: c.start.Size} }

// key returns the key for the next signatures, if it may sign this chain.
func (c *chainWriter) key(ctx context.Context, now time.Time) (keys.Key, error) {
	key, err := seal.KeyAt(ctx, c.settings.Signer, now)
	if err == nil && c.keyID != "" && c.keyID != key.ID {
		err = seal.Follows(c.settings.Signer, key, c.keyID)
	}
	return key, err
}

// append stores the events in order.
func (c *chainWriter) append(ctx context.Context, events []*record.Event) error {
	for len(events) > 0 {
		if c.size >= c.settings.SegmentBytes || c.parts >= runParts {
			if err := c.closeSegment(ctx); err != nil {
				c.sound = false
				return fmt.Errorf("close segment: %w", err)
			}
		}
		n, err := c.fillSegment(ctx, events)
		if err != nil {
			return err
		}
		events = events[n:]
	}
	return nil
}

// fillSegment stores as many events as the open segment has room for. In
// events, it replaces each that cannot be stored by its stand-in.
func (c *chainWriter) fillSegment(ctx context.Context, events []*record.Event) (n int, err error) {
	now, batch := c.settings.Now(), &c.batch
	key, err := c.key(ctx, now)
	if err != nil {
		return 0, err
	}
	batch.Reset(c.id, &c.end, key, now)
	for ; n < len(events) && c.size+int64(len(batch.Lines)) < c.settings.SegmentBytes; n++ {
		if events[n], err = batch.Add(events[n]); err != nil {
			return 0, err
		}
	}
	if err := batch.Sign(ctx, c.settings.Signer); err != nil {
		return 0, err
	}

	// The commit point. A crash or an error here leaves any prefix of the
	// lines; load keeps the whole ones, and their events are skipped when the
	// batch comes again. So a sequence that was ever visible is never reused.
	if appender, appends := c.ledger.Backend.(Appender); appends {
		err = appender.Append(c.openSegment().Name(), c.size, batch.Lines)
	} else {
		err = c.addPart(ctx, events[:n], now)
	}
	if err != nil {
		c.sound = false
		return 0, err
	}

	c.size, c.keyID = c.size+int64(len(batch.Lines)), key.ID
	for i, event := range events[:n] {
		c.end.Add(batch.Hashes[i])
		c.index.addEvent(event, now)
		c.seen(event.EventID)
	}
	c.settings.Stored(events[:n], now)
	return n, nil
}

func (c *chainWriter) startSegment() {
	c.start, c.size, c.parts = c.end.Clone(), 0, 0
	c.index.reset(c.end.Size)
}

// closeSegment compresses the open segment. A crash before the last step leaves
// the open file whole, perhaps with its closed twin, which load then prefers.
func (c *chainWriter) closeSegment(ctx context.Context) error {
	segment, backend := c.openSegment(), c.ledger.Backend
	appender, appends := backend.(Appender)
	if !appends {
		return c.closeRun(ctx)
	}
	compressed, err := compressFile(appender, segment.Name(), c.size)
	if err != nil {
		return err
	}
	index, err := c.index.encode(c.id, &c.end)
	if err != nil {
		return err
	}
	if err := backend.Replace(ctx, segment.file(indexSuffix), index); err != nil {
		return err
	}
	if err := c.ledger.replaceOpen(ctx, segment, compressed); err != nil {
		return err
	}
	segment.Closed = true
	c.remember(segment)
	c.startSegment()
	return nil
}

// replaceOpen puts a closed segment in the place of the open one.
func (l *Ledger) replaceOpen(ctx context.Context, s Segment, compressed []byte) error {
	if err := l.Backend.Replace(ctx, s.file(closedSuffix), compressed); err != nil {
		return err
	}
	return l.Backend.Remove(ctx, s.file(openSuffix))
}

// checkpoint signs the chain's position and writes it to the ledger.
func (c *chainWriter) checkpoint(ctx context.Context, occasion seal.Occasion) error {
	now := c.settings.Now()
	key, err := c.key(ctx, now)
	if err != nil {
		return err
	}
	signed := Signed{Checkpoint: seal.Checkpoint{
		Chain: c.id, Size: c.end.Size, Root: c.end.Root(), Time: now.Truncate(time.Millisecond), Occasion: occasion,
	}}
	if signed.Note, err = signed.Sign(ctx, c.settings.Signer, key); err != nil {
		return err
	}
	if err := c.publish(ctx, c.own, signed); err != nil {
		return err
	}
	c.keyID, c.checkpointed = key.ID, true
	if c.parts > 0 {
		return c.markActive(ctx, signed.Time)
	}
	return nil
}

// anchor copies the last checkpoint to the anchors, which are so never ahead of
// the ledger.
func (c *chainWriter) anchor(ctx context.Context) error {
	if c.anchors == nil {
		return nil
	}
	err := c.publish(ctx, c.anchors, *c.own.last)
	if err != nil && c.forked == nil {
		return fmt.Errorf("%w: %w", ErrNotAnchored, err)
	}
	return err
}

func (c *chainWriter) publish(ctx context.Context, log *checkpointLog, signed Signed) error {
	// Where chains outlive a process, a copy of the ledger may be writing too.
	if _, shared := c.ledger.Backend.(Appender); shared || log.unsure {
		if err := c.refresh(ctx, log); err != nil {
			return err
		}
	}
	err := log.add(ctx, signed, c.settings.lockAt(c.id, signed.Time))
	if errors.Is(err, fs.ErrExist) && signed.Occasion != seal.OccasionCommand {
		// Another replica took this one for dead, and signed for it.
		if err := c.refresh(ctx, log); err != nil {
			return err
		}
		err = log.add(ctx, signed, c.settings.lockAt(c.id, signed.Time))
	}
	if err != nil {
		return fmt.Errorf("write checkpoint to %s: %w", log.backend, err)
	}
	return nil
}

func (c *chainWriter) logs() []*checkpointLog {
	if c.anchors == nil {
		return []*checkpointLog{c.own}
	}
	return []*checkpointLog{c.own, c.anchors}
}
