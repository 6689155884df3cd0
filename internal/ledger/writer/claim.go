package writer

import (
	"context"
	"crypto/rand"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"regexp"
	"slices"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/spanseal/spanseal/internal/blob"
	"github.com/spanseal/spanseal/internal/durable"
	"github.com/spanseal/spanseal/internal/ledger"
)

const (
	// writerLock is held by a Writer for life, in the ledger and in the anchors.
	writerLock = "writer.lock"
	// changeLock is held for one change of the ledger, by a Writer or a command.
	changeLock = "change.lock"
	lockPoll   = time.Millisecond
	homeFile   = "home.json"
)

var writerPattern = regexp.MustCompile(`^[0-9a-f]{12}$`)

// lock polls, as a blocking flock cannot be cancelled.
func (f files) lock(ctx context.Context) (io.Closer, error) {
	for {
		held, err := f.Lock(changeLock)
		if !errors.Is(err, durable.ErrLocked) {
			return held, err
		}
		select {
		case <-ctx.Done():
			return nil, errors.Join(err, ctx.Err())
		case <-time.After(lockPoll):
		}
	}
}

// heldLock is a folder's writerLock.
type heldLock struct {
	io.Closer
	folder blob.Appender
	inode  uint64
}

func takeWriterLock(folder blob.Appender) (*heldLock, error) {
	held, err := folder.Lock(writerLock)
	if errors.Is(err, durable.ErrLocked) {
		return nil, fmt.Errorf("another writer is using %s; stop it, or give each collector a ledger and anchors of its own: %w", folder, err)
	} else if err != nil {
		return nil, err
	}
	inode, err := folder.Inode(writerLock)
	if err != nil {
		return nil, errors.Join(err, held.Close())
	}
	return &heldLock{held, folder, inode}, nil
}

// claim makes sure that this is the only writer of the only copy of the ledger.
// The anchors come first, so that no folder is made for a ledger that is missing.
func (w *Writer) claim(ctx context.Context) (err error) {
	s := &w.settings
	if s.Anchors != nil {
		if s.Anchors, err = segmentsOf(s.Anchors).occupy(w); err != nil {
			return err
		}
		if err := checkNoChainGone(ctx, s.Ledger, s.Anchors); err != nil {
			return err
		}
	}
	if s.Ledger, err = segmentsOf(s.Ledger).occupy(w); err != nil {
		return err
	}
	w.segments, w.ledger = segmentsOf(s.Ledger), &ledger.Ledger{Backend: s.Ledger}
	w.id, err = w.segments.writerID(ctx, s.Host)
	return err
}

func (f files) occupy(w *Writer) (blob.Store, error) {
	if err := f.Make(); err != nil {
		return nil, err
	}
	folder, err := f.Pin(writerLock)
	if err != nil || segmentsOf(w.settings.Ledger).shared() {
		return folder, err // Writers with chains of their own can share the anchors.
	}
	held, err := takeWriterLock(folder)
	if err == nil {
		w.locks = append(w.locks, held)
	}
	return folder, err
}

// reclaim locks a folder that has come back as a copy, as after a move to another
// disk, and has the chains checked against what was written to them.
func (w *Writer) reclaim(ctx context.Context) error {
	for i, old := range w.locks {
		if inode, err := old.folder.Inode(writerLock); err != nil || inode == old.inode {
			continue // A folder that is away fails where it is used.
		}
		if f, err := w.ledger.Format(ctx); err != nil {
			return err
		} else if f.Writer != w.id {
			return fmt.Errorf("another ledger has taken the place of %s; put the right one back, or restart the collector", w.segments)
		}
		held, err := takeWriterLock(old.folder)
		if err != nil {
			return err
		}
		w.locks[i] = held
		_ = old.Close() // Nothing was written to it.
		for _, c := range w.chains {
			c.sound = false
		}
	}
	return nil
}

func (w *Writer) unlock() (err error) {
	for _, held := range w.locks {
		err = errors.Join(err, held.Close())
	}
	w.locks = nil
	return err
}

func (f files) writerID(ctx context.Context, host string) (string, error) {
	found, err := f.ledger.Format(ctx)
	if errors.Is(err, fs.ErrNotExist) {
		found = newFormat()
		err = f.Create(ctx, ledger.FormatFile, jsonLine(found))
	}
	if err != nil {
		return "", err
	} else if !writerPattern.MatchString(found.Writer) {
		return "", fmt.Errorf("%w: %s/%s names no writer", ledger.ErrDamaged, f, ledger.FormatFile)
	}
	return found.Writer, checkHome(ctx, f, host)
}

func newFormat() ledger.Format {
	random := make([]byte, 6)
	rand.Read(random)
	return ledger.Format{Version: ledger.FormatVersion, Writer: hex.EncodeToString(random)}
}

func jsonLine[T ledger.Format | home](value T) []byte {
	text, _ := json.Marshal(value) // Only broken UTF-8 could fail, and there is none.
	return append(text, '\n')
}

// home says where a ledger was last written.
type home struct {
	Host  string `json:"host"`
	Inode uint64 `json:"inode"`
}

// checkHome refuses a ledger that was copied from another host, where the
// original may still be growing. A new host name alone is a volume in a new
// container, and a new inode alone is a restore; both are let through. So is a
// clone of the whole disk, which only shared anchors can show up.
func checkHome(ctx context.Context, dir blob.Appender, host string) error {
	inode, err := dir.Inode(ledger.FormatFile)
	if err != nil {
		return err
	}
	here, last := home{host, inode}, home{}
	data, err := dir.Read(ctx, homeFile, 0, 64<<10)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if json.Unmarshal(data, &last) == nil && last.Host != here.Host && last.Inode != here.Inode {
		return fmt.Errorf("ledger %s is a copy of one that was written on host %q, and two writers would fork its chains; "+
			"give this collector an empty directory and anchors of its own, or, if the original is retired, delete %s/%s", dir, last.Host, dir, homeFile)
	}
	if last == here {
		return nil
	}
	return dir.Replace(ctx, homeFile, jsonLine(here))
}

// checkNoChainGone refuses a ledger that lacks a chain which its anchors have.
func checkNoChainGone(ctx context.Context, store, anchors blob.Reader) error {
	anchored, err := ledger.ChainIDs(ctx, anchors)
	if err != nil {
		return fmt.Errorf("read anchors: %w", err)
	}
	present, err := ledger.ChainIDs(ctx, store)
	if err != nil {
		return err
	}
	for _, id := range anchored {
		if slices.Contains(present, id) {
			continue
		}
		if last, err := ledger.Latest(ctx, anchors, id); err != nil {
			return fmt.Errorf("read anchors: %w", err)
		} else if last != nil && last.Size > 0 {
			return fmt.Errorf("%w: chain %s is not in %s, but %s shows that it had %d records", ErrBehind, id, store, anchors, last.Size)
		}
	}
	return nil
}
