package query_test

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/klauspost/compress/zstd"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/spanseal/spanseal/internal/ledger"
	"github.com/spanseal/spanseal/internal/query"
	"github.com/spanseal/spanseal/internal/testutil/ledgertest"
	"github.com/spanseal/spanseal/internal/testutil/querytest"
	"github.com/spanseal/spanseal/keys"
	"github.com/spanseal/spanseal/record"
	"github.com/spanseal/spanseal/record/recordtest"
	"github.com/spanseal/spanseal/verify"
)

// amendedLater writes a ledger whose first action is amended some segments later. It returns the latest records.
func amendedLater(t *testing.T) (_ *ledgertest.Site, pending record.Event, latest events) {
	t.Helper()
	site := ledgertest.New(t, t.TempDir())
	site.Settings.SegmentBytes = 8000
	pending = querytest.Pending(1)
	amendment := querytest.Shifted(querytest.Amends(recordtest.Approved(1), pending), recordtest.Start.Add(time.Hour))
	latest = slices.Concat(events{querytest.Violation(2)}, ledgertest.Events(3, 8), events{amendment}, ledgertest.Events(20, 6))
	site.Write(t, append(events{pending}, latest...)...)
	return site, pending, latest
}

func editIndexes(t *testing.T, site *ledgertest.Site, edit func(first bool, index []byte) []byte) {
	t.Helper()
	files, err := filepath.Glob(filepath.Join(site.Ledger, "*", "*.index"))
	require.NoError(t, err)
	require.Greater(t, len(files), 3)
	for i, file := range files {
		index, err := os.ReadFile(file)
		require.NoError(t, err)
		require.NoError(t, os.WriteFile(file, edit(i == 0, index), 0o600))
	}
}

// withAmendments returns an index with a sound checksum that says that its first line replaces the events.
func withAmendments(index []byte, replaced ...record.Event) []byte {
	const lastSectionEnd = 16 + 8 + 7*8 + 64*8
	var list []byte
	for _, e := range replaced {
		key := ledger.KeyOf(e.EventID)
		list = append(append(list, 0, 0), key[:]...)
	}
	index = append(index[:binary.BigEndian.Uint32(index[lastSectionEnd:])], list...)
	return binary.BigEndian.AppendUint32(index, crc32.Checksum(list, crc32.MakeTable(crc32.Castagnoli)))
}

// among returns what LatestAmong chooses during a verification, and whether it stands by that.
func among(t *testing.T, location string, registry *keys.Registry, f ledger.Filter) (chosen []string, right bool) {
	t.Helper()
	each, isRight, err := querytest.Open(t, location).LatestAmong(t.Context(), f, func(e *ledger.Entry) { chosen = append(chosen, e.Claims.EventID) })
	require.NoError(t, err)
	_, err = verify.Ledger(t.Context(), location, verify.Settings{Registry: registry, Each: each})
	require.NoError(t, err)
	return chosen, isRight()
}

func TestLatestReadsTheLedgerOnce(t *testing.T) {
	site, _, latest := amendedLater(t)
	r, whole := querytest.Open(t, site.Ledger), 0
	r.Progress = func(done, total int) {
		if done == 1 && total > 1 { // The open segment has no index, and is read beforehand.
			whole++
		}
	}
	assert.Equal(t, idsOf(latest...), ids(t, r.Latest(t.Context(), ledger.Filter{})))
	assert.Empty(t, ids(t, r.Latest(t.Context(), ledger.Filter{Types: types{record.EventTypeActionPending}})))
	assert.Equal(t, 2, whole)
}

func TestLatestIsTheSameWithoutUsableIndexes(t *testing.T) {
	for name, edit := range map[string]func(bool, []byte) []byte{
		"whole":     func(_ bool, index []byte) []byte { return index },
		"empty":     func(bool, []byte) []byte { return nil },
		"cut short": func(_ bool, index []byte) []byte { return index[:len(index)-18] },
		"damaged":   func(_ bool, index []byte) []byte { index[len(index)-5]++; return index },
	} {
		t.Run(name, func(t *testing.T) {
			site, _, latest := amendedLater(t)
			editIndexes(t, site, edit)
			r := querytest.Open(t, site.Ledger)
			r.SetFew(0)
			assert.Equal(t, idsOf(latest...), ids(t, r.Latest(t.Context(), ledger.Filter{})))
			// The amendment lies in a segment that the filter rules out.
			assert.Equal(t, idsOf(latest[0]), ids(t, r.Latest(t.Context(), ledger.Filter{Until: recordtest.Start.Add(3 * time.Second)})))
			chosen, right := among(t, site.Ledger, site.Registry, ledger.Filter{})
			assert.Equal(t, idsOf(latest...), chosen)
			assert.True(t, right)
		})
	}
}

func TestAFalseIndexHidesNoAction(t *testing.T) {
	site, _, latest := amendedLater(t)
	editIndexes(t, site, func(first bool, index []byte) []byte {
		if first {
			return withAmendments(index, latest[0])
		}
		return index
	})
	r := querytest.Open(t, site.Ledger)
	assert.Equal(t, idsOf(append(latest[1:], latest[0])...), ids(t, r.Latest(t.Context(), ledger.Filter{})))
	assert.Equal(t, idsOf(latest[0]), ids(t, r.Latest(t.Context(), ledger.Filter{Types: types{record.EventTypeActionViolation}})))
	_, right := among(t, site.Ledger, site.Registry, ledger.Filter{})
	assert.False(t, right)
}

func TestAnIndexThatHidesAnAmendmentIsDamage(t *testing.T) {
	site, pending, _ := amendedLater(t)
	editIndexes(t, site, func(_ bool, index []byte) []byte { return withAmendments(index) })
	_, _, err := query.Collect(querytest.Open(t, site.Ledger).Latest(t.Context(), ledger.Filter{}), 0)
	require.ErrorIs(t, err, ledger.ErrDamaged)
	require.ErrorContains(t, err, pending.EventID)
	_, right := among(t, site.Ledger, site.Registry, ledger.Filter{})
	assert.False(t, right)
}

// Filters see only a part of each record. Each must find what it would in the whole.
func TestEveryFilterChoosesAsOnWholeRecords(t *testing.T) {
	all := events{querytest.Violation(1), querytest.Unapproved(2), querytest.TimedOut(3), querytest.Lacking(4), querytest.Decided(5), recordtest.Denied(6), recordtest.Approved(7)}
	for i := range all {
		e := &all[i]
		e.Lineage.EventIDs[0], e.Actors.DelegatedUser.ID = "produced_"+e.EventID, "usr_"+e.EventID
		for j := range e.Lineage.Steps {
			e.Lineage.Steps[j].Sender = "gateway"
		}
		if i%2 == 0 {
			recordtest.Attest(e)
		}
	}
	site := ledgertest.New(t, t.TempDir())
	site.Write(t, all...)
	r := querytest.Open(t, site.Ledger)
	whole, _, err := query.Collect(r.All(t.Context(), ledger.Filter{}), len(all))
	require.NoError(t, err)
	tried := 0
	for _, option := range query.Options() {
		if slices.Contains([]string{"min-amount", "max-amount", "review", "since", "until"}, option.Name) {
			continue
		}
		for i := range whole {
			for _, value := range query.ValuesOf(option.Name, &whole[i]) {
				if option.Known != nil && !slices.Contains(option.Known, value) {
					continue // Only actions have an outcome.
				}
				f, err := query.ParseFilter(map[string][]string{option.Name: {value}}, query.NewLookup(nil), time.Now())
				require.NoError(t, err)
				tried++
				assert.Contains(t, ids(t, r.All(t.Context(), f)), whole[i].Claims.EventID, "--%s %s", option.Name, value)
			}
		}
	}
	assert.Greater(t, tried, 200)
}

func TestListMarksAChangeInAPartThatItDoesNotShow(t *testing.T) {
	site := ledgertest.New(t, t.TempDir())
	site.Write(t, ledgertest.Events(0, 3)...)
	editSegment(t, site, "audit_readers", func(text []byte) []byte {
		return bytes.Replace(text, []byte("audit_readers"), []byte("other_readers"), 1)
	})

	r, told := querytest.Open(t, site.Ledger), 0
	r.Flawed = func(ledger.Entry) { told++ }
	var changed []bool
	for row, err := range r.List(t.Context(), ledger.Filter{}, false, query.View{Append: func(text []byte, e *ledger.Entry) []byte { return append(text, query.OutcomeOf(e)...) }}) {
		require.NoError(t, err)
		changed = append(changed, string(row) == query.OutcomeChanged)
	}
	assert.Equal(t, []bool{true, false, false}, changed)
	assert.Equal(t, 1, told)
}

// editSegment changes the lines of the first segment that holds a text, and leaves its index.
func editSegment(t *testing.T, site *ledgertest.Site, holding string, edit func([]byte) []byte) {
	t.Helper()
	l := querytest.Open(t, site.Ledger).Ledger()
	chains, err := l.Chains(t.Context())
	require.NoError(t, err)
	for _, segment := range chains[0].Segments {
		content, err := l.Read(t.Context(), segment, nil)
		require.NoError(t, err)
		if !bytes.Contains(content.Data, []byte(holding)) {
			continue
		}
		text := edit(content.Data)
		if segment.Closed {
			text = zstd.EncodeTo(nil, text)
		}
		require.NoError(t, os.WriteFile(filepath.Join(site.Ledger, segment.Name()), text, 0o600))
		return
	}
	require.Fail(t, "no segment holds "+holding)
}

func replacing(from, to string) func([]byte) []byte {
	return func(text []byte) []byte { return bytes.ReplaceAll(text, []byte(from), []byte(to)) }
}

func TestAChangedRecordIsNamedIfItMeetsTheFilterOrAmends(t *testing.T) {
	site := ledgertest.New(t, t.TempDir())
	pending := querytest.Pending(1)
	site.Write(t, pending, querytest.Amends(recordtest.Approved(1), pending), recordtest.Denied(2), recordtest.Allowed(3))
	editSegment(t, site, "940.00", replacing("940.00", "941.00"))

	r := querytest.Open(t, site.Ledger)
	var named []int64
	r.Flawed = func(entry ledger.Entry) { named = append(named, entry.Sequence) }
	list := func(name, value string) (rows int) {
		for _, err := range r.List(t.Context(), ledger.Filter{More: []ledger.Term{{Name: name, Values: []string{value}}}}, false, query.View{Append: func(text []byte, _ *ledger.Entry) []byte { return text }}) {
			require.NoError(t, err)
			rows++
		}
		return rows
	}
	assert.Zero(t, list("outcome", "denied"))
	assert.Equal(t, []int64{1, 2}, named)
	assert.Equal(t, 3, list("outcome", "changed"))
	assert.Equal(t, []int64{1, 2, 0, 3}, named)
}

func TestAChangeDoesNotTakeARecordOutOfAnAnswerUnnoticed(t *testing.T) {
	for name, c := range map[string]struct {
		from, to string
		filter   ledger.Filter
	}{
		"amount":  {"940.00", "1.00", ledger.Filter{More: []ledger.Term{{Name: "min-amount", Values: []string{"900"}}}}},
		"outcome": {"action.denied", "action.pending", ledger.Filter{More: []ledger.Term{{Name: "outcome", Values: []string{"denied"}}}}},
		"time":    {`"occurred_at":"2`, `"occurred_at":"1`, ledger.Filter{Since: recordtest.Start}},
		"no time": {`"occurred_at":"2`, `"occurred_at":"x`, ledger.Filter{Since: recordtest.Start}},
	} {
		t.Run(name, func(t *testing.T) {
			site := ledgertest.New(t, t.TempDir())
			site.Write(t, recordtest.Denied(2))
			editSegment(t, site, c.from, replacing(c.from, c.to))
			r, told := querytest.Open(t, site.Ledger), 0
			r.Flawed, r.Damaged = func(ledger.Entry) { told++ }, func(error) { told++ }
			assert.Empty(t, ids(t, r.Latest(t.Context(), c.filter)))
			assert.Equal(t, 1, told)
		})
	}
}

func TestAnAmendmentCountsWhereItsIndexDoesNotExpectIt(t *testing.T) {
	site, _, _ := amendedLater(t)
	editSegment(t, site, "parent_event_id", func(text []byte) []byte { return append([]byte("\n"), text...) })
	r := querytest.Open(t, site.Ledger)
	r.Damaged = func(error) {}
	assert.Empty(t, ids(t, r.Latest(t.Context(), ledger.Filter{Types: types{record.EventTypeActionPending}})))
}

// Buffers are used again from segment to segment, while rows and entries of earlier ones are still held.
func TestAnswersFromManySegmentsStayWhole(t *testing.T) {
	site := ledgertest.New(t, t.TempDir())
	site.Settings.SegmentBytes = 40_000
	var all, latest events
	for n := range 400 {
		history := querytest.History(n)
		all, latest = append(all, history...), append(latest, history[len(history)-1])
	}
	site.Write(t, all...)
	r := querytest.Open(t, site.Ledger)
	r.Registry = site.Registry
	for _, err := range r.Latest(t.Context(), ledger.Filter{}) {
		require.NoError(t, err)
		break
	}
	kept, _, err := query.Collect(r.Latest(t.Context(), ledger.Filter{}), len(all))
	require.NoError(t, err)
	var listed []string
	for row, err := range r.List(t.Context(), ledger.Filter{}, false, query.View{Append: func(text []byte, e *ledger.Entry) []byte { return append(text, e.Claims.EventID...) }}) {
		require.NoError(t, err)
		listed = append(listed, string(row))
	}
	assert.Equal(t, idsOf(latest...), listed)
	require.Len(t, kept, len(latest))
	for i, entry := range kept {
		require.Equal(t, latest[i].EventID, entry.Claims.EventID)
		require.Equal(t, entry.Bytes, entry.Record.AppendJSON(nil))
		require.Empty(t, entry.Flaw)
	}
}
