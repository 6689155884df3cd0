package ledger

import (
	"encoding/hex"
	"strings"
)

// Key is an event id in 16 bytes, for large sets.
type Key [16]byte

// KeyOf returns the key of an event id that satisfies the schema.
func KeyOf(eventID string) (key Key) {
	var digits [2 * len(key)]byte
	copy(digits[:], strings.TrimPrefix(eventID, "evt_"))
	_, _ = hex.Decode(key[:], digits[:])
	return key
}

// String returns the event id.
func (k Key) String() string { return "evt_" + hex.EncodeToString(k[:]) }
