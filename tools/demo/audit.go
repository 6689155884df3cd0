package main

import (
	"context"
	"fmt"

	"github.com/spanseal/spanseal/internal/testutil/harness"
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
