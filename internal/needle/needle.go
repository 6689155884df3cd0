// Package needle tells quickly that a record's line cannot hold a string.
package needle

import "strings"

// common lists the bytes that records are full of, the most frequent last.
// bytes.Contains stops at each occurrence of a needle's first byte, so it is
// faster if that byte is rare.
const common = `kvyxhgmulp.-sonri:_t,9876543fb21cd0ae"`

// shortest keeps a needle from matching by chance.
const shortest = 8

// For returns bytes that every line holds in which text is a JSON string
// without escapes: the end of the string, from a rare byte on.
func For(text string) []byte {
	text += `"`
	best := 0
	for i := 1; i <= len(text)-shortest; i++ {
		if strings.IndexByte(common, text[i]) < strings.IndexByte(common, text[best]) {
			best = i
		}
	}
	return []byte(text[best:])
}
