package ledger

import (
	"bytes"
	"context"
	"iter"
	"slices"
	"strings"

	"github.com/spanseal/spanseal/internal/ledger/inorder"
	"github.com/spanseal/spanseal/internal/ledger/needle"
	"github.com/spanseal/spanseal/record"
)

// IDs yields the ids by which an event can be found: its own, those of the
// events it replaces, and its action, execution, correlation, decision, call,
// request, trace and producers' event ids; for an admin record, those that it names. An
// id can come more than once.
func IDs(e *record.Event) iter.Seq[string] {
	return func(yield func(string) bool) {
		more, last := true, ""
		add := func(ids ...string) {
			for _, id := range ids {
				if more && id != "" && id != last {
					more, last = yield(id), id
				}
			}
		}
		c := &e.Correlation
		add(e.EventID, c.ActionID, c.ParentEventID, c.ExecutionID, c.CorrelationID, e.Policy.DecisionID, e.Approval.RequestID)
		add(c.Supersedes...)
		add(e.Ledger.EventIDs...)
		add(e.Ledger.ActionIDs...)
		add(e.Ledger.Withheld...)
		add(e.Ledger.Holds...)
		add(e.Ledger.Review.EventID)
		for i := range e.OtherApprovals {
			add(e.OtherApprovals[i].RequestID)
		}
		for i := range e.ToolCalls {
			add(e.ToolCalls[i].CallID)
		}
		for i := range e.RefusedCalls {
			add(e.RefusedCalls[i].CallID)
		}
		add(c.TraceID)
		steps := e.Lineage.Steps
		for i := range steps {
			add(steps[i].TraceID)
		}
		for i, id := range e.Lineage.EventIDs {
			// A span without an event_id of its own is listed by its span id.
			if i >= len(steps) || id != steps[i].SpanID {
				add(id)
			}
		}
	}
}

// Query is a set of ids to look for, each as one of IDs or as a resource id.
type Query struct {
	ids  map[string]bool
	keys []uint64
	// texts are needles for the ids in a line. It is nil where searching for
	// them would be wrong, or slower than parsing.
	texts []needle.Needle
	// held are the records that the caller has.
	held Places
}

// maxTexts is how many searches of a line cost about as much as parsing it.
const maxTexts = 32

// NewQuery prepares a search.
func NewQuery(ids ...string) *Query {
	q := &Query{ids: make(map[string]bool, len(ids))}
	for _, id := range ids {
		q.ids[id] = true
		q.keys = append(q.keys, idKey(id))
	}
	slices.Sort(q.keys)
	escaped := func(id string) bool {
		return strings.ContainsFunc(id, func(r rune) bool { return r < ' ' || r == '"' || r == '\\' })
	}
	if len(q.ids) <= maxTexts && !slices.ContainsFunc(ids, escaped) {
		for id := range q.ids {
			q.texts = append(q.texts, needle.For(id))
		}
	}
	return q
}

// Besides lets the search leave out records that the caller has, so that no segment is read
// for them alone. The set must not change during the search.
func (q *Query) Besides(held Places) *Query {
	q.held = held
	return q
}

// Has reports whether the id is one of those looked for.
func (q *Query) Has(id string) bool { return q.ids[id] }

func (q *Query) mayMatch(line []byte) bool {
	return q.texts == nil || slices.ContainsFunc(q.texts, func(text needle.Needle) bool { return text.In(line) })
}

func (q *Query) matches(e *Entry) bool {
	if e.Record == nil {
		return q.ids[e.Claims.EventID]
	}
	for id := range IDs(&e.Record.AuditEvent) {
		if q.ids[id] {
			return true
		}
	}
	id := e.Record.AuditEvent.RequestedAction.Resource.ID
	return id != "" && q.ids[id]
}

// Find yields the records that have one of the ids, and the tombstones with
// such an event id, by chain and sequence.
func (l *Ledger) Find(ctx context.Context, ids ...string) iter.Seq2[Entry, error] {
	return func(yield func(Entry, error) bool) {
		chains, err := l.Chains(ctx)
		if err != nil {
			yield(Entry{}, err)
			return
		}
		var segments []Segment
		for _, chain := range chains {
			segments = append(segments, chain.Segments...)
		}
		l.Search(ctx, NewQuery(ids...), segments)(yield)
	}
}

// Search is Find in the given segments, in their order. It reads only those
// whose index has a match or is unusable. The entries are the caller's to keep.
// After an error it goes on with the next line or segment, if asked to.
func (l *Ledger) Search(ctx context.Context, q *Query, segments []Segment) iter.Seq2[Entry, error] {
	return func(yield func(Entry, error) bool) {
		var buf []byte
		for part := range l.Candidates(ctx, q, segments) {
			content, err := l.Read(ctx, part.Segment, buf)
			if err != nil && !yield(Entry{}, err) {
				return
			}
			for line := range content.Lines() {
				if !part.Candidate(line) {
					continue
				}
				entry, err := line.Parse()
				if err != nil {
					err = line.Damaged(err)
				} else if !q.matches(&entry) {
					continue
				}
				entry.Bytes = bytes.Clone(entry.Bytes)
				if !yield(entry, err) {
					return
				}
			}
			buf = content.Data
		}
	}
}

// Part is a segment or an object that is worth reading, and the test for its lines that are worth parsing.
type Part struct {
	Segment
	Candidate func(Line) bool
}

// Candidates yields where, by the indexes, records with the ids may be.
func (l *Ledger) Candidates(ctx context.Context, q *Query, segments []Segment) iter.Seq[Part] {
	return func(yield func(Part) bool) {
		if len(q.ids) == 0 {
			return
		}
		look := func(s Segment) lead { return l.look(ctx, q, s) }
		for lead := range inorder.Map(slices.Values(l.sift(ctx, q.keys, segments)), inorder.Requests, look) {
			for _, segment := range lead.segments {
				if !yield(Part{segment, lead.candidate}) {
					return
				}
			}
		}
	}
}

// lead is the Parts of one segment.
type lead struct {
	segments  []Segment
	candidate func(Line) bool
}

// fewParts is how many objects are fetched one by one rather than with their run.
const fewParts = 8

func (l *Ledger) look(ctx context.Context, q *Query, s Segment) lead {
	var sequences []int64
	x, err := l.openIndex(ctx, s)
	if err == nil {
		sequences, err = x.lookup(ctx, q.keys)
	}
	if err != nil {
		return lead{[]Segment{s}, func(line Line) bool { return q.mayMatch(line.Bytes) }}
	}
	sequences = slices.DeleteFunc(sequences, func(n int64) bool { return q.held.Has(s.Chain, n) })
	if len(sequences) == 0 {
		return lead{}
	}
	parts, err := l.Parts(ctx, s)
	if parts = PartsWith(parts, sequences); err != nil || len(parts) > fewParts {
		parts = []Segment{s}
	}
	return lead{parts, func(line Line) bool {
		_, found := slices.BinarySearch(sequences, line.Sequence)
		return found
	}}
}

// Select returns the segments that pass a test which reads their indexes. It runs
// several tests at once.
func Select(segments []Segment, test func(Segment) bool) (kept []Segment) {
	next := 0
	for passed := range inorder.Map(slices.Values(segments), inorder.Requests, test) {
		if next++; passed {
			kept = append(kept, segments[next-1])
		}
	}
	return kept
}
