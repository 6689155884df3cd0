package ledger

import (
	"context"
	"slices"
	"time"

	"github.com/spanseal/spanseal/internal/bucket"
	"github.com/spanseal/spanseal/keys"
	"github.com/spanseal/spanseal/record"
)

// ErrWriteLocked means that a bucket forbids removing records for now.
var ErrWriteLocked = bucket.ErrLocked

// lockAt returns the lock for what is signed for a chain at the given time.
func (s *Settings) lockAt(chain string, at time.Time) bucket.Lock {
	if s.RetainUntil == nil {
		return bucket.Lock{}
	}
	return bucket.Lock{Until: s.RetainUntil(ClassOf(chain), at)}
}

// createEvidence makes a file of a chain, under its lock if the Backend has locks.
func createEvidence(ctx context.Context, backend Backend, chain, name string, data []byte, lock bucket.Lock) (err error) {
	b, ok := backend.(*bucket.Bucket)
	if !ok {
		return backend.Create(ctx, name, data)
	}
	if ClassOf(chain) == ClassLedger && !lock.Until.IsZero() {
		// A command is not told the mode. It takes that of the collector which began the chain.
		if lock.Mode, err = b.ModeLike(ctx, checkpointFile(chain, 1)); err != nil {
			return err
		}
		// Acts speak for records that only the bucket's default locks, too.
		if lock, err = b.AtLeastDefault(ctx, lock); err != nil {
			return err
		}
	}
	return b.CreateLocked(ctx, name, data, lock)
}

// actsSeen says how many acts were read and judged, and by which registry. A
// revocation can void a release without any new act.
type actsSeen struct {
	read, judged int
	registry     *keys.Registry
}

// followActs brings a writer in a bucket up to date with the acts it has read.
// New records are held as the standing holds say, and the index of an open run is built
// anew, since removed records must not be in it.
func (w *Writer) followActs(ctx context.Context) error {
	acts, standing := w.acts.log.Acts, &w.acts.standing
	now := actsSeen{len(acts), standing.judged, standing.registry}
	if !InBucket(w.settings.Ledger) || w.followed == now {
		return nil
	}
	removes := slices.ContainsFunc(acts[w.followed.read:], func(act Entry) bool { return act.Record.AuditEvent.Ledger.Ranges != nil })
	var held func(*record.Event) bool
	if w.settings.Held != nil {
		held = w.settings.Held(standing.acts)
	}
	for _, c := range w.chains {
		c.held, c.sound = held, c.sound && !removes
		if err := c.recover(ctx); err != nil {
			return err
		}
	}
	w.followed = now
	return nil
}

// HasHolds reports whether the storage has legal holds of its own.
func (e *Editor) HasHolds() bool { return InBucket(e.Ledger.Backend) }

// SetHolds decides anew on the legal hold of each object of a segment that has
// one of the touched sequences. It is on if the object also has one of keep, or
// a record whose scope.legal_hold is in force.
func (e *Editor) SetHolds(ctx context.Context, s Segment, touched, keep []int64, inForce func(*record.Event) bool) error {
	b, ok := e.Ledger.Backend.(*bucket.Bucket)
	if !ok {
		return nil
	}
	parts, err := e.Ledger.parts(ctx, s)
	if err != nil {
		return err
	}
	held := partsWith(parts, slices.Sorted(slices.Values(keep)))
	return each(partsWith(parts, slices.Sorted(slices.Values(touched))), func(part Segment) (err error) {
		on := slices.Contains(held, part)
		if !on {
			if on, err = e.Ledger.hasFlagged(ctx, part, inForce); err != nil {
				return err
			}
		}
		return b.SetHold(ctx, part.Name(), on)
	})
}

func (l *Ledger) hasFlagged(ctx context.Context, part Segment, inForce func(*record.Event) bool) (bool, error) {
	content, err := l.Read(ctx, part, nil)
	for line := range content.Lines() {
		if entry, err := line.Parse(); err != nil {
			return false, line.Damaged(err)
		} else if entry.Record != nil && inForce(&entry.Record.AuditEvent) {
			return true, nil
		}
	}
	return false, err
}
