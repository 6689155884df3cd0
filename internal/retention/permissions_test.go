//go:build integration

package retention_test

import (
	"os"
	"regexp"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/spanseal/spanseal/internal/blob"
	"github.com/spanseal/spanseal/internal/blob/s3"
	"github.com/spanseal/spanseal/internal/ledger"
	"github.com/spanseal/spanseal/internal/testutil/testserver"
)

// TestBucketPermissionsAreAsDocumented does each role's work with only the actions
// that the manual gives it.
func TestBucketPermissionsAreAsDocumented(t *testing.T) {
	manual, err := os.ReadFile("../../docs/operate/fleet.md")
	require.NoError(t, err)
	server, ctx := testserver.StartS3(t), t.Context()
	s := newBucketSite(t, server)
	become := func(role string) {
		rows := regexp.MustCompile(`(?s)## Permissions.*?\n\| ` + role + `.*?\n`).Find(manual)
		server.Allow(regexp.MustCompile(`s3:\w+`).FindAllString(string(rows), -1)...)
		open := func(url string) *s3.Bucket {
			location, err := s3.ParseURL(url)
			require.NoError(t, err)
			b, err := s3.Open(ctx, location, blob.LockModeCompliance)
			require.NoError(t, err)
			return b
		}
		s.Settings.Ledger, s.Settings.Anchors = open(s.Ledger), open(s.Anchors)
	}

	become("Collector")
	_, err = s.Settings.Ledger.(*s3.Bucket).CanLock(ctx)
	require.NoError(t, err)
	require.NoError(t, s.Settings.Ledger.(*s3.Bucket).Probe(ctx, true))
	events := append(actions("short", 3, 8), actions("long", 20, 2)...)
	events[9].Scope.LegalHold = new(true)
	w := s.start(events)
	s.publish(classes...)
	require.NoError(t, w.Close(ctx))

	become("Reader")
	s.valid()
	require.Len(t, s.kept(), 10)
	require.ErrorContains(t, s.Settings.Ledger.Create(ctx, "any", nil), "AccessDenied")

	become("Admin")
	id, _ := s.hold(byResource(events[0]))
	_, err = s.keeper().Release(ctx, ledger.Filter{IDs: []string{id}}, "case closed")
	require.NoError(t, err)
	s.run(s.erasing(byResource(events[0])))
	s.Now = time.Now().AddDate(2, 0, 0)
	require.EqualValues(t, 7, s.run(s.pruning).Records)
}
