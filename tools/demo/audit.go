package main

import (
	"context"
	"fmt"
	"time"

	"github.com/spanseal/spanseal/internal/testutil/harness"
	"github.com/spanseal/spanseal/internal/testutil/office"
)

const registry = "data/keys/registry.json"

func showViolation(ctx context.Context, site *harness.Site) error {
	return show(ctx, site, 0, "spanseal", "show", "data/ledger", "--type", "violation")
}

func report(ctx context.Context, site *harness.Site) error {
	err := show(ctx, site, 0, "spanseal", "report", "data/ledger", "--keys", registry, "--anchors", "data/anchors", "-o", "report.html")
	if err == nil {
		fmt.Printf("Open %s/report.html\n", dir)
	}
	return err
}

func bundle(ctx context.Context, site *harness.Site) error {
	err := show(ctx, site, 0, "spanseal", "export", "data/ledger", "--type", "violation", "--signer", "data/keys/signing.pem", "-o", "bundle.zip")
	if err != nil {
		return err
	}
	return show(ctx, site, 0, "spanseal", "verify", "--keys", registry, "bundle.zip")
}

// console writes a longer ledger, and ends the demo by saying how to open it.
func console(ctx context.Context, site *harness.Site) error {
	const sample = dir + "/office"
	fmt.Printf("%s is a sample: three weeks of four fictional agents.\n", sample)
	if err := office.Write(ctx, sample, 21, time.Now()); err != nil {
		return err
	}
	if err := show(ctx, site, 0, "spanseal", "verify", "--keys", "office/keys/registry.json", "--anchors", "office/anchors", "office/ledger"); err != nil {
		return err
	}
	fmt.Printf(`
The commands ran in %[1]s, where their files remain. 'make run' starts the collector for your own spans.
To open the console, run this and follow the link that it prints:

  bin/spanseal serve %[2]s/ledger --keys %[2]s/keys/registry.json \
    --anchors %[2]s/anchors --signer %[2]s/keys/signing.pem --reviewer demo
`, dir, sample)
	return nil
}
