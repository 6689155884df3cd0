//go:build integration

package postgres

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/spanseal/spanseal/internal/state"
	"github.com/spanseal/spanseal/internal/state/statetest"
	"github.com/spanseal/spanseal/internal/testutil/testserver"
)

// waitingSQL is true while a statement in the database waits for a lock.
const waitingSQL = `SELECT EXISTS (SELECT FROM pg_locks JOIN pg_database ON oid = database WHERE NOT granted AND datname = current_database())`

func connect(t *testing.T, dsn string) *pgx.Conn {
	t.Helper()
	conn, err := pgx.Connect(t.Context(), dsn)
	require.NoError(t, err)
	t.Cleanup(func() { _ = conn.Close(context.Background()) })
	return conn
}

// stall begins a transaction as the store would, and leaves it open.
func stall(t *testing.T, s *Store, fill func(*pgx.Batch)) *pgx.Conn {
	t.Helper()
	conn := connect(t, s.DSN)
	b := s.begin()
	fill(b)
	require.NoError(t, conn.SendBatch(t.Context(), b).Close())
	return conn
}

func finish(t *testing.T, conn *pgx.Conn) {
	t.Helper()
	_, err := conn.Exec(t.Context(), "COMMIT")
	require.NoError(t, err)
}

// own returns the number of a key that the lease holds.
func own(l *lease) int {
	return slices.IndexFunc(l.marks, func(mark int64) bool { return mark != foreign })
}

func TestShardsMove(t *testing.T) {
	t.Parallel()
	server := testserver.StartPostgres(t)

	t.Run("shares follow the replicas, and otherwise stay", func(t *testing.T) {
		settings := Settings{DSN: server.NewDatabase(t)}
		a, b, c := open(t, settings), open(t, settings), open(t, settings)
		leases := share(t, a, b, c)
		leases[0].Close()
		time.Sleep(10 * quick.beat)
		leases[0] = take(t, a)
		time.Sleep(10 * quick.beat)
		for _, l := range leases {
			require.Empty(t, statetest.Read(t, l))
			require.GreaterOrEqual(t, len(l.Checkpoints()), 10)
			l.Close()
		}
		require.NoError(t, c.Close())
		began := time.Now()
		share(t, a, b)
		require.Less(t, time.Since(began), quick.term/2, "a replica that closes is not waited for")
	})

	t.Run("a lease reads the rows of all, and only its own log", func(t *testing.T) {
		settings := Settings{DSN: server.NewDatabase(t)}
		leases := share(t, open(t, settings), open(t, settings))
		a, b := leases[0], leases[1]
		require.Equal(t, []string{""}, statetest.Values(t, b, own(a)))
		for expires := range 3 {
			value := strconv.Itoa(expires)
			commit(t, a, state.Changes{
				Rows:    []state.Row{statetest.Row(own(a), expires, value)},
				Links:   []state.Link{statetest.Link(own(a), expires, expires)},
				Entries: []state.Entry{statetest.Entry(a.store, own(b), value)},
			})
			require.Empty(t, statetest.Read(t, a))
			require.Equal(t, []string{value}, statetest.Read(t, b))
			require.Equal(t, []string{value}, statetest.Values(t, b, own(a)))
			links, err := b.Links(t.Context(), []state.Key{statetest.Key(own(a))}, 10)
			require.NoError(t, err)
			require.Len(t, links[0], expires+1)
		}
		keys, err := b.Keys(t.Context(), state.Key{}, 10)
		require.NoError(t, err)
		require.Empty(t, keys)
		require.ErrorContains(t, b.Commit(t.Context(), &state.Changes{Rows: []state.Row{statetest.Row(own(a), 9, "x")}}), "outside the leased shards")
	})

	for name, fail := range map[string]func(*testing.T, *lease){
		"dies":  func(_ *testing.T, l *lease) { l.stop() },
		"hangs": func(*testing.T, *lease) {},
		"hangs in a commit": func(t *testing.T, l *lease) {
			stall(t, l.store, func(b *pgx.Batch) { b.Queue(holdSQL, l.id) })
		},
		"hangs without reading a reply": func(t *testing.T, l *lease) {
			conn := stall(t, l.store, func(b *pgx.Batch) { b.Queue(holdSQL, l.id) })
			_, err := conn.PgConn().Conn().Write([]byte("Q\x00\x00\x00\x21SELECT repeat('x', 50000000)\x00"))
			require.NoError(t, err)
		},
		"cannot deliver": func(t *testing.T, l *lease) {
			ctx, cancel := context.WithCancel(t.Context())
			var trying sync.WaitGroup
			trying.Go(func() {
				every(ctx, impatient.beat, func(ctx context.Context) {
					_, _ = l.Deliver(ctx, func(state.Batch) error { return errors.New("the ledger is down") })
				})
			})
			t.Cleanup(func() { cancel(); trying.Wait() })
		},
	} {
		t.Run("another takes over from a replica that "+name, func(t *testing.T) {
			t.Parallel()
			settings := Settings{DSN: server.NewDatabase(t), timing: impatient}
			failing, sound := open(t, settings), open(t, settings)
			old := take(t, failing)
			require.NoError(t, errors.Join(put(t, sound, 1, "done"), put(t, sound, 2, "not done")))
			require.Len(t, statetest.Read(t, old), 2)
			commit(t, old, state.Changes{Done: 1, Batch: batchOf("events"), Rows: []state.Row{statetest.Row(1, 1, "row")}})
			fail(t, old)

			l := share(t, sound)[0]
			late := state.Changes{Done: 1, Rows: []state.Row{statetest.Row(1, 1, "late")}, Entries: []state.Entry{statetest.Entry(sound, 1, "late")}}
			require.ErrorIs(t, old.Commit(t.Context(), &late), state.ErrLeaseEnded)
			require.Equal(t, []string{"not done"}, statetest.Read(t, l))
			require.Equal(t, []string{"row"}, statetest.Values(t, l, 1))
			require.Equal(t, []string{"events"}, statetest.Deliver(t, l))
		})
	}

	t.Run("shards stay while a commit is under way", func(t *testing.T) {
		dsn := server.NewDatabase(t)
		old, next := take(t, open(t, Settings{DSN: dsn})), open(t, Settings{DSN: dsn})
		old.stop()
		old.renewing.Wait()
		entries := []state.Entry{statetest.Entry(next, 1, "entry")}
		conn := stall(t, next, func(b *pgx.Batch) { queueEntries(b, entries) })
		committed := make(chan error, 1)
		go func() {
			committed <- old.Commit(t.Context(), &state.Changes{Rows: []state.Row{statetest.Row(2, 1, "slow")}, Entries: entries})
		}()
		await(t, "the commit waits", func() bool { return testserver.SQL(t, dsn, waitingSQL) == "t" })
		testserver.SQL(t, dsn, "UPDATE spanseal_replicas SET deadline = now() - interval '1 day'")
		l := take(t, next)
		require.Empty(t, l.Checkpoints())
		l.Close()
		finish(t, conn)
		require.NoError(t, <-committed)
		require.Equal(t, []string{"slow"}, statetest.Values(t, share(t, next)[0], 2))
	})

	t.Run("a delivery that outlasts the lease is not repeated", func(t *testing.T) {
		settings := Settings{DSN: server.NewDatabase(t), timing: impatient}
		old := take(t, open(t, settings))
		commit(t, old, state.Changes{Batch: batchOf("events")})
		var l *lease
		_, err := old.Deliver(t.Context(), func(state.Batch) error {
			l = share(t, open(t, settings))[0]
			return nil
		})
		require.NoError(t, err)
		require.Empty(t, statetest.Deliver(t, l))
	})

	t.Run("a search keeps the lease, unless the last has failed", func(t *testing.T) {
		t.Parallel()
		settings := Settings{DSN: server.NewDatabase(t), timing: impatient}
		l, next := take(t, open(t, settings)), open(t, settings)
		require.NoError(t, l.Await(func() error {
			time.Sleep(3 * (impatient.patience + impatient.term) / 2)
			other := take(t, next)
			defer other.Close()
			require.Empty(t, other.Checkpoints())
			return nil
		}))
		commit(t, l, state.Changes{Rows: []state.Row{statetest.Row(1, 1, "erased")}})
		require.Error(t, l.Await(func() error { return errors.New("the ledger is down") }))
		_ = l.Await(func() error {
			require.Zero(t, l.extra.Load())
			require.Len(t, share(t, next)[0].Checkpoints(), state.MaxShards)
			return nil
		})
	})

	t.Run("a lease does not outlive a restore", func(t *testing.T) {
		dsn := server.NewDatabase(t)
		l := take(t, open(t, Settings{DSN: dsn}))
		testserver.SQL(t, dsn, `ALTER TABLE spanseal_replicas RENAME TO old; CREATE TABLE spanseal_replicas (LIKE old INCLUDING ALL);
			INSERT INTO spanseal_replicas TABLE old; DROP TABLE old`)
		require.ErrorIs(t, l.Commit(t.Context(), &state.Changes{}), state.ErrLeaseEnded)
	})

	t.Run("an append that commits late is not passed over", func(t *testing.T) {
		s := open(t, Settings{DSN: server.NewDatabase(t)})
		l := take(t, s)
		conn := stall(t, s, func(b *pgx.Batch) { queueEntries(b, []state.Entry{statetest.Entry(s, 1, "slow")}) })
		appended := make(chan error, 1)
		go func() { appended <- put(t, s, 1, "quick") }()
		await(t, "the second append waits or has overtaken", func() bool {
			return len(appended) > 0 || testserver.SQL(t, s.DSN, waitingSQL) == "t"
		})
		read := statetest.Read(t, l)
		finish(t, conn)
		require.NoError(t, <-appended)
		require.ElementsMatch(t, []string{"slow", "quick"}, append(read, statetest.Read(t, l)...))
	})
}

func TestServerCrashLosesNothingAcknowledged(t *testing.T) {
	t.Parallel()
	// Left to these defaults, the server would hold commits in memory for ten seconds.
	server := testserver.StartPostgres(t, "synchronous_commit=off", "wal_writer_delay=10s")
	s := open(t, Settings{DSN: server.NewDatabase(t)})
	old := take(t, s)
	statetest.WriteSample(t, s, old)
	server.Stop(t)
	require.Error(t, put(t, s, 1, "refused"))

	var starting sync.WaitGroup
	starting.Go(func() {
		if late, err := Open(t.Context(), s.Settings); assert.NoError(t, err, "Open waits for the server") {
			assert.NoError(t, late.Close())
		}
	})
	server.Start(t)
	starting.Wait()
	await(t, "the lease has ended", func() bool {
		err := old.Commit(t.Context(), &state.Changes{})
		require.Error(t, err)
		return errors.Is(err, state.ErrLeaseEnded)
	})
	s = open(t, s.Settings)
	statetest.CheckSample(t, s, take(t, s))
}

// Each replica counts its shards' entries in their rows, as an engine would,
// while leases are taken away, connections cut, and tables dropped and emptied.
func TestEveryEntryCountsOnce(t *testing.T) {
	t.Parallel()
	const replicas, each = 3, 400
	dsn := testserver.StartPostgres(t).NewDatabase(t)
	ctx, cancel := context.WithCancel(t.Context())
	var working, sending sync.WaitGroup
	defer working.Wait()
	defer cancel()
	began := time.Now()
	for replica := range replicas {
		s := open(t, Settings{DSN: dsn})
		working.Go(func() {
			every(ctx, time.Millisecond, func(ctx context.Context) {
				if l, err := s.Lease(ctx); err == nil {
					defer l.Close()
					for err == nil {
						err = count(ctx, l, int(time.Since(began)/(200*time.Millisecond)))
					}
				}
			})
		})
		sending.Go(func() {
			for i := range each {
				// An append that fails may have been kept, so each try is an entry of its own.
				for try := 0; put(t, s, i, fmt.Sprintf("(%d/%d:%d)", replica, i, try)) != nil; try++ {
					time.Sleep(10 * time.Millisecond)
				}
				time.Sleep(10 * time.Millisecond)
			}
		})
	}
	sent := make(chan struct{})
	go func() { sending.Wait(); close(sent) }()
	faults := []string{
		"DELETE FROM spanseal_replicas WHERE id = (SELECT id FROM spanseal_replicas ORDER BY random() LIMIT 1)",
		"SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE application_name = 'spanseal state'",
	}
	for running := true; running; {
		select {
		case <-sent:
			running = false
		case <-time.After(50 * time.Millisecond):
			testserver.SQL(t, dsn, faults[rand.N(len(faults))])
		}
	}
	await(t, "the log is done and empty", func() bool { return testserver.SQL(t, dsn, "SELECT count(*) FROM spanseal_log") == "0" })
	cancel()
	working.Wait()

	testserver.SQL(t, dsn, "DELETE FROM spanseal_replicas")
	l := take(t, open(t, Settings{DSN: dsn}))
	tries, kept := map[string]int{}, map[string]bool{}
	for shard := range state.MaxShards {
		for entry := range strings.FieldsSeq(statetest.Values(t, l, shard)[0]) {
			name, _, _ := strings.Cut(entry, ":")
			tries[entry], kept[name] = tries[entry]+1, true
			require.Equal(t, 1, tries[entry], entry)
		}
	}
	require.Equal(t, replicas*each, len(kept)) //nolint:testifylint // Len would print them all
	require.Equal(t, "t", testserver.SQL(t, dsn, "SELECT min(expires) > 1800000003 FROM spanseal_partitions"), "nothing has expired")
}

// count adds entries to the row of their shard, and moves each row on to a later partition.
func count(ctx context.Context, l state.Lease, now int) error {
	entries, _, err := l.Read(ctx, 100)
	if err != nil {
		return err
	}
	changes := state.Changes{Done: len(entries)}
	var keys []state.Key
	for shard := range l.Checkpoints() {
		keys = append(keys, statetest.Key(shard))
	}
	values, err := l.Rows(ctx, keys, statetest.Plenty)
	if err != nil {
		return err
	}
	for i, key := range keys {
		for _, entry := range entries {
			if entry.Shard == int(key[0]) {
				values[i] = fmt.Appendf(values[i], " %s", entry.Data)
			}
		}
		changes.Rows = append(changes.Rows, state.Row{Key: key, Expires: statetest.At(now).Unix(), Value: values[i], Purge: rand.N(100) == 0})
	}
	if err := l.Commit(ctx, &changes); err != nil {
		return err
	}
	time.Sleep(10 * time.Millisecond)
	return l.Expire(ctx, statetest.At(now))
}
