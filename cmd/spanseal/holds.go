package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/spanseal/spanseal/internal/retention"
	"github.com/spanseal/spanseal/internal/store"
	"github.com/spanseal/spanseal/record"
)

func init() { register(newHolds) }

type holdsCommand struct{ keys keysFlag }

func newHolds() *cobra.Command {
	var h holdsCommand
	cmd := &cobra.Command{
		Use:   "holds LEDGER [--keys REGISTRY]",
		Short: "List the holds in force",
		Long: `Holds lists the holds in force. With --keys it checks the signature of each hold
and release, and lists the holds that prune and erase obey. Without, a forged
release can hide a hold from the list.`,
		Example: "  spanseal holds data/ledger --keys data/keys/registry.json",
		Args:    cobra.ExactArgs(1),
		RunE:    h.run,
	}
	h.keys.add(cmd, optional)
	return cmd
}

func (h *holdsCommand) run(cmd *cobra.Command, args []string) error {
	ledger, err := openLedger(cmd.Context(), args[0])
	if err != nil {
		return err
	}
	log, err := ledger.ActLog(cmd.Context())
	if err == nil {
		err = log.Update(cmd.Context())
	}
	if err != nil {
		return err
	}
	acts, caveat := log.Events(), "Not verified: --keys checks the signatures of holds and releases."
	if cmd.Flags().Changed("keys") {
		if acts, err = h.obeyed(cmd, log); err != nil {
			return err
		}
		caveat = "Signatures were checked. 'spanseal verify' also checks that no hold is gone."
	}
	defer newPrinter(cmd.ErrOrStderr()).line("%s", caveat)
	return printHolds(newPrinter(cmd.OutOrStdout()), acts)
}

// obeyed returns the acts without the releases that are void, and warns of void ones.
func (h *holdsCommand) obeyed(cmd *cobra.Command, log *store.ActLog) ([]*record.Event, error) {
	registry, err := h.keys.load(cmd.Context())
	if err != nil {
		return nil, err
	}
	void, err := log.Void(registry)
	if err != nil {
		return nil, withHint(err, "--keys takes this ledger's registry, as it is since the last rotation")
	}
	acts, stderr := log.Events(), newPrinter(cmd.ErrOrStderr())
	for _, act := range void {
		switch act.EventType {
		case record.EventTypeLedgerHold:
			stderr.line("warning: the hold %s is not validly signed, but is obeyed until it is released", act.EventID)
		case record.EventTypeLedgerRelease:
			stderr.line("warning: the release %s is not validly signed, and ends no hold", act.EventID)
			acts = slices.DeleteFunc(acts, func(e *record.Event) bool { return e == act })
		default:
		}
	}
	return acts, nil
}

func printHolds(out *printer, acts []*record.Event) error {
	holds := retention.Holds(acts)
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
		out.line("%s  %s  %s", hold.ID, hold.PlacedAt, hold.Reason)
		out.line("  %s", strings.Join(flags, " "))
	}
	out.line("%s in force.", count(int64(len(holds)), "hold"))
	return out.err
}
