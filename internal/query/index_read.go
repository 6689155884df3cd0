package query

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/spanseal/spanseal/internal/ledger"
	"github.com/spanseal/spanseal/keys"
	"github.com/spanseal/spanseal/record"
)

// place is where an Index has seen an event.
type place struct {
	key      ledger.Key
	segment  *ledger.Segment
	sequence int64
}

// placeOf needs the lock.
func (x *Index) placeOf(i int32) (place, error) {
	r := x.row(i)
	chain := &x.chains[r.chain]
	at := segmentAt(chain.segments, r.sequence)
	if at < 0 {
		return place{}, fmt.Errorf("%w: chain %s no longer has record %d", ledger.ErrDamaged, chain.id, r.sequence)
	}
	return place{r.key, &chain.segments[at], r.sequence}, nil
}

// placesOf returns, in the order of the ledger, the places of the rows that choose yields under the lock.
func (x *Index) placesOf(choose func(yield func(int32) bool)) (places []place, _ error) {
	x.mu.RLock()
	defer x.mu.RUnlock()
	for i := range choose {
		p, err := x.placeOf(i)
		if err != nil {
			return nil, err
		}
		places = append(places, p)
	}
	slices.SortFunc(places, func(a, b place) int {
		return cmp.Or(cmp.Compare(a.segment.Chain, b.segment.Chain), cmp.Compare(a.sequence, b.sequence))
	})
	return places, nil
}

// Entries reads and checks the latest records that meet a filter, in the order of the ledger.
func (x *Index) Entries(ctx context.Context, f ledger.Filter, registry *keys.Registry) ledger.Entries {
	return x.fetch(ctx, registry, func(yield func(int32) bool) { x.matching(f)(yield) })
}

// History reads and checks the records of the action whose latest record has this event id.
// The error is fs.ErrNotExist if there is none.
func (x *Index) History(ctx context.Context, eventID string, registry *keys.Registry) (History, error) {
	found := map[ledger.Key]ledger.Entry{}
	read := func(wanted func() Set) error {
		for entry, err := range x.fetch(ctx, registry, func(yield func(int32) bool) {
			for key := range wanted() {
				if i, known := x.byEvent[key]; known && !x.row(i).removed && !yield(i) {
					return
				}
			}
		}) {
			if err != nil {
				return err
			}
			found[ledger.KeyOf(entry.Claims.EventID)] = entry
		}
		return nil
	}
	if err := read(func() Set { return Set{ledger.KeyOf(eventID): {}} }); err != nil {
		return History{}, err
	}
	latest, ok := found[ledger.KeyOf(eventID)]
	if !ok {
		return History{}, fs.ErrNotExist
	}
	var around Set
	err := read(func() Set { around = x.graph.around(&latest.Record.AuditEvent); return around })
	return historyOf(latest, around, found), err
}

// Owners returns the event ids under which a record is shown that no search by id finds: the
// actions of an approval or a review, or else the record itself. It returns nil for any other id.
func (x *Index) Owners(ctx context.Context, id string) (eventIDs []string, _ error) {
	if !ownID(id) || id[0] != 'e' {
		return nil, nil
	}
	history, err := x.History(ctx, id, nil)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	e := &history.Latest.Record.AuditEvent
	x.mu.RLock()
	defer x.mu.RUnlock()
	if reviewed := e.Ledger.Review.EventID; reviewed != "" {
		return []string{x.latest(ledger.KeyOf(reviewed)).String()}, nil
	}
	if e.EventType == record.EventTypeApprovalDecided {
		links := ledger.ApprovalLinks(e)
		for i := range x.matching(ledger.Filter{IDs: []string{e.ExecutionID()}}) {
			if slices.ContainsFunc(links, func(link ledger.ApprovalLink) bool { return slices.Contains(x.marks(i), linkMark(link)) }) {
				eventIDs = append(eventIDs, x.row(i).key.String())
			}
		}
	}
	if eventIDs == nil {
		return []string{id}, nil
	}
	return eventIDs, nil
}

func (x *Index) fetch(ctx context.Context, registry *keys.Registry, choose func(func(int32) bool)) ledger.Entries {
	return func(yield func(ledger.Entry, error) bool) {
		places, err := x.placesOf(choose)
		for err == nil && len(places) > 0 {
			n := 1
			for n < len(places) && places[n].segment == places[0].segment {
				n++
			}
			var entries []ledger.Entry
			entries, err = x.readSegment(ctx, places[:n], registry)
			for _, entry := range entries {
				if !yield(entry, nil) {
					return
				}
			}
			places = places[n:]
		}
		if err != nil {
			yield(ledger.Entry{}, err)
		}
	}
}

// readSegment reads places of one segment. It leaves out those that were pruned or erased.
func (x *Index) readSegment(ctx context.Context, places []place, registry *keys.Registry) (entries []ledger.Entry, _ error) {
	sequences := make([]int64, len(places))
	for i, p := range places {
		sequences[i] = p.sequence
	}
	parts, err := x.ledger.Parts(ctx, *places[0].segment)
	if err != nil {
		return nil, err
	}
	buf := buffers.Get().(*[]byte)
	defer buffers.Put(buf)
	checker := Reader{Registry: registry}
	for _, part := range ledger.PartsWith(parts, sequences) {
		content, err := x.ledger.Read(ctx, part, *buf)
		if errors.Is(err, fs.ErrNotExist) {
			break
		} else if err != nil {
			return nil, err
		}
		*buf = content.Data
		for line := range content.Lines() {
			if len(places) == 0 || line.Sequence != places[0].sequence {
				continue
			}
			line.Bytes = bytes.Clone(line.Bytes)
			entry, err := line.Parse()
			if err == nil && entry.Claims.EventID != places[0].key.String() {
				err = errors.New("another record stood here before")
			}
			if places = places[1:]; err != nil {
				return nil, line.Damaged(err)
			} else if entry.Record != nil {
				checker.check(&entry)
				entries = append(entries, entry)
			}
		}
	}
	if len(places) > 0 {
		return nil, fmt.Errorf("%w: the record %s is gone", ledger.ErrDamaged, places[0].key)
	}
	return entries, nil
}
