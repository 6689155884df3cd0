package export_test

import (
	"archive/zip"
	"bytes"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/spanseal/spanseal/internal/bundle"
	"github.com/spanseal/spanseal/internal/ledger"
	"github.com/spanseal/spanseal/internal/query"
	"github.com/spanseal/spanseal/internal/signer"
	"github.com/spanseal/spanseal/internal/testutil/ledgertest"
	"github.com/spanseal/spanseal/verify"
)

// pack writes an archive as any zip program might, with further entries.
func (f files) pack(tb testing.TB, more ...zip.FileHeader) []byte {
	tb.Helper()
	var out bytes.Buffer
	z := zip.NewWriter(&out)
	for _, name := range slices.Sorted(maps.Keys(f)) {
		more = append(more, zip.FileHeader{Name: name})
	}
	for _, header := range more {
		if len(f[header.Name]) > 1<<20 {
			header.Method = zip.Deflate
		}
		w, err := z.CreateHeader(&header)
		require.NoError(tb, err)
		_, err = w.Write([]byte(f[header.Name]))
		require.NoError(tb, err)
	}
	require.NoError(tb, z.Close())
	return out.Bytes()
}

// named returns the first file that begins with prefix.
func (f files) named(prefix string) string {
	names := slices.Sorted(maps.Keys(f))
	return names[slices.IndexFunc(names, func(name string) bool { return strings.HasPrefix(name, prefix) })]
}

func firstCode(tb testing.TB, archive []byte, settings verify.Settings) string {
	tb.Helper()
	report := check(tb, archive, settings)
	require.Equal(tb, verify.StatusFailed, report.Status)
	return string(report.Failures[0].Code)
}

func TestEachKindOfFileChangedRemovedAndAdded(t *testing.T) {
	archive, settings := readSample(t)
	original := unpack(t, archive)
	require.Equal(t, verify.StatusValid, check(t, original.pack(t, zip.FileHeader{Name: "records/"}), settings).Status)

	const part = "/other-1/00000000000000000000.jsonl"
	for _, tc := range []struct{ file, changed, removed, extra, added string }{
		{"records/", "records_mismatch", "records_missing", "records" + part, "records_unlisted"},
		{"proofs/", "proofs_mismatch", "proofs_missing", "proofs" + part, "proofs_unlisted"},
		{"checkpoints/", "checkpoint_mismatch", "checkpoint_missing", "checkpoints/other-1.note", "checkpoint_unlisted"},
		{"artifacts/", "artifact_mismatch", "artifact_missing", "artifacts/" + strings.Repeat("0", 64), "artifact_unlisted"},
		{"schema.json", "schema_mismatch", "schema_missing", "Schema.json", "unexpected_file"},
		{"account.html", "account_mismatch", "account_missing", "account2.html", "unexpected_file"},
		{"manifest.json", "manifest_signature_invalid", "manifest_missing", "records/manifest.json", "unexpected_file"},
		{"manifest.sig", "manifest_signature_invalid", "manifest_unsigned", "manifest.sig.1", "unexpected_file"},
	} {
		t.Run(tc.file, func(t *testing.T) {
			name := original.named(tc.file)
			with := func(edit func(files)) string {
				f := maps.Clone(original)
				edit(f)
				return firstCode(t, f.pack(t), settings)
			}
			assert.Equal(t, tc.changed, with(func(f files) { f[name] = lastByteChanged(f[name]) }))
			assert.Equal(t, tc.changed, with(func(f files) { f[name] += "\n" }))
			assert.Equal(t, tc.removed, with(func(f files) { delete(f, name) }))
			assert.Equal(t, tc.added, with(func(f files) { f[tc.extra] = f[name] }))
			assert.Equal(t, "malformed_bundle", firstCode(t, original.pack(t, zip.FileHeader{Name: name}), settings), "twice")
		})
	}
	assert.NotEqual(t, verify.StatusValid, check(t, original.pack(t, zip.FileHeader{Name: bundle.TimestampFile}), settings).Status)
	assert.Equal(t, "key_unknown", firstCode(t, archive, verify.Settings{Registry: ledgertest.New(t, t.TempDir()).Registry}))
}

// Whoever holds the signing key can list any file, and still cannot make these hold.
func TestResealedBundles(t *testing.T) {
	o := newFixture(t)
	archive, manifest := o.export(t)
	original := unpack(t, archive)
	records, proofs, note := original.named("records/default"), original.named("proofs/default"), original.named("checkpoints/default")
	rest := func(text string) string { return text[strings.IndexByte(text, '\n')+1:] }
	for name, tc := range map[string]struct {
		edit func(files, *bundle.Manifest)
		code string
	}{
		"record changed": {func(f files, _ *bundle.Manifest) { f[records] = strings.Replace(f[records], "940.00", "140.00", 1) }, "record_hash_mismatch"},
		"proofs shifted": {func(f files, _ *bundle.Manifest) { f[proofs] = rest(f[proofs]) }, "proof_invalid"},
		"proof cut short": {func(f files, _ *bundle.Manifest) {
			at := strings.Index(f[proofs], `["`) + 1
			f[proofs] = f[proofs][:at] + f[proofs][at+len(`"",`)+44:]
		}, "proof_invalid"},
		"proofs left out":     {func(f files, _ *bundle.Manifest) { delete(f, proofs) }, "proofs_missing"},
		"checkpoint changed":  {func(f files, _ *bundle.Manifest) { f[note] = strings.Replace(f[note], "\n22\n", "\n23\n", 1) }, "checkpoint_invalid"},
		"checkpoint left out": {func(f files, _ *bundle.Manifest) { delete(f, note) }, "checkpoint_missing"},
		"parent left out": {func(f files, m *bundle.Manifest) {
			f[records], f[proofs], m.Records = rest(f[records]), rest(f[proofs]), 2
		}, "parent_missing"},
		"wrong count":         {func(_ files, m *bundle.Manifest) { m.Records++ }, "records_mismatch"},
		"omission undeclared": {func(_ files, m *bundle.Manifest) { m.Omitted = nil }, "artifact_missing"},
		"foreign artifact":    {func(f files, _ *bundle.Manifest) { f["artifacts/"+strings.Repeat("0", 64)] = "other" }, "artifact_mismatch"},
		"no records":          {func(_ files, m *bundle.Manifest) { m.Records = 0 }, "manifest_invalid"},
	} {
		t.Run(name, func(t *testing.T) {
			f, m := maps.Clone(original), *manifest
			tc.edit(f, &m)
			var out bytes.Buffer
			w := bundle.NewWriter(&out, o.Now)
			for name, text := range f {
				if bundle.KindOf(name) != "" {
					_, err := w.Add(name, strings.NewReader(text))
					require.NoError(t, err)
				}
			}
			key, err := o.Settings.Signer.Key(t.Context())
			require.NoError(t, err)
			require.NoError(t, w.Seal(t.Context(), &m, key.ID, signer.Text(t.Context(), o.Settings.Signer, key)))
			assert.Equal(t, tc.code, firstCode(t, out.Bytes(), verify.Settings{Registry: o.Registry}))
		})
	}
}

func TestHostileArchives(t *testing.T) {
	archive, settings := readSample(t)
	f := unpack(t, archive)
	with := func(name, text string) []byte {
		changed := maps.Clone(f)
		changed[name] = text
		return changed.pack(t)
	}
	link := zip.FileHeader{Name: "link"}
	link.SetMode(fs.ModeSymlink)
	crowd := make([]zip.FileHeader, 2*bundle.MaxFiles)
	for i := range crowd {
		crowd[i].Name = fmt.Sprintf("%0200d", i)
	}
	plain := f.pack(t)
	hidden, _, _ := bytes.Cut(files{bundle.AccountFile: "other"}.pack(t), []byte("PK\x01\x02"))
	for name, tc := range map[string]struct {
		archive []byte
		code    string
	}{
		"path upwards":      {with("../account.html", ""), "malformed_bundle"},
		"absolute path":     {with("/tmp/x", ""), "malformed_bundle"},
		"Windows path":      {with(`..\x`, ""), "malformed_bundle"},
		"symbolic link":     {f.pack(t, link), "malformed_bundle"},
		"huge directory":    {f.pack(t, crowd...), "malformed_bundle"},
		"cut short":         {archive[:len(archive)/2], "malformed_bundle"},
		"hidden first file": {slices.Concat(hidden, plain), "malformed_bundle"},
		"two names":         {bytes.Replace(plain, []byte("account.html"), []byte("payload.html"), 1), "malformed_bundle"},
		"bomb for a file":   {with(f.named("records/"), strings.Repeat("\n", 2*bundle.MaxManifestBytes)), "records_mismatch"},
		"bomb for manifest": {with(bundle.ManifestFile, strings.Repeat(" ", 2*bundle.MaxManifestBytes)), "manifest_invalid"},
		"newer version":     {with(bundle.ManifestFile, `{"version":"spanseal-bundle/3"}`), "unsupported_bundle_version"},
	} {
		t.Run(name, func(t *testing.T) { assert.Equal(t, tc.code, firstCode(t, tc.archive, settings)) })
	}
}

// FuzzBundle holds that whatever verifies has exactly the sample's files, and
// that whatever opens can be searched. It changes both the archive's bytes and,
// to get past the checksums, a file within it.
func FuzzBundle(f *testing.F) {
	archive, settings := readSample(f)
	original := unpack(f, archive)
	names := slices.Sorted(maps.Keys(original))
	for i := range len(names) + 1 {
		f.Add(uint8(i), uint16(10), uint8(1), []byte("x"))
	}
	f.Add(uint8(len(names)), uint16(len(archive)-30), uint8(0), []byte{})
	f.Fuzz(func(t *testing.T, file uint8, at uint16, cut uint8, insert []byte) {
		splice := func(text []byte) []byte {
			from := int(at) % (len(text) + 1)
			return slices.Concat(text[:from], insert, text[min(len(text), from+int(cut)):])
		}
		changed := splice(archive)
		if int(file) < len(names) {
			all := maps.Clone(original)
			all[names[file]] = string(splice([]byte(all[names[file]])))
			changed = all.pack(t)
		}
		if check(t, changed, settings).Status == verify.StatusValid {
			require.Equal(t, original, unpack(t, changed))
		}
		if a, err := bundle.Open(bytes.NewReader(changed), int64(len(changed))); err == nil {
			d, err := query.Open(t.Context(), a.Ledger())
			require.NoError(t, err)
			d.Damaged = func(error) {}
			whole, _, err := d.Whole(t.Context(), ledger.Filter{})
			require.NoError(t, err)
			_, _, err = query.Collect(whole, 1)
			require.NoError(t, err)
		}
	})
}

// lastByteChanged turns a newline into a tab, so that JSON stays JSON.
func lastByteChanged(text string) string {
	changed := []byte(text)
	changed[len(changed)-1] ^= '\n' ^ '\t'
	return string(changed)
}
