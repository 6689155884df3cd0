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

	"github.com/spanseal/spanseal/internal/seal"
)

const (
	openSuffix   = ".jsonl"
	closedSuffix = ".jsonl.zst"
	indexSuffix  = ".index"
	nameDigits   = 20

	// segmentBytes is the size at which a segment is closed. Reading one record
	// costs the decompression of this much.
	segmentBytes = 8 << 20
	// maxSegmentBytes is more than a writer can put into a segment.
	maxSegmentBytes = 2 * seal.MaxRecordBytes
)

// Segment names a file of consecutive records.
type Segment struct {
	Chain string
	// First is the sequence of its first line.
	First int64
	// Closed says that it is compressed and no longer grows.
	Closed bool
	// Twin says that the open file of a closed segment was listed too, as it is
	// for a moment when a segment is closed, or after a crash in that moment.
	Twin bool
	// Until is set for a run of objects in a bucket: they are those named for a
	// sequence from First up to, and without, Until.
	Until int64

	// indexed and volume say which indexes were listed for a run.
	indexed bool
	volume  span
}

// Name returns the segment's name within the ledger.
func (s Segment) Name() string {
	if s.Closed {
		return s.file(closedSuffix)
	}
	return s.file(openSuffix)
}

func (s Segment) file(suffix string) string {
	return fmt.Sprintf("%s/%0*d%s", s.Chain, nameDigits, s.First, suffix)
}

// HoldsRecords reports whether a file is named like a file of records. The
// "._" files in which macOS archives a file's attributes are not.
func HoldsRecords(name string) bool {
	return (strings.HasSuffix(name, openSuffix) || strings.HasSuffix(name, closedSuffix)) && !strings.HasPrefix(name, "._")
}

func parseSegmentName(chain, name string) (Segment, bool) {
	if len(name) <= nameDigits {
		return Segment{}, false
	}
	first, err := strconv.ParseUint(name[:nameDigits], 10, 53)
	suffix := name[nameDigits:]
	return Segment{Chain: chain, First: int64(first), Closed: suffix == closedSuffix},
		err == nil && (suffix == openSuffix || suffix == closedSuffix)
}

// Content is what a segment held when it was read.
type Content struct {
	Segment
	// Data holds whole lines, each with its newline.
	Data []byte
	// Torn counts the bytes of an unfinished last line, which Data leaves out.
	Torn int
}

// The zstd constructors fail only for options that are out of range.
var (
	decoder = sync.OnceValue(func() *zstd.Decoder {
		d, _ := zstd.NewReader(nil, zstd.WithDecoderMaxMemory(maxSegmentBytes), zstd.WithDecoderConcurrency(0))
		return d
	})
	encoder = sync.OnceValue(newEncoder)
	streams = sync.Pool{New: func() any { return newEncoder() }}
)

func newEncoder() *zstd.Encoder {
	e, _ := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1),
		zstd.WithWindowSize(64<<10)) // records repeat their neighbours, and a larger window takes time and memory
	return e
}

// compressFile streams a file through the encoder. Fresh memory for a whole
// segment would cost half as much time again as compressing it.
func compressFile(from Appender, name string, size int64) ([]byte, error) {
	stream := streams.Get().(*zstd.Encoder)
	defer streams.Put(stream)
	compressed := bytes.NewBuffer(make([]byte, 0, size/6))
	stream.ResetContentSize(compressed, size)
	err := from.Copy(stream, name, size)
	if err == nil {
		err = stream.Close()
	}
	return compressed.Bytes(), err
}

// Read reads a segment, even if it was closed since it was listed. It may use
// the memory of buf, which can be the Data of a Content that is done with.
func (l *Ledger) Read(ctx context.Context, s Segment, buf []byte) (Content, error) {
	if err := ctx.Err(); err != nil {
		return Content{}, err
	} else if s.Until > 0 {
		return l.readRun(ctx, s, buf)
	}
	data, err := l.Backend.Read(ctx, s.Name(), 0, maxSegmentBytes+1)
	switch {
	case errors.Is(err, fs.ErrNotExist) && !s.Closed:
		s.Closed = true
		return l.Read(ctx, s, buf)
	case err != nil:
		return Content{}, err
	case len(data) > maxSegmentBytes:
		return Content{}, fmt.Errorf("%w: %s is larger than %d MiB", ErrDamaged, s.Name(), maxSegmentBytes>>20)
	case s.Closed:
		if data, err = decoder().DecodeAll(data, buf[:0]); err != nil {
			return Content{}, fmt.Errorf("%w: %s: %w", ErrDamaged, s.Name(), err)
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
