package main

import (
	"context"
	"fmt"
	"os"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/spanseal/spanseal/internal/bundle"
	"github.com/spanseal/spanseal/internal/desk"
)

// deskMemory makes the garbage collector work harder before a command that
// reads a large ledger reaches 256 MiB.
const deskMemory = 200 << 20

// source is a ledger or a bundle that a command reads.
type source struct {
	*desk.Desk
	// archive, manifest and file are nil for a ledger.
	archive  *bundle.Archive
	manifest *bundle.Manifest
	file     *os.File
	size     int64

	stderr  *printer
	damaged int64
}

// openSource opens what an argument names. Damaged records are told of and passed over.
func openSource(cmd *cobra.Command, location string) (*source, error) {
	if os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(deskMemory)
	}
	s := &source{stderr: newPrinter(cmd.ErrOrStderr())}
	if err := s.open(cmd.Context(), location); err != nil {
		s.close()
		return nil, err
	}
	s.Damaged = func(err error) {
		if s.damaged++; s.damaged <= shownFailures {
			s.stderr.line("spanseal: %.300s", err)
		}
	}
	return s, nil
}

func (s *source) open(ctx context.Context, location string) (err error) {
	if s.file, s.size, err = openUnlessLedger(ctx, location); err != nil {
		return err
	} else if s.file == nil {
		ledger, err := openLedger(ctx, location)
		if err == nil {
			s.Desk, err = desk.Open(ctx, ledger)
		}
		return err
	}
	if !bundle.IsArchive(s.file) {
		return withHint(fmt.Errorf("%s is not a bundle", location), "name a ledger's directory, or a zip file that 'spanseal export' wrote")
	}
	if s.archive, err = bundle.Open(s.file, s.size); err != nil {
		return err
	}
	if s.manifest, err = s.archive.Manifest(); err != nil {
		return fmt.Errorf("%s: %w", location, err)
	}
	s.Desk, err = desk.Open(ctx, s.archive.Ledger())
	return err
}

func (s *source) close() {
	if s.file != nil {
		s.file.Close()
	}
}

// finish ends a command that read without verifying. It fails if records were passed over.
func (s *source) finish() error {
	s.stderr.line("Not verified: 'spanseal verify' checks that these records are genuine and that none is gone.")
	if s.damaged > 0 {
		return withHint(fmt.Errorf("the answer is incomplete: %s could not be read", count(s.damaged, "place")), "'spanseal verify' shows what is damaged")
	}
	return nil
}

// nothingFound says so, and why that may be. The status is 1, as with grep.
func (s *source) nothingFound(filter *desk.Filter) error {
	if filter.IsZero() {
		s.stderr.line("No action is on record.")
		s.stderr.line("hint: a collector seals an action after 'settle' or 'max_wait', by default 10 seconds or 2 minutes")
	} else {
		s.stderr.line("No record meets the filters.")
	}
	if slices.ContainsFunc(filter.Terms(), func(t desk.Term) bool { return strings.Contains(strings.Join(t.Values, ""), "@") }) {
		s.stderr.line("hint: %s", pseudonymHint)
	}
	if err := s.finish(); err != nil {
		return err
	}
	return exitStatus(1)
}
