package retention

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spanseal/spanseal/internal/ledger"
	"github.com/spanseal/spanseal/record"
)

// ErrNoSuchHold means that a release matches no hold in force.
var ErrNoSuchHold = errors.New("no hold in force has these filters or this id")

// Hold keeps from pruning and erasure the records that meet its filter, now or
// later, and the records that belong with those.
type Hold struct {
	// ID is the event id of the admin record that placed it, or of a scope hold's first record.
	ID       string
	PlacedAt string
	Reason   string
	Filter   ledger.Filter
}

// released holds the ids that releases name: of placed holds, and of records
// with scope.legal_hold.
type released map[string]bool

func releasedBy(adminRecords []*record.Event) released {
	ids := released{}
	for _, adminRecord := range adminRecords {
		if adminRecord.EventType == record.EventTypeLedgerRelease {
			for _, id := range adminRecord.Ledger.Holds {
				ids[id] = true
			}
		}
	}
	return ids
}

// Holds returns the placed holds that are in force after the given admin records.
func Holds(adminRecords []*record.Event) (holds []Hold) {
	ended := releasedBy(adminRecords)
	for _, adminRecord := range adminRecords {
		if adminRecord.EventType == record.EventTypeLedgerHold && !ended[adminRecord.EventID] {
			holds = append(holds, Hold{adminRecord.EventID, adminRecord.OccurredAt, adminRecord.Ledger.Reason, readFilter(&adminRecord.Ledger.Filter)})
		}
	}
	return holds
}

// Hold places a hold. It returns its id, and how many records it covers for now.
func (k *Keeper) Hold(ctx context.Context, filter ledger.Filter, reason string) (id string, covered int64, err error) {
	v, err := k.view(ctx)
	if err != nil {
		return "", 0, err
	}
	held := bySegment{}
	if err := v.eachCovered(ctx, filter, func(m *member) { covered++; v.note(held, m) }); err != nil {
		return "", 0, err
	}
	// Whatever else happened while counting, a hold must not be turned away.
	if _, err := k.editor.AdminRecords(ctx); err != nil {
		return "", 0, err
	}
	ids, err := k.editor.Declare(ctx, record.EventTypeLedgerHold, record.Act{Reason: reason, By: k.By, Filter: recordFilter(&filter), Covered: covered})
	if err != nil {
		return "", 0, err
	}
	return ids[0], covered, v.setHolds(ctx, held, held)
}

// Release ends the holds that have exactly this filter, or whose id it names,
// and returns them. Part of a hold cannot be released. A scope hold is named by
// the id of its action or of a record, where no placed hold has that filter.
func (k *Keeper) Release(ctx context.Context, filter ledger.Filter, reason string) ([]Hold, error) {
	v, err := k.view(ctx)
	if err != nil {
		return nil, err
	}
	var placed []Hold
	ids, wanted := filter.IDs, recordFilter(&filter)
	for _, hold := range v.holds {
		if own := recordFilter(&hold.Filter); slices.Equal(own.AppendJSON(nil), wanted.AppendJSON(nil)) {
			placed, ids = append(placed, hold), nil
		} else if slices.Contains(filter.IDs, hold.ID) {
			placed = append(placed, hold)
		}
	}
	var flagged []*member
	if len(ids) > 0 {
		flagged, err = v.flagged(ctx, filter, func(m *member) bool { return slices.Contains(ids, m.EventID) || slices.Contains(ids, m.action) })
		if err != nil {
			return nil, err
		}
	}
	return v.release(ctx, reason, placed, flagged)
}

// release declares the end of placed holds and of records' scope holds.
func (v *view) release(ctx context.Context, reason string, placed []Hold, flagged []*member) ([]Hold, error) {
	var ids []string
	var scoped scopeHolds
	for _, hold := range placed {
		ids = append(ids, hold.ID)
	}
	freed := bySegment{}
	for _, m := range flagged {
		ids = append(ids, m.EventID)
		scoped.add(*m.scopeHold)
		v.note(freed, m)
	}
	if ids == nil {
		return nil, ErrNoSuchHold
	}
	var adminRecords []record.Act
	for some := range slices.Chunk(set(ids), roundSize) {
		adminRecords = append(adminRecords, record.Act{Reason: reason, Holds: some})
	}
	ended := slices.Concat(placed, scoped.holds)
	if _, err := v.editor.Declare(ctx, record.EventTypeLedgerRelease, adminRecords...); err != nil || !v.editor.HasHolds() {
		return ended, err
	}
	for _, id := range ids {
		v.released[id] = true
	}
	held := bySegment{}
	for _, hold := range v.holds {
		into := held
		if v.released[hold.ID] {
			into = freed
		}
		if err := v.eachCovered(ctx, hold.Filter, func(m *member) { v.note(into, m) }); err != nil {
			return ended, err
		}
	}
	return ended, v.setHolds(ctx, freed, held)
}

// eachCovered visits once each record that a hold with this filter keeps.
func (v *view) eachCovered(ctx context.Context, filter ledger.Filter, visit func(*member)) error {
	seen := ledger.Places{}
	return v.inRounds(ctx, v.reader.All(ctx, filter), nil, func(k *kin) error {
		families := k.rootsOf(k.family)
		for _, m := range k.members {
			if families[k.family(m)] && seen.Add(m.chain, m.sequence) {
				visit(m)
			}
		}
		return nil
	})
}

// bySegment holds the sequences of records, by the index of their segment.
type bySegment map[int][]int64

func (v *view) note(records bySegment, m *member) {
	if i := v.segmentOf(m.place); i >= 0 && v.editor.HasHolds() {
		records[i] = append(records[i], m.sequence)
	}
}

// setHolds places or lifts the storage's own holds where the touched records lie.
func (v *view) setHolds(ctx context.Context, touched, held bySegment) error {
	for i, sequences := range touched {
		if err := v.editor.SetHolds(ctx, v.segments[i], sequences, held[i], v.released.leaves); err != nil {
			return fmt.Errorf("this is recorded, but the bucket's legal holds are not all as it says: %w", err)
		}
	}
	return nil
}

// recordFilter returns a filter as an admin record stores it, with its values sorted.
func recordFilter(f *ledger.Filter) record.HoldFilter {
	at := func(t time.Time) string {
		if t.IsZero() {
			return ""
		}
		return record.Time(t)
	}
	return record.HoldFilter{
		ID: set(f.IDs), Type: set(f.Types), Finding: set(f.Findings), Actor: set(f.Actors), Resource: set(f.Resources),
		Organization: set(f.Organizations), Since: at(f.Since), Until: at(f.Until),
	}
}

func set[T ~string](values []T) []T { return slices.Compact(slices.Sorted(slices.Values(values))) }

func readFilter(f *record.HoldFilter) ledger.Filter {
	since, _ := record.ParseTime(f.Since) // An absent time is the zero time.
	until, _ := record.ParseTime(f.Until)
	return ledger.Filter{
		IDs: f.ID, Types: f.Type, Findings: f.Finding, Actors: f.Actor, Resources: f.Resource,
		Organizations: f.Organization, Since: since, Until: until,
	}
}
