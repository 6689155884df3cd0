//go:build integration

package postgres

import (
	"math/rand/v2"
	"strconv"
	"sync"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/spanseal/spanseal/internal/state"
	"github.com/spanseal/spanseal/internal/state/statetest"
	"github.com/spanseal/spanseal/internal/testutil/testserver"
)

func TestServerCrashLosesNothingAcknowledged(t *testing.T) {
	// Left to these defaults, the server would hold commits in memory for ten seconds.
	server := testserver.StartPostgres(t, "synchronous_commit=off", "wal_writer_delay=10s")
	dsn := server.NewDatabase(t)
	s := open(t, Settings{DSN: dsn})
	require.NoError(t, put(t.Context(), s, a, "swept"))
	_, err := s.Sweep(t.Context(), due, statetest.Forward(t.Context()))
	require.NoError(t, err)
	require.NoError(t, put(t.Context(), s, b, "kept"))
	server.Stop(t)
	require.Error(t, put(t.Context(), s, b, "refused"))

	var starting sync.WaitGroup
	starting.Go(func() {
		if late, err := Open(t.Context(), Settings{DSN: dsn, KeyID: statetest.KeyID}); assert.NoError(t, err, "Open waits for the server") {
			assert.NoError(t, late.Close())
		}
	})
	server.Start(t)
	starting.Wait()
	require.Equal(t, []string{"swept", "kept"}, collect(t, s, 2))
}

func TestReplicasThatFail(t *testing.T) {
	server := testserver.StartPostgres(t)
	// pair returns two replicas of a state that holds one row.
	pair := func(t *testing.T) (failing, sound *Store) {
		settings := Settings{DSN: server.NewDatabase(t), patience: shortPatience}
		failing, sound = open(t, settings), open(t, settings)
		require.NoError(t, put(t.Context(), sound, a, "row"))
		return failing, sound
	}
	for name, fail := range map[string]func(*testing.T, *session){
		"dies":  func(t *testing.T, tx *session) { require.NoError(t, tx.conn.Conn().PgConn().Conn().Close()) },
		"hangs": func(*testing.T, *session) {},
		"hangs without reading a reply": func(t *testing.T, tx *session) {
			_, err := tx.conn.Conn().PgConn().Conn().Write([]byte("Q\x00\x00\x00\x21SELECT repeat('x', 50000000)\x00"))
			require.NoError(t, err)
		},
	} {
		t.Run(name+" in a sweep", func(t *testing.T) {
			failing, sound := pair(t)
			swept, err := failing.Sweep(t.Context(), due, func(timers []state.Timer, r state.Reader) (state.Changes, error) {
				changes, err := statetest.Forward(t.Context())(timers, r)
				fail(t, r.(*reader).tx)
				require.Equal(t, []string{"row"}, collect(t, sound, 1))
				return changes, err
			})
			require.Error(t, err, "it wakes too late to commit")
			require.False(t, swept)
			require.Empty(t, collect(t, failing, 0))
		})
	}

	t.Run("hangs with a batch", func(t *testing.T) {
		failing, sound := pair(t)
		_, err := sound.Sweep(t.Context(), due, statetest.Forward(t.Context()))
		require.NoError(t, err)
		_, err = failing.Deliver(t.Context(), func(state.Batch) error {
			require.Equal(t, []string{"row"}, collect(t, sound, 1))
			return nil
		})
		require.NoError(t, err)
	})

	t.Run("a send that outlasts its connection is not repeated", func(t *testing.T) {
		s, _ := pair(t)
		_, err := s.Sweep(t.Context(), due, statetest.Forward(t.Context()))
		require.NoError(t, err)
		_, err = s.Deliver(t.Context(), func(state.Batch) error {
			require.Equal(t, "t", testserver.SQL(t, s.settings.DSN,
				"SELECT pg_terminate_backend(pid, 10000) FROM pg_stat_activity WHERE backend_xid IS NOT NULL AND datname = current_database()"))
			return nil
		})
		require.NoError(t, err)
		require.Empty(t, collect(t, s, 0))
	})

	t.Run("a Keep that commits late is swept", func(t *testing.T) {
		s := open(t, Settings{DSN: server.NewDatabase(t)})
		early := []state.Timer{statetest.Seal(0, b)}
		batch := s.newBatch(beginSQL)
		queueRows(batch, nil, []state.Row{{Partition: b, Slot: "x", Value: []byte("late")}})
		queueTimers(batch, early)
		queueTally(batch, early)
		tx, err := s.start(t.Context(), batch)
		require.NoError(t, err)
		defer tx.end(t.Context())
		require.NoError(t, put(t.Context(), s, a, "overtaking"))
		require.Equal(t, []string{"overtaking"}, collect(t, s, 1))
		require.NoError(t, tx.commit(t.Context(), &pgx.Batch{}))
		require.Equal(t, []string{"late"}, collect(t, s, 1))
	})
}

func TestCallsOnTheSameRowsDoNotDeadlock(t *testing.T) {
	dsn := testserver.StartPostgres(t, "deadlock_timeout=20ms").NewDatabase(t)
	var users sync.WaitGroup
	s := open(t, Settings{DSN: dsn})
	for user := range 4 {
		random := rand.New(rand.NewPCG(1, uint64(user)))
		rows := func() (rows []state.Row) {
			for range 100 {
				rows = append(rows, state.Row{Partition: statetest.Partition(random.IntN(20), 1), Slot: strconv.Itoa(random.IntN(10)), Value: []byte{byte(user)}})
			}
			return rows
		}
		timers := func() []state.Timer {
			return []state.Timer{statetest.Seal(3*random.Float64(), a), statetest.Seal(3*random.Float64(), a, b)}
		}
		users.Go(func() {
			for range 50 {
				assert.NoError(t, s.Keep(t.Context(), rows(), timers()))
				_, err := s.Sweep(t.Context(), state.Due{Now: due.Now, Limit: 3}, func([]state.Timer, state.Reader) (state.Changes, error) {
					return state.Changes{Delete: rows(), Put: rows(), Timers: timers()}, nil
				})
				assert.NoError(t, err)
			}
		})
	}
	users.Wait()
	backlog, err := s.Backlog(t.Context(), due.Now)
	require.NoError(t, err)
	require.Equal(t, testserver.SQL(t, dsn, "SELECT sum(length(threads)) / 28 FROM spanseal_alarms"), strconv.Itoa(backlog.Overdue))
	require.Equal(t, "0", testserver.SQL(t, dsn, "SELECT count(*) FROM spanseal_rows WHERE value IS NULL"))
}
