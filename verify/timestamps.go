package verify

import (
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spanseal/spanseal/internal/blob"
	"github.com/spanseal/spanseal/internal/ledger"
	"github.com/spanseal/spanseal/internal/timestamp"
	"github.com/spanseal/spanseal/keys"
)

const uncheckedTimestamps = "there are timestamps, which were not checked because no authority's roots were given"

// stamped is a checkpoint and the time by which it provably existed.
type stamped struct {
	ledger.Checkpoint
	at      time.Time
	failure *Failure
}

// checkStamp checks a timestamp of a chain's checkpoint, and that checkpoint.
func checkStamp(s ledger.Stamp, chain string, registry *keys.Registry, roots *x509.CertPool) stamped {
	at, err := timestamp.Check(s.Response, []byte(s.Note), roots)
	if err != nil {
		return stamped{failure: &Failure{Code: CodeTimestampInvalid, Step: StepTimestamps, Detail: err.Error()}}
	}
	checkpoint, failure := checkNote([]byte(s.Note), chain, registry)
	return stamped{checkpoint, at, failure}
}

// readStamps checks a chain's timestamps of at least a size, in a ledger or in
// anchors, on all cores.
func readStamps(ctx context.Context, from blob.Reader, chain string, least int64, registry *keys.Registry, roots *x509.CertPool) ([]stamped, error) {
	sizes, err := ledger.StampedSizes(ctx, from, chain)
	if err != nil {
		return nil, err
	}
	sizes = slices.DeleteFunc(sizes, func(size int64) bool { return size < least })
	type outcome struct {
		stamped
		err error
	}
	work := func(size int64) (o outcome) {
		s, err := ledger.ReadStamp(ctx, from, chain, size)
		switch {
		case errors.Is(err, ledger.ErrDamaged):
			o.failure = &Failure{Code: CodeTimestampInvalid, Step: StepTimestamps, Detail: err.Error()}
		case err != nil:
			o.err = err
		default:
			if o.stamped = checkStamp(s, chain, registry, roots); o.failure != nil {
				o.failure.Detail = fmt.Sprintf("%s/%s: %s", from, ledger.StampFile(chain, size), o.failure.Detail)
			}
		}
		return o
	}
	var all []stamped
	for o := range inOrder(slices.Values(sizes), work) {
		if err := errors.Join(o.err, ctx.Err()); err != nil {
			return nil, err
		}
		all = append(all, o.stamped)
	}
	return all, nil
}

// addStamps checks the chain's timestamps, and keeps what they commit to.
func (c *chainCheck) addStamps(ctx context.Context) error {
	for i, from := range []blob.Reader{c.ledger.Backend, c.anchors} {
		if from == nil || c.roots == nil && c.followed {
			continue
		}
		if c.roots == nil {
			sizes, err := ledger.StampedSizes(ctx, from, c.ID)
			if err != nil {
				return err
			} else if len(sizes) > 0 {
				c.report.note(uncheckedTimestamps)
			}
			continue
		}
		stamps, err := readStamps(ctx, from, c.ID, c.nextStamp[i], c.registry, c.roots)
		if err != nil {
			return err
		}
		for _, s := range stamps {
			if s.failure != nil {
				s.failure.ChainID = c.ID
				c.report.fail(*s.failure)
				continue
			}
			c.commitments = append(c.commitments, commitment{size: s.Size, root: s.Root, anchored: i == 1})
			c.nextStamp[i] = s.Size + 1
			if s.Size > c.Timestamped {
				c.Timestamped, c.TimestampedAt = s.Size, s.at
			}
		}
	}
	return nil
}

// concludeStamps reports the step, if the auditor asked for it.
func (l *ledgerCheck) concludeStamps() {
	if l.roots == nil {
		return
	}
	l.report.step(StepTimestamps)
	for _, chain := range l.chains {
		if chain.Timestamped > 0 {
			return
		}
	}
	l.report.skip(StepTimestamps, "no checkpoint has a timestamp")
}
