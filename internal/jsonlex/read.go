package jsonlex

import (
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// NextQuote returns the index of the first quote in text[from:] that is not escaped, or the text's length.
func NextQuote(text string, from int, quote byte) int {
	for {
		n := strings.IndexByte(text[from:], quote)
		if n < 0 {
			return len(text)
		}
		at := from + n
		if backslashes := n - len(strings.TrimRight(text[from:at], `\`)); backslashes%2 == 0 {
			return at
		}
		from = at + 1
	}
}

// Escape decodes the escape that s starts with. The size is 0 if it is none, or if it is half a surrogate pair,
// for which r is utf8.RuneError.
func Escape(s string) (r rune, size int) {
	if len(s) < 2 {
		return 0, 0
	}
	if i := strings.IndexByte(`"\/bfnrt`, s[1]); i >= 0 {
		return rune("\"\\/\b\f\n\r\t"[i]), 2
	}
	r, ok := HexAfter(s, `\u`, 4)
	if !ok {
		return 0, 0
	}
	if !utf16.IsSurrogate(r) {
		return r, 6
	}
	low, _ := HexAfter(s[6:], `\u`, 4)
	if r = utf16.DecodeRune(r, low); r == utf8.RuneError {
		return r, 0
	}
	return r, 12
}

// HexAfter reads prefix and then exactly n hex digits from the start of s.
func HexAfter(s, prefix string, n int) (r rune, ok bool) {
	digits, ok := strings.CutPrefix(s, prefix)
	if !ok || len(digits) < n {
		return 0, false
	}
	for _, c := range []byte(digits[:n]) {
		switch {
		case '0' <= c && c <= '9':
			r = r<<4 | rune(c-'0')
		case 'a' <= c|0x20 && c|0x20 <= 'f':
			r = r<<4 | rune(c|0x20-'a'+10)
		default:
			return 0, false
		}
	}
	return r, true
}
