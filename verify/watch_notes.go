package verify

import (
	"context"
	"hash/maphash"
	"slices"

	"github.com/spanseal/spanseal/internal/blob"
	"github.com/spanseal/spanseal/internal/ledger"
)

// noteSeed serves all checks, so that they can be compared. No forger knows it.
var noteSeed = maphash.MakeSeed()

// seenNotes is what a Watcher has verified of a chain's checkpoints in one place.
type seenNotes struct {
	checksums []uint64
	// written counts those that were in a writer's files, and not in copies.
	written int
}

func (s *seenNotes) add(note []byte, copied bool) {
	s.checksums = append(s.checksums, maphash.Bytes(noteSeed, note))
	if !copied {
		s.written++
	}
}

// sorted returns each checksum once. The result holds until the next call.
func (s *seenNotes) sorted() []uint64 {
	slices.Sort(s.checksums)
	s.checksums = slices.Compact(s.checksums)
	return s.checksums
}

// checkNotesStay reports the checkpoints that an earlier check saw and this one did not.
func (c *chainCheck) checkNotesStay(earlier *chainCheck) {
	for i, place := range c.places() {
		now, gone := c.seen[i].sorted(), 0
		for _, checksum := range earlier.seen[i].checksums {
			if _, found := slices.BinarySearch(now, checksum); !found {
				gone++
			}
		}
		if gone > 0 {
			step := [...]Step{StepCheckpoints, StepAnchors}[i]
			c.report.fail(Failure{ChainID: c.ID}.with(step, CodeAnchorMismatch, "%s lacks %d of the checkpoints that an earlier round saw there", place, gone))
		}
	}
}

// notesVisit is the rereading of a chain's checkpoints in one place, as far as
// they were verified at the start.
type notesVisit struct {
	place  blob.Reader
	chain  string
	cursor ledger.NoteCursor
	left   int
	wanted []uint64
	found  []bool
}

func newNotesVisit(place blob.Reader, chain string, seen *seenNotes) notesVisit {
	wanted := seen.sorted()
	return notesVisit{place: place, chain: chain, left: seen.written, wanted: wanted, found: make([]bool, len(wanted))}
}

// notesAtLeast keeps a slow bucket's listing from using up a round's time.
const notesAtLeast = 64

// reread goes on while there is time, and reports whether the visit is over.
func (v *notesVisit) reread(ctx context.Context, timeLeft func() bool) (over bool, _ error) {
	for note, err := range v.cursor.Next(ctx, v.place, v.chain) {
		if err != nil {
			return false, err
		}
		if v.left == 0 {
			break
		} else if !v.mark(note) {
			return false, errChanged
		}
		if v.left--; v.left > 0 && v.left%notesAtLeast == 0 && !timeLeft() {
			return false, nil
		}
	}
	// Copies can be many times the size of the files, and mostly repeat them.
	if slices.Contains(v.found, false) {
		for note, err := range ledger.CopiedNotes(ctx, v.place, v.chain) {
			if err != nil {
				return false, err
			}
			v.mark(note)
		}
	}
	if slices.Contains(v.found, false) {
		return false, errChanged
	}
	return true, nil
}

// mark notes that a checkpoint is still there, and reports whether it is a verified one.
func (v *notesVisit) mark(note []byte) bool {
	i, known := slices.BinarySearch(v.wanted, maphash.Bytes(noteSeed, note))
	if known {
		v.found[i] = true
	}
	return known
}
