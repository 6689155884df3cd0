package verify

import (
	"context"
	"errors"
	"io/fs"
	"time"

	"github.com/spanseal/spanseal/internal/ledger"
	"github.com/spanseal/spanseal/keys"
)

// Watcher verifies a ledger in rounds. The first verifies all of it, and the
// others what is new. Each round also patrols a little of what is old, holding
// it against checksums from when it was verified.
//
// If anything is not as a round expects, such as after an erasure, it verifies
// all again, so its verdicts are those of Ledger. Beyond that a Watcher is a
// witness: what it has once seen must stay, anchored or not.
//
// A Watcher is not safe for concurrent use.
type Watcher struct {
	location string
	settings Settings
	// patrolTime is how long a round may spend on what is old.
	patrolTime time.Duration

	// last is the last check of everything, and has followed the ledger since.
	last *ledgerCheck
	// doubt says that last must not be continued.
	doubt bool
	// judged says that a round has given a verdict.
	judged bool
	patrol patrol
}

// Round is what one round found.
type Round struct {
	// Whole says that everything was verified.
	Whole bool `json:"whole"`
	// Checked counts the records whose signatures were checked.
	Checked int64 `json:"checked"`
	// Report counts all records. Unless Whole, it lists only the chains that
	// have new records or anchors.
	Report *Report `json:"report"`
}

// NewWatcher returns a Watcher that has read nothing yet, for rounds that come
// at the given interval. It does not use the Registry in settings.
func NewWatcher(location string, settings Settings, interval time.Duration) *Watcher {
	return &Watcher{location: location, settings: settings, patrolTime: max(interval/50, 50*time.Millisecond)}
}

// Next makes one round. A registry that differs from the last round's has
// everything verified again. After an error, the next round takes up the work.
// The error is ErrEmpty until the ledger has a record.
func (w *Watcher) Next(ctx context.Context, registry *keys.Registry) (Round, error) {
	w.settings.Registry = registry
	round, err := w.round(ctx, registry)
	if err == nil {
		err = checkNotEmpty(round.Report, w.location)
	}
	if err != nil {
		return Round{}, err
	}
	w.judged = true
	return round, nil
}

func (w *Watcher) round(ctx context.Context, registry *keys.Registry) (Round, error) {
	if l := w.last; l != nil && !w.doubt && l.registry.Fingerprint() == registry.Fingerprint() {
		before := l.report.Records
		err := l.followAll(ctx)
		if err == nil {
			err = w.patrol.walk(ctx, l, time.Now().Add(w.patrolTime))
		}
		w.doubt = l.report.Status == StatusFailed || errors.Is(err, errChanged) || errors.Is(err, ledger.ErrDamaged) || errors.Is(err, fs.ErrNotExist)
		// The first verdict is a whole report.
		if !w.doubt && (w.judged || err != nil || l.report.Records == 0) {
			return Round{Checked: l.report.Records - before, Report: l.report}, err
		}
	}
	w.doubt = true
	report, err := w.verifyAll(ctx)
	if err != nil {
		return Round{}, err
	}
	return Round{Whole: true, Checked: report.Records, Report: report}, nil
}

func (w *Watcher) verifyAll(ctx context.Context) (*Report, error) {
	l, err := newLedgerCheck(ctx, w.location, w.settings)
	if w.last != nil && (errors.Is(err, fs.ErrNotExist) || errors.Is(err, ErrEmpty) || errors.Is(err, errNoEarlier)) {
		report := newReport("ledger", w.settings.Registry)
		report.fail(Failure{}.with(StepAnchors, CodeAnchorMismatch, "what an earlier round verified is gone: %v", err))
		return report, nil
	} else if err != nil {
		return nil, err
	}
	l.watched = true
	if w.last != nil {
		for id, seen := range w.last.chains {
			l.chain(id).commitments = []commitment{{size: seen.at.Size, root: seen.at.Root(), witnessed: true}}
		}
	}
	if err := l.run(ctx); err != nil {
		return nil, err
	}
	if w.last != nil {
		for id, seen := range w.last.chains {
			l.chain(id).checkNotesStay(seen)
		}
	}
	if l.report.Status != StatusFailed {
		w.last, w.doubt, w.patrol = l, false, patrol{}
	}
	return l.report, nil
}
