//go:build integration

package retention_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/spanseal/spanseal/internal/blob"
	"github.com/spanseal/spanseal/internal/blob/s3"
	"github.com/spanseal/spanseal/internal/ledger"
	"github.com/spanseal/spanseal/internal/retention"
	"github.com/spanseal/spanseal/internal/testutil/ledgertest"
	"github.com/spanseal/spanseal/internal/testutil/testserver"
	"github.com/spanseal/spanseal/record"
)

func TestBucketLocksActsNoLessThanItsDefault(t *testing.T) {
	server := testserver.StartS3(t)
	classes := []record.RetentionClass{{Name: "long", Duration: "forever", Purpose: "archive"}, {Name: "short", Duration: "30d", Purpose: "support"}}
	for _, test := range []struct {
		name                    string
		defaultDays, wantDays   int32
		configured, defaultMode blob.LockMode
	}{
		{"a longer default", 3650, 3650, blob.LockModeGovernance, blob.LockModeCompliance},
		{"a shorter default", 1, 30, blob.LockModeCompliance, blob.LockModeGovernance},
	} {
		t.Run(test.name, func(t *testing.T) {
			name := server.NewBucket(true)
			server.SetDefaultRetention(name, string(test.defaultMode), test.defaultDays)
			plain := site{ledgertest.NewInBucket(t, name, test.configured), t}
			s := bucketSite{plain, plain.Settings.Ledger.(*s3.Bucket)}
			s.Now, s.Settings.Classes = time.Now(), []string{"long", "short"}
			retention.Protect(&s.Settings, classes)
			events := actions("short", 3, 1)
			s.start(events)
			s.publish(classes...)
			// A command knows neither the mode nor the classes.
			var err error
			s.Settings.RetainUntil = nil
			s.Settings.Ledger, err = ledger.Locate(t.Context(), s.Ledger)
			require.NoError(t, err)
			s.Settings.Anchors, err = ledger.Locate(t.Context(), s.Anchors)
			require.NoError(t, err)
			s.hold(byResource(events[0]))

			for _, place := range []blob.Store{s.Settings.Ledger, s.Settings.Anchors} {
				s.bucket = place.(*s3.Bucket)
				checked := map[string]int{}
				for _, v := range s.versions() {
					class, _, _ := strings.Cut(v.Name, "-")
					days, ok := map[string]int32{"ledger": test.wantDays, "short": 30}[class]
					if !ok || strings.Contains(v.Name, "/index/") {
						continue
					}
					checked[class]++
					lock := s.lockOf(v)
					assert.WithinDuration(t, s.Now.AddDate(0, 0, int(days)), lock.Until, 2*time.Hour, v.Name)
					assert.True(t, class == "short" || lock.Mode == blob.LockModeCompliance, v.Name)
				}
				assert.GreaterOrEqual(t, checked["ledger"], 3)
				assert.Positive(t, checked["short"])
			}
		})
	}
}
