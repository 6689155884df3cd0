package writer

import (
	"context"
	"encoding/hex"
	"slices"
	"strings"
	"time"

	"github.com/spanseal/spanseal/internal/ledger"
	"github.com/spanseal/spanseal/record"
)

// eventKey is the 16 bytes that an event or action id spells. As a map key it holds no
// pointer for the garbage collector to follow.
type eventKey [16]byte

func keyOf(id string) (key eventKey, ok bool) {
	_, digits, _ := strings.Cut(id, "_")
	if len(digits) != 2*len(key) {
		return key, false
	}
	_, err := hex.Decode(key[:], []byte(digits))
	return key, err == nil
}

// recentLimit is many times what the pipelines can have in flight.
const recentLimit = 1 << 15

// recentIDs remembers at least the last recentLimit event ids.
type recentIDs struct{ young, old map[eventKey]struct{} }

func (r *recentIDs) add(eventID string) {
	if len(r.young) >= recentLimit {
		r.young, r.old = r.old, r.young
		clear(r.young)
	}
	if r.young == nil {
		r.young = map[eventKey]struct{}{}
	}
	if key, ok := keyOf(eventID); ok {
		r.young[key] = struct{}{}
	}
}

func (r *recentIDs) has(eventID string) bool {
	key, ok := keyOf(eventID)
	_, young := r.young[key]
	_, old := r.old[key]
	return ok && (young || old)
}

// dropRepeats returns the events that are not in the ledger yet, each once.
func (w *Writer) dropRepeats(ctx context.Context, events []record.Event, since time.Time) ([]*record.Event, error) {
	fresh := make([]*record.Event, 0, len(events))
	ids := make(map[string]bool, len(events))
	for i := range events {
		if id := events[i].EventID; !ids[id] && !w.recent.has(id) {
			ids[id], fresh = true, append(fresh, &events[i])
		}
	}
	// In a bucket no earlier process wrote to these chains. An event that one
	// wrote to its own is stored again, and readers count it once.
	if w.segments.shared() || since.IsZero() || len(fresh) == 0 {
		return fresh, nil
	}

	wanted := make([]string, len(fresh))
	for i, e := range fresh {
		wanted[i] = e.EventID
	}
	query := ledger.NewQuery(wanted...)
	for _, c := range slices.Concat(w.chains, w.former) {
		segments, err := c.closedSince(ctx, since)
		if err != nil {
			return nil, err
		}
		// The open segment has no index on disk, and would be parsed for each batch.
		if c.index.HasAny(query) {
			segments = append(slices.Clip(segments), c.openSegment())
		}
		for entry, err := range w.ledger.Search(ctx, query, segments) {
			if err != nil {
				return nil, err
			}
			delete(ids, entry.Claims.EventID)
		}
	}
	return slices.DeleteFunc(fresh, func(e *record.Event) bool { return !ids[e.EventID] }), nil
}

// latestSegments is about a minute's worth at full speed.
const latestSegments = 256

// remember adds to latest those of the segments that are closed.
func (c *chainWriter) remember(segments ...ledger.Segment) {
	all := slices.DeleteFunc(slices.Concat(c.latest, segments), isOpen)
	c.latest = slices.Clone(all[max(0, len(all)-latestSegments):])
}

func isOpen(s ledger.Segment) bool { return !s.Closed }

// closedSince returns the closed segments that may hold records from that time on.
// It lists the chain only if they begin before the latest.
func (c *chainWriter) closedSince(ctx context.Context, since time.Time) ([]ledger.Segment, error) {
	if segments := c.segmentsSince(ctx, c.latest, since); len(segments) < latestSegments {
		return segments, nil
	}
	chain, err := c.ledger.Chain(ctx, c.id)
	return c.segmentsSince(ctx, slices.DeleteFunc(chain.Segments, isOpen), since), err
}

// segmentsSince returns the end of segments that may hold records from that time on.
// It goes some segments further back, in case the clock did too.
func (c *chainWriter) segmentsSince(ctx context.Context, segments []ledger.Segment, since time.Time) []ledger.Segment {
	const margin = 8
	from := len(segments)
	for older := 0; from > 0 && older < margin; from-- {
		if summary, ok := c.ledger.Summary(ctx, segments[from-1]); ok && !summary.Recorded.Overlaps(since, time.Time{}) {
			older++
		} else {
			older = 0
		}
	}
	return segments[from:]
}
