package query

import (
	"bytes"
	"context"
	"iter"
	"runtime"
	"slices"
	"sync"

	"github.com/spanseal/spanseal/internal/ledger"
	"github.com/spanseal/spanseal/internal/ledger/inorder"
)

const (
	// segmentsAtOnce and batchesAtOnce bound memory on machines with many cores.
	segmentsAtOnce = 3
	batchesAtOnce  = 16
	batchLines     = 128
)

// scan yields every record of the segments that passes the prefilter, repeated events too.
func (r *Reader) scan(ctx context.Context, segments []ledger.Segment, s prefilter) ledger.Entries {
	copyLines := func(part ledger.Part) (b batch) {
		if err := r.eachLine(ctx, part, func(line ledger.Line) {
			line.Bytes = bytes.Clone(line.Bytes)
			b.entries = append(b.entries, ledger.Entry{Line: line})
		}, func() {}); err != nil {
			b.errs = []error{err}
		}
		return b
	}
	return r.parsed(inorder.Map(r.parts(segments, s.passes), segmentsAtOnce, copyLines), r.check)
}

// parts yields whole segments, and reports the progress.
func (r *Reader) parts(segments []ledger.Segment, candidate func(ledger.Line) bool) iter.Seq[ledger.Part] {
	return func(yield func(ledger.Part) bool) {
		for i, segment := range segments {
			if r.Progress != nil {
				r.Progress(i+1, len(segments))
			}
			if !yield(ledger.Part{Segment: segment, Candidate: candidate}) {
				return
			}
		}
	}
}

var buffers = sync.Pool{New: func() any { return new([]byte) }}

// eachLine hands a part's candidates to use, and then calls done. Their bytes are valid until that returns.
func (r *Reader) eachLine(ctx context.Context, part ledger.Part, use func(ledger.Line), done func()) error {
	buf := buffers.Get().(*[]byte)
	defer buffers.Put(buf)
	content, err := r.ledger.Read(ctx, part.Segment, *buf)
	if err != nil {
		return err
	}
	*buf = content.Data
	sees := r.sight(part.Chain)
	for line := range content.Lines() {
		if sees(line) && part.Candidate(line) {
			use(line)
		}
	}
	done()
	return nil
}

// batch is some lines, and then their records.
type batch struct {
	entries []ledger.Entry
	errs    []error
}

// parsed parses lines on all cores, and calls check for each record there.
func (r *Reader) parsed(lines iter.Seq[batch], check func(*ledger.Entry)) ledger.Entries {
	small := func(yield func(batch) bool) {
		for whole := range lines {
			if whole.errs != nil && !yield(batch{errs: whole.errs}) {
				return
			}
			for entries := range slices.Chunk(whole.entries, batchLines) {
				if !yield(batch{entries: entries}) {
					return
				}
			}
		}
	}
	parse := func(lines batch) batch {
		b := batch{entries: make([]ledger.Entry, 0, len(lines.entries)), errs: lines.errs}
		for i := range lines.entries {
			if entry, err := parse(lines.entries[i].Line); err != nil {
				b.errs = append(b.errs, err)
			} else {
				entry.Flaw = lines.entries[i].Flaw
				b.entries = append(b.entries, entry)
				check(&b.entries[len(b.entries)-1])
			}
		}
		return b
	}
	return func(yield func(ledger.Entry, error) bool) {
		for b := range inorder.Map(small, min(2*runtime.GOMAXPROCS(0), batchesAtOnce), parse) {
			if err := r.tolerate(b.errs...); err != nil {
				yield(ledger.Entry{}, err)
				return
			}
			for i := range b.entries {
				if r.warn(&b.entries[i]); !yield(b.entries[i], nil) {
					return
				}
			}
		}
	}
}

func parse(line ledger.Line) (ledger.Entry, error) {
	entry, err := line.Parse()
	if err != nil {
		err = named(&entry, line.Damaged(err))
	}
	return entry, err
}
