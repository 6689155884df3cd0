// Package dir is the blob.Appender in a directory.
package dir

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"path/filepath"

	"github.com/spanseal/spanseal/internal/blob"
	"github.com/spanseal/spanseal/internal/durable"
)

type dir struct {
	disk durable.Disk
	root string
	// pinned, if set, is the inode that root had at Pin.
	pinned *uint64
	marker string
}

// New returns the store for a directory, which is made on first write.
func New(disk durable.Disk, root string) blob.Appender { return &dir{disk: disk, root: root} }

func (d *dir) Make() error { return d.makeFolders(".") }

func (d *dir) Pin(marker string) (blob.Appender, error) {
	if d.pinned != nil {
		return d, nil
	}
	inode, err := d.disk.Inode(d.root)
	return &dir{d.disk, d.root, &inode, marker}, err
}

// away fails unless the pinned directory is in its place, or a copy of it is.
func (d *dir) away() error {
	if d.pinned == nil {
		return nil
	} else if inode, err := d.disk.Inode(d.root); err == nil && inode == *d.pinned {
		return nil
	} else if _, err := d.disk.Inode(d.path(d.marker)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return fmt.Errorf("the folder %s has been moved, removed or unmounted; put it back", d.root)
}

// explain tells a missing directory from a missing file.
func (d *dir) explain(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return cmp.Or(d.away(), err)
	}
	return err
}

func (d *dir) String() string { return d.root }

func (d *dir) path(name string) string { return filepath.Join(d.root, filepath.FromSlash(name)) }

// makeFolders makes each level of a folder durable, also those that exist:
// an earlier attempt may have made one and failed to sync it.
func (d *dir) makeFolders(folder string) error {
	if folder == "." && d.pinned != nil {
		return d.away()
	} else if folder == "." {
		return d.disk.MkdirAll(d.root)
	} else if err := d.makeFolders(path.Dir(folder)); err != nil {
		return err
	}
	return d.explain(d.disk.EnsureDir(d.path(folder)))
}

func (d *dir) List(_ context.Context, folder string) ([]string, error) {
	if err := d.away(); err != nil {
		return nil, err // A bare mount point would list as empty.
	}
	names, err := d.disk.List(d.path(folder))
	return names, d.explain(err)
}

func (d *dir) Read(_ context.Context, name string, offset, limit int64) ([]byte, error) {
	data, err := d.disk.Read(d.path(name), offset, limit)
	return data, d.explain(err)
}

// Create looks before it writes, which is safe under the writer's lock.
func (d *dir) Create(ctx context.Context, name string, data []byte) error {
	if _, err := d.Inode(name); err == nil {
		return &fs.PathError{Op: "create", Path: d.path(name), Err: fs.ErrExist}
	} else if !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return d.Replace(ctx, name, data)
}

func (d *dir) Replace(_ context.Context, name string, data []byte) error {
	if err := d.makeFolders(path.Dir(name)); err != nil {
		return err
	}
	return d.explain(d.disk.Replace(d.path(name), data))
}

func (d *dir) Remove(_ context.Context, name string) error {
	return d.explain(d.disk.Delete(d.path(name)))
}

func (d *dir) Append(name string, size int64, data []byte) error {
	if size == 0 {
		if err := d.makeFolders(path.Dir(name)); err != nil {
			return err
		}
	}
	return d.explain(d.disk.Append(d.path(name), size, data))
}

func (d *dir) Rewrite(name string, data []byte) error {
	return d.explain(d.disk.Rewrite(d.path(name), data))
}

func (d *dir) Copy(w io.Writer, name string, size int64) error {
	return d.explain(d.disk.Copy(w, d.path(name), size))
}

func (d *dir) Lock(name string) (io.Closer, error) {
	if err := d.away(); err != nil {
		return nil, err
	}
	lock, err := d.disk.Lock(d.path(name))
	return lock, d.explain(err)
}

func (d *dir) Inode(name string) (uint64, error) {
	inode, err := d.disk.Inode(d.path(name))
	return inode, d.explain(err)
}
