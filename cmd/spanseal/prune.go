package main

import (
	"errors"
	"time"

	"github.com/spf13/cobra"

	"github.com/spanseal/spanseal/internal/retention"
)

func newPrune() *cobra.Command {
	var r removal
	cmd := &cobra.Command{
		Use:   "prune LEDGER --signer KEY --anchors DIR",
		Short: "Remove the records whose retention has ended",
		Long: `Prune removes the records that have outlived their retention class, and leaves
a tombstone for each. The classes are those of the exporter's configuration,
which it records in the ledger when it starts. A record of any other class
stays, and so does one under a hold.

Prune shows what it would remove, and asks. It works while a collector writes.`,
		Example: "  spanseal prune data/ledger --signer data/keys/signing.pem --anchors data/anchors",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			now, out := time.Now(), newPrinter(cmd.OutOrStdout())
			var told bool
			_, err := r.run(cmd, args[0], func(keeper *retention.Keeper) (*retention.Plan, error) {
				plan, err := keeper.PlanPrune(cmd.Context(), now)
				if err == nil && !told {
					told = true
					printClasses(out, plan, now)
				}
				return plan, errors.Join(err, out.err)
			})
			return err
		},
	}
	r.add(cmd)
	return cmd
}

func printClasses(out *printer, plan *retention.Plan, now time.Time) {
	if len(plan.Classes) == 0 {
		out.line("The exporter has no retention classes, so every record is kept.")
		return
	}
	out.line("Retention as of %s:", now.UTC().Format(time.RFC3339))
	for _, class := range plan.Classes {
		if class.IsMandatory() {
			class.Duration += ", mandatory"
		}
		out.line("  %s: %s (%s)", class.Name, class.Duration, class.Purpose)
	}
}
