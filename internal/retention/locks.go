package retention

import (
	"slices"
	"time"

	"github.com/spanseal/spanseal/internal/ledger"
	"github.com/spanseal/spanseal/internal/ledger/writer"
	"github.com/spanseal/spanseal/record"
)

// Protect has a writer in a bucket lock its objects by these classes, and put a
// legal hold on new records that a hold's filter meets.
func Protect(settings *writer.Settings, classes []record.RetentionClass) {
	settings.RetainUntil = func(class string, at time.Time) time.Time { return retainUntil(classes, class, at) }
	settings.Held = func(adminRecords []*record.Event) func(*record.Event) bool {
		holds := Holds(adminRecords)
		return func(e *record.Event) bool {
			return slices.ContainsFunc(holds, func(h Hold) bool { return h.Filter.Match(e) })
		}
	}
}

// retainUntil returns the zero time for a class without an end: a lock must have
// one, and nobody could take back a guess. The ledger's admin records get the longest.
func retainUntil(classes []record.RetentionClass, name string, at time.Time) (until time.Time) {
	for _, class := range classes {
		duration, _ := ParseDuration(class.Duration) // What does not parse has no end.
		if end, ends := duration.End(at); ends && (name == class.Name || name == ledger.ClassLedger) && end.After(until) {
			until = end
		}
	}
	return until
}
