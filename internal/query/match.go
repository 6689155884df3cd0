package query

import (
	"bytes"
	"context"
	"iter"
	"runtime"
	"slices"

	"github.com/spanseal/spanseal/internal/ledger"
	"github.com/spanseal/spanseal/internal/ledger/inorder"
	"github.com/spanseal/spanseal/record"
)

// View turns records into text as they are read, on all cores.
type View struct {
	// Depth is how much of a record Append needs.
	Depth record.Depth
	// Append must keep nothing of the entry.
	Append func([]byte, *ledger.Entry) []byte
}

// asStored gives a copy of a record's line, to keep. It also has each record checked that passes the
// prefilter: an export, a hold or an erasure must notice one whose changed time or amount takes it out.
var asStored View

func (v View) isAsStored() bool { return v.Append == nil }

// appendTo returns the text of an entry, and buf with whatever it took of that.
func (v View) appendTo(buf []byte, entry *ledger.Entry) (text, _ []byte) {
	if v.isAsStored() {
		return bytes.Clone(entry.Bytes), buf
	}
	grown := v.Append(buf, entry)
	return grown[len(buf):], grown
}

// match is a record that meets a filter. Its Bytes are the View's text, which is valid until the next.
type match struct {
	ledger.Line
	key  ledger.Key
	flaw string
}

// maxMatchers bounds memory on machines with many cores.
const maxMatchers = 8

// matching yields the records that meet a question and that keep takes, by chain and
// sequence. If s is set, it is told what the records on the way replace.
func (r *Reader) matching(ctx context.Context, q *question, view View, keep func(ledger.Key) bool, s *standings) iter.Seq2[*match, error] {
	parts := r.parts(q.segments, func(line ledger.Line) bool { return q.prefilter.passes(line) || s != nil && s.amends(line) })
	if len(q.ids) > 0 {
		parts = r.indexes.Candidates(ctx, ledger.NewQuery(q.ids...), q.segments)
	}
	read := func(part ledger.Part) *matcher {
		m := matchers.Get().(*matcher)
		m.reset(r, q, view)
		if err := r.eachLine(ctx, part, m.add, m.flush); err != nil {
			m.errs = append(m.errs, err)
		}
		return m
	}
	return func(yield func(*match, error) bool) {
		for m := range inorder.Map(parts, min(runtime.GOMAXPROCS(0)+1, maxMatchers), read) {
			for i := range m.flawed {
				r.warn(&m.flawed[i])
			}
			for i := 0; s != nil && i < len(m.replaced); i++ {
				if err := s.replace(m.replaced[i]); err != nil {
					m.errs = append(m.errs, err)
				}
			}
			if err := r.tolerate(m.errs...); err != nil {
				yield(nil, err)
				return
			}
			// In a loop of their own, the look-ups in a large set overlap.
			m.found = slices.DeleteFunc(m.found, func(found match) bool { return !keep(found.key) })
			for i := range m.found {
				if !yield(&m.found[i], nil) {
					return
				}
			}
			clear(m.found)
			matchers.Put(m)
		}
	}
}

// entries parses matches that are viewed asStored.
func (r *Reader) entries(found iter.Seq2[*match, error]) ledger.Entries {
	return r.parsed(func(yield func(batch) bool) {
		var b batch
		for m, err := range found {
			if err != nil {
				b.errs = []error{err}
				break
			}
			if b.entries = append(b.entries, ledger.Entry{Line: m.Line, Flaw: m.flaw}); len(b.entries) == batchLines {
				if !yield(b) {
					return
				}
				b = batch{}
			}
		}
		_ = yield(batch{entries: b.entries}) && yield(batch{errs: b.errs})
	}, func(*ledger.Entry) {})
}

// viewed is the inverse of entries, for any View.
func viewed(entries ledger.Entries, view View) iter.Seq2[*match, error] {
	return func(yield func(*match, error) bool) {
		for entry, err := range entries {
			if err != nil {
				yield(nil, err)
				return
			}
			m := match{entry.Line, ledger.KeyOf(entry.Claims.EventID), entry.Flaw}
			if m.Bytes, _ = view.appendTo(nil, &entry); !yield(&m, nil) {
				return
			}
		}
	}
}
