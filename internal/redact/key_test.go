package redact

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const (
	sampleKey   = "000102030405060708090a0b0c0d0e0f101112131415161718191a1b1c1d1e1f"
	sampleKeyID = "e179f9b054a4c2c0"
)

// Stored records depend on these values, which were computed with Python's hmac module. A change needs a new Method.
func TestMethodIsStable(t *testing.T) {
	key, err := LoadKey("testdata/fingerprint.key")
	require.NoError(t, err)
	s := New(key)
	assert.Equal(t, sampleKeyID, key.ID())
	assert.Equal(t, "hmac-sha256:b0b795c0c272edf71fc5839d48ac06f70d4eb306fbd0c401a75cc305fb6b830c", s.FingerprintText(`{"b": 1, "a": 2}`))
	assert.Equal(t, "pseudonym:af51edf8ea4d1e03dbfa2dc999f05f50", s.Pseudonym("Ann@example.org"))
	assert.Equal(t, "[masked:4b7f49426589f572]", s.Mask("hunter2"))
}

func loadText(t *testing.T, content string) (*Key, error) {
	path := filepath.Join(t.TempDir(), "key")
	require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
	return LoadKey(path)
}

func TestLoadKeyAsPeopleSaveIt(t *testing.T) {
	for name, content := range map[string]string{
		"bare":       sampleKey,
		"Notepad":    "\ufeff" + strings.ToUpper(sampleKey) + "\r\n",
		"xxd":        sampleKey[:60] + "\n" + sampleKey[60:] + "\n",
		"PowerShell": "\xff\xfe" + strings.Join(strings.Split(sampleKey+"\r\n", ""), "\x00") + "\x00",
	} {
		key, err := loadText(t, content)
		require.NoError(t, err, name)
		assert.Equal(t, sampleKeyID, key.ID(), name)
	}
}

func TestLoadKeyNamesTheCauseAndNotTheContent(t *testing.T) {
	for content, want := range map[string]string{
		"":                   "has 0 hex digits",
		sampleKey[:62]:       "has 62 hex digits",
		sampleKey[:63]:       "has 63 hex digits",
		sampleKey + "00":     "has 66 hex digits",
		sampleKey[:63] + "~": "is not hex",
	} {
		_, err := loadText(t, content)
		require.ErrorContains(t, err, want)
		assert.NotContains(t, err.Error(), "0a0b0c")
		assert.NotContains(t, err.Error(), "~")
	}
	_, err := LoadKey("testdata/absent.key")
	require.ErrorIs(t, err, os.ErrNotExist)
}

func TestKeyPrintsAsItsID(t *testing.T) {
	key := NewKey([32]byte{1})
	for _, verb := range []string{"%v", "%+v", "%#v", "%x"} {
		assert.Equal(t, "fingerprint key "+key.ID(), fmt.Sprintf(verb, key))
	}
}
