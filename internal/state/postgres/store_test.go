//go:build integration

package postgres

import (
	"context"
	"fmt"
	"os"
	"slices"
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

func TestConformance(t *testing.T) {
	// The store must not depend on the server's defaults.
	server := testserver.StartPostgres(t, "default_transaction_isolation=serializable", "bytea_output=escape")
	statetest.Run(t, func(t *testing.T) statetest.Opener {
		dsn := server.NewDatabase(t)
		return func(keyID string) (state.Store, error) { return Open(t.Context(), Settings{DSN: dsn, KeyID: keyID}) }
	})
}

// shortPatience is for tests that wait for it to run out.
const shortPatience = 500 * time.Millisecond

var (
	a, b = statetest.Partition(1, 1), statetest.Partition(2, 1)
	due  = statetest.Due(100)
)

func open(t testing.TB, settings Settings) *Store {
	t.Helper()
	settings.KeyID = statetest.KeyID
	s, err := Open(t.Context(), settings)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, s.Close()) })
	return s
}

// put keeps a row that statetest.Forward turns into a batch.
func put(ctx context.Context, s *Store, partition state.Partition, value string) error {
	return s.Keep(ctx, []state.Row{{Partition: partition, Slot: value, Value: []byte(value)}}, []state.Timer{statetest.Seal(1, partition)})
}

// collect sweeps and delivers, through any errors, until it has n batches and nothing is left.
func collect(t *testing.T, s *Store, n int) (bodies []string) {
	t.Helper()
	ctx := t.Context()
	require.EventuallyWithT(t, func(c *assert.CollectT) {
		_, err := s.Sweep(ctx, due, statetest.Forward(ctx))
		for found := true; found && err == nil; {
			found, err = s.Deliver(ctx, func(p state.Batch) error {
				bodies = append(bodies, string(p.Body))
				return nil
			})
		}
		require.NoError(c, err)
		require.GreaterOrEqual(c, len(bodies), n)
		backlog, err := s.Backlog(ctx, due.Now)
		require.NoError(c, err)
		require.Zero(c, backlog)
	}, time.Minute, 10*time.Millisecond)
	return bodies
}

func TestOpen(t *testing.T) {
	server := testserver.StartPostgres(t, "default_transaction_isolation=repeatable read")
	version2 := append(slices.Clone(migrations), "ALTER TABLE spanseal_outbox ADD note text;")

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

	t.Run("a migration keeps the data, happens once, and shuts out older releases", func(t *testing.T) {
		dsn := server.NewDatabase(t)
		old := open(t, Settings{DSN: dsn})
		statetest.WriteSample(t, old)
		_, err := Open(t.Context(), Settings{DSN: dsn, KeyID: statetest.KeyID, migrations: append(slices.Clone(version2), "SELECT 1/0;")})
		require.ErrorContains(t, err, "migrating from format version 1 to 3")

		var replicas sync.WaitGroup
		for range 4 {
			replicas.Go(func() {
				if s, err := Open(t.Context(), Settings{DSN: dsn, KeyID: statetest.KeyID, migrations: version2}); assert.NoError(t, err) {
					assert.NoError(t, s.Close())
				}
			})
		}
		replicas.Wait()
		require.ErrorContains(t, put(t.Context(), old, a, "late"), "has format version 2, and this build reads version 1")
		_, err = Open(t.Context(), Settings{DSN: dsn, KeyID: statetest.KeyID})
		require.ErrorContains(t, err, "has format version 2")
		statetest.CheckSample(t, open(t, Settings{DSN: dsn, migrations: version2}))
	})

	t.Run("the sample of version 1 is read", func(t *testing.T) {
		dsn := server.NewDatabase(t)
		dump, err := os.ReadFile("testdata/version1.sql")
		require.NoError(t, err)
		testserver.SQL(t, dsn, string(dump))
		statetest.CheckSample(t, open(t, Settings{DSN: dsn}))
	})

	t.Run("schemas hold separate states", func(t *testing.T) {
		dsn := server.NewDatabase(t)
		testserver.SQL(t, dsn, "CREATE SCHEMA one; CREATE SCHEMA two")
		one, two := open(t, Settings{DSN: dsn + "&search_path=one"}), open(t, Settings{DSN: dsn + "&search_path=two"})
		require.NoError(t, put(t.Context(), one, a, "1"))
		require.NoError(t, put(t.Context(), two, a, "2"))
		_, err := one.Sweep(t.Context(), due, func([]state.Timer, state.Reader) (state.Changes, error) {
			require.Equal(t, []string{"2"}, collect(t, two, 1))
			return state.Changes{}, nil
		})
		require.NoError(t, err)
	})

	t.Run("state that is lost or replaced under a replica is not written to", func(t *testing.T) {
		dsn := server.NewDatabase(t)
		s := open(t, Settings{DSN: dsn})
		testserver.SQL(t, dsn, "DROP SCHEMA public CASCADE; CREATE SCHEMA public")
		require.ErrorContains(t, put(t.Context(), s, a, "1"), restoreHint)
		other, err := Open(t.Context(), Settings{DSN: dsn, KeyID: "key-2"})
		require.NoError(t, err)
		require.NoError(t, other.Close())
		require.ErrorContains(t, put(t.Context(), s, a, "1"), `was written with fingerprint key "key-2"`)
		require.Equal(t, "0", testserver.SQL(t, dsn, "SELECT count(*) FROM spanseal_rows"))
	})

	t.Run("errors and logs name the cause and not the password", func(t *testing.T) {
		dsn := server.NewDatabase(t)
		core, logs := observer.New(zap.DebugLevel)
		refused := func(dsn, cause string) {
			_, err := Open(t.Context(), Settings{DSN: dsn, Logger: zap.New(core), patience: shortPatience})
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
