package verify_test

import (
	"crypto/x509"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/spanseal/spanseal/internal/store/storetest"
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
	s.Write(t, storetest.Events(20, 2)...)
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
			s.Write(s.t, storetest.Events(1, 14)...)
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
