// Package disk keeps the engine's state in a directory, as one shard.
//
//	state.json  the format's version and the fingerprint key's id
//	LOCK        held by the one process that uses the directory
//	MANIFEST    names every other file, and how much of it counts (manifest.go)
//	log/        requests, in numbered segments (log.go, append.go)
//	rows/       rows and links, in a file for each time of expiry (partition.go)
//	outbox/     a file for each batch of events
//
// Files only grow, and go whole. Replacing the manifest is the one commit
// point, and a new lease starts from the manifest on the disk, so a failed
// write is recovered from in the same way as a crash.
package disk

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"go.uber.org/zap"

	"github.com/spanseal/spanseal/internal/durable"
	"github.com/spanseal/spanseal/internal/state"
)

const (
	identityName = "state.json"
	lockName     = "LOCK"
	manifestName = "MANIFEST"
	logName      = "log"
	rowsName     = "rows"
	outboxName   = "outbox"

	restoreHint = "restore the whole directory from a copy, or move it away to start afresh without the actions that wait in it"
)

// Settings is what Open needs.
type Settings struct {
	Directory string
	// KeyID names the fingerprint key. State written under one key is useless under another.
	KeyID   string
	Upgrade state.Upgrade
	// Logger may be nil.
	Logger *zap.Logger

	// Only tests set these.
	FS          durable.FS
	IndexMemory int
}

// Store is a state.Store in a directory.
type Store struct {
	settings Settings
	disk     durable.Disk
	lock     io.Closer
	inode    uint64 // of the lock file
	log      *log
}

var _ state.Store = (*Store)(nil)

// identity is the content of state.json. It is written last, so a directory
// without it has never acknowledged anything.
type identity struct {
	Version int    `json:"version"`
	KeyID   string `json:"fingerprint_key_id"`
}

// Open opens the state in a directory, after creating or upgrading it if need be.
func Open(ctx context.Context, settings Settings) (_ *Store, err error) {
	settings.Logger = cmp.Or(settings.Logger, zap.NewNop())
	settings.IndexMemory = cmp.Or(settings.IndexMemory, indexMemory)
	s := &Store{settings: settings, disk: durable.Disk{FS: cmp.Or(settings.FS, durable.OS.FS)}}
	if err := s.disk.MkdirAll(settings.Directory); err != nil {
		return nil, s.describe(err)
	}
	if s.lock, err = s.disk.Lock(s.path(lockName)); errors.Is(err, durable.ErrLocked) {
		return nil, s.describe(errors.New("in use by another collector or processor; stop that one, or give each a directory of its own"))
	} else if err != nil {
		return nil, s.describe(err)
	}
	if err := s.open(ctx); err != nil {
		return nil, errors.Join(s.describe(err), s.Close())
	}
	return s, nil
}

func (s *Store) open(ctx context.Context) (err error) {
	if s.inode, err = s.disk.Inode(s.path(lockName)); err != nil {
		return err
	}
	version, err := s.identify()
	if err != nil {
		return err
	}
	if version != state.Version {
		if err := s.create(ctx, version); err != nil {
			return err
		}
	}
	m, err := s.readManifest()
	if err != nil {
		return err
	}
	if err := s.checkFiles(m); err != nil {
		return err
	}
	if s.log, err = s.openLog(m.Log); err != nil {
		return err
	}
	return s.removeOld()
}

// identify returns the format's version, or 0 for a new directory.
func (s *Store) identify() (version int, err error) {
	text, err := s.disk.Read(s.path(identityName), 0, math.MaxInt64)
	if errors.Is(err, fs.ErrNotExist) {
		// Only a state that has been in use has a numbered file with content.
		for _, dir := range []string{logName, rowsName, outboxName, oldDatabaseName} {
			names, _ := s.disk.List(s.path(dir))
			if slices.ContainsFunc(names, func(name string) bool {
				content, _ := s.disk.Read(s.path(dir, name), 0, 1)
				return len(content) > 0
			}) {
				return 0, missing(identityName)
			}
		}
		return 0, nil
	} else if err != nil {
		return 0, err
	}
	var found identity
	if err := json.Unmarshal(text, &found); err != nil {
		return 0, fmt.Errorf("%s is damaged (%w); %s", identityName, err, restoreHint)
	}
	return found.Version, state.CheckIdentity(found.Version, found.KeyID, s.settings.KeyID)
}

// create makes an empty state, and fills it from that of an earlier version if
// there is one. Until state.json is replaced, a kill only has it done again.
func (s *Store) create(ctx context.Context, version int) (err error) {
	if version != 0 {
		if err := s.checkOld(); err != nil {
			return err
		}
	}
	// An earlier start may have made these and died. One that refuses was not made by us.
	for dir := s.path(); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		_ = s.disk.SyncDir(filepath.Dir(dir))
	}
	for _, dir := range []string{logName, rowsName, outboxName} {
		if err := s.disk.EnsureDir(s.path(dir)); err != nil {
			return err
		}
	}
	if s.log, err = s.openLog(nil); err != nil {
		return err
	}
	defer s.log.close()
	l := &lease{store: s}
	defer l.Close()
	if err := l.save(); err != nil {
		return err
	}
	if version != 0 {
		if err := s.upgrade(ctx, l); err != nil {
			return fmt.Errorf("upgrading from format version %d: %w", version, err)
		}
	}
	text, err := json.Marshal(identity{Version: state.Version, KeyID: s.settings.KeyID})
	if err != nil {
		return err
	}
	return s.disk.Replace(s.path(identityName), append(text, '\n'))
}

// Shards implements state.Store.
func (*Store) Shards() int { return 1 }

// Append implements state.Store.
func (s *Store) Append(ctx context.Context, entries []state.Entry) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	return s.describe(s.log.append(entries))
}

// Backlog implements state.Store.
func (s *Store) Backlog(_ context.Context, before time.Time) (state.Backlog, error) {
	return s.log.backlog(before), nil
}

// Close implements state.Store.
func (s *Store) Close() error {
	if s.log != nil {
		s.log.close()
	}
	return s.describe(s.lock.Close())
}

// checkHome fails unless the path still leads to the directory that Open locked.
func (s *Store) checkHome() error { return s.checkInode(s.path(lockName), s.inode) }

// checkInode fails if an open file has lost its name. Writes to it would go on
// succeeding, and no restart would find them.
func (s *Store) checkInode(name string, inode uint64) error {
	now, err := s.disk.Inode(name)
	if errors.Is(err, fs.ErrNotExist) || err == nil && now != inode {
		return fmt.Errorf("%s was removed or replaced while in use; move the directory back, or restart the collector to go on with what is there now", name)
	}
	return err
}

// removeOthers removes the files of a directory that have one of the suffixes and are not wanted.
func (s *Store) removeOthers(dir string, wanted []string, suffixes ...string) error {
	names, err := s.disk.List(s.path(dir))
	for _, name := range names {
		ours := slices.ContainsFunc(suffixes, func(suffix string) bool { return strings.HasSuffix(name, suffix) })
		if ours && err == nil && !slices.Contains(wanted, s.path(dir, name)) {
			err = s.disk.Delete(s.path(dir, name))
		}
	}
	return err
}

func (s *Store) path(names ...string) string {
	return filepath.Join(s.settings.Directory, filepath.Join(names...))
}

func missing(name string) error {
	return fmt.Errorf("%s is missing or cut short; %s", name, restoreHint)
}

func (s *Store) describe(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("state directory %s: %w", s.settings.Directory, err)
}
