//go:build integration

package postgres

import (
	"context"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/spanseal/spanseal/internal/assemble"
	"github.com/spanseal/spanseal/internal/delivery"
	"github.com/spanseal/spanseal/internal/engine"
	"github.com/spanseal/spanseal/internal/ingest"
	"github.com/spanseal/spanseal/internal/redact"
	"github.com/spanseal/spanseal/internal/state"
	"github.com/spanseal/spanseal/internal/state/statetest"
	"github.com/spanseal/spanseal/internal/testutil/load"
	"github.com/spanseal/spanseal/internal/testutil/spantest"
	"github.com/spanseal/spanseal/internal/testutil/testserver"
)

func size(tb testing.TB, dsn string) float64 {
	bytes, err := strconv.ParseFloat(testserver.SQL(tb, dsn,
		`SELECT sum(pg_total_relation_size(oid)) FROM pg_class WHERE relname LIKE 'spanseal%' AND relkind = 'r'`), 64)
	require.NoError(tb, err)
	return bytes
}

// BenchmarkAction takes actions from arrival to expiry, by a clock on which
// 3,000 arrive each second and windows last a minute. That clock runs fast, so
// autovacuum is called more often. Give it -benchtime=600000x.
func BenchmarkAction(b *testing.B) {
	server := testserver.StartPostgres(b, "autovacuum_naptime=10s")
	dsn := server.NewDatabase(b)
	s := open(b, Settings{DSN: dsn})
	key := redact.NewKey([32]byte{1})
	defaults, err := ingest.Defaults(key, spantest.Defaults())
	require.NoError(b, err)
	now, events := time.Now(), 0
	e := engine.New(engine.Settings{
		Settle: 10 * time.Second, MaxWait: 2 * time.Minute, LateWindow: time.Minute, UnresolvedWindow: time.Minute,
		Assemble: assemble.Settings{Defaults: defaults}, Now: func() time.Time { return now },
		Ledger: countingLedger{&events},
	}, s)
	work := func() {
		for worked := true; worked; {
			worked, err = e.Step(b.Context())
			require.NoError(b, err)
		}
	}
	reader, start, begun := ingest.NewReader(ingest.Settings{Key: key, Organization: defaults.Organization}), now, 0
	var intake engine.Intake
	var sizes []float64 // after each quarter
	for request := range load.Batches(b.N, 512, func(n int) []load.Span {
		if begun++; begun%max(b.N/4, 1) == 0 {
			sizes = append(sizes, size(b, dsn)/(1<<20))
		}
		return load.NewAction("exe_" + strconv.Itoa(n)).Usual(n)
	}) {
		traces, err := new(ptrace.ProtoUnmarshaler).UnmarshalTraces(request.Body)
		require.NoError(b, err)
		reader.Traces(traces, ingest.Origin{}, intake.Add)
		now = start.Add(time.Duration(begun) * time.Second / 3000)
		require.NoError(b, e.Keep(b.Context(), &intake))
		work()
	}
	for range 100 {
		now = now.Add(time.Second)
		work()
	}
	require.GreaterOrEqual(b, events, b.N)
	require.Equal(b, "0", testserver.SQL(b, dsn, "SELECT count(*) FROM spanseal_rows"))
	written, err := strconv.ParseFloat(testserver.SQL(b, dsn, "SELECT pg_current_wal_lsn() - '0/0'"), 64)
	require.NoError(b, err)
	server.Stop(b)
	b.ReportMetric(float64(server.CPU.Microseconds())/float64(b.N), "server-µs/op")
	b.ReportMetric(written/float64(b.N), "WAL-B/op")
	b.Logf("MiB after each quarter: %.0f", sizes)
}

// BenchmarkIdleSecond makes the calls that an idle replica makes in a second.
func BenchmarkIdleSecond(b *testing.B) {
	server := testserver.StartPostgres(b)
	s := open(b, Settings{DSN: server.NewDatabase(b)})
	waiting := make([]state.Timer, 100_000)
	for i := range waiting {
		waiting[i] = statetest.Seal(200+float64(i)/1000, a)
	}
	require.NoError(b, s.Keep(b.Context(), nil, waiting))
	testserver.SQL(b, server.AdminDSN(), "CHECKPOINT")
	server.Restart(b)
	s.pool.Reset()
	for b.Loop() {
		for i := range 20 {
			_, err := s.Deliver(b.Context(), nil)
			require.NoError(b, err)
			_, err = s.Sweep(b.Context(), due, nil)
			require.NoError(b, err)
			if i%10 == 0 {
				_, err = s.Backlog(b.Context(), due.Now)
				require.NoError(b, err)
			}
		}
	}
	server.Stop(b)
	b.ReportMetric(float64(server.CPU.Microseconds())/float64(b.N), "server-µs/op")
}

func TestTablesStopGrowing(t *testing.T) {
	dsn := testserver.StartPostgres(t, "autovacuum_naptime=1s").NewDatabase(t)
	s := open(t, Settings{DSN: dsn})
	var first float64
	for round := range 4 {
		var rows []state.Row
		var timers []state.Timer
		for i := range 1500 {
			partition := statetest.Partition(round*1500+i, 1)
			rows, timers = append(rows, state.Row{Partition: partition, Slot: "x", Value: make([]byte, 300)}), append(timers, statetest.Seal(1, partition))
		}
		require.NoError(t, s.Keep(t.Context(), rows, timers))
		if round == 0 {
			first = size(t, dsn)
		}
		require.Less(t, size(t, dsn), 1.75*first)
		_, err := s.Sweep(t.Context(), due, func([]state.Timer, state.Reader) (state.Changes, error) { return state.Changes{Delete: rows}, nil })
		require.NoError(t, err)
		s.pool.Reset() // a connection that ends reports its counts at once
		for deadline := time.Now().Add(time.Minute); round < 3 && testserver.SQL(t, dsn,
			`SELECT pg_relation_size('spanseal_rows') + pg_relation_size('spanseal_alarms')`) != "0"; time.Sleep(100 * time.Millisecond) {
			require.True(t, time.Now().Before(deadline), "autovacuum gives the space back")
		}
	}
}

type countingLedger struct{ events *int }

func (l countingLedger) Store(_ context.Context, batch *delivery.Batch) error {
	*l.events += len(batch.Events)
	return nil
}

func (countingLedger) Recall(context.Context, []string) (map[string]string, error) {
	return map[string]string{}, nil
}

func (countingLedger) Erasures(context.Context) (map[string]time.Time, error) {
	return map[string]time.Time{}, nil
}
