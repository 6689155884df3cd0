package check

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
)

// ErrEmpty is the error for input with no request in it.
var ErrEmpty = errors.New("holds no OTLP request")

// Read takes export requests in JSON or protobuf, gzipped or not, and holds one
// in memory at a time. Its errors name the place, and quote no value.
func (c *Checker) Read(ctx context.Context, input io.Reader) error {
	buffered := bufio.NewReader(input)
	if magic, _ := buffered.Peek(2); string(magic) == "\x1f\x8b" {
		unzipped, err := gzip.NewReader(buffered)
		if err != nil {
			return fmt.Errorf("damaged gzip: %w", err)
		}
		buffered = bufio.NewReader(unzipped)
	}
	start, err := buffered.Peek(512)
	switch {
	case errors.Is(err, io.ErrUnexpectedEOF):
		return errors.New("the gzip file is cut short")
	case err != nil && !errors.Is(err, io.EOF):
		return err
	case len(start) == 0:
		return ErrEmpty
	case bytes.Contains(start[:min(len(start), 8)], []byte("\x28\xb5\x2f\xfd")):
		return errors.New("is compressed with zstd, which check does not read")
	// A protobuf request starts with the byte of a line break, as JSON may.
	case start[0] == '\n' && slices.ContainsFunc(start, isControl):
		return c.readProtobuf(buffered)
	case start[0] < '\t':
		return c.readFrames(ctx, buffered)
	}
	return c.readJSON(ctx, buffered)
}

// isControl reports whether b is in no JSON text.
func isControl(b byte) bool { return b < ' ' && b != '\t' && b != '\n' && b != '\r' }
