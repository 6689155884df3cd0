package verify_test

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// An auditor should be able to read all that the verifier links.
func TestLinksLittle(t *testing.T) {
	for _, target := range [][2]string{{"linux", "amd64"}, {"windows", "amd64"}, {"js", "wasm"}} {
		list := exec.CommandContext(t.Context(), "go", "list", "-deps", "-f", "{{if not .Standard}}{{.ImportPath}}{{end}}", ".")
		list.Env = append(os.Environ(), "GOOS="+target[0], "GOARCH="+target[1])
		out, err := list.Output()
		require.NoError(t, err)
		var outside []string
		for path := range strings.FieldsSeq(string(out)) {
			if own, ok := strings.CutPrefix(path, "github.com/spanseal/spanseal/"); ok {
				assert.NotRegexp(t, `^internal/(ledger/writer|signer|blob/s3)`, own)
			} else {
				outside = append(outside, path)
			}
		}
		assert.NotEmpty(t, outside)
		assert.LessOrEqual(t, len(outside), 35, "%s links %s", target, outside)
	}
}
