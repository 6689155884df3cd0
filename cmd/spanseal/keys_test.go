package main

import (
	"context"
	"strconv"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/spanseal/spanseal/internal/blob/dir"
	"github.com/spanseal/spanseal/internal/durable"
	"github.com/spanseal/spanseal/internal/ledger/writer"
	"github.com/spanseal/spanseal/internal/signer"
	"github.com/spanseal/spanseal/internal/testutil/ledgertest"
	"github.com/spanseal/spanseal/keys"
)

func init() {
	scriptCommands["collect"] = collect
	scriptCommands["keyid"] = keyID
}

// collect stores sample events in ./ledger and ./anchors under a key file, and
// then stops or is killed: collect KEY FIRST COUNT stop|kill.
func collect(ts *testscript.TestScript, _ bool, args []string) {
	signer, err := signer.OpenKeyFile(ts.MkAbs(args[0]))
	ts.Check(err)
	first, _ := strconv.Atoi(args[1])
	n, _ := strconv.Atoi(args[2])
	ctx := context.Background()
	w, err := writer.Open(ctx, writer.Settings{
		Ledger: dir.New(durable.OS, ts.MkAbs("ledger")), Anchors: dir.New(durable.OS, ts.MkAbs("anchors")), Signer: signer,
	})
	ts.Check(err)
	ts.Check(w.Append(ctx, ledgertest.Events(first, n), time.Time{}))
	if args[3] == "stop" {
		ts.Check(w.Close(ctx))
	}
	ts.Check(w.Abandon())
}

// keyID sets a variable to the id of a registry's last key: keyid NAME REGISTRY.
func keyID(ts *testscript.TestScript, _ bool, args []string) {
	registry, err := keys.LoadRegistry(ts.MkAbs(args[1]))
	ts.Check(err)
	ts.Setenv(args[0], registry.Keys[len(registry.Keys)-1].ID)
}
