package writer

import (
	"context"
	"fmt"
	"time"

	"github.com/spanseal/spanseal/internal/ledger"
	"github.com/spanseal/spanseal/internal/signer"
	"github.com/spanseal/spanseal/keys"
	"github.com/spanseal/spanseal/record"
)

// chainWriter appends to one chain. Its owner holds the ledger's change lock
// during every call.
type chainWriter struct {
	id       string
	ledger   *ledger.Ledger
	segments segments
	settings *Settings
	// seen is told of each event id that is found in, or added to, the tail.
	seen func(eventID string)

	// sound says that the fields below describe durable files. A failed write
	// clears it, and load sets it again from what the files really hold.
	sound bool
	// forked stops the chain for good.
	forked error
	// start and end are the positions around the open segment.
	start, end ledger.Position
	size       int64 // of the open segment
	index      ledger.IndexBuilder
	keyID      string // of the last signature
	// latest holds a directory's last closed segments, in which repeats are looked for.
	latest []ledger.Segment
	// In a bucket, parts counts the objects of the open run, runs those that were
	// closed, and marked is the last day on which the chain was marked as active.
	parts, runs int
	marked      string
	// held, if set, says which events a hold covers.
	held func(*record.Event) bool

	own, anchors *checkpointLog // anchors may be nil
	checkpointed bool           // in this run
	batch        Batch
}

func newChainWriter(id string, settings *Settings, seen func(string)) *chainWriter {
	c := &chainWriter{id: id, ledger: &ledger.Ledger{Backend: settings.Ledger}, segments: segmentsOf(settings.Ledger), settings: settings, seen: seen}
	c.own = &checkpointLog{store: c.segments, chain: id}
	if settings.Anchors != nil {
		c.anchors = &checkpointLog{store: segmentsOf(settings.Anchors), chain: id}
	}
	return c
}

func (c *chainWriter) openSegment() ledger.Segment {
	return ledger.Segment{Chain: c.id, First: c.start.Size}
}

// key returns the key for the next signatures, if it may sign this chain.
func (c *chainWriter) key(ctx context.Context, now time.Time) (keys.Key, error) {
	key, err := signer.KeyAt(ctx, c.settings.Signer, now)
	if err == nil && c.keyID != "" && c.keyID != key.ID {
		err = signer.Follows(c.settings.Signer, key, c.keyID)
	}
	return key, err
}

// append stores the events in order.
func (c *chainWriter) append(ctx context.Context, events []*record.Event) error {
	for len(events) > 0 {
		if c.size >= c.settings.SegmentBytes || c.parts >= ledger.RunParts {
			if err := c.segments.close(ctx, c); err != nil {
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
	if err := c.segments.append(ctx, c, events[:n], now); err != nil {
		c.sound = false
		return 0, err
	}

	c.size, c.keyID = c.size+int64(len(batch.Lines)), key.ID
	for i, event := range events[:n] {
		c.end.Add(batch.Hashes[i])
		c.index.AddEvent(event, now)
		c.seen(event.EventID)
	}
	c.settings.Stored(events[:n], now)
	return n, nil
}

func (c *chainWriter) startSegment() {
	c.start, c.size, c.parts = c.end.Clone(), 0, 0
	c.index.Reset(c.end.Size)
}
