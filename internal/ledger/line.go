package ledger

import (
	"bytes"
	"crypto/ed25519"
	"encoding/base64"
	"fmt"

	"github.com/go-json-experiment/json"

	"github.com/spanseal/spanseal/record"
)

// Line is one line of a segment, and the place where it stands.
type Line struct {
	Chain    string
	Sequence int64
	// Bytes is a record or a tombstone, without the newline.
	Bytes []byte
}

// Tombstone is what a prune or an erasure leaves of a record: enough to follow
// the chain and rebuild the tree. The fields are in RFC 8785 order.
type Tombstone struct {
	ChainID           string `json:"chain_id"`
	EventID           string `json:"event_id"`
	PreviousEventHash string `json:"previous_event_hash,omitempty"`
	RecordHash        string `json:"record_hash"`
	Sequence          int64  `json:"sequence"`
}

const tombstonePrefix = `{"tombstone":`

// AppendLine appends the tombstone's line, with its newline.
func (t *Tombstone) AppendLine(b []byte) []byte {
	text, _ := json.Marshal(t) // Its strings were read from valid JSON.
	return append(append(append(b, tombstonePrefix...), text...), "}\n"...)
}

// Entry is a parsed line. Nothing in it is verified.
type Entry struct {
	Line
	// Record is nil if the line is a tombstone.
	Record *record.Record
	// Signed is the hash of what Record's signature should cover.
	Signed record.Hash
	// Claims is what the line says of its place in the chain: the tombstone
	// that it is, or would leave.
	Claims Tombstone
	// Flaw is for a reader that checks the record: the verifier's code for what is wrong.
	Flaw string
}

// IsTombstone reports whether the line stands for a removed record.
func (l Line) IsTombstone() bool { return bytes.HasPrefix(l.Bytes, []byte(tombstonePrefix)) }

// HasTombstones reports whether any of the lines is one.
func (c Content) HasTombstones() bool {
	for line := range c.Lines() {
		if line.IsTombstone() {
			return true
		}
	}
	return false
}

// Parse reads the line strictly. Its errors are those of record.Parse.
func (l Line) Parse() (Entry, error) {
	entry := Entry{Line: l}
	if l.IsTombstone() {
		text := bytes.TrimSuffix(l.Bytes, []byte("\r"))
		err := json.Unmarshal(bytes.TrimSuffix(text[len(tombstonePrefix):], []byte("}")), &entry.Claims)
		if again := entry.Claims.AppendLine(nil); err != nil || !bytes.Equal(again[:len(again)-1], text) {
			return Entry{Line: l}, fmt.Errorf("%w: not a canonical tombstone", record.ErrMalformed)
		}
		return entry, nil
	}
	r, signed, err := record.Parse(l.Bytes)
	if r != nil {
		entry = l.With(r, signed)
	}
	return entry, err
}

// With returns the entry of a line whose record has been read.
func (l Line) With(r *record.Record, signed record.Hash) Entry {
	return Entry{Line: l, Record: r, Signed: signed, Claims: Tombstone{
		ChainID: r.Integrity.ChainID, EventID: r.AuditEvent.EventID, Sequence: r.AuditEvent.Sequence,
		PreviousEventHash: r.Integrity.PreviousEventHash, RecordHash: r.Integrity.RecordHash,
	}}
}

// hash returns the hash that the line claims, if possible without parsing it.
func (l Line) hash() (record.Hash, error) {
	const marker = `"record_hash":"`
	if at := bytes.LastIndex(l.Bytes, []byte(marker)); at >= 0 {
		value, _, _ := bytes.Cut(l.Bytes[at+len(marker):], []byte(`"`))
		if hash, err := record.ParseHash(string(value)); err == nil {
			return hash, nil
		}
	}
	entry, err := l.Parse()
	if err != nil {
		return record.Hash{}, l.Damaged(err)
	}
	return record.ParseHash(entry.Claims.RecordHash)
}

// Damaged returns an ErrDamaged that names the place of the line.
func (l Line) Damaged(cause error) error {
	return fmt.Errorf("%w: chain %s, sequence %d: %w", ErrDamaged, l.Chain, l.Sequence, cause)
}

// SignedBy reports whether a record's signature is that key's, over the given hash.
func SignedBy(r *record.Record, hash record.Hash, public ed25519.PublicKey) bool {
	signature, err := base64.StdEncoding.DecodeString(r.Integrity.Signature.Value)
	return err == nil && len(public) == ed25519.PublicKeySize && ed25519.Verify(public, hash[:], signature)
}

// MaxRecordBytes is the size of the largest record.
const MaxRecordBytes = 32 << 20

// Follow parses a line, checks that it continues the chain, and moves past it.
// It checks no signature.
func (l Line) Follow(at *Position) (Entry, error) {
	entry, err := l.Parse()
	if err != nil {
		return entry, l.Damaged(err)
	}
	return entry, entry.Advance(at)
}

// Advance is Follow for a line that is parsed.
func (e *Entry) Advance(at *Position) error {
	c := &e.Claims
	hash, err := record.ParseHash(c.RecordHash)
	if err != nil || e.Record != nil && hash != e.Signed {
		return e.Damaged(fmt.Errorf("the record does not have the hash %.80q", c.RecordHash))
	}
	if c.ChainID != e.Chain || c.Sequence != e.Sequence || c.Sequence != at.Size || c.PreviousEventHash != at.Link() {
		return e.Damaged(fmt.Errorf("the record does not follow the %d before it", at.Size))
	}
	at.Add(hash)
	return nil
}
