package writer

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"slices"
	"time"

	"github.com/spanseal/spanseal/internal/blob"
	"github.com/spanseal/spanseal/internal/ledger"
	"github.com/spanseal/spanseal/record"
)

// activeFolder has a folder for each day, with an empty object for each chain
// that had an open run then. Replicas learn from it whom to look after, without
// visiting every chain there ever was.
const activeFolder = ".active"

// objects keeps each batch as an object of its own, and indexes them in runs.
type objects struct {
	blob.Bucket
	ledger *ledger.Ledger
}

func (objects) shared() bool                                   { return true }
func (o objects) pin() (blob.Store, error)                     { return o.Bucket, nil }
func (o objects) occupy(*Writer) (blob.Store, error)           { return o.Bucket, nil }
func (objects) lock(context.Context) (io.Closer, error)        { return io.NopCloser(nil), nil }
func (objects) sync(context.Context, string) error             { return nil }
func (objects) appendNote(string, int64, []byte) (bool, error) { return false, nil }

func (o objects) writerID(ctx context.Context, _ string) (string, error) {
	fresh := newFormat()
	_, err := o.ledger.Format(ctx)
	if errors.Is(err, fs.ErrNotExist) {
		err = createOnce(ctx, o, ledger.FormatFile, jsonLine(fresh)) // Another replica may be first.
	}
	return fresh.Writer, err
}

func (o objects) append(ctx context.Context, c *chainWriter, events []*record.Event, now time.Time) error {
	if err := c.markActive(ctx, now); err != nil {
		return err
	}
	lock := c.settings.lockAt(c.id, now)
	lock.Hold = slices.ContainsFunc(events, func(e *record.Event) bool { return e.HasLegalHold() || c.held != nil && c.held(e) })
	c.parts++
	part := ledger.Segment{Chain: c.id, First: c.end.Size, Closed: true}
	return o.create(ctx, c.id, part.Name(), encoder().EncodeAll(c.batch.Lines, nil), lock)
}

func (c *chainWriter) markActive(ctx context.Context, now time.Time) error {
	day := now.UTC().Format(time.DateOnly)
	if day == c.marked {
		return nil
	}
	err := createOnce(ctx, c.segments, activeFolder+"/"+day+"/"+c.id, nil)
	if err == nil {
		c.marked = day
	}
	return err
}

// close writes the index of the open run, and now and then a group index.
func (o objects) close(ctx context.Context, c *chainWriter) error {
	if c.size == 0 {
		return nil
	}
	index, err := c.index.Encode(c.id, &c.end)
	if err == nil {
		err = createOnce(ctx, c.segments, ledger.Range{First: c.start.Size, Until: c.end.Size}.File(c.id, ledger.IndexSuffix), index)
	}
	if err != nil {
		return err
	}
	c.startSegment()
	if c.runs++; c.runs%ledger.GroupRuns == 0 {
		return addGroupIndexes(ctx, o, c.id)
	}
	return nil
}

func (o objects) finish(ctx context.Context, c *chainWriter) error {
	if err := o.close(ctx, c); err != nil {
		return err
	}
	return addGroupIndexes(ctx, o, c.id)
}

func (o objects) repair(ctx context.Context, found tail) error {
	for name, index := range found.indexes {
		if err := createOnce(ctx, o, name, index); err != nil {
			return err
		}
	}
	return nil
}

func (o objects) create(ctx context.Context, chain, name string, data []byte, lock blob.Lock) (err error) {
	if ledger.ClassOf(chain) == ledger.ClassLedger && !lock.Until.IsZero() {
		// A command is not told the mode, and takes that of the collector which began the chain.
		// Admin records also speak for records that only the bucket's default locks.
		if lock, err = o.LockLike(ctx, ledger.CheckpointFile(chain, 1), lock); err != nil {
			return err
		}
	}
	return o.CreateLocked(ctx, name, data, lock)
}

// lockAt returns the lock for what is signed for a chain at the given time.
func (s *Settings) lockAt(chain string, at time.Time) blob.Lock {
	if s.RetainUntil == nil {
		return blob.Lock{}
	}
	return blob.Lock{Until: s.RetainUntil(ledger.ClassOf(chain), at)}
}
