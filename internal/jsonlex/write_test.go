package jsonlex

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestPlainLenStopsAtEachSpecialByte(t *testing.T) {
	for _, around := range []string{" ", "!", "#", "]", "\x7f"} {
		for c := range 256 {
			for at := range 35 {
				text, want := strings.Repeat(around, at)+string([]byte{byte(c)})+strings.Repeat(around, 34-at), 35
				if isSpecial(byte(c)) {
					want = at
				}
				require.Equal(t, want, PlainLen(text), "%q", text)
			}
		}
	}
}
