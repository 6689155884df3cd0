package query

import (
	"bytes"
	"context"
	"encoding/hex"
	"slices"
	"strings"

	"github.com/spanseal/spanseal/internal/ledger"
	"github.com/spanseal/spanseal/record"
)

// Key is an event id in 16 bytes, for large sets.
type Key [16]byte

// KeyOf returns the key of an event id that satisfies the schema.
func KeyOf(eventID string) (key Key) {
	_, _ = hex.Decode(key[:], []byte(eventID[len("evt_"):]))
	return key
}

// String returns the event id.
func (k Key) String() string { return "evt_" + hex.EncodeToString(k[:]) }

// Set is a set of events.
type Set map[Key]struct{}

// Add adds an event, and reports whether it is new.
func (s Set) Add(key Key) bool {
	before := len(s)
	s[key] = struct{}{}
	return len(s) > before
}

// Has reports whether the event is in the set.
func (s Set) Has(key Key) bool {
	_, ok := s[key]
	return ok
}

// All yields every record that meets the filter, amended ones, approvals and the
// ledger's admin records included. Each event comes once, by chain and sequence.
func (r *Reader) All(ctx context.Context, f ledger.Filter) ledger.Entries {
	return func(yield func(ledger.Entry, error) bool) {
		f, err := r.followIDs(ctx, f)
		if err != nil {
			yield(ledger.Entry{}, err)
			return
		}
		where(r.candidates(ctx, &f), once(f.Match))(yield)
	}
}

// Latest yields the latest record of each action, if that record meets the
// filter, by chain and sequence. Other records than actions come only if the
// filter names their type or their event id.
func (r *Reader) Latest(ctx context.Context, f ledger.Filter) ledger.Entries {
	return func(yield func(ledger.Entry, error) bool) {
		c, err := r.choose(ctx, f, false)
		if err != nil {
			yield(ledger.Entry{}, err)
			return
		}
		c.latest(yield)
	}
}

// choice is the answer to Latest.
type choice struct {
	latest ledger.Entries
	// graph is nil if the matches are few, and were followed through the indexes.
	graph *graph
}

// fewBytes bounds the text of the matches that are held in memory.
const fewBytes = 16 << 20

func (r *Reader) choose(ctx context.Context, f ledger.Filter, withApprovals bool) (choice, error) {
	f, err := r.followIDs(ctx, f)
	if err != nil {
		return choice{}, err
	}
	few, more, err := r.first(ctx, &f, r.few)
	if err != nil {
		return choice{}, err
	} else if !more {
		few, err = r.dropReplaced(ctx, few)
		return choice{latest: each(few)}, err
	}
	w, err := r.survey(ctx, withApprovals)
	return choice{latest: where(r.candidates(ctx, &f), w.latest(&f)), graph: w}, err
}

func (w *graph) latest(f *ledger.Filter) func(*record.Event) bool {
	return once(func(e *record.Event) bool { return lists(f, e) && !w.replaced.Has(KeyOf(e.EventID)) })
}

// LatestAmong is Latest for a caller that reads the whole ledger anyway. The function that
// it returns takes every record, by chain and sequence, and hands on those that Latest yields.
func (r *Reader) LatestAmong(ctx context.Context, f ledger.Filter, use func(ledger.Entry)) (func(ledger.Entry), error) {
	f, err := r.followIDs(ctx, f)
	if err != nil {
		return nil, err
	}
	meets, err := r.testAll(ctx, f.More)
	if err != nil {
		return nil, err
	}
	w, err := r.survey(ctx, false)
	latest := w.latest(&f)
	return func(entry ledger.Entry) {
		if r.sees(entry.Line) && meets(&entry) && latest(&entry.Record.AuditEvent) {
			entry.Bytes = bytes.Clone(entry.Bytes) // or it would keep its segment in memory
			use(entry)
		}
	}, err
}

// lists reports whether Latest yields an event that nothing replaces.
func lists(f *ledger.Filter, e *record.Event) bool {
	return (e.EventType.IsAction() || len(f.Types) > 0 || slices.Contains(f.IDs, e.EventID)) && f.Match(e)
}

// First is Latest for the first n records that meet the filter, amended ones
// counted. It reports whether more do, and its time does not grow with them.
func (r *Reader) First(ctx context.Context, f ledger.Filter, n int) (latest []ledger.Entry, more bool, err error) {
	if f, err = r.followIDs(ctx, f); err != nil {
		return nil, false, err
	}
	if latest, more, err = r.first(ctx, &f, n); err == nil {
		latest, err = r.dropReplaced(ctx, latest)
	}
	return latest, more, err
}

func (r *Reader) first(ctx context.Context, f *ledger.Filter, n int) (found []ledger.Entry, more bool, _ error) {
	size := 0
	for entry, err := range where(r.candidates(ctx, f), once(func(e *record.Event) bool { return lists(f, e) })) {
		if err != nil {
			return nil, false, err
		} else if len(found) == n || size > fewBytes {
			return found, true, nil
		}
		found, size = append(found, entry), size+len(entry.Bytes)
	}
	return found, false, nil
}

// candidates yields at least the records that meet the filter.
func (r *Reader) candidates(ctx context.Context, f *ledger.Filter) ledger.Entries {
	segments := r.segments
	if !f.Since.IsZero() || !f.Until.IsZero() {
		segments = ledger.Select(segments, func(s ledger.Segment) bool {
			summary, ok := r.indexes.Summary(ctx, s)
			return !ok || summary.Occurred.Overlaps(f.Since, f.Until)
		})
	}
	if ids := f.Indexed(); len(ids) > 0 {
		return r.narrow(ctx, r.searchIn(ctx, segments, ledger.NewQuery(ids...)), f.More)
	}
	return r.narrow(ctx, r.scan(ctx, segments, prefilterOf(f)), f.More)
}

// followIDs lets the id of an amended record, or of an action that was joined
// to another, lead to the records that came after it.
func (r *Reader) followIDs(ctx context.Context, f ledger.Filter) (ledger.Filter, error) {
	f.IDs = slices.Clone(f.IDs)
	next := slices.DeleteFunc(slices.Clone(f.IDs), func(id string) bool {
		return !strings.HasPrefix(id, "evt_") && !strings.HasPrefix(id, "act_")
	})
	w, found := newGraph(), Set{}
	for len(next) > 0 {
		asked := next
		next = nil
		for entry, err := range r.search(ctx, asked) {
			if err != nil {
				return f, err
			}
			e := &entry.Record.AuditEvent
			w.add(e)
			if e.EventType.IsAction() && found.Add(KeyOf(e.EventID)) && !slices.Contains(f.IDs, e.EventID) {
				f.IDs, next = append(f.IDs, e.EventID), append(next, e.EventID)
			}
		}
	}
	// Each was looked up, so whatever replaces it has been seen.
	for key := range found {
		if !w.replaced.Has(key) {
			r.current.Add(key)
		}
	}
	return f, nil
}

func (r *Reader) dropReplaced(ctx context.Context, entries []ledger.Entry) ([]ledger.Entry, error) {
	var ids []string
	w := newGraph()
	for i := range entries {
		w.add(&entries[i].Record.AuditEvent)
		if id := entries[i].Claims.EventID; !r.current.Has(KeyOf(id)) {
			ids = append(ids, id)
		}
	}
	if err := w.addAll(r.searchIn(ctx, r.segments, ledger.NewQuery(ids...).Besides(entries))); err != nil {
		return nil, err
	}
	entries = slices.DeleteFunc(entries, func(e ledger.Entry) bool { return w.replaced.Has(KeyOf(e.Claims.EventID)) })
	for i := range entries {
		r.current.Add(KeyOf(entries[i].Claims.EventID))
	}
	return entries, nil
}

// once narrows a test to the first record of each event.
func once(test func(*record.Event) bool) func(*record.Event) bool {
	seen := Set{}
	return func(e *record.Event) bool { return test(e) && seen.Add(KeyOf(e.EventID)) }
}

func where(entries ledger.Entries, test func(*record.Event) bool) ledger.Entries {
	return func(yield func(ledger.Entry, error) bool) {
		for entry, err := range entries {
			if (err != nil || test(&entry.Record.AuditEvent)) && !yield(entry, err) {
				return
			}
		}
	}
}

func each(entries []ledger.Entry) ledger.Entries {
	return func(yield func(ledger.Entry, error) bool) {
		for _, entry := range entries {
			if !yield(entry, nil) {
				return
			}
		}
	}
}

// Collect returns the first entries, up to limit, and how many there were in all.
func Collect(entries ledger.Entries, limit int) (first []ledger.Entry, total int, err error) {
	for entry, err := range entries {
		if err != nil {
			return nil, 0, err
		}
		if total++; total <= limit {
			first = append(first, entry)
		}
	}
	return first, total, nil
}
