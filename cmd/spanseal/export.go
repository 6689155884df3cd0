package main

import (
	"errors"
	"io"
	"time"

	"github.com/spf13/cobra"

	"github.com/spanseal/spanseal/internal/bundle"
	"github.com/spanseal/spanseal/internal/cli/export"
	"github.com/spanseal/spanseal/internal/ledger"
	"github.com/spanseal/spanseal/internal/retention"
	"github.com/spanseal/spanseal/internal/timestamp"
	"github.com/spanseal/spanseal/record"
)

type exportCommand struct {
	filters   filterFlags
	admin     adminFlags
	reviewer  string
	artifacts []string
	output    string
	authority string
}

func newExport() *cobra.Command {
	var x exportCommand
	cmd := &cobra.Command{
		Use:   "export LEDGER --signer KEY -o bundle.zip",
		Short: "Seal chosen records into an evidence bundle",
		Long: `Export writes the latest record of each chosen action, the records that it
amends and its approvals, each with a proof that it is in the ledger. It adds
the schema, a readable account and a signed manifest. The bundle shows nothing
of other records, and verifies with the key registry alone.

A file is attached if a chosen record holds its SHA-256 digest. Artifacts that
the records name and that are not attached are declared in the manifest.

Only a bundle with a timestamp outlives the revocation of the key that sealed it.

With --anchors and --reviewer, the export is itself signed into the ledger, as a
download from the console is. Without them, LEDGER is only read.

LEDGER may be a bundle, to pass on a part of it. Export overwrites nothing.`,
		Example: `  spanseal export data/ledger --id execution:run_7 --signer data/keys/signing.pem -o bundle.zip
  spanseal export data/ledger --type violation --since 30d --artifacts invoices/ --signer signing.pem -o bundle.zip`,
		Args: cobra.ExactArgs(1),
		RunE: x.run,
	}
	x.filters.addForReading(cmd)
	x.admin.signer.add(cmd)
	addFlag(cmd, &x.admin.anchors.location, "anchors", "`DIR` with the ledger's anchors, to sign a record of this export into the ledger", optional)
	addFlag(cmd, &x.reviewer, "reviewer", "the `NAME` or id of who exports, for that record; it is kept for good", optional)
	cmd.Flags().StringArrayVar(&x.artifacts, "artifacts", nil, "a file to attach, or a folder at `PATH` to look through")
	cmd.Flags().StringVarP(&x.output, "output", "o", "bundle.zip", "the `FILE` to write")
	addFlag(cmd, &x.authority, "timestamp-url", "`URL` of an RFC 3161 authority, to timestamp the bundle", optional)
	return cmd
}

func (x *exportCommand) run(cmd *cobra.Command, args []string) error {
	filter, err := x.filters.filter()
	if err != nil {
		return err
	}
	signer, err := x.admin.signer.open()
	if err != nil {
		return err
	}
	registry, err := x.admin.signer.registry(cmd.Context())
	if err != nil {
		return err
	}
	var authority *timestamp.Authority
	if cmd.Flags().Changed("timestamp-url") {
		if authority, err = timestamp.NewAuthority(x.authority); err != nil {
			return err
		}
	}
	from, err := openSource(cmd, args[0])
	if err != nil {
		return err
	}
	defer from.close()
	from.Damaged = nil // A bundle must not silently lack a record.

	keeper, err := x.keeper(cmd, from, args[0])
	if err != nil {
		return err
	}

	var manifest *bundle.Manifest
	var recorded string
	err = writeOutput(cmd.Context(), x.output, func(string) bool { return false }, func(w io.Writer) error {
		made, err := export.Measure(w, record.ExportFormatBundle, &filter, func(w io.Writer) (_ int64, err error) {
			if manifest, err = export.Write(cmd.Context(), w, export.Settings{
				Reader: from.Reader, From: from.archive, Filter: filter, Artifacts: x.artifacts,
				Signer: signer, Registry: registry, Authority: authority, Now: time.Now(), Scratch: scratchFor(x.output),
			}); err != nil {
				return 0, err
			}
			return manifest.Records, nil
		})
		if err == nil && keeper != nil { // The file gets its name only once it is on record.
			recorded, err = keeper.Note(cmd.Context(), record.EventTypeLedgerExport, record.Act{Reason: "written by spanseal export", Export: made})
		}
		return err
	})
	switch {
	case errors.Is(err, export.ErrNoRecords):
		return from.nothingFound(&filter)
	case errors.Is(err, bundle.ErrTooLarge):
		return withHint(err, "export it in parts, with --since and --until")
	case errors.Is(err, ledger.ErrDamaged):
		return withHint(err, "'spanseal verify' shows what is damaged")
	case err != nil:
		return err
	}
	return printExport(cmd.OutOrStdout(), x.output, recorded, manifest)
}

// keeper returns nil if the export is not to be recorded.
func (x *exportCommand) keeper(cmd *cobra.Command, from *source, location string) (keeper *retention.Keeper, err error) {
	if !cmd.Flags().Changed("anchors") && !cmd.Flags().Changed("reviewer") {
		return nil, nil
	} else if from.archive != nil {
		return nil, withHint(errors.New("a bundle cannot take the record of an export"), "leave out --anchors and --reviewer")
	} else if err := checkReviewer(x.reviewer); err != nil {
		return nil, err
	}
	if keeper, err = x.admin.open(cmd.Context(), location); err == nil {
		keeper.By.ID = x.reviewer
	}
	return keeper, err
}

func printExport(w io.Writer, name, recorded string, m *bundle.Manifest) error {
	out := newPrinter(w)
	for _, omission := range m.Omitted[:min(len(m.Omitted), shownFailures)] {
		out.line("Omitted %s: %s", omission.Name(), omission.Reason)
	}
	out.line("Wrote %s: %s, %s, %s", name, count(m.Records, "record"),
		count(int64(len(m.Artifacts())), "artifact"), count(int64(len(m.Omitted)), "omission"))
	if recorded != "" {
		out.line("The export is on record as %s.", recorded)
	}
	out.line("Signatures are not verified yet: spanseal verify --keys REGISTRY %s", name)
	return out.err
}
