package ledger

import (
	"crypto/sha256"
	"slices"

	"golang.org/x/mod/sumdb/tlog"

	"github.com/spanseal/spanseal/record"
)

// Position is all that must be known of a chain to continue it. The zero value
// is the empty chain.
type Position struct {
	// Size is the number of records, and so the next sequence.
	Size int64 `json:"size"`
	// Head is the last record's hash.
	Head record.Hash `json:"head"`
	// Peaks are the roots of the RFC 6962 tree's complete subtrees, largest
	// first: one for each bit set in Size.
	Peaks []tlog.Hash `json:"peaks"`
}

// Leaf returns the tree's leaf for a record.
func Leaf(hash record.Hash) tlog.Hash { return tlog.RecordHash(hash[:]) }

// Add moves past one record.
func (p *Position) Add(hash record.Hash) { p.AddNodes(hash, func(tlog.Hash) {}) }

// AddNodes is Add that also reports the tree nodes which the record completes,
// in the order of tlog.StoredHashIndex.
func (p *Position) AddNodes(hash record.Hash, completed func(tlog.Hash)) {
	node := Leaf(hash)
	completed(node)
	for n := p.Size; n&1 == 1; n >>= 1 {
		last := len(p.Peaks) - 1
		node, p.Peaks = tlog.NodeHash(p.Peaks[last], node), p.Peaks[:last]
		completed(node)
	}
	p.Size, p.Head, p.Peaks = p.Size+1, hash, append(p.Peaks, node)
}

// Root returns the tree's hash.
func (p *Position) Root() tlog.Hash {
	if p.Size == 0 {
		return sha256.Sum256(nil)
	}
	root := p.Peaks[len(p.Peaks)-1]
	for _, peak := range slices.Backward(p.Peaks[:len(p.Peaks)-1]) {
		root = tlog.NodeHash(peak, root)
	}
	return root
}

// Link returns the previous_event_hash of the next record.
func (p *Position) Link() string {
	if p.Size == 0 {
		return ""
	}
	return p.Head.String()
}

// Clone returns a copy that can move on its own.
func (p *Position) Clone() Position { return Position{p.Size, p.Head, slices.Clone(p.Peaks)} }
