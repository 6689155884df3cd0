package keys

import (
	"bytes"
	"crypto/ed25519"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/spanseal/spanseal/internal/durable"
)

var noon = time.Date(2027, 3, 1, 12, 0, 0, 0, time.UTC)

func openNewDir(t *testing.T) (*Dir, string) {
	path := t.TempDir()
	_, err := Init(path)
	require.NoError(t, err)
	dir, err := OpenDir(path)
	require.NoError(t, err)
	t.Cleanup(func() { dir.Close() })
	return dir, path
}

func TestRotate(t *testing.T) {
	dir, path := openNewDir(t)
	_, err := OpenDir(path)
	require.ErrorIs(t, err, durable.ErrLocked)
	require.NoError(t, os.Chmod(filepath.Join(path, RegistryFile), 0o644))
	fresh, err := dir.Rotate(noon)
	require.NoError(t, err)

	saved, err := LoadRegistry(filepath.Join(path, RegistryFile))
	require.NoError(t, err)
	assert.Equal(t, noon, saved.Keys[0].NotAfter)
	assert.Equal(t, NewKey(fresh.PublicKey), saved.Keys[1], "the new key has no limits")
	signing, err := dir.Signing()
	require.NoError(t, err)
	assert.Equal(t, fresh, signing)
	for name, mode := range map[string]os.FileMode{SigningFile: 0o600, RegistryFile: 0o644} {
		info, err := os.Stat(filepath.Join(path, name))
		require.NoError(t, err)
		assert.Equal(t, mode, info.Mode(), name)
	}
}

func TestInterruptedRotationIsFinished(t *testing.T) {
	dir, path := openNewDir(t)
	file := filepath.Join(path, SigningFile)
	old, err := os.ReadFile(file)
	require.NoError(t, err)
	listed, err := dir.Rotate(noon)
	require.NoError(t, err)
	// This is what a crash before the last rename leaves.
	require.NoError(t, os.Rename(file, file+nextSuffix))
	require.NoError(t, os.WriteFile(file, old, 0o600))

	fresh, err := dir.Rotate(noon.Add(time.Hour))
	require.NoError(t, err)
	assert.Equal(t, listed.ID, fresh.ID)
	assert.Len(t, dir.Registry.Keys, 2)
	assert.NoFileExists(t, file+nextSuffix)
}

// endorsed returns a registry whose first key is revoked, with a pin from the
// anchors and one that the second key endorsed.
func endorsed() *Registry {
	r := &Registry{}
	r.Add(publicKey(1))
	r.Add(publicKey(2))
	r.Revoke(&r.Keys[0], noon, []Pin{
		{ChainID: "default-0123456789ab", Size: 10, Root: bytes.Repeat([]byte{1}, 32)},
		{ChainID: "default-0123456789ab", Size: 12, Root: bytes.Repeat([]byte{2}, 32), Endorsement: &Endorsement{KeyID: r.Keys[1].ID, Time: noon.Add(time.Hour)}},
	})
	endorse(r, 2)
	return r
}

func endorse(r *Registry, seed byte) {
	pin := &r.Keys[0].Pins[1]
	pin.Endorsement.Signature = ed25519.Sign(ed25519.NewKeyFromSeed(bytes.Repeat([]byte{seed}, 32)), pin.EndorsedText(r.Keys[0].ID))
}

func TestEachFormOpens(t *testing.T) {
	bare := &Registry{Keys: []Key{{ID: "signing-2027", Algorithm: Algorithm, PublicKey: publicKey(1), NotBefore: noon, RevokedAt: noon.Add(time.Hour)}}}
	rotated := &Registry{Version: 1, Keys: []Key{NewKey(publicKey(1)), NewKey(publicKey(2))}}
	rotated.Keys[0].Retire(noon)
	for name, want := range map[string]*Registry{"handwritten": bare, "rotated": rotated, "endorsed": endorsed()} {
		got, err := LoadRegistry(filepath.Join("testdata", name+".json"))
		require.NoError(t, err)
		assert.Equal(t, want, got)
	}
}

func TestForgedPins(t *testing.T) {
	for name, test := range map[string]struct {
		forge func(*Registry, *Pin)
		want  string
	}{
		"a longer tail":  {func(_ *Registry, p *Pin) { p.Size++ }, "not signed by"},
		"other records":  {func(_ *Registry, p *Pin) { p.Root[0]++ }, "not signed by"},
		"another chain":  {func(_ *Registry, p *Pin) { p.ChainID += "c" }, "not signed by"},
		"an earlier day": {func(_ *Registry, p *Pin) { p.Endorsement.Time = noon }, "not signed by"},
		"a short root":   {func(_ *Registry, p *Pin) { p.Root = p.Root[1:] }, "32 bytes"},
		"by the revoked key": {func(r *Registry, p *Pin) {
			p.Endorsement.KeyID, p.Endorsement.Time = r.Keys[0].ID, noon.Add(-time.Hour)
			endorse(r, 1)
		}, "not another key"},
		"by a key revoked earlier": {func(r *Registry, _ *Pin) { r.Keys[1].RevokedAt = noon }, "after that key was revoked"},
		"without a revocation":     {func(r *Registry, _ *Pin) { r.Keys[0].RevokedAt = time.Time{} }, "only a key with revoked_at"},
	} {
		t.Run(name, func(t *testing.T) {
			r := endorsed()
			test.forge(r, &r.Keys[0].Pins[1])
			data, err := r.Marshal()
			require.NoError(t, err)
			_, err = ParseRegistry(data)
			assert.ErrorContains(t, err, test.want)
		})
	}
}

func TestRevokingAnEndorser(t *testing.T) {
	for after, pinned := range map[time.Duration]int64{time.Minute: 10, 2 * time.Hour: 12} {
		r := endorsed()
		r.Revoke(&r.Keys[1], noon.Add(after), nil)
		assert.Equal(t, pinned, r.Keys[0].Pinned("default-0123456789ab"))
	}
}
