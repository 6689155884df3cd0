package store

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"path"
	"path/filepath"

	"github.com/spanseal/spanseal/internal/durable"
)

// dir is a Backend in a directory.
type dir struct {
	disk durable.Disk
	root string
}

// NewDir returns the Backend for a directory, which is made on first write.
func NewDir(disk durable.Disk, root string) Appender { return &dir{disk, root} }

func (d *dir) String() string { return d.root }

func (d *dir) path(name string) string { return filepath.Join(d.root, filepath.FromSlash(name)) }

// makeFolders makes each level above a file durable, also those that exist:
// an earlier attempt may have made one and failed to sync it.
func (d *dir) makeFolders(name string) error {
	folder := path.Dir(name)
	if folder != "." {
		if err := d.makeFolders(folder); err != nil {
			return err
		}
	}
	return d.disk.MkdirAll(d.path(folder))
}

func (d *dir) List(_ context.Context, folder string) ([]string, error) {
	return d.disk.List(d.path(folder))
}

func (d *dir) Read(_ context.Context, name string, offset, limit int64) ([]byte, error) {
	return d.disk.Read(d.path(name), offset, limit)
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
	if err := d.makeFolders(name); err != nil {
		return err
	}
	return d.disk.Replace(d.path(name), data)
}

func (d *dir) Remove(_ context.Context, name string) error { return d.disk.Delete(d.path(name)) }

func (d *dir) Append(name string, size int64, data []byte) error {
	if size == 0 {
		if err := d.makeFolders(name); err != nil {
			return err
		}
	}
	return d.disk.Append(d.path(name), size, data)
}

func (d *dir) Rewrite(name string, data []byte) error { return d.disk.Rewrite(d.path(name), data) }

func (d *dir) Copy(w io.Writer, name string, size int64) error {
	return d.disk.Copy(w, d.path(name), size)
}

func (d *dir) Lock(name string) (io.Closer, error) {
	lock, err := d.disk.Lock(d.path(name))
	if !errors.Is(err, fs.ErrNotExist) {
		return lock, err
	}
	if err := d.makeFolders(name); err != nil {
		return nil, err
	}
	return d.disk.Lock(d.path(name))
}

func (d *dir) Inode(name string) (uint64, error) { return d.disk.Inode(d.path(name)) }
