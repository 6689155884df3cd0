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

	"github.com/spanseal/spanseal/internal/testutil/harness"
	"github.com/spanseal/spanseal/internal/testutil/load"
	"github.com/spanseal/spanseal/internal/testutil/testserver"
)

var (
	fleetRate     = flag.Int("fleet.rate", 200, "how many actions a second TestFleetSharesTheWork sends")
	fleetWindow   = flag.Duration("fleet.window", 2*time.Second, "its late_window and autovacuum_naptime; it runs for six of them")
	fleetReplicas = flag.Int("fleet.replicas", 3, "how many replicas it runs")
	fleetBeside   = flag.String("fleet.beside", "", "the root of another checkout, built with make build, to measure under the same load")
)

func TestFleetSharesTheWork(t *testing.T) {
	var cost time.Duration
	t.Run("this build", func(t *testing.T) {
		f := newSteadyFleet(t, root)
		f.awaitShares(len(f.sites))
		f.send()
		for _, records := range f.records() {
			assert.Greater(t, records, 0.6*float64(f.count+f.count/5)/float64(len(f.sites)), "a replica has too small a share")
		}
		cost = f.measure(func() {
			// An idle fleet is left with no evidence.
			f.awaitSQL("0", "SELECT (SELECT count(*) FROM spanseal_partitions) + (SELECT count(*) FROM spanseal_log) + (SELECT count(*) FROM spanseal_batches)")
		})
		assert.Zero(t, f.awaitUsual(f.count, 0).repeats)
	})
	if *fleetBeside != "" {
		t.Run("beside", func(t *testing.T) {
			f := newSteadyFleet(t, *fleetBeside)
			f.send()
			t.Logf("this build takes %.2f of the CPU of %s", float64(cost)/float64(f.measure(func() {})), *fleetBeside)
		})
	}
}

// steadyFleet gets usual actions at a steady rate, for long enough that most of them expire.
type steadyFleet struct {
	*fleet
	sites    []*harness.Site
	replicas []*harness.Process
	count    int
}

const steadyWindows = 6

func newSteadyFleet(t *testing.T, build string) *steadyFleet {
	window := *fleetWindow
	timing := fmt.Sprintf("{settle: %s, max_wait: %s, late_window: %[3]s, unresolved_window: %[3]s}", window/6, window/2, window)
	f := &steadyFleet{
		fleet: newFleet(t, timing, fmt.Sprintf("autovacuum_naptime=%.0f", window.Seconds())),
		count: int(steadyWindows*window.Seconds()) * *fleetRate,
	}
	for range *fleetReplicas {
		site, err := harness.NewSite(t.Context(), build, t.TempDir())
		require.NoError(t, err)
		f.sites, f.replicas = append(f.sites, site), append(f.replicas, start(t, site, f.overrides...))
	}
	return f
}

// send returns once every action is in the bucket.
func (f *steadyFleet) send() {
	const samplesPerWindow = 4
	t, rate, began := f.t, *fleetRate, time.Now()
	took := make(chan time.Duration, 1)
	go func() {
		var due time.Time
		sendAll(t, atRandom(f.sites...), func(yield func(time.Time, load.Request) bool) {
			load.Batches(f.count, min(512, rate/5), func(n int) []load.Span {
				due = began.Add(time.Duration(n) * time.Second / time.Duration(rate))
				return happeningAt(due, numbered(n).Usual(n))
			})(func(r load.Request) bool { return yield(due, r) })
		})
		took <- time.Since(began)
	}()
	var megabytes []int
	for i := range steadyWindows * samplesPerWindow {
		time.Sleep(time.Until(began.Add(time.Duration(i+1) * *fleetWindow / samplesPerWindow)))
		size, err := strconv.Atoi(testserver.SQL(t, f.dsn, "SELECT coalesce(sum(pg_total_relation_size(relid)), 0) FROM pg_stat_user_tables"))
		require.NoError(t, err)
		megabytes = append(megabytes, size/1e6)
	}
	sent := <-took
	// A fifth of the actions have an approval, which has a record of its own.
	require.Eventually(t, func() bool {
		var sum float64
		for _, records := range f.records() {
			sum += records
		}
		return sum >= float64(f.count+f.count/5)
	}, 3*patience, 5*tick)
	t.Logf("%d actions acknowledged at %.0f a second; the last was in the bucket %.1f s later", f.count, float64(f.count)/sent.Seconds(), (time.Since(began) - sent).Seconds())
	t.Logf("records of each replica: %.0f", f.records())
	t.Logf("tables, in MB each %s: %v; at most %d bytes per action of one window", *fleetWindow/samplesPerWindow, megabytes, slices.Max(megabytes)*1e6*steadyWindows/f.count)
}

func (f *steadyFleet) records() (each []float64) {
	for _, site := range f.sites {
		_, metrics := get(f.t, site.Metrics, "/metrics")
		each = append(each, sumOf(metrics, "otelcol_exporter_audit_ledger_records"))
	}
	return each
}

// measure returns the CPU that an action has taken in the collectors and in PostgreSQL. It
// calls last before it stops them all.
func (f *steadyFleet) measure(last func()) time.Duration {
	t, count := f.t, time.Duration(f.count)
	var collectors time.Duration
	var memory uint64
	for _, replica := range f.replicas {
		p, err := process.NewProcess(int32(replica.PID()))
		require.NoError(t, err)
		cpu, err := p.Times()
		require.NoError(t, err)
		used, err := p.MemoryInfo()
		require.NoError(t, err)
		collectors, memory = collectors+time.Duration((cpu.User+cpu.System)*float64(time.Second)), max(memory, used.RSS)
	}
	last()
	for _, replica := range f.replicas {
		require.NoError(t, replica.Stop())
	}
	f.postgres.Stop(t)
	objects, stored := f.stored()
	t.Logf("CPU per action: collectors %d µs, PostgreSQL %d µs; a collector's memory: %d MiB",
		(collectors / count).Microseconds(), (f.postgres.CPU / count).Microseconds(), memory>>20)
	t.Logf("bucket: %d objects, %d bytes per action", objects, stored/int64(f.count))
	return (collectors + f.postgres.CPU) / count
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
