package writer

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"time"

	"github.com/spanseal/spanseal/internal/blob"
	"github.com/spanseal/spanseal/internal/ledger"
	"github.com/spanseal/spanseal/internal/signer"
)

// checkpointLog adds to a chain's checkpoints in one store. It appends only
// to a file that it made and that never failed, so nothing is ever rewritten
// and only a file's end can be torn.
type checkpointLog struct {
	store segments
	chain string
	// last is the latest checkpoint, as read or written.
	last *ledger.Signed
	// size is that of last's file, or 0 if that file is not to grow.
	size int64
	// unsure is set after a failed write, which may have left a file.
	unsure bool
}

// refresh reads the latest checkpoint, and reports whether it is a new one.
func (l *checkpointLog) refresh(ctx context.Context) (bool, error) {
	found, err := ledger.Latest(ctx, l.store, l.chain)
	if err != nil {
		return false, err
	}
	l.unsure = false
	if found != nil && l.last != nil && found.File == l.last.File && bytes.Equal(found.Note, l.last.Note) {
		return false, nil
	}
	l.last, l.size = found, 0
	return found != nil, nil
}

func (l *checkpointLog) add(ctx context.Context, signed ledger.Signed, lock blob.Lock) error {
	if signed.File = 0; l.last != nil {
		signed.File = l.last.File
	}
	appended, err := l.store.appendNote(ledger.CheckpointFile(l.chain, signed.File), l.size, signed.Note)
	if !appended {
		signed.File, l.size = signed.File+1, 0
		err = l.store.create(ctx, l.chain, ledger.CheckpointFile(l.chain, signed.File), signed.Note, lock)
	}
	if err != nil {
		l.size, l.unsure = 0, true
		return err
	}
	l.last, l.size = &signed, l.size+int64(len(signed.Note))
	return nil
}

// checkpoint signs the chain's position and writes it to the ledger.
func (c *chainWriter) checkpoint(ctx context.Context, occasion ledger.Occasion) error {
	now := c.settings.Now()
	key, err := c.key(ctx, now)
	if err != nil {
		return err
	}
	signed := ledger.Signed{Checkpoint: ledger.Checkpoint{
		Chain: c.id, Size: c.end.Size, Root: c.end.Root(), Time: now.Truncate(time.Millisecond), Occasion: occasion,
	}}
	if signed.Note, err = signed.Sign(key, signer.Text(ctx, c.settings.Signer, key)); err != nil {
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

func (c *chainWriter) publish(ctx context.Context, log *checkpointLog, signed ledger.Signed) error {
	// Where chains outlive a process, a copy of the ledger may be writing too.
	if !c.segments.shared() || log.unsure {
		if err := c.refresh(ctx, log); err != nil {
			return err
		}
	}
	err := log.add(ctx, signed, c.settings.lockAt(c.id, signed.Time))
	if errors.Is(err, fs.ErrExist) && signed.Occasion != ledger.OccasionCommand {
		// Another replica took this one for dead, and signed for it.
		if err := c.refresh(ctx, log); err != nil {
			return err
		}
		err = log.add(ctx, signed, c.settings.lockAt(c.id, signed.Time))
	}
	if err != nil {
		return fmt.Errorf("write checkpoint to %s: %w", log.store, err)
	}
	return nil
}

func (c *chainWriter) logs() []*checkpointLog {
	if c.anchors == nil {
		return []*checkpointLog{c.own}
	}
	return []*checkpointLog{c.own, c.anchors}
}
