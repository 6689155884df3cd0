package writer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spanseal/spanseal/internal/blob"
	"github.com/spanseal/spanseal/internal/ledger"
)

// ErrBehind means that a checkpoint or an anchor shows records that the ledger
// does not have. Writing on would fork the chain.
var ErrBehind = errors.New("the ledger disagrees with its checkpoints")

// tailSegments is how many segments are read at start. The one before the last
// gives recent event ids when the last is nearly empty.
const tailSegments = 2

// tail is what load found, and repair must still do.
type tail struct {
	chain ledger.Chain
	open  *ledger.Content
	// indexes are those that runs in a bucket lack, by name.
	indexes map[string][]byte
}

// open reads the chain's tail and holds it against the latest checkpoint and
// anchor. It changes no file.
func (c *chainWriter) open(ctx context.Context) error {
	_, err := c.inspect(ctx, false)
	c.keyID = cmp.Or(c.checkpointKey(), c.keyID)
	return err
}

// inspect is open that also returns what is to be repaired. If wary, it checks
// the tail's signatures, which only a Writer's start can afford.
func (c *chainWriter) inspect(ctx context.Context, wary bool) (found tail, err error) {
	// Checkpoints are read first. In a bucket somebody may be adding to the chain.
	for _, log := range slices.Backward(c.logs()) {
		if _, err := log.refresh(ctx); err != nil {
			return found, fmt.Errorf("read checkpoints in %s: %w", log.store, err)
		}
	}
	if found, err = c.load(ctx, wary); err != nil {
		return found, err
	}
	var checked ledger.Checkpoint
	for _, log := range c.logs() {
		if log.last == nil || log.last.Checkpoint == checked {
			continue
		}
		checked = log.last.Checkpoint
		if err := c.extends(ctx, found.chain, &checked, log.store); err != nil {
			return found, err
		}
	}
	return found, nil
}

// checkpointKey returns the key of the last checkpoint if that covers the chain, or "".
func (c *chainWriter) checkpointKey() string {
	if last := c.own.last; last != nil && last.Size == c.end.Size {
		return last.KeyID
	}
	return ""
}

// recover makes the chain ready to be written, at start or after a failed write.
func (c *chainWriter) recover(ctx context.Context) error {
	if c.forked != nil || c.sound {
		return c.forked
	}
	found, err := c.load(ctx, false)
	if err != nil {
		return err
	}
	return c.repair(ctx, found)
}

// repair makes durable what load found. The change lock must have been held
// since, or it could bring back what an erasure removed.
func (c *chainWriter) repair(ctx context.Context, found tail) error {
	err := c.segments.repair(ctx, found)
	c.sound = err == nil
	return err
}

// readToChange is Read for those who will write what they read. It refuses a
// closed file that lacks records of the leftover open one, as when somebody compressed a
// copy of a growing segment: dropping that would destroy them.
func readToChange(ctx context.Context, l *ledger.Ledger, s ledger.Segment) (ledger.Content, error) {
	content, err := l.Read(ctx, s, nil)
	if err != nil || !s.Leftover {
		return content, err
	}
	s.Closed = false
	open, err := l.Read(ctx, s, nil)
	if err == nil && open.Count() > content.Count() {
		err = fmt.Errorf("%w: %s has more records than %s, which no writer made; move that file out of the ledger", ledger.ErrDamaged, s.Name(), content.Name())
	}
	return content, err
}

// load sets the writer's state from the last segments. They must hold all that
// the writer has stored or loaded before.
func (c *chainWriter) load(ctx context.Context, wary bool) (found tail, err error) {
	chain, err := c.ledger.Chain(ctx, c.id)
	if err != nil {
		return found, err
	}
	segments, start := chain.Segments, c.start.Clone()
	from := slices.IndexFunc(segments, func(s ledger.Segment) bool { return s.First >= start.Size || s.Until > start.Size })
	if from < 0 {
		from = len(segments)
	} else if from < len(segments)-tailSegments || segments[from].First < start.Size {
		from = max(from, len(segments)-tailSegments)
		if start, err = c.ledger.Tree(chain).Start(ctx, from); err != nil {
			return found, err
		}
	}

	at, kept := start.Clone(), start.Size >= c.end.Size
	var index ledger.IndexBuilder
	found.indexes = map[string][]byte{}
	for _, segment := range segments[from:] {
		if found.open != nil || segment.First != at.Size {
			return found, fmt.Errorf("%w: %s does not follow the segment before it", ledger.ErrDamaged, segment.Name())
		}
		content, err := readToChange(ctx, c.ledger, segment)
		if err != nil {
			return found, err
		}
		index.Reset(segment.First)
		err = follow(content, &at, wary, func(entry *ledger.Entry) {
			kept = kept || at.Size == c.end.Size && at.Head == c.end.Head
			index.AddEntry(entry)
			if c.seen(entry.Claims.EventID); entry.Record != nil {
				c.keyID = entry.Record.Integrity.Signature.KeyID
			}
		})
		if err != nil {
			return found, err
		}
		// A run with tombstones is left to Remove, whose index says that it is done.
		if segment.Until > 0 && !segment.Indexed && !content.HasTombstones() {
			if data, err := index.Encode(c.id, &at); err == nil {
				found.indexes[ledger.Range{First: segment.First, Until: at.Size}.File(c.id, ledger.IndexSuffix)] = data
			}
		}
		if content.Closed {
			start = at.Clone()
		} else {
			found.open = &content
		}
	}
	if !kept {
		// The files may come back, and every attempt looks again.
		return found, fmt.Errorf("%w: chain %s no longer holds the %d records that were written to it", ledger.ErrDamaged, c.id, c.end.Size)
	}

	c.end = at
	c.startSegment()
	if found.open != nil {
		c.start, c.size, c.index = start, int64(len(found.open.Data)), index
	}
	c.latest = nil
	c.remember(segments...)
	found.chain = chain
	return found, nil
}

// refresh reads a log's latest checkpoint, and checks that the chain extends it.
func (c *chainWriter) refresh(ctx context.Context, log *checkpointLog) error {
	known := log.last
	isNew, err := log.refresh(ctx)
	if err != nil {
		return fmt.Errorf("read checkpoints in %s: %w", log.store, err)
	}
	if !isNew {
		return nil
	}
	var chain ledger.Chain
	if log.last.Size < c.end.Size {
		chain, err = c.ledger.Chain(ctx, c.id)
	}
	if err == nil {
		err = c.extends(ctx, chain, &log.last.Checkpoint, log.store)
	}
	if err != nil {
		log.last, log.unsure = known, true // Check it again next time.
	}
	return err
}

// extends needs the listing only for a checkpoint from before the end.
func (c *chainWriter) extends(ctx context.Context, chain ledger.Chain, checkpoint *ledger.Checkpoint, where blob.Reader) (err error) {
	root := c.end.Root()
	if checkpoint.Size < c.end.Size {
		if root, err = c.ledger.Tree(chain).Root(ctx, checkpoint.Size); err != nil {
			return err
		}
	}
	switch {
	case checkpoint.Size > c.end.Size:
		c.forked = fmt.Errorf("%w: chain %s has %d records, but %s shows that it had %d", ErrBehind, c.id, c.end.Size, where, checkpoint.Size)
	case checkpoint.Root != root:
		c.forked = fmt.Errorf("%w: the first %d records of chain %s are not those that %s shows", ErrBehind, checkpoint.Size, c.id, where)
	}
	return c.forked
}
