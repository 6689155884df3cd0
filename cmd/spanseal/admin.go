package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/spanseal/spanseal/internal/blob"
	"github.com/spanseal/spanseal/internal/durable"
	"github.com/spanseal/spanseal/internal/ledger"
	"github.com/spanseal/spanseal/internal/ledger/writer"
	"github.com/spanseal/spanseal/internal/query"
	"github.com/spanseal/spanseal/internal/retention"
)

// adminFlags are the flags of every command that writes an admin record.
type adminFlags struct {
	signer  signerFlag
	anchors anchorsFlag
	// bar shows the work of the Keeper from open. A pass that fails leaves its line, for the command to clear.
	bar progress
}

func (f *adminFlags) add(cmd *cobra.Command) {
	f.signer.add(cmd)
	f.anchors.add(cmd, required)
}

func (f *adminFlags) open(ctx context.Context, location string) (*retention.Keeper, error) {
	settings, err := f.settings(ctx, location)
	if err != nil {
		return nil, err
	}
	f.bar = newProgress()
	keeper, err := retention.Open(ctx, settings, f.bar.finder)
	if err == nil {
		keeper.Reading, keeper.Removing = f.bar.reading(), f.bar.removing
	}
	return keeper, err
}

func (f *adminFlags) settings(ctx context.Context, location string) (settings writer.Settings, err error) {
	if settings.Ledger, err = openLedgerToChange(ctx, location); err != nil {
		return settings, err
	}
	if settings.Anchors, err = f.anchors.open(ctx); err != nil {
		return settings, err
	} else if settings.Anchors == nil || blob.Same(settings.Anchors, settings.Ledger) {
		return settings, errors.New("--anchors is empty, or is the ledger itself")
	}
	if err := checkAnchorsOf(ctx, settings.Ledger, settings.Anchors); err != nil {
		return settings, err
	}
	settings.Signer, err = f.signer.open()
	return settings, err
}

// checkAnchorsOf refuses a place that is not this ledger's anchors. An admin record would be
// anchored where no auditor looks, and a deleted hold would go unnoticed.
func checkAnchorsOf(ctx context.Context, l, anchors blob.Store) error {
	chains, err := ledger.ChainIDs(ctx, l)
	for i := 0; i < len(chains) && err == nil; i++ {
		var last *ledger.Signed
		if last, err = ledger.Latest(ctx, anchors, chains[i]); last != nil {
			return nil
		}
	}
	if err != nil {
		return fmt.Errorf("read anchors: %w", err)
	}
	return withHint(fmt.Errorf("%s holds no anchor of this ledger", anchors),
		"name the exporter's anchors; if it has none, configure them and start the collector once")
}

// openLedgerToChange refuses another user's ledger: the files that a command
// makes are private, and would lock the collector out.
func openLedgerToChange(ctx context.Context, location string) (blob.Store, error) {
	if info, err := os.Stat(filepath.Join(location, ledger.FormatFile)); err == nil {
		if owner := durable.Stat(info); owner.Known && owner.User != os.Geteuid() {
			return nil, withHint(fmt.Errorf("%s belongs to user %d, who could not read the files that this command makes", location, owner.User),
				fmt.Sprintf("run it as that user: sudo -u '#%d' spanseal ...", owner.User))
		}
	}
	if _, err := openLedger(ctx, location); err != nil {
		return nil, err
	}
	return ledger.Locate(ctx, location)
}

// reasonFlag is --reason.
type reasonFlag struct{ text string }

func (f *reasonFlag) add(cmd *cobra.Command) {
	addFlag(cmd, &f.text, "reason", "`TEXT` that says why, such as a case number; it is kept for good", required)
}

func (f *reasonFlag) get() (string, error) {
	reason := strings.TrimSpace(f.text)
	if reason == "" {
		return "", errors.New("--reason is empty")
	}
	return reason, checkLasting("reason", reason)
}

// checkLasting refuses a flag's value that must not go into an admin record.
func checkLasting(flag, value string) error {
	if err := query.CheckLasting(value); err != nil {
		return withHint(fmt.Errorf("--%s %w", flag, err), "the ledger would keep it for good; use a case number or a pseudonym")
	}
	return nil
}
