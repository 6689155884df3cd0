package verify_test

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/spanseal/spanseal/internal/blob/dir"
	"github.com/spanseal/spanseal/internal/durable"
	"github.com/spanseal/spanseal/internal/testutil/ledgertest"
	"github.com/spanseal/spanseal/verify"
)

// site is a ledger of 14 records: two closed segments of five, and an open one.
type site struct {
	*ledgertest.Site
	t *testing.T
}

func newSite(t *testing.T) site {
	s := site{ledgertest.New(t, t.TempDir()), t}
	s.Settings.SegmentBytes = 17 << 10
	s.Write(t, ledgertest.Events(0, 14)...)
	return s
}

func (s site) verify() *verify.Report {
	s.t.Helper()
	report, err := verify.Ledger(s.t.Context(), s.Ledger, verify.Settings{Registry: s.Registry, Anchors: s.Anchors})
	require.NoError(s.t, err)
	return report
}

func (s site) files(dir, pattern string) []string {
	s.t.Helper()
	files, err := filepath.Glob(filepath.Join(dir, pattern))
	require.NoError(s.t, err)
	require.NotEmpty(s.t, files, pattern)
	return files
}

func (s site) read(file string) []byte {
	data, err := os.ReadFile(file)
	require.NoError(s.t, err)
	return data
}

func (s site) write(file string, data []byte) { require.NoError(s.t, os.WriteFile(file, data, 0o600)) }

func (s site) remove(files ...string) {
	for _, file := range files {
		require.NoError(s.t, os.RemoveAll(file))
	}
}

func (s site) edit(file, old, with string) { s.write(file, replace(s.t, s.read(file), old, with)) }

func (s site) openSegment() string { return s.files(s.Ledger, "default-*/*.jsonl")[0] }

// editLines changes the lines of the open segment, which keep their newlines.
func (s site) editLines(edit func([][]byte) [][]byte) {
	s.write(s.openSegment(), bytes.Join(edit(slices.Collect(bytes.Lines(s.read(s.openSegment())))), nil))
}

// fork returns a site with a copy of the ledger, and no anchors to write to.
func (s site) fork() site {
	other := *s.Site
	other.Ledger = filepath.Join(s.t.TempDir(), "ledger")
	require.NoError(s.t, os.CopyFS(other.Ledger, os.DirFS(s.Ledger)))
	other.Settings.Ledger, other.Settings.Anchors = dir.New(durable.OS, other.Ledger), nil
	return site{&other, s.t}
}

const (
	broken   = verify.CodeChainBroken
	mismatch = verify.CodeAnchorMismatch
)

func TestChangedLedger(t *testing.T) {
	for name, test := range map[string]struct {
		harm func(site)
		want []verify.Code
	}{
		"a value":        {func(s site) { s.edit(s.openSegment(), "940.00", "140.00") }, []verify.Code{verify.CodeRecordHashMismatch}},
		"a line garbled": {func(s site) { s.edit(s.openSegment(), `{"audit_event"`, "garbage") }, []verify.Code{verify.CodeMalformedRecord}},
		"a line removed": {func(s site) { s.editLines(func(l [][]byte) [][]byte { return slices.Delete(l, 1, 2) }) }, []verify.Code{broken, mismatch}},
		"a line doubled": {func(s site) { s.editLines(func(l [][]byte) [][]byte { return append(l, l[3]) }) }, []verify.Code{broken}},
		"a line added without its newline": {func(s site) {
			s.editLines(func(l [][]byte) [][]byte { return append(l, bytes.TrimSpace(l[0])) })
		}, []verify.Code{broken}},
		"lines swapped": {func(s site) {
			s.editLines(func(l [][]byte) [][]byte { l[1], l[2] = l[2], l[1]; return l })
		}, []verify.Code{broken, mismatch}},
		"the end cut off, with its checkpoints": {func(s site) {
			s.editLines(func(l [][]byte) [][]byte { return l[:3] })
			s.remove(s.files(s.Ledger, "*/checkpoints")...)
		}, []verify.Code{mismatch}},
		"the first segment removed": {func(s site) { s.remove(s.files(s.Ledger, "*/*.zst")[0]) }, []verify.Code{broken, mismatch}},
		"a segment damaged": {func(s site) {
			file := s.files(s.Ledger, "*/*.zst")[1]
			s.write(file, s.read(file)[:200])
		}, []verify.Code{verify.CodeMalformedRecord, broken, mismatch}},
		"a segment renamed": {func(s site) {
			require.NoError(s.t, os.Rename(s.openSegment(), strings.Replace(s.openSegment(), "10.jsonl", "11.jsonl", 1)))
		}, []verify.Code{broken}},
		"the whole chain gone": {func(s site) { s.remove(s.files(s.Ledger, "default-*")...) }, []verify.Code{mismatch}},
		"a chain under a second name": {func(s site) {
			require.NoError(s.t, os.CopyFS(filepath.Join(s.Ledger, "default-copy"), os.DirFS(filepath.Dir(s.openSegment()))))
		}, []verify.Code{verify.CodeCheckpointInvalid, broken}},
		"records beside the segments": {func(s site) { s.write(s.openSegment()+".more.jsonl", nil) }, []verify.Code{verify.CodeUnexpectedFile}},
		"records beside the chains":   {func(s site) { s.write(filepath.Join(s.Ledger, "more.jsonl"), nil) }, []verify.Code{verify.CodeUnexpectedFile}},
		"a copy of a chain further down": {func(s site) {
			require.NoError(s.t, os.CopyFS(filepath.Join(s.Ledger, "old", "default"), os.DirFS(filepath.Dir(s.openSegment()))))
		}, []verify.Code{verify.CodeUnexpectedFile}},
		"other records in a leftover open file": {func(s site) {
			s.write(strings.TrimSuffix(s.files(s.Ledger, "*/*.zst")[0], ".zst"), s.read(s.openSegment()))
		}, []verify.Code{verify.CodeUnexpectedFile}},
		"an anchor lowered": {func(s site) {
			s.edit(s.files(s.Anchors, "*/checkpoints/*")[0], "\n14\n", "\n13\n")
		}, []verify.Code{verify.CodeCheckpointInvalid}},
		"the last anchor's signature line damaged": {func(s site) {
			file := s.files(s.Anchors, "*/checkpoints/*")[0]
			data := s.read(file)
			data[bytes.LastIndex(data, []byte("—"))] = '-'
			s.write(file, data)
		}, []verify.Code{verify.CodeCheckpointInvalid}},
		"the end cut off, where a backup kept the earlier anchors": {func(s site) {
			s.editLines(func(l [][]byte) [][]byte { return l[:3] })
			s.remove(s.files(s.Ledger, "*/checkpoints")...)
			file := s.files(s.Anchors, "*/checkpoints/*")[0]
			data := s.read(file)
			s.write(file+".~1~", data)
			s.write(file, data[:bytes.LastIndex(data, []byte("\nspanseal/"))+1])
		}, []verify.Code{mismatch}},
		"an anchor file blanked": {func(s site) {
			s.write(s.files(s.Anchors, "*/checkpoints/*")[0], nil)
		}, []verify.Code{verify.CodeCheckpointInvalid}},
		"another registry": {func(s site) { _, s.Registry = exampleKey() }, []verify.Code{verify.CodeKeyUnknown}},
		"history rewritten with the real key": {func(s site) {
			s.remove(s.files(s.Ledger, "default-*")...)
			s.Settings.Anchors = nil
			s.Write(s.t, ledgertest.Events(1, 20)...)
		}, []verify.Code{mismatch}},
		"a parent that never was": {func(s site) {
			events := ledgertest.Events(20, 3)
			events[1].Correlation.ParentEventID, events[2].Correlation.Supersedes = events[2].EventID, []string{events[0].EventID}
			s.Write(s.t, events[1:]...)
		}, []verify.Code{verify.CodeParentMissing}},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t)
			test.harm(s)
			report := s.verify()
			assert.Equal(t, verify.StatusFailed, report.Status)
			assert.Equal(t, test.want, codes(report), report.Failures)
		})
	}
}

func TestFailureNamesItsRecord(t *testing.T) {
	s := newSite(t)
	s.edit(s.openSegment(), "inv_000012", "inv_999999")
	report := s.verify()
	require.Len(t, report.Failures, 1)
	failure := report.Failures[0]
	assert.Equal(t, report.Chains[0].ID, failure.ChainID)
	assert.EqualValues(t, 12, *failure.Sequence)
	assert.Equal(t, ledgertest.Events(12, 1)[0].EventID, failure.EventID)
}

func TestNeitherForkVerifiesAgainstBothAnchors(t *testing.T) {
	s := newSite(t)
	other := s.fork()
	s.Write(t, ledgertest.Events(20, 2)...)
	other.Write(t, ledgertest.Events(30, 2)...)
	require.Equal(t, verify.StatusValid, s.verify().Status)
	require.Equal(t, []verify.Code{mismatch}, codes(other.verify()))

	folder := s.files(s.Anchors, "*/checkpoints")[0]
	s.write(filepath.Join(folder, "0000000003.notes"), s.read(s.files(other.Ledger, "*/checkpoints/*2.notes")[0]))
	report := s.verify()
	require.Equal(t, []verify.Code{mismatch}, codes(report))
	assert.Contains(t, report.Failures[0].Detail, "forked")
}

func TestWithoutAnchorsNothingIsValid(t *testing.T) {
	s := newSite(t)
	for _, s.Anchors = range []string{"", t.TempDir(), s.Ledger + "/."} {
		report := s.verify()
		assert.Equal(t, verify.StatusNotPerformed, report.Status)
		assert.Empty(t, report.Failures)
	}
}

func TestParentInAnEarlierLedger(t *testing.T) {
	old, events := newSite(t), ledgertest.Events(20, 2)
	old.edit(old.openSegment(), `{"audit_event"`, "garbage")
	s := site{ledgertest.New(t, t.TempDir()), t}
	settings := verify.Settings{Registry: s.Registry, Anchors: s.Anchors, Earlier: []string{old.Ledger}}
	events[0].Correlation.ParentEventID = ledgertest.Events(2, 1)[0].EventID
	s.Write(t, events[0])
	assert.Equal(t, []verify.Code{verify.CodeParentMissing}, codes(s.verify()))
	report, err := verify.Ledger(t.Context(), s.Ledger, settings)
	require.NoError(t, err)
	assert.Equal(t, verify.StatusValid, report.Status, report.Failures)
	assert.Contains(t, report.Notes[0], old.Ledger)

	events[1].Correlation.ParentEventID = ledgertest.Events(99, 1)[0].EventID
	s.Write(t, events[1])
	report, err = verify.Ledger(t.Context(), s.Ledger, settings)
	require.NoError(t, err)
	assert.Equal(t, []verify.Code{verify.CodeParentMissing}, codes(report))
}

func TestNothingToRead(t *testing.T) {
	s, idle := newSite(t), ledgertest.New(t, t.TempDir())
	idle.Write(t)
	for path, want := range map[string]error{
		filepath.Join(s.Ledger, "absent"): fs.ErrNotExist,
		t.TempDir():                       verify.ErrEmpty,
		filepath.Dir(s.Ledger):            verify.ErrEmpty,
		idle.Ledger:                       verify.ErrEmpty,
	} {
		_, err := verify.Ledger(t.Context(), path, verify.Settings{Registry: idle.Registry, Anchors: idle.Anchors})
		assert.ErrorIs(t, err, want, path)
	}
}

func TestHarmlessDifferences(t *testing.T) {
	s := newSite(t)
	s.remove(s.files(s.Ledger, "*/*.index")...)
	s.remove(s.files(s.Ledger, "*.*")...)
	s.write(filepath.Join(s.Ledger, ".DS_Store"), []byte("x"))
	s.write(s.openSegment(), append(bytes.ReplaceAll(s.read(s.openSegment()), []byte("\n"), []byte("\r\n")), `{"audit_ev`...))
	anchors := s.files(s.Anchors, "*/checkpoints/*")[0]
	s.write(anchors, append(s.read(anchors), s.read(anchors)[:230]...))
	for _, file := range []string{s.openSegment(), anchors} {
		s.write(filepath.Join(filepath.Dir(file), "._"+filepath.Base(file)), []byte("attributes from macOS"))
	}
	report := s.verify()
	assert.Equal(t, verify.StatusValid, report.Status, report.Failures)
	assert.Equal(t, []verify.ChainReport{{ID: report.Chains[0].ID, Size: 14, Anchored: 14, AnchoredAt: s.Now}}, report.Chains)
	assert.Len(t, report.Notes, 1)
}

func TestWhileBeingWritten(t *testing.T) {
	s := newSite(t)
	s.Settings.Classes = []string{"later"}
	w := s.Start(t)
	done := make(chan struct{})
	var writing sync.WaitGroup
	defer writing.Wait()
	writing.Go(func() {
		defer close(done)
		for n := 20; n < 200; n += 3 {
			// The amendment's chain is read after its parent's.
			events := ledgertest.Events(n, 3)
			events[2].Scope.RetentionClass, events[2].Correlation.ParentEventID = "later", events[0].EventID
			assert.NoError(t, w.Append(t.Context(), events, time.Time{}))
			assert.NoError(t, w.Checkpoint(t.Context()))
		}
	})
	for running := true; running; {
		select {
		case <-done:
			running = false
		default:
		}
		report := s.verify()
		require.Equal(t, verify.StatusValid, report.Status, report)
	}
}
