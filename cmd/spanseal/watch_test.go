package main

import (
	"bufio"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/spanseal/spanseal/internal/testutil/ledgertest"
	"github.com/spanseal/spanseal/keys"
)

// startWatch returns the command, and a function that reads its output up to a line.
func startWatch(t *testing.T, s *ledgertest.Site, flags ...string) (*exec.Cmd, func(text string)) {
	cmd := exec.CommandContext(t.Context(), "spanseal", append([]string{
		"verify", "--watch", "--interval", "20ms", "--keys", filepath.Join(s.Keys, keys.RegistryFile), "--anchors", s.Anchors, s.Ledger,
	}, flags...)...)
	out, err := cmd.StdoutPipe()
	require.NoError(t, err)
	cmd.Stderr = cmd.Stdout
	require.NoError(t, cmd.Start())
	lines := bufio.NewScanner(out)
	return cmd, func(text string) {
		t.Helper()
		for range 1000 {
			if require.True(t, lines.Scan(), "the command ended before %q", text); strings.Contains(lines.Text(), text) {
				return
			}
		}
		t.Fatalf("no line has %q", text)
	}
}

func TestWatchEndsAtAFailure(t *testing.T) {
	s := ledgertest.New(t, t.TempDir())
	s.Write(t)
	cmd, await := startWatch(t, s)
	await("holds no record")
	s.Write(t, ledgertest.Events(0, 1)...)
	await("valid: 1 record, 0 failures")
	s.Write(t, ledgertest.Events(1, 1)...)
	await("valid: 1 new record, 2 in all")

	registry := filepath.Join(s.Keys, keys.RegistryFile)
	require.NoError(t, os.Rename(registry, registry+".away"))
	await("no verdict, trying again")
	require.NoError(t, os.Rename(registry+".away", registry))
	await("valid: 0 new records, 2 in all")

	segments, err := filepath.Glob(filepath.Join(s.Ledger, "*", "*.jsonl"))
	require.NoError(t, err)
	require.NoError(t, os.Truncate(segments[0], 0))
	await("anchor_mismatch")
	require.Error(t, cmd.Wait())
	assert.Equal(t, 1, cmd.ProcessState.ExitCode())
}

func TestWatchPrintsJSONLinesAndEndsAtASignal(t *testing.T) {
	s := ledgertest.New(t, t.TempDir())
	s.Write(t, ledgertest.Events(0, 3)...)
	cmd, await := startWatch(t, s, "--json")
	await(`"whole":true,"checked":3,"report":{"version":1,"status":"valid"`)
	await(`"whole":false,"checked":0`)
	require.NoError(t, cmd.Process.Signal(syscall.SIGTERM))
	assert.NoError(t, cmd.Wait())
}

func TestWatchWaitsForARecordUntilASignal(t *testing.T) {
	s := ledgertest.New(t, t.TempDir())
	s.Write(t)
	cmd, await := startWatch(t, s)
	await("holds no record")
	await("holds no record")
	require.NoError(t, cmd.Process.Signal(syscall.SIGTERM))
	assert.NoError(t, cmd.Wait())
}

func TestWatchRefusesAnEmptyEarlierLedger(t *testing.T) {
	s := ledgertest.New(t, t.TempDir())
	s.Write(t, ledgertest.Events(0, 1)...)
	cmd, await := startWatch(t, s, "--earlier", t.TempDir())
	await("spanseal: read earlier ledger")
	require.Error(t, cmd.Wait())
	assert.Equal(t, 2, cmd.ProcessState.ExitCode())
}
