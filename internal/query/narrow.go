package query

import (
	"context"
	"math"
	"slices"
	"strconv"

	"github.com/spanseal/spanseal/internal/ledger"
	"github.com/spanseal/spanseal/record"
)

// narrow yields the entries that meet the conditions which a ledger.Filter leaves to this package.
func (r *Reader) narrow(ctx context.Context, entries ledger.Entries, terms []ledger.Term) ledger.Entries {
	return func(yield func(ledger.Entry, error) bool) {
		meets, err := r.testAll(ctx, terms)
		if err != nil {
			yield(ledger.Entry{}, err)
			return
		}
		for entry, err := range entries {
			if (err != nil || meets(&entry)) && !yield(entry, err) {
				return
			}
		}
	}
}

func (r *Reader) testAll(ctx context.Context, terms []ledger.Term) (_ func(*ledger.Entry) bool, err error) {
	tests := make([]func(*ledger.Entry) bool, len(terms))
	for i, term := range terms {
		if tests[i], err = r.test(ctx, term); err != nil {
			return nil, err
		}
	}
	return func(entry *ledger.Entry) bool {
		return !slices.ContainsFunc(tests, func(test func(*ledger.Entry) bool) bool { return !test(entry) })
	}, nil
}

func (r *Reader) test(ctx context.Context, term ledger.Term) (func(*ledger.Entry) bool, error) {
	switch term.Name {
	case "min-amount", "max-amount":
		within := amountTest(term)
		return func(entry *ledger.Entry) bool { return within(amountOf(&entry.Record.AuditEvent)) }, nil
	case "review":
		reviewed, err := r.Reviewed(ctx)
		return func(entry *ledger.Entry) bool {
			e := &entry.Record.AuditEvent
			return slices.Contains(term.Values, reviewState(e.NeedsAttention(), reviewed.Has(KeyOf(e.EventID))))
		}, err
	}
	fields := compared(term.Name)
	return func(entry *ledger.Entry) bool {
		return slices.ContainsFunc(fields, func(i int) bool { return overlap(options[i].values(entry), term.Values) })
	}, nil
}

func overlap(a, b []string) bool {
	return slices.ContainsFunc(a, func(value string) bool { return slices.Contains(b, value) })
}

// amountOf returns NaN, which meets no bound, for an event with no amount.
func amountOf(e *record.Event) float64 {
	if e.RequestedAction.Amount.Value == "" {
		return math.NaN()
	}
	amount, _ := strconv.ParseFloat(e.RequestedAction.Amount.Value, 64) // One out of range is infinite.
	return amount
}

func amountTest(term ledger.Term) func(float64) bool {
	bound, _ := strconv.ParseFloat(term.Values[len(term.Values)-1], 64)
	if term.Name == "min-amount" {
		return func(amount float64) bool { return amount >= bound }
	}
	return func(amount float64) bool { return amount <= bound }
}

func reviewState(needsAttention, reviewed bool) string {
	switch {
	case reviewed:
		return ReviewClosed
	case needsAttention:
		return ReviewOpen
	default:
		return ""
	}
}

// Reviewed returns the records that a sound review names.
func (r *Reader) Reviewed(ctx context.Context) (Set, error) {
	reviewed := Set{}
	segments := slices.DeleteFunc(slices.Clone(r.segments), func(s ledger.Segment) bool { return ledger.ClassOf(s.Chain) != ledger.ClassLedger })
	for entry, err := range r.scan(ctx, segments, newPrefilter([]string{string(record.EventTypeLedgerReview)})) {
		if err != nil {
			return nil, err
		}
		if id := entry.Record.AuditEvent.Ledger.Review.EventID; id != "" && entry.Flaw == "" {
			reviewed.Add(KeyOf(id))
		}
	}
	return reviewed, nil
}
