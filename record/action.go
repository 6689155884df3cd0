package record

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"time"
)

// IDKind says which id an action is known by. Its number is part of the action's id.
type IDKind uint8

// The kinds of id.
const (
	IDKindDecision IDKind = 2
	IDKindCall     IDKind = 3
	IDKindRequest  IDKind = 4
)

// HashID returns a hash of an execution, and one of an id within it.
func HashID(organization, execution string, kind IDKind, id string) (ofExecution, ofID Hash) {
	var space [192]byte
	b := append(binary.AppendUvarint(space[:0], uint64(len(organization))), organization...)
	ofExecution = sha256.Sum256(append(b, execution...))
	b = append(append(space[:0], ofExecution[:16]...), byte(kind))
	return ofExecution, sha256.Sum256(append(b, id...))
}

// ActionID returns the action_id of all records of the action that is known by an id.
func ActionID(organization, execution string, kind IDKind, id string) string {
	_, hash := HashID(organization, execution, kind, id)
	return "act_" + hex.EncodeToString(hash[:16])
}

// ExecutionID returns e's execution id, or the trace id that stands in for it.
func (e *Event) ExecutionID() string { return cmp.Or(e.Correlation.ExecutionID, e.Correlation.TraceID) }

// Occurred returns when a valid event began.
func (e *Event) Occurred() time.Time {
	at, _ := ParseTime(e.OccurredAt)
	return at
}
