package query_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/spanseal/spanseal/internal/blob"
	"github.com/spanseal/spanseal/internal/ledger"
	"github.com/spanseal/spanseal/internal/query"
	"github.com/spanseal/spanseal/internal/retention"
	"github.com/spanseal/spanseal/internal/testutil/ledgertest"
	"github.com/spanseal/spanseal/keys"
	"github.com/spanseal/spanseal/record"
	"github.com/spanseal/spanseal/verify"
)

type places map[string][]byte

func (p places) Get(_ context.Context, key string) ([]byte, error) { return p[key], nil }

func (p places) Set(_ context.Context, key string, value []byte) error {
	p[key] = value
	return nil
}

// following is a Follower that can be restarted.
type following struct {
	*query.Follower
	got    []verify.Verdict
	refuse error
}

func follow(s *ledgertest.Site) *following { return followAt(s, s.Settings.Ledger) }

func followAt(s *ledgertest.Site, backend blob.Reader) *following {
	f := new(following)
	f.Follower = &query.Follower{
		Ledger: &ledger.Ledger{Backend: backend}, Places: places{},
		Registry: func(context.Context) (*keys.Registry, error) { return s.Registry, nil },
		Deliver: func(_ context.Context, batch []verify.Verdict) error {
			if f.refuse == nil {
				f.got = append(f.got, batch...)
			}
			return f.refuse
		},
	}
	return f
}

func (f *following) restart() {
	f.Follower = &query.Follower{Ledger: f.Ledger, Places: f.Places, Registry: f.Registry, Deliver: f.Deliver, SkipOld: f.SkipOld}
}

// news returns what is new: a record as its event id, and a failure as its sequence and code.
func (f *following) news(t *testing.T) (news []string) {
	t.Helper()
	for calm := 0; calm < 3; calm++ {
		behind, err := f.Round(t.Context())
		require.NoError(t, err)
		if behind {
			calm = -1
		}
	}
	for _, v := range f.got {
		if v.Failure != nil {
			news = append(news, fmt.Sprint(v.Sequence, " ", v.Failure.Code))
		} else {
			news = append(news, v.Record.AuditEvent.EventID)
		}
	}
	f.got = nil
	return news
}

func eventIDs(first, n int) (ids []string) {
	for _, e := range ledgertest.Events(first, n) {
		ids = append(ids, e.EventID)
	}
	return ids
}

func segmentFiles(t *testing.T, s *ledgertest.Site) []string {
	names, err := filepath.Glob(filepath.Join(s.Ledger, "default-*", "*.jsonl*"))
	require.NoError(t, err)
	return names
}

// editLines changes the lines of the open segment.
func editLines(t *testing.T, s *ledgertest.Site, edit func(lines [][]byte) [][]byte) {
	names := segmentFiles(t, s)
	text, err := os.ReadFile(names[len(names)-1])
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(names[len(names)-1], bytes.Join(edit(slices.Collect(bytes.Lines(text))), nil), 0o600))
}

func erase(t *testing.T, s *ledgertest.Site, ids ...string) []string {
	keeper, err := retention.Open(t.Context(), s.Settings, query.Finder)
	require.NoError(t, err)
	plan, err := keeper.PlanErase(t.Context(), ledger.Filter{IDs: ids}, "asked for")
	require.NoError(t, err)
	declared, err := keeper.Apply(t.Context(), plan)
	require.NoError(t, err)
	return declared
}

func TestFollowerDeliversEachRecordOnceThroughAnySteps(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 10 {
		s := ledgertest.New(t, t.TempDir())
		s.Settings.SegmentBytes, s.Settings.Classes = 12<<10, []string{"other"}
		w, f := s.Start(t), follow(s)
		var written int
		for range 20 {
			switch step := random.IntN(5); step {
			case 0, 1:
				events := ledgertest.Events(written, 1+random.IntN(6))
				events[0].Scope.RetentionClass = []string{"default", "other"}[step]
				require.NoError(t, w.Append(t.Context(), events, time.Time{}))
				written += len(events)
			case 2:
				f.restart()
			case 3:
				f.refuse = errors.New("away")
				_, _ = f.Round(t.Context())
				f.refuse = nil
			case 4:
				_, err := f.Round(t.Context())
				require.NoError(t, err)
			}
		}
		require.ElementsMatch(t, eventIDs(0, written), f.news(t))
	}
}

func TestFollowerCutsBatchesAndResumesWithinASegment(t *testing.T) {
	s := ledgertest.New(t, t.TempDir())
	s.Write(t, ledgertest.Events(0, 1500)...)
	f, away := follow(s), errors.New("away")
	deliver := f.Deliver
	f.Deliver = func(ctx context.Context, batch []verify.Verdict) error {
		defer func() { f.refuse = away }()
		return deliver(ctx, batch)
	}
	_, err := f.Round(t.Context())
	require.ErrorIs(t, err, away)
	var size int
	for _, v := range f.got {
		size += len(v.Bytes)
	}
	assert.InDelta(t, 2<<20-4<<10, size, 4<<10)

	f.Deliver, f.refuse = deliver, nil
	f.restart()
	assert.Equal(t, eventIDs(0, 1500), f.news(t))
}

func TestFollowerSendsAnErrorInPlaceOfARecordThatFails(t *testing.T) {
	ids := eventIDs(0, 4)
	replace := func(old, text string) func([][]byte) [][]byte {
		return func(lines [][]byte) [][]byte {
			lines[1] = bytes.Replace(lines[1], []byte(old), []byte(text), 1)
			return lines
		}
	}
	for name, test := range map[string]struct {
		edit func([][]byte) [][]byte
		want []string
	}{
		"changed": {replace(`"decision_id":"`, `"decision_id":"x`), []string{ids[0], "1 record_hash_mismatch", ids[2], ids[3]}},
		"signature": {func(l [][]byte) [][]byte {
			first, _, _ := record.Parse(l[0])
			second, _, _ := record.Parse(l[1])
			return replace(second.Integrity.Signature.Value, first.Integrity.Signature.Value)(l)
		}, []string{ids[0], "1 signature_invalid", ids[2], ids[3]}},
		"not JSON":      {replace(`{`, "\xff"), []string{ids[0], "1 malformed_record", ids[2], ids[3]}},
		"later version": {replace(`"schema_version":"spanseal/`, `"schema_version":"spanseal/9`), []string{ids[0], "1 unsupported_schema_version", ids[2], ids[3]}},
		"removed":       {func(l [][]byte) [][]byte { return slices.Delete(l, 1, 2) }, []string{ids[0], "1 chain_broken", ids[2], ids[3]}},
		"tombstone": {func(l [][]byte) [][]byte {
			entry, _ := ledger.Line{Bytes: bytes.TrimSpace(l[1])}.Parse()
			l[1] = entry.Claims.AppendLine(nil)
			return l
		}, []string{ids[0], "1 undeclared_gap", ids[2], ids[3]}},
		"half written": {func(l [][]byte) [][]byte { return append(l[:3], l[3][:100]) }, ids[:3]},
	} {
		t.Run(name, func(t *testing.T) {
			s := ledgertest.New(t, t.TempDir())
			s.Write(t, ledgertest.Events(0, 4)...)
			editLines(t, s, test.edit)
			f := follow(s)
			assert.Equal(t, test.want, f.news(t))
			f.restart()
			assert.Empty(t, f.news(t))
		})
	}
}

func TestFollowerChecksKeysAndPins(t *testing.T) {
	s := ledgertest.New(t, t.TempDir())
	s.Write(t, ledgertest.Events(0, 2)...)
	key := &s.Registry.Keys[0]
	key.RevokedAt = s.Now
	key.Pins = []keys.Pin{{ChainID: filepath.Base(filepath.Dir(segmentFiles(t, s)[0])), Size: 1, Root: make([]byte, 32)}}
	assert.Equal(t, []string{"0 key_revoked", eventIDs(0, 1)[0], "1 key_revoked"}, follow(s).news(t))

	s.Registry = ledgertest.New(t, t.TempDir()).Registry
	assert.Equal(t, []string{"0 key_unknown", "1 key_unknown"}, follow(s).news(t))
}

func TestFollowerGoesPastADamagedOrMissingSegment(t *testing.T) {
	s := ledgertest.New(t, t.TempDir())
	s.Settings.SegmentBytes = 1
	for n := range 5 {
		s.Write(t, ledgertest.Events(n, 1)...)
	}
	names, ids := segmentFiles(t, s), eventIDs(0, 5)
	require.NoError(t, os.Truncate(names[1], 20))
	require.NoError(t, os.Remove(names[3]))
	f := follow(s)
	assert.Equal(t, []string{ids[0], "1 malformed_record", "2 chain_broken", ids[2], "4 chain_broken", ids[4]}, f.news(t))

	require.NoError(t, os.RemoveAll(filepath.Dir(names[0])))
	assert.Equal(t, []string{"0 chain_broken"}, f.news(t))
}

// A reader can see lines that are not synced yet.
func TestFollowerReadsASegmentAgainThatAPowerCutChanged(t *testing.T) {
	s := ledgertest.New(t, t.TempDir())
	s.Write(t, ledgertest.Events(0, 2)...)
	w, f := s.Start(t), follow(s)
	require.NoError(t, w.Append(t.Context(), ledgertest.Events(2, 2), time.Time{}))
	require.NoError(t, w.Abandon())
	assert.Equal(t, eventIDs(0, 4), f.news(t))

	editLines(t, s, func(lines [][]byte) [][]byte { return lines[:2] })
	s.Write(t, ledgertest.Events(10, 3)...)
	assert.Equal(t, slices.Concat([]string{"0 chain_broken"}, eventIDs(0, 2), eventIDs(10, 3)), f.news(t))
}

func TestFollowerSendsAnErasureAndNotWhatItRemoved(t *testing.T) {
	s := ledgertest.New(t, t.TempDir())
	s.Write(t, ledgertest.Events(0, 3)...)
	f, ids := follow(s), eventIDs(0, 5)
	assert.Equal(t, ids[:3], f.news(t))

	s.Write(t, ledgertest.Events(3, 2)...)
	erasure := erase(t, s, ids[1:4]...)
	assert.Equal(t, append(ids[4:], erasure...), f.news(t))
	assert.Equal(t, append([]string{ids[0], ids[4]}, erasure...), follow(s).news(t))
}

func TestFollowerSkipsOnlyWhatWasThereAtFirst(t *testing.T) {
	s := ledgertest.New(t, t.TempDir())
	s.Settings.SegmentBytes, s.Settings.Classes = 12<<10, []string{"other"}
	s.Write(t, ledgertest.Events(0, 9)...)
	s.Write(t, ledgertest.Events(9, 1)...)
	f := follow(s)
	f.SkipOld = true
	assert.Empty(t, f.news(t))

	s.Settings.Classes = []string{"other", "third"}
	events := ledgertest.Events(10, 3)
	events[1].Scope.RetentionClass, events[2].Scope.RetentionClass = "other", "third"
	s.Write(t, events...)
	f.restart()
	assert.Equal(t, eventIDs(10, 3), f.news(t))
}

func TestFollowerWaitsForALedger(t *testing.T) {
	s := ledgertest.New(t, t.TempDir())
	f := follow(s)
	f.SkipOld = true
	_, err := f.Round(t.Context())
	require.ErrorIs(t, err, ledger.ErrEmpty)
	s.Write(t, ledgertest.Events(0, 2)...)
	assert.Equal(t, eventIDs(0, 2), f.news(t))

	require.NoError(t, os.Rename(s.Ledger, s.Ledger+".away"))
	_, err = f.Round(t.Context())
	require.ErrorIs(t, err, ledger.ErrEmpty)
	require.NoError(t, os.Rename(s.Ledger+".away", s.Ledger))
	assert.Empty(t, f.news(t))
}

func TestMatcherAppliesEveryFilter(t *testing.T) {
	matcher := func(name, value string) (func(*ledger.Entry) bool, error) {
		filter, err := query.ParseFilter(map[string][]string{name: {value}}, query.NewLookup(nil), time.Now())
		require.NoError(t, err)
		return query.Matcher(t.Context(), &filter)
	}
	entry := &ledger.Entry{Record: &record.Record{AuditEvent: ledgertest.Events(1, 1)[0]}}
	for name, want := range map[string]bool{"min-amount": true, "max-amount": false, "resource": false} {
		match, err := matcher(name, "1")
		require.NoError(t, err)
		assert.Equal(t, want, match(entry), name)
	}
	_, err := matcher("review", "open")
	assert.ErrorContains(t, err, "comes after its record")
}

func TestFollowerReadsAPlaceOfVersion1(t *testing.T) {
	l, err := ledger.Open(t.Context(), "../../testdata/golden/ledger")
	require.NoError(t, err)
	f := followAt(new(ledgertest.Site), l.Backend)
	all := f.news(t)
	sample, err := os.ReadFile("testdata/place-1.json")
	require.NoError(t, err)
	const key = "chain/default-0123456789ab"
	f.Places = places{key: sample}
	f.restart()
	rest := f.news(t)
	assert.Len(t, rest, 3, "the admin records, which have no place yet")
	assert.Subset(t, all, rest)

	for text, want := range map[string]string{`{"version":2}`: "has version 2", `{`: "damaged", `{"version":1,"now":{"at":{"size":1}}}`: "damaged"} {
		f.Places = places{key: []byte(text)}
		f.restart()
		_, err := f.Round(t.Context())
		assert.ErrorContains(t, err, want)
	}
}
