package main

import (
	"bufio"
	"errors"
	"io"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/spanseal/spanseal/internal/cli/report"
)

type reportCommand struct {
	verifyCommand
	filters filterFlags
	output  string
}

func newReport() *cobra.Command {
	var r reportCommand
	cmd := &cobra.Command{
		Use:   "report LEDGER --keys REGISTRY --anchors DIR -o report.html",
		Short: "Verify a ledger or a bundle, and write one page about it",
		Long: `Report verifies all of LEDGER, and writes one HTML page that needs no network:
the verdict, violations, actions over time, what is unresolved, how complete
and how prompt the evidence is, when the recorder was not running, and a
searchable list of actions with their timelines. Filters choose the actions.

The page is written whatever the verdict. The exit status is that of verify.`,
		Example: `  spanseal report data/ledger --keys data/keys/registry.json --anchors data/anchors --since 30d
  spanseal report bundle.zip --keys registry.json -o bundle.html`,
		Args: cobra.ExactArgs(1),
		RunE: r.run,
	}
	r.filters.addForReading(cmd)
	r.keys.add(cmd, required)
	r.anchors.add(cmd, optional)
	r.roots.add(cmd)
	cmd.Flags().StringVarP(&r.output, "output", "o", "report.html", "the `FILE` to write; only an HTML page is replaced")
	return cmd
}

func (r *reportCommand) run(cmd *cobra.Command, args []string) error {
	ctx := cmd.Context()
	filter, err := r.filters.filter()
	if err != nil {
		return err
	}
	registry, err := r.keys.load(cmd.Context())
	if err != nil {
		return err
	}
	// It is opened first, so that the verdict covers all that the page shows.
	from, err := openSource(cmd, args[0])
	if err != nil {
		return err
	}
	defer from.close()
	settings := report.Settings{Reader: from.Reader, Filter: filter, Registry: registry, Bundle: from.manifest, Now: time.Now()}
	if from.manifest != nil {
		settings.Artifacts = from.manifest.Artifacts()
	} else if settings.Checkpoints, err = r.anchors.open(ctx); err != nil {
		return err
	} else if settings.Checkpoints == nil {
		settings.Checkpoints = from.Ledger().Backend
	}
	err = writeOutput(cmd.Context(), r.output, isPage, func(w io.Writer) (err error) {
		if from.manifest == nil {
			if r.each, err = settings.Tally(ctx); err != nil {
				return err
			}
		}
		if settings.Verdict, err = r.check(ctx, args[0], registry); err != nil {
			return err
		}
		page := bufio.NewWriter(w)
		return errors.Join(report.Write(ctx, page, settings), page.Flush())
	})
	if err != nil {
		return err
	}
	out, verdict := newPrinter(cmd.OutOrStdout()), settings.Verdict
	out.line("Wrote %s", r.output)
	out.line("%s: %s, %s", verdict.Status, count(verdict.Records, "record"), count(verdict.FailureCount, "failure"))
	if out.err != nil {
		return out.err
	}
	return verdictStatus(verdict.Status)
}

// isPage reports whether a file is empty or begins as a report does.
func isPage(name string) bool {
	file, err := os.Open(name)
	if err != nil {
		return false
	}
	defer file.Close()
	const start = "<!doctype html>"
	text, err := io.ReadAll(io.LimitReader(file, int64(len(start))))
	return err == nil && (len(text) == 0 || string(text) == start)
}
