package verify

import (
	"crypto/ed25519"
	"fmt"
	"slices"
	"time"

	"github.com/spanseal/spanseal/internal/ledger"
	"github.com/spanseal/spanseal/keys"
	"github.com/spanseal/spanseal/record"
)

// A revoked key's holder can claim any time, so no time in a record or a
// checkpoint excuses a revocation. Only a pin does. The functions here take a
// claimed place below a pin's size at its word: their caller must hold each
// pin's root against the chain, or pass a registry without that pin.

// recordKey returns the registry's key for a record, if it was valid when the
// record was signed and when its event occurred.
func recordKey(r *record.Record, registry *keys.Registry) (*keys.Key, *Failure) {
	recorded, err := record.ParseTime(r.AuditEvent.RecordedAt)
	if err != nil {
		return nil, &Failure{Code: CodeSchemaInvalid, Step: StepSchema, Detail: "recorded_at is no day of the calendar"}
	}
	key, failure := chainKey(registry, r.Integrity.Signature.KeyID, recorded, r.Integrity.ChainID, r.AuditEvent.Sequence+1)
	if occurred, _ := record.ParseTime(r.AuditEvent.OccurredAt); failure == nil && occurred.Before(recorded) {
		return validKey(key, occurred)
	}
	return key, failure
}

// checkpointKey returns the registry's key for a checkpoint.
func checkpointKey(c *ledger.Checkpoint, registry *keys.Registry) (*keys.Key, *Failure) {
	return chainKey(registry, c.KeyID, c.Time, c.Chain, c.Size)
}

// chainKey returns the key for a signature that speaks of a chain's first size records.
func chainKey(registry *keys.Registry, id string, at time.Time, chain string, size int64) (*keys.Key, *Failure) {
	key := registry.Key(id)
	if key == nil || !key.Revoked() || len(key.PublicKey) != ed25519.PublicKeySize {
		return keyAt(registry, id, at)
	}
	switch pinned := key.Pinned(chain); {
	case size <= pinned:
		return validKey(key, at)
	case pinned > 0:
		return nil, revoked(key, fmt.Sprintf("its pins cover only the first %d records of this chain", pinned))
	default:
		return nil, revoked(key, "no pin is shown to cover this")
	}
}

// keyAt returns the key for a signature that no pin can cover.
func keyAt(registry *keys.Registry, id string, at time.Time) (*keys.Key, *Failure) {
	key := registry.Key(id)
	switch {
	case key == nil || len(key.PublicKey) != ed25519.PublicKeySize:
		return nil, &Failure{Code: CodeKeyUnknown, Step: StepKey, Detail: fmt.Sprintf("the registry has no key %.256q", id)}
	case key.Revoked():
		return nil, revoked(key, "only a trusted timestamp from before then can show that this is older")
	}
	return validKey(key, at)
}

func validKey(key *keys.Key, at time.Time) (*keys.Key, *Failure) {
	if !key.ValidAt(at) {
		return nil, &Failure{Code: CodeKeyNotValid, Step: StepKey, Detail: fmt.Sprintf("key %s was not valid at %s", key.ID, record.Time(at))}
	}
	return key, nil
}

func revoked(key *keys.Key, why string) *Failure {
	return &Failure{Code: CodeKeyRevoked, Step: StepKey, Detail: fmt.Sprintf("key %s is revoked as of %s, and %s", key.ID, record.Time(key.RevokedAt), why)}
}

// amended returns a copy of the registry in which edit has seen each revoked
// key. It may set the key's fields, but not change what they point to.
func amended(registry *keys.Registry, edit func(*keys.Key)) *keys.Registry {
	view := &keys.Registry{Version: registry.Version, Keys: slices.Clone(registry.Keys)}
	for i := range view.Keys {
		if view.Keys[i].Revoked() {
			edit(&view.Keys[i])
		}
	}
	return view
}

// withoutPins is the registry for whatever is not held against a chain.
func withoutPins(registry *keys.Registry) *keys.Registry {
	return amended(registry, func(key *keys.Key) { key.Pins = nil })
}
