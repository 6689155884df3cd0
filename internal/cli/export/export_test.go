package export_test

import (
	"archive/zip"
	"bytes"
	"context"
	"flag"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/spanseal/spanseal/internal/bundle"
	"github.com/spanseal/spanseal/internal/cli/export"
	"github.com/spanseal/spanseal/internal/ledger"
	"github.com/spanseal/spanseal/internal/query"
	"github.com/spanseal/spanseal/internal/signer"
	"github.com/spanseal/spanseal/internal/testutil/ledgertest"
	"github.com/spanseal/spanseal/internal/testutil/querytest"
	"github.com/spanseal/spanseal/keys"
	"github.com/spanseal/spanseal/record"
	"github.com/spanseal/spanseal/record/recordtest"
	"github.com/spanseal/spanseal/verify"
)

var update = flag.Bool("update", false, "write the sample bundle anew")

const (
	sample  = "../../../testdata/bundle"
	invoice = "Invoice 7: 940.00 EUR\n"
)

// fixture is a ledger in which action 7 has an amendment, an approval and two artifacts.
type fixture struct {
	*ledgertest.Site
	chosen, others []record.Event
	settings       export.Settings
}

func newFixture(tb testing.TB) *fixture {
	tb.Helper()
	o := &fixture{Site: ledgertest.New(tb, tb.TempDir())}
	o.Settings.Classes, o.Settings.SegmentBytes = []string{"long"}, 20_000
	latest := querytest.Amends(querytest.Violation(7), querytest.Pending(7))
	latest.Scope.RetentionClass = "long"
	latest.Evidence.Artifacts = []record.Artifact{
		{Ref: "dms://invoices/7.txt", Digest: querytest.Digest(invoice)}, {Ref: "../../order.txt", Digest: querytest.Digest("order")},
	}
	o.chosen, o.others = []record.Event{querytest.Pending(7), querytest.Decided(7), latest}, ledgertest.Events(100, 20)
	o.others[15].RequestedAction.Resource = latest.RequestedAction.Resource
	o.Write(tb, slices.Concat(o.others[:9], o.chosen, o.others[9:])...)

	folder := tb.TempDir()
	for name, text := range map[string]string{"7.TXT": invoice, "order.txt": "changed", "unrelated.txt": "private"} {
		require.NoError(tb, os.WriteFile(filepath.Join(folder, name), []byte(text), 0o600))
	}
	o.settings = export.Settings{
		Reader: querytest.Open(tb, o.Ledger), Filter: ledger.Filter{IDs: []string{latest.Evidence.ManifestRef}},
		Artifacts: []string{folder}, Signer: o.Settings.Signer, Now: o.Now, Scratch: tb.TempDir(),
	}
	return o
}

func (o *fixture) export(tb testing.TB) ([]byte, *bundle.Manifest) {
	tb.Helper()
	var out bytes.Buffer
	manifest, err := export.Write(tb.Context(), &out, o.settings)
	require.NoError(tb, err)
	return out.Bytes(), manifest
}

func check(tb testing.TB, archive []byte, settings verify.Settings) *verify.Report {
	tb.Helper()
	report, err := verify.Bundle(tb.Context(), bytes.NewReader(archive), int64(len(archive)), settings)
	require.NoError(tb, err)
	return report
}

// files is an unpacked bundle.
type files map[string]string

func unpack(tb testing.TB, archive []byte) files {
	tb.Helper()
	r, err := zip.NewReader(bytes.NewReader(archive), int64(len(archive)))
	require.NoError(tb, err)
	all := files{}
	for _, f := range r.File {
		if f.Mode().IsDir() {
			continue
		}
		content, err := f.Open()
		require.NoError(tb, err)
		text, err := io.ReadAll(content)
		require.NoError(tb, err)
		all[f.Name] = string(text)
	}
	return all
}

func TestBundleHoldsTheChosenRecordsAndNoOthers(t *testing.T) {
	o := newFixture(t)
	archive, manifest := o.export(t)
	report := check(t, archive, verify.Settings{Registry: o.Registry})
	assert.Equal(t, verify.StatusValid, report.Status, report.Failures)
	assert.Equal(t, verify.StatusValid, check(t, archive, verify.Settings{Registry: o.Registry, Anchors: o.Anchors}).Status)
	assert.Equal(t, verify.StatusNotPerformed, check(t, archive, verify.Settings{Registry: o.Registry, Anchors: t.TempDir()}).Status)
	assert.EqualValues(t, 3, report.Records)
	assert.Equal(t, map[string][]string{"id": o.settings.Filter.IDs}, manifest.Query)
	assert.Contains(t, manifest.Redacted, bundle.Redaction{Path: "policy.inputs_digest", Method: record.RedactionMethodFingerprint, Records: 3})
	require.Len(t, manifest.Omitted, 1)
	assert.Equal(t, "a file of this name was supplied, and has another digest", manifest.Omitted[0].Reason)

	all := unpack(t, archive)
	require.Len(t, manifest.Artifacts(), 1)
	assert.Equal(t, invoice, all[manifest.Artifacts()[0]])
	for _, e := range o.chosen {
		assert.Contains(t, all[bundle.AccountFile], e.EventID)
	}
	for name, text := range all {
		for _, e := range o.others {
			for id := range ledger.IDs(&e) {
				assert.NotContains(t, text, id, name)
			}
		}
	}
	left, err := os.ReadDir(o.settings.Scratch)
	require.NoError(t, err)
	assert.Empty(t, left)

	if *update {
		registry, err := o.Registry.Marshal()
		require.NoError(t, err)
		require.NoError(t, os.MkdirAll(sample, 0o755))
		require.NoError(t, os.WriteFile(filepath.Join(sample, "bundle.zip"), archive, 0o644))
		require.NoError(t, os.WriteFile(filepath.Join(sample, keys.RegistryFile), registry, 0o644))
	}
}

func readSample(tb testing.TB) ([]byte, verify.Settings) {
	tb.Helper()
	archive, err := os.ReadFile(filepath.Join(sample, "bundle.zip"))
	require.NoError(tb, err)
	registry, err := keys.LoadRegistry(filepath.Join(sample, keys.RegistryFile))
	require.NoError(tb, err)
	return archive, verify.Settings{Registry: registry}
}

func TestSampleOfVersion1Verifies(t *testing.T) {
	archive, settings := readSample(t)
	assert.Equal(t, verify.StatusValid, check(t, archive, settings).Status)
}

// shortSigner signs no more than a key service might.
type shortSigner struct{ signer.Signer }

func (s shortSigner) Sign(ctx context.Context, key keys.Key, messages [][]byte) ([][]byte, error) {
	if len(messages[0]) > 512 {
		return nil, signer.TooLongError{Limit: 512}
	}
	return s.Signer.Sign(ctx, key, messages)
}

func TestALongManifestIsSignedByItsDigest(t *testing.T) {
	o := newFixture(t)
	o.settings.Signer = shortSigner{o.settings.Signer}
	archive, manifest := o.export(t)
	assert.Equal(t, bundle.VersionDigest, manifest.Version)
	assert.Equal(t, verify.StatusValid, check(t, archive, verify.Settings{Registry: o.Registry}).Status)
}

func TestSampleOfVersion2Verifies(t *testing.T) {
	archive, err := os.ReadFile(sample + "/2/bundle.zip")
	require.NoError(t, err)
	registry, err := keys.LoadRegistry(sample + "/2/registry.json")
	require.NoError(t, err)
	assert.Equal(t, verify.StatusValid, check(t, archive, verify.Settings{Registry: registry}).Status)
}

func TestPartOfABundleIsABundle(t *testing.T) {
	o := newFixture(t)
	chosen := o.settings.Filter
	o.settings.Filter = ledger.Filter{}
	whole, manifest := o.export(t)
	assert.EqualValues(t, 23, manifest.Records)

	var err error
	o.settings.From, err = bundle.Open(bytes.NewReader(whole), int64(len(whole)))
	require.NoError(t, err)
	o.settings.Reader, err = query.Open(t.Context(), o.settings.From.Ledger())
	require.NoError(t, err)
	o.settings.Filter, o.settings.Artifacts = chosen, nil
	part, manifest := o.export(t)
	assert.EqualValues(t, 3, manifest.Records)
	assert.Len(t, manifest.Artifacts(), 1)
	assert.Equal(t, verify.StatusValid, check(t, part, verify.Settings{Registry: o.Registry}).Status)
}

func TestRecordsAfterTheLastCheckpoint(t *testing.T) {
	o := newFixture(t)
	// Its parent is in no chain, as after a prune.
	fresh := querytest.Amends(recordtest.Approved(8), querytest.Pending(8))
	require.NoError(t, o.Start(t).Append(t.Context(), []record.Event{fresh}, time.Time{}))
	o.settings.Reader, o.settings.Filter.IDs = querytest.Open(t, o.Ledger), []string{fresh.EventID}
	archive, manifest := o.export(t)
	assert.Equal(t, querytest.Pending(8).EventID, manifest.Omitted[0].Ref)
	report := check(t, archive, verify.Settings{Registry: o.Registry})
	assert.Equal(t, verify.StatusValid, report.Status, report.Failures)
	assert.Contains(t, strings.Join(report.Notes, "\n"), "signed by a command")
}

func TestRefusals(t *testing.T) {
	o := newFixture(t)
	refusal := func(change func(*export.Settings)) error {
		settings := o.settings
		change(&settings)
		_, err := export.Write(t.Context(), io.Discard, settings)
		return err
	}
	assert.ErrorIs(t, refusal(func(s *export.Settings) { s.Filter.IDs = []string{"absent"} }), export.ErrNoRecords)
	assert.ErrorContains(t, refusal(func(s *export.Settings) { s.Artifacts = []string{filepath.Join(s.Artifacts[0], "order.txt")} }), "no chosen record names")

	segments, err := filepath.Glob(filepath.Join(o.Ledger, "long-*", "*.jsonl"))
	require.NoError(t, err)
	text, err := os.ReadFile(segments[0])
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(segments[0], bytes.Replace(text, []byte("940.00"), []byte("140.00"), 1), 0o600))
	assert.ErrorIs(t, refusal(func(*export.Settings) {}), ledger.ErrDamaged)
}

func TestAccountMarksRecordsThatTheRegistryDoesNotVouchFor(t *testing.T) {
	o := newFixture(t)
	for want, registry := range map[string]*keys.Registry{"violation": o.Registry, "untrusted": ledgertest.New(t, t.TempDir()).Registry} {
		o.settings.Registry = registry
		archive, _ := o.export(t)
		assert.Contains(t, unpack(t, archive)[bundle.AccountFile], `data-outcome="`+want+`"`)
	}
}
