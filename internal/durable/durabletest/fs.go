// Package durabletest is a file system in memory that loses what was not
// synced, and whose every change can be made to fail.
package durabletest

import (
	"io"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"syscall"

	"github.com/spanseal/spanseal/internal/durable"
)

// Fault is a way for a change to fail.
type Fault int

// The faults.
const (
	None Fault = iota
	// Lost fails without effect. As on Linux, a lost sync leaves the data
	// readable, and no later sync writes it.
	Lost
	// Landed takes effect and reports failure.
	Landed
	// Partial is Lost, except that a write gets half way.
	Partial
)

// node is a file or a directory: as it is seen, and as a power cut would leave it.
type node struct {
	inode uint64

	data, syncedData []byte
	dirty            [][2]int64

	entries, syncedEntries map[string]*node // nil for a file
	locked                 bool
}

// FS implements durable.FS for absolute paths.
type FS struct {
	// Inject, if set, is asked before each change whether it is to fail. It
	// must not call the FS.
	Inject func(op, name string) Fault

	mu     sync.Mutex
	root   *node
	inodes uint64
}

// New returns an empty file system.
func New() *FS { return &FS{root: newDir()} }

func newDir() *node { return &node{entries: map[string]*node{}, syncedEntries: map[string]*node{}} }

// Disk returns the file system as a durable.Disk.
func (m *FS) Disk() durable.Disk { return durable.Disk{FS: m} }

// PowerCut returns what a power cut would leave. With a nil luck, that is only
// what was synced; otherwise also some of what was not.
func (m *FS) PowerCut(luck *rand.Rand) *FS {
	m.mu.Lock()
	defer m.mu.Unlock()
	return &FS{root: m.root.survivor(luck), inodes: m.inodes}
}

func (n *node) survivor(luck *rand.Rand) *node {
	data := slices.Clone(n.syncedData)
	if unsynced := len(n.data) - len(data); luck != nil && unsynced > 0 {
		data = append(data, n.data[len(data):][:luck.IntN(unsynced+1)]...)
	}
	left := &node{inode: n.inode, data: data, syncedData: slices.Clone(data)}
	if n.entries == nil {
		return left
	}
	left.entries = map[string]*node{}
	names := slices.Concat(slices.Collect(maps.Keys(n.entries)), slices.Collect(maps.Keys(n.syncedEntries)))
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		child := n.syncedEntries[name]
		if luck != nil && luck.IntN(2) == 0 {
			child = n.entries[name]
		}
		if child != nil {
			left.entries[name] = child.survivor(luck)
		}
	}
	left.syncedEntries = maps.Clone(left.entries)
	return left
}

// CopyTo writes every file under a real directory.
func (m *FS) CopyTo(dir string) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.root.copyTo(dir)
}

func (n *node) copyTo(path string) error {
	if n.entries == nil {
		return os.WriteFile(path, n.data, 0o600)
	}
	err := os.MkdirAll(path, 0o700)
	for name, child := range n.entries {
		if err == nil {
			err = child.copyTo(filepath.Join(path, name))
		}
	}
	return err
}

func (m *FS) find(name string) *node {
	if name == "/" {
		return m.root
	}
	if parent := m.find(filepath.Dir(name)); parent != nil {
		return parent.entries[filepath.Base(name)]
	}
	return nil
}

// with runs do on an existing node.
func (m *FS) with(op, name string, do func(*node) error) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	err := fs.ErrNotExist
	if n := m.find(name); n != nil {
		err = do(n)
	}
	if err != nil {
		return &fs.PathError{Op: op, Path: name, Err: err}
	}
	return nil
}

func (m *FS) fault(op, name string) (Fault, error) {
	if m.Inject != nil {
		if fault := m.Inject(op, name); fault != None {
			return fault, syscall.ENOSPC
		}
	}
	return None, nil
}

// change runs do, unless the change is to be lost.
func (m *FS) change(op, name string, do func()) error {
	fault, err := m.fault(op, name)
	if fault == None || fault == Landed {
		do()
	}
	return err
}

func (m *FS) add(op, name string, n *node) error {
	return m.with(op, filepath.Dir(name), func(dir *node) error {
		if name == "/" || dir.entries[filepath.Base(name)] != nil {
			return fs.ErrExist
		}
		m.inodes++
		n.inode = m.inodes
		return m.change(op, name, func() { dir.entries[filepath.Base(name)] = n })
	})
}

// Mkdir implements durable.FS.
func (m *FS) Mkdir(name string) error { return m.add("mkdir", name, newDir()) }

// OpenFile implements durable.FS.
func (m *FS) OpenFile(name string, flag int) (durable.File, error) {
	if flag&os.O_CREATE != 0 {
		if err := m.add("create", name, &node{}); err != nil && (!os.IsExist(err) || flag&os.O_EXCL != 0) {
			return nil, err
		}
	}
	f := &file{fs: m, name: name}
	err := m.with("open", name, func(n *node) error {
		if f.node = n; flag&os.O_TRUNC != 0 {
			n.data = nil
		}
		return nil
	})
	return f, err
}

// Rename implements durable.FS, within one directory.
func (m *FS) Rename(from, to string) error {
	return m.with("rename", from, func(n *node) error {
		return m.change("rename", to, func() {
			dir := m.find(filepath.Dir(from))
			delete(dir.entries, filepath.Base(from))
			dir.entries[filepath.Base(to)] = n
		})
	})
}

// Remove implements durable.FS.
func (m *FS) Remove(name string) error {
	return m.with("remove", name, func(*node) error {
		return m.change("remove", name, func() { delete(m.find(filepath.Dir(name)).entries, filepath.Base(name)) })
	})
}

// List implements durable.FS.
func (m *FS) List(dir string) (names []string, err error) {
	err = m.with("list", dir, func(n *node) error {
		for name, child := range n.entries {
			if child.entries != nil {
				name += "/"
			}
			names = append(names, name)
		}
		return nil
	})
	return names, err
}

// SyncDir implements durable.FS.
func (m *FS) SyncDir(dir string) error {
	return m.with("sync", dir, func(n *node) error {
		return m.change("sync", dir, func() { n.syncedEntries = maps.Clone(n.entries) })
	})
}

// Inode implements durable.FS.
func (m *FS) Inode(name string) (inode uint64, err error) {
	err = m.with("stat", name, func(n *node) error { inode = n.inode; return nil })
	return inode, err
}

// Lock implements durable.FS.
func (m *FS) Lock(name string) (io.Closer, error) {
	if _, err := m.OpenFile(name, os.O_CREATE); err != nil {
		return nil, err
	}
	held := &file{fs: m, name: name, holdsLock: true}
	err := m.with("lock", name, func(n *node) error {
		if n.locked {
			return durable.ErrLocked
		}
		n.locked, held.node = true, n
		return nil
	})
	return held, err
}
