package story

import (
	"slices"

	"github.com/spanseal/spanseal/internal/ledger"
	"github.com/spanseal/spanseal/internal/query"
	"github.com/spanseal/spanseal/record"
	"github.com/spanseal/spanseal/verify"
)

// The outcomes that take the place of a record's type.
const (
	// OutcomeChanged is a record that is not as it was signed.
	OutcomeChanged = "changed"
	// OutcomeUntrusted is a record whose key the registry does not vouch for.
	OutcomeUntrusted = "untrusted"
	// OutcomeUnknown is a call that ran with authority, to an unknown result.
	OutcomeUnknown = "unknown"
)

// OutcomeOf says in a word what a reader may take from a record.
func OutcomeOf(entry *ledger.Entry) string {
	switch e := &entry.Record.AuditEvent; {
	case query.Changed(entry):
		return OutcomeChanged
	case entry.Flaw != "":
		return OutcomeUntrusted
	case e.EventType == record.EventTypeActionCompleted && (e.ResultUnknown() || e.ResultNotShown()):
		return OutcomeUnknown
	default:
		return Outcome(e.EventType)
	}
}

// tone keeps the colour of success from an action that needs attention.
func tone(entry *ledger.Entry) string {
	outcome := OutcomeOf(entry)
	if (outcome == "completed" || outcome == "denied") && entry.Record.AuditEvent.NeedsAttention() {
		return "attention"
	}
	return outcome
}

// Flaw says what is wrong with a record, and names its action as the record now does.
func Flaw(entry *ledger.Entry) string {
	e := &entry.Record.AuditEvent
	return phrase(verify.Code(entry.Flaw).Meaning(), "It is", e.EventID+opt(" (%s)", phrase(action(e), e.RequestedAction.Resource.ID))+",",
		"and now says \""+Outcome(e.EventType)+"\".")
}

// Flawed reports whether a record of the action has failed its checks.
func (b Brief) Flawed() bool { return b.Outcome == OutcomeChanged || b.Outcome == OutcomeUntrusted }

// mark puts a record's flaw in the place of what it says of itself.
func mark(b *Brief, flawed *ledger.Entry) {
	b.Outcome, b.Tone = OutcomeOf(flawed), OutcomeOf(flawed)
	b.Remark = verify.Code(flawed.Flaw).Meaning() + " Do not rely on what is shown of this action."
}

// warnings tells of each flaw, and then what to do.
func warnings(flaws []ledger.Entry) []string {
	var what, advice []string
	for i := range flaws {
		what = append(what, Flaw(&flaws[i]))
		if text := verify.Code(flaws[i].Flaw).Advice(); !slices.Contains(advice, text) {
			advice = append(advice, text)
		}
	}
	return append(what, advice...)
}
