package keys

import (
	"crypto/ed25519"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"slices"
	"time"
)

// Pin fixes the first records of a chain by their tree's hash. Among them, a
// revoked key's signatures still count.
type Pin struct {
	ChainID string `json:"chain_id"`
	Size    int64  `json:"size"`
	// Root is the RFC 6962 hash, as in a checkpoint.
	Root []byte `json:"root"`
	// Endorsement is nil if the pin was taken from the anchors.
	Endorsement *Endorsement `json:"endorsement,omitzero"`
}

// Endorsement is another key's word for records that had not been anchored.
// It stands in the registry and not in the ledger, where the thief can write.
type Endorsement struct {
	KeyID     string    `json:"key_id"`
	Time      time.Time `json:"time"`
	Signature []byte    `json:"signature"`
}

// EndorsedText returns what the Endorsement of this pin of a revoked key signs.
func (p *Pin) EndorsedText(revokedID string) []byte {
	return fmt.Appendf(nil, "spanseal endorsement v1\nrevoked %s\nchain %s\nsize %d\nroot %s\ntime %s\n",
		revokedID, p.ChainID, p.Size, base64.StdEncoding.EncodeToString(p.Root), p.Endorsement.Time.UTC().Format(time.RFC3339Nano))
}

// Pinned returns how many of a chain's records the key's pins cover.
func (k *Key) Pinned(chain string) (size int64) {
	for i := range k.Pins {
		if k.Pins[i].ChainID == chain {
			size = max(size, k.Pins[i].Size)
		}
	}
	return size
}

func (r *Registry) validatePin(key *Key, pin *Pin) error {
	switch {
	case !key.Revoked():
		return errors.New("only a key with revoked_at has pins")
	case pin.ChainID == "" || pin.Size < 1 || len(pin.Root) != sha256.Size:
		return errors.New("it needs a chain_id, a size of at least 1 and a root of 32 bytes")
	case pin.Endorsement == nil:
		return nil
	}
	by := r.Key(pin.Endorsement.KeyID)
	switch {
	case by == nil || by.ID == key.ID:
		return fmt.Errorf("it is endorsed by %.256q, which is not another key of this registry", pin.Endorsement.KeyID)
	case pin.voidedBy(by):
		return fmt.Errorf("it was endorsed by %s after that key was revoked", by.ID)
	case !ed25519.Verify(by.PublicKey, pin.EndorsedText(key.ID), pin.Endorsement.Signature):
		return fmt.Errorf("its endorsement is not signed by %s", by.ID)
	}
	return nil
}

// voidedBy reports whether key endorsed the pin when it could not be trusted.
func (p *Pin) voidedBy(key *Key) bool {
	return p.Endorsement != nil && p.Endorsement.KeyID == key.ID && key.Revoked() && !p.Endorsement.Time.Before(key.RevokedAt)
}

// Revoke revokes one of the registry's keys from a time on. It drops what that
// key has endorsed since, and returns how many pins that is.
func (r *Registry) Revoke(key *Key, at time.Time, pins []Pin) (dropped int) {
	key.RevokedAt, key.Pins = at.UTC(), pins
	for i := range r.Keys {
		other := &r.Keys[i]
		kept := slices.DeleteFunc(other.Pins, func(pin Pin) bool { return pin.voidedBy(key) })
		dropped, other.Pins = dropped+len(other.Pins)-len(kept), kept
	}
	return dropped
}
