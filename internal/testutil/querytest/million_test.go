package querytest_test

import (
	"flag"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/spanseal/spanseal/internal/testutil/ledgertest"
	"github.com/spanseal/spanseal/internal/testutil/querytest"
	"github.com/spanseal/spanseal/record"
	"github.com/spanseal/spanseal/record/recordtest"
)

var (
	dir     = flag.String("dir", "", "write keys, a ledger and anchors to this new `folder`")
	records = flag.Int("records", 1_000_000, "how many records to write")
)

// TestWriteLedger makes a large ledger to measure commands on:
//
//	go test ./internal/testutil/querytest -timeout 0 -dir /tmp/large -records 10000000
func TestWriteLedger(t *testing.T) {
	if *dir == "" {
		t.Skip("-dir names no folder")
	}
	// The history ends before now, so that a collector can continue it.
	recordtest.Start = time.Now().Add(-time.Duration(*records) * time.Second).Truncate(time.Hour)
	actionsAtOnce := max(60, *records/20_000)
	site := ledgertest.New(t, *dir)
	site.Now = recordtest.Start
	w := site.Start(t)
	for n, written := 0, 0; written < *records; {
		var batch []record.Event
		for end := n + actionsAtOnce; n < end; n++ {
			batch = append(batch, querytest.History(n)...)
		}
		batch = batch[:min(len(batch), *records-written)]
		for i := range batch {
			recordtest.Attest(&batch[i])
		}
		site.Now, written = batch[len(batch)-1].Occurred().Add(10*time.Second), written+len(batch)
		require.NoError(t, w.Append(t.Context(), batch, time.Time{}))
		require.NoError(t, w.Checkpoint(t.Context()))
	}
	require.NoError(t, w.Close(t.Context()))
}
