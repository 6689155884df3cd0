package main

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/spanseal/spanseal/internal/blob/dir"
	"github.com/spanseal/spanseal/internal/durable"
	"github.com/spanseal/spanseal/internal/ledger/writer"
	"github.com/spanseal/spanseal/internal/redact"
	"github.com/spanseal/spanseal/internal/signer"
	"github.com/spanseal/spanseal/internal/testutil/querytest"
	"github.com/spanseal/spanseal/record"
	"github.com/spanseal/spanseal/record/recordtest"
)

func init() {
	scriptCommands["edit"], scriptCommands["rehash"], scriptCommands["orders"] = edit, rehash, orders
	// digest VARIABLE FILE
	scriptCommands["digest"] = func(ts *testscript.TestScript, _ bool, args []string) {
		ts.Setenv(args[0], querytest.Digest(ts.ReadFile(args[1])))
	}
}

func editSegments(ts *testscript.TestScript, ledger string, change func([]byte) []byte) {
	segments, err := filepath.Glob(filepath.Join(ts.MkAbs(ledger), "*", "*.jsonl"))
	ts.Check(err)
	changed := false
	for _, name := range segments {
		before := []byte(ts.ReadFile(name))
		after := change(before)
		changed = changed || !bytes.Equal(before, after)
		ts.Check(os.WriteFile(name, after, 0o600))
	}
	if !changed {
		ts.Fatalf("nothing to change in %s", ledger)
	}
}

// edit changes the first place in each segment: edit LEDGER OLD NEW.
func edit(ts *testscript.TestScript, _ bool, args []string) {
	editSegments(ts, args[0], func(text []byte) []byte { return bytes.Replace(text, []byte(args[1]), []byte(args[2]), 1) })
}

// rehash gives changed records their new hashes, which takes no key: rehash LEDGER.
func rehash(ts *testscript.TestScript, _ bool, args []string) {
	editSegments(ts, args[0], func(text []byte) (all []byte) {
		for line := range bytes.Lines(text) {
			r, signed, err := record.Parse(line)
			ts.Check(err)
			all = append(all, bytes.Replace(line, []byte(r.Integrity.RecordHash), []byte(signed.String()), 1)...)
		}
		return all
	})
}

// orders writes two actions as a collector would. The ids of the first pass for card numbers.
func orders(ts *testscript.TestScript, _ bool, _ []string) {
	key, err := redact.LoadKey(ts.MkAbs("keys/fingerprint.key"))
	ts.Check(err)
	stored := func(value string) string {
		text, _ := redact.New(key).Text(value)
		return text
	}
	events := []record.Event{recordtest.Allowed(1), recordtest.Allowed(2)}
	for i, ids := range [][3]string{{"4000000000000002", "4111111111111111", "5555555555554444"}, {"ann@example.org", "4111111111111112", "5555555555554445"}} {
		e := &events[i]
		e.Actors.Requester.ID, e.RequestedAction.Resource.ID = stored(ids[0]), stored(ids[1])
		e.ToolCalls[0].DownstreamEffects[0].ReceiptRef, e.Privacy.Fingerprint.KeyID = stored(ids[2]), key.ID()
	}
	writeLedger(ts, events)
}

// writeLedger writes ledger and anchors with the key in keys.
func writeLedger(ts *testscript.TestScript, events []record.Event) {
	signer, err := signer.OpenKeyFile(ts.MkAbs("keys/signing.pem"))
	ts.Check(err)
	ctx := context.Background()
	w, err := writer.Open(ctx, writer.Settings{
		Ledger: dir.New(durable.OS, ts.MkAbs("ledger")), Anchors: dir.New(durable.OS, ts.MkAbs("anchors")), Signer: signer,
	})
	ts.Check(err)
	ts.Check(w.Append(ctx, events, time.Time{}))
	ts.Check(w.Close(ctx))
}
