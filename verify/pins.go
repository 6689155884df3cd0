package verify

import (
	"fmt"
	"time"

	"golang.org/x/mod/sumdb/tlog"

	"github.com/spanseal/spanseal/internal/ledger"
	"github.com/spanseal/spanseal/keys"
	"github.com/spanseal/spanseal/record"
)

// addPins makes each of the registry's pins of this chain a commitment.
func (c *chainCheck) addPins() {
	for _, key := range c.registry.Keys {
		for _, pin := range key.Pins {
			if pin.ChainID == c.ID {
				c.commitments = append(c.commitments, commitment{size: pin.Size, root: pinRoot(pin), pinned: true})
			}
		}
		if pinned := key.Pinned(c.ID); pinned > 0 {
			c.report.Notes = append(c.report.Notes, fmt.Sprintf(
				"key %s is revoked; in chain %s it counts for the first %d records, which the registry pins", key.ID, c.ID, pinned))
		}
	}
}

// pinnedSiblings returns the pinned chains that share a writer with one of the
// given chains, and so must be in the same ledger. Other pins may be of others.
func pinnedSiblings(registry *keys.Registry, chains []string) (pinned []string) {
	writerOf := func(chain string) string { return chain[len(ledger.ClassOf(chain)):] }
	writers := map[string]bool{}
	for _, chain := range chains {
		writers[writerOf(chain)] = true
	}
	for _, key := range registry.Keys {
		for _, pin := range key.Pins {
			if writers[writerOf(pin.ChainID)] {
				pinned = append(pinned, pin.ChainID)
			}
		}
	}
	return pinned
}

func pinRoot(pin keys.Pin) (root tlog.Hash) {
	copy(root[:], pin.Root)
	return root
}

// pinBroken reports that the records which a revoked key signed are not the pinned ones.
func (c *chainCheck) pinBroken(pin commitment) {
	c.report.fail(Failure{ChainID: c.ID}.with(StepKey, CodeKeyRevoked,
		"the first %d records are not those that the registry pins for a revoked key", pin.size))
}

// signing says who signed a record, and when it claims that was.
type signing struct {
	key *keys.Key
	at  time.Time
}

// signingOf is for a record that checkRecord has passed.
func signingOf(r *record.Record, registry *keys.Registry) signing {
	at, _ := record.ParseTime(r.AuditEvent.RecordedAt)
	return signing{registry.Key(r.Integrity.Signature.KeyID), at}
}

// succession catches a retired key that is used again under an old date: it
// cannot follow a record that another key signed after its end.
type succession struct {
	// latest is the signing with the latest time so far.
	latest signing
}

// follow takes the chain's next signing, which is zero for a failed record or a tombstone.
func (s *succession) follow(next signing) *Failure {
	if next.key == nil {
		return nil
	}
	// A revoked key's word on the time must not count against an honest one.
	if next.at.After(s.latest.at) && !next.key.Revoked() {
		s.latest = next
	}
	if end := next.key.NotAfter; !end.IsZero() && s.latest.at.After(end) {
		return &Failure{Code: CodeKeyNotValid, Step: StepKey, Detail: fmt.Sprintf(
			"key %s ended at %s, but this follows a record that %s signed at %s", next.key.ID, record.Time(end), s.latest.key.ID, record.Time(s.latest.at))}
	}
	return nil
}
