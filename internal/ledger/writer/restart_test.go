package writer_test

import (
	"flag"
	"path/filepath"
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/spanseal/spanseal/internal/blob/dir"
	"github.com/spanseal/spanseal/internal/durable"
	"github.com/spanseal/spanseal/internal/ledger/writer"
	"github.com/spanseal/spanseal/internal/signer"
	"github.com/spanseal/spanseal/internal/testutil/cputime"
	"github.com/spanseal/spanseal/internal/testutil/ledgertest"
	"github.com/spanseal/spanseal/keys"
)

var restartDir = flag.String("dir", "", "the `folder` with the keys, ledger and anchors that BenchmarkRestart adds to")

// BenchmarkRestart opens a ledger as a collector does after a kill, and then
// appends an event that may be a repeat. Package desktest makes large ledgers:
//
//	go test ./internal/ledger/writer -run '^$' -bench Restart -dir /tmp/large
func BenchmarkRestart(b *testing.B) {
	root, ctx := *restartDir, b.Context()
	if root == "" {
		root = b.TempDir()
		ledgertest.New(b, root).Write(b, ledgertest.Events(0, 3800)...) // nearly two segments, the longest tail
	}
	signer, err := signer.OpenKeyFile(filepath.Join(root, "keys", keys.SigningFile))
	require.NoError(b, err)
	settings := writer.Settings{
		Ledger: dir.New(durable.OS, filepath.Join(root, "ledger")), Anchors: dir.New(durable.OS, filepath.Join(root, "anchors")), Signer: signer,
	}
	var opening, openingCPU, appending time.Duration
	var memory runtime.MemStats
	for b.Loop() {
		var w *writer.Writer
		began := time.Now()
		openingCPU += cputime.Of(func() {
			w, err = writer.Open(ctx, settings)
			require.NoError(b, err)
			require.NoError(b, w.Checkpoint(ctx))
		})
		opened := time.Now()
		require.NoError(b, w.Append(ctx, ledgertest.Events(-int(opened.UnixMilli()%1e9), 1), opened.Add(-time.Minute)))
		opening, appending = opening+opened.Sub(began), appending+time.Since(opened)
		runtime.GC()
		runtime.ReadMemStats(&memory)
		require.NoError(b, w.Abandon())
	}
	for unit, spent := range map[string]time.Duration{"open-ms": opening, "open-cpu-ms": openingCPU, "append-ms": appending} {
		b.ReportMetric(spent.Seconds()*1000/float64(b.N), unit)
	}
	b.ReportMetric(float64(memory.HeapAlloc)/(1<<20), "heap-MiB")
}
