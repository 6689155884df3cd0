package main

import (
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/spanseal/spanseal/verify"
)

// shownFailures fits a screen. The JSON form has more.
const shownFailures = 20

// printReport prints a verdict for people, with the result last.
func printReport(w io.Writer, r *verify.Report) error {
	out := newPrinter(w)
	out.line("Registry  %s", r.RegistryFingerprint)
	if !r.TimestampedAt.IsZero() {
		out.line("Sealed    by %s, as a trusted timestamp shows", r.TimestampedAt.Format(time.RFC3339))
	}
	for _, chain := range r.Chains {
		out.line("Chain     %s: %s, %s", chain.ID, count(chain.Size, "record"), anchorReach(chain))
		if chain.Timestamped > 0 {
			out.line("          %d timestamped at %s", chain.Timestamped, chain.TimestampedAt.Format(time.RFC3339))
		}
	}
	out.line("")
	for _, step := range r.Steps {
		out.line("  %-12s %s", step.Step, strings.TrimSuffix(fmt.Sprintf("%s: %s", step.Status, step.Reason), ": "))
	}
	out.line("")
	shown := r.Failures[:min(len(r.Failures), shownFailures)]
	for _, failure := range shown {
		out.line("%s%s", failure.Code, failurePlace(failure))
		out.line("  %s", failure.Code.Meaning())
		if failure.Action != "" {
			out.line("  It names the action %s.", failure.Action)
		}
		out.line("  %s", failure.Detail)
	}
	if more := r.FailureCount - int64(len(shown)); more > 0 {
		out.line("... and %d more; --json lists further ones", more)
	}
	for _, advice := range r.Advice() {
		out.line("What to do: %s", advice)
	}
	if len(shown) > 0 {
		out.line("")
	}
	printOmissions(out, r.Omissions)
	for _, note := range r.Notes {
		out.line("Note: %s.", note)
	}
	if r.Status != verify.StatusFailed {
		for _, limit := range r.NotCovered {
			out.line("This does not show %s.", limit)
		}
	}
	out.line("%s: %s, %s", r.Status, count(r.Records, "record"), count(r.FailureCount, "failure"))
	return out.err
}

// printOmissions prints the latest declared removals.
func printOmissions(out *printer, omissions []verify.Omission) {
	const shown = 10
	if earlier := len(omissions) - shown; earlier > 0 {
		out.line("Omitted: by %s before these; --json lists them", count(int64(earlier), "admin record"))
		omissions = omissions[earlier:]
	}
	for _, o := range omissions {
		what := count(o.Removed, "record")
		if o.Withheld > 0 {
			what = count(o.Withheld, "withheld event")
		} else if o.Pending > 0 {
			what += fmt.Sprintf(", and %d still to be removed,", o.Pending)
		}
		out.line("Omitted: %s by %s %s at %s: %s", what, o.EventType, o.EventID, o.RecordedAt, o.Reason)
	}
}

func anchorReach(chain verify.ChainReport) string {
	at := chain.AnchoredAt.Format(time.RFC3339)
	switch {
	case chain.AnchoredAt.IsZero():
		return "no anchor"
	case chain.Anchored == chain.Size:
		return "all anchored at " + at
	default:
		return fmt.Sprintf("%d anchored at %s", chain.Anchored, at)
	}
}

func failurePlace(f verify.Failure) (place string) {
	if f.ChainID != "" {
		place = " in chain " + f.ChainID
	}
	if f.Sequence != nil {
		place += fmt.Sprintf(" at sequence %d", *f.Sequence)
	}
	if f.EventID != "" {
		place += " (" + f.EventID + ")"
	}
	return place
}
