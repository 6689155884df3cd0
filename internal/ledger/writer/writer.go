// Package writer changes a ledger: it appends signed records and checkpoints,
// recovers after a crash, looks after dead replicas, and removes records.
package writer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/spanseal/spanseal/internal/blob"
	"github.com/spanseal/spanseal/internal/durable"
	"github.com/spanseal/spanseal/internal/ledger"
	"github.com/spanseal/spanseal/internal/signer"
	"github.com/spanseal/spanseal/record"
)

// ErrNotAnchored means that checkpoints are in the ledger but did not reach the anchors.
var ErrNotAnchored = errors.New("not anchored")

// Settings say where and how to write. Ledger and Signer are required.
type Settings struct {
	Ledger  blob.Store
	Anchors blob.Store
	Signer  signer.Signer
	// Classes are the retention classes that have a chain of their own.
	Classes []string
	// Stored is told of events once they are durable, and when they were signed.
	Stored func(events []*record.Event, at time.Time)
	// RetainUntil, if set, says how long a bucket locks what is signed for a class
	// at a given time. The zero time sets no lock.
	RetainUntil func(class string, at time.Time) time.Time
	// Held, if set, returns the test for events that the admin records put under a hold.
	Held func(adminRecords []*record.Event) func(*record.Event) bool

	// Now, Host and SegmentBytes are for tests to set.
	Now          func() time.Time
	Host         string
	SegmentBytes int64
}

func (s *Settings) setDefaults() {
	if s.Now == nil {
		s.Now = time.Now
	}
	if s.Stored == nil {
		s.Stored = func([]*record.Event, time.Time) {}
	}
	host, _ := os.Hostname()
	s.Host = cmp.Or(s.Host, strings.ToValidUTF8(host, "?"))
	s.SegmentBytes = cmp.Or(s.SegmentBytes, segmentBytes)
}

// Writer records events. It is safe for concurrent use. After a failed write
// it recovers by itself on the next call.
type Writer struct {
	settings Settings
	ledger   *ledger.Ledger
	segments segments
	id       string
	peers    peers

	mu    sync.Mutex // guards all below
	locks []*heldLock
	// chains holds this writer's chains, also those of classes no longer configured.
	chains  []*chainWriter
	byClass map[string]*chainWriter
	// former holds a directory's chains from before its FormatFile was lost. They
	// are checked and searched, and never written.
	former       []*chainWriter
	recent       recentIDs
	adminRecords withholder
	// followed is what followActs last went by.
	followed adminSeen
	closed   bool
}

// Open opens or makes a ledger for writing. It reads and repairs only the
// chains' tails, and writes no record or checkpoint.
func Open(ctx context.Context, settings Settings) (*Writer, error) {
	settings.setDefaults()
	w := &Writer{settings: settings, byClass: map[string]*chainWriter{}}
	if err := w.open(ctx); err != nil {
		return nil, errors.Join(withRemedy(err), w.unlock())
	}
	return w, nil
}

// Settings returns the settings for an Editor beside this writer, which keeps to
// the same folders.
func (w *Writer) Settings() Settings {
	settings := w.settings
	settings.Stored = nil
	return settings
}

// withRemedy says what to do about an error that waiting does not cure.
func withRemedy(err error) error {
	if errors.Is(err, ledger.ErrDamaged) || errors.Is(err, ErrBehind) {
		return fmt.Errorf("%w; 'spanseal verify' shows what is affected. Stop any copy of this ledger, and restore the latest files; "+
			"or keep ledger and anchors as evidence, and configure new directories for both", err)
	}
	return err
}

func (w *Writer) open(ctx context.Context) (err error) {
	s := &w.settings
	if err := w.claim(ctx); err != nil {
		return err
	}
	held, err := w.segments.lock(ctx)
	if err != nil {
		return err
	}
	defer held.Close()

	ids, err := ledger.ChainIDs(ctx, s.Ledger)
	if err != nil {
		return err
	}
	classes := append([]string{ledger.ClassDefault}, s.Classes...)
	for _, class := range classes {
		if err := ledger.CheckClass(class); err != nil {
			return err
		}
		ids = append(ids, class+"-"+w.id)
	}
	tails := map[*chainWriter]tail{}
	for _, id := range slices.Compact(slices.Sorted(slices.Values(ids))) {
		class := ledger.ClassOf(id)
		writer := strings.TrimPrefix(id, class+"-")
		former := !w.segments.shared() && writer != w.id && writerPattern.MatchString(writer)
		if writer != w.id && !former || class == ledger.ClassLedger {
			continue
		}
		c := newChainWriter(id, s, w.recent.add)
		if tails[c], err = c.inspect(ctx, true); err != nil {
			return err
		}
		c.keyID = cmp.Or(c.keyID, c.checkpointKey()) // A writer goes by the last record, if there is one.
		if former {
			w.former = append(w.former, c)
		} else if w.chains = append(w.chains, c); slices.Contains(classes, class) {
			w.byClass[class] = c
		}
	}
	if err := w.adminRecords.open(ctx, s); err != nil {
		return err
	}
	for _, c := range w.chains {
		// This saves reading the tail again. A full disk must not keep the
		// collector from starting, and the first change tries once more.
		_ = c.repair(ctx, tails[c])
	}
	return nil
}

// change runs edit with all chains sound and nobody else changing the ledger.
func (w *Writer) change(ctx context.Context, edit func() error) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.closed {
		return errors.New("the ledger is closed")
	}
	if err := w.reclaim(ctx); err != nil {
		return err
	}
	held, err := w.segments.lock(ctx)
	if err != nil {
		return err
	}
	defer held.Close()
	attempt := func() error {
		for _, c := range w.chains {
			if err := c.recover(ctx); err != nil {
				return err
			}
		}
		return edit()
	}
	// A prune or an erasure may have rewritten each chain's open segment.
	err = attempt()
	for i := 0; i < len(w.chains) && errors.Is(err, durable.ErrChanged); i++ {
		err = attempt()
	}
	return withRemedy(err)
}

// Append stores each event that is not stored yet, and returns once all are
// durable. After an error, some may be stored; pass them all again. Events of
// erased actions count as stored.
//
// Recent events are always recognised. If an earlier process may have stored
// some of these, repeatSince is the earliest time at which it can have.
func (w *Writer) Append(ctx context.Context, events []record.Event, repeatSince time.Time) error {
	return w.change(ctx, func() error {
		fresh, err := w.dropRepeats(ctx, events, repeatSince)
		if err == nil {
			fresh, err = w.adminRecords.filter(ctx, fresh)
		}
		if err == nil {
			err = w.followAdminRecords(ctx)
		}
		if err != nil {
			return err
		}
		// An event that replaces another is written after it, even where the
		// two go to different chains, so no crash leaves it without its parent.
		for len(fresh) > 0 {
			var now, later []*record.Event
			c := w.chainOf(fresh[0])
			for _, e := range fresh {
				if w.chainOf(e) == c && (later == nil || len(e.Replaces()) == 0) {
					now = append(now, e)
				} else {
					later = append(later, e)
				}
			}
			if err := c.append(ctx, now); err != nil {
				return err
			}
			fresh = later
		}
		return nil
	})
}

func (w *Writer) chainOf(e *record.Event) *chainWriter {
	return cmp.Or(w.byClass[e.Scope.RetentionClass], w.byClass[ledger.ClassDefault])
}

// Checkpoint signs every chain's position and copies it to the anchors.
func (w *Writer) Checkpoint(ctx context.Context) error {
	return w.checkpoint(ctx, ledger.OccasionRunning)
}

func (w *Writer) checkpoint(ctx context.Context, occasion ledger.Occasion) error {
	return w.change(ctx, func() error {
		for _, c := range w.chains {
			why := occasion
			if why == ledger.OccasionRunning && !c.checkpointed {
				why = ledger.OccasionStart
			}
			if err := c.checkpoint(ctx, why); err != nil {
				return err
			}
		}
		for _, c := range w.chains {
			if err := c.anchor(ctx); err != nil {
				return err
			}
		}
		err := w.adminRecords.anchor(ctx)
		if err == nil {
			err = w.followAdminRecords(ctx)
		}
		for i := 0; err == nil && occasion == ledger.OccasionStop && i < len(w.chains); i++ {
			err = w.segments.finish(ctx, w.chains[i])
		}
		return err
	})
}

// Close writes last checkpoints and lets go of the ledger, even if they fail.
func (w *Writer) Close(ctx context.Context) error {
	return errors.Join(w.checkpoint(ctx, ledger.OccasionStop), w.Abandon())
}

// Abandon lets go of the ledger and writes nothing, as a killed process would.
func (w *Writer) Abandon() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.closed = true
	return w.unlock()
}
