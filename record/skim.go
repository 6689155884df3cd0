package record

import (
	"crypto/sha256"
	"encoding/hex"
	"hash"
	"slices"
)

// Depth says how much of a record a Skimmer reads.
type Depth uint8

// The depths, in rising order.
const (
	// DepthList leaves out components and privacy, and may leave out a lineage on which no attestation rests.
	DepthList Depth = iota
	// DepthIDs has the lineage always.
	DepthIDs
	// DepthWhole has everything, and checks it against the schema.
	DepthWhole
)

// Skimmer reads records that are used once and then dropped, in a fraction of the
// time of Parse. It is not safe for concurrent use.
//
// Below DepthWhole it does not apply the schema. The writer did, and the hash shows
// that nothing has changed since. Whoever can forge a hash can satisfy the schema too.
type Skimmer struct {
	depth Depth
	// bySteps says that the last record needed its lineage, so the next is likely to.
	bySteps bool
	hashes  [2]hash.Hash
}

// NewSkimmer returns a Skimmer.
func NewSkimmer(depth Depth) *Skimmer {
	return &Skimmer{depth: depth, hashes: [2]hash.Hash{sha256.New(), sha256.New()}}
}

// Skimmed is the room for one record. The record shares memory with its text, and is valid until the next Read.
type Skimmed struct {
	Record
	// Signed is as from Parse, once Hash has set it.
	Signed Hash

	decoder decoder
	covered covered
	ok      bool
}

// Read reports whether a text is as the writer makes them. If not, Parse tells what is different.
func (s *Skimmer) Read(to *Skimmed, text []byte) bool {
	e, d := &to.AuditEvent, &to.decoder
	for again := true; again; again = s.bySteps && d.depth == DepthList {
		if to.Record, d.depth = (Record{}), s.depth; s.bySteps {
			d.depth = max(s.depth, DepthIDs)
		}
		to.covered, to.ok = d.run(text, to.decode)
		s.bySteps = e.attestsBySteps()
	}
	if s.depth == DepthWhole {
		to.ok = to.ok && to.Valid()
	} else {
		// No hash covers the signature's value, and readers turn these ids into keys.
		to.ok = to.ok && slices.Contains(readable, to.SchemaVersion) && isValue(to.Integrity.Signature.Value) && isEventID(e.EventID) &&
			every(e.Replaces(), func(id *string) bool { return isEventID(*id) })
	}
	return to.ok
}

// Hash sets Signed for records that were just read. It takes two at a time, in turns. Each
// round of SHA-256 waits for the one before, so a CPU gets through two at once a fifth sooner.
func (s *Skimmer) Hash(records []Skimmed) {
	const turn = 2 * sha256.BlockSize
	for pair := range slices.Chunk(records, len(s.hashes)) {
		if len(pair) == len(s.hashes) {
			a, b := pair[0].covered[0], pair[1].covered[0]
			for ; len(a) >= turn && len(b) >= turn; a, b = a[turn:], b[turn:] {
				s.hashes[0].Write(a[:turn])
				s.hashes[1].Write(b[:turn])
			}
			pair[0].covered[0], pair[1].covered[0] = a, b
		}
		for i := range pair {
			pair[i].covered.sum(s.hashes[i], &pair[i].Signed)
		}
	}
}

// Intact reports whether the record was read and hashed, and has the hash that it claims.
func (s *Skimmed) Intact() bool {
	var text [len(hashPrefix) + 2*sha256.Size]byte
	return s.ok && string(hex.AppendEncode(append(text[:0], hashPrefix...), s.Signed[:])) == s.Integrity.RecordHash
}
