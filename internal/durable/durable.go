// Package durable holds every rule for getting bytes onto a disk so that they
// survive a power cut.
//
// When a method returns nil, its change is durable. When it fails, the change
// may or may not have happened, and may be visible without being durable. A
// failed sync cannot be retried: the kernel may mark the pages clean and report
// success next time. Bytes of unknown fate must be written again, by Rewrite.
//
// All of this trusts the disk not to lie about its cache.
package durable

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// TempSuffix ends the name of a file that is still being written. A crash can
// leave one behind; the next Replace of the same file reuses it.
const TempSuffix = ".tmp"

// ErrChanged means that a file is not as long as its appender left it.
var ErrChanged = errors.New("file was changed by someone else")

// Disk makes durable changes to a file system.
type Disk struct{ FS }

// OS is the machine's own file system.
var OS = Disk{osFS{}}

// MkdirAll makes dir and its missing parents.
func (d Disk) MkdirAll(dir string) error {
	dir = filepath.Clean(dir)
	err := d.EnsureDir(dir)
	if parent := filepath.Dir(dir); errors.Is(err, fs.ErrNotExist) && parent != dir {
		if err := d.MkdirAll(parent); err != nil {
			return err
		}
		return d.EnsureDir(dir)
	}
	return err
}

// EnsureDir makes dir, unless it exists. Its parent must exist.
func (d Disk) EnsureDir(dir string) error {
	err := d.Mkdir(dir)
	if err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	// An existing directory may be what a failed attempt left unsynced, unless
	// its parent is not ours to open.
	if syncErr := d.SyncDir(filepath.Dir(dir)); err == nil || !errors.Is(syncErr, fs.ErrPermission) {
		return syncErr
	}
	return nil
}

// Create writes a new file, or fails with fs.ErrExist. A crash can leave the
// file short.
func (d Disk) Create(name string, data []byte) error {
	if err := d.write(name, os.O_CREATE|os.O_EXCL, data); err != nil {
		return err
	}
	return d.SyncDir(filepath.Dir(name))
}

// Replace sets a file's content in one step: a crash leaves the old or the new.
func (d Disk) Replace(name string, data []byte) error {
	temp := name + TempSuffix
	err := d.write(temp, os.O_CREATE|os.O_TRUNC, data)
	if err == nil {
		err = d.Rename(temp, name)
	}
	if err != nil {
		_ = d.Remove(temp) // Gives the space back; harmless if it fails.
		return err
	}
	return d.SyncDir(filepath.Dir(name))
}

// Append adds data to a file of the given size, making the file if size is 0.
// A crash can leave any prefix of data.
func (d Disk) Append(name string, size int64, data []byte) error {
	flag := os.O_WRONLY
	if size == 0 {
		flag |= os.O_CREATE
	}
	err := d.change(name, flag, func(f File) error {
		if err := checkSize(f, name, size); err != nil {
			return err
		}
		_, err := f.WriteAt(data, size)
		return err
	})
	if err != nil || size > 0 {
		return err
	}
	return d.SyncDir(filepath.Dir(name))
}

// Rewrite makes durable what was just read from the start of a file, and cuts
// off the rest. It writes in place, so it needs no free space.
func (d Disk) Rewrite(name string, data []byte) error {
	if err := d.write(name, 0, data); err != nil {
		return err
	}
	return d.SyncDir(filepath.Dir(name))
}

// Delete removes a file. One that is already gone is no error.
func (d Disk) Delete(name string) error {
	if err := d.Remove(name); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return d.SyncDir(filepath.Dir(name))
}

// Read returns up to limit bytes of a file, from offset on.
func (d Disk) Read(name string, offset, limit int64) ([]byte, error) {
	f, err := d.OpenFile(name, os.O_RDONLY)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	size, err := f.Size()
	if err != nil {
		return nil, err
	}
	data := make([]byte, max(0, min(limit, size-offset)))
	n, err := f.ReadAt(data, offset)
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return data[:n], err
}

// Copy writes a file of the given size to w, without holding it in memory.
func (d Disk) Copy(w io.Writer, name string, size int64) error {
	f, err := d.OpenFile(name, os.O_RDONLY)
	if err != nil {
		return err
	}
	defer f.Close()
	if err := checkSize(f, name, size); err != nil {
		return err
	}
	_, err = io.Copy(w, io.NewSectionReader(f, 0, size))
	return err
}

func checkSize(f File, name string, size int64) error {
	found, err := f.Size()
	if err == nil && found != size {
		return fmt.Errorf("%s: %w: it has %d bytes, not %d", name, ErrChanged, found, size)
	}
	return err
}

func (d Disk) write(name string, flag int, data []byte) error {
	return d.change(name, os.O_WRONLY|flag, func(f File) error {
		if _, err := f.WriteAt(data, 0); err != nil {
			return err
		}
		return f.Truncate(int64(len(data)))
	})
}

// change opens a file, edits it and syncs it.
func (d Disk) change(name string, flag int, edit func(File) error) error {
	f, err := d.OpenFile(name, flag)
	if err != nil {
		return err
	}
	if err = edit(f); err == nil {
		err = f.Sync()
	}
	return errors.Join(err, f.Close())
}
