package writer

import (
	"context"
	"slices"

	"github.com/spanseal/spanseal/internal/ledger"
	"github.com/spanseal/spanseal/internal/ledger/inorder"
	"github.com/spanseal/spanseal/keys"
	"github.com/spanseal/spanseal/record"
)

// adminSeen says how many admin records were read and judged, and by which registry. A
// revocation can void a release without any new admin record.
type adminSeen struct {
	read, judged int
	registry     *keys.Registry
}

// followAdminRecords brings a writer in a bucket up to date with the admin records it has read.
// New records are held as the holds in effect say, and the index of an open run is built
// anew, since removed records must not be in it.
func (w *Writer) followAdminRecords(ctx context.Context) error {
	adminRecords, effective := w.adminRecords.log.Records, &w.adminRecords.effective
	now := adminSeen{len(adminRecords), effective.judged, effective.registry}
	if !w.segments.shared() || w.followed == now {
		return nil
	}
	removes := slices.ContainsFunc(adminRecords[w.followed.read:], func(adminRecord ledger.Entry) bool { return adminRecord.Record.AuditEvent.Ledger.Ranges != nil })
	var held func(*record.Event) bool
	if w.settings.Held != nil {
		held = w.settings.Held(effective.adminRecords)
	}
	for _, c := range w.chains {
		c.held, c.sound = held, c.sound && !removes
		if err := c.recover(ctx); err != nil {
			return err
		}
	}
	w.followed = now
	return nil
}

// HasHolds reports whether the storage has legal holds of its own.
func (e *Editor) HasHolds() bool { return e.segments.shared() }

// SetHolds decides anew on the legal hold of each object of a segment that has
// one of the touched sequences. It is on if the object also has one of keep, or
// a record whose scope.legal_hold is in force.
func (e *Editor) SetHolds(ctx context.Context, s ledger.Segment, touched, keep []int64, inForce func(*record.Event) bool) error {
	return e.segments.setHolds(ctx, s, touched, keep, inForce)
}

func (o objects) setHolds(ctx context.Context, s ledger.Segment, touched, keep []int64, inForce func(*record.Event) bool) error {
	parts, err := o.ledger.Parts(ctx, s)
	if err != nil {
		return err
	}
	held := ledger.PartsWith(parts, slices.Sorted(slices.Values(keep)))
	return inorder.Each(ledger.PartsWith(parts, slices.Sorted(slices.Values(touched))), func(part ledger.Segment) (err error) {
		on := slices.Contains(held, part)
		if !on {
			if on, err = o.hasFlagged(ctx, part, inForce); err != nil {
				return err
			}
		}
		return o.SetHold(ctx, part.Name(), on)
	})
}

func (o objects) hasFlagged(ctx context.Context, part ledger.Segment, inForce func(*record.Event) bool) (bool, error) {
	content, err := o.ledger.Read(ctx, part, nil)
	for line := range content.Lines() {
		if entry, err := line.Parse(); err != nil {
			return false, line.Damaged(err)
		} else if entry.Record != nil && inForce(&entry.Record.AuditEvent) {
			return true, nil
		}
	}
	return false, err
}
