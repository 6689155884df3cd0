package main

import (
	"context"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/spanseal/spanseal/internal/durable"
	"github.com/spanseal/spanseal/internal/retention"
	"github.com/spanseal/spanseal/internal/seal"
	"github.com/spanseal/spanseal/internal/store"
	"github.com/spanseal/spanseal/internal/store/storetest"
	"github.com/spanseal/spanseal/record"
)

func init() { scriptCommands["agedledger"] = agedLedger }

// agedLedger writes, under keys/signing.pem, ten actions of a year ago. The
// first four are of a class that is kept for 30 days.
func agedLedger(ts *testscript.TestScript, _ bool, _ []string) {
	ctx, then := context.Background(), time.Now().AddDate(-1, 0, 0)
	signer, err := seal.OpenKeyFile(ts.MkAbs("keys/signing.pem"))
	ts.Check(err)
	settings := store.Settings{
		Ledger: store.NewDir(durable.OS, ts.MkAbs("ledger")), Anchors: store.NewDir(durable.OS, ts.MkAbs("anchors")),
		Signer: signer, Classes: []string{"support"}, Now: func() time.Time { return then }, SegmentBytes: 12 << 10,
	}
	events := storetest.Events(0, 10)
	for i := range events[:4] {
		events[i].Scope.RetentionClass, events[i].OccurredAt = "support", record.Time(then)
	}
	w, err := store.OpenWriter(ctx, settings)
	ts.Check(err)
	ts.Check(w.Append(ctx, events, time.Time{}))
	ts.Check(w.Close(ctx))
	keeper, err := retention.Open(ctx, settings)
	ts.Check(err)
	ts.Check(keeper.Publish(ctx, []record.RetentionClass{{Name: "support", Duration: "30d", Purpose: "answering complaints"}}))
}
