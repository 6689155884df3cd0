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
)

// lenient accepts what the OTLP receiver does.
var lenient = []jsontext.Options{jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)}

// readJSON takes export requests, one after another or in arrays, in any layout.
func (c *Checker) readJSON(ctx context.Context, input io.Reader) error {
	counter := &lineCounter{Reader: transform.NewReader(input, unicode.BOMOverride(transform.Nop))}
	decoder := jsontext.NewDecoder(counter, lenient...)
	for requests := 0; ; requests++ {
		if err := ctx.Err(); err != nil {
			return err
		}
		request, err := nextRequest(decoder)
		// The counter is ahead by what the decoder has not used.
		line := func() int {
			unread := decoder.UnreadBuffer()
			if err != nil {
				unread = bytes.TrimLeft(unread, ", \t\r\n")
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

// nextRequest steps into and out of arrays, so that none is held whole.
func nextRequest(decoder *jsontext.Decoder) (jsontext.Value, error) {
	for kind := decoder.PeekKind(); kind == '[' || kind == ']'; kind = decoder.PeekKind() {
		if _, err := decoder.ReadToken(); err != nil {
			return nil, err
		}
	}
	return decoder.ReadValue()
}

func (c *Checker) readRequest(request jsontext.Value) error {
	// pdata's messages go on to quote the input, which may be a secret.
	invalid := func(what string, err error) error {
		cause, _, _ := strings.Cut(err.Error(), ", error found in")
		cause, _, _ = strings.Cut(cause, `"`)
		return fmt.Errorf("not valid OTLP %s: %s", what, strings.TrimSpace(cause))
	}
	switch kind, request := signalOf(request, "trace"); kind {
	case signalTraces:
		traces, err := new(ptrace.JSONUnmarshaler).UnmarshalTraces(respell(request))
		if err != nil {
			return invalid("traces", err)
		}
		c.addTraces(traces)
	case signalLogs:
		logs, err := new(plog.JSONUnmarshaler).UnmarshalLogs(respell(request))
		if err != nil {
			return invalid("logs", err)
		}
		c.addLogs(logs)
	case signalOther:
	default:
		return errors.New("not an OTLP request: expected an object with resourceSpans, resourceLogs or batches")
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
	"batches": signalTraces,
}

// signalOf finds the export request in a valid JSON value. The signal is 0 if there is none.
// It may be inside the member named wrapper, as in version 2 of Tempo's API.
func signalOf(value jsontext.Value, wrapper string) (signal, jsontext.Value) {
	decoder := jsontext.NewDecoder(bytes.NewBuffer(value), lenient...)
	if start, _ := decoder.ReadToken(); start.Kind() != '{' {
		return 0, nil
	}
	if decoder.PeekKind() == '}' {
		return signalOther, nil
	}
	for decoder.PeekKind() == '"' {
		token, _ := decoder.ReadToken()
		name := token.String()
		if signals[name] != 0 {
			return signals[name], value
		}
		member, _ := decoder.ReadValue() // the value is valid
		if wrapper != "" && name == wrapper {
			return signalOf(member, "")
		}
	}
	return 0, nil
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
