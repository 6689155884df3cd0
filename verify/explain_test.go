package verify_test

import (
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/spanseal/spanseal/verify"
)

func TestEveryCodeIsExplained(t *testing.T) {
	codes := []verify.Code{"artifact_mismatch", "records_missing", "account_unlisted"}
	sources, err := filepath.Glob("*.go")
	require.NoError(t, err)
	for _, name := range sources {
		text, err := os.ReadFile(name)
		require.NoError(t, err)
		for _, declared := range regexp.MustCompile(`\sCode = "(\w+)"`).FindAllSubmatch(text, -1) {
			codes = append(codes, verify.Code(declared[1]))
		}
	}
	require.Contains(t, codes, verify.CodeRecordHashMismatch)
	for _, code := range codes {
		assert.NotEmpty(t, code.Meaning(), code)
		assert.NotEmpty(t, code.Advice(), code)
	}
}
