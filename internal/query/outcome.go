package query

import (
	"slices"
	"strings"

	"github.com/spanseal/spanseal/internal/ledger"
	"github.com/spanseal/spanseal/record"
)

// The outcomes that take the place of a record's type.
const (
	// OutcomeChanged is a record that is not as it was signed.
	OutcomeChanged = "changed"
	// OutcomeUntrusted is a record whose key the registry does not vouch for.
	OutcomeUntrusted = "untrusted"
	// OutcomeUnknown is a call that ran with authority or needed none, to an unknown result.
	OutcomeUnknown = "unknown"
)

// OutcomeOf says in a word what a reader may take from a record.
func OutcomeOf(entry *ledger.Entry) string {
	switch e := &entry.Record.AuditEvent; {
	case Changed(entry):
		return OutcomeChanged
	case entry.Flaw != "":
		return OutcomeUntrusted
	case (e.EventType == record.EventTypeActionCompleted || e.EventType == record.EventTypeActionObserved) && (e.ResultUnknown() || e.ResultNotShown()):
		return OutcomeUnknown
	default:
		return Outcome(e.EventType)
	}
}

// Outcome returns the last part of an event type: completed, denied and so on.
func Outcome(t record.EventType) string {
	if t.IsAction() {
		return string(t[strings.LastIndexByte(string(t), '.')+1:])
	}
	return strings.TrimPrefix(string(t), "agent.")
}

// Outcomes returns those that an action can have.
func Outcomes() []string {
	all := []string{OutcomeChanged, OutcomeUntrusted, OutcomeUnknown}
	for _, t := range record.EventTypeValues() {
		if t.IsAction() {
			all = append(all, Outcome(t))
		}
	}
	return all
}

// Complete reports whether no required field and no step of the evidence is lacking.
func Complete(e *record.Event) bool {
	return len(e.Missing) == 0 && e.EventType != record.EventTypeActionIncomplete &&
		!slices.ContainsFunc(e.Findings, func(f record.Finding) bool { return f.Code.Severity() == record.SeverityIncomplete })
}
