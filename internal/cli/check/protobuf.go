package check

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/ptrace"
)

// readFrames takes what the file exporter writes with format: proto, which is
// each request after its length.
func (c *Checker) readFrames(ctx context.Context, input io.Reader) error {
	for n := 1; ctx.Err() == nil; n++ {
		var length uint32
		err := binary.Read(input, binary.BigEndian, &length)
		if errors.Is(err, io.EOF) {
			return nil
		}
		// The length may be damaged, so memory is taken only for what is there.
		var request bytes.Buffer
		if err == nil {
			_, err = io.CopyN(&request, input, int64(length))
		}
		if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
			err = errors.New("is cut short")
		}
		if err == nil {
			err = c.addProtobuf(request.Bytes())
		}
		if err != nil {
			return fmt.Errorf("protobuf request %d: %w", n, err)
		}
	}
	return ctx.Err()
}

// readProtobuf takes the body of one request.
func (c *Checker) readProtobuf(input io.Reader) error {
	request, err := io.ReadAll(input)
	if err != nil {
		return err
	}
	return c.addProtobuf(request)
}

// addProtobuf tries both signals, as a request does not name its own. A span's
// fields and a log record's have different types, so only one can fit.
func (c *Checker) addProtobuf(request []byte) error {
	if traces, err := new(ptrace.ProtoUnmarshaler).UnmarshalTraces(request); err == nil {
		c.addTraces(traces)
	} else if logs, err := new(plog.ProtoUnmarshaler).UnmarshalLogs(request); err == nil {
		c.addLogs(logs)
	} else {
		return errors.New("not whole OTLP traces or logs in protobuf")
	}
	return nil
}
