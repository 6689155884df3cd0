package record

import (
	"maps"
	"slices"
	"unicode/utf16"

	"github.com/go-json-experiment/json/jsontext"
)

// enclose finishes an object or array whose members were each appended after a
// comma, from start on.
func enclose(b []byte, start int, open, end byte) []byte {
	if len(b) == start {
		return append(b, open, end)
	}
	b[start] = open
	return append(b, end)
}

// plain is 1 for each ASCII byte that stands for itself in a JSON string.
var plain = func() (table [256]byte) {
	for c := ' '; c <= '~'; c++ {
		if c != '"' && c != '\\' {
			table[c] = 1
		}
	}
	return table
}()

func appendString(b []byte, s string) []byte {
	all, rest := byte(1), s
	for ; len(rest) >= 4; rest = rest[4:] {
		all &= plain[rest[0]] & plain[rest[1]] & plain[rest[2]] & plain[rest[3]]
	}
	for i := range len(rest) {
		all &= plain[rest[i]]
	}
	if all == 0 {
		// The only error is broken UTF-8, which comes out as U+FFFD.
		b, _ = jsontext.AppendQuote(b, s)
		return b
	}
	return append(append(append(b, '"'), s...), '"')
}

func appendMap(b []byte, m map[string]string) []byte {
	start := len(b)
	for _, key := range slices.SortedFunc(maps.Keys(m), compareUTF16) {
		b = appendString(append(b, ','), key)
		b = appendString(append(b, ':'), m[key])
	}
	return enclose(b, start, '{', '}')
}

// compareUTF16 orders keys as RFC 8785 does, which differs from byte order
// beyond U+FFFF.
func compareUTF16(a, b string) int {
	return slices.Compare(utf16.Encode([]rune(a)), utf16.Encode([]rune(b)))
}
