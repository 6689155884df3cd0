package verify_test

import (
	"archive/zip"
	"bytes"
	"crypto/x509"
	"io/fs"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/spanseal/spanseal/internal/bundle"
	"github.com/spanseal/spanseal/internal/cli/export"
	"github.com/spanseal/spanseal/internal/ledger"
	"github.com/spanseal/spanseal/internal/query"
	"github.com/spanseal/spanseal/internal/testutil/ledgertest"
	"github.com/spanseal/spanseal/internal/timestamp"
	"github.com/spanseal/spanseal/verify"
)

// only chooses the sample actions with the given numbers.
func only(numbers ...int) (filter ledger.Filter) {
	for _, n := range numbers {
		filter.IDs = append(filter.IDs, ledgertest.Events(n, 1)[0].EventID)
	}
	return filter
}

// exportOf returns a bundle of sample actions. The authority may be nil.
func (s site) exportOf(authority *timestamp.Authority, numbers ...int) []byte {
	s.t.Helper()
	d, err := query.Open(s.t.Context(), &ledger.Ledger{Backend: s.Settings.Ledger})
	require.NoError(s.t, err)
	var file bytes.Buffer
	_, err = export.Write(s.t.Context(), &file, export.Settings{
		Reader: d, Filter: only(numbers...), Signer: s.Settings.Signer, Registry: s.Registry, Authority: authority, Now: s.Now, Scratch: s.t.TempDir(),
	})
	require.NoError(s.t, err)
	return file.Bytes()
}

func (s site) judge(file []byte, roots *x509.CertPool) *verify.Report {
	s.t.Helper()
	report, err := verify.Bundle(s.t.Context(), bytes.NewReader(file), int64(len(file)), verify.Settings{Registry: s.Registry, TimestampRoots: roots})
	require.NoError(s.t, err)
	return report
}

// withTimestampOf returns an unstamped bundle with another's timestamp added.
func withTimestampOf(t *testing.T, file, other []byte) []byte {
	open := func(file []byte) *zip.Reader {
		r, err := zip.NewReader(bytes.NewReader(file), int64(len(file)))
		require.NoError(t, err)
		return r
	}
	response, err := fs.ReadFile(open(other), bundle.TimestampFile)
	require.NoError(t, err)
	var out bytes.Buffer
	w := zip.NewWriter(&out)
	for _, f := range open(file).File {
		require.NoError(t, w.Copy(f))
	}
	added, err := w.Create(bundle.TimestampFile)
	require.NoError(t, err)
	_, err = added.Write(response)
	require.NoError(t, err)
	require.NoError(t, w.Close())
	return out.Bytes()
}

func TestTimestampedBundle(t *testing.T) {
	s := newSite(t)
	tsa, recorded := s.authority(), s.Now
	assert.Equal(t, verify.StatusNotPerformed, s.judge(s.exportOf(nil, 3), tsa.Roots).Status)
	s.stamp(tsa)
	s.Now = s.Now.Add(time.Hour)
	s.Write(t, ledgertest.Events(20, 3)...)
	s.stamp(tsa)

	file := s.exportOf(tsa.Authority, 3)
	report := s.judge(file, tsa.Roots)
	assert.Equal(t, verify.StatusValid, report.Status, report.Failures)
	assert.Equal(t, s.Now, report.TimestampedAt)
	assert.Contains(t, strings.Join(report.Notes, "\n"), "below sequence 14 provably existed at "+recorded.Format(time.RFC3339))

	report = s.judge(file, nil)
	assert.Equal(t, verify.StatusValid, report.Status)
	assert.Zero(t, report.TimestampedAt)
	assert.Equal(t, []verify.Code{verify.CodeTimestampInvalid}, codes(s.judge(file, s.authority().Roots)))
}

func TestOldBundleUnderARevokedKey(t *testing.T) {
	s := newSite(t)
	tsa, thief := s.authority(), s.thief()
	plain, stamped := s.exportOf(nil, 3), s.exportOf(tsa.Authority, 3)
	s.Now = s.Now.Add(time.Hour)
	s.rotate()
	s.revoke(0, verify.Revocation{})

	assert.Equal(t, verify.StatusValid, s.judge(stamped, tsa.Roots).Status)
	assert.Equal(t, []verify.Code{revoked}, codes(s.judge(stamped, nil)), "without roots, it proves nothing")
	assert.Equal(t, []verify.Code{revoked}, codes(s.judge(plain, tsa.Roots)))

	thief.Write(t, ledgertest.Events(30, 1)...)
	assert.Equal(t, []verify.Code{revoked}, codes(s.judge(thief.exportOf(tsa.Authority, 30), tsa.Roots)), "a late timestamp")
	both := []verify.Code{verify.CodeTimestampInvalid, revoked}
	assert.Equal(t, both, codes(s.judge(thief.exportOf(thief.authority().Authority, 30), tsa.Roots)), "the thief's own authority")
	assert.Equal(t, both, codes(s.judge(withTimestampOf(t, thief.exportOf(nil, 30), stamped), tsa.Roots)), "a borrowed timestamp")
}

func TestSuccessorsBundleOfARevokedKeysRecords(t *testing.T) {
	s := newSite(t)
	thief := s.thief()
	thief.Settings.Anchors = nil
	thief.Write(t, ledgertest.Events(30, 1)...)
	s.rotate()
	earlier, earlierForged := s.exportOf(nil, 3), s.exportOf(nil, 30)
	s.Now = s.Now.Add(time.Minute)
	s.revoke(0, verify.Revocation{})
	assert.Equal(t, []verify.Code{revoked}, codes(s.judge(earlier, nil)), "its checkpoint is the thief's")
	assert.Equal(t, []verify.Code{revoked}, codes(s.judge(earlierForged, nil)))
	assert.Equal(t, verify.StatusValid, s.judge(s.exportOf(nil, 3), nil).Status, "export signs a checkpoint of its own")

	s.Write(t, ledgertest.Events(40, 9)...)
	assert.Equal(t, verify.StatusValid, s.judge(s.exportOf(nil, 3, 40), nil).Status)
	assert.Equal(t, []int64{14}, failed(s.judge(s.exportOf(nil, 3, 30), nil)))

	// The successor is led to seal a history that the thief rewrote below the pin.
	s.remove(s.files(s.Ledger, "default-*")...)
	thief.Write(t, ledgertest.Events(50, 14)...)
	s.Settings.Anchors = nil
	s.Write(t, ledgertest.Events(70, 2)...)
	assert.Equal(t, []int64{0}, failed(s.judge(s.exportOf(nil, 50), nil)))
}
