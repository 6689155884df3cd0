package story

import (
	"slices"

	"github.com/spanseal/spanseal/internal/ledger"
	"github.com/spanseal/spanseal/internal/query"
	"github.com/spanseal/spanseal/verify"
)

// tone keeps the colour of success from an action that needs attention.
func tone(entry *ledger.Entry) string {
	outcome := query.OutcomeOf(entry)
	if (outcome == "completed" || outcome == "observed" || outcome == "denied") && entry.Record.AuditEvent.NeedsAttention() {
		return "attention"
	}
	return outcome
}

// Flaw says what is wrong with a record, and names its action as the record now does.
func Flaw(entry *ledger.Entry) string {
	e := &entry.Record.AuditEvent
	return phrase(verify.Code(entry.Flaw).Meaning(), "It is", e.EventID+opt(" (%s)", phrase(action(e), e.RequestedAction.Resource.ID))+",",
		"and now says \""+query.Outcome(e.EventType)+"\".")
}

// Flawed reports whether a record of the action has failed its checks.
func (b Brief) Flawed() bool {
	return b.Outcome == query.OutcomeChanged || b.Outcome == query.OutcomeUntrusted
}

// mark puts a record's flaw in the place of what it says of itself.
func mark(b *Brief, flawed *ledger.Entry) {
	b.Outcome, b.Tone = query.OutcomeOf(flawed), query.OutcomeOf(flawed)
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
