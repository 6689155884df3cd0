package main

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/spanseal/spanseal/internal/ledger"
	"github.com/spanseal/spanseal/internal/query"
	"github.com/spanseal/spanseal/internal/redact"
	"github.com/spanseal/spanseal/record"
)

// filterFlags are the flags by which every command chooses records.
type filterFlags struct {
	ids, types, findings, actors, resources, organizations []string
	// A time is a list so that an empty one can be told from none.
	since, until []string
	attestations []string
	keyFile      string

	cmd *cobra.Command
	// lookup is set by filter.
	lookup *query.Lookup
}

func (f *filterFlags) add(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringArrayVar(&f.ids, "id", nil, "an event, action, execution, decision, call, request, correlation or trace `ID`")
	flags.StringArrayVar(&f.types, "type", nil, "a `TYPE`: completed, observed, denied, pending, incomplete, violation, or a whole event type")
	flags.StringArrayVar(&f.findings, "finding", nil, "a finding's `CODE`")
	flags.StringArrayVar(&f.actors, "actor", nil, "the `ID` of any actor or reviewer")
	flags.StringArrayVar(&f.resources, "resource", nil, "a resource's `ID`")
	flags.StringArrayVar(&f.organizations, "organization", nil, "an organization's `REF`")
	flags.StringArrayVar(&f.since, "since", nil, "from this `TIME` on: 2027-01-02, 2027-01-02T09:00:00+01:00, or 36h or 7d ago")
	flags.StringArrayVar(&f.until, "until", nil, "before this `TIME`, or up to the end of this day; UTC unless it has an offset")
	flags.StringVar(&f.keyFile, "fingerprint-key", "", "the collector's fingerprint key `FILE`, to look for e-mail addresses and masked ids")
	f.cmd = cmd
}

// addForReading also adds the filters that a signed admin record cannot hold.
func (f *filterFlags) addForReading(cmd *cobra.Command) {
	f.add(cmd)
	cmd.Flags().StringArrayVar(&f.attestations, "attestation", nil, "`KIND`: self_reported if any decision is, or verified_sender if all are")
}

// filter returns what the flags say. A value that nothing could match is an error.
func (f *filterFlags) filter() (filter ledger.Filter, err error) {
	if f.lookup, err = f.openLookup(); err != nil {
		return filter, err
	}
	var errs [9]error
	now := time.Now()
	filter.IDs, errs[0] = f.storedValues("id", f.ids)
	filter.Actors, errs[1] = f.storedValues("actor", f.actors)
	filter.Resources, errs[2] = f.storedValues("resource", f.resources)
	filter.Organizations, errs[3] = f.storedValues("organization", f.organizations)
	filter.Types, errs[4] = namedValues("type", f.types, record.EventTypeValues())
	filter.Findings, errs[5] = namedValues("finding", f.findings, record.FindingCodeValues())
	filter.Since, errs[6] = timeValue("since", f.since, now, 0)
	filter.Until, errs[7] = timeValue("until", f.until, now, 24*time.Hour)
	filter.Attestations, errs[8] = namedValues("attestation", f.attestations, record.AttestationValues())
	if err := errors.Join(errs[:]...); err != nil {
		return filter, err
	}
	if !filter.Until.IsZero() && !filter.Since.Before(filter.Until) {
		return filter, errors.New("--since is not before --until")
	}
	return filter, nil
}

const fingerprintKeyHint = "pass the collector's fingerprint.key as --fingerprint-key, or ask its keeper to run 'spanseal pseudonym'"

// openLookup reads --fingerprint-key, and holds it against the ledger that the command names first.
func (f *filterFlags) openLookup() (*query.Lookup, error) {
	if !f.cmd.Flags().Changed("fingerprint-key") {
		return query.NewLookup(nil), nil
	}
	key, err := redact.LoadKey(f.keyFile)
	if err == nil {
		var from source
		defer from.close()
		if err := from.open(f.cmd.Context(), f.cmd.Flags().Arg(0)); err != nil {
			return nil, err
		}
		from.Damaged = func(error) {} // The command tells of it.
		err = from.CheckKey(f.cmd.Context(), key)
	}
	if err != nil {
		return nil, withHint(err, "--fingerprint-key takes the fingerprint.key that the collector used for these records")
	}
	return query.NewLookup(key), nil
}

// storedValues returns the values as records hold them, so that no hold, bundle or page has the real ones.
func (f *filterFlags) storedValues(flag string, values []string) (stored []string, _ error) {
	for _, value := range values {
		if strings.TrimSpace(value) == "" {
			return nil, fmt.Errorf("--%s is empty", flag)
		}
		value, err := f.lookup.Stored(value)
		if err != nil {
			return nil, withHint(fmt.Errorf("--%s %w", flag, err), fingerprintKeyHint)
		}
		stored = append(stored, value)
	}
	return stored, nil
}

// namedValues reads names, whole or by their last part, in any letter case.
func namedValues[T ~string](flag string, values []string, known []T) ([]T, error) {
	var chosen []T
	for _, list := range values {
		for value := range strings.SplitSeq(list, ",") {
			name := "." + strings.ReplaceAll(strings.ToLower(strings.TrimSpace(value)), "-", "_")
			i := slices.IndexFunc(known, func(k T) bool { return strings.HasSuffix("."+string(k), name) })
			if i < 0 {
				return nil, withHint(fmt.Errorf("--%s %q is unknown", flag, value), fmt.Sprintf("it takes one or more of %s", known))
			}
			chosen = append(chosen, known[i])
		}
	}
	return chosen, nil
}

// timeValue reads a time. A date stands for its start plus intoDay.
func timeValue(flag string, values []string, now time.Time, intoDay time.Duration) (time.Time, error) {
	if len(values) == 0 {
		return time.Time{}, nil
	}
	value := strings.TrimSpace(values[len(values)-1])
	if day, err := time.Parse(time.DateOnly, value); err == nil {
		return day.Add(intoDay), nil
	}
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04Z07:00", "2006-01-02T15:04:05", "2006-01-02T15:04"} {
		if at, err := time.Parse(layout, strings.Replace(strings.ToUpper(value), " ", "T", 1)); err == nil {
			return at.UTC(), nil
		}
	}
	now = now.UTC().Truncate(time.Second)
	if number, ok := strings.CutSuffix(value, "d"); ok {
		if days, err := strconv.ParseUint(number, 10, 16); err == nil {
			return now.AddDate(0, 0, -int(days)), nil
		}
	}
	if ago, err := time.ParseDuration(value); err == nil && ago > 0 {
		return now.Add(-ago), nil
	}
	return time.Time{}, withHint(fmt.Errorf("--%s %q is not a time", flag, value),
		"write 2027-01-02, 2027-01-02T09:00:00+01:00, or how long ago: 36h, 7d")
}
