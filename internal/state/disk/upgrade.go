package disk

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/cockroachdb/pebble/v2"

	"github.com/spanseal/spanseal/internal/state"
)

// Format 1 had a Pebble database, and a file in outbox/ for each batch.
const (
	oldDatabaseName = "db"
	oldBatchSuffix  = ".parcel"

	// The first byte of a key in the database.
	oldTimer     = 'a' // then time (8) and serial (8); the value is ids
	oldLastBatch = 'p' // alone; the value is the number (8) of the last batch committed
	oldRow       = 'r' // then id and slot
)

// oldState is a state.OldState. It changes no file.
type oldState struct {
	store *Store
	db    *pebble.DB
}

func (s *Store) checkOld() error {
	// Pebble would start without what a log held that was cleared away with other files of that name.
	names, _ := s.disk.List(s.path(oldDatabaseName))
	if !slices.ContainsFunc(names, func(name string) bool { return strings.HasSuffix(name, ".log") }) {
		return missing(s.path(oldDatabaseName, "*.log"))
	}
	return nil
}

func (s *Store) upgrade(ctx context.Context, l *lease) error {
	s.settings.Logger.Info("Upgrading the state's format. Requests are taken once that is done.")
	if err := errors.Join(s.removeOthers(rowsName, nil, partitionSuffix, tableSuffix), s.removeOthers(outboxName, nil, batchSuffix)); err != nil {
		return err
	}
	comparer := *pebble.DefaultComparer
	comparer.Name, comparer.Split = "spanseal.state.1", func(key []byte) int { return min(len(key), 17) }
	db, err := pebble.Open(s.path(oldDatabaseName), &pebble.Options{ReadOnly: true, Comparer: &comparer, Logger: s.settings.Logger.Sugar()})
	if err != nil {
		return fmt.Errorf("%w; %s", err, restoreHint)
	}
	return errors.Join(s.settings.Upgrade(ctx, oldState{s, db}, s.Shards(), l.commit), db.Close())
}

// removeOld removes what is left of format 1.
func (s *Store) removeOld() error {
	if _, err := s.disk.List(s.path(oldDatabaseName)); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err := errors.Join(s.removeOthers(outboxName, nil, oldBatchSuffix), s.removeOthers(oldDatabaseName, nil, "")); err != nil {
		return err
	}
	return s.disk.Delete(s.path(oldDatabaseName))
}

func (o oldState) scan(ctx context.Context, kind byte, visit func(key, value []byte) error) error {
	it, err := o.db.NewIter(&pebble.IterOptions{LowerBound: []byte{kind}, UpperBound: []byte{kind + 1}})
	if err != nil {
		return err
	}
	for ok := it.First(); ok && err == nil; ok = it.Next() {
		var value []byte
		if value, err = it.ValueAndErr(); err == nil {
			err = errors.Join(visit(it.Key()[1:], value), ctx.Err())
		}
	}
	return errors.Join(err, it.Close())
}

func (o oldState) Waiting(ctx context.Context, visit func(state.OldID) error) error {
	return o.scan(ctx, oldTimer, func(_, ids []byte) (err error) {
		for ; len(ids) >= len(state.OldID{}) && err == nil; ids = ids[len(state.OldID{}):] {
			err = visit(state.OldID(ids))
		}
		return err
	})
}

func (o oldState) Rows(ctx context.Context, visit func(id state.OldID, slot, value []byte) error) error {
	return o.scan(ctx, oldRow, func(key, value []byte) error {
		return visit(state.OldID(key), key[len(state.OldID{}):], value)
	})
}

// Batches reads files of a CRC-32C (4) of the rest, the number of events (4), the
// time of creation (8) and the body. One past the last number was never committed.
func (o oldState) Batches(ctx context.Context, visit func(state.Batch) error) error {
	var last uint64
	if err := o.scan(ctx, oldLastBatch, func(_, value []byte) error { last = binary.BigEndian.Uint64(value); return nil }); err != nil {
		return err
	}
	names, err := o.store.disk.List(o.store.path(outboxName))
	if err != nil {
		return err
	}
	for _, name := range slices.Sorted(slices.Values(names)) {
		if number, err := strconv.ParseUint(strings.TrimSuffix(name, oldBatchSuffix), 10, 64); err != nil || number > last {
			continue
		}
		content, err := o.store.disk.Read(o.store.path(outboxName, name), 0, math.MaxInt64)
		if err != nil {
			return err
		}
		batch := state.Batch{Events: 1, Body: []byte{0}} // the engine seals again what it cannot read
		if len(content) > 16 && binary.BigEndian.Uint32(content) == crc32.Checksum(content[4:], castagnoli) {
			batch = state.Batch{Events: int(binary.BigEndian.Uint32(content[4:])), Created: time.Unix(0, int64(binary.BigEndian.Uint64(content[8:]))), Body: content[16:]}
		}
		if err := visit(batch); err != nil {
			return err
		}
	}
	return nil
}
