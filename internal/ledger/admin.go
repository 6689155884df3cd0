package ledger

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"hash"
	"io/fs"
	"slices"

	"github.com/spanseal/spanseal/internal/blob"
	"github.com/spanseal/spanseal/internal/ledger/inorder"
	"github.com/spanseal/spanseal/record"
)

// AdminLog follows the ledger's admin records as they are written. It checks their
// hashes and links, and no signature. It is not safe for concurrent use.
//
// Everyone writes admin records to one chain, named for the writer in ledger.json. A
// ledger has further ones only after a restore, or if that file was once lost.
type AdminLog struct {
	// Records holds every admin record read so far, without its Bytes.
	Records []Entry
	// Cursors has one for each chain. The last is the one to write to.
	Cursors []*AdminCursor

	ledger *Ledger
}

// AdminCursor says how far one chain was read.
type AdminCursor struct {
	// segment is the one that holds the next admin record, or will, and size how much of it was read.
	segment Segment
	size    int64
	listed  bool
	// At is the position after Last, which is the last record that was read.
	At   Position
	Last *record.Record
}

// Chain returns the id of the chain.
func (c *AdminCursor) Chain() string { return c.segment.Chain }

// AdminLog returns a log that has read nothing yet.
func (l *Ledger) AdminLog(ctx context.Context) (*AdminLog, error) {
	ids, err := ChainIDs(ctx, l.Backend)
	if err != nil {
		return nil, err
	}
	ids = slices.DeleteFunc(ids, func(id string) bool { return ClassOf(id) != ClassLedger })
	if f, err := l.Format(ctx); err == nil {
		current := ClassLedger + "-" + f.Writer
		ids = append(slices.DeleteFunc(ids, func(id string) bool { return id == current }), current)
	} else if !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	_, appends := l.Backend.(blob.Appender)
	log := &AdminLog{ledger: l}
	for _, id := range ids {
		log.Cursors = append(log.Cursors, &AdminCursor{segment: Segment{Chain: id, Closed: !appends}})
	}
	return log, nil
}

// Events returns the events of Records.
func (a *AdminLog) Events() []*record.Event {
	events := make([]*record.Event, len(a.Records))
	for i := range a.Records {
		events[i] = &a.Records[i].Record.AuditEvent
	}
	return events
}

// Update reads the admin records that are new. If there are none, it costs about one
// read of nothing, so a writer can afford it for each batch.
func (a *AdminLog) Update(ctx context.Context) error {
	for _, c := range a.Cursors {
		if err := a.Advance(ctx, c); err != nil {
			return err
		}
	}
	return nil
}

// Advance is Update for one chain.
func (a *AdminLog) Advance(ctx context.Context, c *AdminCursor) error {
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

// catchUp reads a bucket's admin records so far, many at once: each is an object, and every
// start of a replica or a command needs them all.
func (a *AdminLog) catchUp(ctx context.Context, c *AdminCursor) error {
	parts, err := a.ledger.Parts(ctx, Segment{Chain: c.segment.Chain, First: c.segment.First, Until: endless})
	if err != nil {
		return err
	}
	c.listed = true
	read := func(part Segment) (Content, error) { return a.ledger.Read(ctx, part, nil) }
	return inorder.Collect(parts, read, func(content Content) error { return a.take(c, content) })
}

// take adds the new admin records of a segment, and moves the cursor past them.
func (a *AdminLog) take(c *AdminCursor, content Content) error {
	for line := range content.Lines() {
		if line.Sequence < c.At.Size {
			continue
		}
		if line.IsTombstone() {
			return line.Damaged(errors.New("an admin record was removed"))
		}
		entry, err := line.Follow(&c.At)
		if err != nil {
			return err
		}
		entry.Bytes = nil
		a.Records, c.Last = append(a.Records, entry), entry.Record
	}
	if c.size = int64(len(content.Data)); !content.Closed {
		return nil
	} else if c.At.Size == c.segment.First {
		return fmt.Errorf("%w: %s is empty", ErrDamaged, content.Name())
	}
	c.segment.First, c.size = c.At.Size, 0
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
