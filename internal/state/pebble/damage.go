package pebble

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"sync"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/sstable"
	"github.com/cockroachdb/pebble/v2/sstable/blob"
	"github.com/cockroachdb/pebble/v2/vfs"
)

// This file finds the damage that Pebble overlooks or panics on.

// damaged hides its cause's type, by which Pebble would know it for corruption.
func damaged(path string, cause error) error {
	return fmt.Errorf("%s is missing or damaged (%s); %s", path, cause.Error(), restoreHint)
}

// requireLog notices that the write-ahead log was cleared away with other
// files named *.log. Pebble would start without what it held.
func requireLog(disk vfs.FS, directory string) error {
	names, err := disk.List(directory)
	if errors.Is(err, fs.ErrNotExist) || err == nil && len(names) == 0 {
		return damaged(directory, fs.ErrNotExist)
	}
	if err == nil && !slices.ContainsFunc(names, func(name string) bool { return strings.HasSuffix(name, ".log") }) {
		return fmt.Errorf("the *.log files in %s, which held the latest evidence, are gone; make an empty 000000.log there to go on without it, or %s", directory, restoreHint)
	}
	return err
}

// oldLogs keeps requireLog true to its word. While it opens, Pebble may remove
// the old logs before it has made the new one, and a crash then would leave none.
type oldLogs struct {
	mu     sync.Mutex
	opened bool
	names  []string
}

// holdBack reports whether the removal of a file must wait for release.
func (o *oldLogs) holdBack(name string) bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.opened || !strings.HasSuffix(name, ".log") {
		return false
	}
	o.names = append(o.names, name)
	return true
}

// release returns the files held back, and holds back no more.
func (o *oldLogs) release() []string {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.opened = true
	return o.names
}

// requireBlobs checks that each blob file is there, as Pebble does only for tables.
func requireBlobs(db *pebble.DB, disk vfs.FS, directory string) error {
	// A compaction frees a version and its files, unless an iterator holds them.
	version := db.DebugCurrentVersion()
	holder, err := db.NewIter(nil)
	if err != nil {
		return err
	}
	defer holder.Close()
	if version != db.DebugCurrentVersion() {
		return requireBlobs(db, disk, directory)
	}
	for file := range version.BlobFiles.All() {
		path := disk.PathJoin(directory, file.Physical.FileNum.String()+".blob")
		if _, err := disk.Stat(path); err != nil {
			return damaged(path, err)
		}
	}
	return nil
}

// checkBlob reads a blob file's footer, before Pebble does.
func checkBlob(disk vfs.FS, name string) error {
	file, err := disk.Open(name)
	if errors.Is(err, fs.ErrNotExist) {
		return damaged(name, err)
	} else if err != nil {
		return err
	}
	defer file.Close()
	readable, err := sstable.NewSimpleReadable(file)
	if err != nil {
		return err
	}
	if _, err := blob.NewFileReader(context.Background(), readable, blob.FileReaderOptions{}); err != nil {
		return damaged(name, err)
	}
	return nil
}
