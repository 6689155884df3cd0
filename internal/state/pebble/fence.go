package pebble

import (
	"io"
	"os"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/cockroachdb/pebble/v2/vfs"
)

// fence stands between Pebble and the disk. Pebble panics when it cannot write
// its log or manifest, so it is never told. The first error trips the fence, and
// from then nothing more reaches the disk, which stays as a crash at that moment
// would have left it. Pebble runs on in memory until it is closed. Its word that
// a commit is synced therefore counts only if err is still nil afterwards.
type fence struct {
	vfs.FS
	oldLogs oldLogs
	memory  *vfs.MemFS               // the files made since the trip
	log     atomic.Pointer[openFile] // the newest log
	once    sync.Once
	cause   error // set before tripped is closed
	tripped chan struct{}
}

func newFence(disk vfs.FS) *fence {
	return &fence{FS: disk, memory: vfs.NewMem(), tripped: make(chan struct{})}
}

func (f *fence) trip(cause error) {
	f.once.Do(func() {
		f.cause = cause
		close(f.tripped)
	})
}

func (f *fence) err() error {
	select {
	case <-f.tripped:
		return f.cause
	default:
		return nil
	}
}

// checkLog trips the fence if the log has been removed or replaced. Writes to
// it would go on succeeding, and no restart would find them.
func (f *fence) checkLog() {
	log := f.log.Load()
	// Pebble itself removes a log only after it has made the next.
	if err := log.check(f.FS); err != nil && f.log.Load() == log {
		f.trip(err)
	}
}

// pass changes the disk unless the fence has tripped, and reports whether that was done.
func (f *fence) pass(change func() error) bool {
	if f.err() != nil {
		return false
	}
	err := change()
	if err != nil {
		f.trip(err)
	}
	return err == nil
}

func (f *fence) Create(name string, category vfs.DiskWriteCategory) (vfs.File, error) {
	f.orderMarker(name)
	var file vfs.File
	if f.pass(func() (err error) { file, err = f.FS.Create(name, category); return err }) {
		if strings.HasSuffix(name, ".log") {
			f.pass(func() error {
				log, err := watch(f.FS, name)
				if err == nil {
					f.log.Store(log)
				}
				return err
			})
		}
		return &fencedFile{File: file, fence: f, table: strings.HasSuffix(name, ".sst")}, nil
	}
	// Writers may be waiting for a flush, but never for a compaction, which could fill the memory.
	if category == "pebble-compaction" || category == "pebble-blob-file-rewrite" {
		return nil, f.err()
	}
	return f.memory.Create(f.PathBase(name), category)
}

// orderMarker syncs the directory before a marker is made or removed. Pebble
// makes a manifest, makes the marker that names it and removes the old marker
// with no sync between, and a power cut may keep any of the three.
func (f *fence) orderMarker(name string) {
	if strings.HasPrefix(f.PathBase(name), "marker.") {
		f.pass(func() error { return syncDirectory(f.FS, f.PathDir(name)) })
	}
}

func (f *fence) Open(name string, options ...vfs.OpenOption) (vfs.File, error) {
	if file, err := f.memory.Open(f.PathBase(name)); err == nil {
		return file, nil
	}
	if strings.HasSuffix(name, ".blob") {
		if err := checkBlob(f.FS, name); err != nil {
			f.trip(err)
			return nil, err
		}
	}
	return f.FS.Open(name, options...)
}

func (f *fence) Stat(name string) (vfs.FileInfo, error) {
	if info, err := f.memory.Stat(f.PathBase(name)); err == nil {
		return info, nil
	}
	return f.FS.Stat(name)
}

func (f *fence) OpenDir(name string) (vfs.File, error) {
	directory, err := f.FS.OpenDir(name)
	if err != nil {
		return nil, err
	}
	return &fencedFile{File: directory, fence: f}, nil
}

func (f *fence) Remove(name string) error {
	if f.oldLogs.holdBack(name) {
		return nil
	}
	f.orderMarker(name)
	f.pass(func() error {
		if err := f.FS.Remove(name); !os.IsNotExist(err) {
			return err
		}
		return nil
	})
	return nil
}

func (f *fence) Rename(from, to string) error {
	f.pass(func() error { return f.FS.Rename(from, to) })
	return nil
}

// MkdirAll does nothing: the store has made the directory, and must notice if it has gone.
func (*fence) MkdirAll(string, os.FileMode) error { return nil }

// Lock does nothing: the store holds its own lock, also while the database is closed.
func (*fence) Lock(string) (io.Closer, error) { return io.NopCloser(nil), nil }

type fencedFile struct {
	vfs.File
	fence *fence
	// Pebble reads tables back, so it must hear that one is incomplete. It then writes another.
	// It panics on hearing so of a blob file, which Open refuses instead.
	table bool
}

func (f *fencedFile) pass(change func() error) error {
	if !f.fence.pass(change) && f.table {
		return f.fence.err()
	}
	return nil
}

func (f *fencedFile) Write(p []byte) (int, error) {
	if err := f.pass(func() error { _, err := f.File.Write(p); return err }); err != nil {
		return 0, err
	}
	return len(p), nil
}

func (f *fencedFile) Sync() error { return f.pass(f.File.Sync) }

func (f *fencedFile) SyncData() error { return f.pass(f.File.SyncData) }

func (f *fencedFile) SyncTo(length int64) (full bool, err error) {
	err = f.pass(func() (err error) { full, err = f.File.SyncTo(length); return err })
	return full, err
}

// Preallocate is a hint, and not every file system takes it.
func (f *fencedFile) Preallocate(offset, length int64) error {
	if f.fence.err() == nil {
		_ = f.File.Preallocate(offset, length)
	}
	return nil
}

func (f *fencedFile) Close() error {
	err := f.File.Close()
	return f.pass(func() error { return err })
}
