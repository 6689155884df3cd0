// Command demo is `make demo`: it records the example agent's actions with a
// real collector, and then works on the ledger as an auditor would.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spanseal/spanseal/internal/testutil/harness"
)

// dir is emptied at the start, and left afterwards for a look at the files.
const dir = "data/demo"

// steps run in order, with dir as their working directory.
var steps = []struct {
	title string
	run   func(context.Context, *harness.Site) error
}{
	{"An agent pays five invoices, and sends its spans to the collector", runAgent},
	{"What was recorded", list},
	{"The ledger verifies", verify},
	{"A copy with one amount changed does not", tamper},
	{"What happened in the violation", showViolation},
	{"A report to open in a browser", report},
	{"A bundle for an auditor, who needs only the key registry", bundle},
	{"A console for people with no terminal", console},
}

func main() {
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "demo:", err)
		os.Exit(1)
	}
}

func run() error {
	// Catching SIGPIPE lets `make demo | head` stop the collector too.
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGPIPE)
	defer stop()
	if err := os.RemoveAll(dir); err != nil {
		return err
	}
	site, err := harness.NewSite(ctx, ".", dir)
	if err != nil {
		return err
	}
	for i, step := range steps {
		fmt.Printf("\n%d. %s\n\n", i+1, step.title)
		if err := step.run(ctx, site); err != nil {
			return err
		}
	}
	return nil
}

// show prints a command of bin/, runs it, and fails unless it exits with status.
func show(ctx context.Context, site *harness.Site, status int, program string, args ...string) error {
	fmt.Println("$", program, strings.Join(args, " "))
	cmd := site.Command(ctx, program, args...)
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	err := cmd.Run()
	if _, exited := errors.AsType[*exec.ExitError](err); err != nil && !exited {
		return err
	}
	if got := cmd.ProcessState.ExitCode(); got != status {
		return fmt.Errorf("%s exited with status %d instead of %d", program, got, status)
	}
	return nil
}
