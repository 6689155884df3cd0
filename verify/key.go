package verify

import (
	"crypto/ed25519"
	"fmt"
	"time"

	"github.com/spanseal/spanseal/internal/seal"
	"github.com/spanseal/spanseal/keys"
	"github.com/spanseal/spanseal/record"
)

// recordKey returns the registry's key for a record, if it was valid when the
// record was signed and when its event occurred.
func recordKey(r *record.Record, registry *keys.Registry) (*keys.Key, *Failure) {
	recorded, err := record.ParseTime(r.AuditEvent.RecordedAt)
	if err != nil {
		return nil, &Failure{Code: CodeSchemaInvalid, Step: StepSchema, Detail: "recorded_at is no day of the calendar"}
	}
	key, failure := keyAt(registry, r.Integrity.Signature.KeyID, recorded)
	if occurred, _ := record.ParseTime(r.AuditEvent.OccurredAt); failure == nil && occurred.Before(recorded) {
		return keyAt(registry, key.ID, occurred)
	}
	return key, failure
}

// checkpointKey returns the registry's key for a checkpoint.
func checkpointKey(c *seal.Checkpoint, registry *keys.Registry) (*keys.Key, *Failure) {
	return keyAt(registry, c.KeyID, c.Time)
}

func keyAt(registry *keys.Registry, id string, at time.Time) (*keys.Key, *Failure) {
	key := registry.Key(id)
	switch {
	case key == nil || len(key.PublicKey) != ed25519.PublicKeySize:
		return nil, &Failure{Code: CodeKeyUnknown, Step: StepKey, Detail: fmt.Sprintf("the registry has no key %.256q", id)}
	case !key.RevokedAt.IsZero() && !at.Before(key.RevokedAt):
		return nil, &Failure{Code: CodeKeyRevoked, Step: StepKey, Detail: fmt.Sprintf("key %s was revoked at %s", id, record.Time(key.RevokedAt))}
	case !key.ValidAt(at):
		return nil, &Failure{Code: CodeKeyNotValid, Step: StepKey, Detail: fmt.Sprintf("key %s was not valid at %s", id, record.Time(at))}
	}
	return key, nil
}
