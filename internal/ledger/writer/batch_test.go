package writer

import (
	"bytes"
	"context"
	"crypto/ed25519"
	"encoding/base64"
	"path/filepath"
	"testing"

	"github.com/gowebpki/jcs"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/spanseal/spanseal/internal/ledger"
	"github.com/spanseal/spanseal/internal/signer"
	"github.com/spanseal/spanseal/keys"
	"github.com/spanseal/spanseal/record"
	"github.com/spanseal/spanseal/record/recordtest"
)

func newSigner(tb testing.TB) (signer.Signer, keys.Key) {
	folder := filepath.Join(tb.TempDir(), "keys")
	_, err := keys.Init(folder)
	require.NoError(tb, err)
	s, err := signer.OpenKeyFile(filepath.Join(folder, keys.SigningFile))
	require.NoError(tb, err)
	key, err := s.Key(tb.Context())
	require.NoError(tb, err)
	return s, key
}

// Values that imitate the members at which a record is spliced must not move the splice.
func TestBatchWritesCanonicalSignedRecords(t *testing.T) {
	s, key := newSigner(t)
	text := rapid.OneOf(rapid.StringN(1, 20, -1), rapid.SampledFrom([]string{`"signature":{"`, `},"verification":{"`, "signature"}))
	var batch Batch
	rapid.Check(t, func(t *rapid.T) {
		key.ID = text.Draw(t, "key id")
		var at ledger.Position
		batch.Reset(text.Draw(t, "chain"), &at, key, recordtest.Start)
		events := rapid.IntRange(1, 4).Draw(t, "events")
		for n := range events {
			e := recordtest.Approved(n)
			e.RequestedAction.Parameters = rapid.MapOfN(text, text, 1, 3).Draw(t, "parameters")
			stored, err := batch.Add(&e)
			require.NoError(t, err)
			require.Same(t, &e, stored)
		}
		require.NoError(t, batch.Sign(context.Background(), s))

		for line := range bytes.Lines(batch.Lines) {
			canonical, err := jcs.Transform(line[:len(line)-1])
			require.NoError(t, err)
			require.Equal(t, string(canonical)+"\n", string(line))
			r, signed, err := record.Parse(line)
			require.NoError(t, err)
			require.Equal(t, signed.String(), r.Integrity.RecordHash)
			require.Equal(t, at.Link(), r.Integrity.PreviousEventHash)
			require.Equal(t, at.Size, r.AuditEvent.Sequence)
			signature, err := base64.StdEncoding.DecodeString(r.Integrity.Signature.Value)
			require.NoError(t, err)
			require.True(t, ed25519.Verify(key.PublicKey, signed[:], signature))
			at.Add(signed)
		}
		require.EqualValues(t, events, at.Size)
	})
}
