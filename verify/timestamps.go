package verify

import (
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spanseal/spanseal/internal/seal"
	"github.com/spanseal/spanseal/internal/stamp"
	"github.com/spanseal/spanseal/internal/store"
	"github.com/spanseal/spanseal/keys"
)

const uncheckedTimestamps = "there are timestamps, which were not checked because no authority's roots were given"

// stamped is a checkpoint and the time by which it provably existed.
type stamped struct {
	seal.Checkpoint
	at      time.Time
	failure *Failure
}

// checkToken returns the time by which a token shows that data existed.
func checkToken(token, data []byte, roots *x509.CertPool) (time.Time, *Failure) {
	at, err := stamp.Check(token, data, roots)
	if err != nil {
		return at, &Failure{Code: CodeTimestampInvalid, Step: StepTimestamps, Detail: err.Error()}
	}
	return at, nil
}

// checkStamp checks a timestamp of a chain's checkpoint, and that checkpoint.
func checkStamp(s store.Stamp, chain string, registry *keys.Registry, roots *x509.CertPool) (result stamped) {
	if result.at, result.failure = checkToken(s.Token, []byte(s.Note), roots); result.failure == nil {
		result.Checkpoint, result.failure = checkNote([]byte(s.Note), chain, registry)
	}
	return result
}

// readStamps checks a chain's timestamps in a ledger or in anchors, on all cores.
func readStamps(ctx context.Context, from store.Backend, chain string, registry *keys.Registry, roots *x509.CertPool) ([]stamped, error) {
	names, err := store.StampNames(ctx, from, chain)
	if err != nil {
		return nil, err
	}
	type outcome struct {
		stamped
		err error
	}
	work := func(name string) (o outcome) {
		s, err := store.ReadStamp(ctx, from, name)
		switch {
		case errors.Is(err, store.ErrDamaged):
			o.failure = &Failure{Code: CodeTimestampInvalid, Step: StepTimestamps, Detail: err.Error()}
		case err != nil:
			o.err = err
		default:
			if o.stamped = checkStamp(s, chain, registry, roots); o.failure != nil {
				o.failure.Detail = fmt.Sprintf("%s/%s: %s", from, name, o.failure.Detail)
			}
		}
		return o
	}
	var all []stamped
	for o := range inOrder(slices.Values(names), work) {
		if err := errors.Join(o.err, ctx.Err()); err != nil {
			return nil, err
		}
		all = append(all, o.stamped)
	}
	return all, nil
}

// addStamps checks the chain's timestamps, and keeps what they commit to.
func (c *chainCheck) addStamps(ctx context.Context) error {
	for i, from := range []store.Backend{c.ledger.Backend, c.anchors} {
		if from == nil {
			continue
		}
		if c.roots == nil {
			names, err := store.StampNames(ctx, from, c.ID)
			if len(names) > 0 && !slices.Contains(c.report.Notes, uncheckedTimestamps) {
				c.report.Notes = append(c.report.Notes, uncheckedTimestamps)
			}
			if err != nil {
				return err
			}
			continue
		}
		stamps, err := readStamps(ctx, from, c.ID, c.registry, c.roots)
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
	if !slices.ContainsFunc(l.report.Chains, func(c ChainReport) bool { return c.Timestamped > 0 }) {
		l.report.skip(StepTimestamps, "no checkpoint has a timestamp")
	}
}
