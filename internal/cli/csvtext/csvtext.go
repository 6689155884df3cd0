// Package csvtext writes CSV that a spreadsheet opens as text, never as formulas.
package csvtext

import (
	"bytes"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/spanseal/spanseal/internal/cli/termtext"
)

// Header returns the first row, after the byte order mark that tells Excel of UTF-8.
func Header(names ...string) []byte { return AppendRow([]byte("\ufeff"), names...) }

// AppendRow appends a row of one cell or more, and its newline. An apostrophe goes before what could
// start a formula, and characters that cannot be seen become escapes.
func AppendRow(text []byte, cells ...string) []byte {
	start, plain := len(text), true
	for _, cell := range cells {
		plain = plain && (cell == "" || startsPlainly(cell[0]))
		text = append(append(text, cell...), ',')
	}
	// Most rows need no change, and one look at the whole row tells.
	row := text[start:]
	if plain && termtext.PrintableASCII(row) && bytes.Count(row, []byte(",")) == len(cells) && bytes.IndexByte(row, '"') < 0 && bytes.IndexByte(row, ';') < 0 {
		row[len(row)-1] = '\n'
		return text
	}
	text = text[:start]
	for _, cell := range cells {
		text = append(appendCell(text, cell), ',')
	}
	text[len(text)-1] = '\n'
	return text
}

func startsPlainly(c byte) bool { return '0' <= c && c <= 'z' && c != '=' && c != '@' }

var (
	// Where semicolons separate cells, one inside a value starts a cell too.
	formula  = regexp.MustCompile(`(^|;)([\p{Z}"]*[=+\-@＝＋－＠])`)
	negative = regexp.MustCompile(`^-[0-9]+(\.[0-9]+)?$`)
)

func appendCell(text []byte, cell string) []byte {
	cell = termtext.Safe(cell)
	if cell != "" && (!startsPlainly(cell[0]) || strings.Contains(cell, ";")) && !negative.MatchString(cell) {
		cell = formula.ReplaceAllString(cell, "$1'$2")
	}
	// Some programs drop a leading space unless it is quoted.
	if first, _ := utf8.DecodeRuneInString(cell); unicode.IsSpace(first) || strings.Contains(cell, ",") || strings.Contains(cell, `"`) {
		return append(append(append(text, '"'), strings.ReplaceAll(cell, `"`, `""`)...), '"')
	}
	return append(text, cell...)
}
