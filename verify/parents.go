package verify

import (
	"context"
	"errors"
	"fmt"
	"hash/maphash"
	"slices"
	"time"

	"github.com/spanseal/spanseal/internal/ledger"
	"github.com/spanseal/spanseal/record"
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
	if eventID != "" {
		p.events = append(p.events, maphash.String(p.seed, eventID))
	}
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

// In a bucket, an amendment can land before its parent, which another replica
// is writing or is about to take over.
const (
	parentGrace = 10 * time.Minute
	parentTries = 4
	parentPause = 500 * time.Millisecond
)

// checkParents leaves in wanted the parents that may still be on their way.
func (l *ledgerCheck) checkParents(ctx context.Context) (err error) {
	p := &l.parents
	p.wanted = p.missing()
	for i := 0; i < len(l.earlier) && err == nil; i++ {
		err = l.findEarlier(ctx, l.earlier[i])
	}
	for try := 0; len(p.wanted) > 0 && try < parentTries && err == nil; try++ {
		time.Sleep(time.Duration(try) * parentPause)
		err = l.findParents(ctx)
	}
	if len(p.wanted) > 0 && err == nil {
		l.report.skip(StepParents, fmt.Sprintf("a record of the last minutes replaces %s, which another replica may still be writing; verify again", p.wanted[0].id))
	}
	return err
}

func (p *parents) ids() []string {
	ids := make([]string, len(p.wanted))
	for i, parent := range p.wanted {
		ids[i] = parent.id
	}
	return ids
}

// findEarlier takes an earlier ledger's word for the parents that it has. That
// hides no removal from this one, which the links and the anchors would show.
func (l *ledgerCheck) findEarlier(ctx context.Context, earlier *ledger.Ledger) error {
	p, found := &l.parents, map[string]bool{}
	for entry, err := range earlier.Find(ctx, p.ids()...) {
		if err == nil {
			found[entry.Claims.EventID] = true
		} else if !errors.Is(err, ledger.ErrDamaged) { // Damage is the usual reason for a new ledger.
			return err
		}
	}
	before := len(p.wanted)
	if p.wanted = slices.DeleteFunc(p.wanted, func(parent wantedParent) bool { return found[parent.id] }); len(p.wanted) < before {
		l.report.note(fmt.Sprintf("records here amend some in %s, which this verdict does not cover", earlier.Backend))
	}
	return nil
}

// findParents looks again, as a parent may have been written to its chain after
// that chain was read.
func (l *ledgerCheck) findParents(ctx context.Context) error {
	p := &l.parents
	late, young := map[string]bool{}, map[string]bool{}
	for entry, err := range l.ledger.Find(ctx, p.ids()...) {
		if err != nil && !errors.Is(err, ledger.ErrDamaged) {
			return err
		}
		if err == nil && entry.Record != nil && checkRecord(entry.Record, entry.Signed, nil, withoutPins(l.registry)) == nil {
			recorded, _ := record.ParseTime(entry.Record.AuditEvent.RecordedAt)
			late[entry.Claims.EventID], young[entry.Claims.EventID] = true, time.Since(recorded).Abs() < parentGrace
		}
	}
	p.wanted = slices.DeleteFunc(p.wanted, func(parent wantedParent) bool {
		awaited := young[parent.by] && ledger.InBucket(l.ledger.Backend)
		if !late[parent.id] && !awaited {
			place := Failure{ChainID: parent.chain, Sequence: new(parent.sequence), EventID: parent.by}
			l.report.fail(place.with(StepParents, CodeParentMissing, "it replaces %s, which is not in the ledger", parent.id))
		}
		return late[parent.id] || !awaited
	})
	return nil
}
