package disk

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/spanseal/spanseal/internal/state"
	"github.com/spanseal/spanseal/internal/state/statetest"
	"github.com/spanseal/spanseal/internal/testutil/cputime"
)

// BenchmarkActions does what the engine does with the rows and links of a thousand usual actions.
func BenchmarkActions(b *testing.B) {
	s, err := Open(b.Context(), Settings{Directory: b.TempDir()})
	require.NoError(b, err)
	defer s.Close()
	lease, err := s.Lease(b.Context())
	require.NoError(b, err)
	defer lease.Close()
	random, value := rand.NewChaCha8([32]byte{}), make([]byte, 1300)
	keys := func(n int) []state.Key {
		keys := make([]state.Key, n)
		for i := range keys {
			_, _ = random.Read(keys[i][1:])
		}
		return keys
	}
	used := cputime.Of(func() {
		for b.Loop() {
			_, err := lease.Rows(b.Context(), keys(4000), statetest.Plenty)
			require.NoError(b, err)
			var changes state.Changes
			for _, key := range keys(1000) {
				changes.Rows = append(changes.Rows, state.Row{Key: key, Value: value})
			}
			for _, key := range keys(3200) {
				changes.Links = append(changes.Links, state.Link{Key: key, To: key})
			}
			require.NoError(b, lease.Commit(b.Context(), &changes))
		}
	})
	b.ReportMetric(float64(used.Microseconds())/1000/float64(b.N), "cpu-µs/action")
}
