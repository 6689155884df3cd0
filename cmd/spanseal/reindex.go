package main

import (
	"github.com/spf13/cobra"

	"github.com/spanseal/spanseal/internal/ledger"
	"github.com/spanseal/spanseal/internal/ledger/writer"
)

func newReindex() *cobra.Command {
	return &cobra.Command{
		Use:   "reindex LEDGER",
		Short: "Build a ledger's indexes again",
		Long: `Reindex builds the index of each closed segment from its records. Indexes make
look-ups fast and are not signed, so run it on a ledger that came without them,
or from someone whom you do not trust. It changes no evidence.`,
		Example: "  spanseal reindex data/ledger",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			store, err := openLedgerToChange(cmd.Context(), args[0])
			if err != nil {
				return err
			}
			var done int64
			bar, out := newProgress(), newPrinter(cmd.OutOrStdout())
			err = writer.Reindex(cmd.Context(), store, func(ledger.Segment) {
				done++
				bar.show("Indexed %s", count(done, "segment"))
			})
			if bar.clear(); err != nil {
				return err
			}
			out.line("Indexed %s.", count(done, "segment"))
			return out.err
		},
	}
}
