package disk

import (
	"encoding/binary"
	"time"

	"github.com/spanseal/spanseal/internal/state"
)

// A sync costs more CPU than all else in a small request. So a write waits a
// moment for as many callers as shared the last one, and now and then for one more.
const (
	maxLinger   = 4 * time.Millisecond
	enoughBytes = 64 << 10
	probeEvery  = 16
)

// group is the entries that share one write and one sync.
type group struct {
	number           int
	awaited, callers int
	frames           []byte
	entries          []place
	// gathered gets a value once the group need wait no longer, and done is closed once err is set.
	gathered, done chan struct{}
	err            error
}

func newGroup(awaited, number int) *group {
	if number%probeEvery == probeEvery-1 {
		awaited++
	}
	return &group{number: number, awaited: awaited, gathered: make(chan struct{}, 1), done: make(chan struct{})}
}

// append returns once the entries are synced. The first caller in a group writes for all.
func (l *log) append(entries []state.Entry) error {
	g, first := l.join(entries)
	if first {
		select {
		case <-g.gathered:
		case <-time.After(maxLinger):
		}
		g.err = l.writeGroup(g)
		close(g.done)
	}
	<-g.done
	return g.err
}

func (l *log) join(entries []state.Entry) (g *group, first bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	g = l.next
	if last := len(l.spare) - 1; g.frames == nil && last >= 0 {
		g.frames, l.spare = l.spare[last], l.spare[:last]
	}
	for _, e := range entries {
		var header [entryHeader]byte
		binary.BigEndian.PutUint64(header[:], uint64(e.Arrived.UnixNano()))
		binary.BigEndian.PutUint32(header[8:], uint32(e.Facts))
		start := int64(len(g.frames))
		g.frames = appendFrame(g.frames, header[:], e.Data)
		g.entries = append(g.entries, place{start: start, end: int64(len(g.frames)), arrived: e.Arrived.UnixNano(), facts: e.Facts})
	}
	if g.callers++; (g.callers >= g.awaited || len(g.frames) >= enoughBytes) && len(g.gathered) == 0 {
		g.gathered <- struct{}{}
	}
	return g, g.callers == 1
}

// writeGroup leaves bytes of unknown fate if it fails. The next write replaces them.
func (l *log) writeGroup(g *group) error {
	l.turn.Lock()
	defer l.turn.Unlock()
	l.mu.Lock()
	seg, offset := l.active, l.active.size
	l.writing, l.next = seg, newGroup(g.callers, g.number+1)
	l.mu.Unlock()

	_, err := seg.file.WriteAt(g.frames, offset)
	if err == nil {
		err = seg.file.Sync()
	}
	if err == nil {
		err = l.store.checkInode(seg.name, seg.inode)
	}

	l.mu.Lock()
	defer l.mu.Unlock()
	if l.writing = nil; cap(g.frames) <= maxBuffer {
		l.spare = append(l.spare, g.frames[:0])
	}
	if err != nil {
		return err
	}
	for _, at := range g.entries {
		at.segment, at.start, at.end = seg, offset+at.start, offset+at.end
		l.entries, seg.size = append(l.entries, at), at.end
	}
	return nil
}
