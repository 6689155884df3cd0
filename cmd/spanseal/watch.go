package main

import (
	"context"
	"errors"
	"io"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/spanseal/spanseal/verify"
)

// watchFlags are --watch and --interval.
type watchFlags struct {
	on       bool
	interval time.Duration
}

func (f *watchFlags) add(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&f.on, "watch", false, "go on checking what is new in a ledger, until a check fails")
	cmd.Flags().DurationVar(&f.interval, "interval", 10*time.Second, "pause between the rounds of --watch")
}

// watch makes rounds until one fails or a signal comes. Only in the first is it
// an error not to get a verdict: a monitor must outlast an outage, and may start
// before the first record.
func (v *verifyCommand) watch(cmd *cobra.Command, location string) error {
	ctx := cmd.Context()
	if v.watching.interval <= 0 {
		return errors.New("--interval must be longer than zero")
	}
	if info, err := os.Stat(location); err == nil && !info.IsDir() {
		return errors.New("--watch takes a ledger, and " + location + " is a file")
	}
	roots, err := v.roots.load()
	if err != nil {
		return err
	}
	if _, err := openLedger(ctx, location); err != nil {
		return err
	}
	settings := verify.Settings{Anchors: v.anchors.location, Earlier: v.earlier, TimestampRoots: roots, CrossCheckAll: v.crossCheckAll}
	watcher := verify.NewWatcher(location, settings, v.watching.interval)
	for first := true; ; first = false {
		round, err := v.nextRound(ctx, watcher)
		switch {
		case ctx.Err() != nil && first:
			return ctx.Err()
		case ctx.Err() != nil:
			return nil //nolint:nilerr // a signal is how a monitor is meant to end
		case err != nil && first && !errors.Is(err, verify.ErrEmpty):
			return err
		case err != nil:
			newPrinter(cmd.ErrOrStderr()).line("%s no verdict, trying again: %v", clock(), err)
		default:
			if err := v.printRound(cmd.OutOrStdout(), round); err != nil {
				return err
			} else if round.Report.Status == verify.StatusFailed {
				return verdictStatus(verify.StatusFailed)
			}
		}
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(v.watching.interval):
		}
	}
}

// nextRound reads the registry each time, to follow a rotation or a revocation.
func (v *verifyCommand) nextRound(ctx context.Context, watcher *verify.Watcher) (verify.Round, error) {
	registry, err := v.keys.load(ctx)
	if err != nil {
		return verify.Round{}, err
	}
	return watcher.Next(ctx, registry)
}

func clock() string { return time.Now().UTC().Format(time.RFC3339) }

// printRound prints a report if everything was verified, and else one line.
func (v *verifyCommand) printRound(w io.Writer, round verify.Round) error {
	report := round.Report
	if v.json {
		return printJSON(w, struct {
			Time string `json:"time"`
			verify.Round
		}{clock(), round})
	}
	out := newPrinter(w)
	if round.Whole {
		out.line("%s verified everything", clock())
		return errors.Join(out.err, printReport(w, report))
	}
	var reasons strings.Builder
	for _, step := range report.Steps {
		if step.Reason != "" {
			reasons.WriteString("; " + step.Reason)
		}
	}
	out.line("%s %s: %s, %d in all%s", clock(), report.Status, count(round.Checked, "new record"), report.Records, &reasons)
	return out.err
}
