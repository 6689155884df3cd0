package verify_test

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/spanseal/spanseal/internal/signer"
	"github.com/spanseal/spanseal/internal/testutil/ledgertest"
	"github.com/spanseal/spanseal/internal/testutil/timestamptest"
	"github.com/spanseal/spanseal/keys"
	"github.com/spanseal/spanseal/record"
	"github.com/spanseal/spanseal/verify"
)

const revoked = verify.CodeKeyRevoked

func (s site) changeKeys(change func(*keys.Dir) error) {
	s.t.Helper()
	dir, err := keys.OpenDir(s.Keys)
	require.NoError(s.t, err)
	defer dir.Close()
	require.NoError(s.t, change(dir))
	s.Registry = dir.Registry
}

func (s site) rotate() {
	s.t.Helper()
	s.changeKeys(func(dir *keys.Dir) error {
		_, err := dir.Rotate(s.Now.Add(time.Hour))
		return err
	})
}

// revoke revokes the registry's key number n, and returns the notes.
func (s site) revoke(n int, r verify.Revocation) (notes []string) {
	s.t.Helper()
	s.changeKeys(func(dir *keys.Dir) error {
		r.Registry, r.Key = dir.Registry, &dir.Registry.Keys[n]
		pins, found, err := r.Pins(s.t.Context(), s.Anchors)
		require.NoError(s.t, err)
		at := s.Now
		if notes = found; !r.Before.IsZero() {
			at = r.Before
		}
		dir.Registry.Revoke(r.Key, at, pins)
		return dir.Save()
	})
	return notes
}

// endorse has the current key vouch for the tails of key number n.
func (s site) endorse(n int, through ...string) {
	s.t.Helper()
	s.changeKeys(func(dir *keys.Dir) error {
		key := &dir.Registry.Keys[n]
		tails, err := verify.Tails(s.t.Context(), s.Ledger, dir.Registry, key, through...)
		require.NoError(s.t, err)
		require.NotEmpty(s.t, tails)
		for _, tail := range tails {
			require.NoError(s.t, signer.Endorse(s.t.Context(), s.Settings.Signer, key, tail.Pin, s.Now))
		}
		return dir.Save()
	})
}

// thief returns the site as someone sees it who copies the keys now. The thief's
// clock stays at this time, so all that the thief signs later is backdated.
func (s site) thief() site {
	stolen := *s.Site
	stolen.Keys = s.t.TempDir()
	require.NoError(s.t, os.CopyFS(stolen.Keys, os.DirFS(s.Keys)))
	signer, err := signer.OpenKeyFile(filepath.Join(stolen.Keys, keys.SigningFile))
	require.NoError(s.t, err)
	stolen.Settings.Signer, stolen.Settings.Now = signer, func() time.Time { return stolen.Now }
	return site{&stolen, s.t}
}

// writeUnanchored stores events as a collector does that is killed before its next checkpoint.
func (s site) writeUnanchored(events ...record.Event) {
	w := s.Start(s.t)
	require.NoError(s.t, w.Append(s.t.Context(), events, time.Time{}))
	require.NoError(s.t, w.Abandon())
}

// stamp has the last checkpoints timestamped.
func (s site) stamp(tsa *timestamptest.Server) {
	w := s.Start(s.t)
	require.NoError(s.t, w.Stamper(tsa.Authority).Stamp(s.t.Context()))
	require.NoError(s.t, w.Abandon())
}

func (s site) authority() *timestamptest.Server {
	return timestamptest.New(s.t, func() time.Time { return s.Now })
}

func (s site) pinned() int64 { return s.Registry.Keys[0].Pinned(s.verify().Chains[0].ID) }

// failed returns the sequences of the records that failed.
func failed(report *verify.Report) (sequences []int64) {
	for _, failure := range report.Failures {
		if failure.EventID != "" {
			sequences = append(sequences, *failure.Sequence)
		}
	}
	return sequences
}

func TestRotationUnderARunningWriter(t *testing.T) {
	s := newSite(t)
	w := s.Start(t)
	s.Now = s.Now.AddDate(1, 0, 0)
	s.rotate()
	// These occurred a year before their key was made.
	require.NoError(t, w.Append(t.Context(), ledgertest.Events(20, 2), time.Time{}))
	require.NoError(t, w.Close(t.Context()))
	assert.Equal(t, verify.StatusValid, s.verify().Status)
	s.Registry = &keys.Registry{Keys: s.Registry.Keys[:1]}
	assert.Equal(t, []int64{14, 15}, failed(s.verify()), "the new key signed these")
}

func TestRetiredKeyCannotComeBackUnderAnOldDate(t *testing.T) {
	s := newSite(t)
	thief := s.thief()
	s.rotate()
	s.Now = s.Now.Add(2 * time.Hour)
	s.Write(t, ledgertest.Events(20, 1)...)
	s.write(filepath.Join(thief.Keys, keys.RegistryFile), s.read(filepath.Join(s.Keys, keys.RegistryFile)))
	thief.Write(t, ledgertest.Events(30, 1)...)
	s.Write(t, ledgertest.Events(21, 1)...)
	report := s.verify()
	assert.Equal(t, []verify.Code{verify.CodeKeyNotValid}, codes(report))
	assert.Equal(t, []int64{15}, failed(report))

	s.revoke(0, verify.Revocation{})
	assert.EqualValues(t, 14, s.pinned(), "anchors long after its end do not count for it")
}

func TestBackdatedUnderARevokedKey(t *testing.T) {
	for name, test := range map[string]struct {
		forge func(thief site)
		want  []verify.Code
	}{
		"nothing":      {func(site) {}, nil},
		"a record":     {func(s site) { s.writeUnanchored(ledgertest.Events(30, 1)...) }, []verify.Code{revoked}},
		"with anchors": {func(s site) { s.Write(s.t, ledgertest.Events(30, 1)...) }, []verify.Code{revoked}},
		"a new chain": {func(s site) {
			events := ledgertest.Events(30, 1)
			s.Settings.Classes, events[0].Scope.RetentionClass = []string{"more"}, "more"
			s.Write(s.t, events...)
		}, []verify.Code{revoked}},
		"the history and its anchors": {func(s site) {
			s.remove(s.files(s.Ledger, "default-*")[0], s.files(s.Anchors, "default-*")[0])
			s.Write(s.t, ledgertest.Events(1, 14)...)
		}, []verify.Code{revoked}},
		"a shorter history and its anchors": {func(s site) {
			s.remove(s.files(s.Ledger, "default-*")[0], s.files(s.Anchors, "default-*")[0])
			s.Write(s.t, ledgertest.Events(1, 13)...)
		}, []verify.Code{mismatch}},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t)
			thief := s.thief()
			s.Now = s.Now.Add(time.Minute)
			s.rotate()
			s.revoke(0, verify.Revocation{})
			test.forge(thief)
			assert.Equal(t, test.want, codes(s.verify()))
		})
	}
}

func TestOneRecordUnderARevokedKeyFails(t *testing.T) {
	s := newSite(t)
	line, _, _ := bytes.Cut(s.read(s.openSegment()), []byte("\n"))
	require.Empty(t, verify.Record(line, s.Registry).Failures)
	s.revoke(0, verify.Revocation{})
	assert.Equal(t, []verify.Code{revoked}, codes(verify.Record(line, s.Registry)))
}

func TestEndorsement(t *testing.T) {
	s := newSite(t)
	honest := ledgertest.Events(20, 2)
	s.writeUnanchored(honest...)
	thief := s.thief()
	thief.Settings.Anchors = nil
	thief.writeUnanchored(ledgertest.Events(30, 1)...)
	s.rotate()
	s.revoke(0, verify.Revocation{})
	s.Write(t, ledgertest.Events(40, 1)...)
	assert.Equal(t, []int64{14, 15, 16}, failed(s.verify()), "the successor vouches for nothing by going on")

	key := &s.Registry.Keys[0]
	_, err := verify.Tails(t.Context(), s.Ledger, s.Registry, key, ledgertest.Events(40, 1)[0].EventID)
	require.ErrorContains(t, err, "is not one that")
	s.endorse(0, honest[1].EventID)
	assert.Equal(t, []int64{16}, failed(s.verify()))
	s.endorse(0)
	assert.Equal(t, verify.StatusValid, s.verify().Status)
}

func TestNoEndorsementOfARewrittenChain(t *testing.T) {
	s := newSite(t)
	thief := s.thief()
	s.revoke(0, verify.Revocation{})
	thief.Settings.Anchors = nil
	s.remove(s.files(s.Ledger, "default-*")...)
	thief.Write(t, ledgertest.Events(1, 20)...)
	_, err := verify.Tails(t.Context(), s.Ledger, s.Registry, &s.Registry.Keys[0])
	assert.ErrorContains(t, err, "first 14 records are not the pinned ones")
}

func TestAnchorsFromAfterTheTheft(t *testing.T) {
	for name, test := range map[string]struct {
		collectorRuns, timestamps bool
		pinned                    int64
	}{
		"behind an honest anchor":               {true, false, 14},
		"with the collector stopped":            {false, false, 16}, // the limit that the threat model states
		"with it stopped, but under timestamps": {false, true, 14},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t)
			tsa, thief := s.authority(), s.thief()
			s.stamp(tsa)
			revocation := verify.Revocation{Before: s.Now.Add(time.Minute)}
			if s.Now = s.Now.Add(time.Hour); test.collectorRuns {
				s.Write(t)
			}
			thief.Write(t, ledgertest.Events(30, 2)...)
			thief.stamp(tsa)
			if test.timestamps {
				revocation.TimestampRoots = tsa.Roots
			}
			s.revoke(0, revocation)
			assert.Equal(t, test.pinned, s.pinned())
		})
	}
}

func TestForkedAnchorsAreNotPinned(t *testing.T) {
	s := newSite(t)
	other := s.fork()
	s.Write(t, ledgertest.Events(20, 2)...)
	other.Write(t, ledgertest.Events(30, 2)...)
	s.write(filepath.Join(s.files(s.Anchors, "*/checkpoints")[0], "0000000003.notes"), s.read(s.files(other.Ledger, "*/checkpoints/*2.notes")[0]))
	notes := s.revoke(0, verify.Revocation{})
	require.Len(t, notes, 1)
	assert.Contains(t, notes[0], "contradict each other")
	assert.EqualValues(t, 14, s.pinned())
}
