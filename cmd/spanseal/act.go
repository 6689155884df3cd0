package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"github.com/spanseal/spanseal/internal/retention"
	"github.com/spanseal/spanseal/internal/store"
	"github.com/spanseal/spanseal/internal/strip"
)

// actFlags are the flags of every command that writes an act of the ledger.
type actFlags struct {
	signer  signerFlag
	anchors anchorsFlag
}

func (f *actFlags) add(cmd *cobra.Command) {
	f.signer.add(cmd)
	f.anchors.add(cmd, required)
}

func (f *actFlags) open(ctx context.Context, location string) (*retention.Keeper, error) {
	ledger, err := openLedgerToChange(ctx, location)
	if err != nil {
		return nil, err
	}
	settings := store.Settings{Ledger: ledger.Backend}
	if settings.Anchors, err = f.anchors.open(ctx); err != nil {
		return nil, err
	} else if settings.Anchors == nil || store.Same(settings.Anchors, settings.Ledger) {
		return nil, errors.New("--anchors is empty, or is the ledger itself")
	}
	if err := checkAnchorsOf(ctx, settings.Ledger, settings.Anchors); err != nil {
		return nil, err
	}
	if settings.Signer, err = f.signer.open(); err != nil {
		return nil, err
	}
	return retention.Open(ctx, settings)
}

// checkAnchorsOf refuses a place that is not this ledger's anchors. An act would be
// anchored where no auditor looks, and a deleted hold would go unnoticed.
func checkAnchorsOf(ctx context.Context, ledger, anchors store.Backend) error {
	chains, err := store.ChainIDs(ctx, ledger)
	for i := 0; i < len(chains) && err == nil; i++ {
		var last *store.Signed
		if last, err = store.Latest(ctx, anchors, chains[i]); last != nil {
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
func openLedgerToChange(ctx context.Context, location string) (*store.Ledger, error) {
	if info, err := os.Stat(filepath.Join(location, store.FormatFile)); err == nil {
		if stat, ok := info.Sys().(*syscall.Stat_t); ok && int(stat.Uid) != os.Geteuid() {
			return nil, withHint(fmt.Errorf("%s belongs to user %d, who could not read the files that this command makes", location, stat.Uid),
				fmt.Sprintf("run it as that user: sudo -u '#%d' spanseal ...", stat.Uid))
		}
	}
	return openLedger(ctx, location)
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

// checkLasting refuses a value that must not go into an act, which nothing can erase.
func checkLasting(flag, value string) error {
	if !utf8.ValidString(value) || len(value) > strip.MaxLen {
		return fmt.Errorf("--%s must be UTF-8 text of at most %d bytes", flag, strip.MaxLen)
	}
	if _, applied := strip.New(strip.NewKey([32]byte{})).Scrub(value); applied != 0 {
		return withHint(fmt.Errorf("--%s holds an e-mail address or a secret", flag), "the ledger would keep it for good; use a case number or a pseudonym")
	}
	return nil
}

// removal is the course of a command that removes records: plan, show, ask, apply.
type removal struct {
	actFlags
	yes yesFlag
}

func (r *removal) add(cmd *cobra.Command) {
	r.actFlags.add(cmd)
	r.yes.add(cmd)
}

func (r *removal) run(cmd *cobra.Command, location string, plan func(*retention.Keeper) (*retention.Plan, error)) (*retention.Plan, error) {
	keeper, err := r.open(cmd.Context(), location)
	if err != nil {
		return nil, err
	}
	shown, err := plan(keeper)
	if errors.Is(err, store.ErrWriteLocked) {
		return nil, withHint(err, "nothing was changed; run it again once the lock has ended, or choose fewer records")
	} else if err != nil {
		return nil, err
	}
	out := newPrinter(cmd.OutOrStdout())
	if printPlan(out, shown); out.err != nil {
		return nil, out.err
	}
	final := shown
	if going := shown.Records + shown.Pending; going > 0 && !r.yes {
		if err := r.yes.confirm(cmd, "Remove "+count(going, "record")+" for good?"); err != nil {
			return nil, err
		}
		// The question may have stood for a long time.
		if final, err = plan(keeper); err != nil {
			return nil, err
		} else if !final.Same(shown) {
			return nil, withHint(errors.New("the records or the holds changed meanwhile, so nothing was removed"), "run the command again")
		}
	}
	ids, err := keeper.Apply(cmd.Context(), final)
	if err != nil {
		return nil, withHint(err, "run the command again; it takes up whatever was declared and not yet removed")
	}
	out.line("Removed %s.", count(final.Records+final.Pending, "record"))
	for _, id := range ids {
		out.line("Declared in %s.", id)
	}
	return final, out.err
}

func printPlan(out *printer, plan *retention.Plan) {
	for _, s := range plan.Samples {
		out.line("  %s  %s  %-23s %s", s.Occurred.Format(time.RFC3339), s.EventID, s.Type, strings.TrimSpace(s.Request+" "+s.Resource))
	}
	if more := plan.Records - int64(len(plan.Samples)); more > 0 {
		out.line("  ... and %d more", more)
	}
	for _, class := range slices.Sorted(maps.Keys(plan.ByClass)) {
		out.line("To remove: %s of class %q", count(plan.ByClass[class], "record"), class)
	}
	for _, part := range []struct {
		records int64
		format  string
	}{
		{plan.Pending, "To remove: %s that an interrupted run declared"},
		{plan.Amending, "To keep: %s, until the records that they amend expire"},
		{plan.Locked, "To keep: %s, locked by the storage"},
		{plan.Held, "To keep: %s under a hold, or with scope.legal_hold"},
	} {
		if part.records > 0 {
			out.line(part.format, count(part.records, "record"))
		}
	}
}
