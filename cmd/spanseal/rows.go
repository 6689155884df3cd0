package main

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/spanseal/spanseal/internal/cli/csvtext"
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

// layout says how to print a T in each format.
type layout[T any] struct {
	tableHeader, csvHeader []string
	tableRow, csvRow       func(T) []string
	json                   func(T) ([]byte, error)
}

// rowWriter prints items as they come.
type rowWriter[T any] struct {
	layout[T]
	format format
	out    *bufio.Writer
	table  *tabwriter.Writer
	csv    *csvtext.Writer
	rows   int64
}

// alignedRows is how many rows of a table are held back to line up their columns.
const alignedRows = 1000

func newRowWriter[T any](w io.Writer, f format, l layout[T]) *rowWriter[T] {
	r := &rowWriter[T]{layout: l, format: f, out: bufio.NewWriterSize(w, 64<<10)}
	r.table = tabwriter.NewWriter(r.out, 0, 0, 2, ' ', 0)
	if f == formatCSV {
		r.csv = csvtext.NewWriter(r.out, l.csvHeader...)
	}
	return r
}

func (r *rowWriter[T]) write(item T) error {
	r.rows++
	switch r.format {
	case formatCSV:
		return r.csv.Row(r.csvRow(item)...)
	case formatJSON:
		text, err := r.json(item)
		_, _ = r.out.Write(text) // The next write returns its error.
		return cmp.Or(err, r.out.WriteByte('\n'))
	}
	if r.rows == 1 {
		r.line(slices.Clone(r.tableHeader))
	}
	if r.line(r.tableRow(item)); r.rows%alignedRows == 0 {
		return r.table.Flush()
	}
	return nil
}

func (r *rowWriter[T]) line(cells []string) {
	for i, cell := range cells {
		cells[i] = cmp.Or(termtext.Safe(cell), "-")
	}
	fmt.Fprintln(r.table, strings.Join(cells, "\t"))
}

func (r *rowWriter[T]) flush() error {
	if r.csv != nil {
		return cmp.Or(r.csv.Flush(), r.out.Flush())
	}
	return cmp.Or(r.table.Flush(), r.out.Flush())
}
