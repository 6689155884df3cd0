package termtext

import (
	"bufio"
	"bytes"
	"cmp"
	"slices"
	"unicode/utf8"
)

// AppendRow appends a row for a Table. An empty cell becomes a dash.
func AppendRow(text []byte, cells ...string) []byte {
	for _, cell := range cells {
		text = append(append(text, cmp.Or(Safe(cell), "-")...), '\t')
	}
	text[len(text)-1] = '\n'
	return text
}

// Table lines up the columns of rows as they come. It is text/tabwriter for
// this one use, which that package makes the slowest step of a long list.
type Table struct {
	out *bufio.Writer
	// header is nil once there is a row.
	header []string
	// held are the rows that wait. For each of their cells, sizes has the bytes and the width.
	held   []byte
	sizes  []struct{ bytes, width int }
	rows   int
	widths []int
}

const (
	// alignedRows is how many rows are held back to line up their columns.
	alignedRows = 1000
	gap         = 2
)

// NewTable returns a table. It prints its header only if it gets a row.
func NewTable(out *bufio.Writer, header ...string) *Table {
	return &Table{out: out, header: header, widths: make([]int, len(header))}
}

// Add takes what AppendRow made of as many cells as the header has.
func (t *Table) Add(row []byte) error {
	if t.header != nil {
		t.hold(AppendRow(nil, t.header...))
		t.header = nil
	}
	t.hold(row)
	if t.rows++; t.rows%alignedRows == 0 {
		return t.Flush()
	}
	return nil
}

func (t *Table) hold(row []byte) {
	t.held = append(t.held, row...)
	ascii := utf8.RuneCount(row) == len(row)
	for i := range t.widths {
		n := bytes.IndexByte(row, '\t')
		if n < 0 {
			n = len(row) - 1
		}
		width := n
		if !ascii {
			width = utf8.RuneCount(row[:n])
		}
		t.sizes, t.widths[i], row = append(t.sizes, struct{ bytes, width int }{n, width}), max(t.widths[i], width), row[n+1:]
	}
}

// Flush prints the rows that wait.
func (t *Table) Flush() (err error) {
	rest, column := t.held, 0
	spaces := bytes.Repeat([]byte(" "), slices.Max(t.widths)+gap)
	line := t.out.AvailableBuffer()
	for _, size := range t.sizes {
		line, rest = append(line, rest[:size.bytes]...), rest[size.bytes+1:]
		if column < len(t.widths)-1 {
			line, column = append(line, spaces[:t.widths[column]+gap-size.width]...), column+1
			continue
		}
		_, err = t.out.Write(append(line, '\n')) // Its error stays.
		line, column = t.out.AvailableBuffer(), 0
	}
	t.held, t.sizes = t.held[:0], t.sizes[:0]
	clear(t.widths)
	return err
}
