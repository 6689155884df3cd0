// Package pebble keeps the processor's state in a directory.
//
//	state.json  the format version and the fingerprint key's id
//	LOCK        held by the one process that uses the directory
//	db/         a Pebble database of rows and timers (keys.go)
//	outbox/     one file a batch (outbox.go)
//
// A disk error never ends the process. It cuts the database off from the disk
// (fence.go), and the store reopens it as it would after a crash.
package pebble

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"
	"go.uber.org/zap"

	"github.com/spanseal/spanseal/internal/state"
)

const (
	firstRetry = 20 * time.Millisecond
	lastRetry  = 5 * time.Second
	tidyEvery  = 5 * time.Second
)

// Settings is what Open needs.
type Settings struct {
	Directory string
	// KeyID names the fingerprint key. State written under one key is useless under another.
	KeyID string
	// FS is the file system, or nil for the real one.
	FS vfs.FS
	// Logger may be nil.
	Logger *zap.Logger

	tidyEvery time.Duration // only tests set it
}

// Store is a state.Store in a directory.
type Store struct {
	settings Settings
	lock     io.Closer
	lockFile *openFile
	outbox   *outbox
	sweeping sync.Mutex

	stop       context.CancelFunc
	maintained chan struct{} // closed when maintain has returned

	mu      sync.Mutex
	current *database // nil while the store recovers; only maintain changes it
	failure error     // why current is nil
}

var _ state.Store = (*Store)(nil)

// Open opens the state in a directory, or creates it.
func Open(settings Settings) (*Store, error) {
	if settings.FS == nil {
		settings.FS = privateFS{vfs.Default}
	}
	if settings.Logger == nil {
		settings.Logger = zap.NewNop()
	}
	settings.tidyEvery = cmp.Or(settings.tidyEvery, tidyEvery)
	s := &Store{settings: settings, maintained: make(chan struct{})}
	s.outbox = &outbox{fs: settings.FS, directory: s.path(outboxName)}
	if err := s.openDirectory(); err != nil {
		return nil, s.describe(err)
	}
	ctx, stop := context.WithCancel(context.Background())
	s.stop = stop
	go s.maintain(ctx)
	return s, nil
}

// Keep implements state.Store.
func (s *Store) Keep(ctx context.Context, rows []state.Row, timers []state.Timer) error {
	db, err := s.use(ctx)
	if err != nil {
		return err
	}
	defer db.users.Done()
	batch := db.NewBatch()
	defer batch.Close()
	putRows(batch, rows)
	return s.describe(db.commit(batch, timers))
}

// Sweep implements state.Store.
func (s *Store) Sweep(ctx context.Context, due state.Due, decide func([]state.Timer, state.Reader) (state.Changes, error)) (bool, error) {
	if !s.sweeping.TryLock() {
		return false, nil
	}
	defer s.sweeping.Unlock()
	db, err := s.use(ctx)
	if err != nil {
		return false, err
	}
	defer db.users.Done()

	selected, err := db.timers.selectDue(db.DB, due)
	if err != nil || len(selected.timers) == 0 {
		return false, s.describe(db.explain(err))
	}
	rows, err := newReader(db.DB)
	if err != nil {
		return false, s.describe(err)
	}
	defer rows.close()
	changes, err := decide(selected.timers, rows)
	if err != nil {
		return false, db.explain(err)
	}
	if err := s.apply(db, selected, changes); err != nil {
		return false, s.describe(err)
	}
	return true, nil
}

func (s *Store) apply(db *database, selected selection, changes state.Changes) error {
	staged, err := s.outbox.stage(changes.Outbox)
	if err != nil {
		return err
	}
	batch := db.NewBatch()
	defer batch.Close()
	for _, key := range selected.keys {
		_ = batch.Delete(key[:], nil) // only an indexed batch can fail
	}
	deleteRows(batch, changes.Delete)
	putRows(batch, changes.Put)
	if len(staged) > 0 {
		putLastBatch(batch, staged[len(staged)-1].number)
	}
	// The commit point. A crash before it leaves batch files numbered past the
	// last batch, which the next open removes, and the timers still set.
	if err := db.commit(batch, changes.Timers); err != nil {
		return err
	}
	db.timers.removed(selected)
	db.deleted.Add(uint64(len(changes.Delete) + len(selected.keys)))
	s.outbox.publish(staged)
	return nil
}

// Deliver implements state.Store. It needs no free space, and goes on while the
// database recovers.
func (s *Store) Deliver(ctx context.Context, send func(state.Batch) error) (bool, error) {
	if err := ctx.Err(); err != nil {
		return false, err
	}
	entry := s.outbox.claim()
	if entry == nil {
		return false, nil
	}
	defer s.outbox.release(entry)
	batch, err := s.outbox.read(entry)
	if err != nil {
		return true, s.describe(err)
	}
	if err := send(batch); err != nil {
		return true, err
	}
	return true, s.describe(s.outbox.remove(entry))
}

// Backlog implements state.Store.
func (s *Store) Backlog(ctx context.Context, now time.Time) (state.Backlog, error) {
	db, err := s.use(ctx)
	if err != nil {
		return state.Backlog{}, err
	}
	defer db.users.Done()
	backlog, err := db.timers.backlog(db.DB, now)
	s.outbox.addTo(&backlog)
	return backlog, s.describe(err)
}

// Close implements state.Store.
func (s *Store) Close() error {
	s.stop()
	<-s.maintained
	var err error
	if s.current != nil {
		err = s.current.close()
	}
	return s.describe(errors.Join(err, s.lock.Close()))
}

// use returns the database, which stays open until the caller is done with db.users.
func (s *Store) use(ctx context.Context) (*database, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.current == nil {
		return nil, s.describe(s.failure)
	}
	if err := s.current.fence.err(); err != nil {
		return nil, s.describe(err)
	}
	s.current.users.Add(1)
	return s.current, nil
}

func (s *Store) set(db *database, failure error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.current, s.failure = db, failure
}

// maintain reopens the database after a disk error, and gives back the space of deleted rows.
func (s *Store) maintain(ctx context.Context) {
	defer close(s.maintained)
	tick := time.NewTicker(s.settings.tidyEvery)
	defer tick.Stop()
	pause := firstRetry
	for ctx.Err() == nil {
		db := s.current
		select {
		case <-ctx.Done():
		case <-tick.C:
			if err := db.tidy(ctx); err != nil && ctx.Err() == nil {
				db.fence.trip(err)
			} else {
				pause = firstRetry
			}
		case <-db.fence.tripped:
			s.settings.Logger.Error("The state's disk failed; spans are refused until it works again", zap.Error(s.describe(db.fence.err())))
			s.set(nil, db.fence.err())
			db.users.Wait()
			_ = db.close() // it can only repeat the failure
			pause = s.reopen(ctx, pause)
			tick.Reset(s.settings.tidyEvery)
		}
	}
}

// reopen tries until the database is open or ctx ends, and returns the next pause.
func (s *Store) reopen(ctx context.Context, pause time.Duration) time.Duration {
	for {
		select {
		case <-ctx.Done():
			return pause
		case <-time.After(pause):
		}
		pause = min(2*pause, lastRetry)
		// A directory with another lock file is not the one that Open locked and checked.
		var db *database
		err := s.lockFile.check(s.settings.FS)
		if err == nil {
			db, err = s.openDatabase(false)
		}
		s.set(db, err)
		if err == nil {
			s.settings.Logger.Info("The state works again")
			return pause
		}
	}
}

func (s *Store) path(name string) string {
	return s.settings.FS.PathJoin(s.settings.Directory, name)
}

func (s *Store) describe(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("state directory %s: %w", s.settings.Directory, err)
}
