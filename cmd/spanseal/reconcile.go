package main

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/spf13/cobra"

	"github.com/spanseal/spanseal/internal/cli/csvtext"
	"github.com/spanseal/spanseal/internal/cli/reconcile"
	"github.com/spanseal/spanseal/internal/cli/termtext"
	"github.com/spanseal/spanseal/internal/query"
)

type reconcileCommand struct {
	filters  filterFlags
	keys     keysFlag
	format   format
	settings reconcile.Settings
}

func newReconcile() *cobra.Command {
	var r reconcileCommand
	cmd := &cobra.Command{
		Use:   "reconcile LEDGER FILE",
		Short: "Hold a source system's list of changes against the ledger",
		Long: `Reconcile lists changes with no record, records with no change, and digests
and results that differ. Signatures cannot show that every change was recorded;
this can.

FILE is CSV or JSON Lines with the columns receipt_ref or call_id, or both, and
perhaps before_digest and after_digest. Give the filters and --system that say
what the list covers. LEDGER may be a bundle. A record that was changed after
signing accounts for no change; with --keys, signatures are checked too. Ids
that records hold masked are compared only with --fingerprint-key.

The exit status is 1 if there are differences.`,
		Example: `  spanseal reconcile data/ledger payments.csv --system bank --since 2027-01-01 --until 2027-01-31
  spanseal reconcile data/ledger export.csv --receipt-column "Booking no." --format csv`,
		Args: cobra.ExactArgs(2),
		RunE: r.run,
	}
	r.filters.addForReading(cmd)
	r.keys.add(cmd, optional)
	r.format.add(cmd)
	cmd.Flags().StringVar(&r.settings.System, "system", "", "compare only the effects in the system of this `NAME`")
	cmd.Flags().StringVar(&r.settings.List.ReceiptColumn, "receipt-column", "", "the `NAME` of the list's column of receipts")
	cmd.Flags().StringVar(&r.settings.List.CallColumn, "call-column", "", "the `NAME` of the list's column of call ids")
	return cmd
}

func (r *reconcileCommand) run(cmd *cobra.Command, args []string) error {
	filter, err := r.filters.filter()
	if err != nil {
		return err
	}
	file, err := openFile(cmd.Context(), args[1])
	if err != nil {
		return err
	}
	defer file.Close()
	from, err := openChecked(cmd, args[0], &r.keys)
	if err != nil {
		return err
	}
	defer from.close()

	out := newRowWriter(cmd.OutOrStdout(), r.format, differenceLayout)
	r.settings.List.File, r.settings.Actions, r.settings.Report = file, from.Latest(cmd.Context(), filter), out.write
	r.settings.List.Lookup = r.filters.lookup
	summary, err := reconcile.Run(r.settings)
	if _, ok := errors.AsType[reconcile.ListError](err); ok {
		if err = fmt.Errorf("%s: %w", args[1], err); errors.Is(err, reconcile.ErrNoIDs) {
			return withHint(err, "head a column receipt_ref or call_id, or name it with --receipt-column or --call-column")
		}
		return err
	}
	if err := cmp.Or(err, out.flush()); err != nil {
		return err
	}
	from.stderr.line("%s listed, %d with a record; %s.", count(summary.Changes, "change"), summary.Matched, count(summary.Differences, "difference"))
	if summary.Uncompared > 0 {
		from.stderr.line("Not compared: %s with no receipt or no system. A column call_id could match such calls.", count(summary.Uncompared, "recorded change"))
	}
	switch err := from.finish(); {
	case err != nil:
		return err
	case summary.Masked > 0:
		return withHint(fmt.Errorf("%s not compared: the id %w", count(summary.Masked, "row"), query.ErrMasked), fingerprintKeyHint)
	case summary.Differences > 0:
		return exitStatus(1)
	}
	return nil
}

var differenceLayout = layout[reconcile.Difference]{
	tableHeader: []string{"DIFFERENCE", "RECEIPT", "CALL", "LINE", "EVENT", "DETAIL"},
	csvHeader:   csvtext.Header("kind", "receipt_ref", "call_id", "line", "event_id", "detail"),
	table: func(text []byte, d *reconcile.Difference) []byte {
		return termtext.AppendRow(text, differenceCells(d)...)
	},
	csv: func(text []byte, d *reconcile.Difference) []byte {
		return csvtext.AppendRow(text, differenceCells(d)...)
	},
	json: func(text []byte, d *reconcile.Difference) []byte {
		object, _ := json.Marshal(d, jsontext.AllowInvalidUTF8(true)) // With that option, nothing in it can fail.
		return append(append(text, object...), '\n')
	},
}

func differenceCells(d *reconcile.Difference) []string {
	line := ""
	if d.Line > 0 {
		line = strconv.Itoa(d.Line)
	}
	return []string{string(d.Kind), d.Receipt, d.Call, line, d.EventID, d.Detail}
}
