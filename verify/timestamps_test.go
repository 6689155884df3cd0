package verify_test

import (
	"crypto/x509"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/spanseal/spanseal/internal/testutil/ledgertest"
	"github.com/spanseal/spanseal/internal/timestamp"
	"github.com/spanseal/spanseal/keys"
	"github.com/spanseal/spanseal/verify"
)

func (s site) verifyWith(roots *x509.CertPool) *verify.Report {
	s.t.Helper()
	report, err := verify.Ledger(s.t.Context(), s.Ledger, verify.Settings{Registry: s.Registry, Anchors: s.Anchors, TimestampRoots: roots})
	require.NoError(s.t, err)
	return report
}

func TestTimestamps(t *testing.T) {
	s := newSite(t)
	tsa := s.authority()
	assert.Equal(t, verify.StatusNotPerformed, s.verifyWith(tsa.Roots).Status, "there are none yet")

	first := s.Now
	s.stamp(tsa)
	s.Now = s.Now.Add(time.Hour)
	s.stamp(tsa)
	s.Write(t, ledgertest.Events(20, 2)...)
	assert.Len(t, s.files(s.Anchors, "*/timestamps/*"), 1, "a chain that has not grown needs no second one")
	report := s.verifyWith(tsa.Roots)
	assert.Equal(t, verify.StatusValid, report.Status)
	assert.EqualValues(t, 14, report.Chains[0].Timestamped)
	assert.Equal(t, first, report.Chains[0].TimestampedAt)

	report = s.verify()
	assert.Equal(t, verify.StatusValid, report.Status)
	assert.Zero(t, report.Chains[0].Timestamped)
	assert.Contains(t, report.Notes[0], "were not checked")
	assert.Equal(t, []verify.Code{verify.CodeTimestampInvalid}, codes(s.verifyWith(s.authority().Roots)))
}

func TestChangedTimestamps(t *testing.T) {
	for name, test := range map[string]struct {
		harm func(s site, file string)
		want verify.Code
	}{
		"another checkpoint": {func(s site, file string) { s.edit(file, `\n14\n`, `\n13\n`) }, verify.CodeTimestampInvalid},
		"a later version":    {func(s site, file string) { s.edit(file, `"version":1`, `"version":2`) }, verify.CodeTimestampInvalid},
		"blanked":            {func(s site, file string) { s.write(file, nil) }, verify.CodeTimestampInvalid},
		"all else rewritten with the real key": {func(s site, _ string) {
			s.remove(s.files(s.Ledger, "default-*")[0], s.files(s.Anchors, "*/checkpoints")[0])
			s.Write(s.t, ledgertest.Events(1, 14)...)
		}, mismatch},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t)
			tsa := s.authority()
			s.stamp(tsa)
			test.harm(s, s.files(s.Anchors, "*/timestamps/*")[0])
			assert.Equal(t, []verify.Code{test.want}, codes(s.verifyWith(tsa.Roots)))
		})
	}
}

// The sample has a revoked key with pins, timestamps in a ledger and in its
// anchors, and a bundle that carries both.
func TestTimestampedSample(t *testing.T) {
	const sample = "testdata/timestamped"
	if *update {
		writeTimestampedSample(t, sample)
	}
	registry, err := keys.LoadRegistry(sample + "/registry.json")
	require.NoError(t, err)
	roots, err := timestamp.LoadRoots(sample + "/roots.pem")
	require.NoError(t, err)
	s := site{&ledgertest.Site{Ledger: sample + "/ledger", Anchors: sample + "/anchors", Registry: registry}, t}
	report := s.verifyWith(roots)
	assert.Equal(t, verify.StatusValid, report.Status, report)
	assert.EqualValues(t, 2, report.Chains[0].Timestamped)
	report = s.judge(s.read(sample+"/bundle.zip"), roots)
	assert.Equal(t, verify.StatusValid, report.Status, report)
	assert.NotZero(t, report.TimestampedAt)
}

func writeTimestampedSample(t *testing.T, sample string) {
	s := site{ledgertest.New(t, t.TempDir()), t}
	tsa := s.authority()
	s.Write(t, ledgertest.Events(0, 2)...)
	s.stamp(tsa)
	s.rotate()
	s.revoke(0, verify.Revocation{})
	s.Now = s.Now.Add(time.Hour)
	s.Write(t, ledgertest.Events(2, 1)...)
	s.remove(append(s.files(s.Ledger, "*.lock"), filepath.Join(s.Ledger, "home.json"), filepath.Join(s.Anchors, "writer.lock"), sample)...)
	require.NoError(t, os.CopyFS(sample+"/ledger", os.DirFS(s.Ledger)))
	require.NoError(t, os.CopyFS(sample+"/anchors", os.DirFS(s.Anchors)))
	s.write(sample+"/registry.json", s.read(filepath.Join(s.Keys, keys.RegistryFile)))
	s.write(sample+"/roots.pem", s.read(tsa.RootsFile))
	s.write(sample+"/bundle.zip", s.exportOf(tsa.Authority, 1))
}
