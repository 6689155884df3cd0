package verify

import (
	"context"
	"hash/maphash"
	"maps"
	"slices"
	"time"

	"github.com/spanseal/spanseal/internal/ledger"
)

// patrol goes round and round a verified ledger, a little at a time. It checks
// no signature: lines with the checksum of verified ones are verified ones.
type patrol struct {
	// chains are those still to visit in this lap.
	chains []string
	visit  visit
	// notes are the places whose checkpoints of the visited chain are still to reread.
	notes []notesVisit
	// after holds the last object whose versions were seen, in each place.
	after [2]string
	buf   []byte
}

// visit is the rereading of one chain, as far as it was verified at the start.
type visit struct {
	segments        []ledger.Segment
	left            int64
	checksum, wants uint64
}

// addLine returns a chain's checksum after one more line. No forger knows the seed.
func addLine(seed maphash.Seed, checksum uint64, line []byte) uint64 {
	return maphash.Comparable(seed, [2]uint64{checksum, maphash.Bytes(seed, line)})
}

// walk goes on until the deadline or the end of a lap, and at least one step.
func (p *patrol) walk(ctx context.Context, l *ledgerCheck, deadline time.Time) error {
	if err := p.walkVersions(ctx, l, deadline); err != nil {
		return err
	}
	if len(p.chains) == 0 && p.visit.left == 0 && len(p.notes) == 0 {
		p.chains = slices.Sorted(maps.Keys(l.chains))
	}
	timeLeft := func() bool { return time.Now().Before(deadline) }
	for more := true; more; more = timeLeft() {
		var err error
		switch {
		case p.visit.left > 0:
			err = p.reread(ctx, l)
		case len(p.notes) > 0:
			var over bool
			if over, err = p.notes[0].reread(ctx, timeLeft); over {
				p.notes = p.notes[1:]
			}
		case len(p.chains) > 0:
			c := l.chain(p.chains[0])
			p.chains = p.chains[1:]
			err = p.begin(ctx, c)
		default:
			return nil
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (p *patrol) begin(ctx context.Context, c *chainCheck) error {
	if c.isQuiet() {
		if err := c.catchUp(ctx); err != nil {
			return err
		}
	}
	for i, place := range c.places() {
		p.notes = append(p.notes, newNotesVisit(place, c.ID, &c.seen[i]))
	}
	chain, err := c.ledger.Chain(ctx, c.ID)
	if err == nil {
		p.visit = visit{segments: chain.Segments, left: c.at.Size, wants: c.checksum}
	}
	return err
}

func (p *patrol) reread(ctx context.Context, l *ledgerCheck) error {
	v := &p.visit
	if len(v.segments) == 0 {
		return errChanged
	}
	content, err := l.ledger.Read(ctx, v.segments[0], p.buf)
	if err != nil {
		return err
	}
	v.segments, p.buf = v.segments[1:], content.Data
	for line := range content.Lines() {
		if v.left > 0 {
			v.left, v.checksum = v.left-1, addLine(l.seed, v.checksum, line.Bytes)
		}
	}
	if v.left == 0 && v.checksum != v.wants {
		return errChanged
	}
	return nil
}

// versionsAtLeast is about one page of a listing.
const versionsAtLeast = 900

func (p *patrol) walkVersions(ctx context.Context, l *ledgerCheck, deadline time.Time) error {
	for i, place := range l.places() {
		seen, last := 0, ""
		for object, err := range ledger.Objects(ctx, place, p.after[i]) {
			if err != nil {
				return err
			}
			l.checkObject(place, object)
			if seen++; seen%versionsAtLeast == 0 && time.Now().After(deadline) {
				last = object.Name
				break
			}
		}
		p.after[i] = last
	}
	return nil
}
