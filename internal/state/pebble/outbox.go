package pebble

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/spanseal/spanseal/internal/state"
)

// A batch file is a CRC-32C (4) of the rest, the number of events (4), the time
// of creation (8) and the body.
const (
	batchSuffix = ".parcel" // as state format 1 names it
	headerSize  = 16
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// outbox holds batches as numbered files. They are large and live for
// milliseconds, so in the database they would only cause flushes. The database
// holds the last number committed: a file up to it is a batch, a file past it
// is the remains of a sweep that failed.
type outbox struct {
	fs        vfs.FS
	directory string

	mu      sync.Mutex
	last    uint64
	entries []*entry // oldest first
}

type entry struct {
	number  uint64
	events  int
	created time.Time
	body    []byte // nil if it has to be read from the file
	claimed bool   // under outbox.mu
}

func (o *outbox) path(number uint64) string {
	return o.fs.PathJoin(o.directory, fmt.Sprintf("%020d%s", number, batchSuffix))
}

// load takes up the files that the outbox does not know yet. No sweep runs meanwhile.
func (o *outbox) load(last uint64) error {
	names, err := o.fs.List(o.directory)
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%s is missing; %s", outboxName, restoreHint)
	}
	if err != nil {
		return err
	}
	slices.Sort(names)
	var found []*entry
	for _, name := range names {
		digits, ours := strings.CutSuffix(name, batchSuffix)
		number, err := strconv.ParseUint(digits, 10, 64)
		switch {
		case !ours || err != nil || number <= o.last:
			continue
		case number > last:
			err = o.fs.Remove(o.path(number))
		default:
			e := &entry{number: number}
			found, err = append(found, e), o.readHeader(e)
		}
		if err != nil {
			return err
		}
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	o.entries, o.last = append(o.entries, found...), last
	return nil
}

// stage writes batches durably under the next numbers. Only the sweep calls it.
func (o *outbox) stage(batches []state.Batch) ([]*entry, error) {
	if len(batches) == 0 {
		return nil, nil
	}
	staged := make([]*entry, len(batches))
	for i, batch := range batches {
		staged[i] = &entry{number: o.last + 1 + uint64(i), events: batch.Events, created: batch.Created, body: batch.Body}
		var header [headerSize]byte
		binary.BigEndian.PutUint32(header[4:], uint32(batch.Events))
		binary.BigEndian.PutUint64(header[8:], uint64(state.Nanos(batch.Created)))
		binary.BigEndian.PutUint32(header[:], crc32.Update(crc32.Checksum(header[4:], castagnoli), castagnoli, batch.Body))
		if err := writeFile(o.fs, o.path(staged[i].number), header[:], batch.Body); err != nil {
			return nil, err
		}
	}
	return staged, syncDirectory(o.fs, o.directory)
}

// publish offers staged batches for delivery, once their numbers are committed.
func (o *outbox) publish(staged []*entry) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.entries, o.last = append(o.entries, staged...), o.last+uint64(len(staged))
}

func (o *outbox) claim() *entry {
	o.mu.Lock()
	defer o.mu.Unlock()
	for _, e := range o.entries {
		if !e.claimed {
			e.claimed = true
			return e
		}
	}
	return nil
}

func (o *outbox) release(e *entry) {
	o.mu.Lock()
	defer o.mu.Unlock()
	e.claimed = false
}

// remove does not sync: after a crash the batch is only delivered again.
func (o *outbox) remove(e *entry) error {
	o.mu.Lock()
	i := slices.Index(o.entries, e)
	o.entries = slices.Delete(o.entries, i, i+1)
	o.mu.Unlock()
	return o.fs.Remove(o.path(e.number))
}

func (o *outbox) addTo(b *state.Backlog) {
	o.mu.Lock()
	defer o.mu.Unlock()
	for _, e := range o.entries {
		b.Outbox += e.events
		if b.Oldest.IsZero() || e.created.Before(b.Oldest) {
			b.Oldest = e.created
		}
	}
}

func (o *outbox) readHeader(e *entry) error {
	f, err := o.fs.Open(o.path(e.number))
	if err != nil {
		return err
	}
	defer f.Close()
	header := make([]byte, headerSize)
	if _, err := io.ReadFull(f, header); err != nil {
		return o.damaged(e.number, err)
	}
	batch := parseBatch(header)
	e.events, e.created = batch.Events, batch.Created
	return nil
}

func (o *outbox) read(e *entry) (state.Batch, error) {
	if e.body != nil {
		return state.Batch{Events: e.events, Created: e.created, Body: e.body}, nil
	}
	content, err := readFile(o.fs, o.path(e.number))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return state.Batch{}, o.damaged(e.number, err)
	}
	if len(content) < headerSize || binary.BigEndian.Uint32(content) != crc32.Checksum(content[4:], castagnoli) {
		return state.Batch{Events: e.events, Created: e.created}, nil
	}
	return parseBatch(content), nil
}

func (o *outbox) damaged(number uint64, cause error) error {
	return fmt.Errorf("cannot read the events in %s (%w); move the file away and restart, and they are sealed again", o.path(number), cause)
}

func parseBatch(content []byte) state.Batch {
	return state.Batch{
		Events:  int(binary.BigEndian.Uint32(content[4:])),
		Created: time.Unix(0, int64(binary.BigEndian.Uint64(content[8:]))),
		Body:    content[headerSize:],
	}
}
