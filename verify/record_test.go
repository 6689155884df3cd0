package verify_test

import (
	"crypto/ed25519"
	"encoding/base64"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/spanseal/spanseal/keys"
	"github.com/spanseal/spanseal/record"
	"github.com/spanseal/spanseal/record/recordtest"
	"github.com/spanseal/spanseal/verify"
)

func TestChangedRecord(t *testing.T) {
	_, registry := exampleKey()
	text := sealed(t, recordtest.Approved(1))[0]
	for name, test := range map[string]struct {
		old, with string
		want      verify.Code
	}{
		"a value":            {`"approved"`, `"approved","reason_code":"x"`, verify.CodeRecordHashMismatch},
		"its own verdict":    {`"not_performed"`, `"valid"`, verify.CodeRecordHashMismatch},
		"an empty object":    {`"approval":{`, `"approval":{"appeal":{},`, verify.CodeRecordHashMismatch},
		"an added key":       {`"approval":{`, `"approval":{"note":"x",`, verify.CodeSchemaInvalid},
		"a null":             {`"approval":{`, `"approval":{"reason_code":null,`, verify.CodeSchemaInvalid},
		"a case-variant key": {`"approval":{`, `"approval":{"Decision":"rejected",`, verify.CodeSchemaInvalid},
		"a duplicate key":    {`"approval":{`, `"approval":{"decision":"rejected",`, verify.CodeMalformedRecord},
		"broken UTF-8":       {`usr_1042`, "usr_\xff", verify.CodeMalformedRecord},
		"half a surrogate":   {`usr_1042`, `usr_\ud800`, verify.CodeMalformedRecord},
		"a second value":     {`"schema_version":"spanseal/1.1.0"}`, `"schema_version":"spanseal/1.1.0"}{}`, verify.CodeMalformedRecord},
		"a later version":    {`"schema_version":"spanseal/1.1.0"`, `"schema_version":"spanseal/1.2.0"`, verify.CodeUnsupportedVersion},
	} {
		t.Run(name, func(t *testing.T) {
			report := verify.Record(replace(t, text, test.old, test.with), registry)
			assert.Equal(t, verify.StatusFailed, report.Status)
			assert.Equal(t, []verify.Code{test.want}, codes(report))
			assert.Equal(t, verify.StatusNotPerformed, report.Steps[3].Status, "the signature was not reached")
		})
	}
}

func TestTheKeyInARecordIsNotTrusted(t *testing.T) {
	_, registry := exampleKey()
	public, private, err := ed25519.GenerateKey(nil)
	require.NoError(t, err)
	for id, want := range map[string]verify.Code{registry.Keys[0].ID: verify.CodeSignatureInvalid, "other": verify.CodeKeyUnknown} {
		r, _, err := record.Parse(sealed(t, recordtest.Denied(1))[0])
		require.NoError(t, err)
		r.Integrity.Signature.KeyID, r.Integrity.Signature.PublicKey = id, base64.StdEncoding.EncodeToString(public)
		_, hash, err := record.Parse(r.AppendJSON(nil))
		require.NoError(t, err)
		r.Integrity.RecordHash, r.Integrity.Signature.Value = hash.String(), base64.StdEncoding.EncodeToString(ed25519.Sign(private, hash[:]))
		assert.Equal(t, []verify.Code{want}, codes(verify.Record(r.AppendJSON(nil), registry)))
	}
}

func TestKeyValidity(t *testing.T) {
	early, late := sealed(t, recordtest.Denied(0))[0], sealed(t, recordtest.Denied(7200))[0]
	before, after := signedAt.Add(-time.Second), signedAt.Add(time.Second)
	for name, test := range map[string]struct {
		text  []byte
		limit keys.Key
		want  []verify.Code
	}{
		"within":                      {early, keys.Key{NotBefore: recordtest.Start, NotAfter: after}, nil},
		"expired at signing":          {early, keys.Key{NotAfter: before}, []verify.Code{verify.CodeKeyNotValid}},
		"not yet valid at occurrence": {early, keys.Key{NotBefore: before}, []verify.Code{verify.CodeKeyNotValid}},
		"occurred by a fast clock":    {late, keys.Key{NotAfter: after}, nil},
		"revoked":                     {early, keys.Key{RevokedAt: before}, []verify.Code{verify.CodeKeyRevoked}},
	} {
		t.Run(name, func(t *testing.T) {
			_, registry := exampleKey()
			key := &registry.Keys[0]
			key.NotBefore, key.NotAfter, key.RevokedAt = test.limit.NotBefore, test.limit.NotAfter, test.limit.RevokedAt
			assert.Equal(t, test.want, codes(verify.Record(test.text, registry)))
		})
	}
}
