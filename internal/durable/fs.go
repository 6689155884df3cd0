package durable

import (
	"cmp"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
)

// ErrLocked means that someone else holds a lock.
var ErrLocked = errors.New("locked by another process")

// FS is the part of a file system that a Disk needs. No method syncs unless
// its name says so. Tests replace it to inject faults and power cuts.
type FS interface {
	// OpenFile is os.OpenFile. New files are private to their owner.
	OpenFile(name string, flag int) (File, error)
	// Mkdir makes one directory, private to its owner.
	Mkdir(name string) error
	// Rename replaces to with from in one step.
	Rename(from, to string) error
	// Remove removes a file.
	Remove(name string) error
	// List returns a directory's entries. Those of directories end in a slash.
	List(dir string) ([]string, error)
	// SyncDir makes a directory's entries durable.
	SyncDir(dir string) error
	// Lock locks a file, making it if need be, or returns ErrLocked at once.
	// The lock ends with the process, and also excludes this same process.
	Lock(name string) (io.Closer, error)
	// Inode returns a number that a file keeps for life and a copy does not share.
	Inode(name string) (uint64, error)
}

// File is an open file of an FS.
type File interface {
	io.ReaderAt
	io.WriterAt
	io.Closer
	Size() (int64, error)
	Truncate(size int64) error
	Sync() error
}

type osFS struct{}

type osFile struct{ *os.File }

func (f osFile) Size() (int64, error) { return f.Seek(0, io.SeekEnd) }

func (osFS) OpenFile(name string, flag int) (File, error) {
	f, err := os.OpenFile(name, flag, 0o600)
	if err != nil {
		return nil, err
	}
	return osFile{f}, nil
}

func (osFS) Mkdir(name string) error      { return os.Mkdir(name, 0o700) }
func (osFS) Rename(from, to string) error { return os.Rename(from, to) }
func (osFS) Remove(name string) error     { return os.Remove(name) }

func (osFS) List(dir string) ([]string, error) {
	entries, err := os.ReadDir(dir)
	names := make([]string, len(entries))
	for i, entry := range entries {
		names[i] = entry.Name()
		if entry.IsDir() || entry.Type() == fs.ModeSymlink && isDir(filepath.Join(dir, names[i])) {
			names[i] += "/"
		}
	}
	return names, err
}

func isDir(name string) bool {
	info, err := os.Stat(name)
	return err == nil && info.IsDir()
}

// Lock is flock(2) on Unix, as in every release, so releases exclude each other.
func (osFS) Lock(name string) (io.Closer, error) {
	// NFS locks only a file that is open for writing.
	lock := flock.New(name, flock.SetFlag(os.O_RDWR|os.O_CREATE))
	held, err := lock.TryLock()
	if held {
		return lock, nil
	}
	if _, named := errors.AsType[*fs.PathError](err); named {
		return nil, err
	}
	return nil, &fs.PathError{Op: "lock", Path: name, Err: cmp.Or(err, ErrLocked)}
}

// Metadata is what Unix knows of a file on a disk.
type Metadata struct {
	Known       bool
	Inode       uint64
	User, Group int
}

// SyncAndClose takes the results of opening a file or a directory.
func SyncAndClose(f interface {
	io.Closer
	Sync() error
}, err error) error {
	if err != nil {
		return err
	}
	return errors.Join(f.Sync(), f.Close())
}
