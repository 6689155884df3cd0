package testserver

import (
	"os"
	"os/user"
	"strconv"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
)

// unprivileged returns a directory and an account for a server that refuses to
// run as root. The account is nil unless the test runs as root.
func unprivileged(tb testing.TB) (string, *syscall.Credential) {
	directory, err := os.MkdirTemp("", "spanseal-server-") //nolint:usetesting // another account cannot enter tb.TempDir
	require.NoError(tb, err)
	tb.Cleanup(func() { require.NoError(tb, os.RemoveAll(directory)) })
	if os.Geteuid() != 0 {
		return directory, nil
	}
	nobody, err := user.Lookup("nobody")
	require.NoError(tb, err)
	uid, _ := strconv.Atoi(nobody.Uid) // always numbers on Unix
	gid, _ := strconv.Atoi(nobody.Gid)
	require.NoError(tb, os.Chown(directory, uid, gid))
	return directory, &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}
}
