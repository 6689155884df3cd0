package query

import (
	"context"
	"math"
	"slices"
	"strconv"

	"github.com/spanseal/spanseal/internal/ledger"
	"github.com/spanseal/spanseal/record"
)

// question is a filter, ready for the records.
type question struct {
	// segments, ids and prefilter rule out what cannot match: by its times, its index and its bytes.
	segments  []ledger.Segment
	ids       []string
	prefilter prefilter
	// meets is the whole test. It runs on any goroutine, and reads records to that depth.
	meets func(*ledger.Entry) bool
	depth record.Depth
	// rulesOut, if set, is the prefilter for a record that is read, but not yet checked.
	rulesOut func(*ledger.Entry) bool
}

// ask prepares a filter. With actionsOnly, other records meet it only if it names their type or their event id.
func (r *Reader) ask(ctx context.Context, f ledger.Filter, actionsOnly bool) (*question, error) {
	f, err := r.followIDs(ctx, f)
	if err != nil {
		return nil, err
	}
	meetsMore, err := r.testAll(ctx, f.More)
	meetsFilter := func(entry *ledger.Entry) bool { return f.Match(&entry.Record.AuditEvent) && meetsMore(entry) }
	q := &question{segments: r.segments, ids: f.Indexed(), prefilter: prefilterOf(&f), meets: func(entry *ledger.Entry) bool {
		e := &entry.Record.AuditEvent
		return (!actionsOnly || e.EventType.IsAction() || len(f.Types) > 0 || slices.Contains(f.IDs, e.EventID)) && meetsFilter(entry)
	}}
	if slices.ContainsFunc(f.Terms(), func(t ledger.Term) bool { return slices.Contains(compared(t.Name), optionAt("id")) }) {
		q.depth = record.DepthIDs
	}
	asksForFlaws := func(t ledger.Term) bool {
		return t.Name == "outcome" && overlap(t.Values, []string{OutcomeChanged, OutcomeUntrusted})
	}
	if !f.IsZero() && !slices.ContainsFunc(f.More, asksForFlaws) {
		q.rulesOut = func(entry *ledger.Entry) bool { return !meetsFilter(entry) }
	}
	if !f.Since.IsZero() || !f.Until.IsZero() {
		q.segments = ledger.Select(r.segments, func(s ledger.Segment) bool {
			summary, ok := r.indexes.Summary(ctx, s)
			return !ok || summary.Occurred.Overlaps(f.Since, f.Until)
		})
	}
	return q, err
}

// testAll tests the conditions which a ledger.Filter leaves to this package.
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
			return slices.Contains(term.Values, reviewState(e.NeedsAttention(), reviewed.Has(ledger.KeyOf(e.EventID))))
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
			reviewed.Add(ledger.KeyOf(id))
		}
	}
	return reviewed, nil
}
