package disk

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io/fs"
	"math"
	"reflect"
	"slices"
	"time"

	"github.com/spanseal/spanseal/internal/state"
)

// maxBuffer is the largest buffer that is kept for the next use.
const maxBuffer = 8 << 20

// lease is the state apart from its log. After an error it may be ahead of the
// disk, and is of no further use.
type lease struct {
	store      *Store
	saved      manifest
	partitions []*partition // the latest to expire first
	outbox     []batchInfo
	checkpoint []byte
	serial     int64

	// These are for the next save.
	done     int
	purged   []extent
	unneeded []string

	buffer []byte
	fresh  bool // buffer has the frame of the last batch in outbox
	spent  bool // an error has left memory and disk apart
}

// Lease implements state.Store.
func (s *Store) Lease(context.Context) (state.Lease, error) {
	l := &lease{store: s}
	if err := l.load(); err != nil {
		l.spent = true
		l.Close()
		return nil, s.describe(err)
	}
	return l, nil
}

func (l *lease) load() (err error) {
	s := l.store
	if err := s.checkHome(); err != nil {
		return err
	}
	if l.saved, err = s.readManifest(); err != nil {
		return err
	}
	l.outbox, l.checkpoint, l.serial = l.saved.Outbox, l.saved.Checkpoint, l.saved.Serial
	var needed []string
	for _, p := range l.saved.Partitions {
		needed = append(needed, s.partitionPath(p.Expires))
		for _, t := range p.Tables {
			needed = append(needed, s.tablePath(t.Serial))
		}
	}
	for _, batch := range l.outbox {
		needed = append(needed, s.batchPath(batch.Serial))
	}
	if err := errors.Join(s.removeOthers(rowsName, needed, partitionSuffix, tableSuffix), s.removeOthers(outboxName, needed, batchSuffix)); err != nil {
		return err
	}
	for _, p := range l.saved.Partitions {
		if err := l.openPartition(p); err != nil {
			return err
		}
	}
	s.log.rewind()
	return l.overwrite(l.saved.Purged)
}

// Checkpoints implements state.Lease.
func (l *lease) Checkpoints() map[int][]byte { return map[int][]byte{0: bytes.Clone(l.checkpoint)} }

// Read implements state.Lease.
func (l *lease) Read(_ context.Context, limit int) ([]state.Entry, bool, error) {
	entries, more, err := l.store.log.readOn(limit)
	return entries, more, l.check(err)
}

// Rows implements state.Lease.
func (l *lease) Rows(_ context.Context, keys []state.Key, limit int) ([][]byte, error) {
	values := make([][]byte, 0, len(keys))
	for _, key := range keys {
		var value []byte
		err := l.find(key, func(p *partition, e *indexEntry) (bool, error) {
			at := p.extentOf(e)
			if at.Size == 0 {
				return false, nil
			}
			value = make([]byte, at.Size)
			_, err := p.file.ReadAt(value, at.Offset)
			return false, err
		})
		if err != nil {
			return nil, l.check(err)
		}
		if values, limit = append(values, value), limit-len(value); limit < 0 {
			break
		}
	}
	return values, nil
}

// Links implements state.Lease.
func (l *lease) Links(_ context.Context, keys []state.Key, limit int) ([][]state.Key, error) {
	links, seen := make([][]state.Key, len(keys)), map[[2]state.Key]bool{}
	for i, key := range keys {
		err := l.find(linksOf(key), func(_ *partition, e *indexEntry) (bool, error) {
			if pair := [2]state.Key{key, e.to()}; !seen[pair] {
				seen[pair], links[i] = true, append(links[i], e.to())
			}
			return len(links[i]) < limit, nil
		})
		if err != nil {
			return nil, l.check(err)
		}
		for _, to := range links[i] {
			delete(seen, [2]state.Key{key, to})
		}
	}
	return links, nil
}

// find visits the entries of a key, those of rows latest first, until visit returns false.
func (l *lease) find(key state.Key, visit func(*partition, *indexEntry) (bool, error)) (err error) {
	for _, p := range l.partitions {
		more, findErr := p.find(key, func(e *indexEntry) (more bool) {
			more, err = visit(p, e)
			return more && err == nil
		})
		if !more || findErr != nil {
			return errors.Join(err, findErr)
		}
	}
	return nil
}

// Keys implements state.Lease.
func (l *lease) Keys(_ context.Context, after state.Key, limit int) ([]state.Key, error) {
	var keys []state.Key
	compare := func(a, b state.Key) int { return bytes.Compare(a[:], b[:]) }
	// take reports whether a later key could still be among the first.
	take := func(e *indexEntry) bool {
		i, found := slices.BinarySearchFunc(keys, e.key(), compare)
		if e[0]&linkBit != 0 || i == limit {
			return false
		}
		if !found && compare(e.key(), after) > 0 {
			keys = slices.Insert(keys[:min(len(keys), limit-1)], i, e.key())
		}
		return true
	}
	for _, p := range l.partitions {
		for _, t := range p.tables {
			if err := t.from(after[:], take); err != nil {
				return nil, l.check(err)
			}
		}
		for i := range p.recent.entries {
			take(&p.recent.entries[i])
		}
	}
	return keys, nil
}

// Commit implements state.Lease.
func (l *lease) Commit(_ context.Context, changes *state.Changes) error {
	return l.check(l.commit(changes))
}

func (l *lease) commit(changes *state.Changes) error {
	if err := l.store.checkHome(); err != nil {
		return err
	}
	if len(changes.Entries) > 0 {
		if err := l.store.log.append(changes.Entries); err != nil {
			return err
		}
	}
	if l.fresh = false; cap(l.buffer) > maxBuffer {
		l.buffer = nil
	}
	if err := l.writeRows(changes); err != nil {
		return err
	}
	if batch := changes.Batch; batch != nil {
		l.serial++
		l.buffer, l.fresh = appendFrame(l.buffer[:0], batch.Body), true
		if err := l.store.disk.Create(l.store.batchPath(l.serial), l.buffer); err != nil {
			return err
		}
		l.outbox = append(slices.Clip(l.outbox), batchInfo{Serial: l.serial, Events: batch.Events, Created: batch.Created})
	}
	if checkpoint, ok := changes.Checkpoints[0]; ok {
		l.checkpoint = bytes.Clone(checkpoint)
	}
	l.done = changes.Done
	return l.save()
}

func (l *lease) writeRows(changes *state.Changes) error {
	for i := range changes.Rows {
		row := &changes.Rows[i]
		p, err := l.partitionFor(row.Expires)
		if err == nil && row.Purge {
			err = l.find(row.Key, func(p *partition, e *indexEntry) (bool, error) {
				l.purged = append(l.purged, p.extentOf(e))
				return true, nil
			})
		}
		if err != nil {
			return err
		}
		p.addRow(row)
	}
	for i := range changes.Links {
		p, err := l.partitionFor(changes.Links[i].Expires)
		if err != nil {
			return err
		}
		p.addLink(&changes.Links[i])
	}
	var inMemory int
	var err error
	for _, p := range l.partitions {
		if l.buffer, err = p.writeBlock(l.buffer); err != nil {
			return err
		}
		inMemory += len(p.recent.entries)
	}
	for inMemory > l.store.settings.IndexMemory && err == nil {
		p := slices.MaxFunc(l.partitions, func(a, b *partition) int { return cmp.Compare(len(a.recent.entries), len(b.recent.entries)) })
		inMemory -= len(p.recent.entries)
		err = l.flush(p)
	}
	return err
}

func (l *lease) search(expires int64) (int, bool) {
	return slices.BinarySearchFunc(l.partitions, expires, func(p *partition, expires int64) int { return cmp.Compare(expires, p.expires) })
}

func (l *lease) partitionFor(expires int64) (*partition, error) {
	i, found := l.search(expires)
	if !found {
		p, err := l.createPartition(expires)
		if err != nil {
			return nil, err
		}
		l.partitions = slices.Insert(l.partitions, i, p)
	}
	return l.partitions[i], nil
}

// save is the commit point. A crash before it leaves files, and ends of files,
// that no manifest names. A crash after it leaves the same, or purged rows that
// are not overwritten yet. The next lease sees to both.
func (l *lease) save() error {
	m := manifest{Log: l.store.log.describe(l.done), Outbox: l.outbox, Checkpoint: l.checkpoint, Purged: l.purged, Serial: l.serial}
	for _, p := range l.partitions {
		m.Partitions = append(m.Partitions, p.describe())
	}
	if !reflect.DeepEqual(m, l.saved) {
		if err := l.store.writeManifest(m); err != nil {
			return err
		}
	}
	err := errors.Join(l.store.log.advance(l.done, m.Log), l.overwrite(l.purged))
	for _, name := range l.unneeded {
		if removeErr := l.store.disk.Remove(name); !errors.Is(removeErr, fs.ErrNotExist) {
			err = errors.Join(err, removeErr)
		}
	}
	l.saved, l.done, l.purged, l.unneeded = m, 0, nil, nil
	return err
}

// overwrite puts zeros in place of rows that later ones have replaced.
func (l *lease) overwrite(rows []extent) (err error) {
	changed := map[*partition]bool{}
	for _, at := range rows {
		if i, found := l.search(at.Expires); found && err == nil {
			changed[l.partitions[i]] = true
			_, err = l.partitions[i].file.WriteAt(make([]byte, at.Size), at.Offset)
		}
	}
	for p := range changed {
		err = errors.Join(err, p.file.Sync())
	}
	return err
}

// Deliver implements state.Lease. It needs no free space: the next save takes
// the batch out of the manifest. A batch whose file is lost or damaged has no body.
func (l *lease) Deliver(_ context.Context, send func(state.Batch) error) (bool, error) {
	if len(l.outbox) == 0 {
		return false, nil
	}
	info := l.outbox[0]
	name, batch := l.store.batchPath(info.Serial), state.Batch{Events: info.Events, Created: info.Created}
	if l.fresh && len(l.outbox) == 1 {
		batch.Body = l.buffer[frameHeader:]
	} else {
		frame, err := l.store.disk.Read(name, 0, math.MaxInt64)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return true, l.check(err)
		}
		batch.Body = unframe(frame)
	}
	if err := send(batch); err != nil {
		return true, err
	}
	l.outbox, l.unneeded = l.outbox[1:], append(l.unneeded, name)
	return true, nil
}

// Await implements state.Lease.
func (*lease) Await(search func() error) error { return search() }

// Expire implements state.Lease.
func (l *lease) Expire(_ context.Context, horizon time.Time) error {
	live, _ := l.search(horizon.Unix() - 1)
	for _, p := range l.partitions[live:] {
		l.unneeded = append(l.unneeded, l.store.partitionPath(p.expires))
		for _, t := range p.tables {
			l.unneeded = append(l.unneeded, l.store.tablePath(t.Serial))
		}
		p.close()
	}
	l.partitions = slices.Delete(l.partitions, live, len(l.partitions))
	if err := l.store.checkHome(); err != nil {
		return l.check(err)
	}
	// The first save moves writes to the new segment, and the second drops the old.
	err := l.store.log.rotate()
	for i := 0; i < 2 && err == nil; i++ {
		err = l.save()
	}
	return l.check(err)
}

// Close implements state.Lease.
func (l *lease) Close() {
	if !l.spent && len(l.unneeded) > 0 {
		_ = l.save() // or else a batch is delivered again
	}
	for _, p := range l.partitions {
		p.close()
	}
	l.partitions, l.spent = nil, true
}

func (l *lease) check(err error) error {
	l.spent = l.spent || err != nil
	return l.store.describe(err)
}
