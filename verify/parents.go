package verify

import (
	"context"
	"errors"
	"hash/maphash"
	"slices"

	"github.com/spanseal/spanseal/internal/store"
)

// parents checks that every event which a record replaces is in the ledger. It
// keeps eight bytes a record: a hash whose random seed no forger can aim at.
type parents struct {
	seed   maphash.Seed
	events []uint64
	wanted []wantedParent
}

type wantedParent struct {
	id, chain, by string
	sequence      int64
}

func (p *parents) add(eventID string, replaces []string, place Failure) {
	p.events = append(p.events, maphash.String(p.seed, eventID))
	for _, id := range replaces {
		p.wanted = append(p.wanted, wantedParent{id, place.ChainID, eventID, *place.Sequence})
	}
}

// missing returns the parents that no line had.
func (p *parents) missing() []wantedParent {
	slices.Sort(p.events)
	return slices.DeleteFunc(p.wanted, func(parent wantedParent) bool {
		_, found := slices.BinarySearch(p.events, maphash.String(p.seed, parent.id))
		return found
	})
}

func (l *ledgerCheck) checkParents(ctx context.Context) error {
	missing := l.parents.missing()
	if len(missing) == 0 {
		return nil
	}
	// A parent may have been written to its chain after that chain was read.
	ids := make([]string, len(missing))
	for i, parent := range missing {
		ids[i] = parent.id
	}
	late := map[string]bool{}
	for entry, err := range l.ledger.Find(ctx, ids...) {
		if err != nil && !errors.Is(err, store.ErrDamaged) {
			return err
		}
		if err == nil && entry.Record != nil && checkRecord(entry.Record, entry.Signed, nil, withoutPins(l.registry)) == nil {
			late[entry.Claims.EventID] = true
		}
	}
	for _, parent := range missing {
		if !late[parent.id] {
			place := Failure{ChainID: parent.chain, Sequence: new(parent.sequence), EventID: parent.by}
			l.report.fail(place.with(StepParents, CodeParentMissing, "it replaces %s, which is not in the ledger", parent.id))
		}
	}
	return nil
}
