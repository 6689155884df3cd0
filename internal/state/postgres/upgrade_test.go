//go:build integration

package postgres

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/spanseal/spanseal/internal/state"
	"github.com/spanseal/spanseal/internal/state/statetest"
	"github.com/spanseal/spanseal/internal/testutil/testserver"
)

var writeSample = flag.Bool("write-sample", false, "write testdata/version2.sql, for a format that has not been released")

func TestTheSampleOfVersion2IsRead(t *testing.T) {
	t.Parallel()
	server := testserver.StartPostgres(t)
	if *writeSample {
		dsn := server.NewDatabase(t)
		s := open(t, Settings{DSN: dsn})
		statetest.WriteSample(t, s, take(t, s))
		header := "-- pg_dump of what statetest.WriteSample wrote in format version 2. Once that is released, never regenerate it.\n"
		require.NoError(t, os.WriteFile("testdata/version2.sql", []byte(header+server.Dump(t, dsn)), 0o644))
	}
	dsn := server.Restore(t, "testdata/version2.sql")
	testserver.SQL(t, dsn, "UPDATE spanseal_replicas SET deadline = now()") // this clock may be behind the sample's
	s := open(t, Settings{DSN: dsn})
	statetest.CheckSample(t, s, take(t, s))
}

// copyOld stands in for the engine. It makes an entry of all that it is shown,
// and calls step around each write.
func copyOld(step func() error) state.Upgrade {
	return func(ctx context.Context, old state.OldState, _ int, write func(*state.Changes) error) error {
		note := func(changes state.Changes, format string, args ...any) error {
			changes.Entries = []state.Entry{{Arrived: statetest.At(0), Data: fmt.Appendf(nil, format, args...)}}
			return errors.Join(step(), write(&changes), step())
		}
		err := old.Waiting(ctx, func(id state.OldID) error { return note(state.Changes{}, "waiting %x", id[:2]) })
		if n := 0; err == nil {
			err = old.Rows(ctx, func(id state.OldID, slot, value []byte) error {
				n++
				changes := state.Changes{Rows: []state.Row{statetest.Row(n, n%2, string(value))}, Links: []state.Link{statetest.Link(0, n, 1)}}
				return note(changes, "row %x %s", id[:2], slot)
			})
		}
		if err == nil {
			err = old.Batches(ctx, func(batch state.Batch) error {
				return note(state.Changes{Batch: &batch}, "batch of %d at %d", batch.Events, batch.Created.Unix())
			})
		}
		return err
	}
}

func checkCopy(t *testing.T, s *Store) {
	t.Helper()
	l := share(t, s)[0]
	require.Equal(t, []string{"waiting cd26", "waiting cd04", "row cd04 fact", "row cd26 fact", "row cd26 head", "batch of 2 at 1800000001"}, statetest.Read(t, l))
	require.Equal(t, []string{"three", "one", "four"}, statetest.Values(t, l, 1, 2, 3))
	links, err := l.Links(t.Context(), []state.Key{statetest.Key(0)}, 10)
	require.NoError(t, err)
	require.Len(t, links[0], 3)
	require.Equal(t, []string{"events"}, statetest.Deliver(t, l))
	require.Empty(t, testserver.SQL(t, s.DSN, "SELECT to_regclass('spanseal_rows')"))
}

func TestUpgrade(t *testing.T) {
	t.Parallel()
	server := testserver.StartPostgres(t)
	plain := copyOld(func() error { return nil })

	t.Run("replicas start together behind a pooler, and one upgrades", func(t *testing.T) {
		var upgrades atomic.Int32
		settings := Settings{DSN: server.BehindPgBouncer(t)(server.Restore(t, "testdata/version1.sql")), KeyID: statetest.KeyID}
		settings.Upgrade = func(ctx context.Context, old state.OldState, shards int, write func(*state.Changes) error) error {
			upgrades.Add(1)
			return plain(ctx, old, shards, write)
		}
		var replicas sync.WaitGroup
		for range 4 {
			replicas.Go(func() {
				if s, err := Open(t.Context(), settings); assert.NoError(t, err) {
					assert.NoError(t, s.Close())
				}
			})
		}
		replicas.Wait()
		require.EqualValues(t, 1, upgrades.Load())
		checkCopy(t, open(t, settings))
	})

	t.Run("one that is cut off at any step changes nothing", func(t *testing.T) {
		dsn := server.Restore(t, "testdata/version1.sql")
		before := server.Dump(t, dsn)
		for steps := range 12 {
			ctx, cancel := context.WithCancel(t.Context())
			_, err := Open(ctx, Settings{DSN: dsn, KeyID: statetest.KeyID, Upgrade: copyOld(func() error {
				if steps--; steps == -1 {
					testserver.SQL(t, dsn, "SELECT pg_terminate_backend(pid, 10000) FROM pg_stat_activity WHERE application_name = 'spanseal state' AND datname = current_database()")
					defer cancel() // or it would try again
				}
				return nil
			})})
			cancel()
			require.ErrorContains(t, err, "upgrading from format version 1")
		}
		require.Equal(t, before, server.Dump(t, dsn))
		checkCopy(t, open(t, Settings{DSN: dsn, Upgrade: plain}))
	})

	t.Run("it waits for what the older release is writing", func(t *testing.T) {
		dsn := server.Restore(t, "testdata/version1.sql")
		older := connect(t, dsn)
		_, err := older.Exec(t.Context(), "BEGIN;"+identitySQL+`;
			INSERT INTO spanseal_rows SELECT '\xff'::bytea || substr(sha256(''), 1, 27), int4send(n), n::text::bytea FROM generate_series(4, 1024) n`)
		require.NoError(t, err)
		opened := make(chan *Store)
		go func() {
			s, err := Open(t.Context(), Settings{DSN: dsn, KeyID: statetest.KeyID, Upgrade: plain})
			assert.NoError(t, err)
			opened <- s
		}()
		await(t, "the upgrade waits", func() bool { return testserver.SQL(t, dsn, waitingSQL) == "t" })
		finish(t, older)
		require.NoError(t, (<-opened).Close())
		require.Equal(t, []string{"4", "513", "1024"}, statetest.Values(t, take(t, open(t, Settings{DSN: dsn})), 4, 513, 1024))
	})

	for damage, cause := range map[string]string{
		"DROP TABLE spanseal_alarms":                 "the table spanseal_alarms is missing",
		"UPDATE spanseal_state SET key_id = 'other'": `was written with fingerprint key "other"`,
	} {
		t.Run("none after "+damage, func(t *testing.T) {
			dsn := server.Restore(t, "testdata/version1.sql")
			testserver.SQL(t, dsn, damage)
			_, err := Open(t.Context(), Settings{DSN: dsn, KeyID: statetest.KeyID, Upgrade: plain})
			require.ErrorContains(t, err, cause)
		})
	}
}
