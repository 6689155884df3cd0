package ledger

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"hash"
	"io/fs"
	"slices"

	"github.com/spanseal/spanseal/internal/seal"
	"github.com/spanseal/spanseal/record"
)

// ActLog follows the ledger's own acts as they are written. It checks their
// hashes and links, and no signature. It is not safe for concurrent use.
//
// Everyone writes acts to one chain, named for the writer in ledger.json. A
// ledger has further ones only after a restore, or if that file was once lost.
type ActLog struct {
	// Acts holds every act read so far, without its Bytes.
	Acts []Entry

	ledger  *Ledger
	cursors []*actCursor
}

type actCursor struct {
	// segment is the one that holds the next act, or will, and size how much of it was read.
	segment Segment
	size    int64
	at      seal.Position
	last    *record.Record
	listed  bool
}

// ActLog returns a log that has read nothing yet.
func (l *Ledger) ActLog(ctx context.Context) (*ActLog, error) {
	ids, err := ChainIDs(ctx, l.Backend)
	if err != nil {
		return nil, err
	}
	ids = slices.DeleteFunc(ids, func(id string) bool { return ClassOf(id) != ClassLedger })
	if f, err := l.format(ctx); err == nil {
		current := ClassLedger + "-" + f.Writer
		ids = append(slices.DeleteFunc(ids, func(id string) bool { return id == current }), current)
	} else if !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	_, appends := l.Backend.(Appender)
	log := &ActLog{ledger: l}
	for _, id := range ids {
		log.cursors = append(log.cursors, &actCursor{segment: Segment{Chain: id, Closed: !appends}})
	}
	return log, nil
}

// Events returns the events of Acts.
func (a *ActLog) Events() []*record.Event {
	events := make([]*record.Event, len(a.Acts))
	for i := range a.Acts {
		events[i] = &a.Acts[i].Record.AuditEvent
	}
	return events
}

// Update reads the acts that are new. If there are none, it costs about one
// read of nothing, so a writer can afford it for each batch.
func (a *ActLog) Update(ctx context.Context) error {
	for _, c := range a.cursors {
		if err := a.advance(ctx, c); err != nil {
			return err
		}
	}
	return nil
}

func (a *ActLog) advance(ctx context.Context, c *actCursor) error {
	if !c.listed && InBucket(a.ledger.Backend) {
		return a.catchUp(ctx, c) // A listing shows every finished put.
	}
	if c.size > 0 {
		if more, err := a.ledger.Backend.Read(ctx, c.segment.Name(), c.size, 1); err == nil && len(more) == 0 {
			return nil
		}
	}
	for {
		content, err := a.ledger.Read(ctx, c.segment, nil)
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		} else if err != nil {
			return err
		}
		if err := a.take(c, content); err != nil || !content.Closed {
			return err
		}
	}
}

// catchUp reads a bucket's acts so far, many at once: each is an object, and every
// start of a replica or a command needs them all.
func (a *ActLog) catchUp(ctx context.Context, c *actCursor) error {
	parts, err := a.ledger.parts(ctx, Segment{Chain: c.segment.Chain, First: c.segment.First, Until: endless})
	if err != nil {
		return err
	}
	c.listed = true
	read := func(part Segment) (Content, error) { return a.ledger.Read(ctx, part, nil) }
	return together(parts, read, func(content Content) error { return a.take(c, content) })
}

// take adds the new acts of a segment, and moves the cursor past them.
func (a *ActLog) take(c *actCursor, content Content) error {
	for line := range content.Lines() {
		if line.Sequence < c.at.Size {
			continue
		}
		if line.IsTombstone() {
			return line.Damaged(errors.New("an act of the ledger was removed"))
		}
		entry, err := line.Follow(&c.at)
		if err != nil {
			return err
		}
		entry.Bytes = nil
		a.Acts, c.last = append(a.Acts, entry), entry.Record
	}
	if c.size = int64(len(content.Data)); !content.Closed {
		return nil
	} else if c.at.Size == c.segment.First {
		return fmt.Errorf("%w: %s is empty", ErrDamaged, content.Name())
	}
	c.segment.First, c.size = c.at.Size, 0
	return nil
}

// RangeDigest computes the digest of a record.Range. The zero value is ready.
type RangeDigest struct {
	hash hash.Hash
	line []byte
}

// Add takes the next record's tombstone.
func (d *RangeDigest) Add(t *Tombstone) {
	if d.hash == nil {
		d.hash = sha256.New()
	}
	d.line = t.AppendLine(d.line[:0])
	d.hash.Write(d.line)
}

// String returns the digest of one or more tombstones.
func (d *RangeDigest) String() string { return record.Hash(d.hash.Sum(nil)).String() }
