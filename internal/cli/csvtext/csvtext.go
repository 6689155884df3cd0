// Package csvtext writes CSV that a spreadsheet opens as text, never as formulas.
package csvtext

import (
	"encoding/csv"
	"io"
	"regexp"
	"strings"

	"github.com/spanseal/spanseal/internal/cli/termtext"
)

// Writer writes rows.
type Writer struct{ csv *csv.Writer }

// NewWriter writes the header, after the byte order mark that tells Excel of UTF-8.
func NewWriter(w io.Writer, header ...string) *Writer {
	s := &Writer{csv.NewWriter(w)}
	_ = s.csv.Write(append([]string{"\ufeff" + header[0]}, header[1:]...)) // Flush returns the error.
	return s
}

var (
	// Where semicolons separate cells, one inside a value starts a cell too.
	formula  = regexp.MustCompile(`(^|;)([\p{Z}"]*[=+\-@＝＋－＠])`)
	negative = regexp.MustCompile(`^-[0-9]+(\.[0-9]+)?$`)
)

// Row writes a row. An apostrophe goes before what could start a formula, and
// characters that cannot be seen become escapes.
func (w *Writer) Row(cells ...string) error {
	safe := make([]string, len(cells))
	for i, cell := range cells {
		cell = termtext.Safe(cell)
		if mayStartFormula(cell) && !negative.MatchString(cell) {
			cell = formula.ReplaceAllString(cell, "$1'$2")
		}
		safe[i] = cell
	}
	return w.csv.Write(safe)
}

// mayStartFormula spares most cells the regular expression.
func mayStartFormula(cell string) bool {
	return cell != "" && (cell[0] < '0' || cell[0] > 'z' || cell[0] == '=' || cell[0] == '@' || strings.Contains(cell, ";"))
}

// Flush writes what is buffered.
func (w *Writer) Flush() error {
	w.csv.Flush()
	return w.csv.Error()
}
