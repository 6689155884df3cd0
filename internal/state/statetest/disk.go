package statetest

import (
	"io/fs"
	"math/rand/v2"
	"sync"
	"syscall"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/spanseal/spanseal/internal/durable/durabletest"
)

// Disk is for the embedded store what durabletest.FS is for the ledger: a file
// system in memory that loses what was not synced, and whose changes can fail.
type Disk struct {
	*vfs.MemFS

	mu     sync.Mutex
	inject func(op, name string) durabletest.Fault
}

// NewDisk returns an empty disk.
func NewDisk() *Disk { return &Disk{MemFS: vfs.NewCrashableMem()} }

// Inject sets what is asked before each change whether it is to fail. The
// questions come one at a time. With nil, nothing fails.
func (d *Disk) Inject(inject func(op, name string) durabletest.Fault) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.inject = inject
}

// Full makes a disk full: writes get half way, and no file can be made.
func Full(op, _ string) durabletest.Fault {
	return map[string]durabletest.Fault{"write": durabletest.Partial, "create": durabletest.Lost}[op]
}

// PowerCut returns what a power cut would leave. With a nil luck, that is only
// what was synced; otherwise also some of what was not.
func (d *Disk) PowerCut(luck *rand.Rand) *Disk {
	var config vfs.CrashCloneCfg
	if luck != nil {
		config = vfs.CrashCloneCfg{UnsyncedDataPercent: 50, RNG: luck}
	}
	return &Disk{MemFS: d.CrashClone(config)}
}

func (d *Disk) fault(op, name string) (durabletest.Fault, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.inject != nil {
		if fault := d.inject(op, name); fault != durabletest.None {
			return fault, &fs.PathError{Op: op, Path: name, Err: syscall.ENOSPC}
		}
	}
	return durabletest.None, nil
}

// change runs do, unless the change is to be lost.
func (d *Disk) change(op, name string, do func() error) error {
	fault, failure := d.fault(op, name)
	if fault == durabletest.None || fault == durabletest.Landed {
		if err := do(); err != nil {
			return err
		}
	}
	return failure
}

// Create implements vfs.FS.
func (d *Disk) Create(name string, category vfs.DiskWriteCategory) (vfs.File, error) {
	f := &file{disk: d, name: name}
	if err := d.change("create", name, func() (err error) { f.File, err = d.MemFS.Create(name, category); return err }); err != nil {
		return nil, err
	}
	return f, nil
}

// OpenDir implements vfs.FS.
func (d *Disk) OpenDir(name string) (vfs.File, error) {
	directory, err := d.MemFS.OpenDir(name)
	if err != nil {
		return nil, err
	}
	return &file{File: directory, disk: d, name: name}, nil
}

// MkdirAll implements vfs.FS.
func (d *Disk) MkdirAll(name string, mode fs.FileMode) error {
	return d.change("mkdir", name, func() error { return d.MemFS.MkdirAll(name, mode) })
}

// Rename implements vfs.FS.
func (d *Disk) Rename(from, to string) error {
	return d.change("rename", to, func() error { return d.MemFS.Rename(from, to) })
}

// Remove implements vfs.FS.
func (d *Disk) Remove(name string) error {
	return d.change("remove", name, func() error { return d.MemFS.Remove(name) })
}

type file struct {
	vfs.File
	disk *Disk
	name string
}

func (f *file) Write(p []byte) (int, error) {
	fault, failure := f.disk.fault("write", f.name)
	switch fault {
	case durabletest.Lost:
		return 0, failure
	case durabletest.Partial:
		p = p[:len(p)/2]
	}
	n, err := f.File.Write(p)
	if err != nil {
		return n, err
	}
	return n, failure
}

func (f *file) Sync() error { return f.disk.change("sync", f.name, f.File.Sync) }

func (f *file) SyncData() error { return f.Sync() }
