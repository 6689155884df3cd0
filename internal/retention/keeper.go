package retention

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/spanseal/spanseal/internal/blob"
	"github.com/spanseal/spanseal/internal/ledger"
	"github.com/spanseal/spanseal/internal/ledger/writer"
	"github.com/spanseal/spanseal/record"
)

// Keeper holds, releases, prunes and erases the records of one ledger, also
// while a collector writes it. It is not safe for concurrent use.
type Keeper struct {
	// By, if set, is named in holds, reviews and exports.
	By record.Person
	// Reading and Removing are told which segment a pass has reached, from 1 on. Neither may be nil.
	Reading, Removing func(done, total int)

	editor *writer.Editor
	find   OpenFinder
}

// OpenFinder returns a Finder of the records that a ledger has now.
type OpenFinder func(context.Context, *ledger.Ledger) (ledger.Finder, error)

// Open opens an existing ledger. It changes nothing. Publishing and pruning
// take a nil find, so that the exporter links no query code.
func Open(ctx context.Context, settings writer.Settings, find OpenFinder) (_ *Keeper, err error) {
	k := &Keeper{Reading: func(int, int) {}, Removing: func(int, int) {}, find: find}
	if settings.RetainUntil == nil {
		settings.RetainUntil = func(class string, at time.Time) time.Time { return retainUntil(classesOf(k.editor.Known()), class, at) }
	}
	if k.editor, err = writer.OpenEditor(ctx, settings); err != nil {
		return nil, err
	}
	return k, nil
}

// Publish records the classes, sorted by name, unless they are those in force.
// Pruning obeys only what is so recorded, and the ledger shows who said so when.
func (k *Keeper) Publish(ctx context.Context, classes []record.RetentionClass) error {
	adminRecords, err := k.editor.AdminRecords(ctx)
	if err != nil || slices.EqualFunc(classesOf(adminRecords), classes, sameClass) {
		return err
	}
	_, err = k.editor.Declare(ctx, record.EventTypeLedgerRetention, record.Act{Reason: "the exporter's configuration", Classes: classes})
	return err
}

// Note signs a review or an export, and returns its event id.
func (k *Keeper) Note(ctx context.Context, kind record.EventType, act record.Act) (string, error) {
	act.By = k.By
	for tries := 1; ; tries++ {
		var ids []string
		_, err := k.editor.AdminRecords(ctx)
		if err == nil {
			ids, err = k.editor.Declare(ctx, kind, act)
		}
		if err == nil {
			return ids[0], nil
		} else if !errors.Is(err, writer.ErrStale) || tries == 10 { // What came in between does not matter to it.
			return "", err
		}
	}
}

func classesOf(adminRecords []*record.Event) []record.RetentionClass {
	for _, adminRecord := range slices.Backward(adminRecords) {
		if adminRecord.EventType == record.EventTypeLedgerRetention {
			return adminRecord.Ledger.Classes
		}
	}
	return nil
}

// Apply declares a plan's removals and carries them out. The plan must be this
// Keeper's latest. It returns the event ids of the admin records that it wrote.
//
// If it fails or is killed, the ledger still verifies, and the next plan takes
// up what was declared and not done.
func (k *Keeper) Apply(ctx context.Context, plan *Plan) (ids []string, err error) {
	if ids, err = k.apply(ctx, plan); err != nil || plan.kind != record.EventTypeLedgerErase || len(plan.adminRecords) == 0 {
		return ids, err
	}
	// From its declaration on, writers withhold an erased action's amendments.
	// Any that they stored between the plan and then must go as well.
	for {
		late, err := k.plan(ctx, record.EventTypeLedgerErase, func(p *planner) error { return p.planStragglers(ctx, writer.ReasonLate) })
		if err != nil || late.Records == 0 {
			return ids, err
		}
		more, err := k.apply(ctx, late)
		if ids = append(ids, more...); err != nil {
			return ids, err
		}
		plan.Records += late.Records
	}
}

func (k *Keeper) apply(ctx context.Context, plan *Plan) (ids []string, err error) {
	if len(plan.adminRecords) > 0 || plan.Pending > 0 {
		ids, err = k.editor.Declare(ctx, plan.kind, plan.adminRecords...)
	}
	for i := 0; i < len(plan.work) && err == nil; i++ {
		k.Removing(i+1, len(plan.work))
		err = k.editor.Remove(ctx, plan.work[i].segment, plan.work[i].ranges)
		if plan.work[i].ranges == nil && errors.Is(err, blob.ErrLocked) {
			err = nil // What an earlier run left waits for its lock to end.
		}
	}
	if err == nil {
		err = k.editor.Tidy(ctx)
	}
	return ids, err
}
