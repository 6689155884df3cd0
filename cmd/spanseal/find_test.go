package main

import (
	"github.com/rogpeppe/go-internal/testscript"

	"github.com/spanseal/spanseal/internal/testutil/querytest"
	"github.com/spanseal/spanseal/record"
	"github.com/spanseal/spanseal/record/recordtest"
)

func init() { scriptCommands["incident"] = incident }

// incident writes ledger and anchors with the key in keys. Invoice 1 is approved
// for one account and paid to another, and later cancelled.
func incident(ts *testscript.TestScript, _ bool, _ []string) {
	violation := querytest.Amends(querytest.Violation(1), querytest.Pending(1))
	violation.Evidence.Artifacts = []record.Artifact{{Ref: "dms://invoice.txt", Digest: querytest.Digest("940.00 EUR\n")}}
	cancelled, odd := recordtest.Allowed(2), recordtest.Denied(3)
	cancelled.RequestedAction.Action, cancelled.RequestedAction.Resource = "invoice.cancel", violation.RequestedAction.Resource
	odd.RequestedAction.Action, odd.RequestedAction.Resource.ID = "=cmd|x", "a\x1b[2J\tb\n"
	events := []record.Event{querytest.Pending(1), querytest.Decided(1), violation, cancelled, odd, querytest.Pending(4), querytest.Decided(5)}
	writeLedger(ts, events)
}
