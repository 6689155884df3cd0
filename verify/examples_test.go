package verify_test

import (
	"bytes"
	"context"
	"crypto/ed25519"
	"crypto/sha256"
	"flag"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/spanseal/spanseal/internal/ledger"
	"github.com/spanseal/spanseal/internal/ledger/writer"
	"github.com/spanseal/spanseal/internal/signer"
	"github.com/spanseal/spanseal/keys"
	"github.com/spanseal/spanseal/record"
	"github.com/spanseal/spanseal/record/recordtest"
	"github.com/spanseal/spanseal/verify"
)

var update = flag.Bool("update", false, "write the samples of formats that have not been released")

const examples = "../testdata/records"

// exampleKey is public knowledge. It signs only the samples in testdata.
func exampleKey() (signer.Signer, *keys.Registry) {
	seed := sha256.Sum256([]byte("spanseal example key"))
	private := ed25519.NewKeyFromSeed(seed[:])
	registry := &keys.Registry{Keys: []keys.Key{keys.NewKey(keys.PublicOf(private))}}
	return memorySigner{private, registry}, registry
}

type memorySigner struct {
	private  ed25519.PrivateKey
	registry *keys.Registry
}

func (s memorySigner) Key(context.Context) (keys.Key, error) { return s.registry.Keys[0], nil }
func (s memorySigner) Registry() (*keys.Registry, error)     { return s.registry, nil }

func (s memorySigner) Sign(_ context.Context, _ keys.Key, messages [][]byte) (signatures [][]byte, _ error) {
	for _, message := range messages {
		signatures = append(signatures, ed25519.Sign(s.private, message))
	}
	return signatures, nil
}

var signedAt = recordtest.Start.Add(time.Minute)

// sealed returns the records of a chain of the events, under the example key.
func sealed(t *testing.T, events ...record.Event) [][]byte {
	t.Helper()
	signer, registry := exampleKey()
	var batch writer.Batch
	batch.Reset("default-0123456789ab", &ledger.Position{}, registry.Keys[0], signedAt)
	for i := range events {
		_, err := batch.Add(&events[i])
		require.NoError(t, err)
	}
	require.NoError(t, batch.Sign(t.Context(), signer))
	return bytes.Split(bytes.TrimSpace(batch.Lines), []byte("\n"))
}

// codes returns the distinct codes of a report's failures.
func codes(report *verify.Report) (all []verify.Code) {
	for _, failure := range report.Failures {
		if !slices.Contains(all, failure.Code) {
			all = append(all, failure.Code)
		}
	}
	return all
}

func replace(t *testing.T, data []byte, old, with string) []byte {
	t.Helper()
	require.Contains(t, string(data), old)
	return bytes.Replace(data, []byte(old), []byte(with), 1)
}

func TestReleasedExamples(t *testing.T) {
	_, registry := exampleKey()
	listing, err := registry.Marshal()
	require.NoError(t, err)
	committed, err := os.ReadFile(filepath.Join(examples, "registry.json"))
	require.NoError(t, err)
	require.JSONEq(t, string(listing), string(committed))

	for name, want := range map[string][]verify.Code{"approved.json": nil, "denied.json": nil, "tampered.json": {verify.CodeRecordHashMismatch}} {
		t.Run(name, func(t *testing.T) {
			text, err := os.ReadFile(filepath.Join(examples, name))
			require.NoError(t, err)
			assert.Equal(t, want, codes(verify.Record(text, registry)))

			r, _, err := record.Parse(text)
			require.NoError(t, err)
			assert.Equal(t, "spanseal/1.0.0", r.SchemaVersion)
			canonical := jsontext.Value(text)
			require.NoError(t, canonical.Canonicalize())
			assert.Equal(t, string(canonical), string(r.AppendJSON(nil)))
		})
	}
}

// The example has every field that its version added.
func TestExampleOfThisVersion(t *testing.T) {
	e := recordtest.Approved(1)
	e.Policy.Attestation, e.Policy.ArgumentsDigest = record.AttestationVerifiedSender, e.Approval.ArgumentsDigest
	e.Approval.Attestation, e.Approval.MaxCalls = record.AttestationSelfReported, new(int64(3))
	e.Lineage.Steps[1].Sender, e.Defaulted = "policy-engine", []string{"scope.retention_class"}
	e.Findings = []record.Finding{{Code: record.FindingCodeUnknownAttribute, Path: "agent_audit.requested_action.amount.curency"}}
	text, file := jsontext.Value(sealed(t, e)[0]), filepath.Join(examples, "approved-1.1.0.json")
	require.NoError(t, text.Indent(jsontext.WithIndent("  ")))
	text = append(text, '\n')
	if *update {
		require.NoError(t, os.WriteFile(file, text, 0o600))
	}
	committed, err := os.ReadFile(file)
	require.NoError(t, err)
	require.Equal(t, string(text), string(committed), "if the change is meant: go test ./verify -run TestExampleOfThisVersion -update")
	_, registry := exampleKey()
	assert.Empty(t, codes(verify.Record(committed, registry)))
}
