package writer

import (
	"bytes"
	"context"
	"crypto/ed25519"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"time"

	"github.com/spanseal/spanseal/internal/ledger"
	"github.com/spanseal/spanseal/internal/signer"
	"github.com/spanseal/spanseal/keys"
	"github.com/spanseal/spanseal/record"
)

// Batch seals consecutive records of one chain: Reset, Add each event, Sign.
// It keeps its buffers from one use to the next.
type Batch struct {
	// Lines holds the canonical records, each with a newline. Their
	// signatures are blank until Sign.
	Lines []byte
	// Hashes holds each record's hash.
	Hashes []record.Hash

	key        keys.Key
	next       int64
	recordedAt string
	record     record.Record
	blanks     []int // where each signature goes in Lines
	// Each signed form of a batch ends with these two. The signature goes between them.
	signature, rest []byte
}

// Reset starts a batch that continues a chain from the given position.
func (b *Batch) Reset(chain string, from *ledger.Position, key keys.Key, now time.Time) {
	b.Lines, b.Hashes, b.blanks = b.Lines[:0], b.Hashes[:0], b.blanks[:0]
	b.key, b.next, b.recordedAt = key, from.Size, record.Time(now.Truncate(time.Millisecond))
	b.record = record.Record{SchemaVersion: record.SchemaVersion}
	b.record.Integrity = record.Integrity{
		Canonicalization:  "RFC8785",
		HashAlgorithm:     "sha256",
		ChainID:           chain,
		PreviousEventHash: from.Link(),
		Signature: record.Signature{
			Algorithm: keys.Algorithm,
			KeyID:     key.ID,
			PublicKey: base64.StdEncoding.EncodeToString(key.PublicKey),
		},
		Verification: record.Verification{Status: record.VerificationStatusNotPerformed, VerifierVersion: record.SchemaVersion},
	}
	// Within a JSON string a quote is escaped, so the last match is the member of "integrity".
	text := b.record.AppendJSON(nil)
	end := bytes.LastIndex(text, []byte(`},"verification":{"`))
	b.signature, b.rest = text[bytes.LastIndex(text, []byte(`"signature":{"`)):end], text[end:]
}

// Add appends an event's record. It returns the event, or the minimal one that
// took its place because it is too large or does not satisfy the schema.
func (b *Batch) Add(event *record.Event) (*record.Event, error) {
	e, start := &b.record.AuditEvent, len(b.Lines)
	*e = *event
	e.Sequence, e.RecordedAt = b.next, b.recordedAt
	b.Lines = b.record.AppendJSON(b.Lines)
	if !e.Valid() || len(b.Lines)-start > ledger.MaxRecordBytes {
		minimal := record.Minimal(e)
		if !minimal.Valid() {
			b.Lines = b.Lines[:start]
			return nil, fmt.Errorf("no valid record can have the event id %.40q and the time %s", e.EventID, e.RecordedAt)
		}
		event, *e = &minimal, minimal
		b.Lines = b.record.AppendJSON(b.Lines[:start])
	}
	hash := record.Hash(sha256.Sum256(b.Lines[start:]))
	link := hash.String()
	b.splice(link)
	b.Hashes = append(b.Hashes, hash)
	b.record.Integrity.PreviousEventHash = link
	b.next++
	return event, nil
}

var blankSignature = make([]byte, base64.StdEncoding.EncodedLen(ed25519.SignatureSize))

// splice turns the signed form at the end of Lines into the whole record, which
// is cheaper than encoding again.
func (b *Batch) splice(hash string) {
	line := b.Lines[:len(b.Lines)-len(b.signature)-len(b.rest)]
	line = append(append(line, `"record_hash":"`...), hash...)
	line = append(append(append(line, `",`...), b.signature...), `,"value":"`...)
	b.blanks = append(b.blanks, len(line))
	line = append(append(line, blankSignature...), '"')
	b.Lines = append(append(line, b.rest...), '\n')
}

// Sign fills in the signatures.
func (b *Batch) Sign(ctx context.Context, s signer.Signer) error {
	messages := make([][]byte, len(b.Hashes))
	for i := range b.Hashes {
		messages[i] = b.Hashes[i][:]
	}
	signatures, err := signer.Sign(ctx, s, b.key, messages)
	for i, signature := range signatures {
		base64.StdEncoding.Encode(b.Lines[b.blanks[i]:], signature)
	}
	return err
}
