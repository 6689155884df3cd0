package termtext

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestSafe(t *testing.T) {
	for in, want := range map[string]string{
		`Prüfung "請求" a\b`: `Prüfung "請求" a\b`,
		"a\x1b[2Jb":        `a\x1b[2Jb`,
		"one\nvalid\r\t":   `one\nvalid\r\t`,
		"abc\u202edef":     `abc\u202edef`,
		"a\xffb\u009b":     `a\xffb\u009b`,
	} {
		assert.Equal(t, want, Safe(in))
	}
}
