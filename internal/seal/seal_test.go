package seal

import (
	"bytes"
	"context"
	"crypto/ed25519"
	"encoding/base64"
	"testing"
	"time"

	"github.com/gowebpki/jcs"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/mod/sumdb/tlog"
	"pgregory.net/rapid"

	"github.com/spanseal/spanseal/keys"
	"github.com/spanseal/spanseal/record"
	"github.com/spanseal/spanseal/record/recordtest"
)

func fixedSigner(tb testing.TB) (Signer, keys.Key) {
	signer := NewSigner(ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize)))
	key, err := signer.Key(tb.Context())
	require.NoError(tb, err)
	return signer, key
}

// Values that imitate the members at which a record is spliced must not move the splice.
func TestBatchWritesCanonicalSignedRecords(t *testing.T) {
	signer, key := fixedSigner(t)
	text := rapid.OneOf(rapid.StringN(1, 20, -1), rapid.SampledFrom([]string{`"signature":{"`, `},"verification":{"`, "signature"}))
	var batch Batch
	rapid.Check(t, func(t *rapid.T) {
		key.ID = text.Draw(t, "key id")
		var at Position
		batch.Reset(text.Draw(t, "chain"), &at, key, recordtest.Start)
		events := rapid.IntRange(1, 4).Draw(t, "events")
		for n := range events {
			e := recordtest.Approved(n)
			e.RequestedAction.Parameters = rapid.MapOfN(text, text, 1, 3).Draw(t, "parameters")
			stored, err := batch.Add(&e)
			require.NoError(t, err)
			require.Same(t, &e, stored)
		}
		require.NoError(t, batch.Sign(context.Background(), signer))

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

func TestPositionAgreesWithTlog(t *testing.T) {
	var at Position
	var want, got []tlog.Hash
	reader := tlog.HashReaderFunc(func(indexes []int64) (hashes []tlog.Hash, _ error) {
		for _, i := range indexes {
			hashes = append(hashes, want[i])
		}
		return hashes, nil
	})
	for n := range int64(130) {
		root, err := tlog.TreeHash(n, reader)
		require.NoError(t, err)
		require.Equal(t, root, at.Root())
		hash := record.Hash{byte(n)}
		nodes, err := tlog.StoredHashes(n, hash[:], reader)
		require.NoError(t, err)
		want = append(want, nodes...)
		at.AddNodes(hash, func(node tlog.Hash) { got = append(got, node) })
	}
	assert.Equal(t, want, got)
}

// Whatever parses is the canonical text of what it parses to, and nothing but
// the checkpoint that was signed verifies.
func FuzzCheckpoint(f *testing.F) {
	signer, key := fixedSigner(f)
	original := Checkpoint{Chain: "default-0123456789ab", Size: 7, Root: tlog.Hash{1}, Time: recordtest.Start.Add(time.Millisecond), Occasion: OccasionStop}
	signed, err := original.Sign(f.Context(), signer, key)
	require.NoError(f, err)
	parsed, err := ParseCheckpoint(signed)
	require.NoError(f, err)
	require.NoError(f, parsed.Verify(signed, &key))

	f.Add(signed)
	for _, change := range [][2]string{{"\n7\n", "\n8\n"}, {"\n7\n", "\n+7\n"}, {"\n7\n", "\n-7\n"}, {"Z\n", "+00:00\n"}, {"stop", "start"}, {"\n\n", "\nmore\n\n"}, {"\n\n", "\n\nmore\n\n"}} {
		f.Add(bytes.Replace(signed, []byte(change[0]), []byte(change[1]), 1))
	}
	f.Fuzz(func(t *testing.T, note []byte) {
		c, err := ParseCheckpoint(note)
		if err != nil {
			return
		}
		require.True(t, bytes.HasPrefix(append(bytes.Clone(note), '\n'), []byte(c.Text())))
		require.GreaterOrEqual(t, c.Size, int64(0))
		if c.Verify(note, &key) == nil {
			require.Equal(t, original, c)
		}
	})
}
