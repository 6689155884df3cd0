package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/spanseal/spanseal/internal/ledger"
	"github.com/spanseal/spanseal/internal/retention"
)

// holdAction places or releases a hold.
type holdAction func(cmd *cobra.Command, keeper *retention.Keeper, filter ledger.Filter, reason string) error

// withHoldFlags gives a command the flags of hold and release, and has it run action.
func withHoldFlags(cmd *cobra.Command, action holdAction) *cobra.Command {
	var flags adminFlags
	var filters filterFlags
	var why reasonFlag
	filters.add(cmd)
	why.add(cmd)
	flags.add(cmd)
	cmd.Args = cobra.ExactArgs(1)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		filter, err := filters.filter()
		if err != nil {
			return err
		}
		reason, err := why.get()
		if err != nil {
			return err
		}
		keeper, err := flags.open(cmd.Context(), args[0])
		if err != nil {
			return err
		}
		defer flags.bar.clear()
		return action(cmd, keeper, filter, reason)
	}
	return cmd
}

func newHold() *cobra.Command {
	return withHoldFlags(&cobra.Command{
		Use:   "hold LEDGER [FILTERS] --reason TEXT --signer KEY --anchors DIR",
		Short: "Keep records from being pruned or erased",
		Long: `Hold places a legal hold on the records that meet the filters, now or later, and
on the other records of their actions. Without a filter it holds everything.`,
		Example: `  spanseal hold data/ledger --resource inv_2027_00412 --reason "case 2027-031" \
    --signer data/keys/signing.pem --anchors data/anchors`,
	}, placeHold)
}

func placeHold(cmd *cobra.Command, keeper *retention.Keeper, filter ledger.Filter, reason string) error {
	for _, term := range filter.Terms() {
		for _, value := range term.Values {
			if err := checkLasting(term.Name, value); err != nil {
				return err
			}
		}
	}
	id, covered, err := keeper.Hold(cmd.Context(), filter, reason)
	if err != nil {
		return withHint(err, "'spanseal holds' shows whether the hold was placed; placing it twice does no harm")
	}
	out := newPrinter(cmd.OutOrStdout())
	out.line("Placed hold %s. It covers %s now, and any later ones that match.", id, count(covered, "record"))
	if covered == 0 {
		newPrinter(cmd.ErrOrStderr()).line("warning: no record matches yet; check the filters with 'spanseal find'")
	}
	return out.err
}

func newRelease() *cobra.Command {
	cmd := withHoldFlags(&cobra.Command{
		Use:   "release LEDGER [FILTERS] --reason TEXT --signer KEY --anchors DIR",
		Short: "End a hold",
		Long: `Release ends the holds that were placed with exactly these filters, or whose own
id is given as --id. Other holds on the same records stay in force.

A hold that scope.legal_hold has set is released by the --id that 'spanseal holds'
shows. With --scope-holds, all those end whose actions the filters choose.`,
		Example: `  spanseal release data/ledger --resource inv_2027_00412 --reason "case 2027-031 closed" \
    --signer data/keys/signing.pem --anchors data/anchors`,
	}, releaseHold)
	cmd.Flags().Bool("scope-holds", false, "end the scope.legal_hold of every action that the filters choose, and no other hold")
	return cmd
}

func releaseHold(cmd *cobra.Command, keeper *retention.Keeper, filter ledger.Filter, reason string) error {
	release := keeper.Release
	if scoped, _ := cmd.Flags().GetBool("scope-holds"); scoped {
		release = keeper.ReleaseScopeHolds
	}
	released, err := release(cmd.Context(), filter, reason)
	if errors.Is(err, retention.ErrNoSuchHold) {
		return withHint(err, "'spanseal holds' lists them, and --id takes the id of one; to release part of one, first place a hold on the rest")
	} else if err != nil {
		return err
	}
	out := newPrinter(cmd.OutOrStdout())
	for _, hold := range released {
		out.line("Released hold %s (%s).", hold.ID, hold.Reason)
	}
	return out.err
}
