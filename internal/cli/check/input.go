package check

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/spanseal/spanseal/internal/ingest"
)

// ErrEmpty is the error for input with no request in it.
var ErrEmpty = errors.New("holds no OTLP request")

// lenient accepts what the OTLP receiver does.
var lenient = []jsontext.Options{jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)}

// Read takes OTLP/JSON export requests, one after another in any layout, and
// holds one in memory at a time. Its errors name a line, and quote no value.
func (c *Checker) Read(ctx context.Context, input io.Reader) error {
	counter := &lineCounter{Reader: transform.NewReader(input, unicode.BOMOverride(transform.Nop))}
	decoder := jsontext.NewDecoder(counter, lenient...)
	for requests := 0; ; requests++ {
		if err := ctx.Err(); err != nil {
			return err
		}
		request, err := decoder.ReadValue()
		// The counter is ahead by what the decoder has not used.
		line := func() int {
			unread := decoder.UnreadBuffer()
			if err != nil {
				unread = bytes.TrimLeft(unread, " \t\r\n")
			}
			return 1 + counter.lines - lines(unread) - lines(request)
		}
		_, syntactic := errors.AsType[*jsontext.SyntacticError](err)
		switch {
		case errors.Is(err, io.ErrUnexpectedEOF):
			return fmt.Errorf("line %d: the request is cut short", line())
		case errors.Is(err, io.EOF) && requests == 0:
			return ErrEmpty
		case errors.Is(err, io.EOF):
			return nil
		case syntactic:
			return fmt.Errorf("line %d: what starts here is not JSON", line())
		case err != nil:
			return err
		}
		if err := c.readRequest(request); err != nil {
			return fmt.Errorf("line %d: %w", line(), err)
		}
	}
}

func (c *Checker) readRequest(request jsontext.Value) error {
	// pdata's messages go on to quote the input, which may be a secret.
	invalid := func(what string, err error) error {
		cause, _, _ := strings.Cut(err.Error(), ", error found in")
		cause, _, _ = strings.Cut(cause, `"`)
		return fmt.Errorf("not valid OTLP %s: %s", what, strings.TrimSpace(cause))
	}
	switch signalOf(request) {
	case signalTraces:
		traces, err := new(ptrace.JSONUnmarshaler).UnmarshalTraces(request)
		if err != nil {
			return invalid("traces", err)
		}
		c.Spans += traces.SpanCount()
		c.reader.Traces(traces, ingest.Origin{}, c.keep)
	case signalLogs:
		logs, err := new(plog.JSONUnmarshaler).UnmarshalLogs(request)
		if err != nil {
			return invalid("logs", err)
		}
		c.Logs += logs.LogRecordCount()
		c.reader.Logs(logs, ingest.Origin{}, c.keep)
	case signalOther:
	default:
		return errors.New("not an OTLP request: expected an object with resourceSpans or resourceLogs")
	}
	return nil
}

type signal int

const (
	signalTraces signal = iota + 1
	signalLogs
	signalOther // holds no evidence
)

var signals = map[string]signal{
	"resourceSpans": signalTraces, "resource_spans": signalTraces, "resourceLogs": signalLogs, "resource_logs": signalLogs,
	"resourceMetrics": signalOther, "resource_metrics": signalOther, "resourceProfiles": signalOther, "resource_profiles": signalOther,
}

// signalOf returns 0 if a valid JSON value is no export request.
func signalOf(request jsontext.Value) signal {
	decoder := jsontext.NewDecoder(bytes.NewBuffer(request), lenient...)
	if start, _ := decoder.ReadToken(); start.Kind() != '{' {
		return 0
	}
	if decoder.PeekKind() == '}' {
		return signalOther
	}
	for decoder.PeekKind() == '"' {
		if name, _ := decoder.ReadToken(); signals[name.String()] != 0 {
			return signals[name.String()]
		}
		_ = decoder.SkipValue() // the value is valid
	}
	return 0
}

type lineCounter struct {
	io.Reader
	lines int
}

func (c *lineCounter) Read(p []byte) (int, error) {
	n, err := c.Reader.Read(p)
	c.lines += lines(p[:n])
	return n, err
}

func lines(text []byte) int { return bytes.Count(text, []byte("\n")) }
