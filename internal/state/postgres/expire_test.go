//go:build integration

package postgres

import (
	"bytes"
	"crypto/rand"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"

	"github.com/spanseal/spanseal/internal/state"
	"github.com/spanseal/spanseal/internal/state/statetest"
	"github.com/spanseal/spanseal/internal/testutil/testserver"
)

func TestRemoval(t *testing.T) {
	t.Parallel()
	server := testserver.StartPostgres(t)
	expire := func(t *testing.T, horizon int, leases ...*lease) {
		for _, l := range leases {
			require.NoError(t, l.Expire(t.Context(), statetest.At(horizon)))
		}
	}

	t.Run("a partition stays until no shard needs it", func(t *testing.T) {
		settings := Settings{DSN: server.NewDatabase(t)}
		leases := share(t, open(t, settings), open(t, settings))
		first, other := leases[0], leases[1]
		if other.holds(0) {
			first, other = other, first
		}
		commit(t, other, state.Changes{Rows: []state.Row{statetest.Row(own(other), 10, "row")}})
		expire(t, 10, other)
		expire(t, 20, first, first)
		require.Equal(t, []string{"row"}, statetest.Values(t, other, own(other)))
		expire(t, 11, other, first)
		require.Equal(t, []string{""}, statetest.Values(t, other, own(other)))
	})

	t.Run("a backup puts removals off, and stalls nothing", func(t *testing.T) {
		s := open(t, Settings{DSN: server.NewDatabase(t)})
		l := take(t, s)
		statetest.WriteSample(t, s, l)
		backup := stall(t, s, func(b *pgx.Batch) {
			b.Queue("LOCK spanseal_log, spanseal_batches, spanseal_rows_1800000010 IN ACCESS SHARE MODE")
		})
		time.Sleep(quick.rotation)
		expire(t, 15, l, l)
		require.NoError(t, put(t, s, 1, "meanwhile"))
		require.Equal(t, []string{"two"}, statetest.Values(t, l, 2))
		finish(t, backup)
		expire(t, 15, l)
		require.Equal(t, []string{""}, statetest.Values(t, l, 2))
	})

	t.Run("a segment with an undelivered batch or a late entry stays", func(t *testing.T) {
		s := open(t, Settings{DSN: server.NewDatabase(t)})
		l := take(t, s)
		rotate := func() {
			for range 4 {
				time.Sleep(quick.rotation)
				expire(t, 0, l)
			}
		}
		commit(t, l, state.Changes{Batch: batchOf("events")})
		conn := stall(t, s, func(b *pgx.Batch) { queueEntries(b, []state.Entry{statetest.Entry(s, 1, "slow")}) })
		rotate()
		l.Close()
		l = take(t, s)
		require.Equal(t, []string{"events"}, statetest.Deliver(t, l))
		// It commits at the worst time: the segment has been found empty, and is about to be locked.
		committed := make(chan error, 1)
		go func() {
			_, err := conn.Exec(t.Context(), "DO $$ BEGIN WHILE NOT ("+waitingSQL+") LOOP PERFORM pg_sleep(0.002); END LOOP; END $$; COMMIT")
			committed <- err
		}()
		await(t, "the entry is committed", func() bool { rotate(); return len(committed) > 0 })
		require.NoError(t, <-committed)
		rotate()
		require.Equal(t, []string{"slow"}, statetest.Read(t, l))
	})

	t.Run("what is done, delivered or purged leaves the tables' files", func(t *testing.T) {
		dsn := server.NewDatabase(t)
		prompt := quick
		prompt.term = 2 * time.Second
		s := open(t, Settings{DSN: dsn, timing: prompt})
		l := take(t, s)
		directory := filepath.Join(testserver.SQL(t, server.AdminDSN(), "SHOW data_directory"), "base",
			testserver.SQL(t, dsn, "SELECT oid FROM pg_database WHERE datname = current_database()"))
		inFiles := func(text string) bool {
			testserver.SQL(t, server.AdminDSN(), "CHECKPOINT")
			names, err := filepath.Glob(filepath.Join(directory, "*"))
			require.NoError(t, err)
			for _, name := range names {
				if content, _ := os.ReadFile(name); bytes.Contains(content, []byte(text)) {
					return true
				}
			}
			return false
		}
		secret := rand.Text()
		for expires, value := range []string{secret, strings.Repeat(secret, 1000), secret} {
			require.NoError(t, put(t, s, 1, value))
			commit(t, l, state.Changes{Rows: []state.Row{statetest.Row(1, expires, value), statetest.Row(2+expires, expires, "bystander")}, Batch: batchOf(secret)})
		}
		testserver.SQL(t, dsn, "ANALYZE")
		require.True(t, inFiles(secret))

		purge := statetest.Row(1, 2, "erased")
		purge.Purge = true
		commit(t, l, state.Changes{Done: len(statetest.Read(t, l)), Rows: []state.Row{purge}})
		require.Len(t, statetest.Deliver(t, l), 3)
		await(t, "no copy is left", func() bool {
			expire(t, 0, l)
			time.Sleep(100 * time.Millisecond)
			return !inFiles(secret)
		})
		require.Equal(t, []string{"erased", "bystander", "bystander", "bystander"}, statetest.Values(t, l, 1, 2, 3, 4))
	})
}

func TestFiltersHideNoRow(t *testing.T) {
	t.Parallel()
	// Enough for a filter to outgrow its first layer, both as it is written and as it is loaded.
	const count, page = 4 * keysPerWord * minFilterWords, 512
	dsn := testserver.StartPostgres(t).NewDatabase(t)
	first := open(t, Settings{DSN: dsn})
	l := take(t, first)
	check := func(l *lease, from int) {
		var keys []state.Key
		for n := from; n < from+page; n++ {
			keys = append(keys, statetest.Key(n))
		}
		values, err := l.Rows(t.Context(), keys, statetest.Plenty)
		require.NoError(t, err)
		links, err := l.Links(t.Context(), keys, 1)
		require.NoError(t, err)
		for i := range keys {
			require.NotEmpty(t, values[i])
			require.NotEmpty(t, links[i])
		}
	}
	for from := 0; from < count; from += page {
		var changes state.Changes
		for n := from; n < from+page; n++ {
			changes.Rows = append(changes.Rows, statetest.Row(n, 1, "row"))
			changes.Links = append(changes.Links, statetest.Link(n, 1, 1), statetest.Link(n, 2, 1))
		}
		commit(t, l, changes)
		check(l, from)
	}
	l.Close()
	for _, l := range share(t, first, open(t, Settings{DSN: dsn})) {
		for from := 0; from < count; from += page {
			check(l, from)
		}
		var absent []state.Key
		for n := range 1000 {
			absent = append(absent, statetest.Key(count+n*state.MaxShards+own(l)))
		}
		for _, p := range l.partitions {
			require.Less(t, len(l.candidates(p, absent)), 50, "the filter of %s is of no use", p.table())
		}
	}
}
