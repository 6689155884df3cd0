package disk

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/spanseal/spanseal/internal/durable"
	"github.com/spanseal/spanseal/internal/state"
)

// partition is the rows and links that expire at one time. Each commit adds a
// block to its file: the rows' values, after a frame of their total size (8) and
// of the index entries. The index can thus be rebuilt from the file.
type partition struct {
	expires       int64
	file          durable.File
	size, indexed int64
	tables        []*table // oldest first
	recent        memoryIndex

	// The block that the commit in hand will write.
	values  [][]byte
	entries []indexEntry
}

// indexEntry is a key and, for a row, the complement of its offset (8) and its
// size (8), so that the latest sorts first. For a link it is the key with
// linkBit, and the link.
type indexEntry [32]byte

const linkBit = 0x80

func (e *indexEntry) key() state.Key { return state.Key(e[:16]) }
func (e *indexEntry) to() state.Key  { return state.Key(e[16:]) }

func compareEntries(a, b indexEntry) int { return bytes.Compare(a[:], b[:]) }

func linksOf(key state.Key) state.Key {
	key[0] |= linkBit
	return key
}

func (p *partition) extentOf(e *indexEntry) extent {
	return extent{Expires: p.expires, Offset: int64(^binary.BigEndian.Uint64(e[16:])), Size: int64(binary.BigEndian.Uint64(e[24:]))}
}

func (l *lease) createPartition(expires int64) (*partition, error) {
	name := l.store.partitionPath(expires)
	file, err := l.store.disk.OpenFile(name, os.O_RDWR|os.O_CREATE|os.O_TRUNC)
	if err != nil {
		return nil, err
	}
	if err := l.store.disk.SyncDir(filepath.Dir(name)); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return &partition{expires: expires, file: file}, nil
}

// openPartition adds a partition to the lease. It indexes the file anew if a table does not open.
func (l *lease) openPartition(info partitionInfo) error {
	name := l.store.partitionPath(info.Expires)
	file, err := l.store.disk.OpenFile(name, os.O_RDWR)
	if err != nil {
		return err
	}
	p := &partition{expires: info.Expires, file: file, size: info.Indexed, indexed: info.Indexed}
	l.partitions = append(l.partitions, p)
	// What a failed commit left here may be erased later, and nothing would find it.
	if size, err := file.Size(); err != nil || size > info.Size {
		if err := errors.Join(err, file.Truncate(info.Size), file.Sync()); err != nil {
			return err
		}
	}
	for _, named := range info.Tables {
		t, err := l.store.openTable(named)
		if err != nil {
			l.store.warnOfIndex(err)
			p.closeTables()
			p.size, p.indexed = 0, 0
			break
		}
		p.tables = append(p.tables, t)
	}
	for p.size < info.Size {
		frame, err := readFrame(file, p.size, info.Size)
		if err != nil {
			return err
		}
		content := unframe(frame)
		if len(content)%len(indexEntry{}) != 8 {
			return fmt.Errorf("%s is damaged at byte %d (%w); %s", name, p.size, errFrame, restoreHint)
		}
		for entry := range slices.Chunk(content[8:], len(indexEntry{})) {
			p.recent.add(indexEntry(entry))
		}
		p.size += int64(len(frame)) + int64(binary.BigEndian.Uint64(content))
		if len(p.recent.entries) > l.store.settings.IndexMemory {
			if err := l.flush(p); err != nil {
				return err
			}
		}
	}
	return nil
}

func (p *partition) addRow(row *state.Row) {
	var e indexEntry
	copy(e[:], row.Key[:])
	p.values, p.entries = append(p.values, row.Value), append(p.entries, e)
}

func (p *partition) addLink(link *state.Link) {
	var e indexEntry
	key := linksOf(link.Key)
	copy(e[copy(e[:], key[:]):], link.To[:])
	p.entries = append(p.entries, e)
}

// writeBlock writes and syncs what has been added, rows before links. It returns its buffer.
func (p *partition) writeBlock(block []byte) ([]byte, error) {
	if len(p.entries) == 0 {
		return block, nil
	}
	first := p.size + int64(frameHeader+8+len(p.entries)*len(indexEntry{}))
	end := first
	for i, value := range p.values {
		binary.BigEndian.PutUint64(p.entries[i][16:], ^uint64(end))
		binary.BigEndian.PutUint64(p.entries[i][24:], uint64(len(value)))
		end += int64(len(value))
	}
	content := binary.BigEndian.AppendUint64(make([]byte, 0, first-p.size), uint64(end-first))
	for _, e := range p.entries {
		content = append(content, e[:]...)
		p.recent.add(e)
	}
	block = appendFrame(block[:0], content)
	for _, value := range p.values {
		block = append(block, value...)
	}
	if _, err := p.file.WriteAt(block, p.size); err != nil {
		return block, err
	}
	p.size, p.values, p.entries = end, nil, nil
	return block, p.file.Sync()
}

// find visits the entries of a key, those of rows latest first, until visit returns false.
func (p *partition) find(key state.Key, visit func(*indexEntry) bool) (more bool, err error) {
	more = p.recent.find(key, visit)
	for i := len(p.tables) - 1; i >= 0 && more && err == nil; i-- {
		more, err = p.tables[i].find(key, visit)
	}
	return more, err
}

func (p *partition) describe() partitionInfo {
	info := partitionInfo{Expires: p.expires, Size: p.size, Indexed: p.indexed}
	for _, t := range p.tables {
		info.Tables = append(info.Tables, t.tableInfo)
	}
	return info
}

func (p *partition) closeTables() {
	for _, t := range p.tables {
		t.close()
	}
	p.tables = nil
}

func (p *partition) close() {
	p.closeTables()
	_ = p.file.Close() // all that counts is synced
}

// memoryIndex holds the entries that no table has yet. It has no pointers for
// the garbage collector to follow.
type memoryIndex struct {
	// latest is one more than an index in entries, by a hash of the key. Rows have
	// a map apart from links, as they are far fewer and far more often asked for.
	latest [2]map[uint64]int32
	// rows has a bit for each row's hash. It is small enough for a CPU's cache, as the map is not.
	rows    *[rowBits / 8]byte
	entries []indexEntry
	earlier []int32 // like latest, for the entry before with that hash
}

const rowBits = 1 << 19

func (m *memoryIndex) slot(key state.Key) (*map[uint64]int32, uint64) {
	return &m.latest[key[0]/linkBit], binary.BigEndian.Uint64(key[8:])
}

func (m *memoryIndex) add(e indexEntry) {
	latest, hash := m.slot(e.key())
	if *latest == nil {
		*latest = map[uint64]int32{}
	}
	if e[0]&linkBit == 0 {
		if m.rows == nil {
			m.rows = new([rowBits / 8]byte)
		}
		m.rows[hash>>8%rowBits/8] |= 1 << (hash >> 8 % 8)
	}
	m.entries, m.earlier = append(m.entries, e), append(m.earlier, (*latest)[hash])
	(*latest)[hash] = int32(len(m.entries))
}

func (m *memoryIndex) find(key state.Key, visit func(*indexEntry) bool) (more bool) {
	latest, hash := m.slot(key)
	if key[0]&linkBit == 0 && (m.rows == nil || m.rows[hash>>8%rowBits/8]&(1<<(hash>>8%8)) == 0) {
		return true
	}
	for n := (*latest)[hash]; n > 0; n = m.earlier[n-1] {
		if e := &m.entries[n-1]; e.key() == key && !visit(e) {
			return false
		}
	}
	return true
}
