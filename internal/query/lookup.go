package query

import (
	"context"
	"errors"
	"fmt"
	"unicode/utf8"

	"github.com/spanseal/spanseal/internal/redact"
)

// ErrMasked means that records hold something else in place of a value, and that
// only the fingerprint key tells what.
var ErrMasked = errors.New("would be masked in a record, because it looks like a card number, an e-mail address or a secret, or is very long")

// Lookup turns a value as people know it into the value that records hold. It is
// not safe for concurrent use.
type Lookup struct {
	key      *redact.Key
	stripper *redact.Stripper
}

// NewLookup takes the collector's fingerprint key, or nil.
func NewLookup(key *redact.Key) *Lookup {
	if key == nil {
		// Whether a value is masked does not depend on the key.
		return &Lookup{stripper: redact.New(redact.NewKey([32]byte{}))}
	}
	return &Lookup{key, redact.New(key)}
}

// Stored returns what records hold for a value. A value that was copied from a
// record stays as it is. The only error is ErrMasked.
func (l *Lookup) Stored(value string) (string, error) {
	if _, applied := l.stripper.Scrub(value); applied == 0 && len(value) <= redact.MaxLen {
		return value, nil
	} else if l.key == nil {
		return "", ErrMasked
	}
	stored, _ := l.stripper.Text(value)
	return stored, nil
}

// Hides reports whether a value from a record stands for another.
func (l *Lookup) Hides(stored string) bool {
	_, applied := l.stripper.Text(stored) // It masks whatever looks like its own work.
	return applied != 0 || redact.IsReplacement(stored)
}

// CheckKey refuses a fingerprint key under which no record was made, unless none
// was made under any. With such a key, every masked value would seem to be absent.
func (r *Reader) CheckKey(ctx context.Context, key *redact.Key) error {
	for entry, err := range r.scan(ctx, r.segments, newPrefilter([]string{key.ID()})) {
		if err != nil || entry.Record.AuditEvent.Privacy.Fingerprint.KeyID == key.ID() {
			return err
		}
	}
	for entry, err := range r.scan(ctx, r.segments, nil) {
		if err != nil {
			return err
		} else if e := &entry.Record.AuditEvent; e.EventType.IsAction() {
			return fmt.Errorf("no record was made with the fingerprint key %s; the first was made with %q", key.ID(), e.Privacy.Fingerprint.KeyID)
		}
	}
	return nil
}

// CheckLasting refuses a value that must not go into an admin record, which nothing can erase.
func CheckLasting(value string) error {
	if !utf8.ValidString(value) || len(value) > redact.MaxLen {
		return fmt.Errorf("must be UTF-8 text of at most %d bytes", redact.MaxLen)
	}
	if _, applied := NewLookup(nil).stripper.Scrub(value); applied != 0 {
		return errors.New("holds an e-mail address or a secret")
	}
	return nil
}
