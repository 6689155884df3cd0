package story

import (
	"cmp"
	"slices"
	"strings"

	"github.com/spanseal/spanseal/internal/ledger"
	"github.com/spanseal/spanseal/internal/query"
	"github.com/spanseal/spanseal/record"
)

// Review is a person's verdict on an action's findings.
type Review struct {
	Text, Note string
	// Term explains a reviewer's pseudonym.
	Term string
	// Concerns are those of the record that was reviewed, if that is sound and still held.
	Concerns []string
	// Stands says that it is the last, and closes the findings of the latest record.
	Stands bool
}

var reviewVerdicts = map[record.Verdict]string{
	record.VerdictConfirmed:  "A real problem, now dealt with",
	record.VerdictAccepted:   "It happened, and is acceptable",
	record.VerdictFalseAlarm: "A false alarm",
}

// Verdict says a review's verdict in plain words.
func Verdict(v record.Verdict) string { return reviewVerdicts[v] }

// Concerns says all that makes a record need a review. One review closes all of it.
func Concerns(e *record.Event) (all []string) {
	for _, f := range e.Findings {
		if text := Explain(f.Code); f.Code.NeedsAttention() && !slices.Contains(all, text) {
			all = append(all, text)
		}
	}
	if e.ResultUnknown() {
		all = append(all, effectUnknown)
	}
	return all
}

const effectUnknown = "It is not known whether the call took effect."

func reviews(d *query.History) []Review {
	all := make([]Review, len(d.Reviews))
	replaced := false
	for i := len(all) - 1; i >= 0; i-- {
		entry := &d.Reviews[i]
		e, closes := &entry.Record.AuditEvent, d.Closes(entry)
		caveat := cmp.Or(when(entry.Flaw != "", "This review cannot be trusted, and closes nothing."),
			when(!closes, "New evidence came later, so this review no longer closes the action."), when(replaced, "A later review replaces it."))
		all[i] = Review{
			Text: phrase("Reviewed by", person(e.Ledger.By), "at", clock(e.OccurredAt)+":", Verdict(e.Ledger.Review.Verdict)+".", caveat),
			Note: clause(e.Ledger.Reason), Stands: caveat == "", Term: when(strings.Contains(e.Ledger.By.ID, "pseudonym:"), pseudonymTerm),
		}
		for _, version := range append([]ledger.Entry{d.Latest}, d.Earlier...) {
			if version.Claims.EventID == e.Ledger.Review.EventID && version.Flaw+entry.Flaw == "" {
				all[i].Concerns = Concerns(&version.Record.AuditEvent)
			}
		}
		replaced = replaced || closes
	}
	return all
}

func person(p record.Person) string {
	if p.Name == "" {
		return clause(p.ID)
	}
	return phrase(p.Name, opt("(%s)", p.ID))
}
