package query

import (
	"context"
	"fmt"
	"iter"
	"slices"

	"github.com/spanseal/spanseal/internal/ledger"
	"github.com/spanseal/spanseal/internal/ledger/inorder"
)

// standing is what a pass over the ledger knows of an event.
type standing uint8

const (
	// standingSuspect is replaced, if an index is right.
	standingSuspect standing = iota + 1
	// standingWithheld is a suspect that would have been listed.
	standingWithheld
	// standingReplaced is replaced by a record that was read.
	standingReplaced
	standingListed
)

// standings chooses the latest records in one pass, although amendments come after what
// they replace. The indexes say beforehand what to withhold. They are no evidence: in the
// end a record stays out only if one was read that replaces it.
type standings struct {
	of map[ledger.Key]standing
	// amending holds the sorted sequences, by chain, of which the indexes say that they replace others.
	amending map[string][]int64
}

// newStandings reads the segments only where an index does not tell what they replace.
func (r *Reader) newStandings(ctx context.Context) (*standings, error) {
	type told struct {
		ledger.Segment
		amendments []ledger.Amendment
		ok         bool
	}
	s := &standings{of: map[ledger.Key]standing{}, amending: map[string][]int64{}}
	var untold []ledger.Segment
	for t := range inorder.Map(slices.Values(r.segments), inorder.Requests, func(segment ledger.Segment) told {
		amendments, ok := r.indexes.Amendments(ctx, segment)
		return told{segment, amendments, ok}
	}) {
		if !t.ok {
			untold = append(untold, t.Segment)
		}
		for _, a := range t.amendments {
			s.of[a.Replaced], s.amending[t.Chain] = standingSuspect, append(s.amending[t.Chain], a.Sequence)
		}
	}
	return s, r.readAmendments(ctx, untold, s)
}

// readAmendments tells s what the records of the segments replace, whatever their indexes say.
func (r *Reader) readAmendments(ctx context.Context, segments []ledger.Segment, s *standings) error {
	none := &question{segments: segments, prefilter: newPrefilter(amendmentMarks), meets: func(*ledger.Entry) bool { return false }}
	for _, err := range r.matching(ctx, none, asStored, s.list, s) {
		return err // Nothing matches, so only an error comes.
	}
	return nil
}

// amends runs on any goroutine.
func (s *standings) amends(line ledger.Line) bool {
	_, found := slices.BinarySearch(s.amending[line.Chain], line.Sequence)
	return found
}

// replace takes note of a record that replaces the event.
func (s *standings) replace(key ledger.Key) error {
	was := s.of[key]
	if s.of[key] = standingReplaced; was == standingListed {
		return fmt.Errorf("%w: %s is listed as the latest of its action, but a record amends it and is not in its index; run 'spanseal reindex'", ledger.ErrDamaged, key)
	}
	return nil
}

// list reports whether a record that meets the filter is to be listed now.
func (s *standings) list(key ledger.Key) bool {
	switch s.of[key] {
	case 0:
		s.of[key] = standingListed
		return true
	case standingSuspect:
		s.of[key] = standingWithheld
	default:
	}
	return false
}

// withheld returns the events that are left out on the word of an index alone.
func (s *standings) withheld() (ids []string) {
	for key, is := range s.of {
		if is == standingWithheld {
			ids = append(ids, key.String())
		}
	}
	return ids
}

// latestOfMany is Latest in one pass.
func (r *Reader) latestOfMany(ctx context.Context, q *question, view View) iter.Seq2[*match, error] {
	return func(yield func(*match, error) bool) {
		s, err := r.newStandings(ctx)
		if err != nil {
			yield(nil, err)
			return
		}
		for m, err := range r.matching(ctx, q, view, s.list, s) {
			if !yield(m, err) || err != nil {
				return
			}
		}
		// What replaces these may lie where the pass did not go.
		for entry, err := range r.search(ctx, s.withheld()) {
			if err != nil {
				yield(nil, err)
				return
			}
			for _, id := range entry.Record.AuditEvent.Replaces() {
				s.of[ledger.KeyOf(id)] = standingReplaced
			}
		}
		if len(s.withheld()) == 0 {
			return
		}
		// An index was wrong. Those that nothing in the ledger replaces come last.
		if err := r.readAmendments(ctx, r.segments, s); err != nil {
			yield(nil, err)
			return
		}
		for m, err := range r.distinct(ctx, q, view) {
			if (err != nil || s.of[m.key] == standingWithheld) && !yield(m, err) {
				return
			}
		}
	}
}

// LatestAmong is Latest for a caller that reads the whole ledger anyway. It hands every
// record to each, by chain and sequence, and use gets those that Latest yields. In the end,
// right reports whether that held, as it does unless an index is false.
func (r *Reader) LatestAmong(ctx context.Context, f ledger.Filter, use func(*ledger.Entry)) (each func(ledger.Entry), right func() bool, _ error) {
	q, err := r.ask(ctx, f, true)
	if err != nil {
		return nil, nil, err
	}
	s, err := r.newStandings(ctx)
	wrong := false
	return func(entry ledger.Entry) {
		if !r.sees(entry.Line) {
			return
		}
		for _, id := range entry.Record.AuditEvent.Replaces() {
			wrong = s.replace(ledger.KeyOf(id)) != nil || wrong
		}
		if q.meets(&entry) && s.list(ledger.KeyOf(entry.Claims.EventID)) {
			use(&entry)
		}
	}, func() bool { return !wrong && len(s.withheld()) == 0 }, err
}
