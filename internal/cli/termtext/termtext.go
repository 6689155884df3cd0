// Package termtext makes text from spans and files safe to show on a terminal.
package termtext

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Safe returns s as one line in which every character is visible. Control
// characters, direction overrides and broken UTF-8 become Go escapes, so the
// text can neither drive the terminal nor pass for another line of output.
func Safe(s string) string {
	if printableASCII(s) || utf8.ValidString(s) && !strings.ContainsFunc(s, hidden) {
		return s
	}
	var b strings.Builder
	for len(s) > 0 {
		r, size := utf8.DecodeRuneInString(s)
		char := s[:size]
		if hidden(r) || r == utf8.RuneError && size == 1 {
			quoted := strconv.QuoteToASCII(char)
			char = quoted[1 : len(quoted)-1]
		}
		b.WriteString(char)
		s = s[size:]
	}
	return b.String()
}

func printableASCII(s string) bool {
	for _, c := range []byte(s) {
		if c < ' ' || c > '~' {
			return false
		}
	}
	return true
}

func hidden(r rune) bool { return !unicode.IsGraphic(r) }
