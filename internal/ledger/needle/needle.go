// Package needle tells quickly that a record's line cannot hold a string.
package needle

import (
	"bytes"
	"strings"
)

// common lists the bytes that records are full of, the most frequent last.
// bytes.Contains stops at each occurrence of a needle's first byte, so it is
// faster if that byte is rare.
const common = `kvyxhgmulp.-sonri:_t,9876543fb21cd0ae"`

// shortest keeps the rare part from matching by chance.
const shortest = 8

// Needle is a string to look for.
type Needle struct {
	// whole ends in the closing quote, and rare is its end from a rare byte on.
	whole, rare []byte
}

// For prepares the search for text as the end of a JSON string without escapes.
func For(text string) Needle {
	whole, best := []byte(text+`"`), 0
	for i := 1; i <= len(whole)-shortest; i++ {
		if strings.IndexByte(common, whole[i]) < strings.IndexByte(common, whole[best]) {
			best = i
		}
	}
	return Needle{whole, whole[best:]}
}

// In reports whether the line holds it.
func (n Needle) In(line []byte) bool {
	for from := 0; ; from++ {
		at := bytes.Index(line[from:], n.rare)
		if from += at; at < 0 {
			return false
		} else if bytes.HasSuffix(line[:from+len(n.rare)], n.whole) {
			return true
		}
	}
}
