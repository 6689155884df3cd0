package ledger

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"strconv"
	"strings"
	"sync"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/klauspost/compress/zstd"
)

// The ends of the names of a segment's files.
const (
	OpenSuffix   = ".jsonl"
	ClosedSuffix = ".jsonl.zst"
	IndexSuffix  = ".index"
	nameDigits   = 20

	// MaxSegmentBytes is more than a writer can put into a segment.
	MaxSegmentBytes = 2 * MaxRecordBytes
)

// Segment names a file of consecutive records.
type Segment struct {
	Chain string
	// First is the sequence of its first line.
	First int64
	// Closed says that it is compressed and no longer grows.
	Closed bool
	// Leftover says that the open file of a closed segment was listed too, as it is
	// for a moment when a segment is closed, or after a crash in that moment.
	Leftover bool
	// Until is set for a run of objects in a bucket: they are those named for a
	// sequence from First up to, and without, Until.
	Until int64

	// Indexed and Group say which indexes were listed for a run.
	Indexed bool
	Group   Range
}

// Name returns the segment's name within the ledger.
func (s Segment) Name() string {
	if s.Closed {
		return s.File(ClosedSuffix)
	}
	return s.File(OpenSuffix)
}

// File returns the name of the segment's file with a suffix.
func (s Segment) File(suffix string) string {
	return fmt.Sprintf("%s/%0*d%s", s.Chain, nameDigits, s.First, suffix)
}

// HoldsRecords reports whether a file is named like a file of records. The
// "._" files in which macOS archives a file's attributes are not.
func HoldsRecords(name string) bool {
	return (strings.HasSuffix(name, OpenSuffix) || strings.HasSuffix(name, ClosedSuffix)) && !strings.HasPrefix(name, "._")
}

// ParseSegmentName reads the name of a file in a chain's folder.
func ParseSegmentName(chain, name string) (Segment, bool) {
	if len(name) <= nameDigits {
		return Segment{}, false
	}
	first, err := strconv.ParseUint(name[:nameDigits], 10, 53)
	suffix := name[nameDigits:]
	return Segment{Chain: chain, First: int64(first), Closed: suffix == ClosedSuffix},
		err == nil && (suffix == OpenSuffix || suffix == ClosedSuffix)
}

// Content is what a segment held when it was read.
type Content struct {
	Segment
	// Data holds whole lines, each with its newline.
	Data []byte
	// Torn counts the bytes of an unfinished last line, which Data leaves out.
	Torn int
}

var decoder = sync.OnceValue(func() *zstd.Decoder {
	d, _ := zstd.NewReader(nil, zstd.WithDecoderMaxMemory(MaxSegmentBytes), zstd.WithDecoderConcurrency(0)) // The options are valid.
	return d
})

// Decompress returns the lines of a closed segment. It may use the memory of buf.
func (s Segment) Decompress(data, buf []byte) ([]byte, error) {
	// Segments differ a little in size. Left to itself, the decoder would replace buf for each that is larger.
	var frame zstd.Header
	if buf != nil && frame.Decode(data) == nil && frame.FrameContentSize > uint64(cap(buf)) && frame.FrameContentSize <= MaxSegmentBytes {
		buf = make([]byte, 0, frame.FrameContentSize+frame.FrameContentSize/16)
	}
	data, err := decoder().DecodeAll(data, buf[:0])
	if err != nil {
		return nil, fmt.Errorf("%w: %s: %w", ErrDamaged, s.Name(), err)
	}
	return data, nil
}

// Read reads a segment, even if it was closed since it was listed. It may use
// the memory of buf, which can be the Data of a Content that is done with.
func (l *Ledger) Read(ctx context.Context, s Segment, buf []byte) (Content, error) {
	if err := ctx.Err(); err != nil {
		return Content{}, err
	} else if s.Until > 0 {
		return l.readRun(ctx, s, buf)
	}
	data, err := l.Backend.Read(ctx, s.Name(), 0, MaxSegmentBytes+1)
	switch {
	case errors.Is(err, fs.ErrNotExist) && !s.Closed:
		s.Closed = true
		return l.Read(ctx, s, buf)
	case err != nil:
		return Content{}, err
	case len(data) > MaxSegmentBytes:
		return Content{}, fmt.Errorf("%w: %s is larger than %d MiB", ErrDamaged, s.Name(), MaxSegmentBytes>>20)
	case s.Closed:
		if data, err = s.Decompress(data, buf); err != nil {
			return Content{}, err
		}
	}
	whole := bytes.LastIndexByte(data, '\n') + 1
	rest := data[whole:]
	// Other tools would read a last line that lacks only its newline, so it counts.
	if len(rest) > 0 && (s.Closed || jsontext.Value(rest).IsValid(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))) {
		return Content{Segment: s, Data: append(data, '\n')}, nil
	}
	return Content{Segment: s, Data: data[:whole], Torn: len(rest)}, nil
}

// Count returns the number of lines.
func (c Content) Count() int64 { return int64(bytes.Count(c.Data, []byte("\n"))) }

// Lines yields the lines in order. Their bytes are part of Data.
func (c Content) Lines() iter.Seq[Line] {
	return func(yield func(Line) bool) {
		sequence := c.First
		for text := range bytes.Lines(c.Data) {
			if !yield(Line{c.Chain, sequence, text[:len(text)-1]}) {
				return
			}
			sequence++
		}
	}
}
