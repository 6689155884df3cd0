// Package jsonlex reads and writes the smallest pieces of JSON: strings and their
// escapes, and the order of names. Record hashes and fingerprints are made of
// what it writes, so that can never change.
package jsonlex

import (
	"encoding/binary"
	"encoding/hex"
	"math/bits"
	"slices"
	"unicode/utf8"
)

// specials returns 0 unless one of eight bytes is a control character, a quote, a
// backslash or beyond ASCII. The lowest bit that it sets is in the first of those.
func specials(w uint64) uint64 {
	const ones = 0x0101010101010101
	// Flipping one bit puts the quote just after the control characters.
	return (((w ^ 2*ones) - '!'*ones) | ((w ^ '\\'*ones) - ones)) & (0x80 * ones)
}

func isSpecial(c byte) bool { return c < ' ' || c >= utf8.RuneSelf || c == '"' || c == '\\' }

// copyWord copies eight bytes, and returns their specials.
func copyWord(to []byte, from string) uint64 {
	w := binary.LittleEndian.Uint64([]byte(from))
	binary.LittleEndian.PutUint64(to, w)
	return specials(w)
}

// PlainLen returns how many bytes at the start of text are ASCII that needs no escape.
func PlainLen(text string) (n int) {
	for ; n <= len(text)-16; n += 16 {
		pair := []byte(text[n : n+16])
		if found := specials(binary.LittleEndian.Uint64(pair)); found != 0 {
			return n + bits.TrailingZeros64(found)/8
		} else if found = specials(binary.LittleEndian.Uint64(pair[8:])); found != 0 {
			return n + 8 + bits.TrailingZeros64(found)/8
		}
	}
	for n < len(text) && !isSpecial(text[n]) {
		n++
	}
	return n
}

// AppendString appends the RFC 8785 form of Repair(s).
func AppendString(b []byte, s string) []byte {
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
			if to[i] = c; isSpecial(c) {
				special = 1
			}
		}
	}
	if special != 0 {
		return AppendQuoted(b[:start], Repair(s))
	}
	b[start], b[start+n+1] = '"', '"'
	return b
}

// Repair puts U+FFFD in the place of each byte that is not UTF-8.
func Repair(s string) string {
	if utf8.ValidString(s) {
		return s
	}
	return string([]rune(s))
}

// shortEscapes gives the letter after the backslash for each byte that RFC 8785 escapes that way.
var shortEscapes = [256]byte{'"': '"', '\\': '\\', '\b': 'b', '\f': 'f', '\n': 'n', '\r': 'r', '\t': 't'}

// AppendQuoted appends the RFC 8785 form of text. Broken UTF-8 stays as it is.
func AppendQuoted[T string | []byte](dst []byte, text T) []byte {
	dst = append(dst, '"')
	done := 0
	for i := range len(text) {
		b := text[i]
		if b >= ' ' && shortEscapes[b] == 0 {
			continue
		}
		dst, done = append(dst, text[done:i]...), i+1
		if letter := shortEscapes[b]; letter != 0 {
			dst = append(dst, '\\', letter)
		} else {
			dst = hex.AppendEncode(append(dst, `\u00`...), []byte{b})
		}
	}
	return append(append(dst, text[done:]...), '"')
}

// CompareKeys orders names as RFC 8785 does, by their UTF-16 code units. That is byte order, except that
// U+E000 to U+FFFF (lead bytes EE and EF) follow the characters that need surrogates.
func CompareKeys(a, b string) int {
	rank := func(c byte) int {
		if c&0xfe == 0xee {
			return int(c) + 0x100
		}
		return int(c)
	}
	for i := range min(len(a), len(b)) {
		if a[i] != b[i] {
			return rank(a[i]) - rank(b[i])
		}
	}
	return len(a) - len(b)
}
