package retention

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spanseal/spanseal/internal/desk"
	"github.com/spanseal/spanseal/record"
)

// ErrNoSuchHold means that a release matches no hold in force.
var ErrNoSuchHold = errors.New("no hold in force has these filters or this id")

// Hold keeps from pruning and erasure the records that meet its filter, now or
// later, and the records that belong with those.
type Hold struct {
	// ID is the event id of the act that placed it.
	ID       string
	PlacedAt string
	Reason   string
	Filter   desk.Filter
}

// Holds returns the holds that are in force after the given acts.
func Holds(acts []*record.Event) (holds []Hold) {
	for _, act := range acts {
		switch act.EventType {
		case record.EventTypeLedgerHold:
			holds = append(holds, Hold{act.EventID, act.RecordedAt, act.Ledger.Reason, readFilter(&act.Ledger.Filter)})
		case record.EventTypeLedgerRelease:
			holds = slices.DeleteFunc(holds, func(h Hold) bool { return slices.Contains(act.Ledger.Holds, h.ID) })
		default:
		}
	}
	return holds
}

// Hold places a hold. It returns its id, and how many records it covers for now.
func (k *Keeper) Hold(ctx context.Context, filter desk.Filter, reason string) (id string, covered int64, err error) {
	v, err := k.view(ctx)
	if err != nil {
		return "", 0, err
	}
	held := bySegment{}
	if err := v.eachCovered(ctx, filter, func(m *member) { covered++; v.note(held, m) }); err != nil {
		return "", 0, err
	}
	// Whatever else happened while counting, a hold must not be turned away.
	if _, err := k.editor.Acts(ctx); err != nil {
		return "", 0, err
	}
	ids, err := k.editor.Declare(ctx, record.EventTypeLedgerHold, record.Act{Reason: reason, Filter: recordFilter(&filter), Covered: covered})
	if err != nil {
		return "", 0, err
	}
	return ids[0], covered, v.setHolds(ctx, held, held)
}

// Release ends the holds that have exactly this filter, or whose id it names,
// and returns them. Part of a hold cannot be released.
func (k *Keeper) Release(ctx context.Context, filter desk.Filter, reason string) (released []Hold, err error) {
	v, err := k.view(ctx)
	if err != nil {
		return nil, err
	}
	act, wanted := record.Act{Reason: reason}, recordFilter(&filter)
	var staying []Hold
	for _, hold := range v.holds {
		placed := recordFilter(&hold.Filter)
		if slices.Contains(filter.IDs, hold.ID) || slices.Equal(placed.AppendJSON(nil), wanted.AppendJSON(nil)) {
			released, act.Holds = append(released, hold), append(act.Holds, hold.ID)
		} else {
			staying = append(staying, hold)
		}
	}
	if released == nil {
		return nil, ErrNoSuchHold
	}
	if _, err := k.editor.Declare(ctx, record.EventTypeLedgerRelease, act); err != nil || !k.editor.HasHolds() {
		return released, err
	}
	freed, held := bySegment{}, bySegment{}
	for i, hold := range slices.Concat(released, staying) {
		into := held
		if i < len(released) {
			into = freed
		}
		err := v.eachCovered(ctx, hold.Filter, func(m *member) { v.note(into, m) })
		if err != nil {
			return released, err
		}
	}
	return released, v.setHolds(ctx, freed, held)
}

// eachCovered visits once each record that a hold with this filter keeps.
func (v *view) eachCovered(ctx context.Context, filter desk.Filter, visit func(*member)) error {
	seen := map[place]bool{}
	return v.inRounds(ctx, v.desk.All(ctx, filter), nil, func(k *kin) error {
		families := k.rootsOf(k.family)
		for _, m := range k.members {
			if families[k.family(m)] && !seen[m.place] {
				seen[m.place] = true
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
		if err := v.editor.SetHolds(ctx, v.segments[i], sequences, held[i]); err != nil {
			return fmt.Errorf("this is recorded, but the bucket's legal holds are not all as it says: %w", err)
		}
	}
	return nil
}

// recordFilter returns a filter as an act records it, with its values sorted.
func recordFilter(f *desk.Filter) record.HoldFilter {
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

func readFilter(f *record.HoldFilter) desk.Filter {
	since, _ := record.ParseTime(f.Since) // An absent time is the zero time.
	until, _ := record.ParseTime(f.Until)
	return desk.Filter{
		IDs: f.ID, Types: f.Type, Findings: f.Finding, Actors: f.Actor, Resources: f.Resource,
		Organizations: f.Organization, Since: since, Until: until,
	}
}
