package ledger

import (
	"context"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"math"
	"math/bits"
	"slices"
	"time"

	"github.com/cespare/xxhash/v2"
	"golang.org/x/mod/sumdb/tlog"

	"github.com/spanseal/spanseal/internal/blob"
	"github.com/spanseal/spanseal/record"
)

// An index is a header and sections, each with a checksum, so that a look-up
// reads and checks only what it needs. The first sections are buckets of sorted
// entries; the last is the chain's position at the end of the segment. After them
// come the segment's amendments, which version 1 does not have.
const (
	indexMagic      = "spanseal-index/2"
	firstIndexMagic = "spanseal-index/1"
	buckets         = 64
	positionSection = buckets
	entryBytes      = 6 // 32 bits of an id's key, and a line number
	lineBits        = 16
)

var (
	// ErrNoIndex means that an index is missing or damaged.
	ErrNoIndex = errors.New("no usable index")
	castagnoli = crc32.MakeTable(crc32.Castagnoli)
)

// idKey is 38 bits of an id's hash: 6 choose the bucket and 32 are stored.
func idKey(id string) uint64 { return xxhash.Sum64String(id) >> 26 }

func bucketOf(key uint64) int { return int(key >> 32) }

// Period is a range of whole Unix seconds, both ends included.
type Period struct{ From, To int64 }

var emptyPeriod = Period{math.MaxInt64, math.MinInt64}

func (p *Period) add(t time.Time) { p.From, p.To = min(p.From, t.Unix()), max(p.To, t.Unix()) }

// Overlaps reports whether a time in the period can lie between since and
// until. A zero time sets no limit.
func (p Period) Overlaps(since, until time.Time) bool {
	return (since.IsZero() || p.To >= since.Unix()) && (until.IsZero() || p.From <= until.Unix())
}

// Summary is what an index says of its segment as a whole.
type Summary struct {
	// First and End are the first sequence and the one after the last.
	First, End int64
	// Records counts the lines that are not tombstones.
	Records int64
	// Occurred and Recorded cover those records' times.
	Occurred, Recorded Period
}

type indexHeader struct {
	Magic    [len(indexMagic)]byte
	Chain    uint64 // the key of its id
	Summary  Summary
	Sections [buckets + 1]struct{ End, Checksum uint32 }
}

// headerBytes includes the header's own checksum.
var headerBytes = int64(binary.Size(indexHeader{})) + 4

// IndexBuilder collects the index of a segment, line by line.
type IndexBuilder struct {
	Summary
	entries    []uint64 // key, then line number
	amendments []byte   // as in the file
}

// Reset starts the index of the segment with the given first sequence.
func (b *IndexBuilder) Reset(first int64) {
	b.Summary = Summary{First: first, End: first, Occurred: emptyPeriod, Recorded: emptyPeriod}
	b.entries, b.amendments = b.entries[:0], b.amendments[:0]
}

func (b *IndexBuilder) addID(id string) {
	b.entries = append(b.entries, idKey(id)<<lineBits|uint64(b.End-b.First))
}

// AddEvent takes the next line, which is a record.
func (b *IndexBuilder) AddEvent(e *record.Event, recorded time.Time) {
	for id := range IDs(e) {
		b.addID(id)
	}
	if id := e.RequestedAction.Resource.ID; id != "" {
		b.addID(id)
	}
	for _, id := range e.Replaces() {
		key := KeyOf(id)
		b.amendments = append(binary.BigEndian.AppendUint16(b.amendments, uint16(b.End-b.First)), key[:]...)
	}
	occurred, _ := record.ParseTime(e.OccurredAt)
	b.Occurred.add(occurred)
	b.Recorded.add(recorded)
	b.Records++
	b.End++
}

// AddEntry takes the next line.
func (b *IndexBuilder) AddEntry(e *Entry) {
	if e.Record == nil {
		b.addID(e.Claims.EventID)
		b.End++
		return
	}
	recorded, _ := record.ParseTime(e.Record.AuditEvent.RecordedAt)
	b.AddEvent(&e.Record.AuditEvent, recorded)
}

// HasAny reports whether a line so far has one of the ids, or may have.
func (b *IndexBuilder) HasAny(q *Query) bool {
	return slices.ContainsFunc(b.entries, func(entry uint64) bool {
		_, found := slices.BinarySearch(q.keys, entry>>lineBits)
		return found
	})
}

// Encode returns the index of a segment that ends at the given position.
func (b *IndexBuilder) Encode(chain string, end *Position) ([]byte, error) {
	if b.End-b.First > 1<<lineBits {
		return nil, errors.New("the segment has too many lines for an index")
	}
	slices.Sort(b.entries)
	b.entries = slices.Compact(b.entries)

	header := indexHeader{Magic: [len(indexMagic)]byte([]byte(indexMagic)), Chain: idKey(chain), Summary: b.Summary}
	file := make([]byte, headerBytes, int(headerBytes)+entryBytes*len(b.entries)+len(b.amendments)+2048)
	entries := b.entries
	for i := range header.Sections {
		start := len(file)
		for ; len(entries) > 0 && bucketOf(entries[0]>>lineBits) == i; entries = entries[1:] {
			file = binary.BigEndian.AppendUint32(file, uint32(entries[0]>>lineBits))
			file = binary.BigEndian.AppendUint16(file, uint16(entries[0]))
		}
		if i == positionSection {
			file = append(file, end.Head[:]...)
			for _, peak := range end.Peaks {
				file = append(file, peak[:]...)
			}
		}
		header.Sections[i].End, header.Sections[i].Checksum = uint32(len(file)), crc32.Checksum(file[start:], castagnoli)
	}
	file = binary.BigEndian.AppendUint32(append(file, b.amendments...), crc32.Checksum(b.amendments, castagnoli))
	n, err := binary.Encode(file, binary.BigEndian, &header)
	binary.BigEndian.PutUint32(file[n:], crc32.Checksum(file[:n], castagnoli))
	return file, err
}

// index is an index file whose header has been read.
type index struct {
	indexHeader
	backend blob.Reader
	name    string
	whole   []byte // if it was read
}

// openIndex fails if a segment has no usable index, for whatever reason.
func (l *Ledger) openIndex(ctx context.Context, s Segment) (*index, error) {
	if !s.Closed || s.Until > 0 && !s.Indexed {
		return nil, ErrNoIndex
	}
	return l.readIndex(ctx, s.Chain, s.First, s.IndexFile())
}

// IndexFile returns the name of the segment's index.
func (s Segment) IndexFile() string {
	if s.Until > 0 {
		return s.Range().File(s.Chain, IndexSuffix)
	}
	return s.File(IndexSuffix)
}

func (l *Ledger) readIndex(ctx context.Context, chain string, first int64, name string) (*index, error) {
	x := &index{backend: l.Backend, name: name}
	data, err := l.Backend.Read(ctx, x.name, 0, headerBytes)
	if err != nil || int64(len(data)) != headerBytes {
		return nil, ErrNoIndex
	}
	n, err := binary.Decode(data, binary.BigEndian, &x.indexHeader)
	if err != nil || binary.BigEndian.Uint32(data[n:]) != crc32.Checksum(data[:n], castagnoli) ||
		string(x.Magic[:]) != indexMagic && string(x.Magic[:]) != firstIndexMagic || x.Chain != idKey(chain) || x.Summary.First != first {
		return nil, ErrNoIndex
	}
	return x, nil
}

// Summary describes a segment from its index. It reports false if the segment
// is open or has no usable index.
func (l *Ledger) Summary(ctx context.Context, s Segment) (Summary, bool) {
	x, err := l.openIndex(ctx, s)
	if err != nil {
		return Summary{}, false
	}
	return x.Summary, true
}

// Amendment says that the record at a sequence amends or supersedes an event.
type Amendment struct {
	Sequence int64
	Replaced Key
}

const amendmentBytes = lineBits/8 + len(Key{})

// Amendments returns those of a segment in their order, by its index. It reports
// false if the segment is open or has no index that tells.
func (l *Ledger) Amendments(ctx context.Context, s Segment) (all []Amendment, ok bool) {
	x, err := l.openIndex(ctx, s)
	if err != nil || string(x.Magic[:]) != indexMagic {
		return nil, false
	}
	data, err := l.Backend.Read(ctx, x.name, int64(x.Sections[positionSection].End), MaxSegmentBytes)
	n := len(data) - crc32.Size
	if err != nil || n%amendmentBytes != 0 || binary.BigEndian.Uint32(data[n:]) != crc32.Checksum(data[:n], castagnoli) {
		return nil, false
	}
	for entry := range slices.Chunk(data[:n], amendmentBytes) {
		all = append(all, Amendment{s.First + int64(binary.BigEndian.Uint16(entry)), Key(entry[lineBits/8:])})
	}
	return all, true
}

// manyKeys is how many keys make it cheaper to read the whole index at once.
const manyKeys = 8

func (x *index) section(ctx context.Context, i int) (data []byte, err error) {
	start, end := headerBytes, int64(x.Sections[i].End)
	if i > 0 {
		start = int64(x.Sections[i-1].End)
	}
	if start <= end && end <= int64(len(x.whole)) {
		data = x.whole[start:end]
	} else {
		data, err = x.backend.Read(ctx, x.name, start, end-start)
	}
	if err != nil || crc32.Checksum(data, castagnoli) != x.Sections[i].Checksum {
		return nil, ErrNoIndex
	}
	return data, nil
}

// lookup returns the sorted sequences of the lines that may have one of the
// sorted keys.
func (x *index) lookup(ctx context.Context, keys []uint64) ([]int64, error) {
	if len(keys) > manyKeys {
		// If this fails, so does the reading of a section.
		x.whole, _ = x.backend.Read(ctx, x.name, 0, int64(x.Sections[positionSection].End))
	}
	var found []int64
	var entries []byte
	for i, key := range keys {
		if i == 0 || bucketOf(key) != bucketOf(keys[i-1]) {
			var err error
			if entries, err = x.section(ctx, bucketOf(key)); err != nil {
				return nil, err
			}
		}
		for ; len(entries) >= entryBytes && binary.BigEndian.Uint32(entries) <= uint32(key); entries = entries[entryBytes:] {
			if binary.BigEndian.Uint32(entries) == uint32(key) {
				found = append(found, x.Summary.First+int64(binary.BigEndian.Uint16(entries[4:])))
			}
		}
	}
	slices.Sort(found)
	return slices.Compact(found), nil
}

// end returns the chain's position after the segment.
func (x *index) end(ctx context.Context) (Position, error) {
	data, err := x.section(ctx, positionSection)
	if err != nil || len(data) != tlog.HashSize*(1+bits.OnesCount64(uint64(x.Summary.End))) {
		return Position{}, ErrNoIndex
	}
	at := Position{Size: x.Summary.End, Head: record.Hash(data)}
	for peak := range slices.Chunk(data[tlog.HashSize:], tlog.HashSize) {
		at.Peaks = append(at.Peaks, tlog.Hash(peak))
	}
	return at, nil
}
