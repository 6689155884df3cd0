// Package keys reads and makes Spanseal's key files.
//
// The registry is the only source of trust: a verifier believes a signature
// because the registry lists its key, never because a record carries it.
package keys

import (
	"bytes"
	"crypto/ed25519"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"regexp"
	"time"

	"filippo.io/edwards25519"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/gowebpki/jcs"
)

// Algorithm is the only signature algorithm.
const Algorithm = "Ed25519"

// registryVersion is the form of registry.json. A file that names none has this one.
const registryVersion = 1

// Registry lists the public keys that may sign a ledger.
type Registry struct {
	Version int   `json:"version,omitzero"`
	Keys    []Key `json:"keys"`
}

// Key is a public key and the time in which it may sign. A zero time sets no limit.
type Key struct {
	ID        string            `json:"key_id"`
	Algorithm string            `json:"algorithm"`
	PublicKey ed25519.PublicKey `json:"public_key"`
	NotBefore time.Time         `json:"not_before,omitzero"`
	NotAfter  time.Time         `json:"not_after,omitzero"`
	// RevokedAt voids all that the key signed, whatever time it claims, except
	// what Pins cover and what provably existed before.
	RevokedAt time.Time `json:"revoked_at,omitzero"`
	Pins      []Pin     `json:"pins,omitempty"`
}

// NewKey returns the entry for a public key, under an id derived from it.
func NewKey(public ed25519.PublicKey) Key {
	sum := sha256.Sum256(public)
	return Key{ID: "key_" + hex.EncodeToString(sum[:16]), Algorithm: Algorithm, PublicKey: public}
}

// ValidAt reports whether t is within the key's limits. It ignores revocation.
func (k *Key) ValidAt(t time.Time) bool {
	return (k.NotBefore.IsZero() || !t.Before(k.NotBefore)) && (k.NotAfter.IsZero() || !t.After(k.NotAfter))
}

// Revoked reports whether the key is revoked.
func (k *Key) Revoked() bool { return !k.RevokedAt.IsZero() }

// LoadRegistry reads a registry file.
func LoadRegistry(path string) (*Registry, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("read key registry: %w", err)
	}
	registry, err := ParseRegistry(data)
	if err != nil {
		return nil, fmt.Errorf("key registry %s: %w", path, err)
	}
	return registry, nil
}

// ParseRegistry reads a registry. It refuses members that it does not know,
// since a misspelt "revoked_at" would leave a stolen key trusted.
func ParseRegistry(data []byte) (*Registry, error) {
	var r Registry
	err := json.Unmarshal(trimBOM(data), &r, json.RejectUnknownMembers(true), json.WithUnmarshalers(json.UnmarshalFunc(parseLimit)))
	if member, ok := errors.AsType[*json.SemanticError](err); ok && member.JSONPointer != "" && member.Err != nil {
		return nil, fmt.Errorf("not a registry: at %q: %w", member.JSONPointer, member.Err)
	} else if err != nil {
		return nil, fmt.Errorf("not a registry in UTF-8 JSON: %w", err)
	}
	if r.Version != 0 && r.Version != registryVersion {
		return nil, fmt.Errorf("version %d is not supported; use a newer spanseal", r.Version)
	}
	if len(r.Keys) == 0 {
		return nil, errors.New("it lists no key")
	}
	for i := range r.Keys {
		key := &r.Keys[i]
		if err := key.validate(); err != nil {
			return nil, fmt.Errorf("key %q: %w", key.ID, err)
		}
		// A second entry could outlive the revocation of the first.
		if r.Key(key.ID) != key || r.KeyOf(key.PublicKey) != key {
			return nil, fmt.Errorf("key %q is listed twice", key.ID)
		}
	}
	for _, key := range r.Keys {
		for _, pin := range key.Pins {
			if err := r.validatePin(&key, &pin); err != nil {
				return nil, fmt.Errorf("key %q: pin of chain %.100q: %w", key.ID, pin.ChainID, err)
			}
		}
	}
	return &r, nil
}

// parseLimit reads a time that may have been typed by hand. A date or a time
// without a zone is ambiguous, and the zero time would pass for no limit.
func parseLimit(text []byte, t *time.Time) error {
	if string(text) == "null" {
		return nil
	}
	if err := t.UnmarshalJSON(bytes.Replace(bytes.ToUpper(text), []byte(" "), []byte("T"), 1)); err != nil || t.IsZero() {
		return fmt.Errorf(`%.80s is not a time like "2027-03-01T08:00:00Z"; give the day, the seconds and the zone, or leave the member out`, text)
	}
	return nil
}

// Ids go into checkpoints, which are lines of text.
var keyIDPattern = regexp.MustCompile(`^[!-~]{1,256}$`)

func (k *Key) validate() error {
	if !keyIDPattern.MatchString(k.ID) {
		return errors.New("key_id must be 1 to 256 ASCII characters without spaces")
	}
	if k.Algorithm != Algorithm {
		return fmt.Errorf("algorithm is %q, not %q", k.Algorithm, Algorithm)
	}
	point, err := new(edwards25519.Point).SetBytes(k.PublicKey)
	if err != nil || !bytes.Equal(point.Bytes(), k.PublicKey) {
		return errors.New("public_key is not the 32 bytes of an Ed25519 key")
	}
	if point.MultByCofactor(point).Equal(edwards25519.NewIdentityPoint()) == 1 {
		return errors.New("public_key has small order, so anyone could sign with it")
	}
	return nil
}

// Key returns the key with the given id, or nil.
func (r *Registry) Key(id string) *Key {
	for i := range r.Keys {
		if r.Keys[i].ID == id {
			return &r.Keys[i]
		}
	}
	return nil
}

// KeyOf returns the entry for a public key, or nil.
func (r *Registry) KeyOf(public ed25519.PublicKey) *Key {
	for i := range r.Keys {
		if r.Keys[i].PublicKey.Equal(public) {
			return &r.Keys[i]
		}
	}
	return nil
}

// Marshal returns the content of a registry file.
func (r *Registry) Marshal() ([]byte, error) {
	data, err := json.Marshal(r, jsontext.WithIndent("  "))
	return append(data, '\n'), err
}

// Fingerprint is the SHA-256 of the registry's RFC 8785 form, for two people to
// compare their copies. It is empty for a registry that cannot be encoded.
func (r *Registry) Fingerprint() string {
	data, err := r.Marshal()
	if err == nil {
		data, err = jcs.Transform(data)
	}
	if err != nil {
		return ""
	}
	return fmt.Sprintf("sha256:%x", sha256.Sum256(data))
}

func trimBOM(data []byte) []byte { return bytes.TrimPrefix(data, []byte("\ufeff")) }
