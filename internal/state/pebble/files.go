package pebble

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"syscall"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/spanseal/spanseal/internal/durable"
)

func readFile(disk vfs.FS, name string) ([]byte, error) {
	f, err := disk.Open(name)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return io.ReadAll(f)
}

// writeFile replaces a file and syncs it, but not its directory.
func writeFile(disk vfs.FS, name string, parts ...[]byte) error {
	f, err := disk.Create(name, vfs.WriteCategoryUnspecified)
	if err != nil {
		return err
	}
	// A vfs.File may change what it is given to write, so it gets copies.
	var scratch []byte
	for _, part := range parts {
		for chunk := range slices.Chunk(part, 256<<10) {
			scratch = append(scratch[:0], chunk...)
			if _, err := f.Write(scratch); err != nil {
				return errors.Join(err, f.Close())
			}
		}
	}
	return durable.SyncAndClose(f, nil)
}

func syncDirectory(disk vfs.FS, name string) error { return durable.SyncAndClose(disk.OpenDir(name)) }

// syncAncestry syncs a directory and those above it, any of which this start or
// an interrupted one may have made. One that refuses us was not made by us.
func syncAncestry(disk vfs.FS, name string) error {
	err := syncDirectory(disk, name)
	for parent := disk.PathDir(name); err == nil && parent != name; name, parent = parent, disk.PathDir(parent) {
		err = syncDirectory(disk, parent)
		if errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.EINVAL) || errors.Is(err, syscall.EROFS) {
			return nil
		}
	}
	return err
}

// privateFS makes files that only their owner can read. Pebble leaves that to the umask.
type privateFS struct{ vfs.FS }

func (p privateFS) Create(name string, category vfs.DiskWriteCategory) (vfs.File, error) {
	f, err := p.FS.Create(name, category)
	if err != nil {
		return nil, err
	}
	_ = os.Chmod(name, 0o600) // some mounts have no modes, and the directories are private too
	return f, nil
}

// Lock also excludes this same process under another path, which Pebble's lock does not.
func (privateFS) Lock(name string) (io.Closer, error) { return durable.OS.Lock(name) }

// openFile is a file that the store holds open, so that no other can get its inode.
type openFile struct {
	name  string
	inode uint64 // 0 on a file system in memory
}

func watch(disk vfs.FS, name string) (*openFile, error) {
	info, err := disk.Stat(name)
	if err != nil {
		return nil, err
	}
	return &openFile{name, durable.Stat(info).Inode}, nil
}

// check fails unless the name still leads to the file.
func (f *openFile) check(disk vfs.FS) error {
	now, err := watch(disk, f.name)
	if errors.Is(err, fs.ErrNotExist) || err == nil && now.inode != f.inode {
		return fmt.Errorf("%s was removed or replaced while in use; move the directory back, or restart the collector to go on with what is there now", f.name)
	}
	return err
}
