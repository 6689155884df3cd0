package writer

import (
	"context"
	"errors"
	"io/fs"
	"slices"
	"time"

	"github.com/spanseal/spanseal/internal/ledger"
	"github.com/spanseal/spanseal/record"
)

// ReasonLate is the reason of an erasure that follows from an earlier one.
const ReasonLate = "late evidence of an erased action"

// Erased is the events and actions that erasures cover. The zero value is empty.
type Erased struct {
	// events is false for those that only a repeated admin record names: this ledger never saw them.
	events map[eventKey]bool
	// actions holds the time of each action's latest erasure, by its id.
	actions map[string]time.Time
}

// Add takes note of an admin record.
func (e *Erased) Add(adminRecord *record.Event) {
	if adminRecord.EventType != record.EventTypeLedgerErase {
		return
	}
	if e.events == nil {
		e.events, e.actions = map[eventKey]bool{}, map[string]time.Time{}
	}
	for _, id := range slices.Concat(adminRecord.Ledger.EventIDs, adminRecord.Ledger.Withheld) {
		if key, ok := keyOf(id); ok {
			e.events[key] = e.events[key] || adminRecord.Ledger.Repeated == nil
		}
	}
	at, _ := record.ParseTime(adminRecord.OccurredAt) // The schema has checked its form.
	for _, id := range adminRecord.Ledger.ActionIDs {
		if at.After(e.actions[id]) {
			e.actions[id] = at
		}
	}
}

// Has reports whether an erasure names the event.
func (e *Erased) Has(eventID string) bool {
	key, ok := keyOf(eventID)
	_, found := e.events[key]
	return ok && found
}

// saw reports whether an event was erased from this ledger, or withheld from it.
func (e *Erased) saw(eventID string) bool {
	key, ok := keyOf(eventID)
	return ok && e.events[key]
}

// Covers reports whether an event is erased, replaces an erased event, or has a
// span of an erased action that began before the erasure. A later run may use the
// same ids, and is not covered.
func (e *Erased) Covers(event *record.Event) bool {
	if erased, ok := e.actions[event.Correlation.ActionID]; ok {
		if began, _ := record.ParseTime(event.OccurredAt); began.Before(erased) {
			return true
		}
	}
	return e.Has(event.EventID) || slices.ContainsFunc(event.Replaces(), e.Has)
}

// withholder keeps a Writer from storing erased actions again.
type withholder struct {
	*Editor
	erased Erased
	// noted and anchored count the admin records in effect that are in erased, and the admin records in the anchors.
	noted, anchored int
}

// open reads the admin records, and refuses a ledger that has lost some.
func (w *withholder) open(ctx context.Context, settings *Settings) (err error) {
	if w.Editor, err = newEditor(ctx, settings); err != nil {
		return err
	}
	// Any other error, such as an absent signer's, comes again when it matters.
	if _, err := w.openChains(ctx); errors.Is(err, ledger.ErrDamaged) || errors.Is(err, ErrBehind) {
		return err
	}
	return nil
}

func (w *withholder) update(ctx context.Context) error {
	if err := w.log.Update(ctx); err != nil {
		return err
	}
	anew, err := w.effective.update(w.log, w.settings.Signer)
	if anew {
		w.erased, w.noted = Erased{}, 0
	}
	for ; w.noted < len(w.effective.adminRecords); w.noted++ {
		w.erased.Add(w.effective.adminRecords[w.noted])
	}
	return err
}

// filter returns the events that may be stored. The ids of the others go into
// an admin record first: nothing is dropped unseen, and their own amendments are known
// for what they are, in this process or the next.
func (w *withholder) filter(ctx context.Context, events []*record.Event) ([]*record.Event, error) {
	if err := w.update(ctx); err != nil || w.erased.events == nil {
		return events, err
	}
	offered := len(events)
	var withheld []string
	isWithheld := func(id string) bool { return slices.Contains(withheld, id) }
	events = slices.DeleteFunc(events, func(e *record.Event) bool {
		if w.erased.Has(e.EventID) {
			return true
		}
		covered := w.erased.Covers(e) || slices.ContainsFunc(e.Replaces(), isWithheld)
		if covered {
			withheld = append(withheld, e.EventID)
		}
		return covered
	})
	if len(events) < offered && w.effective.unlisted != "" {
		return nil, errUnlisted(w.effective.unlisted)
	} else if withheld == nil {
		return events, nil
	}
	chains, err := w.openChains(ctx)
	if err != nil {
		return nil, err
	}
	note, err := w.events(record.EventTypeLedgerErase, record.Act{Reason: ReasonLate, Withheld: withheld})
	if err != nil {
		return nil, err
	}
	// If only the anchoring fails, the next checkpoint makes up for it.
	if ids, err := w.write(ctx, chains, note); ids == nil {
		return nil, err
	}
	return events, nil
}

// anchor anchors the admin records that a failure or a killed command left unanchored.
func (w *withholder) anchor(ctx context.Context) error {
	if err := w.update(ctx); err != nil || w.anchored == len(w.log.Records) {
		return err
	}
	adminRecords := len(w.log.Records)
	chains, err := w.openChains(ctx)
	if err == nil {
		_, err = w.write(ctx, slices.DeleteFunc(chains, (*chainWriter).anchored), nil)
	}
	if err == nil {
		w.anchored = adminRecords
	} else if errors.Is(err, ErrStale) || errors.Is(err, fs.ErrExist) {
		return nil // Somebody else is at it. The next checkpoint looks again.
	}
	return err
}
