package ledger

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

	"github.com/spanseal/spanseal/internal/durable"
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

// noLock is the lock of a Backend that needs none.
type noLock struct{}

func (noLock) Close() error { return nil }

func tryLock(backend Backend, name string) (io.Closer, error) {
	if appender, ok := backend.(Appender); ok {
		return appender.Lock(name)
	}
	return noLock{}, nil
}

// lock waits for a lock. It polls, as a blocking flock cannot be cancelled.
func lock(ctx context.Context, backend Backend, name string) (io.Closer, error) {
	for {
		held, err := tryLock(backend, name)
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
	folder Appender
	inode  uint64
}

func takeWriterLock(folder Appender) (*heldLock, error) {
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
		if s.Anchors, err = w.occupy(s.Anchors); err != nil {
			return err
		}
		if err := checkNoChainGone(ctx, s.Ledger, s.Anchors); err != nil {
			return err
		}
	}
	if s.Ledger, err = w.occupy(s.Ledger); err != nil {
		return err
	}
	dir, appends := s.Ledger.(Appender)
	if w.id, err = (&Ledger{s.Ledger}).writerID(ctx); err != nil || !appends {
		return err
	}
	return checkHome(ctx, dir, s.Host)
}

// occupy makes, pins and locks a Backend, if it is a directory.
func (w *Writer) occupy(backend Backend) (_ Backend, err error) {
	if d, ok := backend.(*dir); ok {
		if err := d.makeFolders("."); err != nil {
			return nil, err
		}
	}
	if backend, err = pin(backend); err != nil {
		return nil, err
	}
	// Writers with chains of their own can share the anchors.
	_, alone := w.settings.Ledger.(Appender)
	if folder, ok := backend.(Appender); ok && alone {
		held, err := takeWriterLock(folder)
		if err != nil {
			return nil, err
		}
		w.locks = append(w.locks, held)
	}
	return backend, nil
}

// reclaim locks a folder that has come back as a copy, as after a move to another
// disk, and has the chains checked against what was written to them.
func (w *Writer) reclaim(ctx context.Context) error {
	for i, old := range w.locks {
		if inode, err := old.folder.Inode(writerLock); err != nil || inode == old.inode {
			continue // A folder that is away fails where it is used.
		}
		ledger := &Ledger{w.settings.Ledger}
		if f, err := ledger.format(ctx); err != nil {
			return err
		} else if f.Writer != w.id {
			return fmt.Errorf("another ledger has taken the place of %s; put the right one back, or restart the collector", ledger.Backend)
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

// writerID returns the id that names this writer's chains, and marks a new
// ledger with its format. Where files cannot grow, every writer is new.
func (l *Ledger) writerID(ctx context.Context) (string, error) {
	fresh := newFormat()
	_, appends := l.Backend.(Appender)

	found, err := l.format(ctx)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		err = l.Backend.Create(ctx, FormatFile, jsonLine(fresh))
		if errors.Is(err, fs.ErrExist) && !appends {
			err = nil // Another replica was first.
		}
		return fresh.Writer, err
	case err != nil || !appends:
		return fresh.Writer, err
	case !writerPattern.MatchString(found.Writer):
		return "", fmt.Errorf("%w: %s/%s names no writer", ErrDamaged, l.Backend, FormatFile)
	}
	return found.Writer, nil
}

func newFormat() format {
	random := make([]byte, 6)
	rand.Read(random)
	return format{Version: formatVersion, Writer: hex.EncodeToString(random)}
}

func jsonLine[T format | home](value T) []byte {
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
func checkHome(ctx context.Context, dir Appender, host string) error {
	inode, err := dir.Inode(FormatFile)
	if err != nil {
		return err
	}
	here, last := home{host, inode}, home{}
	data, err := dir.Read(ctx, homeFile, 0, smallFile)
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
func checkNoChainGone(ctx context.Context, ledger, anchors Backend) error {
	anchored, err := ChainIDs(ctx, anchors)
	if err != nil {
		return fmt.Errorf("read anchors: %w", err)
	}
	present, err := ChainIDs(ctx, ledger)
	if err != nil {
		return err
	}
	for _, id := range anchored {
		if slices.Contains(present, id) {
			continue
		}
		if last, err := Latest(ctx, anchors, id); err != nil {
			return fmt.Errorf("read anchors: %w", err)
		} else if last != nil && last.Size > 0 {
			return fmt.Errorf("%w: chain %s is not in %s, but %s shows that it had %d records", ErrBehind, id, ledger, anchors, last.Size)
		}
	}
	return nil
}
