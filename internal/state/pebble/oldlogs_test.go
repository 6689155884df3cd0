package pebble

import (
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/stretchr/testify/require"
)

func TestTheOldLogStaysUntilTheDatabaseIsOpen(t *testing.T) {
	disk := vfs.NewMem()
	require.NoError(t, writeFile(disk, "000002.log"))
	fence := newFence(disk)
	require.NoError(t, fence.Remove("000002.log"))
	require.NoError(t, requireLog(disk, "/"), "a crash here")

	require.Equal(t, []string{"000002.log"}, fence.oldLogs.release())
	require.NoError(t, fence.Remove("000002.log"))
	require.Error(t, requireLog(disk, "/"))
}
