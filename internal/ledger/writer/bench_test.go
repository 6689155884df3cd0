package writer_test

import (
	"os"
	"path/filepath"
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/spanseal/spanseal/internal/ledger"
	"github.com/spanseal/spanseal/internal/testutil/cputime"
	"github.com/spanseal/spanseal/internal/testutil/ledgertest"
)

// BenchmarkAppend writes batches of 500 to disk, with syncs, compression and
// indexes. An op is one batch.
func BenchmarkAppend(b *testing.B) {
	const batch = 500
	site := ledgertest.New(b, b.TempDir())
	w := site.Start(b)
	var spent time.Duration
	n := 0
	for ; b.Loop(); n += batch {
		b.StopTimer()
		events := ledgertest.Events(n, batch)
		runtime.GC() // The samples' garbage is not the writer's.
		b.StartTimer()
		spent += cputime.Of(func() { require.NoError(b, w.Append(b.Context(), events, time.Time{})) })
	}
	b.ReportMetric(float64(spent.Microseconds())/float64(n), "cpu-µs/record")
	sign, _ := cputime.Ed25519()
	b.ReportMetric(sign.Seconds()*1e6, "ed25519-µs")

	ledger := &ledger.Ledger{Backend: site.Settings.Ledger}
	chains, err := ledger.Chains(b.Context())
	require.NoError(b, err)
	closed := chains[0].Segments[len(chains[0].Segments)-1].First
	for unit, pattern := range map[string]string{"segment-B/record": "*/*.zst", "index-B/record": "*/*.index"} {
		files, _ := filepath.Glob(filepath.Join(site.Ledger, pattern))
		var size int64
		for _, file := range files {
			info, err := os.Stat(file)
			require.NoError(b, err)
			size += info.Size()
		}
		b.ReportMetric(float64(size)/float64(max(1, closed)), unit)
	}
}
