package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/spf13/cobra"

	"github.com/spanseal/spanseal/internal/bundle"
	"github.com/spanseal/spanseal/internal/ledger"
	"github.com/spanseal/spanseal/keys"
	"github.com/spanseal/spanseal/verify"
)

type verifyCommand struct {
	// each is for a command that also reads the records.
	each func(ledger.Entry)

	keys    keysFlag
	anchors anchorsFlag
	roots   rootsFlag
	earlier []string
	json    bool

	crossCheckAll bool

	watching watchFlags
}

func newVerify() *cobra.Command {
	var v verifyCommand
	cmd := &cobra.Command{
		Use:   "verify --keys REGISTRY [--anchors DIR] [--json] [--watch] PATH",
		Short: "Check a ledger, a bundle or one record",
		Long: `Verify checks each record's schema, hash, key and signature. For a ledger it
also checks the links, the parents, the checkpoints and the anchors. It trusts
the keys in the registry and no others, and timestamps only from the authorities
in --timestamp-roots.

PATH, the anchors and the registry can be s3://BUCKET/PREFIX. With --watch, it
goes on checking what is new, and ends with status 1 when a check fails.

Exit status:
  0  valid           every check that this input needs ran and held
  1  failed          the failures are listed
  2                  a wrong call, or nothing to read
  3  not_performed   nothing failed, but a check could not run`,
		Example: `  spanseal verify --keys data/keys/registry.json --anchors data/anchors data/ledger
  spanseal verify --keys registry.json bundle.zip
  spanseal verify --keys registry.json --json record.json
  spanseal verify --watch --keys registry.json --anchors s3://audit-anchors s3://audit/ledger`,
		Args:                  cobra.ExactArgs(1),
		DisableFlagsInUseLine: true,
		RunE:                  v.run,
	}
	v.keys.add(cmd, required)
	v.anchors.add(cmd, optional)
	v.roots.add(cmd)
	v.watching.add(cmd)
	cmd.Flags().StringArrayVar(&v.earlier, "earlier", nil, "`LEDGER` that the collector wrote to before this one, in which to look for amended records")
	cmd.Flags().BoolVar(&v.crossCheckAll, "cross-check-all", false, "check every record of a ledger, not a sample, with libraries that the writer does not use (slower)")
	cmd.Flags().BoolVar(&v.json, "json", false, "print the report as JSON")
	return cmd
}

func (v *verifyCommand) run(cmd *cobra.Command, args []string) error {
	if v.watching.on {
		return v.watch(cmd, args[0])
	}
	registry, err := v.keys.load(cmd.Context())
	if err != nil {
		return err
	}
	report, err := v.check(cmd.Context(), args[0], registry)
	if err != nil {
		return err
	}
	if v.json {
		err = printJSON(cmd.OutOrStdout(), report, jsontext.WithIndent("  "))
	} else {
		err = printReport(cmd.OutOrStdout(), report)
	}
	if err != nil {
		return err
	}
	return verdictStatus(report.Status)
}

// verdictStatus returns the exit status of a verdict, or nil if it is valid.
func verdictStatus(status verify.Status) error {
	switch status {
	case verify.StatusValid:
		return nil
	case verify.StatusNotPerformed:
		return exitStatus(3)
	default:
		return exitStatus(1)
	}
}

func (v *verifyCommand) check(ctx context.Context, path string, registry *keys.Registry) (*verify.Report, error) {
	roots, err := v.roots.load()
	if err != nil {
		return nil, err
	}
	bar := newProgress()
	defer bar.clear()
	settings := verify.Settings{
		Registry:       registry,
		Anchors:        v.anchors.location,
		Earlier:        v.earlier,
		TimestampRoots: roots,
		CrossCheckAll:  v.crossCheckAll,
		Each:           v.each,
		Progress:       func(records int64) { bar.show("Verified %d records", records) },
	}
	if file, size, err := openUnlessLedger(ctx, path); err != nil {
		return nil, err
	} else if file != nil {
		defer file.Close()
		return verifyFile(ctx, path, file, size, settings)
	}
	if _, err := openLedger(ctx, path); err != nil {
		return nil, err
	}
	return verify.Ledger(ctx, path, settings)
}

func verifyFile(ctx context.Context, path string, file *os.File, size int64, settings verify.Settings) (*verify.Report, error) {
	if bundle.IsArchive(file) {
		return verify.Bundle(ctx, file, size, settings)
	}
	const limit = 2 * ledger.MaxRecordBytes // with room for indentation
	text, err := io.ReadAll(io.LimitReader(file, limit+1))
	text = bytes.TrimSpace(text)
	first, _, several := bytes.Cut(text, []byte("\n"))
	switch {
	case err != nil:
		return nil, err
	case len(text) == 0:
		return nil, fmt.Errorf("%w: %s is empty", verify.ErrEmpty, path)
	case bytes.HasPrefix(text, []byte("\xff\xfe")):
		return nil, withHint(errors.New(path+" is UTF-16 text"), "save it as UTF-8")
	case len(text) > limit || strings.HasSuffix(path, ".zst") || several && jsontext.Value(first).IsValid():
		return nil, withHint(errors.New(path+" is not one record"), "to verify a segment, name the ledger's directory")
	}
	return verify.Record(text, settings.Registry), nil
}
