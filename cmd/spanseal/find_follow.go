package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/spanseal/spanseal/internal/ledger"
	"github.com/spanseal/spanseal/internal/query"
	"github.com/spanseal/spanseal/keys"
	"github.com/spanseal/spanseal/verify"
)

// followFlags are --follow and --only-new.
type followFlags struct{ on, onlyNew bool }

func (f *followFlags) add(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&f.on, "follow", false, "list each record as --all does, and go on with new ones until a signal")
	cmd.Flags().BoolVar(&f.onlyNew, "only-new", false, "follow, and leave out the records that are there already")
}

// follow prints records until a signal comes, or until nobody reads them. Only in
// the first round is it an error that the ledger cannot be read.
func (f *findCommand) follow(cmd *cobra.Command, location string, filter *ledger.Filter) error {
	ctx := cmd.Context()
	if info, err := os.Stat(location); err == nil && !info.IsDir() {
		return errors.New("--follow takes a ledger, and " + location + " is a file")
	}
	l, err := openLedger(ctx, location)
	if err != nil {
		return err
	}
	match, err := query.Matcher(ctx, filter)
	if err != nil {
		return err
	}
	registry := f.keys.load
	out := &followOutput{rows: newRowWriter(cmd.OutOrStdout(), f.format, recordLayout), format: f.format, stderr: newPrinter(cmd.ErrOrStderr()), match: match}
	if !cmd.Flags().Changed("keys") {
		registry = func(context.Context) (*keys.Registry, error) { return nil, nil }
		out.stderr.line("Not verified: only hashes and links are checked. --keys checks signatures.")
	} else if _, err := registry(ctx); err != nil {
		return err
	}
	follower := query.Follower{Ledger: l, Registry: registry, Deliver: out.print, SkipOld: f.following.onlyNew}
	first, told := true, false
	follower.Run(ctx, query.FollowInterval, func(_ bool, failed error) bool {
		if first {
			err, first = failed, false
			if err == nil {
				out.stderr.line("Following %s.", location)
			}
		} else if failed != nil && !told && out.err == nil {
			out.stderr.line("%s cannot read on, trying again: %v", clock(), failed)
		}
		told, err = failed != nil, cmp.Or(out.err, err)
		return err == nil
	})
	if err == nil && out.failures > 0 {
		return withHint(fmt.Errorf("%s failed", count(out.failures, "check")), "keep the files as they are; 'spanseal verify' shows all that is wrong, and what to do")
	}
	return err
}

type followOutput struct {
	rows     *rowWriter[ledger.Entry]
	format   format
	stderr   *printer
	match    func(*ledger.Entry) bool
	failures int64
	// err is the first write that failed.
	err error
}

// print lets a failure pass every filter, because a changed record may no longer
// meet the one that it did.
func (o *followOutput) print(_ context.Context, batch []verify.Verdict) error {
	for i := range batch {
		v := &batch[i]
		if v.Failure == nil {
			if o.match(&v.Entry) {
				o.err = cmp.Or(o.err, o.rows.write(v.Entry))
			}
			continue
		}
		o.failures++
		o.stderr.line("spanseal: chain %s, sequence %d: %s: %s", v.Chain, v.Sequence, v.Failure.Code, v.Failure.Detail)
		if o.format == formatJSON {
			_, _ = o.rows.out.Write(append(query.FailureJSON(v.Failure), '\n')) // flush returns its error.
		}
	}
	o.err = cmp.Or(o.err, o.rows.flush())
	return o.err
}
