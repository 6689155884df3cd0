package main

import (
	"context"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/stretchr/testify/assert"

	"github.com/spanseal/spanseal/internal/blob/dir"
	"github.com/spanseal/spanseal/internal/durable"
	"github.com/spanseal/spanseal/internal/ledger/writer"
	"github.com/spanseal/spanseal/internal/query"
	"github.com/spanseal/spanseal/internal/retention"
	"github.com/spanseal/spanseal/internal/signer"
	"github.com/spanseal/spanseal/internal/testutil/ledgertest"
	"github.com/spanseal/spanseal/record"
)

func init() { scriptCommands["agedledger"], scriptCommands["dutyledger"] = agedLedger, dutyLedger }

// agedLedger writes, under keys/signing.pem, ten actions of a year ago. The
// first four are of a class that is kept for 30 days.
func agedLedger(ts *testscript.TestScript, _ bool, _ []string) {
	then := time.Now().AddDate(-1, 0, 0)
	events := ledgertest.Events(0, 10)
	for i := range events[:4] {
		events[i].Scope.RetentionClass, events[i].OccurredAt = "support", record.Time(then)
	}
	writeClassedLedger(ts, then, events, record.RetentionClass{Name: "support", Duration: "30d", Purpose: "answering complaints"})
}

// dutyLedger writes six actions of 100 days ago. Of these, 1 is approved by
// usr_reviewer, 3 has a mandatory class, and 4 and 5 have scope.legal_hold.
func dutyLedger(ts *testscript.TestScript, _ bool, _ []string) {
	then := time.Now().UTC().AddDate(0, 0, -100)
	events := ledgertest.Events(0, 6)
	for i, class := range []string{"support", "support", "other", "payments", "support", "support"} {
		events[i].Scope.RetentionClass, events[i].OccurredAt = class, record.Time(then)
	}
	events[1].Approval.Reviewer.ID = "usr_reviewer"
	events[4].Scope.LegalHold, events[5].Scope.LegalHold = new(true), new(true)
	writeClassedLedger(ts, then, events,
		record.RetentionClass{Name: "payments", Duration: "10y", Purpose: "bookkeeping", Mandatory: new(true)},
		record.RetentionClass{Name: "support", Duration: "130d", Purpose: "answering complaints"})
}

func writeClassedLedger(ts *testscript.TestScript, at time.Time, events []record.Event, classes ...record.RetentionClass) {
	ctx := context.Background()
	signer, err := signer.OpenKeyFile(ts.MkAbs("keys/signing.pem"))
	ts.Check(err)
	settings := writer.Settings{
		Ledger: dir.New(durable.OS, ts.MkAbs("ledger")), Anchors: dir.New(durable.OS, ts.MkAbs("anchors")),
		Signer: signer, Classes: []string{"support"}, Now: func() time.Time { return at }, SegmentBytes: 12 << 10,
	}
	w, err := writer.Open(ctx, settings)
	ts.Check(err)
	ts.Check(w.Append(ctx, events, time.Time{}))
	ts.Check(w.Close(ctx))
	keeper, err := retention.Open(ctx, settings, query.Finder)
	ts.Check(err)
	ts.Check(keeper.Publish(ctx, classes))
}

func TestTimeLeft(t *testing.T) {
	now := time.Date(2027, 3, 1, 12, 0, 0, 0, time.UTC)
	for want, end := range map[string]time.Time{
		"1 hour":             now.Add(time.Minute),
		"30 days":            now.AddDate(0, 0, 30).Add(-time.Minute),
		"10 years":           now.AddDate(10, 0, 0).Add(-time.Minute),
		"1 year and 1 day":   now.AddDate(1, 0, 1),
		"9 years and 9 days": now.AddDate(9, 0, 9),
		"1000 years":         now.AddDate(1000, 0, 0),
	} {
		assert.Equal(t, want, timeLeft(now, end))
	}
}
