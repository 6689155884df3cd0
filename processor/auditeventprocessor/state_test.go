//go:build integration

package auditeventprocessor

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/config/configopaque"
	"go.opentelemetry.io/collector/config/configoptional"
	"go.opentelemetry.io/collector/processor"

	"github.com/spanseal/spanseal/internal/testutil/spantest"
	"github.com/spanseal/spanseal/internal/testutil/testserver"
	"github.com/spanseal/spanseal/record"
)

func TestReplicasShareAState(t *testing.T) {
	dsn := testserver.StartPostgres(t).NewDatabase(t)
	config := func() *Config {
		cfg := testConfig(t)
		cfg.MaxWait = time.Hour
		cfg.State.Postgres = configoptional.Some(PostgresConfig{DSN: configopaque.String(dsn)})
		return cfg
	}
	cfg := config()
	first, firstLedger := start(t, cfg, nopSettings())
	second, secondLedger := start(t, config(), nopSettings())
	require.NoDirExists(t, cfg.State.Directory)

	const actions = 40
	replicas := []processor.Traces{first, second}
	numbered := func(i int) spantest.Action {
		return spantest.Action{Execution: "exe" + strconv.Itoa(i/3), Decision: "d" + strconv.Itoa(i)}
	}
	for i := range actions {
		sendAs(t, replicas[i%2], "", numbered(i).Request())
		sendAs(t, replicas[1-i%2], "", numbered(i).Policy("allow"))
		if i > 0 {
			sendAs(t, replicas[i/2%2], "", numbered(i).Tool())
		}
	}
	// The replica that is left finishes what the other took.
	require.NoError(t, first.Shutdown(t.Context()))
	sendAs(t, second, "", numbered(0).Tool())
	secondLedger.await(t, func() bool { return len(firstLedger.events)+len(secondLedger.events) >= actions })
	require.NoError(t, second.Shutdown(t.Context()))

	decisions := map[string]bool{}
	for _, e := range slices.Concat(firstLedger.events, secondLedger.events) {
		require.Equal(t, record.EventTypeActionCompleted, e.EventType)
		require.Len(t, e.Lineage.Steps, 3)
		require.False(t, decisions[e.Policy.DecisionID], "sealed twice")
		decisions[e.Policy.DecisionID] = true
	}
	require.Len(t, decisions, actions)

	cfg = config()
	require.NoError(t, os.WriteFile(cfg.FingerprintKeyFile, []byte(strings.Repeat("cd", 32)), 0o600))
	stranger, err := NewFactory().CreateTraces(t.Context(), nopSettings(), cfg, new(sink))
	require.NoError(t, err)
	require.ErrorContains(t, stranger.Start(t.Context(), new(sink)), "was written with fingerprint key")
	require.NoError(t, stranger.Shutdown(t.Context()))
}

func TestPostgresState(t *testing.T) {
	server := testserver.StartPostgres(t)
	through := server.BehindPgBouncer(t)
	newPooledSite := func(t *testing.T) (*site, string) {
		s, dsn := newSite(t), server.NewDatabase(t)
		s.config.State.Postgres = configoptional.Some(PostgresConfig{DSN: configopaque.String(through(dsn))})
		return s, dsn
	}
	t.Run("a restored ledger gets what it lacks", func(t *testing.T) {
		s, _ := newPooledSite(t)
		testRestoredLedger(t, s)
	})
	t.Run("an erasure reaches the tables' files", func(t *testing.T) {
		s, _ := newPooledSite(t)
		tables := filepath.Join(testserver.SQL(t, server.AdminDSN(), "SHOW data_directory"), "base")
		testErasure(t, s, func(text string) []string {
			testserver.SQL(t, server.AdminDSN(), "CHECKPOINT")
			return filesWith(t, tables, text)
		})
	})
	t.Run("a missing piece stops the start", func(t *testing.T) {
		s, dsn := newPooledSite(t)
		s.start()
		s.stop()
		testserver.SQL(t, dsn, "DROP TABLE spanseal_log")
		require.ErrorContains(t, s.tryStart(), "is missing; restore the whole database")
	})
}
