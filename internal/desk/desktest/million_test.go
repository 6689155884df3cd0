package desktest_test

import (
	"flag"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/spanseal/spanseal/internal/desk"
	"github.com/spanseal/spanseal/internal/desk/desktest"
	"github.com/spanseal/spanseal/internal/store/storetest"
	"github.com/spanseal/spanseal/record"
	"github.com/spanseal/spanseal/record/recordtest"
)

var (
	dir     = flag.String("dir", "", "write keys, a ledger and anchors to this new `folder`")
	records = flag.Int("records", 1_000_000, "how many records to write")
)

// TestWriteLedger makes a large ledger to measure commands on:
//
//	go test ./internal/desk/desktest -dir /tmp/million
func TestWriteLedger(t *testing.T) {
	if *dir == "" {
		t.Skip("-dir names no folder")
	}
	site := storetest.New(t, *dir)
	site.Now = recordtest.Start
	w := site.Start(t)
	for n, written := 0, 0; written < *records; {
		var minute []record.Event
		for end := n + 60; n < end; n++ {
			minute = append(minute, desktest.History(n)...)
		}
		minute = minute[:min(len(minute), *records-written)]
		site.Now, written = desk.Occurred(&minute[len(minute)-1]).Add(10*time.Second), written+len(minute)
		require.NoError(t, w.Append(t.Context(), minute, time.Time{}))
		require.NoError(t, w.Checkpoint(t.Context()))
	}
	require.NoError(t, w.Close(t.Context()))
}
