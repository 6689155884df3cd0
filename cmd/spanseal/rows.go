package main

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/spanseal/spanseal/internal/cli/termtext"
)

// format is the value of --format.
type format string

const (
	formatTable format = "table"
	formatJSON  format = "json"
	formatCSV   format = "csv"
)

func (f *format) add(cmd *cobra.Command) {
	*f = formatTable
	cmd.Flags().Var(f, "format", "table, json (one object a line) or csv")
}

func (f *format) String() string { return string(*f) }
func (f *format) Type() string   { return "FORMAT" }

func (f *format) Set(value string) error {
	if *f = format(strings.ToLower(value)); !slices.Contains([]format{formatTable, formatJSON, formatCSV}, *f) {
		return fmt.Errorf("it takes %s, %s or %s", formatTable, formatJSON, formatCSV)
	}
	return nil
}

// layout says how to print a T in each format. Each function appends one line.
type layout[T any] struct {
	tableHeader      []string
	csvHeader        []byte
	table, csv, json func([]byte, *T) []byte
}

// rowWriter prints items as they come.
type rowWriter[T any] struct {
	// appendRow can run on any goroutine.
	appendRow func([]byte, *T) []byte
	out       *bufio.Writer
	// table is nil in the other formats.
	table *termtext.Table
	rows  int64
}

func newRowWriter[T any](w io.Writer, f format, l layout[T]) *rowWriter[T] {
	r := &rowWriter[T]{out: bufio.NewWriterSize(w, 64<<10)}
	switch f {
	case formatCSV:
		r.appendRow = l.csv
		_, _ = r.out.Write(l.csvHeader) // The next write returns its error.
	case formatJSON:
		r.appendRow = l.json
	case formatTable:
		r.appendRow, r.table = l.table, termtext.NewTable(r.out, l.tableHeader...)
	}
	return r
}

func (r *rowWriter[T]) write(item T) error { return r.writeRow(r.appendRow(nil, &item)) }

// writeRow prints what appendRow made.
func (r *rowWriter[T]) writeRow(row []byte) error {
	if r.rows++; r.table != nil {
		return r.table.Add(row)
	}
	_, err := r.out.Write(row)
	return err
}

func (r *rowWriter[T]) flush() error {
	if r.table != nil {
		return cmp.Or(r.table.Flush(), r.out.Flush())
	}
	return r.out.Flush()
}
