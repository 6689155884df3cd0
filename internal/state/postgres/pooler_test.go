//go:build integration

package postgres

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/spanseal/spanseal/internal/state"
	"github.com/spanseal/spanseal/internal/state/statetest"
	"github.com/spanseal/spanseal/internal/testutil/testserver"
)

func TestBehindPgBouncer(t *testing.T) {
	server := testserver.StartPostgres(t)
	through := server.BehindPgBouncer(t)
	statetest.Run(t, func(t *testing.T) statetest.Opener {
		dsn := through(server.NewDatabase(t))
		return func(keyID string) (state.Store, error) { return Open(t.Context(), Settings{DSN: dsn, KeyID: keyID}) }
	})

	t.Run("no lock or setting outlives its transaction", func(t *testing.T) {
		dsn := through(server.NewDatabase(t))
		s := open(t, Settings{DSN: dsn})
		require.NoError(t, put(t.Context(), s, a, "one"))
		require.Equal(t, []string{"one"}, collect(t, s, 1))
		require.NoError(t, s.Scrub(t.Context()))
		for range 6 {
			require.Equal(t, "0", testserver.SQL(t, dsn, `SELECT (SELECT count(*) FROM pg_locks WHERE locktype = 'advisory')
				+ (SELECT count(*) FROM pg_settings WHERE source = 'session') + (SELECT count(*) FROM pg_prepared_statements)`))
		}
	})
}
