package verify

import (
	"cmp"
	"context"
	"crypto/ed25519"
	"fmt"
	"slices"

	"github.com/spanseal/spanseal/internal/ledger"
	"github.com/spanseal/spanseal/keys"
	"github.com/spanseal/spanseal/record"
)

// Stream gives a verdict on each line of a ledger as it comes: on the record, on
// its link to the one before, and on a removal. It reads no checkpoint and seeks
// no parent, so it is no verdict on the ledger. It serves Spanseal's own readers,
// and is not safe for concurrent use.
type Stream struct {
	check    ledgerCheck
	newBatch func() SignatureBatch
}

// SignatureBatch checks many signatures at once. Its library is the caller's, so
// that an auditor's verifier does not link it.
type SignatureBatch interface {
	// Add returns false only for a signature that is plainly wrong.
	Add(r *record.Record, signed record.Hash, public ed25519.PublicKey) bool
	// Verify reports whether none of the others is wrong.
	Verify() bool
}

// NewStream returns a Stream that looks for prunes and erasures in a ledger.
func NewStream(l *ledger.Ledger, newBatch func() SignatureBatch) *Stream {
	return &Stream{ledgerCheck{ledger: l}, newBatch}
}

// Progress is what a Stream needs to go on with a chain. The zero value is its start.
type Progress struct {
	At ledger.Position `json:"at"`
	// These are as in chainCheck.
	Next     int64 `json:"next"`
	Unlinked bool  `json:"unlinked,omitzero"`
	Blind    bool  `json:"blind,omitzero"`

	succession succession
}

// Verdict is a record that passed its own checks, or else a failure. A sound
// record that does not follow the one before has both, the failure first.
type Verdict struct {
	// With a failure, Entry has only its Chain and Sequence.
	ledger.Entry
	Failure *Failure
}

// streamJobSize spreads a small batch over the cores.
const streamJobSize = 64

// Check returns the verdicts on the next lines of a segment. A tombstone that is
// declared has none. Without a registry, no signature is checked.
func (s *Stream) Check(ctx context.Context, registry *keys.Registry, from Progress, segment ledger.Segment, lines []ledger.Line) ([]Verdict, Progress, error) {
	s.check.registry, s.check.report = registry, &Report{listed: map[Code]int{}}
	c := &chainCheck{
		ledgerCheck: &s.check, ChainReport: ChainReport{ID: segment.Chain},
		at: from.At.Clone(), next: from.Next, unlinked: from.Unlinked, blind: from.Blind, succession: from.succession,
	}
	undeclared, err := c.undeclared(ctx, lines)
	if err != nil {
		return nil, from, err
	}
	if registry != nil {
		c.addPins()
		c.commitments = slices.DeleteFunc(c.commitments, func(pin commitment) bool { return pin.size <= c.at.Size })
		slices.SortFunc(c.commitments, func(a, b commitment) int { return cmp.Compare(a.size, b.size) })
	}
	verdicts := make([]Verdict, 0, len(lines))
	for done := range inOrder(slices.Chunk(lines, streamJobSize), s.checkEntries) {
		for i := range done {
			line := &done[i].checkedLine
			place := c.place(line, segment)
			if _, found := slices.BinarySearch(undeclared, line.Sequence); found && line.failure == nil {
				c.failUndeclared(place)
			}
			c.pass(line)
			for _, failure := range c.report.Failures {
				// A line that failed can claim anything, at any length.
				failure.EventID, failure.Sequence = fmt.Sprintf("%.100s", failure.EventID), new(line.Sequence)
				verdicts = append(verdicts, Verdict{ledger.Entry{Line: ledger.Line{Chain: c.ID, Sequence: line.Sequence}}, &failure})
			}
			if line.failure == nil && !line.IsTombstone() {
				verdicts = append(verdicts, Verdict{Entry: done[i].entry})
			}
			c.report.Failures = nil
			clear(c.report.listed)
		}
	}
	return verdicts, Progress{c.at, c.next, c.unlinked, c.blind, c.succession}, nil
}

type checkedEntry struct {
	checkedLine
	entry ledger.Entry
}

// checkEntries is checkLines without the cross-check, and with signatures checked
// together. If any is wrong, the standard library says which.
func (s *Stream) checkEntries(lines []ledger.Line) []checkedEntry {
	checked := make([]checkedEntry, len(lines))
	checkAll := func(signedBy signatureCheck) {
		for i, line := range lines {
			entry, err := line.Parse()
			checked[i] = checkedEntry{checkedLine{Line: line}, entry}
			checked[i].check(&entry, err, s.check.registry, signedBy)
		}
	}
	batch := s.newBatch()
	if checkAll(batch.Add); !batch.Verify() {
		checkAll(ledger.SignedBy)
	}
	return checked
}

// undeclared returns the sequences of the tombstones that no prune or erasure covers.
func (c *chainCheck) undeclared(ctx context.Context, lines []ledger.Line) (sequences []int64, _ error) {
	for _, line := range lines {
		if line.IsTombstone() {
			sequences = append(sequences, line.Sequence)
		}
	}
	if sequences = c.dropDeclared(sequences); len(sequences) == 0 {
		return nil, nil
	}
	// From the start, because a restore begins a new chain of admin records.
	c.omissions = omissions{}
	err := c.readOmissions(ctx)
	return c.dropDeclared(sequences), err
}

func (c *chainCheck) dropDeclared(sequences []int64) []int64 {
	for start, gaps := range c.omissions.gaps {
		if len(sequences) == 0 {
			break
		} else if start.chain == c.ID {
			for _, g := range gaps {
				sequences = withoutRange(sequences, g.Range)
			}
		}
	}
	return sequences
}

func withoutRange(sorted []int64, r record.Range) []int64 {
	from, _ := slices.BinarySearch(sorted, r.Sequence)
	to, _ := slices.BinarySearch(sorted, r.Sequence+r.Count)
	return slices.Delete(sorted, from, to)
}
