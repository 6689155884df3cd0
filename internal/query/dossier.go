package query

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/spanseal/spanseal/internal/ledger"
	"github.com/spanseal/spanseal/record"
)

// Dossier is a latest record with the records that belong to it.
type Dossier struct {
	Latest ledger.Entry
	// Earlier holds the records that it replaces, directly or not, oldest first.
	Earlier []ledger.Entry
	// Approvals holds its agent.approval.decided records, oldest first.
	Approvals []ledger.Entry
}

// Dossiers returns the dossier of each of a few latest records.
func (d *Desk) Dossiers(ctx context.Context, latest []ledger.Entry) ([]Dossier, error) {
	w, found, err := d.neighbours(ctx, latest)
	if err != nil {
		return nil, err
	}
	dossiers := make([]Dossier, len(latest))
	for i, entry := range latest {
		dossier, set := &dossiers[i], Set{}
		dossier.Latest = entry
		w.gather(set, &entry.Record.AuditEvent)
		delete(set, KeyOf(entry.Claims.EventID))
		for key := range set {
			switch other, ok := found[key]; {
			case !ok: // It was pruned or erased.
			case other.Record.AuditEvent.EventType == record.EventTypeApprovalDecided:
				dossier.Approvals = append(dossier.Approvals, other)
			default:
				dossier.Earlier = append(dossier.Earlier, other)
			}
		}
		slices.SortFunc(dossier.Earlier, byRecording)
		slices.SortFunc(dossier.Approvals, byRecording)
	}
	return dossiers, nil
}

// neighbours follows the indexes from some records to those that belong to them.
func (d *Desk) neighbours(ctx context.Context, from []ledger.Entry) (*web, map[Key]ledger.Entry, error) {
	w, found := newWeb(), map[Key]ledger.Entry{}
	wanted, tied := Set{}, map[Tie]bool{}
	var next []string
	take := func(entry ledger.Entry) {
		e := &entry.Record.AuditEvent
		found[KeyOf(e.EventID)] = entry
		w.add(e)
		for _, id := range e.Replaces() {
			if wanted.Add(KeyOf(id)) {
				next = append(next, id)
			}
		}
	}
	for _, entry := range from {
		take(entry)
		if e := &entry.Record.AuditEvent; e.EventType.IsAction() {
			// An approval can be recorded before the action's record shows it.
			next = append(next, Execution(e))
			for _, t := range Ties(e) {
				tied[t] = true
			}
		}
	}
	for len(next) > 0 {
		asked := next
		next = nil
		for entry, err := range d.search(ctx, asked) {
			if err != nil {
				return nil, nil, err
			}
			e := &entry.Record.AuditEvent
			key := KeyOf(e.EventID)
			if _, known := found[key]; !known && (wanted.Has(key) ||
				e.EventType == record.EventTypeApprovalDecided && slices.ContainsFunc(Ties(e), func(t Tie) bool { return tied[t] })) {
				take(entry)
			}
		}
	}
	return w, found, nil
}

// Whole returns what Latest does, and with it the records that those replace and
// their approvals, to be read once. Each event comes once, by chain and sequence.
// It also returns a sequence for each chain after which none of them stands.
func (d *Desk) Whole(ctx context.Context, f Filter) (Entries, map[string]int64, error) {
	c, err := d.choose(ctx, f, true)
	if err != nil {
		return nil, nil, err
	}
	last := map[string]int64{}
	if c.web == nil {
		latest, _, _ := Collect(c.latest, d.few) // They are in memory.
		_, found, err := d.neighbours(ctx, latest)
		for _, entry := range found {
			last[entry.Chain] = max(last[entry.Chain], entry.Sequence)
		}
		return each(slices.SortedFunc(maps.Values(found), byPlace)), last, err
	}
	set := Set{}
	for entry, err := range c.latest {
		if err != nil {
			return nil, nil, err
		}
		c.web.gather(set, &entry.Record.AuditEvent)
	}
	for chain, end := range d.ends {
		last[chain] = end - 1
	}
	return where(d.scan(ctx, d.segments, nil), func(e *record.Event) bool {
		key := KeyOf(e.EventID)
		defer delete(set, key)
		return set.Has(key)
	}), last, nil
}

func byPlace(a, b ledger.Entry) int {
	return cmp.Or(cmp.Compare(a.Chain, b.Chain), cmp.Compare(a.Sequence, b.Sequence))
}

func byRecording(a, b ledger.Entry) int {
	x, _ := record.ParseTime(a.Record.AuditEvent.RecordedAt)
	y, _ := record.ParseTime(b.Record.AuditEvent.RecordedAt)
	return cmp.Or(x.Compare(y), byPlace(a, b))
}

// ByOccurrence orders records by when their actions began.
func ByOccurrence(a, b ledger.Entry) int {
	return cmp.Or(Occurred(&a.Record.AuditEvent).Compare(Occurred(&b.Record.AuditEvent)), byPlace(a, b))
}
