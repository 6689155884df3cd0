package csvtext_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/spanseal/spanseal/internal/cli/csvtext"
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
		"-940.00":        "-940.00",
		"inv-7 = Müller": "inv-7 = Müller",
		`say "no", once`: `"say ""no"", once"`,
	} {
		var out strings.Builder
		w := csvtext.NewWriter(&out, "name")
		require.NoError(t, w.Row(cell))
		require.NoError(t, w.Flush())
		assert.Equal(t, "\ufeffname\n"+want+"\n", out.String())
	}
}
