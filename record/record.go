// Package record is the format of Spanseal's audit records.
//
// schema.json is the single definition. The types, their canonical encoder
// (AppendJSON) and decoder, and their checks (Valid) are generated from it. They
// are tested to agree with gowebpki/jcs and santhosh-tekuri/jsonschema, which
// remain the authority. An empty string, a nil slice and a zero struct stand for
// an absent member.
//
// A record of a released version is readable by every later release. A record
// of an unknown version is refused.
package record

import (
	"crypto/sha256"
	_ "embed"
	"encoding/hex"
	"fmt"
	"strings"
	"time"
)

//go:generate go run ./internal/gen

// SchemaVersion is the version of the records that this package writes.
const SchemaVersion = "spanseal/1.1.0"

// readable are the versions that Parse accepts.
var readable = []string{"spanseal/1.0.0", SchemaVersion}

// Schema is the record's JSON Schema (draft 2020-12).
//
//go:embed schema.json
var Schema string

// Hash is a SHA-256 digest.
type Hash [sha256.Size]byte

const hashPrefix = "sha256:"

// String returns the form that records use: "sha256:" and lower-case hex.
func (h Hash) String() string {
	var buf [len(hashPrefix) + 2*sha256.Size]byte
	return string(hex.AppendEncode(append(buf[:0], hashPrefix...), h[:]))
}

// ParseHash is the inverse of Hash.String.
func ParseHash(s string) (h Hash, err error) {
	digits, ok := strings.CutPrefix(s, hashPrefix)
	if ok && len(digits) == 2*len(h) {
		if _, err = hex.Decode(h[:], []byte(digits)); err == nil {
			return h, nil
		}
	}
	return Hash{}, fmt.Errorf("a digest is %q and 64 hex digits", hashPrefix)
}

// Time returns the form of t that records use.
func Time(t time.Time) string { return t.UTC().Format(time.RFC3339Nano) }

// ParseTime reads a time of a record.
func ParseTime(s string) (time.Time, error) { return time.Parse(time.RFC3339Nano, s) }

// IsAction reports whether events of this type describe a whole action, as
// opposed to one approval or an act of the ledger.
func (t EventType) IsAction() bool { return strings.HasPrefix(string(t), "agent.action.") }

// Replaces returns the ids of the events that e amends or supersedes.
func (e *Event) Replaces() []string {
	if e.Correlation.ParentEventID == "" {
		return e.Correlation.Supersedes
	}
	return append([]string{e.Correlation.ParentEventID}, e.Correlation.Supersedes...)
}

// HasLegalHold reports whether the evidence itself puts e under a legal hold.
func (e *Event) HasLegalHold() bool { return e.Scope.LegalHold != nil && *e.Scope.LegalHold }

// IsMandatory reports whether the class's duration is a duty to keep.
func (c *RetentionClass) IsMandatory() bool { return c.Mandatory != nil && *c.Mandatory }
