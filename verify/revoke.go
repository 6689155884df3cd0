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
	"github.com/spanseal/spanseal/keys"
)

// Revocation finds what can still be believed of a key that is to be revoked.
type Revocation struct {
	// Registry lists Key, which it has not revoked yet.
	Registry *keys.Registry
	Key      *keys.Key
	// Before, if set, is the earliest time at which the key may have been
	// stolen. Later anchors do not count.
	Before time.Time
	// TimestampRoots, if set, makes only timestamped anchors count, by their
	// authority's time. That holds even if the thief could write anchors.
	TimestampRoots *x509.CertPool
}

// Pins returns, for each chain in the anchors at a location, how far it had
// been anchored. The notes tell of anchors that were not believed.
func (r *Revocation) Pins(ctx context.Context, location string) (pins []keys.Pin, notes []string, err error) {
	anchors, err := ledger.OpenAnchors(ctx, location)
	if err != nil {
		return nil, nil, err
	}
	chains, err := ledger.ChainIDs(ctx, anchors)
	if err != nil {
		return nil, nil, err
	}
	var valid int
	for _, chain := range chains {
		s := &pinSearch{Revocation: r, chain: chain, trusted: withoutPins(r.Registry)}
		read := s.readAnchors
		if r.TimestampRoots != nil {
			read = s.readStamps
		}
		if err := read(ctx, anchors); err != nil {
			return nil, nil, err
		}
		valid, notes = valid+s.valid, append(notes, s.notes()...)
		if n := len(s.believed); n > 0 && s.believed[n-1].size > 0 {
			pins = append(pins, keys.Pin{ChainID: chain, Size: s.believed[n-1].size, Root: s.believed[n-1].root[:]})
		}
	}
	if valid == 0 {
		kind := "anchor"
		if r.TimestampRoots != nil {
			kind = "timestamp"
		}
		return nil, nil, fmt.Errorf("%w: %s holds no valid %s under this registry", ErrEmpty, location, kind)
	}
	return pins, notes, nil
}

// pinSearch follows one chain's anchors.
type pinSearch struct {
	*Revocation
	chain   string
	trusted *keys.Registry

	// believed grows in size.
	believed       []commitment
	valid, invalid int
	forked         bool
}

// readAnchors goes by the anchors' order, which a thief cannot change by dating
// one back: it stops at the first that is too late.
func (s *pinSearch) readAnchors(ctx context.Context, anchors blob.Reader) error {
	for note, err := range ledger.Notes(ctx, anchors, s.chain) {
		if errors.Is(err, ledger.ErrDamaged) {
			s.invalid++
			break
		} else if err := errors.Join(err, ctx.Err()); err != nil {
			return err
		}
		c, failure := checkNote(note, s.chain, s.trusted)
		if !s.take(stamped{c, c.Time, failure}) {
			break
		}
	}
	return nil
}

func (s *pinSearch) readStamps(ctx context.Context, anchors blob.Reader) error {
	stamps, err := readStamps(ctx, anchors, s.chain, 0, s.trusted, s.TimestampRoots)
	// By time, a forgery from after the theft cannot hide what came before it.
	slices.SortStableFunc(stamps, func(a, b stamped) int { return a.at.Compare(b.at) })
	for _, stamp := range stamps {
		if !s.take(stamp) {
			break
		}
	}
	return err
}

// take considers the next anchor, and reports whether to go on.
func (s *pinSearch) take(anchor stamped) bool {
	if anchor.failure != nil {
		if anchor.failure.Code != CodeKeyRevoked {
			s.invalid++
		}
		return true
	}
	s.valid++
	if !s.Before.IsZero() && !anchor.at.Before(s.Before) {
		return false
	}
	if !s.believe(&anchor.Checkpoint) {
		return false
	}
	// The first anchor after a retired key's end covers all that it rightly signed.
	return s.Key.NotAfter.IsZero() || !anchor.at.After(s.Key.NotAfter)
}

// believe adds an anchor. Of two that contradict each other, either may be the
// thief's, so it falls back to what came before both.
func (s *pinSearch) believe(c *ledger.Checkpoint) bool {
	next := commitment{size: c.Size, root: c.Root}
	switch n := len(s.believed); {
	case n == 0 || s.believed[n-1].size < next.size:
		s.believed = append(s.believed, next)
	case s.believed[n-1] != next && !slices.Contains(s.believed, next):
		s.believed = slices.DeleteFunc(s.believed, func(b commitment) bool { return b.size >= next.size })
		s.forked = true
	}
	return !s.forked
}

func (s *pinSearch) notes() (notes []string) {
	if s.invalid > 0 {
		notes = append(notes, fmt.Sprintf("chain %s has anchors that are not valid (%d); they were left out", s.chain, s.invalid))
	}
	if s.forked {
		notes = append(notes, fmt.Sprintf("chain %s has anchors that contradict each other; its pin ends before them", s.chain))
	}
	return notes
}
