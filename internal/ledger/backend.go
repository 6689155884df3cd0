// Package ledger keeps chains of sealed records and their checkpoints, and
// reads them back. docs/reference/ledger.md describes the files.
//
// A Ledger reads, also while a Writer in another process appends. Segments and
// checkpoints are evidence. Indexes are derived from segments: where one is
// missing or damaged, readers do without it.
package ledger

import (
	"context"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spanseal/spanseal/internal/bucket"
	"github.com/spanseal/spanseal/internal/durable"
)

// Backend holds the files of a ledger or of its anchors. Names are relative,
// with slashes. A change is durable once it returns nil; after an error it may
// or may not have happened. A Backend is safe for concurrent use.
//
// On a Backend that is no Appender, each Writer starts new chains, and each
// batch and each checkpoint is a file of its own, written once.
type Backend interface {
	// String is the location, for messages.
	String() string
	// List returns the entries of a folder ("" is the top). Those of folders
	// end in a slash. A missing folder is empty or gives fs.ErrNotExist.
	List(ctx context.Context, folder string) ([]string, error)
	// Read returns up to limit bytes from offset on, or fs.ErrNotExist.
	Read(ctx context.Context, name string, offset, limit int64) ([]byte, error)
	// Create makes a whole file in one step, or fails with fs.ErrExist.
	Create(ctx context.Context, name string, data []byte) error
	// Replace makes or replaces a whole file in one step.
	Replace(ctx context.Context, name string, data []byte) error
	// Remove removes a file, if it is there.
	Remove(ctx context.Context, name string) error
}

// Appender is a Backend whose files can grow, and so need locks.
type Appender interface {
	Backend
	// Append is durable.Disk.Append.
	Append(name string, size int64, data []byte) error
	// Rewrite is durable.Disk.Rewrite.
	Rewrite(name string, data []byte) error
	// Copy is durable.Disk.Copy.
	Copy(w io.Writer, name string, size int64) error
	// Lock is durable.FS.Lock.
	Lock(name string) (io.Closer, error)
	// Inode is durable.FS.Inode.
	Inode(name string) (uint64, error)
}

// Same reports whether two Backends are one place. A ledger's own checkpoints
// would pass for its anchors, and prove nothing.
func Same(a, b Backend) bool {
	if one, ok := a.(*bucket.Bucket); ok {
		other, ok := b.(*bucket.Bucket)
		return ok && one.Location().Contains(other.Location()) && other.Location().Contains(one.Location())
	}
	first, errFirst := os.Stat(a.String())
	second, errSecond := os.Stat(b.String())
	return a.String() == b.String() || errFirst == nil && errSecond == nil && os.SameFile(first, second)
}

// Locate returns the Backend for what a user typed or configured as a ledger or
// as anchors. It makes nothing.
func Locate(ctx context.Context, location string) (Backend, error) {
	if bucket.IsURL(location) {
		place, err := bucket.ParseURL(location)
		if err != nil {
			return nil, err
		}
		return bucket.Open(ctx, place, bucket.LockModeNone)
	}
	if scheme, _, ok := strings.Cut(location, "://"); ok {
		return nil, fmt.Errorf("locations of the kind %s:// are not supported", scheme)
	}
	return NewDir(durable.OS, location), nil
}
