// Command spanseal makes keys for a Spanseal ledger, and verifies, searches
// and maintains one. It works on files and needs no running collector.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime/debug"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/spanseal/spanseal/internal/cli/termtext"
)

// version is set by the linker in release builds.
var version string

// exitStatus ends a command that has already said all there is to say.
type exitStatus int //nolint:errname // it is a verdict as often as a failure

func (s exitStatus) Error() string { return fmt.Sprintf("exit status %d", int(s)) }

// exitUsage is the status of a wrong call, and of any other error.
const exitUsage = 2

// hintedError is an error with advice, which is printed on a line of its own.
type hintedError struct {
	error
	hint string
}

func (e hintedError) Unwrap() error { return e.error }

// withHint attaches advice on what to try next.
func withHint(err error, hint string) error { return hintedError{err, hint} }

func main() { os.Exit(run()) }

func run() int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	// A second signal ends a command that does not notice the first.
	context.AfterFunc(ctx, stop)

	root := newRoot()
	var started bool
	root.PersistentPreRunE = func(cmd *cobra.Command, _ []string) error {
		// Cobra checks this later, where it would not count as a wrong call.
		err := cmd.ValidateRequiredFlags()
		started = err == nil
		return err
	}
	cmd, err := root.ExecuteContextC(ctx)
	if err == nil {
		return 0
	}
	if status, ok := errors.AsType[exitStatus](err); ok {
		return int(status)
	}
	for line := range strings.Lines("spanseal: " + err.Error()) {
		fmt.Fprintln(os.Stderr, termtext.Safe(strings.TrimSpace(line)))
	}
	if hinted, ok := errors.AsType[hintedError](err); ok {
		fmt.Fprintln(os.Stderr, "hint:", termtext.Safe(hinted.hint))
	} else if !started {
		fmt.Fprintf(os.Stderr, "hint: run '%s --help'\n", cmd.CommandPath())
	}
	return exitUsage
}

func newRoot() *cobra.Command {
	root := &cobra.Command{
		Use:           "spanseal",
		Short:         "Verify, search and maintain signed audit records of AI agents",
		Version:       buildVersion(),
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.AddCommand(newCheck(), newDoctor(), newErase(), newExport(), newFind(), newHold(), newHolds(), newInit(), newKeys(),
		newPrune(), newPseudonym(), newReconcile(), newReindex(), newRelease(), newReport(), newRestore(), newReview(), newServe(), newShow(), newVerify())
	return root
}

func buildVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok && version == "" {
		return info.Main.Version
	}
	return version
}
