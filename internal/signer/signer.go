// Package signer says what holds a signing key, and has the signer for a key file.
// Each key service is a package below it, which only wiring imports.
package signer

import (
	"context"
	"crypto/ed25519"
	"errors"
	"fmt"
	"time"

	"github.com/spanseal/spanseal/keys"
)

// ErrWrongKey means that a key must not sign a ledger. Waiting does not help.
var ErrWrongKey = errors.New("wrong signing key")

// TooLongError is a key service's refusal of a message that is too long for it.
type TooLongError struct{ Limit int }

func (e TooLongError) Error() string {
	return fmt.Sprintf("the key service signs at most %d bytes", e.Limit)
}

// TooLong lets packages that must not import this one tell the error apart.
func (TooLongError) TooLong() {}

// Signer makes Ed25519 signatures. Any call may fail and be tried again later.
// It is safe for concurrent use.
type Signer interface {
	// Key returns the key for the next batch. It is asked first because the
	// key's id is part of what is signed, and it may change between batches.
	Key(ctx context.Context) (keys.Key, error)
	// Sign signs each message with a key that Key returned.
	Sign(ctx context.Context, key keys.Key, messages [][]byte) ([][]byte, error)
	// Registry returns the keys that the signer knows, its own among them. It
	// returns the same pointer until they change, and needs no server.
	Registry() (*keys.Registry, error)
}

// Follows returns nil if key may continue a chain that the key previousID
// signed last, as it may if the signer's registry lists both.
func Follows(signer Signer, key keys.Key, previousID string) error {
	registry, err := signer.Registry()
	if err != nil || registry.Key(previousID) != nil {
		return err
	}
	return fmt.Errorf("%w: %s has signed this ledger, but this key is %s; use that key, or give the signer a %s that lists both",
		ErrWrongKey, previousID, key.ID, keys.RegistryFile)
}

// KeyAt returns the signer's key, unless a verifier would refuse what that key
// signs at the given time.
func KeyAt(ctx context.Context, signer Signer, now time.Time) (keys.Key, error) {
	key, err := signer.Key(ctx)
	switch {
	case err != nil:
	case key.Revoked():
		err = fmt.Errorf("%w: %s is revoked; use its successor, or make one with 'spanseal keys rotate'", ErrWrongKey, key.ID)
	case !key.ValidAt(now):
		err = fmt.Errorf("%w: by the registry, %s is not valid at %s; use the current key, or make one with 'spanseal keys rotate'",
			ErrWrongKey, key.ID, now.UTC().Format(time.RFC3339))
	}
	return key, err
}

// Text returns a function that signs one message. So that no signature serves two
// purposes, the message's first line must say what it is.
func Text(ctx context.Context, signer Signer, key keys.Key) func(text []byte) ([]byte, error) {
	return func(text []byte) ([]byte, error) {
		signatures, err := Sign(ctx, signer, key, [][]byte{text})
		if err != nil {
			return nil, err
		}
		return signatures[0], nil
	}
}

// Sign calls a Signer and checks the shape of its answer.
func Sign(ctx context.Context, signer Signer, key keys.Key, messages [][]byte) ([][]byte, error) {
	signatures, err := signer.Sign(ctx, key, messages)
	if err != nil {
		return nil, fmt.Errorf("sign: %w", err)
	}
	if len(signatures) != len(messages) {
		return nil, fmt.Errorf("sign: got %d signatures for %d messages", len(signatures), len(messages))
	}
	for _, signature := range signatures {
		if len(signature) != ed25519.SignatureSize {
			return nil, fmt.Errorf("sign: got a signature of %d bytes", len(signature))
		}
	}
	return signatures, nil
}

// Endorse adds a pin to a revoked key, on the signer's word.
func Endorse(ctx context.Context, signer Signer, revoked *keys.Key, pin keys.Pin, now time.Time) error {
	key, err := KeyAt(ctx, signer, now)
	if err != nil {
		return err
	}
	pin.Endorsement = &keys.Endorsement{KeyID: key.ID, Time: now.UTC().Truncate(time.Millisecond)}
	if pin.Endorsement.Signature, err = Text(ctx, signer, key)(pin.EndorsedText(revoked.ID)); err != nil {
		return err
	}
	revoked.Pins = append(revoked.Pins, pin)
	return nil
}
