package record

import (
	"encoding/binary"
	"maps"
	"slices"
	"unicode/utf16"
	"unicode/utf8"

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

// copyWord copies eight bytes. It returns 0 unless one is a control character, a
// quote, a backslash or beyond ASCII: only those set a top bit here.
func copyWord(to []byte, from string) uint64 {
	const ones = 0x0101010101010101
	w := binary.LittleEndian.Uint64([]byte(from))
	binary.LittleEndian.PutUint64(to, w)
	return (w | (w - ' '*ones) | ((w ^ '"'*ones) - ones) | ((w ^ '\\'*ones) - ones)) & (0x80 * ones)
}

func appendString(b []byte, s string) []byte {
	start, n := len(b), len(s)
	b = slices.Grow(b, n+2)[:start+n+2]
	to := b[start+1:][:n]
	var special uint64
	if n >= 8 {
		for i := 0; i < n-8; i += 8 {
			special |= copyWord(to[i:i+8], s[i:i+8])
		}
		special |= copyWord(to[n-8:], s[n-8:])
	} else {
		for i, c := range []byte(s) {
			if to[i] = c; c < ' ' || c >= utf8.RuneSelf || c == '"' || c == '\\' {
				special = 1
			}
		}
	}
	if special != 0 {
		// The only error is broken UTF-8, which comes out as U+FFFD.
		b, _ = jsontext.AppendQuote(b[:start], s)
		return b
	}
	b[start], b[start+n+1] = '"', '"'
	return b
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
