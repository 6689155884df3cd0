//go:build integration

package postgres

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"

	"github.com/spanseal/spanseal/internal/state"
	"github.com/spanseal/spanseal/internal/state/statetest"
	"github.com/spanseal/spanseal/internal/testutil/testserver"
)

var (
	// quick notices changes soon, and takes nothing from a replica that is only slow.
	quick = timing{beat: 20 * time.Millisecond, term: time.Minute, patience: time.Minute, rotation: 20 * time.Millisecond}
	// impatient is for tests that wait for a replica to be given up.
	impatient = timing{beat: 20 * time.Millisecond, term: time.Second, patience: time.Second, rotation: 20 * time.Millisecond}
)

func conform(t *testing.T, newDatabase func(*testing.T) string) {
	statetest.Run(t, func(t *testing.T) statetest.Opener {
		dsn := newDatabase(t)
		return func(keyID string) (state.Store, error) {
			return Open(t.Context(), Settings{DSN: dsn, KeyID: keyID, timing: quick})
		}
	})
}

func TestConformance(t *testing.T) {
	t.Parallel()
	// The store must not depend on the server's defaults.
	server := testserver.StartPostgres(t, "default_transaction_isolation=serializable", "bytea_output=escape")
	conform(t, func(t *testing.T) string { return server.NewDatabase(t) })
}

func TestWithPreparedStatementsAndAPublication(t *testing.T) {
	t.Parallel()
	server := testserver.StartPostgres(t)
	dsn := server.NewDatabase(t)
	// A published table refuses changes to its rows unless it has a primary key.
	testserver.SQL(t, strings.Replace(dsn, "//spanseal:", "//postgres:", 1), "CREATE PUBLICATION everything FOR ALL TABLES")
	s := open(t, Settings{DSN: dsn + "&default_query_exec_mode=cache_statement"})
	l := take(t, s)
	statetest.WriteSample(t, s, l)
	l.Close()
	statetest.CheckSample(t, s, take(t, s))
}

func TestBehindPgBouncer(t *testing.T) {
	t.Parallel()
	server := testserver.StartPostgres(t)
	through := server.BehindPgBouncer(t)
	conform(t, func(t *testing.T) string { return through(server.NewDatabase(t)) })

	t.Run("no lock or setting outlives its transaction", func(t *testing.T) {
		dsn := through(server.NewDatabase(t))
		s, err := Open(t.Context(), Settings{DSN: dsn, KeyID: statetest.KeyID})
		require.NoError(t, err)
		l, err := s.Lease(t.Context())
		require.NoError(t, err)
		statetest.WriteSample(t, s, l)
		l.Close()
		require.NoError(t, s.Close())
		for range 6 {
			require.Equal(t, "0", testserver.SQL(t, dsn, `SELECT (SELECT count(*) FROM pg_locks WHERE locktype = 'advisory')
				+ (SELECT count(*) FROM pg_settings WHERE source = 'session') + (SELECT count(*) FROM pg_prepared_statements)`))
		}
	})
}

func open(t testing.TB, settings Settings) *Store {
	t.Helper()
	settings.KeyID, settings.timing = cmp.Or(settings.KeyID, statetest.KeyID), cmp.Or(settings.timing, quick)
	s, err := Open(t.Context(), settings)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, s.Close()) })
	return s
}

func take(t testing.TB, s *Store) *lease {
	t.Helper()
	l, err := s.Lease(t.Context())
	require.NoError(t, err)
	t.Cleanup(l.Close)
	return l.(*lease)
}

// put appends an entry to the shard of the nth key.
func put(t *testing.T, s *Store, n int, data string) error {
	return s.Append(t.Context(), []state.Entry{statetest.Entry(s, n, data)})
}

func commit(t *testing.T, l *lease, changes state.Changes) {
	t.Helper()
	require.NoError(t, l.Commit(t.Context(), &changes))
}

func batchOf(body string) *state.Batch {
	return &state.Batch{Events: 1, Created: time.Now(), Body: []byte(body)}
}

// await stays on the test's goroutine, to which its leases belong.
func await(t *testing.T, what string, condition func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !condition(); time.Sleep(10 * time.Millisecond) {
		require.True(t, time.Now().Before(deadline), "waiting until %s", what)
	}
}

// share has stores lease, as their engines would, until they hold even shares of all shards.
func share(t *testing.T, stores ...*Store) []*lease {
	t.Helper()
	leases := make([]*lease, len(stores))
	await(t, "the shares are even", func() bool {
		total, even := 0, true
		for i, s := range stores {
			if leases[i] != nil {
				if err := leases[i].Expire(t.Context(), time.Unix(1, 0)); errors.Is(err, state.ErrLeaseEnded) {
					leases[i].Close()
					leases[i] = nil
				}
			}
			if leases[i] == nil {
				leases[i] = take(t, s)
			}
			held := len(leases[i].Checkpoints())
			total, even = total+held, even && held >= state.MaxShards/len(stores)
		}
		return even && total == state.MaxShards
	})
	return leases
}

func TestOpen(t *testing.T) {
	t.Parallel()
	server := testserver.StartPostgres(t, "default_transaction_isolation=repeatable read")

	t.Run("replicas start together, and the first key wins", func(t *testing.T) {
		dsn := server.NewDatabase(t)
		var replicas sync.WaitGroup
		refusals := make([]error, 8)
		for i := range refusals {
			replicas.Go(func() {
				var s *Store
				if s, refusals[i] = Open(t.Context(), Settings{DSN: dsn, KeyID: strconv.Itoa(i % 2)}); s != nil {
					assert.NoError(t, s.Close())
				}
			})
		}
		replicas.Wait()
		winner := testserver.SQL(t, dsn, "SELECT key_id FROM spanseal_state")
		for i, err := range refusals {
			if strconv.Itoa(i%2) == winner {
				require.NoError(t, err)
			} else {
				require.ErrorContains(t, err, "was written with fingerprint key")
			}
		}
	})

	t.Run("schemas hold separate states", func(t *testing.T) {
		dsn := server.NewDatabase(t)
		testserver.SQL(t, dsn, "CREATE SCHEMA one; CREATE SCHEMA two")
		for _, name := range []string{"one", "two"} {
			s := open(t, Settings{DSN: dsn + "&search_path=" + name})
			l := take(t, s)
			statetest.WriteSample(t, s, l)
			l.Close()
			statetest.CheckSample(t, s, take(t, s))
		}
	})

	for damage, cause := range map[string]string{
		"DROP TABLE spanseal_state":                   "the table spanseal_state is missing",
		"DROP TABLE spanseal_log_1":                   "the table spanseal_log_1 is missing",
		"DROP TABLE spanseal_rows_1800000010":         "the table spanseal_rows_1800000010 is missing",
		"DELETE FROM spanseal_state":                  "the row of spanseal_state is missing",
		"DELETE FROM spanseal_shards WHERE shard = 9": "rows of spanseal_shards are missing",
		"UPDATE spanseal_state SET version = 3":       "has format version 3",
	} {
		t.Run("no start after "+damage, func(t *testing.T) {
			dsn := server.NewDatabase(t)
			s := open(t, Settings{DSN: dsn})
			statetest.WriteSample(t, s, take(t, s))
			testserver.SQL(t, dsn, damage)
			_, err := Open(t.Context(), s.Settings)
			require.ErrorContains(t, err, cause)
		})
	}

	t.Run("state that is lost or replaced under a replica is not used", func(t *testing.T) {
		dsn := server.NewDatabase(t)
		s := open(t, Settings{DSN: dsn})
		l := take(t, s)
		statetest.WriteSample(t, s, l)
		testserver.SQL(t, dsn, "DROP TABLE spanseal_rows_1800000010")
		_, err := l.Rows(t.Context(), []state.Key{statetest.Key(2)}, 1)
		require.ErrorContains(t, err, restoreHint)

		testserver.SQL(t, dsn, "ALTER SEQUENCE spanseal_serial RESTART; UPDATE spanseal_shards SET done = 2")
		for range 3 {
			require.ErrorContains(t, put(t, s, 1, "it would count as done"), "the sequence spanseal_serial is behind")
		}

		l.Close()
		testserver.SQL(t, dsn, "DROP SCHEMA public CASCADE; CREATE SCHEMA public")
		require.ErrorContains(t, put(t, s, 1, "a"), restoreHint)
		open(t, Settings{DSN: dsn, KeyID: "key-2"})
		require.ErrorContains(t, put(t, s, 1, "a"), `was written with fingerprint key "key-2"`)
		require.Equal(t, "0", testserver.SQL(t, dsn, "SELECT count(*) FROM spanseal_log"))
	})

	t.Run("errors and logs name the cause and not the password", func(t *testing.T) {
		dsn := server.NewDatabase(t)
		core, logs := observer.New(zap.DebugLevel)
		refused := func(dsn, cause string) {
			_, err := Open(t.Context(), Settings{DSN: dsn, Logger: zap.New(core), timing: impatient})
			require.ErrorContains(t, err, cause)
			require.NotContains(t, fmt.Sprintf("%+v", err), server.Password)
		}
		refused(strings.Replace(dsn, "@", "x@", 1), "password authentication failed")
		refused(strings.Replace(dsn, "?", "x?", 1), "does not exist")
		refused(dsn+"&search_path=absent", "no schema has been selected")
		server.Stop(t)
		refused(dsn, "connection refused")
		require.NotEmpty(t, logs.All())
		for _, entry := range logs.All() {
			require.NotContains(t, fmt.Sprint(entry.Message, entry.ContextMap()), server.Password)
		}
		require.NotContains(t, server.Log(t), server.Password)
	})
}
