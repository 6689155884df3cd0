// Package blob says what a ledger needs of the place that holds its files.
//
// Names are relative, with slashes. A change is durable once it returns nil;
// after an error it may or may not have happened. Every method is safe for
// concurrent use.
package blob

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"
)

// Reader is all that reading and verifying need.
type Reader interface {
	// String is the location, for messages.
	String() string
	// List returns the entries of a folder ("" is the top). Those of folders
	// end in a slash. A missing folder is empty or gives fs.ErrNotExist.
	List(ctx context.Context, folder string) ([]string, error)
	// Read returns up to limit bytes from offset on, or fs.ErrNotExist.
	Read(ctx context.Context, name string, offset, limit int64) ([]byte, error)
}

// Store can be written too. Each is either an Appender or a Bucket.
type Store interface {
	Reader
	// Create makes a whole file in one step, or fails with fs.ErrExist.
	Create(ctx context.Context, name string, data []byte) error
	// Replace makes or replaces a whole file in one step, and keeps no older version.
	Replace(ctx context.Context, name string, data []byte) error
	// Remove removes a file, if it is there.
	Remove(ctx context.Context, name string) error
}

// Appender is a Store whose files can grow, and so need locks.
type Appender interface {
	Store
	// Make makes the top folder, unless it is there.
	Make() error
	// Pin returns an Appender that keeps to the folder that is there now, or to a copy
	// with the marker file. While that is away, every call fails: it is neither taken
	// for empty, nor made anew.
	Pin(marker string) (Appender, error)
	// Append, Rewrite, Copy, Lock and Inode are those of durable.Disk.
	Append(name string, size int64, data []byte) error
	Rewrite(name string, data []byte) error
	Copy(w io.Writer, name string, size int64) error
	Lock(name string) (io.Closer, error)
	Inode(name string) (uint64, error)
}

// List returns a folder's sorted entries, and none if it is missing.
func List(ctx context.Context, r Reader, folder string) ([]string, error) {
	names, err := r.List(ctx, folder)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	slices.Sort(names)
	return names, err
}

// Same reports whether two Readers are one place. A ledger's own checkpoints
// would pass for its anchors, and prove nothing.
func Same(a, b Reader) bool {
	if bucket, ok := a.(Bucket); ok {
		return bucket.Is(b)
	}
	first, errFirst := os.Stat(a.String())
	second, errSecond := os.Stat(b.String())
	return a.String() == b.String() || errFirst == nil && errSecond == nil && os.SameFile(first, second)
}

var schemes = map[string]func(ctx context.Context, url string) (Bucket, error){}

// Register gives OpenURL a scheme. A back end calls it from init, so that a
// program links only those which it imports.
func Register(scheme string, open func(ctx context.Context, url string) (Bucket, error)) {
	schemes[scheme] = open
}

// OpenURL opens a location of the form SCHEME://….
func OpenURL(ctx context.Context, url string) (Bucket, error) {
	scheme, _, _ := strings.Cut(url, "://")
	if open := schemes[strings.ToLower(scheme)]; open != nil {
		return open(ctx, url)
	} else if strings.EqualFold(scheme, "s3") {
		return nil, errors.New(`to read s3:// locations, this program must import _ "github.com/spanseal/spanseal/verify/s3"`)
	}
	return nil, fmt.Errorf("locations of the kind %s:// are not supported", scheme)
}
