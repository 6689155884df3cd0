// Package termtext makes text from spans and files safe to show on a terminal.
package termtext

import (
	"encoding/binary"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Safe returns s as one line in which every character is visible. Control
// characters, direction overrides and broken UTF-8 become Go escapes, so the
// text can neither drive the terminal nor pass for another line of output.
func Safe(s string) string {
	if PrintableASCII([]byte(s)) || utf8.ValidString(s) && !strings.ContainsFunc(s, hidden) {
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

// PrintableASCII reports whether every byte is from a space to a tilde. It takes eight at a time.
func PrintableASCII(text []byte) bool {
	const ones = 0x0101010101010101
	var outside uint64
	for ; len(text) >= 8; text = text[8:] {
		w := binary.LittleEndian.Uint64(text)
		outside |= w | (w - ' '*ones) | (w + ones)
	}
	for _, c := range text {
		outside |= uint64(c | (c - ' ') | (c + 1))
	}
	return outside&(0x80*ones) == 0
}

func hidden(r rune) bool { return !unicode.IsGraphic(r) }
