//go:build integration

package timestamp_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/spanseal/spanseal/internal/testutil/testserver"
	"github.com/spanseal/spanseal/internal/timestamp"
)

func TestWithOpenSSL(t *testing.T) {
	tsa, dir := testserver.StartTSA(t), t.TempDir()
	authority, err := timestamp.NewAuthority(tsa.URL)
	require.NoError(t, err)
	before := time.Now()
	response, err := authority.Stamp(t.Context(), data)
	require.NoError(t, err)
	roots, err := timestamp.LoadRoots(tsa.RootsFile)
	require.NoError(t, err)
	at, err := timestamp.Check(response, data, roots)
	require.NoError(t, err)
	assert.WithinRange(t, at, before, time.Now().Add(time.Second), "the time includes the accuracy")

	require.NoError(t, os.WriteFile(filepath.Join(dir, "response"), response, 0o600))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "data"), data, 0o600))
	check := exec.Command("openssl", "ts", "-verify", "-in", "response", "-data", "data", "-CAfile", tsa.RootsFile)
	check.Dir = dir
	output, err := check.CombinedOutput()
	assert.NoError(t, err, string(output))
}
