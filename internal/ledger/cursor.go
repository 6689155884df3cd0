package ledger

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"slices"
	"time"

	"github.com/spanseal/spanseal/internal/blob"
	"github.com/spanseal/spanseal/internal/ledger/inorder"
	"github.com/spanseal/spanseal/record"
)

// Cursor is a place between the lines of a chain. It counts lines and not bytes,
// because a removal rewrites a segment. The zero value is the chain's start.
type Cursor struct {
	// Segment is the first sequence of the file that is being read.
	Segment int64 `json:"segment"`
	// Lines counts those that were read of it, and Last is the hash that the last one claims.
	Lines int64       `json:"lines"`
	Last  record.Hash `json:"last"`
	// Done says that the file has no more lines, and never will.
	Done bool `json:"done"`
}

// Piece is the lines of one file that come after a Cursor.
type Piece struct {
	Segment
	Lines []Line
	// Rewound says that the lines before the Cursor are no longer in the file as
	// they were. Lines then begins at its start again.
	Rewound bool
	// Damage says why the file cannot be read.
	Damage error
}

// After returns the Cursor after the first n of the lines.
func (p *Piece) After(n int, before Cursor) Cursor {
	c := Cursor{Segment: p.First, Done: p.Closed && n == len(p.Lines)}
	if n > 0 {
		c.Lines = p.Lines[n-1].Sequence + 1 - p.First
		c.Last, _ = p.Lines[n-1].hash() // A line without one is known by that.
	} else if before.Segment == p.First && !p.Rewound {
		c.Lines, c.Last = before.Lines, before.Last
	}
	return c
}

const (
	// listEvery is how soon a file is found that is not named as the next should be.
	listEvery = time.Minute
	// QuietAfter is when a silent chain in a bucket is taken for finished. Such
	// chains pile up, since each start of a replica makes new ones.
	QuietAfter     = 10 * time.Minute
	listQuietEvery = time.Hour
	// objectBytes bounds the compressed size of the objects that are read at once.
	objectBytes = 1 << 20
	// overlap is enough of a line's end to hold its signature or its hash.
	overlap = 512
)

// Tail reads what is new in one chain. If nothing is, that costs one small read.
// It is not safe for concurrent use.
type Tail struct {
	ledger *Ledger
	chain  string

	// open is a Cursor at the end of an open segment, which then had size bytes and ended in end.
	open Cursor
	size int64
	end  []byte

	readAt, listAt time.Time
	// streak counts the reads in a row that found a closed file.
	streak int
	quiet  bool
}

// Tail returns a Tail of a chain, which need not have a record yet.
func (l *Ledger) Tail(chain string) *Tail { return &Tail{ledger: l, chain: chain} }

// Behind reports whether the next Read is likely to find more at once. In a
// bucket that takes two in a row, as every batch is a closed file.
func (t *Tail) Behind() bool { return t.streak > 1 || t.streak > 0 && !InBucket(t.ledger.Backend) }

// Read returns some of what comes after a Cursor, in order.
func (t *Tail) Read(ctx context.Context, c Cursor) (pieces []Piece, err error) {
	now := time.Now()
	if t.quiet && now.Sub(t.readAt) < listEvery {
		return nil, nil
	}
	listing := now.After(t.listAt) || t.Behind() && InBucket(t.ledger.Backend)
	if !listing {
		pieces, err = t.readNext(ctx, c)
		listing = err == nil && len(pieces) == 0 && t.Behind()
	}
	if listing {
		pieces, err = t.readListed(ctx, c)
	}
	if err != nil {
		return nil, err
	}
	t.readAt, t.streak = now, t.streak+1
	if len(pieces) == 0 || !pieces[len(pieces)-1].Closed {
		t.streak = 0
	}
	switch {
	case len(pieces) > 0 && t.quiet:
		t.quiet, t.listAt = false, now
	case listing && len(pieces) == 0 && t.isQuiet(ctx):
		t.quiet, t.listAt = true, now.Add(listQuietEvery)
	case listing:
		t.quiet, t.listAt = false, now.Add(listEvery)
	}
	return pieces, nil
}

// isQuiet goes by checkpoints, which a running writer makes also when it is idle.
// Admin records can come from anybody at any time.
func (t *Tail) isQuiet(ctx context.Context) bool {
	if !InBucket(t.ledger.Backend) || ClassOf(t.chain) == ClassLedger {
		return false
	}
	last, err := Latest(ctx, t.ledger.Backend, t.chain)
	return err == nil && last != nil && time.Since(last.Time) > QuietAfter
}

// readNext asks for the next lines by name, since a listing costs as much as twelve reads.
func (t *Tail) readNext(ctx context.Context, c Cursor) ([]Piece, error) {
	next := Segment{Chain: t.chain, First: c.Segment, Closed: InBucket(t.ledger.Backend) && (c.Done || c.Lines == 0)}
	switch {
	case c.Done && c.Lines == 0:
		return t.readListed(ctx, c)
	case c.Done:
		next.First += c.Lines
	case c == t.open && t.size > 0:
		data, err := t.ledger.Backend.Read(ctx, next.Name(), t.size-int64(len(t.end)), MaxSegmentBytes)
		if grown, ok := bytes.CutPrefix(data, t.end); err == nil && ok {
			grown = grown[:bytes.LastIndexByte(grown, '\n')+1]
			piece := Piece{Segment: next, Lines: slices.Collect(Content{Segment: Segment{Chain: t.chain, First: c.Segment + c.Lines}, Data: grown}.Lines())}
			t.remember(piece.After(len(piece.Lines), c), t.size+int64(len(grown)), data[:len(t.end)+len(grown)])
			return news(piece), nil
		}
	}
	piece, err := t.readFile(ctx, next, c)
	return news(piece), err
}

// readListed reads the file that the Cursor is in, or else the first ones after it.
func (t *Tail) readListed(ctx context.Context, c Cursor) (pieces []Piece, _ error) {
	later, err := t.filesAfter(ctx, c.Segment)
	if err != nil {
		return nil, err
	}
	if !c.Done {
		piece, err := t.readFile(ctx, Segment{Chain: t.chain, First: c.Segment}, c)
		piece.Closed = piece.Closed || len(later) > 0 // A writer has gone on, whatever became of this file.
		return news(piece), err
	}
	err = inorder.Collect(later, func(s Segment) (Piece, error) { return t.readFile(ctx, s, c) }, func(piece Piece) error {
		pieces = append(pieces, piece)
		return nil
	})
	return pieces, err
}

// filesAfter lists as many files as are read at once.
func (t *Tail) filesAfter(ctx context.Context, first int64) (files []Segment, _ error) {
	b, ok := t.ledger.Backend.(blob.Bucket)
	if !ok {
		chain, err := t.ledger.Chain(ctx, t.chain)
		files = slices.DeleteFunc(chain.Segments, func(s Segment) bool { return s.First <= first })
		return files[:min(1, len(files))], err
	}
	var size int64
	for entry, err := range b.Entries(ctx, t.chain, Segment{First: first, Closed: true}.Name()[len("/"):], inorder.Requests) {
		if err != nil {
			return nil, err
		}
		// A copied directory can have a segment both open and closed.
		if s, ok := ParseSegmentName(t.chain, entry.Name); ok && (len(files) == 0 || s.First > files[len(files)-1].First) {
			files, size = append(files, s), size+entry.Size
		}
		if len(files) == inorder.Requests || size > objectBytes {
			break
		}
	}
	return files, nil
}

// readFile reads a whole file, and leaves out what is before the Cursor.
func (t *Tail) readFile(ctx context.Context, s Segment, c Cursor) (Piece, error) {
	if c.Segment != s.First {
		c = Cursor{}
	}
	content, err := t.ledger.Read(ctx, s, nil)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		s.Closed = false // It may come yet.
		return Piece{Segment: s, Rewound: c.Lines > 0}, nil
	case errors.Is(err, ErrDamaged):
		s.Closed = true
		return Piece{Segment: s, Damage: err}, nil
	case err != nil:
		return Piece{}, err
	}
	piece := Piece{Segment: content.Segment, Lines: slices.Collect(content.Lines())}
	if c.Lines > int64(len(piece.Lines)) || piece.After(int(c.Lines), Cursor{}).Last != c.Last {
		piece.Rewound = true
	} else {
		piece.Lines = piece.Lines[c.Lines:]
	}
	if !piece.Closed {
		t.remember(piece.After(len(piece.Lines), c), int64(len(content.Data)), content.Data)
	}
	return piece, nil
}

func (t *Tail) remember(c Cursor, size int64, data []byte) {
	t.open, t.size, t.end = c, size, bytes.Clone(data[max(0, len(data)-overlap):])
}

// news returns the piece, unless it tells of nothing.
func news(p Piece) []Piece {
	if len(p.Lines) == 0 && !p.Closed && !p.Rewound {
		return nil
	}
	return []Piece{p}
}
