package kms

import (
	"crypto/ed25519"
	"fmt"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/spanseal/spanseal/internal/signer"
	"github.com/spanseal/spanseal/internal/testutil/kmstest"
	"github.com/spanseal/spanseal/keys"
)

func open(t *testing.T, server *kmstest.Server, name string) (signer.Signer, keys.Key) {
	t.Helper()
	server.Setenv(t.Setenv)
	service, err := Open(t.Context(), Settings{Key: name, Endpoint: server.URL})
	require.NoError(t, err)
	versions, err := service.Versions(t.Context())
	require.NoError(t, err)
	dir := t.TempDir()
	_, err = keys.InitFor(dir, versions[0].Public)
	require.NoError(t, err)
	s, err := signer.OpenService(service, filepath.Join(dir, keys.RegistryFile))
	require.NoError(t, err)
	key, err := s.Key(t.Context())
	require.NoError(t, err)
	return s, key
}

func TestBothClouds(t *testing.T) {
	messages := make([][]byte, 40)
	for i := range messages {
		messages[i] = fmt.Appendf(nil, "message %d", i)
	}
	for cloud, prefix := range map[string]string{"aws": kmstest.AWS, "google": kmstest.Google} {
		t.Run(cloud, func(t *testing.T) {
			server := kmstest.Start(t)
			s, key := open(t, server, prefix+"1")

			server.Throttle = 1
			signatures, err := s.Sign(t.Context(), key, messages)
			require.NoError(t, err)
			for i, message := range messages {
				assert.True(t, ed25519.Verify(key.PublicKey, message, signatures[i]), i)
			}
			assert.Equal(t, len(messages), server.Throttled)
			assert.Equal(t, len(messages), server.Signed, "no signature is paid for twice")

			server.Throttle, server.Forge = 0, true
			_, err = s.Sign(t.Context(), key, messages[:1])
			assert.ErrorContains(t, err, "does not fit the public key")

			_, err = s.Sign(t.Context(), key, [][]byte{make([]byte, 1<<17)})
			assert.ErrorAs(t, err, &signer.TooLongError{})

			ecdsa, err := Open(t.Context(), Settings{Key: prefix + "0", Endpoint: server.URL})
			require.NoError(t, err)
			_, err = ecdsa.Versions(t.Context())
			assert.ErrorIs(t, err, signer.ErrWrongKey)
		})
	}
}

func TestMovingAnAliasDoesNotChangeWhatSigns(t *testing.T) {
	server := kmstest.Start(t)
	server.Aliased = kmstest.AWS + "1"
	s, key := open(t, server, kmstest.Alias)
	server.Aliased = kmstest.AWS + "2"
	signatures, err := s.Sign(t.Context(), key, [][]byte{[]byte("message")})
	require.NoError(t, err)
	assert.True(t, ed25519.Verify(key.PublicKey, []byte("message"), signatures[0]))
}

func TestSettingsOfAnotherFormAreRefused(t *testing.T) {
	assert.ErrorContains(t, Settings{Key: "alias/spanseal"}.Validate(), "is neither")
	assert.ErrorContains(t, Settings{Key: kmstest.Google + "1/../2"}.Validate(), "is neither")
	assert.ErrorContains(t, Settings{Key: kmstest.AWS + "1", Endpoint: "kms.example"}.Validate(), "must be a URL")
}
