package verify

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"golang.org/x/mod/sumdb/tlog"

	"github.com/spanseal/spanseal/internal/ledger"
)

// errChanged means that what was verified is no longer as it was.
var errChanged = errors.New("the ledger changed")

// recentEvents bounds the ids that are kept to find parents without a search.
const recentEvents = 1 << 20

// trail is what lets a chain's check go on later.
type trail struct {
	// followed says that the check has once reached the chain's end.
	followed bool
	// heardAt is the time of the latest checkpoint.
	heardAt     time.Time
	matchedRoot tlog.Hash
	// checksum covers every line so far.
	checksum uint64

	ownNotes, anchorNotes ledger.NoteCursor
	// seen holds the checkpoints of the ledger and of the anchors.
	seen [2]seenNotes
	// nextStamp is the least size of a new timestamp, in the ledger and the anchors.
	nextStamp [2]int64
}

// followAll continues a finished check with what is new, under a new report.
func (l *ledgerCheck) followAll(ctx context.Context) error {
	before := l.report
	l.startReport()
	l.report.Records, l.report.Omissions = before.Records, before.Omissions
	ids, err := l.chainIDs(ctx)
	if err != nil {
		return err
	}
	present, err := ledger.ChainIDs(ctx, l.ledger.Backend)
	if err != nil {
		return err
	}
	for _, id := range ids {
		c := l.chain(id)
		if _, found := slices.BinarySearch(present, id); !found && c.at.Size > 0 {
			return errChanged
		} else if !c.followed {
			c.heardAt = time.Now()
		}
		if c.isQuiet() {
			c.checkReach()
		} else if err := c.catchUp(ctx); err != nil {
			return err
		}
	}
	l.concludeStamps()
	err = l.checkParents(ctx)
	if len(l.parents.events) > recentEvents {
		l.parents.events = nil
	}
	return err
}

// isQuiet reports whether the chain is left to the patrol.
func (c *chainCheck) isQuiet() bool {
	return ledger.InBucket(c.ledger.Backend) && time.Since(c.heardAt) > ledger.QuietAfter
}

// catchUp follows a chain to its end, and lists it in the report if it has moved.
func (c *chainCheck) catchUp(ctx context.Context) error {
	before, seen := c.ChainReport, c.seen
	err := c.run(ctx)
	if c.report.Status == StatusFailed {
		c.seen = seen // What may be at fault need not stay.
	}
	if c.ChainReport != before {
		c.report.Chains = append(c.report.Chains, c.ChainReport)
	}
	return err
}

// unread returns the segments that may hold records which were not followed yet.
func (c *chainCheck) unread(segments []ledger.Segment) []ledger.Segment {
	if c.at.Size == 0 {
		return segments
	}
	for len(segments) > 1 && segments[1].First <= c.at.Size {
		segments = segments[1:]
	}
	if len(segments) > 0 && segments[0].Until > 0 {
		segments = slices.Clone(segments)
		segments[0].First = max(segments[0].First, c.at.Size)
	}
	return segments
}

// comparePassed checks the checkpoints that came only after the records beyond
// them had been followed. The proofs rest on indexes, and are checked against
// the root that was verified.
func (c *chainCheck) comparePassed(ctx context.Context, chain ledger.Chain) error {
	tree := c.ledger.Tree(chain)
	for ; len(c.commitments) > 0 && c.commitments[0].size < c.at.Size; c.commitments = c.commitments[1:] {
		want := c.commitments[0]
		if want.size == c.matched && want.root == c.matchedRoot || want.size == 0 && want.root == new(ledger.Position).Root() {
			continue
		} else if want.size == 0 {
			return errChanged
		}
		proof, err := tree.ProveExtends(ctx, c.at.Size, want.size)
		if err != nil {
			return err
		} else if err := tlog.CheckTree(proof, c.at.Size, c.at.Root(), want.size, want.root); err != nil {
			return fmt.Errorf("%w: %w", errChanged, err)
		}
		c.matched, c.matchedRoot = want.size, want.root
	}
	return nil
}
