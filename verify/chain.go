package verify

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spanseal/spanseal/internal/ledger"
	"github.com/spanseal/spanseal/keys"
	"github.com/spanseal/spanseal/record"
)

// ChainReport describes one chain of a ledger.
type ChainReport struct {
	ID string `json:"chain_id"`
	// Size counts records and tombstones.
	Size int64 `json:"size"`
	// Anchored is how many of them the furthest anchor covers. Those after it
	// could be cut off unnoticed.
	Anchored   int64     `json:"anchored"`
	AnchoredAt time.Time `json:"anchored_at,omitzero"`
	// Timestamped is how many provably existed at TimestampedAt.
	Timestamped   int64     `json:"timestamped,omitzero"`
	TimestampedAt time.Time `json:"timestamped_at,omitzero"`
}

// chainCheck follows one chain from its first record.
type chainCheck struct {
	*ledgerCheck
	ChainReport

	at ledger.Position
	// next is the sequence that the next line should have. After a break it
	// follows the lines, so that one fault is reported once.
	next int64
	// unlinked says that the last line had no readable hash, and blind that any had none.
	unlinked, blind bool

	// commitments are the checkpoints not reached yet, smallest first.
	commitments []commitment
	// matched is the size of the last that held, and diverged says that one did not.
	matched  int64
	diverged bool

	succession succession
	// gaps are the declared ranges that the chain is within.
	gaps []*gap
	trail
}

// job is consecutive lines of one segment, or a fault of the segment as a whole.
type job struct {
	segment ledger.Segment
	lines   []checkedLine
	fault   *Failure
	// passed holds the records that passed their own checks, if a caller wants them.
	passed []ledger.Entry
}

// checkedLine is a line, and then all that the later steps need of it.
type checkedLine struct {
	ledger.Line
	claims   ledger.Tombstone
	replaces []string
	signing  signing
	failure  *Failure
}

func (c *chainCheck) run(ctx context.Context) error {
	if err := c.readCheckpoints(ctx); err != nil {
		return err
	}
	chain, err := c.ledger.Chain(ctx, c.ID)
	if err != nil {
		return err
	}
	for _, name := range chain.Strays {
		c.stray(name)
	}
	if !c.followed && !ledger.InBucket(c.ledger.Backend) {
		if err := c.findStraysBelow(ctx, c.ID, 0); err != nil {
			return err
		}
	}
	if err := c.comparePassed(ctx, chain); err != nil {
		return err
	}
	c.compareCommitments()
	for done := range inOrder(func(yield func(job) bool) { err = c.read(ctx, chain, yield) }, c.checkLines) {
		if done.fault != nil {
			c.report.fail(*done.fault)
		}
		for i := range done.lines {
			c.follow(&done.lines[i], done.segment)
		}
		for _, entry := range done.passed {
			c.each(entry)
		}
		c.progress(c.report.Records)
	}
	if err != nil {
		return err
	}
	c.checkReach()
	c.leaveGaps(func(*gap) bool { return true })
	c.Size, c.followed = c.at.Size, true
	return nil
}

// read cuts what is not followed yet into jobs.
func (c *chainCheck) read(ctx context.Context, chain ledger.Chain, yield func(job) bool) error {
	segments, from := c.unread(chain.Segments), c.at.Size
	for i, segment := range segments {
		next := job{segment: segment}
		content, err := c.readSegment(ctx, segment, i == len(segments)-1)
		if errors.Is(err, ledger.ErrDamaged) {
			next.fault = &Failure{Code: CodeMalformedRecord, Step: StepSchema, ChainID: c.ID, Sequence: new(segment.First), Detail: err.Error()}
		} else if err != nil {
			return err
		}
		if i == 0 || content.HasTombstones() {
			if err := c.readOmissions(ctx); err != nil {
				return err
			}
		}
		if segment.First < from && segment.First+content.Count() < from {
			return errChanged
		}
		for line := range content.Lines() {
			if line.Sequence < from {
				continue
			}
			if next.lines = append(next.lines, checkedLine{Line: line}); len(next.lines) == jobSize {
				if !yield(next) {
					return nil
				}
				next = job{segment: segment}
			}
		}
		if !yield(next) {
			return nil
		}
	}
	return nil
}

func (c *chainCheck) readSegment(ctx context.Context, segment ledger.Segment, last bool) (ledger.Content, error) {
	content, err := c.ledger.Read(ctx, segment, nil)
	switch {
	case err != nil:
	case content.Torn > 0 && !last:
		err = fmt.Errorf("%w: %s ends in an unfinished line", ledger.ErrDamaged, segment.Name())
	case content.Torn > 0:
		c.report.Notes = append(c.report.Notes, fmt.Sprintf(
			"%s ends in an unfinished line of %d bytes, as it does during a write or after a crash; that is no record", segment.Name(), content.Torn))
	case segment.Leftover:
		// Other tools read both files, so both must be what is verified.
		segment.Closed = false
		var open ledger.Content
		if open, err = c.ledger.Read(ctx, segment, nil); err == nil && !open.Closed && !bytes.Equal(open.Data, content.Data) {
			c.stray(segment.Name())
		}
	}
	return content, err
}

// inSample chooses the records that the libraries read too, at fifty times the
// cost: a chain's first 8, and one in 256 by hash, so that all runs agree.
func inSample(sequence int64, signed record.Hash) bool { return sequence < 8 || signed[0] == 0 }

// checkLines does what needs no other line. It runs on any goroutine.
func (c *chainCheck) checkLines(j job) job {
	for i := range j.lines {
		line := &j.lines[i]
		entry, err := line.Parse()
		signedBy := signedByTables
		if err == nil && entry.Record != nil && (c.crossCheckAll || inSample(line.Sequence, entry.Signed)) {
			entry.Record, entry.Signed, err = record.ParseWithLibraries(line.Bytes)
			signedBy = ledger.SignedBy
		}
		line.check(&entry, err, c.registry, signedBy)
		if c.each != nil && entry.Record != nil && line.failure == nil {
			j.passed = append(j.passed, entry)
		}
	}
	return j
}

// check takes what parsing the line returned.
func (line *checkedLine) check(entry *ledger.Entry, err error, registry *keys.Registry, signedBy signatureCheck) {
	line.claims = entry.Claims
	if entry.Record != nil || err != nil {
		line.failure = checkRecordWith(entry.Record, entry.Signed, err, registry, signedBy)
	}
	if entry.Record != nil && line.failure == nil && registry != nil {
		line.replaces = entry.Record.AuditEvent.Replaces()
		line.signing = signingOf(entry.Record, registry)
	}
}

// follow takes a line through the steps that need the others.
func (c *chainCheck) follow(line *checkedLine, segment ledger.Segment) {
	place := c.place(line, segment)
	if c.checkOmission(line, place); !line.IsTombstone() {
		c.report.Records++
	}
	c.parents.add(line.claims.EventID, line.replaces, place)
	c.checksum = addLine(c.seed, c.checksum, line.Bytes)
	c.pass(line)
}

// place reports a line's own failure, checks its place in the chain, and returns that.
func (c *chainCheck) place(line *checkedLine, segment ledger.Segment) Failure {
	claims := &line.claims
	_, err := record.ParseHash(claims.RecordHash)
	if err != nil {
		claims.Sequence = c.next
	}
	place := Failure{ChainID: c.ID, Sequence: new(claims.Sequence), EventID: claims.EventID}
	line.failure = cmp.Or(line.failure, c.succession.follow(line.signing))
	if line.failure != nil {
		place.Action = line.failure.Action
		c.report.failRecord(place.with(line.failure.Step, line.failure.Code, "%s", line.failure.Detail))
	}
	if err == nil {
		c.checkLink(line, segment, place)
	} else {
		c.report.skip(StepChain, "not across a record that cannot be read")
	}
	return place
}

// pass moves past a line that has its place.
func (c *chainCheck) pass(line *checkedLine) {
	hash, err := record.ParseHash(line.claims.RecordHash)
	c.at.Add(hash)
	c.next, c.unlinked, c.blind = line.claims.Sequence+1, err != nil, c.blind || err != nil
	c.compareCommitments()
}

func (c *chainCheck) checkLink(line *checkedLine, segment ledger.Segment, place Failure) {
	broken := func(format string, args ...any) {
		c.report.fail(place.with(StepChain, CodeChainBroken, format, args...))
	}
	switch claims := &line.claims; {
	case claims.ChainID != c.ID:
		broken("the record belongs to chain %.100q", claims.ChainID)
	case claims.Sequence != c.next:
		broken("record %d should stand here", c.next)
	case line.Sequence == segment.First && claims.Sequence != segment.First:
		broken("%s does not begin with the record that it is named for", segment.Name())
	case !c.unlinked && claims.PreviousEventHash != c.at.Link():
		broken("previous_event_hash is not the hash of the record before")
	}
}

// with returns the failure at f's place.
func (f Failure) with(step Step, code Code, format string, args ...any) Failure {
	f.Step, f.Code, f.Detail = step, code, fmt.Sprintf(format, args...)
	return f
}
