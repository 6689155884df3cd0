package main

import (
	"context"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/spanseal/spanseal/internal/bundle"
	"github.com/spanseal/spanseal/internal/cli/story"
	"github.com/spanseal/spanseal/internal/ledger"
	"github.com/spanseal/spanseal/internal/query"
)

// source is a ledger or a bundle that a command reads.
type source struct {
	*query.Reader
	// archive, manifest and file are nil for a ledger.
	archive  *bundle.Archive
	manifest *bundle.Manifest
	file     *os.File
	size     int64

	bar             progress
	stderr          *printer
	damaged, flawed int64
}

// openSource opens what an argument names. Damaged records are told of and passed over.
func openSource(cmd *cobra.Command, location string) (*source, error) {
	s := &source{bar: newProgress()}
	s.bar.giveWay(cmd)
	s.stderr = newPrinter(cmd.ErrOrStderr())
	if err := s.open(cmd.Context(), location); err != nil {
		s.close()
		return nil, err
	}
	s.Progress = s.bar.reading()
	s.Damaged = func(err error) {
		if s.damaged++; s.damaged <= shownFailures {
			s.stderr.line("spanseal: %.300s", err)
		}
	}
	s.Flawed = func(entry ledger.Entry) {
		if s.flawed++; s.flawed <= shownFailures {
			s.stderr.line("spanseal: %.600s", story.Flaw(&entry))
		}
	}
	return s, nil
}

// openChecked is openSource for a command with an optional --keys.
func openChecked(cmd *cobra.Command, location string, registry *keysFlag) (s *source, err error) {
	if s, err = openSource(cmd, location); err == nil && cmd.Flags().Changed("keys") {
		if s.Registry, err = registry.load(cmd.Context()); err != nil {
			s.close()
		}
	}
	return s, err
}

func (s *source) open(ctx context.Context, location string) (err error) {
	if s.file, s.size, err = openUnlessLedger(ctx, location); err != nil {
		return err
	} else if s.file == nil {
		ledger, err := openLedger(ctx, location)
		if err == nil {
			s.Reader, err = query.Open(ctx, ledger)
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
	s.Reader, err = query.Open(ctx, s.archive.Ledger())
	return err
}

func (s *source) close() {
	s.bar.stop()
	if s.file != nil {
		s.file.Close()
	}
}

// finish ends a command that read without verifying. It fails if records were flawed or passed over.
func (s *source) finish() error {
	if s.Registry == nil {
		s.stderr.line("Not verified: only hashes were checked. --keys checks signatures, and 'spanseal verify' also that no record is gone.")
	} else {
		s.stderr.line("Hashes and signatures were checked. Only 'spanseal verify' checks that no record is gone or was rewritten with a stolen key.")
	}
	if s.flawed > 0 {
		return withHint(fmt.Errorf("%s cannot be trusted", count(s.flawed, "record")), "keep the files as they are; 'spanseal verify' shows all that is wrong, and what to do")
	}
	if s.damaged > 0 {
		return withHint(fmt.Errorf("the answer is incomplete: %s could not be read", count(s.damaged, "place")), "'spanseal verify' shows what is damaged")
	}
	return nil
}

// nothingFound says so, and why that may be. The status is 1, as with grep.
func (s *source) nothingFound(filter *ledger.Filter) error {
	if filter.IsZero() {
		s.stderr.line("No action is on record.")
		s.stderr.line("hint: a collector seals an action after 'settle' or 'max_wait', by default 10 seconds or 2 minutes")
	} else {
		s.stderr.line("No record meets the filters.")
	}
	if err := s.finish(); err != nil {
		return err
	}
	return exitStatus(1)
}
