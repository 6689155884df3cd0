package pebble

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"

	"github.com/spanseal/spanseal/internal/durable"
	"github.com/spanseal/spanseal/internal/state"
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
	s.lock, err = s.settings.FS.Lock(s.path(lockName))
	if errors.Is(err, durable.ErrLocked) {
		return errors.New("in use by another collector or processor; stop that one, or give each a directory of its own")
	} else if err != nil {
		return err
	}
	defer func() {
		if err != nil {
			_ = s.lock.Close()
		}
	}()
	if s.lockFile, err = watch(s.settings.FS, s.path(lockName)); err != nil {
		return err
	}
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

func (s *Store) checkIdentity() error {
	text, err := readFile(s.settings.FS, s.path(identityName))
	if err != nil {
		return err
	}
	var found identity
	if err := json.Unmarshal(text, &found); err != nil {
		return fmt.Errorf("%s is damaged (%w); %s", identityName, err, restoreHint)
	}
	return state.CheckIdentity(found.Version, formatVersion, found.KeyID, s.settings.KeyID)
}

func (s *Store) create() error {
	disk := s.settings.FS
	if batches, _ := disk.List(s.path(outboxName)); len(batches) > 0 { // a new state has no such folder
		return fmt.Errorf("%s is missing; %s", identityName, restoreHint)
	}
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
