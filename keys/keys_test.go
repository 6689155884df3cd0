package keys

import (
	"bytes"
	"crypto/ed25519"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func entry(id string, public []byte, more string) string {
	return fmt.Sprintf(`{"key_id":%q,"algorithm":"Ed25519","public_key":%q%s}`, id, base64.StdEncoding.EncodeToString(public), more)
}

func listing(entries ...string) string { return `{"keys":[` + strings.Join(entries, ",") + `]}` }

func publicKey(seed byte) []byte { return ed25519.NewKeyFromSeed(bytes.Repeat([]byte{seed}, 32))[32:] }

func TestRegistryRefuses(t *testing.T) {
	point := func(digits string) []byte {
		data, err := hex.DecodeString(digits)
		require.NoError(t, err)
		return data
	}
	a, b := publicKey(1), publicKey(2)
	for name, test := range map[string]struct{ text, want string }{
		"no key":             {listing(), "no key"},
		"a later version":    {`{"version":2,"keys":[]}`, "version 2"},
		"a misspelt field":   {listing(entry("a", a, `,"revoked":"2027-01-01T00:00:00Z"`)), `/revoked": unknown`},
		"another case":       {listing(entry("a", a, `,"Not_After":"2027-01-01T00:00:00Z"`)), `/Not_After": unknown`},
		"a field twice":      {listing(entry("a", a, `,"key_id":"b"`)), "duplicate"},
		"a bare date":        {listing(entry("a", a, `,"not_after":"2027-01-01"`)), `not_after": "2027-01-01" is not a time like`},
		"the zero time":      {listing(entry("a", a, `,"revoked_at":"0001-01-01T00:00:00Z"`)), "revoked_at"},
		"an id twice":        {listing(entry("a", a, ""), entry("a", b, "")), "listed twice"},
		"a key twice":        {listing(entry("a", a, ""), entry("b", a, "")), "listed twice"},
		"an id with lines":   {listing(entry("a\nb", a, "")), "key_id must be"},
		"a short key":        {listing(entry("a", a[:31], "")), "32 bytes"},
		"RSA":                {strings.Replace(listing(entry("a", a, "")), "Ed25519", "RSA", 1), "algorithm"},
		"order 1":            {listing(entry("a", point("01"+strings.Repeat("00", 31)), "")), "small order"},
		"order 2":            {listing(entry("a", point("ec"+strings.Repeat("ff", 30)+"7f"), "")), "small order"},
		"order 4":            {listing(entry("a", make([]byte, 32), "")), "small order"},
		"order 8":            {listing(entry("a", point("26e8958fc2b227b045c3f489f2ef98f0d5dfac05d3c63339b13802886d53fc05"), "")), "small order"},
		"order 1, disguised": {listing(entry("a", point("ee"+strings.Repeat("ff", 30)+"7f"), "")), "32 bytes"},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := ParseRegistry([]byte(test.text))
			assert.ErrorContains(t, err, test.want)
		})
	}
}

func TestTimesAsPeopleTypeThem(t *testing.T) {
	for _, text := range []string{"2027-03-01t08:00:00z", "2027-03-01 09:00:00+01:00"} {
		registry, err := ParseRegistry([]byte(listing(entry("a", publicKey(1), `,"not_after":null,"revoked_at":"`+text+`"`))))
		require.NoError(t, err)
		assert.Equal(t, time.Date(2027, 3, 1, 8, 0, 0, 0, time.UTC), registry.Keys[0].RevokedAt.UTC())
		assert.Zero(t, registry.Keys[0].NotAfter)
	}
}

func TestFilesAsWindowsSavesThem(t *testing.T) {
	dir := t.TempDir()
	made, err := Init(dir)
	require.NoError(t, err)
	for _, name := range []string{SigningFile, RegistryFile} {
		data, err := os.ReadFile(filepath.Join(dir, name))
		require.NoError(t, err)
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte("\ufeff"+strings.ReplaceAll(string(data), "\n", "\r\n")), 0o600))
	}
	registry, err := LoadRegistry(filepath.Join(dir, RegistryFile))
	require.NoError(t, err)
	assert.Equal(t, made.Fingerprint(), registry.Fingerprint())
	private, err := LoadSigningKey(filepath.Join(dir, SigningFile))
	require.NoError(t, err)
	assert.NotNil(t, registry.KeyOf(ed25519.PublicKey(private[32:])))
}

func TestAWrongKeyFileIsNotQuoted(t *testing.T) {
	dir := t.TempDir()
	_, err := Init(dir)
	require.NoError(t, err)
	secret, err := os.ReadFile(filepath.Join(dir, FingerprintFile))
	require.NoError(t, err)
	_, err = LoadSigningKey(filepath.Join(dir, FingerprintFile))
	require.ErrorContains(t, err, "PKCS #8")
	assert.NotContains(t, err.Error(), string(secret[:8]))
}
