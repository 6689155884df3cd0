package query

import (
	"context"
	"iter"
	"slices"
	"strings"

	"github.com/spanseal/spanseal/internal/ledger"
)

// Set is a set of events.
type Set map[ledger.Key]struct{}

// Add adds an event, and reports whether it is new.
func (s Set) Add(key ledger.Key) bool {
	before := len(s)
	s[key] = struct{}{}
	return len(s) > before
}

// Has reports whether the event is in the set.
func (s Set) Has(key ledger.Key) bool {
	_, ok := s[key]
	return ok
}

// All yields every record that meets the filter, amended ones, approvals and the
// ledger's admin records included. Each event comes once, by chain and sequence.
func (r *Reader) All(ctx context.Context, f ledger.Filter) ledger.Entries {
	return r.entries(r.choose(ctx, f, false, asStored))
}

// Latest yields the latest record of each action, if that record meets the
// filter, by chain and sequence. Other records than actions come only if the
// filter names their type or their event id.
func (r *Reader) Latest(ctx context.Context, f ledger.Filter) ledger.Entries {
	return r.entries(r.choose(ctx, f, true, asStored))
}

// List yields the text of each record that Latest does, or All. It is much faster than
// those, and checks no record that the filter rules out. A text is valid until the next.
func (r *Reader) List(ctx context.Context, f ledger.Filter, all bool, view View) iter.Seq2[[]byte, error] {
	return func(yield func([]byte, error) bool) {
		for m, err := range r.choose(ctx, f, !all, view) {
			if err != nil {
				yield(nil, err)
				return
			} else if !yield(m.Bytes, nil) {
				return
			}
		}
	}
}

// narrowShare is the part of the segments up to which a question's matches are first taken for few.
const narrowShare = 10

func (r *Reader) choose(ctx context.Context, f ledger.Filter, latest bool, view View) iter.Seq2[*match, error] {
	return func(yield func(*match, error) bool) {
		var few []ledger.Entry
		more := true
		q, err := r.ask(ctx, f, latest)
		if err == nil && latest && (len(q.ids) > 0 || len(q.segments) <= len(r.segments)/narrowShare) {
			few, more, err = r.latestOfFew(ctx, q)
		}
		switch {
		case err != nil:
			yield(nil, err)
		case !latest:
			r.distinct(ctx, q, view)(yield)
		case more:
			r.latestOfMany(ctx, q, view)(yield)
		default:
			viewed(each(few), view)(yield)
		}
	}
}

// distinct yields the first matching record of each event.
func (r *Reader) distinct(ctx context.Context, q *question, view View) iter.Seq2[*match, error] {
	return r.matching(ctx, q, view, Set{}.Add, nil)
}

// latestOfFew is Latest by way of the indexes. If there are more than a few matches, it returns none.
func (r *Reader) latestOfFew(ctx context.Context, q *question) (latest []ledger.Entry, more bool, err error) {
	if latest, more, err = r.first(ctx, q, r.few); err != nil || more {
		return nil, more, err
	}
	latest, err = r.dropReplaced(ctx, latest)
	return latest, false, err
}

// First is Latest for the first n records that meet the filter, amended ones
// counted. It reports whether more do, and its time does not grow with them.
func (r *Reader) First(ctx context.Context, f ledger.Filter, n int) (latest []ledger.Entry, more bool, err error) {
	q, err := r.ask(ctx, f, true)
	if err != nil {
		return nil, false, err
	}
	if latest, more, err = r.first(ctx, q, n); err == nil {
		latest, err = r.dropReplaced(ctx, latest)
	}
	return latest, more, err
}

// fewBytes bounds the text of the matches that are held in memory.
const fewBytes = 16 << 20

func (r *Reader) first(ctx context.Context, q *question, n int) (found []ledger.Entry, more bool, _ error) {
	size := 0
	for entry, err := range r.entries(r.distinct(ctx, q, asStored)) {
		if err != nil {
			return nil, false, err
		} else if len(found) == n || size > fewBytes {
			return found, true, nil
		}
		found, size = append(found, entry), size+len(entry.Bytes)
	}
	return found, false, nil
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
			if e.EventType.IsAction() && found.Add(ledger.KeyOf(e.EventID)) && !slices.Contains(f.IDs, e.EventID) {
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
	w, held := newGraph(), ledger.Places{}
	for i := range entries {
		held.Add(entries[i].Chain, entries[i].Sequence)
		w.add(&entries[i].Record.AuditEvent)
		if id := entries[i].Claims.EventID; !r.current.Has(ledger.KeyOf(id)) {
			ids = append(ids, id)
		}
	}
	if err := w.addAll(r.searchIn(ctx, r.segments, ledger.NewQuery(ids...).Besides(held))); err != nil {
		return nil, err
	}
	entries = slices.DeleteFunc(entries, func(e ledger.Entry) bool { return w.replaced.Has(ledger.KeyOf(e.Claims.EventID)) })
	for i := range entries {
		r.current.Add(ledger.KeyOf(entries[i].Claims.EventID))
	}
	return entries, nil
}

func where(entries ledger.Entries, test func(*ledger.Entry) bool) ledger.Entries {
	return func(yield func(ledger.Entry, error) bool) {
		for entry, err := range entries {
			if (err != nil || test(&entry)) && !yield(entry, err) {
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
