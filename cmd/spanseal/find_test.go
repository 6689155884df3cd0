package main

import (
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/stretchr/testify/require"

	"github.com/spanseal/spanseal/internal/ledger"
	"github.com/spanseal/spanseal/internal/query"
	"github.com/spanseal/spanseal/internal/testutil/ledgertest"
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

func TestRowsNeedNoMoreThanAListReads(t *testing.T) {
	var events []record.Event
	for _, n := range []int{0, 1, 2, 9, 300, 500, 700, 900} {
		events = append(events, querytest.History(n)...)
	}
	for i := range events {
		if i%2 == 0 {
			recordtest.Attest(&events[i])
		}
	}
	site := ledgertest.New(t, t.TempDir())
	site.Write(t, events...)
	for _, location := range []string{site.Ledger, "../../testdata/golden/ledger"} {
		for _, appendRow := range []func([]byte, *ledger.Entry) []byte{recordLayout.table, recordLayout.csv} {
			reader := querytest.Open(t, location)
			var listed, whole []byte
			for row, err := range reader.List(t.Context(), ledger.Filter{}, true, query.View{Append: appendRow}) {
				require.NoError(t, err)
				listed = append(listed, row...)
			}
			for entry, err := range reader.All(t.Context(), ledger.Filter{}) {
				require.NoError(t, err)
				whole = appendRow(whole, &entry)
			}
			require.NotEmpty(t, whole)
			require.Equal(t, string(whole), string(listed))
		}
	}
}
