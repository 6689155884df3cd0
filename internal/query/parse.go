package query

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spanseal/spanseal/internal/ledger"
	"github.com/spanseal/spanseal/record"
)

// FilterError is a value that nothing could match.
type FilterError struct {
	// Name is that of the Option.
	Name    string
	Problem error
	// Hint says what it takes.
	Hint string
}

func (e *FilterError) Error() string { return "--" + e.Name + " " + e.Problem.Error() }
func (e *FilterError) Unwrap() error { return e.Problem }

// ParseFilter reads the values that a person gave for each Option. The filter has them
// as records do, so that no hold, bundle or page has the real ones.
func ParseFilter(given map[string][]string, lookup *Lookup, now time.Time) (f ledger.Filter, _ error) {
	for i := range options {
		o := &options[i]
		var values []string
		for _, value := range given[o.Name] {
			read, err := o.read(value, lookup, now)
			if err != nil {
				return f, err
			}
			values = append(values, read...)
		}
		if values != nil {
			set(&f, o.Name, values)
		}
	}
	if !f.Until.IsZero() && !f.Since.Before(f.Until) {
		return f, &FilterError{Name: "since", Problem: errors.New("is not before the end of the period")}
	}
	return f, nil
}

func set(f *ledger.Filter, name string, values []string) {
	last := values[len(values)-1]
	switch {
	// Only an id leads from an amended record to the latest.
	case name == "id" || name == "about" && f.IDs == nil && !slices.ContainsFunc(values, func(v string) bool { return !ownID(v) }):
		f.IDs = values
	case name == "type":
		f.Types = converted[record.EventType](values)
	case name == "finding":
		f.Findings = converted[record.FindingCode](values)
	case name == "attestation":
		f.Attestations = converted[record.Attestation](values)
	case name == "actor":
		f.Actors = values
	case name == "resource":
		f.Resources = values
	case name == "organization":
		f.Organizations = values
	case name == "since":
		f.Since, _ = record.ParseTime(last)
	case name == "until":
		f.Until, _ = record.ParseTime(last)
	default:
		f.More = append(f.More, ledger.Term{Name: name, Values: values})
	}
}

var (
	// ownID reports whether an id has the form of those that Spanseal makes.
	ownID   = regexp.MustCompile(`^(evt|act)_[0-9a-f]{32}$`).MatchString
	decimal = regexp.MustCompile(`^-?[0-9]{1,30}(\.[0-9]+)?$`)
)

func (o *Option) read(value string, lookup *Lookup, now time.Time) (values []string, _ error) {
	trimmed := strings.TrimSpace(value)
	switch {
	case o.Name == "since" || o.Name == "until":
		at, ok := readTime(trimmed, now, o.Name == "until")
		if !ok {
			return nil, &FilterError{o.Name, fmt.Errorf("%q is not a time", value), "write 2027-01-02, 2027-01-02T09:00:00+01:00, or how long ago: 36h, 7d"}
		}
		return []string{record.Time(at)}, nil
	case trimmed == "":
		return nil, &FilterError{Name: o.Name, Problem: errors.New("is empty")}
	case o.Name == "min-amount" || o.Name == "max-amount":
		if !decimal.MatchString(trimmed) {
			return nil, &FilterError{o.Name, fmt.Errorf("%q is not a number", value), "write 1250.50, with no currency and nothing between the thousands"}
		}
		return []string{trimmed}, nil
	case o.Name == "currency":
		return []string{strings.ToUpper(trimmed)}, nil
	case o.Known == nil:
		stored, err := lookup.Stored(value)
		if err != nil {
			return nil, &FilterError{Name: o.Name, Problem: err}
		}
		return []string{stored}, nil
	}
	// A name may be whole or its last part, in any letter case.
	for part := range strings.SplitSeq(value, ",") {
		name := "." + strings.ReplaceAll(strings.ToLower(strings.TrimSpace(part)), "-", "_")
		i := slices.IndexFunc(o.Known, func(k string) bool { return strings.HasSuffix("."+k, name) })
		if i < 0 {
			return nil, &FilterError{o.Name, fmt.Errorf("%q is unknown", part), fmt.Sprintf("it takes one or more of %s", o.Known)}
		}
		values = append(values, o.Known[i])
	}
	return values, nil
}

// readTime reads a time. A date stands for its start, or for its end.
func readTime(value string, now time.Time, end bool) (time.Time, bool) {
	if day, err := time.Parse(time.DateOnly, value); err == nil && end && day.Year() < 9999 {
		return day.AddDate(0, 0, 1), true
	} else if err == nil {
		return day, true
	}
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04Z07:00", "2006-01-02T15:04:05", "2006-01-02T15:04"} {
		if at, err := time.Parse(layout, strings.Replace(strings.ToUpper(value), " ", "T", 1)); err == nil {
			return at, true
		}
	}
	now = now.UTC().Truncate(time.Second)
	if number, ok := strings.CutSuffix(value, "d"); ok {
		days, err := strconv.ParseUint(number, 10, 16)
		return now.AddDate(0, 0, -int(days)), err == nil
	}
	ago, err := time.ParseDuration(value)
	return now.Add(-ago), err == nil && ago > 0
}
