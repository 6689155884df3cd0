package verify

import (
	"bytes"
	"crypto/ed25519"
	"encoding/base64"
	"errors"
	"fmt"
	"strings"

	"github.com/spanseal/spanseal/internal/ledger"
	"github.com/spanseal/spanseal/keys"
	"github.com/spanseal/spanseal/record"
)

// Record verifies one record, in any JSON layout. Under a revoked key it fails,
// as only its ledger or a bundle can show that a pin covers it.
func Record(text []byte, registry *keys.Registry) *Report {
	report := newReport("record", registry)
	report.NotCovered = append(report.NotCovered, "that this record is in a ledger, or that no later one amends it")
	report.Records = 1
	r, signed, err := record.ParseWithLibraries(bytes.TrimPrefix(text, []byte("\ufeff")))
	if failure := checkRecord(r, signed, err, withoutPins(registry)); failure != nil {
		report.failRecord(*failure)
	}
	return report
}

// checkRecord takes what record.Parse returned through the steps of one record,
// and returns the first failure.
func checkRecord(r *record.Record, signed record.Hash, parseErr error, registry *keys.Registry) *Failure {
	return checkRecordWith(r, signed, parseErr, registry, ledger.SignedBy)
}

// signatureCheck is ledger.SignedBy, or what stands in for it.
type signatureCheck func(*record.Record, record.Hash, ed25519.PublicKey) bool

func checkRecordWith(r *record.Record, signed record.Hash, parseErr error, registry *keys.Registry, signedBy signatureCheck) *Failure {
	failure := parseFailure(parseErr)
	if failure == nil {
		failure = seal(r, signed, registry, signedBy)
	}
	if failure != nil && r != nil {
		failure.ChainID, failure.Sequence, failure.EventID = r.Integrity.ChainID, new(r.AuditEvent.Sequence), r.AuditEvent.EventID
		failure.Action = actionOf(r)
	}
	return failure
}

// actionOf names a record's action as people know it.
func actionOf(r *record.Record) string {
	asked := &r.AuditEvent.RequestedAction
	name := asked.Action
	if calls := r.AuditEvent.ToolCalls; name == "" && len(calls) > 0 {
		name = calls[0].Tool
	}
	return strings.TrimSpace(fmt.Sprintf("%.100s %.100s", name, asked.Resource.ID))
}

func parseFailure(err error) *Failure {
	code := CodeMalformedRecord
	switch {
	case err == nil:
		return nil
	case errors.Is(err, record.ErrUnsupportedVersion):
		code = CodeUnsupportedVersion
	case errors.Is(err, record.ErrSchemaInvalid):
		code = CodeSchemaInvalid
	}
	return &Failure{Code: code, Step: StepSchema, Detail: fmt.Sprintf("%.300s", err)}
}

// Seal checks the hash of what record.Parse returned, and its signature unless
// the registry is nil. It is no verdict: it takes the record's word for its place,
// and so for being among those that the registry pins for a revoked key.
func Seal(r *record.Record, signed record.Hash, registry *keys.Registry) *Failure {
	return seal(r, signed, registry, ledger.SignedBy)
}

func seal(r *record.Record, signed record.Hash, registry *keys.Registry, signedBy signatureCheck) *Failure {
	if hash := signed.String(); hash != r.Integrity.RecordHash {
		return &Failure{Code: CodeRecordHashMismatch, Step: StepHash, Detail: "changed after signing: the content now has the hash " + hash}
	} else if registry == nil {
		return nil
	}
	key, failure := recordKey(r, registry)
	if failure != nil {
		return failure
	}
	if !signedBy(r, signed, key.PublicKey) {
		return &Failure{Code: CodeSignatureInvalid, Step: StepSignature, Detail: "not signed by the registry's key " + key.ID}
	}
	if r.Integrity.Signature.PublicKey != base64.StdEncoding.EncodeToString(key.PublicKey) {
		return &Failure{Code: CodeSignatureInvalid, Step: StepSignature, Detail: "the record shows another public key than the one that signed it"}
	}
	return nil
}
