package ledger

import (
	"bytes"
	"crypto/ed25519"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/mod/sumdb/tlog"

	"github.com/spanseal/spanseal/keys"
	"github.com/spanseal/spanseal/record"
	"github.com/spanseal/spanseal/record/recordtest"
)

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
	private := ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))
	key := keys.NewKey(keys.PublicOf(private))
	original := Checkpoint{Chain: "default-0123456789ab", Size: 7, Root: tlog.Hash{1}, Time: recordtest.Start.Add(time.Millisecond), Occasion: OccasionStop}
	signed, err := original.Sign(key, func(text []byte) ([]byte, error) { return ed25519.Sign(private, text), nil })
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
