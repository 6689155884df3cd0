//go:build integration

package auditeventprocessor

import (
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/config/configopaque"
	"go.opentelemetry.io/collector/config/configoptional"
	"go.opentelemetry.io/collector/processor"

	"github.com/spanseal/spanseal/internal/spantest"
	"github.com/spanseal/spanseal/internal/testserver"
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
