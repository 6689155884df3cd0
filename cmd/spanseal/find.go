package main

import (
	"bytes"
	"cmp"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/spanseal/spanseal/internal/cli/export"
	"github.com/spanseal/spanseal/internal/cli/story"
	"github.com/spanseal/spanseal/internal/cli/termtext"
	"github.com/spanseal/spanseal/internal/ledger"
	"github.com/spanseal/spanseal/internal/query"
	"github.com/spanseal/spanseal/record"
)

type findCommand struct {
	filters filterFlags
	keys    keysFlag
	format  format
	all     bool

	following followFlags
}

func newFind() *cobra.Command {
	var f findCommand
	cmd := &cobra.Command{
		Use:   "find LEDGER",
		Short: "List the latest record of each action",
		Long: `Find lists the actions whose latest record meets every filter, in the order of
the ledger. A filter that is given twice takes either value. LEDGER may be a
bundle. Find marks a record that was changed after signing; with --keys it
checks signatures too.

The exit status is 1 if nothing is found, and 2 if a record cannot be trusted.`,
		Example: `  spanseal find data/ledger --type violation --since 7d
  spanseal find data/ledger --resource inv_1042 --all --format json`,
		Args: cobra.ExactArgs(1),
		RunE: f.run,
	}
	f.filters.addForReading(cmd)
	f.keys.add(cmd, optional)
	f.format.add(cmd)
	f.following.add(cmd)
	cmd.Flags().BoolVar(&f.all, "all", false, "also list amended records, approvals and the ledger's admin records")
	return cmd
}

func (f *findCommand) run(cmd *cobra.Command, args []string) error {
	filter, err := f.filters.filter()
	if err != nil {
		return err
	} else if f.following.on || f.following.onlyNew {
		return f.follow(cmd, args[0], &filter)
	}
	from, err := openChecked(cmd, args[0], &f.keys)
	if err != nil {
		return err
	}
	defer from.close()
	out := newRowWriter(cmd.OutOrStdout(), f.format, recordLayout)
	view := query.View{Append: out.appendRow}
	if f.format == formatJSON {
		view.Depth = record.DepthWhole
	}
	for row, err := range from.List(cmd.Context(), filter, f.all, view) {
		if err == nil {
			err = out.writeRow(row)
		}
		if err != nil {
			return cmp.Or(err, out.flush())
		}
	}
	if err := out.flush(); err != nil {
		return err
	} else if out.rows == 0 {
		return from.nothingFound(&filter)
	}
	return from.finish()
}

var recordLayout = layout[ledger.Entry]{
	tableHeader: []string{"OCCURRED (UTC)", "OUTCOME", "ACTION", "RESOURCE", "DECISION", "RESULT", "EVENT", "FINDINGS"},
	table: func(text []byte, entry *ledger.Entry) []byte {
		e := &entry.Record.AuditEvent
		b := story.Sketch(entry)
		return termtext.AppendRow(text, b.At.Format(time.DateTime), b.Outcome, b.Action, b.Resource, b.Decision, story.Ending(e), e.EventID, export.FindingCodes(e))
	},
	csvHeader: export.CSVHeader,
	csv:       export.AppendCSV,
	json:      appendRecord,
}

// appendRecord wraps a flawed record, so that no program takes it for a sound one.
func appendRecord(text []byte, entry *ledger.Entry) []byte {
	if entry.Flaw != "" {
		return fmt.Appendf(text, `{"flaw":%q,"record":%s}`+"\n", entry.Flaw, bytes.TrimSpace(entry.Bytes))
	}
	return append(append(text, bytes.TrimSpace(entry.Bytes)...), '\n')
}
