package csvtext_test

import (
	"bytes"
	"encoding/csv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/spanseal/spanseal/internal/cli/csvtext"
	"github.com/spanseal/spanseal/internal/cli/termtext"
)

func TestCellsStayText(t *testing.T) {
	for cell, want := range map[string]string{
		"=1+1":           "'=1+1",
		"+49 30":         "'+49 30",
		"-2+3":           "'-2+3",
		"@SUM(A1)":       "'@SUM(A1)",
		"  =1":           "'  =1",
		"＝1":             "'＝1",
		"a;=cmd()":       "a;'=cmd()",
		"\t=1":           `\t=1`,
		"a\r\n=1":        `a\r\n=1`,
		"a,b":            `"a,b"`,
		`a"b`:            `"a""b"`,
		"a\x7fb":         `a\x7fb`,
		"-940.00":        "-940.00",
		"inv-7 = Müller": "inv-7 = Müller",
		`say "no", once`: `"say ""no"", once"`,
	} {
		assert.Equal(t, "\ufeffname\n"+want+"\n", string(csvtext.AppendRow(csvtext.Header("name"), cell)))
		assert.Equal(t, "a plain cell,"+want+",\n", string(csvtext.AppendRow(nil, "a plain cell", cell, "")))
	}
}

func TestTheLibraryReadsEachRowBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		cells := rapid.SliceOfN(rapid.OneOf(rapid.String(), rapid.StringMatching(`[ab0 ,;"=\n]{0,4}`), rapid.StringMatching(`[a-z]{0,12}`)), 2, 5).Draw(t, "cells")
		rows, err := csv.NewReader(bytes.NewReader(csvtext.AppendRow(nil, cells...))).ReadAll()
		require.NoError(t, err)
		require.Len(t, rows, 1)
		require.Len(t, rows[0], len(cells))
		for i, cell := range rows[0] {
			require.Equal(t, strings.ReplaceAll(termtext.Safe(cells[i]), "'", ""), strings.ReplaceAll(cell, "'", ""))
			require.NotRegexp(t, `(^|;)[ "]*[=+@]`, cell)
		}
	})
}
