package disk

import (
	"cmp"
	"encoding/binary"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/spanseal/spanseal/internal/durable"
	"github.com/spanseal/spanseal/internal/state"
)

// An entry is a frame of its time of arrival (8), its number of facts (4) and its data.
const entryHeader = 12

// log is the entries that are not done. It outlives leases, so requests are
// taken whatever happens to the rest of the state.
type log struct {
	store *Store

	turn     sync.Mutex // held for a write
	mu       sync.Mutex
	segments []*segment // oldest first; only a lease changes the list
	active   *segment   // takes the next write; the manifest names it
	writing  *segment   // nil unless a write is under way
	next     *group     // gathers entries for the next write
	spare    [][]byte   // for the frames of groups
	entries  []place    // in the order of the files
	read     int        // how many of entries the lease has read
}

type segment struct {
	number int64
	name   string
	file   durable.File
	inode  uint64
	size   int64 // synced; guarded by log.mu
}

// place is where an entry lies.
type place struct {
	segment    *segment
	start, end int64
	arrived    int64
	facts      int
}

// openLog opens the segments that a manifest names, or makes the first.
func (s *Store) openLog(named []segmentInfo) (*log, error) {
	l := &log{store: s, next: newGroup(1, 0)}
	var names []string
	for _, info := range named {
		seg, err := l.add(info.Number, 0)
		if err == nil {
			names, err = append(names, seg.name), l.recover(seg, info)
		}
		if err != nil {
			return l, err
		}
	}
	err := s.removeOthers(logName, names, segmentSuffix)
	if err == nil && named == nil {
		_, err = l.add(1, os.O_CREATE)
	}
	if err == nil {
		l.active = l.segments[len(l.segments)-1]
	}
	return l, err
}

func (l *log) add(number int64, flag int) (*segment, error) {
	disk, seg := l.store.disk, &segment{number: number, name: l.store.segmentPath(number)}
	var err error
	if seg.file, err = disk.OpenFile(seg.name, os.O_RDWR|flag); err != nil {
		return nil, err
	}
	if seg.inode, err = disk.Inode(seg.name); err == nil && flag != 0 {
		err = disk.SyncDir(filepath.Dir(seg.name))
	}
	if err != nil {
		return nil, errors.Join(err, seg.file.Close())
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.segments = append(l.segments, seg)
	return seg, nil
}

// recover finds a segment's entries. What is unsound in the part that was synced
// is damage, and stays an entry so that its loss is recorded. Past that part it
// is a write that was never acknowledged, unless later writes follow.
func (l *log) recover(seg *segment, info segmentInfo) error {
	end, err := seg.file.Size()
	for seg.size = info.From; err == nil; {
		synced, limit := seg.size < info.Size, end
		if synced {
			limit = info.Size
		}
		var frame []byte
		if frame, err = readFrame(seg.file, seg.size, limit); err != nil {
			break
		}
		at := place{segment: seg, start: seg.size, end: seg.size + int64(len(frame))}
		switch content := unframe(frame); {
		case len(content) >= entryHeader:
			at.arrived, at.facts = int64(binary.BigEndian.Uint64(content)), int(binary.BigEndian.Uint32(content[8:]))
		case !synced && frame != nil && writtenOn(seg.file, at.end, end):
			synced = true
		case !synced:
			return seg.file.Sync()
		case frame == nil:
			at.end = info.Size
		}
		if !synced { // It may be readable only because its sync failed.
			_, err = seg.file.WriteAt(frame, at.start)
		}
		l.entries, seg.size = append(l.entries, at), at.end
	}
	return err
}

// writtenOn reports whether sound entries follow from start that are too far apart
// to be of one write. A manifest can be hours old, as none is saved while the ledger is down.
func writtenOn(file durable.File, start, end int64) bool {
	var first int64
	for {
		frame, err := readFrame(file, start, end)
		content := unframe(frame)
		if err != nil || len(content) < entryHeader {
			return false
		}
		arrived := int64(binary.BigEndian.Uint64(content))
		if first = cmp.Or(first, arrived); arrived-first > int64(time.Minute) {
			return true
		}
		start += int64(len(frame))
	}
}

// readOn implements Lease.Read. A damaged entry has no data.
func (l *log) readOn(limit int) (entries []state.Entry, more bool, err error) {
	l.mu.Lock()
	unread := l.entries[l.read:]
	n := 0
	for size := 0; n < len(unread) && size < limit; n++ {
		size += int(unread[n].end - unread[n].start)
	}
	l.read += n
	l.mu.Unlock()

	entries, more = make([]state.Entry, 0, n), n < len(unread)
	for unread = unread[:n]; len(unread) > 0; unread = unread[n:] {
		first := unread[0]
		if n = slices.IndexFunc(unread, func(at place) bool { return at.segment != first.segment }); n < 0 {
			n = len(unread)
		}
		frames := make([]byte, unread[n-1].end-first.start)
		if _, err := first.segment.file.ReadAt(frames, first.start); err != nil {
			return nil, false, err
		}
		for _, at := range unread[:n] {
			entry := state.Entry{Arrived: time.Unix(0, at.arrived), Facts: at.facts}
			if content := unframe(frames[at.start-first.start : at.end-first.start]); len(content) >= entryHeader {
				entry.Data = content[entryHeader:]
			}
			entries = append(entries, entry)
		}
	}
	return entries, more, nil
}

func (l *log) rewind() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.read = 0
}

func (l *log) backlog(before time.Time) (b state.Backlog) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, at := range l.entries[l.read:] {
		if at.arrived >= before.UnixNano() || at.facts == 0 {
			continue
		}
		if b.Facts += at.facts; b.Oldest.IsZero() {
			b.Oldest = time.Unix(0, at.arrived)
		}
	}
	return b
}

// describe returns the segments that are needed once some more entries are done.
func (l *log) describe(done int) (named []segmentInfo) {
	l.mu.Lock()
	defer l.mu.Unlock()
	left := l.entries[done:]
	for _, seg := range l.segments {
		info := segmentInfo{Number: seg.number, From: seg.size, Size: seg.size}
		switch {
		case len(left) > 0 && left[0].segment == seg:
			info.From = left[0].start
		case len(left) > 0 && left[0].segment.number < seg.number:
			info.From = 0
		case seg.number < l.active.number && seg != l.writing:
			continue
		}
		named = append(named, info)
	}
	return named
}

// advance follows a manifest that names what describe returned.
func (l *log) advance(done int, named []segmentInfo) (err error) {
	l.mu.Lock()
	l.entries, l.read = l.entries[done:], l.read-done
	keep := slices.IndexFunc(l.segments, func(seg *segment) bool { return seg.number == named[0].Number })
	unnamed := l.segments[:keep]
	l.segments, l.active = l.segments[keep:], l.segments[len(l.segments)-1]
	l.mu.Unlock()
	for _, seg := range unnamed {
		err = errors.Join(err, seg.file.Close(), l.store.disk.Remove(seg.name))
	}
	return err
}

// rotate adds a segment if the last has entries that are done, so that it can go.
// Writes move to the new one once a manifest names it.
func (l *log) rotate() error {
	named := l.describe(0)
	if last := named[len(named)-1]; last.From > 0 {
		_, err := l.add(last.Number+1, os.O_CREATE)
		return err
	}
	return nil
}

func (l *log) close() {
	for _, seg := range l.segments {
		_ = seg.file.Close() // all that counts is synced
	}
	l.segments = nil
}
