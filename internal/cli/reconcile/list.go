package reconcile

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	textunicode "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/spanseal/spanseal/internal/query"
	"github.com/spanseal/spanseal/record"
)

// Change is one row of a source system's list.
type Change struct {
	Line          int
	Receipt, Call string
	// Before and After are digests as records hold them, or "".
	Before, After string
}

// The columns of a list.
const (
	columnReceipt = iota
	columnCall
	columnBefore
	columnAfter
	columnCount
)

// cells holds a row's text by column.
type cells [columnCount]string

// ErrNoIDs means that a list has no column by which to match.
var ErrNoIDs = errors.New("it has no column of receipts or of call ids")

// List is a file of changes, in CSV or JSON Lines.
type List struct {
	File io.ReadSeeker
	// ReceiptColumn and CallColumn, if set, take the place of the usual names.
	ReceiptColumn, CallColumn string
	// Lookup gives the ids as records hold them. Nil is one without a key.
	Lookup *query.Lookup
}

// headings holds the names of each column, as fold writes them.
type headings [columnCount][]string

func (l *List) headings() *headings {
	h := &headings{
		columnReceipt: {"receiptref", "receipt", "receiptid"}, columnCall: {"callid", "toolcallid"},
		columnBefore: {"beforedigest"}, columnAfter: {"afterdigest"},
	}
	for column, name := range map[int]string{columnReceipt: l.ReceiptColumn, columnCall: l.CallColumn} {
		if name != "" {
			h[column] = []string{fold(name)}
		}
	}
	return h
}

// suffices reports whether a list with these columns has ids, and those that were asked for.
func (l *List) suffices(receipts, calls bool) bool {
	return (receipts || calls) && (receipts || l.ReceiptColumn == "") && (calls || l.CallColumn == "")
}

// fold keeps a name's letters and digits, in lower case.
func fold(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, name)
}

// column returns the column that has this name, or -1.
func (h *headings) column(name string) int {
	name = fold(name)
	return slices.IndexFunc(h[:], func(names []string) bool { return slices.Contains(names, name) })
}

const (
	// headBytes is how far into a file its header is looked for.
	headBytes = 64 << 10
	// maxRowBytes keeps an unclosed quote from swallowing the memory.
	maxRowBytes = 4 << 20
)

// each reads the list from its start, and calls visit for each change.
func (l *List) each(visit func(Change) error) error {
	if _, err := l.File.Seek(0, io.SeekStart); err != nil {
		return fmt.Errorf("it is read twice, so it must be a file: %w", err)
	}
	text := bufio.NewReaderSize(transform.NewReader(l.File, textunicode.BOMOverride(transform.Nop)), headBytes)
	head, err := text.Peek(headBytes)
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	row := func(line int, c cells) error {
		change, err := c.change(line)
		if err != nil {
			return fmt.Errorf("line %d: %w", line, err)
		}
		return visit(change)
	}
	switch start := bytes.TrimSpace(head); {
	case len(start) == 0:
		return errors.New("it is empty")
	case bytes.HasPrefix(head, []byte("PK\x03\x04")) || bytes.HasPrefix(head, []byte("\xd0\xcf\x11\xe0")):
		return errors.New("it is a workbook or an archive; save the sheet as CSV")
	case bytes.IndexByte(head, 0) >= 0:
		return errors.New("it is not text in UTF-8; save it as CSV UTF-8")
	case start[0] == '{' || start[0] == '[' && bytes.HasPrefix(bytes.TrimSpace(start[1:]), []byte("{")):
		return l.readJSON(text, row)
	default:
		return l.readCSV(text, head, row)
	}
}

var (
	// rounded is how a spreadsheet writes a long id that it took for a number.
	rounded = regexp.MustCompile(`^[0-9][.,][0-9]+[eE]\+[0-9]+$|^[0-9]E\+[0-9]+$`)
	// blanks are what exports write for no value.
	blanks = []string{"null", "NULL", `\N`, "N/A", "n/a", "#N/A", "-"}
)

// clean takes off what people and spreadsheets put around a value.
func clean(cell string) string {
	cell = strings.TrimFunc(cell, func(r rune) bool { return unicode.IsSpace(r) || unicode.Is(unicode.Cf, r) })
	if inner, ok := strings.CutPrefix(cell, `="`); ok {
		cell = strings.TrimSuffix(inner, `"`)
	}
	if slices.Contains(blanks, cell) {
		return ""
	}
	return strings.TrimPrefix(cell, "'")
}

func (c cells) change(line int) (Change, error) {
	for column := range c {
		c[column] = clean(c[column])
	}
	for _, id := range c[:columnBefore] {
		if !utf8.ValidString(id) {
			return Change{}, fmt.Errorf("the id %.100q is not UTF-8; save the list as CSV UTF-8", id)
		} else if strings.Contains(id, "+") && rounded.MatchString(id) {
			return Change{}, fmt.Errorf("a spreadsheet has rounded the id %q; export the list again, with that column as text", id)
		}
	}
	for column := columnBefore; column <= columnAfter; column++ {
		if c[column] == "" {
			continue
		}
		digest := "sha256:" + strings.TrimPrefix(strings.ToLower(c[column]), "sha256:")
		if _, err := record.ParseHash(digest); err != nil {
			return Change{}, fmt.Errorf("%.100q is not a SHA-256 digest of 64 hex digits", c[column])
		}
		c[column] = digest
	}
	return Change{Line: line, Receipt: c[columnReceipt], Call: c[columnCall], Before: c[columnBefore], After: c[columnAfter]}, nil
}

// lineReader bounds the size of a row, and mends line ends.
type lineReader struct {
	io.Reader
	// sinceRow counts the bytes read since its owner last set it to zero.
	sinceRow int
	// bareCR says that lines end in a carriage return alone.
	bareCR bool
}

func (r *lineReader) Read(p []byte) (int, error) {
	if r.sinceRow > maxRowBytes {
		return 0, fmt.Errorf("a row is longer than %d MiB; look for a quote that is not closed", maxRowBytes>>20)
	}
	n, err := r.Reader.Read(p)
	r.sinceRow += n
	for i := 0; r.bareCR && i < n; i++ {
		if p[i] == '\r' {
			p[i] = '\n'
		}
	}
	return n, err
}
