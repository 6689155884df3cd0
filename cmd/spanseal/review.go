package main

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/spanseal/spanseal/internal/cli/review"
	"github.com/spanseal/spanseal/internal/cli/story"
	"github.com/spanseal/spanseal/internal/ledger"
	"github.com/spanseal/spanseal/internal/query"
	"github.com/spanseal/spanseal/record"
)

type reviewCommand struct {
	admin                   adminFlags
	reviewer, verdict, note string
}

func newReview() *cobra.Command {
	var r reviewCommand
	cmd := &cobra.Command{
		Use:   "review LEDGER ID --verdict VERDICT --note TEXT --reviewer NAME --signer KEY --anchors DIR",
		Short: "Close an action's findings with a signed verdict",
		Long: `Review signs a person's verdict on all findings of the action that has ID. It
changes and hides nothing. A later amendment of the action opens it again.

'spanseal find --review open' lists the actions that need a review.`,
		Example: `  spanseal review data/ledger dec_inv_1004 --verdict confirmed --note "case 2027-031: paid back" \
    --reviewer usr_310 --signer data/keys/signing.pem --anchors data/anchors`,
		Args: cobra.ExactArgs(2),
		RunE: r.run,
	}
	addFlag(cmd, &r.verdict, "verdict", "`VERDICT`: confirmed (a real problem, dealt with), accepted or false_alarm", required)
	addFlag(cmd, &r.note, "note", "`TEXT` that says why; it is kept for good", required)
	addFlag(cmd, &r.reviewer, "reviewer", "the `NAME` or id of who reviews; it is kept for good", required)
	r.admin.add(cmd)
	return cmd
}

func checkReviewer(name string) error {
	if strings.TrimSpace(name) == "" {
		return withHint(errors.New("--reviewer names nobody"), "a signed review or export says who made it")
	}
	return checkLasting("reviewer", name)
}

func (r *reviewCommand) run(cmd *cobra.Command, args []string) error {
	ctx := cmd.Context()
	if err := checkReviewer(r.reviewer); err != nil {
		return err
	}
	keeper, err := r.admin.open(ctx, args[0])
	if err != nil {
		return err
	}
	from, err := openSource(cmd, args[0])
	if err != nil {
		return err
	}
	defer from.close()
	from.Damaged = nil // A record that cannot be read may be the latest.
	if from.Registry, err = r.admin.signer.registry(ctx); err != nil {
		return err
	}
	latest, total, err := query.Collect(from.Latest(ctx, ledger.Filter{IDs: args[1:]}), 1)
	if err != nil {
		return err
	} else if total != 1 {
		return withHint(fmt.Errorf("%s have this id, and a review is of one", count(int64(total), "action")), "'spanseal find --review open' lists actions with their event ids")
	}
	histories, err := from.Histories(ctx, latest)
	if err != nil {
		return err
	}
	verdict, err := review.New(&histories[0], record.Verdict(strings.ReplaceAll(strings.ToLower(r.verdict), "-", "_")), r.note)
	if err != nil {
		return err
	}
	keeper.By.ID = r.reviewer
	id, err := verdict.Sign(ctx, keeper)
	if err != nil {
		return err
	}
	out := newPrinter(cmd.OutOrStdout())
	out.line("Signed the review %s of the record %s. It closes:", id, latest[0].Claims.EventID)
	for _, concern := range story.Concerns(&latest[0].Record.AuditEvent) {
		out.line("  %s", concern)
	}
	return out.err
}
