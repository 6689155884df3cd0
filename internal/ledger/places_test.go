package ledger

import (
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func TestPlacesIsASet(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		type place struct {
			chain    string
			sequence int64
		}
		got, want := Places{}, map[place]bool{}
		for range 200 {
			p := place{rapid.SampledFrom([]string{"a", "b"}).Draw(t, "chain"), rapid.Int64Range(0, 200).Draw(t, "sequence")}
			require.Equal(t, want[p], got.Has(p.chain, p.sequence))
			require.Equal(t, !want[p], got.Add(p.chain, p.sequence))
			want[p] = true
		}
	})
}
