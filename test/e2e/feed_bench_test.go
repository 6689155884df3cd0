//go:build integration

package e2e

import (
	"fmt"
	"sync/atomic"
	"testing"
	"time"

	"github.com/shirou/gopsutil/v4/process"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/plog"
	"golang.org/x/sync/errgroup"

	"github.com/spanseal/spanseal/internal/testutil/harness"
	"github.com/spanseal/spanseal/internal/testutil/load"
	"github.com/spanseal/spanseal/internal/testutil/manual"
	"github.com/spanseal/spanseal/record"
)

// BenchmarkFeed records b.N actions as fast as they are taken, with a feed in a
// process of its own, and compares the CPU of the two. It then sends violations one
// by one, and reports the longest time from signing to the far end.
func BenchmarkFeed(b *testing.B) {
	for _, format := range []string{"record", "ocsf"} {
		b.Run(format, func(b *testing.B) {
			var records, actions atomic.Int64
			delays := make(chan time.Duration, 1)
			url := otlpLogs(b, func(logs plog.LogRecordSlice) bool {
				for _, log := range logs.All() {
					records.Add(1)
					if kind := record.EventType(log.EventName()); kind == record.EventTypeActionViolation {
						delays <- time.Since(log.Timestamp().AsTime())
					} else if kind.IsAction() {
						actions.Add(1)
					}
				}
				return true
			})
			site, err := harness.NewSite(b.Context(), root, b.TempDir())
			require.NoError(b, err)
			recorder, err := site.Start(b.Context(), quick)
			require.NoError(b, err)
			b.Cleanup(recorder.Kill)
			feed := startFeed(b, site, b.TempDir(), "otelcol-spanseal", manual.Read(b, root, feedPage).Blocks("yaml")[0], url,
				uncompressed, "receivers::audit_ledger::format: "+format)
			cpu := func(p *harness.Process) float64 {
				times, err := (&process.Process{Pid: int32(p.PID())}).Times()
				require.NoError(b, err)
				return 1e6 * (times.User + times.System)
			}

			recording, feeding := cpu(recorder), cpu(feed)
			send := load.HTTP(site.AuditHTTP)
			var senders errgroup.Group
			senders.SetLimit(4)
			for first := 0; first < b.N; first += 128 {
				var spans []load.Span
				for n := first; n < min(first+128, b.N); n++ {
					spans = append(spans, load.NewAction(fmt.Sprint("exe_", n)).Usual(n)...)
				}
				senders.Go(func() error { return send.Deliver(b.Context(), load.NewRequest(spans...)) })
			}
			require.NoError(b, senders.Wait())
			require.Eventually(b, func() bool { return actions.Load() >= int64(b.N) }, 10*patience, tick)
			recording, feeding = cpu(recorder)-recording, cpu(feed)-feeding
			b.ReportMetric(feeding/float64(records.Load()), "feed-µs/record")
			b.ReportMetric(recording/float64(records.Load()), "recorder-µs/record")
			b.ReportMetric(feeding/recording, "feed/recorder")

			var longest time.Duration
			for n := range min(b.N, 10) {
				blocked := load.NewAction(fmt.Sprint("blocked_", n))
				require.NoError(b, send.Deliver(b.Context(), load.NewRequest(blocked.Request(), blocked.Policy("block"), blocked.Tool(), blocked.Outcome())))
				longest = max(longest, <-delays)
			}
			b.ReportMetric(longest.Seconds(), "s/violation")
		})
	}
}
