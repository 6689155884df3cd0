package signer

import (
	"crypto/ed25519"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/spanseal/spanseal/keys"
)

func changeKeys(t *testing.T, path string, change func(*keys.Dir) error) {
	t.Helper()
	dir, err := keys.OpenDir(path)
	require.NoError(t, err)
	defer dir.Close()
	require.NoError(t, change(dir))
}

func rotate(dir *keys.Dir) error {
	_, err := dir.Rotate(time.Now().Add(time.Hour))
	return err
}

func newKeyDir(t *testing.T) (string, keys.Key) {
	dir := t.TempDir()
	registry, err := keys.Init(dir)
	require.NoError(t, err)
	return dir, registry.Keys[0]
}

// Kubernetes updates a Secret by pointing one link, ..data, at a new directory.
func TestSwappedMount(t *testing.T) {
	first, old := newKeyDir(t)
	second, mount := t.TempDir(), t.TempDir()
	require.NoError(t, os.CopyFS(second, os.DirFS(first)))
	changeKeys(t, second, rotate)
	require.NoError(t, os.Symlink(first, filepath.Join(mount, "..data")))
	for _, name := range []string{keys.SigningFile, keys.RegistryFile} {
		require.NoError(t, os.Symlink(filepath.Join("..data", name), filepath.Join(mount, name)))
	}
	signer, err := OpenKeyFile(filepath.Join(mount, keys.SigningFile))
	require.NoError(t, err)

	require.NoError(t, os.Symlink(second, filepath.Join(mount, "..next")))
	require.NoError(t, os.Rename(filepath.Join(mount, "..next"), filepath.Join(mount, "..data")))
	fresh, err := KeyAt(t.Context(), signer, time.Now())
	require.NoError(t, err)
	assert.NotEqual(t, old.ID, fresh.ID)
	assert.NoError(t, Follows(signer, fresh, old.ID))
	for _, key := range []keys.Key{old, fresh} { // A batch may have begun under the old key.
		signature, err := Text(t.Context(), signer, key)([]byte("text"))
		require.NoError(t, err)
		assert.True(t, ed25519.Verify(key.PublicKey, []byte("text"), signature))
	}
}

func TestSignerWaitsForTheSecondFile(t *testing.T) {
	dir, _ := newKeyDir(t)
	next := t.TempDir()
	require.NoError(t, os.CopyFS(next, os.DirFS(dir)))
	changeKeys(t, next, rotate)
	signer, err := OpenKeyFile(filepath.Join(dir, keys.SigningFile))
	require.NoError(t, err)

	require.NoError(t, os.Rename(filepath.Join(next, keys.SigningFile), filepath.Join(dir, keys.SigningFile)))
	_, err = signer.Key(t.Context())
	require.ErrorContains(t, err, "does not list the key")
	require.NoError(t, os.Remove(filepath.Join(dir, keys.RegistryFile)))
	_, err = signer.Key(t.Context())
	require.ErrorIs(t, err, os.ErrNotExist)
	require.NoError(t, os.Rename(filepath.Join(next, keys.RegistryFile), filepath.Join(dir, keys.RegistryFile)))
	_, err = signer.Key(t.Context())
	assert.NoError(t, err)
}

func TestSignerRefusesWhatWouldNotVerify(t *testing.T) {
	dir, _ := newKeyDir(t)
	signer, err := OpenKeyFile(filepath.Join(dir, keys.SigningFile))
	require.NoError(t, err)
	end := time.Now()
	changeKeys(t, dir, func(d *keys.Dir) error { d.Registry.Keys[0].Retire(end); return d.Save() })
	_, err = KeyAt(t.Context(), signer, end)
	require.NoError(t, err)
	_, err = KeyAt(t.Context(), signer, end.Add(time.Millisecond))
	require.ErrorIs(t, err, ErrWrongKey)

	changeKeys(t, dir, func(d *keys.Dir) error { d.Registry.Revoke(&d.Registry.Keys[0], end, nil); return d.Save() })
	_, err = KeyAt(t.Context(), signer, end.Add(-time.Hour))
	assert.ErrorContains(t, err, "is revoked")
}
