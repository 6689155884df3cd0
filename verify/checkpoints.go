package verify

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"hash/maphash"
	"iter"
	"slices"

	"golang.org/x/mod/sumdb/tlog"

	"github.com/spanseal/spanseal/internal/blob"
	"github.com/spanseal/spanseal/internal/ledger"
	"github.com/spanseal/spanseal/keys"
)

// commitment is what a valid checkpoint says of a chain.
type commitment struct {
	size     int64
	root     tlog.Hash
	anchored bool
	// pinned says that it is the registry's, for a revoked key.
	pinned bool
	// witnessed says that it is what a Watcher saw in an earlier round.
	witnessed bool
}

// checkNote reads a signed checkpoint of a chain, and checks its key and signature.
func checkNote(note []byte, chain string, registry *keys.Registry) (ledger.Checkpoint, *Failure) {
	invalid := func(detail string) *Failure {
		return &Failure{Code: CodeCheckpointInvalid, Step: StepCheckpoints, ChainID: chain, Detail: detail}
	}
	c, err := ledger.ParseCheckpoint(note)
	if err != nil {
		return c, invalid(err.Error())
	}
	if c.Chain != chain {
		return c, invalid(fmt.Sprintf("it is a checkpoint of chain %.100q", c.Chain))
	}
	key, failure := checkpointKey(&c, registry)
	if failure != nil {
		failure.Step, failure.ChainID = StepCheckpoints, chain
		return c, failure
	}
	if err := c.Verify(note, key); err != nil {
		return c, invalid(fmt.Sprintf("the one of %d records is not signed by the registry's key %s", c.Size, key.ID))
	}
	return c, nil
}

// readCheckpoints checks the chain's anchors and its own checkpoints, and keeps
// what they commit to. They are read before the records, so that none can be
// ahead of a ledger that is being written.
func (c *chainCheck) readCheckpoints(ctx context.Context) error {
	// Most of a ledger's checkpoints are copies of anchors, and need no second look.
	var anchors []uint64
	if c.anchors != nil {
		copied := false
		remember := func(note []byte) bool {
			if anchors = append(anchors, maphash.Bytes(c.seed, note)); c.watched {
				c.seen[1].add(note, copied)
			}
			return true
		}
		err := c.readNotes(ctx, c.anchorNotes.Next(ctx, c.anchors, c.ID), true, remember)
		if err == nil && !c.followed {
			copied = true
			err = c.readNotes(ctx, ledger.CopiedNotes(ctx, c.anchors, c.ID), true, remember)
		}
		if err != nil {
			return err
		}
	}
	slices.Sort(anchors)
	err := c.readNotes(ctx, c.ownNotes.Next(ctx, c.ledger.Backend, c.ID), false, func(note []byte) bool {
		if c.watched {
			c.seen[0].add(note, false)
		}
		_, isAnchor := slices.BinarySearch(anchors, maphash.Bytes(c.seed, note))
		return !isAnchor
	})
	if !c.followed {
		c.addPins()
	}
	if err == nil {
		err = c.addStamps(ctx)
	}
	slices.SortStableFunc(c.commitments, func(a, b commitment) int { return cmp.Compare(a.size, b.size) })
	return err
}

type checkedNote struct {
	ledger.Checkpoint
	failure *Failure
}

func (c *chainCheck) readNotes(ctx context.Context, notes iter.Seq2[[]byte, error], anchored bool, wanted func([]byte) bool) (err error) {
	from := c.ledger.Backend
	if anchored {
		from = c.anchors
	}
	jobs := func(yield func([][]byte) bool) {
		var job [][]byte
		for note, readErr := range notes {
			if err = cmp.Or(readErr, ctx.Err()); err != nil {
				break
			}
			if wanted(note) {
				job = append(job, note)
			}
			if len(job) == jobSize {
				if !yield(job) {
					return
				}
				job = nil
			}
		}
		yield(job)
	}
	work := func(notes [][]byte) []checkedNote {
		checked := make([]checkedNote, len(notes))
		for i, note := range notes {
			checked[i].Checkpoint, checked[i].failure = checkNote(note, c.ID, c.registry)
		}
		return checked
	}
	for checked := range inOrder(jobs, work) {
		for _, note := range checked {
			c.addCheckpoint(note, from, anchored)
		}
	}
	if errors.Is(err, ledger.ErrDamaged) {
		c.report.fail(Failure{Code: CodeCheckpointInvalid, Step: StepCheckpoints, ChainID: c.ID, Detail: err.Error()})
		return nil
	}
	return err
}

func (c *chainCheck) addCheckpoint(note checkedNote, from blob.Reader, anchored bool) {
	if note.failure != nil {
		note.failure.Detail = fmt.Sprintf("checkpoint in %s: %s", from, note.failure.Detail)
		c.report.fail(*note.failure)
		return
	}
	if note.Time.After(c.heardAt) {
		c.heardAt = note.Time
	}
	if anchored && note.Size >= c.Anchored {
		c.Anchored, c.AnchoredAt = note.Size, note.Time
	}
	next := commitment{size: note.Size, root: note.Root, anchored: anchored}
	if n := len(c.commitments); n == 0 || c.commitments[n-1] != next {
		c.commitments = append(c.commitments, next)
	}
}

// compareCommitments holds the records so far against the checkpoints of that size.
func (c *chainCheck) compareCommitments() {
	for ; len(c.commitments) > 0 && c.commitments[0].size == c.at.Size; c.commitments = c.commitments[1:] {
		switch want := c.commitments[0]; {
		case c.blind:
			c.report.skip(StepAnchors, "not past a record that cannot be read")
		case want.root == c.at.Root():
			c.matched, c.matchedRoot = want.size, want.root
		case want.pinned:
			c.pinBroken(want)
		case !c.diverged && c.matched == want.size:
			c.mismatch(want, "the chain has forked: two signed checkpoints show different records up to here")
		case !c.diverged:
			c.mismatch(want, "records from here to %d were rewritten, or are of a fork", want.size-1)
		}
	}
}

// checkReach reports checkpoints that reach past the chain's last record.
func (c *chainCheck) checkReach() {
	if len(c.commitments) > 0 {
		want := c.commitments[len(c.commitments)-1]
		c.matched = c.at.Size
		if c.at.Size == 0 {
			c.mismatch(want, "the whole chain of %d records is gone", want.size)
		} else {
			c.mismatch(want, "the chain has %d records, but once had %d", c.at.Size, want.size)
		}
	}
	if c.anchors != nil && c.AnchoredAt.IsZero() && c.at.Size > 0 {
		c.report.skip(StepAnchors, fmt.Sprintf("%s has no valid anchor of chain %s", c.anchors, c.ID))
	}
}

func (c *chainCheck) mismatch(with commitment, format string, args ...any) {
	step, source := StepCheckpoints, "by the ledger's own checkpoint, "
	switch {
	case with.anchored:
		step, source = StepAnchors, "by an anchor, "
	case with.pinned:
		step, source = StepAnchors, "by the registry's pin, "
	case with.witnessed:
		step, source = StepAnchors, "by an earlier round, "
	}
	c.diverged = true
	c.report.fail(Failure{
		Code: CodeAnchorMismatch, Step: step, ChainID: c.ID, Sequence: new(c.matched), Detail: source + fmt.Sprintf(format, args...),
	})
}
