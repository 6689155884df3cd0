package disk

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/cockroachdb/pebble/v2/bloom"
	"github.com/cockroachdb/pebble/v2/objstorage"
	"github.com/cockroachdb/pebble/v2/sstable"
	"go.uber.org/zap"

	"github.com/spanseal/spanseal/internal/durable"
	"github.com/spanseal/spanseal/internal/state"
)

const (
	// indexMemory is how many index entries are held in memory, at about 60 bytes each.
	indexMemory = 3 << 16
	// So many tables of one level are merged into one of the next, up to topLevel.
	// A merge holds up sealing, for a second or two at the top.
	fanIn, topLevel = 4, 2

	filterPolicy = bloom.FilterPolicy(12)
)

// filterKey sorts after every index entry.
var filterKey = []byte{0xff}

// table is a sorted file of index entries. Its Bloom filter, under filterKey, is
// kept in memory, so a key that is not there costs no read.
type table struct {
	tableInfo
	store  *Store
	filter []byte
	reader *sstable.Reader
	cursor sstable.Iterator
}

func (s *Store) openTable(info tableInfo) (*table, error) {
	file, err := s.disk.OpenFile(s.tablePath(info.Serial), os.O_RDONLY)
	if err != nil {
		return nil, err
	}
	t := &table{tableInfo: info, store: s}
	size, err := file.Size()
	if err == nil {
		t.reader, err = sstable.NewReader(context.Background(), readable{file, size}, sstable.ReaderOptions{})
	}
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	if err = t.seek(filterKey, func(_, value []byte) bool { t.filter = bytes.Clone(value); return false }); t.filter == nil {
		t.close()
		return nil, errors.Join(err, errFrame)
	}
	t.closeCursor() // it holds the filter's block
	return t, nil
}

// seek visits the table from a key on, until visit returns false. A table that
// is damaged is removed, so that the next lease rebuilds the index.
func (t *table) seek(key []byte, visit func(key, value []byte) bool) (err error) {
	if t.cursor == nil {
		if t.cursor, err = t.reader.NewIter(sstable.NoTransforms, nil, nil, sstable.AssertNoBlobHandles); err != nil {
			return t.failed(err)
		}
	}
	for kv := t.cursor.SeekGE(key, 0); kv != nil && visit(kv.K.UserKey, kv.InPlaceValue()); {
		kv = t.cursor.Next()
	}
	return t.failed(t.cursor.Error())
}

func (t *table) failed(err error) error {
	if err == nil {
		return nil
	}
	name := t.store.tablePath(t.Serial)
	return errors.Join(fmt.Errorf("reading %s: %w", name, err), t.store.disk.Delete(name))
}

func (s *Store) warnOfIndex(err error) {
	s.settings.Logger.Warn("An index file of the state is missing or damaged, and is made again.", zap.Error(s.describe(err)))
}

// from visits the entries from a key on, until visit returns false.
func (t *table) from(key []byte, visit func(*indexEntry) bool) error {
	return t.seek(key, func(entry, _ []byte) bool { return len(entry) == len(indexEntry{}) && visit((*indexEntry)(entry)) })
}

func (t *table) find(key state.Key, visit func(*indexEntry) bool) (more bool, err error) {
	if !filterPolicy.MayContain(sstable.TableFilter, t.filter, key[:]) {
		return true, nil
	}
	more = true
	err = t.from(bytes.Clone(key[:]), func(e *indexEntry) bool {
		if e.key() != key {
			return false
		}
		more = visit(e)
		return more
	})
	return more, err
}

func (t *table) closeCursor() {
	if t.cursor != nil {
		_, t.cursor = t.cursor.Close(), nil // seek has reported any error
	}
}

func (t *table) close() {
	t.closeCursor()
	_ = t.reader.Close() // it was only read
}

// flush moves a partition's index from memory to a table, and merges its tables.
func (l *lease) flush(p *partition) error {
	slices.SortFunc(p.recent.entries, compareEntries)
	t, err := l.writeTable(0, func(add func(*indexEntry)) error {
		for i := range p.recent.entries {
			add(&p.recent.entries[i])
		}
		return nil
	})
	if err != nil {
		return err
	}
	p.tables, p.recent, p.indexed = append(p.tables, t), memoryIndex{}, p.size
	for len(p.tables) >= fanIn && t.Level < topLevel && p.tables[len(p.tables)-fanIn].Level == t.Level {
		sources := p.tables[len(p.tables)-fanIn:]
		if t, err = l.writeTable(t.Level+1, func(add func(*indexEntry)) error { return merge(sources, add) }); err != nil {
			return err
		}
		for _, source := range sources {
			source.close()
			l.unneeded = append(l.unneeded, l.store.tablePath(source.Serial))
		}
		p.tables = append(p.tables[:len(p.tables)-fanIn], t)
	}
	return nil
}

// merge gives add the entries of all tables in order.
func merge(tables []*table, add func(*indexEntry)) error {
	heads := make([][]byte, len(tables))
	for i, t := range tables {
		if err := t.seek([]byte{0}, func(key, _ []byte) bool { heads[i] = key; return false }); err != nil {
			return err
		}
	}
	for {
		least := 0
		for i := range heads {
			if bytes.Compare(heads[i], heads[least]) < 0 {
				least = i
			}
		}
		if len(heads[least]) != len(indexEntry{}) { // every table is at its filter
			return nil
		}
		add((*indexEntry)(heads[least]))
		kv := tables[least].cursor.Next()
		if kv == nil {
			return tables[least].failed(errors.Join(errFrame, tables[least].cursor.Error()))
		}
		heads[least] = kv.K.UserKey
	}
}

// writeTable makes a table of the entries that fill adds in order.
func (l *lease) writeTable(level int, fill func(add func(*indexEntry)) error) (*table, error) {
	l.serial++
	disk, name := l.store.disk, l.store.tablePath(l.serial)
	file, err := disk.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_TRUNC)
	if err != nil {
		return nil, err
	}
	writer := sstable.NewWriter(writable{file, bufio.NewWriterSize(io.NewOffsetWriter(file, 0), 256<<10)},
		// A cursor holds on to an index of one level, so a look-up reads one small block.
		sstable.WriterOptions{TableFormat: sstable.TableFormatPebblev2, Compression: sstable.NoCompression, BlockSize: 2 << 10, IndexBlockSize: 1 << 30})
	filter := filterPolicy.NewWriter(sstable.TableFilter)
	var last indexEntry
	err = fill(func(e *indexEntry) {
		if *e != last {
			last = *e
			filter.AddKey(last[:len(state.Key{})])
			_ = writer.Set(last[:], nil) // Close reports it
		}
	})
	_ = writer.Set(filterKey, filter.Finish(nil))
	if err := errors.Join(err, writer.Close(), file.Close()); err != nil {
		return nil, err
	}
	if err := disk.SyncDir(filepath.Dir(name)); err != nil {
		return nil, err
	}
	return l.store.openTable(tableInfo{Serial: l.serial, Level: level})
}

// readable is a file as sstable reads it.
type readable struct {
	durable.File
	size int64
}

func (r readable) Size() int64 { return r.size }

func (r readable) ReadAt(_ context.Context, p []byte, offset int64) error {
	_, err := r.File.ReadAt(p, offset)
	return err
}

func (r readable) NewReadHandle(objstorage.ReadBeforeSize) objstorage.ReadHandle {
	return new(objstorage.MakeNoopReadHandle(r))
}

// writable is a file as sstable writes it.
type writable struct {
	file   durable.File
	buffer *bufio.Writer
}

func (w writable) Write(p []byte) error {
	_, err := w.buffer.Write(p)
	return err
}

func (w writable) Finish() error { return errors.Join(w.buffer.Flush(), w.file.Sync()) }

func (writable) Abort() {}
