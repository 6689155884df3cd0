package termtext

import (
	"bufio"
	"bytes"
	"errors"
	"testing"
	"text/tabwriter"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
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

func TestPrintableASCII(t *testing.T) {
	for c := range 256 {
		for at := range 19 {
			text := bytes.Repeat([]byte("~ "), 10)[:19]
			text[at] = byte(c)
			require.Equal(t, ' ' <= c && c <= '~', PrintableASCII(text), "%q", text)
		}
	}
}

func TestTableAgreesWithTabwriter(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var got, want bytes.Buffer
		out, library := bufio.NewWriterSize(&got, 64), tabwriter.NewWriter(&want, 0, 0, gap, ' ', 0)
		table := NewTable(out, "A", "LONGER", "C")
		rows := rapid.SliceOf(rapid.SliceOfN(rapid.String(), 3, 3)).Draw(t, "rows")
		if len(rows) > 0 {
			_, _ = library.Write([]byte("A\tLONGER\tC\n"))
		}
		for i := range len(rows) * rapid.SampledFrom([]int{1, 1, 1, 300}).Draw(t, "times") {
			row := AppendRow(nil, rows[i%len(rows)]...)
			require.NoError(t, table.Add(row))
			if _, _ = library.Write(row); (i+1)%alignedRows == 0 {
				require.NoError(t, library.Flush())
			}
		}
		require.NoError(t, errors.Join(table.Flush(), out.Flush(), library.Flush()))
		require.Equal(t, want.String(), got.String())
	})
}
