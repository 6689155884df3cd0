package signer

import (
	"crypto/ed25519"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func TestSignaturesAreThoseOfTheStandardLibrary(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		private := ed25519.NewKeyFromSeed(rapid.SliceOfN(rapid.Byte(), ed25519.SeedSize, ed25519.SeedSize).Draw(t, "seed"))
		messages := rapid.SliceOfN(rapid.SliceOf(rapid.Byte()), 0, 2*signaturesPerWorker).Draw(t, "messages")
		signatures := signAll(private, messages)
		require.Len(t, signatures, len(messages))
		for i, message := range messages {
			require.Equal(t, ed25519.Sign(private, message), signatures[i])
		}
	})
}
