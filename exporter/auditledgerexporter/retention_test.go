package auditledgerexporter

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/spanseal/spanseal/internal/testutil/ledgertest"
	"github.com/spanseal/spanseal/record"
)

func TestPrunesOnlyIfAsked(t *testing.T) {
	for interval, removed := range map[time.Duration]int{0: 0, 2 * time.Minute: 2} {
		synctest.Test(t, func(t *testing.T) {
			r := newRig(t)
			r.config.Retention = RetentionConfig{PruneInterval: interval, Classes: map[string]ClassConfig{"brief": {Duration: "150s", Purpose: "a test"}}}
			require.NoError(t, r.config.Validate())
			traces, events := r.start(t), ledgertest.Events(0, 4)
			for _, i := range []int{0, 1, 3} {
				events[i].Scope.RetentionClass, events[i].OccurredAt = "brief", record.Time(time.Now())
			}
			require.NoError(t, send(t, traces, events[:3]))
			time.Sleep(3 * time.Minute)
			assert.Empty(t, r.requireValid(t, 3+1).Omissions, "with the record of the classes")

			time.Sleep(90 * time.Second)
			require.NoError(t, send(t, traces, events[3:]))
			require.NoError(t, traces.Shutdown(t.Context()))
			assert.Len(t, r.requireValid(t, 4+1-removed/2).Omissions, removed/2)
			assert.Empty(t, r.reported(), "a rewritten segment is no failure")
		})
	}
}
