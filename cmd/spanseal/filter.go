package main

import (
	"errors"
	"time"

	"github.com/spf13/cobra"

	"github.com/spanseal/spanseal/internal/ledger"
	"github.com/spanseal/spanseal/internal/query"
	"github.com/spanseal/spanseal/internal/redact"
)

// filterFlags are the flags by which every command chooses records.
type filterFlags struct {
	keyFile string

	cmd *cobra.Command
	// values holds those of each flag.
	values map[string]*[]string
	// lookup is set by filter.
	lookup *query.Lookup
}

// add adds the filters that a signed admin record can hold.
func (f *filterFlags) add(cmd *cobra.Command) {
	f.cmd, f.values = cmd, map[string]*[]string{}
	f.addOptions(true)
	cmd.Flags().StringVar(&f.keyFile, "fingerprint-key", "", "the collector's fingerprint key `FILE`, to look for e-mail addresses and masked ids")
}

// addForReading adds all filters.
func (f *filterFlags) addForReading(cmd *cobra.Command) {
	f.add(cmd)
	f.addOptions(false)
}

func (f *filterFlags) addOptions(holdable bool) {
	for _, option := range query.Options() {
		if option.Holdable == holdable {
			f.values[option.Name] = f.cmd.Flags().StringArray(option.Name, nil, option.Usage)
		}
	}
}

// filter returns what the flags say, with further ids. A value that nothing could match is an error.
func (f *filterFlags) filter(ids ...string) (filter ledger.Filter, err error) {
	key, err := fingerprintKey(f.cmd, f.keyFile)
	if err != nil {
		return filter, err
	}
	f.lookup = query.NewLookup(key)
	given := map[string][]string{"id": ids}
	for name, values := range f.values {
		given[name] = append(given[name], *values...)
	}
	filter, err = query.ParseFilter(given, f.lookup, time.Now())
	if wrong, ok := errors.AsType[*query.FilterError](err); errors.Is(err, query.ErrMasked) {
		err = withHint(err, fingerprintKeyHint)
	} else if ok && wrong.Hint != "" {
		err = withHint(err, wrong.Hint)
	}
	return filter, err
}

const fingerprintKeyHint = "pass the collector's fingerprint.key as --fingerprint-key, or ask its keeper to run 'spanseal pseudonym'"

// fingerprintKey reads --fingerprint-key, and holds it against the ledger that the command names first.
// Without the flag it returns nil.
func fingerprintKey(cmd *cobra.Command, file string) (*redact.Key, error) {
	if !cmd.Flags().Changed("fingerprint-key") {
		return nil, nil
	}
	key, err := redact.LoadKey(file)
	if err == nil {
		var from source
		defer from.close()
		if err := from.open(cmd.Context(), cmd.Flags().Arg(0)); err != nil {
			return nil, err
		}
		from.Damaged = func(error) {} // The command tells of it.
		err = from.CheckKey(cmd.Context(), key)
	}
	if err != nil {
		return nil, withHint(err, "--fingerprint-key takes the fingerprint.key that the collector used for these records")
	}
	return key, nil
}
