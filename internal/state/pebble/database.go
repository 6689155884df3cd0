package pebble

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"sync"
	"sync/atomic"
	"syscall"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/bloom"
	"github.com/cockroachdb/pebble/v2/sstable"
	"go.uber.org/zap"

	"github.com/spanseal/spanseal/internal/state"
)

// database is one life of the Pebble database, from opening it to a disk error or Close.
type database struct {
	*pebble.DB
	fence     *fence
	timers    *timerIndex
	users     sync.WaitGroup
	deleted   atomic.Uint64 // keys deleted since the last tidy
	scrubbing atomic.Bool
}

func (s *Store) openDatabase(create bool) (*database, error) {
	directory := s.path(databaseName)
	if !create {
		if err := requireLog(s.settings.FS, directory); err != nil {
			return nil, err
		}
	}
	db := &database{fence: newFence(s.settings.FS)}
	options := db.newOptions(s.settings)
	options.ErrorIfNotExists, options.ErrorIfNotPristine = !create, create
	var err error
	db.DB, err = pebble.Open(directory, options)
	switch {
	case err == nil:
	case db.fence.err() != nil:
		return nil, db.fence.err()
	case errors.Is(err, pebble.ErrDBNotPristine):
		return nil, fmt.Errorf("%s is missing; %s", identityName, restoreHint)
	case errors.As(err, new(syscall.Errno)) && !errors.Is(err, fs.ErrNotExist):
		return nil, err
	default:
		return nil, damaged(directory, err)
	}
	for _, name := range db.fence.oldLogs.release() {
		_ = db.fence.Remove(name) // a failure trips the fence, which load reports
	}
	if err = requireBlobs(db.DB, db.fence, directory); err == nil {
		err = db.load(s.outbox)
	}
	if err != nil {
		err = db.explain(err)
		_ = db.close()
		return nil, err
	}
	return db, nil
}

func (db *database) load(outbox *outbox) error {
	// Until this succeeds, what was read back may be in the page cache only.
	if err := db.LogData(nil, pebble.Sync); err != nil {
		return err
	}
	if err := db.fence.err(); err != nil {
		return err
	}
	last, err := lastBatch(db.DB)
	if err != nil {
		return err
	}
	if db.timers, err = loadTimerIndex(db.DB); err != nil {
		return err
	}
	return outbox.load(last)
}

// explain adds the remedy for damage, and prefers the failure that tripped the fence, which names its file.
func (db *database) explain(err error) error {
	if err == nil {
		return nil
	}
	if pebble.IsCorruptionError(err) {
		err = damaged("a file in "+databaseName, err)
	}
	return cmp.Or(db.fence.err(), err)
}

// commit adds the timers to the batch and returns nil once it is on the disk.
func (db *database) commit(batch *pebble.Batch, timers []state.Timer) error {
	db.timers.put(batch, timers)
	if err := batch.Commit(pebble.Sync); err != nil {
		db.fence.trip(err)
	}
	db.fence.checkLog()
	db.timers.committed(timers)
	return db.fence.err()
}

func (db *database) close() error {
	return errors.Join(db.Close(), db.fence.err())
}

func (db *database) newOptions(settings Settings) *pebble.Options {
	fence := db.fence
	o := &pebble.Options{
		FS:                 fence,
		Comparer:           comparer,
		Cleaner:            deleter{},
		FormatMajorVersion: pebble.FormatValueSeparation,
		Logger:             pebbleLogger{settings.Logger.Sugar(), fence},
		EventListener: &pebble.EventListener{
			BackgroundError: func(err error) {
				if !errors.Is(err, pebble.ErrCancelledCompaction) {
					fence.trip(err)
				}
			},
			DataCorruption: func(info pebble.DataCorruptionInfo) {
				fence.trip(damaged(info.Path, info.Details))
			},
		},
		MemTableSize:                6 << 20,
		MemTableStopWritesThreshold: 3,
		CacheSize:                   44 << 20, // Pebble takes the memtables out of this
		// Twice the number of flushes. Until it is compacted a table holds rows that
		// arrived together, and so are read together.
		L0CompactionThreshold: 48,
		// A write that waited for a compaction would wait for ever on a failed disk.
		// When compactions lag, sweeps slow down, and the backlog refuses spans.
		L0StopWritesThreshold: 1 << 30,
		LBaseMaxBytes:         128 << 20,
	}
	o.TargetFileSizes[0] = 16 << 20
	o.Experimental.ReadSamplingMultiplier = -1 // a row is read about twice; no read earns a compaction
	o.Levels[0] = pebble.LevelOptions{
		BlockSize:      16 << 10,
		IndexBlockSize: 32 << 10,
		FilterPolicy:   bloom.FilterPolicy(12),
		Compression:    func() *sstable.CompressionProfile { return sstable.NoCompression },
	}
	o.Levels[1].BlockSize = 4 << 10 // from here down, neighbours have nothing in common
	// Keys are hashes, so every compaction meets every key. With the facts in
	// files of their own it moves only the keys.
	o.Experimental.ValueSeparationPolicy = func() pebble.ValueSeparationPolicy {
		return pebble.ValueSeparationPolicy{
			Enabled: !db.scrubbing.Load(), MinimumSize: 100, MaxBlobReferenceDepth: 256, RewriteMinimumAge: 12 * settings.tidyEvery, TargetGarbageRatio: 0.5,
		}
	}
	o.Experimental.SpanPolicyFunc = func([]byte) (pebble.SpanPolicy, []byte, error) {
		return pebble.SpanPolicy{DisableValueSeparationBySuffix: true}, nil, nil // a slot is no older version
	}
	return o
}

// deleter removes old files. Embedding ArchiveCleaner is the way to tell Pebble
// not to keep old logs for reuse, which would hold space and expired rows.
type deleter struct {
	pebble.DeleteCleaner
	archiver // one level deeper, so that DeleteCleaner's methods win
}

type archiver struct{ pebble.ArchiveCleaner }

// pebbleLogger turns what Pebble holds fatal into a failure of this one database.
type pebbleLogger struct {
	log   *zap.SugaredLogger
	fence *fence
}

func (l pebbleLogger) Infof(format string, args ...any) { l.log.Debugf(format, args...) }

func (l pebbleLogger) Errorf(format string, args ...any) { l.log.Warnf(format, args...) }

func (l pebbleLogger) Fatalf(format string, args ...any) { l.fence.trip(fmt.Errorf(format, args...)) }
