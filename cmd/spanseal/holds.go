package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/spanseal/spanseal/internal/ledger"
	"github.com/spanseal/spanseal/internal/ledger/writer"
	"github.com/spanseal/spanseal/internal/retention"
	"github.com/spanseal/spanseal/record"
)

type holdsCommand struct{ keys keysFlag }

func newHolds() *cobra.Command {
	var h holdsCommand
	cmd := &cobra.Command{
		Use:   "holds LEDGER [--keys REGISTRY]",
		Short: "List the holds in force",
		Long: `Holds lists the holds in force: those that were placed, and those that
scope.legal_hold has set, for which it reads the whole ledger.

With --keys it checks the signature of each placed hold and of each release, and
lists the holds that prune and erase obey. Without, a forged release can hide a
hold from the list.`,
		Example: "  spanseal holds data/ledger --keys data/keys/registry.json",
		Args:    cobra.ExactArgs(1),
		RunE:    h.run,
	}
	h.keys.add(cmd, optional)
	return cmd
}

func (h *holdsCommand) run(cmd *cobra.Command, args []string) error {
	l, err := openLedger(cmd.Context(), args[0])
	if err != nil {
		return err
	}
	log, err := l.AdminLog(cmd.Context())
	if err == nil {
		err = log.Update(cmd.Context())
	}
	if errors.Is(err, ledger.ErrDamaged) {
		return withHint(err, "a hold or another admin record was changed or removed, so no list would be true; 'spanseal verify' says what to do")
	} else if err != nil {
		return err
	}
	var void []*record.Event
	adminRecords, caveat := log.Events(), "Not verified: --keys checks the signatures of holds and releases."
	if cmd.Flags().Changed("keys") {
		if adminRecords, void, err = h.obeyed(cmd, log); err != nil {
			return err
		}
		caveat = "Signatures were checked. 'spanseal verify' also checks that no hold is gone."
	}
	bar := newProgress()
	scoped, err := retention.ScopeHolds(cmd.Context(), l, adminRecords, bar.reading())
	if bar.clear(); err != nil {
		return err
	}
	defer newPrinter(cmd.ErrOrStderr()).line("%s", caveat)
	return printHolds(newPrinter(cmd.OutOrStdout()), append(retention.Holds(adminRecords), scoped...), void)
}

// obeyed returns the admin records without the releases that are void, and all void ones, of which it warns.
func (h *holdsCommand) obeyed(cmd *cobra.Command, log *ledger.AdminLog) (adminRecords, void []*record.Event, _ error) {
	registry, err := h.keys.load(cmd.Context())
	if err != nil {
		return nil, nil, err
	}
	void, err = writer.Void(log, registry)
	if err != nil {
		return nil, nil, withHint(err, "--keys takes this ledger's registry, as it is since the last rotation")
	}
	adminRecords, stderr := log.Events(), newPrinter(cmd.ErrOrStderr())
	for _, adminRecord := range void {
		switch adminRecord.EventType {
		case record.EventTypeLedgerHold:
			stderr.line("warning: the hold %s is not validly signed, but is obeyed until it is released", adminRecord.EventID)
		case record.EventTypeLedgerRelease:
			stderr.line("warning: the release %s is not validly signed, and ends no hold", adminRecord.EventID)
			adminRecords = slices.DeleteFunc(adminRecords, func(e *record.Event) bool { return e == adminRecord })
		default:
		}
	}
	return adminRecords, void, nil
}

func printHolds(out *printer, holds []retention.Hold, void []*record.Event) error {
	for _, hold := range holds {
		var flags []string
		for _, term := range hold.Filter.Terms() {
			for _, value := range term.Values {
				flags = append(flags, fmt.Sprintf("--%s %q", term.Name, value))
			}
		}
		if flags == nil {
			flags = []string{"everything"}
		}
		mark := ""
		if slices.ContainsFunc(void, func(e *record.Event) bool { return e.EventID == hold.ID }) {
			mark = "NOT VALIDLY SIGNED: "
		}
		out.line("%s  %s  %s%s", hold.ID, hold.PlacedAt, mark, hold.Reason)
		out.line("  %s", strings.Join(flags, " "))
	}
	out.line("%s in force.", count(int64(len(holds)), "hold"))
	return out.err
}
