package writer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/spanseal/spanseal/internal/blob"
	"github.com/spanseal/spanseal/internal/ledger"
)

const (
	activeDays = 3
	// silence is two missed checkpoints. A writer that is wrongly taken for dead
	// loses nothing, and goes on with its chain.
	silence = 2 * time.Minute
	// revisit is how soon a finished chain is looked at again, in case it did.
	revisit = time.Hour
	// readAhead is how many checkpoints are read in turn before a search is cheaper.
	readAhead = 8
)

// peers is what Adopt remembers of other writers' chains. A listing costs as
// much as twelve reads, so it asks for the next object by name where it can.
type peers struct {
	listed time.Time
	chains map[string]*peer
	// finished holds the size of each finished chain, for the Stamper. A stored
	// map is not changed.
	finished atomic.Pointer[map[string]int64]
}

type peer struct {
	// last is the latest checkpoint that was read, if any.
	last *ledger.Signed
	// finished is when the chain was last found finished, or zero.
	finished time.Time
}

// Adopt finishes the chains of replicas that died: it signs and anchors a
// checkpoint over their last records, which could otherwise be cut off unnoticed
// for ever, and indexes them. It returns the chains that it anchored. Call it
// every minute or so, from one goroutine; it does not hold up Append.
func (w *Writer) Adopt(ctx context.Context) (adopted []string, err error) {
	if !w.segments.shared() {
		return nil, nil
	}
	now := w.settings.Now()
	err = w.peers.list(ctx, w.settings.Ledger, now)
	alive, finished := map[string]bool{w.id: true}, map[string]int64{}
	// A writer signs its chains in the order of their ids, so a fresh checkpoint
	// in the last speaks for the others.
	for _, id := range slices.Backward(slices.Sorted(maps.Keys(w.peers.chains))) {
		p, writer := w.peers.chains[id], strings.TrimPrefix(id, ledger.ClassOf(id)+"-")
		if alive[writer] || ledger.ClassOf(id) == ledger.ClassLedger {
			continue
		}
		c := newChainWriter(id, &w.settings, func(string) {})
		switch failure := p.visit(ctx, c, now); {
		case errors.Is(failure, fs.ErrExist): // Another replica was first.
		case failure != nil:
			err = errors.Join(err, fmt.Errorf("chain %s: %w", id, failure))
		case c.checkpointed:
			adopted = append(adopted, id)
		case p.fresh(now) && p.last.Occasion != ledger.OccasionCommand:
			alive[writer] = true
		}
		if !p.finished.IsZero() && p.last != nil {
			finished[id] = p.last.Size
		}
	}
	w.peers.finished.Store(&finished)
	return adopted, err
}

// list learns of new chains, and forgets old ones. It need not do so more often
// than a chain can fall silent.
func (ps *peers) list(ctx context.Context, backend blob.Reader, now time.Time) error {
	if now.Sub(ps.listed).Abs() < silence {
		return nil
	}
	ids, err := activeChains(ctx, backend, now)
	if err != nil {
		return err
	}
	chains := map[string]*peer{}
	for _, id := range ids {
		chains[id] = cmp.Or(ps.chains[id], new(peer))
	}
	ps.chains, ps.listed = chains, now
	return nil
}

func (p *peer) fresh(now time.Time) bool { return p.last != nil && now.Sub(p.last.Time) < silence }

// visit finishes the chain, unless its writer seems to be alive.
func (p *peer) visit(ctx context.Context, c *chainWriter, now time.Time) error {
	if now.Sub(p.finished).Abs() < revisit {
		return nil
	}
	known := p.last
	if err := p.follow(ctx, c, now); err != nil {
		return err
	}
	if !p.finished.IsZero() && known != nil && known == p.last {
		if grown, err := hasGrown(ctx, c.ledger.Backend, c.id, known.Size); err != nil {
			return err
		} else if !grown {
			p.finished = now
			return nil
		}
	}
	if p.finished = (time.Time{}); p.fresh(now) {
		return nil
	}
	if err := c.adopt(ctx, p.last); err != nil {
		return err
	}
	p.last, p.finished = cmp.Or(c.own.last, p.last), now
	return nil
}

// follow reads checkpoints until it has a fresh one, or the chain's last.
func (p *peer) follow(ctx context.Context, c *chainWriter, now time.Time) error {
	for step := 0; !p.fresh(now); step++ {
		if p.last == nil || step == readAhead {
			last, err := ledger.Latest(ctx, c.ledger.Backend, c.id)
			p.last = cmp.Or(last, p.last)
			return err
		}
		next, err := ledger.LastIn(ctx, c.ledger.Backend, c.id, p.last.File+1)
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		} else if err != nil {
			return err
		}
		p.last = next
	}
	return nil
}

// hasGrown reports whether a chain in a bucket has records past a size that it
// once had. It takes one read.
func hasGrown(ctx context.Context, backend blob.Reader, chain string, size int64) (bool, error) {
	_, err := backend.Read(ctx, ledger.Segment{Chain: chain, First: size, Closed: true}.Name(), 0, 1)
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return err == nil, err
}

// activeChains returns the chains of the last few days on which any was active,
// however long ago those were.
func activeChains(ctx context.Context, backend blob.Reader, now time.Time) (ids []string, err error) {
	days, err := blob.List(ctx, backend, activeFolder)
	future, _ := slices.BinarySearch(days, now.UTC().AddDate(0, 0, 2).Format(time.DateOnly))
	for _, day := range days[max(0, future-activeDays):future] {
		names, err := blob.List(ctx, backend, activeFolder+"/"+strings.TrimSuffix(day, "/"))
		if err != nil {
			return nil, err
		}
		ids = append(ids, names...)
	}
	return slices.Compact(slices.Sorted(slices.Values(ids))), err
}

// adopt finishes another writer's chain, whose last checkpoint may be nil.
func (c *chainWriter) adopt(ctx context.Context, last *ledger.Signed) error {
	if done, err := c.isFinished(ctx, last); done || err != nil {
		return err
	}
	// These hold the tail against the links, the checkpoints and the anchors.
	if err := c.open(ctx); err != nil {
		return err
	}
	if err := c.recover(ctx); err != nil {
		return err
	}
	behind := func(log *checkpointLog) bool { return log.last == nil || log.last.Size < c.end.Size }
	if c.end.Size > 0 && slices.ContainsFunc(c.logs(), behind) {
		if err := c.checkpoint(ctx, ledger.OccasionCommand); err != nil {
			return err
		}
		if err := c.anchor(ctx); err != nil {
			return err
		}
	}
	return c.segments.finish(ctx, c)
}

// isFinished reports, without reading a record, whether all of the chain is
// indexed, anchored and covered by its last checkpoint.
func (c *chainWriter) isFinished(ctx context.Context, last *ledger.Signed) (bool, error) {
	chain, err := c.ledger.Chain(ctx, c.id)
	if err != nil || last == nil || len(chain.Segments) == 0 || chain.Segments[len(chain.Segments)-1].Group.Until != last.Size || last.Size == 0 {
		return false, err
	} else if c.anchors == nil {
		return true, nil
	}
	anchor, err := ledger.Latest(ctx, c.anchors.store, c.id)
	return anchor != nil && anchor.Size == last.Size, err
}
