package state

import (
	"context"
	"fmt"
)

// Version is that of the format which this build writes.
const Version = 2

// CheckIdentity refuses state of a later format, or that was written under
// another fingerprint key, and says what to do about it.
func CheckIdentity(version int, keyID, ownKeyID string) error {
	if version < 1 || version > Version {
		return fmt.Errorf("has format version %d, and this build reads versions 1 to %d; run the release that wrote it, or a newer one", version, Version)
	}
	if keyID != ownKeyID {
		return fmt.Errorf("was written with fingerprint key %q, but fingerprint_key_file holds key %q, under which approvals would not match their calls; "+
			"put the first key back, or start with empty state and lose the actions that wait in this one", keyID, ownKeyID)
	}
	return nil
}

// OldID names a group of rows in format 1.
type OldID [28]byte

// OldState reads a state of format 1. Each method stops at visit's first error,
// and what it gives to visit is valid only during the call. Visit may write.
type OldState interface {
	// Waiting visits the ids that the sealing timers (queue 0) name.
	Waiting(ctx context.Context, visit func(OldID) error) error
	// Rows visits every row, ordered by id and then by slot.
	Rows(ctx context.Context, visit func(id OldID, slot, value []byte) error) error
	// Batches visits the outbox, oldest first.
	Batches(ctx context.Context, visit func(Batch) error) error
}

// Upgrade turns a state of format 1 into changes for an empty one with so many
// shards. A store applies them without a lease, and makes them count all at
// once: until then, a kill leaves the old state as it was. The engine supplies it.
type Upgrade func(ctx context.Context, old OldState, shards int, write func(*Changes) error) error
