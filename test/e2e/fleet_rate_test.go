//go:build integration

package e2e

import (
	"flag"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/shirou/gopsutil/v4/process"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/spanseal/spanseal/internal/testutil/load"
	"github.com/spanseal/spanseal/internal/testutil/testserver"
)

var (
	fleetRate   = flag.Int("fleet.rate", 300, "how many actions a second TestFleetKeepsUp sends")
	fleetWindow = flag.Duration("fleet.window", 4*time.Second, "its late_window and autovacuum_naptime; it runs for six of them")
)

func TestFleetKeepsUp(t *testing.T) {
	const windows, samplesPerWindow = 6, 4
	window, rate := *fleetWindow, *fleetRate
	f := newFleet(t, fmt.Sprintf("{settle: %s, max_wait: %s, late_window: %[3]s, unresolved_window: %[3]s}", window/6, window/2, window),
		fmt.Sprintf("autovacuum_naptime=%.0f", window.Seconds()))
	site := newSite(t)
	collector := start(t, site, f.overrides...)
	stateBytes := func() int {
		size, err := strconv.Atoi(testserver.SQL(t, f.dsn, "SELECT coalesce(sum(pg_total_relation_size(relid)), 0) FROM pg_stat_user_tables"))
		require.NoError(t, err)
		return size
	}

	count, began := int(windows*window.Seconds())*rate, time.Now()
	took := make(chan time.Duration, 1)
	go func() {
		var due time.Time
		sendAll(t, load.HTTP(site.AuditHTTP), func(yield func(time.Time, load.Request) bool) {
			load.Batches(count, min(512, rate/10), func(n int) []load.Span {
				due = began.Add(time.Duration(n) * time.Second / time.Duration(rate))
				return happeningAt(due, numbered(n).Usual(n))
			})(func(r load.Request) bool { return yield(due, r) })
		})
		took <- time.Since(began)
	}()
	var sizes, megabytes []int
	for i := range windows * samplesPerWindow {
		time.Sleep(time.Until(began.Add(time.Duration(i+1) * window / samplesPerWindow)))
		sizes = append(sizes, stateBytes())
		megabytes = append(megabytes, sizes[i]/1e6)
	}
	sent := <-took
	// Acknowledging alone is not keeping up: the records must follow as fast.
	want := float64(count + count/5)
	require.Eventually(t, func() bool {
		_, metrics := get(t, site.Metrics, "/metrics")
		return sumOf(metrics, "otelcol_exporter_audit_ledger_records") >= want
	}, 3*patience, 5*tick)
	recorded := time.Since(began)

	p, err := process.NewProcess(int32(collector.PID()))
	require.NoError(t, err)
	cpu, err := p.Times()
	require.NoError(t, err)
	memory, err := p.MemoryInfo()
	require.NoError(t, err)
	require.NoError(t, collector.Stop())
	f.postgres.Stop(t)
	objects, stored := f.stored()
	t.Logf("%d actions acknowledged at %.0f a second; the last was in the bucket %.1f s later", count, float64(count)/sent.Seconds(), (recorded - sent).Seconds())
	t.Logf("CPU per action: collector %.0f µs, PostgreSQL %d µs; the collector's memory: %d MiB",
		(cpu.User+cpu.System)*1e6/float64(count), f.postgres.CPU.Microseconds()/int64(count), memory.RSS>>20)
	t.Logf("tables, in MB each %s: %v; at most %d bytes per action of one window", window/samplesPerWindow, megabytes, slices.Max(sizes)*windows/count)
	t.Logf("bucket: %d objects, %d bytes per action", objects, stored/int64(count))

	assert.Less(t, sent, windows*window+max(window/10, 2*time.Second), "acknowledgements fell behind")
	assert.Less(t, recorded-sent, window/6+5*time.Second, "records fell behind")
	// Tables that never shed would be half as large again.
	earlier, last := sizes[:4*samplesPerWindow], sizes[len(sizes)-1]
	assert.Less(t, last, slices.Max(earlier)*5/4, "the tables keep growing")
	f.awaitUsual(count, 0)
}

// happeningAt moves an action's spans, in their order, to a time. The load's own
// times lie an hour back, and would be late evidence for so short a window.
func happeningAt(at time.Time, spans []load.Span) []load.Span {
	for i, span := range spans {
		spans[i].Fill = func(s ptrace.Span) {
			span.Fill(s)
			s.SetStartTimestamp(pcommon.NewTimestampFromTime(at.Add(time.Duration(2*i) * time.Millisecond)))
			s.SetEndTimestamp(s.StartTimestamp() + pcommon.Timestamp(time.Millisecond))
			s.Attributes().Remove("agent_audit.approval.expires_at")
		}
	}
	return spans
}

// sumOf adds up the series of a metric in Prometheus's text form.
func sumOf(metrics, name string) (sum float64) {
	for line := range strings.Lines(metrics) {
		if fields := strings.Fields(line); strings.HasPrefix(line, name+"{") {
			value, _ := strconv.ParseFloat(fields[len(fields)-1], 64)
			sum += value
		}
	}
	return sum
}

// stored counts the objects and bytes of the ledger's bucket.
func (f *fleet) stored() (objects int, bytes int64) {
	name, _, _ := strings.Cut(strings.TrimPrefix(f.ledger, "s3://"), "/")
	for pages := s3.NewListObjectsV2Paginator(f.s3.Client, &s3.ListObjectsV2Input{Bucket: &name}); pages.HasMorePages(); {
		page, err := pages.NextPage(f.t.Context())
		require.NoError(f.t, err)
		for _, object := range page.Contents {
			objects, bytes = objects+1, bytes+*object.Size
		}
	}
	return objects, bytes
}
