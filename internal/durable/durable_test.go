package durable_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/spanseal/spanseal/internal/durable"
	"github.com/spanseal/spanseal/internal/durable/durabletest"
)

func read(t *testing.T, disk durable.Disk, name string) string {
	t.Helper()
	data, err := disk.Read(name, 0, 100)
	require.NoError(t, err)
	return string(data)
}

// exercise makes each kind of change, and looks at it through after.
func exercise(t *testing.T, disk durable.Disk, root string, after func() durable.Disk) {
	dir := filepath.Join(root, "a", "b")
	name, other := filepath.Join(dir, "f"), filepath.Join(dir, "g")
	require.NoError(t, disk.MkdirAll(dir))
	require.NoError(t, disk.Append(name, 0, []byte("one")))
	require.NoError(t, disk.Append(name, 3, []byte("two")))
	assert.Equal(t, "onetwo", read(t, after(), name))
	require.ErrorIs(t, disk.Append(name, 3, []byte("x")), durable.ErrChanged)
	require.NoError(t, disk.Rewrite(name, []byte("onet")))
	assert.Equal(t, "onet", read(t, after(), name))
	require.NoError(t, disk.Replace(name, []byte("new")))
	assert.Equal(t, "new", read(t, after(), name))
	require.ErrorIs(t, disk.Create(name, nil), fs.ErrExist)
	require.NoError(t, disk.Create(other, []byte("made")))
	assert.Equal(t, "made", read(t, after(), other))
	require.NoError(t, disk.Delete(name))
	require.NoError(t, disk.Delete(name))
	names, err := after().List(dir)
	require.NoError(t, err)
	assert.Equal(t, []string{"g"}, names)

	held, err := disk.Lock(name)
	require.NoError(t, err)
	_, err = disk.Lock(name)
	require.ErrorIs(t, err, durable.ErrLocked)
	require.NoError(t, held.Close())
	held, err = disk.Lock(name)
	require.NoError(t, err)
	require.NoError(t, held.Close())
}

func TestChangesSurviveAPowerCut(t *testing.T) {
	memory := durabletest.New()
	exercise(t, memory.Disk(), "/", func() durable.Disk { return memory.PowerCut(nil).Disk() })
}

func TestRealFilesArePrivate(t *testing.T) {
	root := t.TempDir()
	exercise(t, durable.OS, root, func() durable.Disk { return durable.OS })
	for name, mode := range map[string]fs.FileMode{"a": 0o700, "a/b": 0o700, "a/b/g": 0o600} {
		info, err := os.Stat(filepath.Join(root, name))
		require.NoError(t, err)
		assert.Equal(t, mode, info.Mode().Perm(), name)
	}
}

func TestOnlyRewriteMendsAFailedSync(t *testing.T) {
	memory := durabletest.New()
	disk := memory.Disk()
	require.NoError(t, disk.Append("/f", 0, []byte("a")))
	memory.Inject = func(op, _ string) durabletest.Fault {
		return map[string]durabletest.Fault{"sync": durabletest.Lost}[op]
	}
	require.Error(t, disk.Append("/f", 1, []byte("b")))
	memory.Inject = nil
	require.NoError(t, disk.Append("/f", 2, []byte("c")))
	assert.Equal(t, "a\x00c", read(t, memory.PowerCut(nil).Disk(), "/f"))
	require.NoError(t, disk.Rewrite("/f", []byte(read(t, disk, "/f"))))
	assert.Equal(t, "abc", read(t, memory.PowerCut(nil).Disk(), "/f"))
}
