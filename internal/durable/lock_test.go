//go:build unix

package durable_test

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/spanseal/spanseal/internal/durable"
)

// The first release calls flock(2) itself, and may run on the same files.
func TestLockExcludesTheFirstRelease(t *testing.T) {
	name := filepath.Join(t.TempDir(), "lock")
	held, err := durable.OS.Lock(name)
	require.NoError(t, err)
	released, err := os.Open(name)
	require.NoError(t, err)
	defer released.Close()
	lock := func() error { return syscall.Flock(int(released.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) }
	require.ErrorIs(t, lock(), syscall.EWOULDBLOCK)
	require.NoError(t, held.Close())
	require.NoError(t, lock())
	_, err = durable.OS.Lock(name)
	require.ErrorIs(t, err, durable.ErrLocked)
}
