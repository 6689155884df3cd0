package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/spanseal/spanseal/internal/retention"
)

type eraseCommand struct {
	removal
	filters filterFlags
	reason  reasonFlag
	anyRole bool
}

func newErase() *cobra.Command {
	var e eraseCommand
	cmd := &cobra.Command{
		Use:   "erase LEDGER --id ID --reason TEXT --signer KEY --anchors DIR",
		Short: "Remove the content of chosen actions, and keep their hashes",
		Long: `Erase removes every record of the actions that the filters choose, with their
approvals, from the segments and the indexes. A tombstone keeps each record's
hashes, so the ledger still verifies. Spans that come later do not bring an
erased action back.

--actor takes the actions that the person asked for, or that were done in their
name. With --any-role it also takes those that they reviewed or answered for.

Erase shows what it would remove, with each class's purpose and the time left,
and asks. It works while a collector writes. It exits with 1 if a hold or a
mandatory class keeps any chosen record, and with 2 if none matches.`,
		Example: `  spanseal erase data/ledger --id exe_4821 --reason "erasure request 2027-114" \
    --signer data/keys/signing.pem --anchors data/anchors`,
		Args: cobra.ExactArgs(1),
		RunE: e.erase,
	}
	e.filters.add(cmd)
	cmd.Flag("actor").Usage = "the `ID` of the requester or the delegated user"
	cmd.Flags().BoolVar(&e.anyRole, "any-role", false, "let --actor match any actor or reviewer")
	e.reason.add(cmd)
	e.add(cmd)
	return cmd
}

func (e *eraseCommand) erase(cmd *cobra.Command, args []string) error {
	filter, err := e.filters.filter()
	if err != nil {
		return err
	} else if filter.IsZero() {
		return withHint(errors.New("nothing is chosen"), "pass --id, --actor or another filter")
	}
	reason, err := e.reason.get()
	if err != nil {
		return err
	}
	plan, err := e.run(cmd, args[0], func(keeper *retention.Keeper) (*retention.Plan, error) {
		if e.anyRole {
			return keeper.PlanEraseAnyRole(cmd.Context(), filter, reason)
		}
		return keeper.PlanErase(cmd.Context(), filter, reason)
	})
	switch {
	case err != nil:
		return err
	case plan.Held+plan.Mandatory.Records() > 0:
		return reportKept(newPrinter(cmd.ErrOrStderr()), plan)
	case plan.Records+plan.Pending == 0 && plan.OtherRoles > 0:
		return withHint(errors.New("this actor asked for no action on record, and none was done in their name"),
			"--any-role also takes the actions that they reviewed or answered for, which are other people's evidence")
	case plan.Records+plan.Pending == 0:
		return withHint(errors.New("no record matches"), "it may be erased or pruned already, or not recorded yet; 'spanseal find' takes the same filters")
	}
	return nil
}

// reportKept ends a command that could not erase all that was chosen.
func reportKept(stderr *printer, plan *retention.Plan) error {
	if plan.Held > 0 {
		stderr.line("spanseal: a hold keeps %s; 'spanseal holds' lists the holds", count(plan.Held, "chosen record"))
	}
	if kept := plan.Mandatory.Records(); kept > 0 {
		stderr.line("spanseal: a mandatory retention class keeps %s; erase or prune again once its time has passed", count(kept, "chosen record"))
	}
	return exitStatus(1)
}
