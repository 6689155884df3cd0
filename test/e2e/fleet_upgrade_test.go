//go:build integration

package e2e

import (
	"context"
	"encoding/hex"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/spanseal/spanseal/internal/testutil/harness"
	"github.com/spanseal/spanseal/internal/testutil/load"
	"github.com/spanseal/spanseal/internal/testutil/testserver"
)

// sampleKey is the fingerprint key under which testdata/fleet-state-1.sql was written.
var sampleKey = strings.Repeat("ab", 32)

func TestFleetGoesOnFromFormat1(t *testing.T) {
	f := newFleet(t, "{settle: 200ms, max_wait: 10m, defaults: {scope.organization_ref: org_example}}")
	write(t, f.auditor.Dir, filepath.Join("data", "keys", "fingerprint.key"), sampleKey)
	testserver.SQL(t, f.dsn, read(t, "testdata", "fleet-state-1.sql"))
	before := f.postgres.Dump(t, f.dsn)

	// This lock stops the upgrade at its last statement, where it is killed.
	conn, err := pgx.Connect(t.Context(), f.dsn)
	require.NoError(t, err)
	_, err = conn.Exec(t.Context(), "BEGIN; LOCK spanseal_tally IN ACCESS SHARE MODE")
	require.NoError(t, err)
	first, second := newSite(t), newSite(t)
	ctx, kill := context.WithCancel(t.Context())
	killed := make(chan error)
	go func() { _, err := first.Start(ctx, f.overrides...); killed <- err }()
	f.awaitSQL("1", "SELECT count(*) FROM pg_locks WHERE relation = 'spanseal_tally'::regclass AND NOT granted")
	kill()
	require.Error(t, <-killed)
	require.NoError(t, conn.Close(t.Context()))
	f.awaitSQL("0", "SELECT count(*) FROM pg_stat_activity WHERE application_name = 'spanseal state'")
	require.Equal(t, before, f.postgres.Dump(t, f.dsn))

	replicas := []*harness.Process{start(t, first, f.overrides...), start(t, second, f.overrides...)}
	found := f.awaitUsual(20, patience)
	assert.Equal(t, 24, found.records-found.repeats)
	assert.Zero(t, found.amendments)

	// A late span amends the record that the older release made.
	require.NoError(t, atRandom(first, second).Deliver(t.Context(), load.NewRequest(numbered(3).Outcome())))
	require.EventuallyWithT(t, func(c *assert.CollectT) {
		found, err := f.tally(t.Context())
		require.NoError(c, err)
		require.Equal(c, 1, found.amendments)
		require.Len(c, found.latest[numbered(3).Decision], 1)
	}, patience, tick)

	// An erasure reaches what both replicas hold, while they run.
	holds := func(text string) bool {
		return strings.Contains(f.postgres.Dump(t, f.dsn), hex.EncodeToString([]byte(text)))
	}
	require.True(t, holds("usr_4821"))
	run(t, f.auditor.Command(t.Context(), "spanseal", "erase", f.ledger, "--actor", "usr_4821", "--reason", "request 1", "--yes",
		"--signer", "data/keys/signing.pem", "--anchors", f.anchors))
	f.awaitSQL("0", "SELECT count(*) FROM spanseal_log")
	require.Eventually(t, func() bool { return !holds("usr_4821") }, patience, time.Second)

	for _, replica := range replicas {
		require.NoError(t, replica.Stop())
	}
	f.verify()
}
