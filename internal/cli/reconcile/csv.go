package reconcile

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
)

// layout is where a CSV file's header is, and what it says.
type layout struct {
	comma rune
	// line is the header's line, and width its number of cells.
	line, width int
	// index holds each column's place in a row, or -1.
	index [columnCount]int
}

func newCSVReader(text io.Reader, comma rune) *csv.Reader {
	r := csv.NewReader(text)
	// A quote inside a cell is text; one that is never closed is caught by the row's shape.
	r.Comma, r.FieldsPerRecord, r.LazyQuotes, r.ReuseRecord = comma, -1, true, true
	r.TrimLeadingSpace = comma != '\t'
	return r
}

// findHeader tries each separator on each line, since titles and notes may come
// first. The row that names the most columns wins, then the widest, then the first.
func (l *List) findHeader(head []byte, bareCR bool) (layout, error) {
	h := l.headings()
	var best layout
	var bestNamed int
	var twice error
	for _, comma := range ",;\t|" {
		r := newCSVReader(&lineReader{Reader: bytes.NewReader(head), bareCR: bareCR}, comma)
		for row, err := r.Read(); err == nil; row, err = r.Read() {
			found, named, err := l.asHeader(h, row)
			if named > bestNamed || named == bestNamed && named > 0 && found.width > best.width {
				found.comma = comma
				found.line, _ = r.FieldPos(0)
				best, bestNamed, twice = found, named, err
			}
		}
	}
	if bestNamed == 0 {
		return best, ErrNoIDs
	}
	return best, twice
}

// asHeader returns how many columns a row names, or 0 if it cannot be the header.
func (l *List) asHeader(h *headings, row []string) (found layout, named int, twice error) {
	found = layout{width: len(row), index: [columnCount]int{-1, -1, -1, -1}}
	for i, name := range row {
		// Unsplit, "call;id" would pass for a name.
		if column := h.column(name); column < 0 || strings.ContainsAny(name, ";\t|") {
			continue
		} else if first := found.index[column]; first >= 0 {
			twice = fmt.Errorf("the columns %q and %q mean the same; remove or rename one", row[first], name)
		} else {
			found.index[column], named = i, named+1
		}
	}
	if !l.suffices(found.index[columnReceipt] >= 0, found.index[columnCall] >= 0) {
		named = 0
	}
	return found, named, twice
}

func (l *List) readCSV(text io.Reader, head []byte, visit func(int, cells) error) error {
	lines := &lineReader{Reader: text, bareCR: bytes.Contains(head, []byte("\r")) && !bytes.Contains(head, []byte("\r\n")) &&
		bytes.Count(head, []byte("\r")) > bytes.Count(head, []byte("\n"))}
	header, err := l.findHeader(head, lines.bareCR)
	if err != nil {
		return err
	}
	r := newCSVReader(lines, header.comma)
	var names cells
	for {
		lines.sinceRow = 0
		row, err := r.Read()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		line, _ := r.FieldPos(0)
		if line < header.line || !slices.ContainsFunc(row, filled) {
			continue
		}
		c := header.pick(row)
		if line == header.line {
			names = c
		}
		if c == names { // Joined files and printed pages repeat the header.
			continue
		}
		if err := header.check(row); err != nil {
			return fmt.Errorf("line %d: %w", line, err)
		}
		if err := visit(line, c); err != nil {
			return err
		}
	}
}

func filled(cell string) bool { return strings.TrimSpace(cell) != "" }

func (h *layout) pick(row []string) (c cells) {
	for column, i := range h.index {
		if i >= 0 && i < len(row) {
			c[column] = strings.TrimPrefix(row[i], "\ufeff")
		}
	}
	return c
}

// check refuses a row whose cells have slipped, or that has swallowed others.
func (h *layout) check(row []string) error {
	if len(row) > h.width && slices.ContainsFunc(row[h.width:], filled) {
		return fmt.Errorf("it has %d cells and the header has %d; put quotes around values with a %q", len(row), h.width, h.comma)
	}
	for i, cell := range row {
		_, rest, lines := strings.Cut(strings.TrimSpace(cell), "\n")
		if lines && (slices.Contains(h.index[:], i) || h.hasRow(rest)) {
			return errors.New("a cell runs on over further rows; look for a quote that is not closed")
		}
	}
	return nil
}

// hasRow reports whether a line of text has a row's cells, with a word for an id.
func (h *layout) hasRow(text string) bool {
	for line := range strings.Lines(text) {
		row := strings.Split(strings.TrimSpace(line), string(h.comma))
		c := h.pick(row)
		if id := c[columnReceipt] + c[columnCall]; len(row) >= h.width && strings.ContainsAny(id, "0123456789_") && !strings.Contains(id, " ") {
			return true
		}
	}
	return false
}
