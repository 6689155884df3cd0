package main

import (
	"bufio"
	"bytes"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/spanseal/spanseal/internal/testutil/ledgertest"
	"github.com/spanseal/spanseal/internal/testutil/querytest"
	"github.com/spanseal/spanseal/keys"
)

// startFollow returns the command once it follows, and a function that reads a line of its output.
func startFollow(t *testing.T, s *ledgertest.Site, flags ...string) (*exec.Cmd, func() string) {
	cmd := exec.CommandContext(t.Context(), "spanseal", append([]string{"find", "--keys", filepath.Join(s.Keys, keys.RegistryFile), s.Ledger}, flags...)...)
	lines := func(pipe io.Reader, err error) func() string {
		require.NoError(t, err)
		scanner := bufio.NewScanner(pipe)
		return func() string {
			require.True(t, scanner.Scan(), "the command ended")
			return scanner.Text()
		}
	}
	out, notes := lines(cmd.StdoutPipe()), lines(cmd.StderrPipe())
	require.NoError(t, cmd.Start())
	require.Contains(t, notes(), "Following")
	return cmd, out
}

func TestFollowPrintsWhatMeetsTheFiltersAndEveryFailure(t *testing.T) {
	s := ledgertest.New(t, t.TempDir())
	s.Write(t, append(ledgertest.Events(0, 3), querytest.Violation(3))...)
	cmd, next := startFollow(t, s, "--follow", "--type", "violation", "--format", "json")
	assert.Contains(t, next(), querytest.Violation(3).EventID)
	s.Write(t, append(ledgertest.Events(4, 3), querytest.Violation(7))...)
	line := next()
	assert.Contains(t, line, querytest.Violation(7).EventID)

	segments, err := filepath.Glob(filepath.Join(s.Ledger, "*", "*.jsonl"))
	require.NoError(t, err)
	file, err := os.OpenFile(segments[0], os.O_APPEND|os.O_WRONLY, 0)
	require.NoError(t, err)
	defer file.Close()
	_, err = file.Write(bytes.Replace([]byte(line+"\n"), []byte("acct_other"), []byte("acct_supplier"), 1))
	require.NoError(t, err)
	assert.Contains(t, next(), `{"failure":{"code":"record_hash_mismatch"`)
	require.NoError(t, cmd.Process.Signal(syscall.SIGTERM))
	require.Error(t, cmd.Wait())
	assert.Equal(t, exitUsage, cmd.ProcessState.ExitCode())
}

func TestFollowCanLeaveOutWhatIsThere(t *testing.T) {
	s := ledgertest.New(t, t.TempDir())
	s.Write(t, ledgertest.Events(0, 3)...)
	cmd, next := startFollow(t, s, "--only-new")
	s.Write(t, querytest.Violation(3))
	assert.Contains(t, next(), "OUTCOME")
	assert.Contains(t, next(), querytest.Violation(3).EventID)
	require.NoError(t, cmd.Process.Signal(syscall.SIGTERM))
	assert.NoError(t, cmd.Wait())
}
