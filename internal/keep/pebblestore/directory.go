package pebblestore

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"syscall"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/spanseal/spanseal/internal/keep"
)

const (
	formatVersion = 1

	identityName = "state.json"
	lockName     = "LOCK"
	databaseName = "db"
	outboxName   = "outbox"

	restoreHint = "restore the whole directory from a copy, or move it away to start afresh without the actions that wait in it"
)

// identity is the content of state.json. It is written last, so a directory
// without it has never acknowledged anything.
type identity struct {
	Version int    `json:"version"`
	KeyID   string `json:"fingerprint_key_id"`
}

func (s *Store) openDirectory() (err error) {
	if s.settings.Directory == "" {
		return errors.New("no directory is named")
	}
	if err := s.settings.FS.MkdirAll(s.settings.Directory, 0o700); err != nil {
		return err
	}
	if s.lock, err = s.settings.FS.Lock(s.path(lockName)); err != nil {
		return explainLock(err)
	}
	defer func() {
		if err != nil {
			_ = s.lock.Close()
		}
	}()
	err = s.checkIdentity()
	if errors.Is(err, fs.ErrNotExist) {
		err = s.create()
	}
	if err != nil {
		return err
	}
	if err := syncAncestry(s.settings.FS, s.settings.Directory); err != nil {
		return err
	}
	s.current, err = s.openDatabase(false)
	return err
}

// explainLock tells a lock that is taken from a lock file that cannot be made.
func explainLock(err error) error {
	var errno syscall.Errno
	if errors.As(err, new(*fs.PathError)) || errors.As(err, &errno) && errno != syscall.EAGAIN && errno != syscall.EACCES {
		return err
	}
	return fmt.Errorf("in use by another collector or processor (%w); stop that one, or give each a directory of its own", err)
}

func (s *Store) checkIdentity() error {
	text, err := readFile(s.settings.FS, s.path(identityName))
	if err != nil {
		return err
	}
	var found identity
	if err := json.Unmarshal(text, &found); err != nil {
		return fmt.Errorf("%s is damaged (%w); %s", identityName, err, restoreHint)
	}
	return keep.CheckIdentity(found.Version, formatVersion, found.KeyID, s.settings.KeyID)
}

func (s *Store) create() error {
	disk := s.settings.FS
	for _, name := range []string{databaseName, outboxName} {
		if err := disk.MkdirAll(s.path(name), 0o700); err != nil {
			return err
		}
	}
	db, err := s.openDatabase(true)
	if err != nil {
		return err
	}
	if err := db.close(); err != nil {
		return err
	}
	text, err := json.Marshal(identity{Version: formatVersion, KeyID: s.settings.KeyID})
	if err != nil {
		return err
	}
	if err := syncDirectory(disk, s.settings.Directory); err != nil {
		return err
	}
	draft := s.path(identityName + ".new")
	if err := writeFile(disk, draft, append(text, '\n')); err != nil {
		return err
	}
	return disk.Rename(draft, s.path(identityName))
}

func readFile(disk vfs.FS, name string) ([]byte, error) {
	f, err := disk.Open(name)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return nil, err
	}
	content := make([]byte, info.Size())
	_, err = io.ReadFull(f, content)
	return content, err
}

// writeFile replaces a file and syncs it, but not its directory.
func writeFile(disk vfs.FS, name string, parts ...[]byte) error {
	f, err := disk.Create(name, vfs.WriteCategoryUnspecified)
	if err != nil {
		return err
	}
	for _, part := range parts {
		if _, err := f.Write(part); err != nil {
			return errors.Join(err, f.Close())
		}
	}
	return errors.Join(f.Sync(), f.Close())
}

func syncDirectory(disk vfs.FS, name string) error {
	d, err := disk.OpenDir(name)
	if err != nil {
		return err
	}
	return errors.Join(d.Sync(), d.Close())
}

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
	restrict(name)
	return f, nil
}

func (p privateFS) Lock(name string) (io.Closer, error) {
	lock, err := p.FS.Lock(name)
	if err != nil {
		return nil, err
	}
	restrict(name)
	return lock, nil
}

// restrict ignores failure: some mounts have no modes, and the data's directories are private too.
func restrict(name string) { _ = os.Chmod(name, 0o600) }
