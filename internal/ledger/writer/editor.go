package writer

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"time"

	"github.com/spanseal/spanseal/internal/ledger"
	"github.com/spanseal/spanseal/internal/signer"
	"github.com/spanseal/spanseal/record"
)

// ErrStale means that someone else acted on the ledger after an Editor last
// looked, so what it decided may no longer be allowed.
var ErrStale = errors.New("another hold, release, prune or erasure came in between")

// Editor writes the ledger's admin records, and carries out the removals that they
// declare, also while a Writer is running. It is not safe for concurrent use.
type Editor struct {
	Ledger *ledger.Ledger

	segments  segments
	settings  *Settings
	log       *ledger.AdminLog
	effective effective
	// seen is how many of the log's admin records the caller knows.
	seen int
	// reindexed holds the chains that lack group indexes since Remove.
	reindexed []string
}

// OpenEditor opens an existing ledger for admin records. It changes nothing.
func OpenEditor(ctx context.Context, settings Settings) (_ *Editor, err error) {
	settings.setDefaults()
	if settings.Anchors != nil {
		if err := checkNoChainGone(ctx, settings.Ledger, settings.Anchors); err != nil {
			return nil, err
		}
	}
	if _, err := (&ledger.Ledger{Backend: settings.Ledger}).Format(ctx); err != nil {
		return nil, fmt.Errorf("not a ledger that a collector writes: %w", err)
	}
	if settings.Ledger, err = segmentsOf(settings.Ledger).pin(); err == nil && settings.Anchors != nil {
		settings.Anchors, err = segmentsOf(settings.Anchors).pin()
	}
	if err != nil {
		return nil, err
	}
	return newEditor(ctx, &settings)
}

func newEditor(ctx context.Context, settings *Settings) (e *Editor, err error) {
	e = &Editor{Ledger: &ledger.Ledger{Backend: settings.Ledger}, segments: segmentsOf(settings.Ledger), settings: settings}
	e.log, err = e.Ledger.AdminLog(ctx)
	return e, err
}

// Known returns the admin records that were read so far.
func (e *Editor) Known() []*record.Event { return e.log.Events() }

// Now returns the time by the editor's clock.
func (e *Editor) Now() time.Time { return e.settings.Now() }

// locked runs edit while nobody else changes the ledger.
func locked(ctx context.Context, s segments, edit func() error) error {
	held, err := s.lock(ctx)
	if err != nil {
		return err
	}
	defer time.Sleep(2 * lockPoll) // A writer that waits gets its turn.
	defer held.Close()
	return edit()
}

// AdminRecords returns the admin records in effect, oldest first. It fails if any was removed or forged,
// or if the signer may not sign this ledger.
func (e *Editor) AdminRecords(ctx context.Context) ([]*record.Event, error) {
	err := locked(ctx, e.segments, func() error {
		chains, err := e.openChains(ctx)
		if err == nil {
			err = e.checkKey(ctx, chains[len(chains)-1])
		}
		if err == nil {
			_, err = e.effective.update(e.log, e.settings.Signer)
		}
		if id := e.effective.unlisted; err == nil && id != "" {
			return errUnlisted(id)
		}
		return err
	})
	e.seen = len(e.log.Records)
	return e.effective.adminRecords, err
}

// checkKey holds the signer against the ledger's last. One admin record under a wrong
// key would keep the ledger from ever verifying again.
func (e *Editor) checkKey(ctx context.Context, c *chainWriter) error {
	ids, err := ledger.ChainIDs(ctx, e.Ledger.Backend)
	for i := 0; i < len(ids) && err == nil && c.keyID == ""; i++ {
		var last *ledger.Signed
		if last, err = ledger.Latest(ctx, e.Ledger.Backend, ids[i]); last != nil {
			c.keyID = last.KeyID
		}
	}
	if err == nil {
		_, err = c.key(ctx, e.Now())
	}
	return err
}

// openChains reads new admin records, and holds their chains against the anchors. The
// last chain is the one to write to.
func (e *Editor) openChains(ctx context.Context) (chains []*chainWriter, err error) {
	for _, cursor := range e.log.Cursors {
		c := newChainWriter(cursor.Chain(), e.settings, func(string) {})
		if err := c.open(ctx); err != nil {
			return nil, err
		}
		if err := e.log.Advance(ctx, cursor); err != nil {
			return nil, err
		}
		if cursor.At.Size > c.end.Size {
			return nil, ErrStale
		} else if cursor.At.Head != c.end.Head {
			return nil, fmt.Errorf("%w: chain %s lacks an admin record", ledger.ErrDamaged, c.id)
		}
		if !c.anchored() {
			if err := e.checkSignature(cursor.Last); err != nil {
				return nil, err
			}
		}
		chains = append(chains, c)
	}
	return chains, nil
}

// anchored reports whether the anchors, or else its checkpoints, cover the whole chain.
func (c *chainWriter) anchored() bool {
	last := c.logs()[len(c.logs())-1].last
	return c.end.Size == 0 || last != nil && last.Size == c.end.Size
}

// checkSignature checks an admin record that no anchor vouches for. Otherwise whoever
// can write the files could have the key's holder obey it, and anchor it.
func (e *Editor) checkSignature(adminRecord *record.Record) error {
	registry, err := e.settings.Signer.Registry()
	if err != nil {
		return err
	}
	signed := &adminRecord.Integrity.Signature
	key := registry.Key(signed.KeyID)
	if key == nil {
		return errUnlisted(signed.KeyID)
	}
	hash, _ := record.ParseHash(adminRecord.Integrity.RecordHash) // The schema has checked its form.
	if !ledger.SignedBy(adminRecord, hash, key.PublicKey) {
		return fmt.Errorf("%w: the admin record %s is neither anchored nor signed by this ledger's key", ledger.ErrDamaged, adminRecord.AuditEvent.EventID)
	}
	return nil
}

func errUnlisted(keyID string) error {
	return fmt.Errorf("%w: %s has signed an admin record of this ledger, and the signer's registry does not list that key", signer.ErrWrongKey, keyID)
}

// current fails if there are admin records that the caller does not know, other than those
// that allow and forbid nothing: reviews, exports, and a writer's notes of withheld events.
func (e *Editor) current(ctx context.Context) error {
	if err := e.log.Update(ctx); err != nil {
		return err
	}
	if slices.ContainsFunc(e.log.Records[e.seen:], func(adminRecord ledger.Entry) bool {
		act := &adminRecord.Record.AuditEvent.Ledger
		return act.Withheld == nil && act.Review.IsZero() && act.Export.Format == ""
	}) {
		return ErrStale
	}
	return nil
}

// Declare signs, stores and anchors admin records of one type, and returns their event
// ids. With no admin records, it anchors the earlier ones again: a killed command may
// have left no anchor, or one that is not durable.
func (e *Editor) Declare(ctx context.Context, kind record.EventType, adminRecords ...record.Act) ([]string, error) {
	events, err := e.events(kind, adminRecords...)
	if err != nil {
		return nil, err
	}
	return e.declare(ctx, events)
}

func (e *Editor) declare(ctx context.Context, events []*record.Event) (ids []string, err error) {
	err = locked(ctx, e.segments, func() error {
		chains, err := e.openChains(ctx)
		if err == nil {
			err = e.current(ctx)
		}
		if err == nil {
			err = e.syncNamed(ctx, events)
		}
		if err != nil {
			return err
		}
		if ids, err = e.write(ctx, chains, events); err != nil {
			return err
		}
		err = e.log.Update(ctx)
		for i, adminRecord := range e.log.Records {
			if slices.Contains(ids, adminRecord.Claims.EventID) {
				e.seen = i + 1
			}
		}
		return err
	})
	return ids, err
}

// write appends admin records and anchors them. It returns their ids if they are stored,
// even if not anchored. The caller holds the change lock.
func (e *Editor) write(ctx context.Context, chains []*chainWriter, events []*record.Event) (ids []string, err error) {
	for i, c := range chains {
		// A bucket has no change lock. There, an admin record counts only if it takes the
		// very sequence after those that were checked.
		checked := c.end.Size
		if err := c.recover(ctx); err != nil {
			return nil, err
		} else if c.end.Size != checked {
			return nil, ErrStale
		}
		if i == len(chains)-1 && len(events) > 0 {
			if err := e.extend(ctx, c, events); errors.Is(err, fs.ErrExist) {
				return nil, fmt.Errorf("%w: %w", ErrStale, err)
			} else if err != nil {
				return nil, err
			}
			for _, event := range events {
				ids = append(ids, event.EventID)
			}
		}
		if err := c.checkpointAndAnchor(ctx); err != nil {
			return ids, err
		}
	}
	return ids, nil
}

func (e *Editor) extend(ctx context.Context, c *chainWriter, events []*record.Event) error {
	if err := e.checkKey(ctx, c); err != nil {
		return err
	}
	// A chain that had no anchor at all would keep the ledger from being valid.
	if c.end.Size == 0 {
		if err := c.checkpointAndAnchor(ctx); err != nil {
			return err
		}
	}
	return c.append(ctx, events)
}

func (c *chainWriter) checkpointAndAnchor(ctx context.Context) error {
	if err := c.checkpoint(ctx, ledger.OccasionCommand); err != nil {
		return err
	}
	return c.anchor(ctx)
}

func (e *Editor) events(kind record.EventType, adminRecords ...record.Act) (events []*record.Event, _ error) {
	for _, adminRecord := range adminRecords {
		random, now := make([]byte, 16), record.Time(e.Now().Truncate(time.Millisecond))
		rand.Read(random)
		event := &record.Event{EventID: fmt.Sprintf("evt_%x", random), EventType: kind, OccurredAt: now, RecordedAt: now, Ledger: adminRecord}
		// No stand-in may take an admin record's place.
		if !event.Valid() || len(event.AppendJSON(nil)) > ledger.MaxRecordBytes/2 {
			return nil, fmt.Errorf("this %s is too large or does not satisfy the schema", kind)
		}
		events = append(events, event)
	}
	return events, nil
}
