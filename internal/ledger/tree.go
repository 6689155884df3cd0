package ledger

import (
	"context"
	"fmt"
	"math/bits"
	"slices"
	"sort"

	"golang.org/x/mod/sumdb/tlog"
)

// Tree computes roots and proofs over a chain's record hashes, tombstones
// included. It stores no nodes on disk: those within a segment follow from its
// lines and from the position in the index before it. As indexes are not
// evidence, check what it returns against a signed checkpoint.
//
// A Tree is not safe for concurrent use.
type Tree struct {
	ledger *Ledger
	chain  Chain
	// starts holds the positions before segments, by their first sequence.
	starts map[int64]Position
	// replayed holds the segments used last, most recent first.
	replayed []replayed
	buf      []byte
}

// replayed is the nodes that the records of one segment complete.
type replayed struct {
	segment int
	nodes   []tlog.Hash
	end     Position
}

// keptSegments covers the segments of one proof: two for each level above them.
const keptSegments = 48

// Tree returns the tree of a chain as it was listed.
func (l *Ledger) Tree(chain Chain) *Tree {
	return &Tree{ledger: l, chain: chain, starts: map[int64]Position{0: {}}}
}

// Root returns the hash of the tree of the first size records. It reads only the
// segment of the last of them, however long the chain is.
func (t *Tree) Root(ctx context.Context, size int64) (tlog.Hash, error) {
	var before Position
	if i := t.segmentOf(size - 1); i >= 0 {
		var err error
		if before, err = t.Start(ctx, i); err != nil {
			return tlog.Hash{}, err
		}
	}
	// The subtrees that end before that segment are the first peaks at its start.
	shared := bits.OnesCount64(uint64(before.Size) >> bits.Len64(uint64(before.Size^size)))
	return tlog.TreeHash(size, tlog.HashReaderFunc(func(indexes []int64) ([]tlog.Hash, error) {
		rest, err := t.reader(ctx)(indexes[shared:])
		return append(before.Peaks[:shared], rest...), err
	}))
}

// segmentOf returns the number of the segment that should hold a record, or -1.
func (t *Tree) segmentOf(sequence int64) int {
	return sort.Search(len(t.chain.Segments), func(i int) bool { return t.chain.Segments[i].First > sequence }) - 1
}

// Prove returns the proof that a record is among the first size, for
// tlog.CheckRecord with Leaf. It is fastest in the order of sequence.
func (t *Tree) Prove(ctx context.Context, sequence, size int64) (tlog.RecordProof, error) {
	return tlog.ProveRecord(size, sequence, t.reader(ctx))
}

// ProveExtends returns the proof that the tree of size records begins with that
// of an earlier size, for tlog.CheckTree.
func (t *Tree) ProveExtends(ctx context.Context, size, earlier int64) (tlog.TreeProof, error) {
	return tlog.ProveTree(size, earlier, t.reader(ctx))
}

func (t *Tree) reader(ctx context.Context) tlog.HashReaderFunc {
	return func(indexes []int64) (hashes []tlog.Hash, err error) {
		hashes = make([]tlog.Hash, len(indexes))
		for i := 0; i < len(indexes) && err == nil; i++ {
			hashes[i], err = t.node(ctx, indexes[i])
		}
		return hashes, err
	}
}

func (t *Tree) node(ctx context.Context, index int64) (tlog.Hash, error) {
	level, n := tlog.SplitStoredHashIndex(index)
	last := (n+1)<<level - 1
	if i := t.segmentOf(last); i >= 0 {
		r, err := t.replay(ctx, i)
		if err != nil {
			return tlog.Hash{}, err
		}
		if last < r.end.Size {
			return r.nodes[index-tlog.StoredHashCount(t.chain.Segments[i].First)], nil
		}
	}
	return tlog.Hash{}, t.missing(last)
}

func (t *Tree) missing(sequence int64) error {
	return fmt.Errorf("%w: chain %s has no record %d", ErrDamaged, t.chain.ID, sequence)
}

// SetStart tells of the position before a segment, which no index then need give.
func (t *Tree) SetStart(at Position) { t.starts[at.Size] = at }

// Start returns the position before segment i.
func (t *Tree) Start(ctx context.Context, i int) (Position, error) {
	segments := t.chain.Segments
	from := i
	for ; !t.knowStart(ctx, from); from-- {
		if from == 0 {
			return Position{}, t.missing(0)
		}
	}
	for ; from < i; from++ {
		r, err := t.replay(ctx, from)
		if err != nil {
			return Position{}, err
		}
		if r.end.Size != segments[from+1].First {
			return Position{}, t.missing(r.end.Size)
		}
		t.starts[r.end.Size] = r.end
	}
	at := t.starts[segments[i].First]
	return at.Clone(), nil
}

// knowStart reports whether the position before segment i is known, or is in an index.
func (t *Tree) knowStart(ctx context.Context, i int) bool {
	first := t.chain.Segments[i].First
	if _, known := t.starts[first]; known || i == 0 {
		return known
	}
	x, err := t.ledger.openIndex(ctx, t.chain.Segments[i-1])
	if err != nil {
		return false
	}
	at, err := x.end(ctx)
	if err != nil || at.Size != first {
		return false
	}
	t.starts[first] = at
	return true
}

func (t *Tree) replay(ctx context.Context, i int) (r replayed, err error) {
	if at := slices.IndexFunc(t.replayed, func(r replayed) bool { return r.segment == i }); at >= 0 {
		r = t.replayed[at]
		copy(t.replayed[1:], t.replayed[:at])
		t.replayed[0] = r
		return r, nil
	}
	r.segment = i
	if r.end, err = t.Start(ctx, i); err != nil {
		return r, err
	}
	content, err := t.ledger.Read(ctx, t.chain.Segments[i], t.buf)
	if err != nil {
		return r, err
	}
	t.buf = content.Data
	for line := range content.Lines() {
		hash, err := line.hash()
		if err != nil {
			return r, err
		}
		r.end.AddNodes(hash, func(node tlog.Hash) { r.nodes = append(r.nodes, node) })
	}
	t.replayed = slices.Insert(t.replayed[:min(len(t.replayed), keptSegments-1)], 0, r)
	return r, nil
}
