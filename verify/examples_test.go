package verify_test

import (
	"bytes"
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

	"github.com/spanseal/spanseal/internal/seal"
	"github.com/spanseal/spanseal/keys"
	"github.com/spanseal/spanseal/record"
	"github.com/spanseal/spanseal/record/recordtest"
	"github.com/spanseal/spanseal/verify"
)

var update = flag.Bool("update", false, "write the example records again")

const examples = "../testdata/records"

// exampleKey is public knowledge. It signs only the samples in testdata.
func exampleKey() (seal.Signer, *keys.Registry) {
	seed := sha256.Sum256([]byte("spanseal example key"))
	private := ed25519.NewKeyFromSeed(seed[:])
	return seal.NewSigner(private), &keys.Registry{Keys: []keys.Key{keys.NewKey(ed25519.PublicKey(private[32:]))}}
}

var signedAt = recordtest.Start.Add(time.Minute)

// sealed returns the records of a chain of the events, under the example key.
func sealed(t *testing.T, events ...record.Event) [][]byte {
	t.Helper()
	signer, registry := exampleKey()
	var batch seal.Batch
	batch.Reset("default-0123456789ab", &seal.Position{}, registry.Keys[0], signedAt)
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

func TestExamples(t *testing.T) {
	_, registry := exampleKey()
	listing, err := registry.Marshal()
	require.NoError(t, err)
	records := sealed(t, recordtest.Approved(1), recordtest.Denied(2))
	for name, example := range map[string]struct {
		text jsontext.Value
		want []verify.Code
	}{
		"registry.json": {text: listing},
		"approved.json": {text: records[0]},
		"denied.json":   {text: records[1]},
		"tampered.json": {replace(t, records[0], `"940.00"`, `"94.00"`), []verify.Code{verify.CodeRecordHashMismatch}},
	} {
		t.Run(name, func(t *testing.T) {
			text, file := example.text.Clone(), filepath.Join(examples, name)
			require.NoError(t, text.Indent(jsontext.WithIndent("  ")))
			text = append(text, '\n')
			if *update {
				require.NoError(t, os.WriteFile(file, text, 0o600))
			}
			committed, err := os.ReadFile(file)
			require.NoError(t, err)
			require.Equal(t, string(text), string(committed), "if the change is meant: go test ./verify -run TestExamples -update")
			if name != "registry.json" {
				assert.Equal(t, example.want, codes(verify.Record(committed, registry)))
			}
		})
	}
}
