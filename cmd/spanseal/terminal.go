package main

import (
	"fmt"
	"io"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/spanseal/spanseal/internal/cli/termtext"
)

// printer writes lines that are safe to show, and keeps its first error.
type printer struct {
	w   io.Writer
	err error
}

func newPrinter(w io.Writer) *printer { return &printer{w: w} }

// line prints one line, whatever its arguments hold.
func (p *printer) line(format string, args ...any) {
	if p.err == nil {
		_, p.err = fmt.Fprintln(p.w, termtext.Safe(fmt.Sprintf(format, args...)))
	}
}

// count returns a number with its noun: 1 record, 2 records.
func count(n int64, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}

// printJSON prints a value and a newline. Broken UTF-8, as in a file's name, becomes U+FFFD.
func printJSON(w io.Writer, value any, options ...json.Options) error {
	text, err := json.Marshal(value, append(options, jsontext.AllowInvalidUTF8(true))...)
	if err == nil {
		_, err = w.Write(append(text, '\n'))
	}
	return err
}
