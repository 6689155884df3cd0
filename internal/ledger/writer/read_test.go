package writer_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/mod/sumdb/tlog"

	"github.com/spanseal/spanseal/internal/blob"
	"github.com/spanseal/spanseal/internal/ledger"
	"github.com/spanseal/spanseal/internal/testutil/ledgertest"
	"github.com/spanseal/spanseal/record"
)

// smallSegments holds about five records a segment.
const smallSegments = 17 << 10

func newSite(t *testing.T) *ledgertest.Site {
	site := ledgertest.New(t, t.TempDir())
	site.Settings.SegmentBytes = smallSegments
	return site
}

// readAll returns every line of a ledger, by chain and sequence.
func readAll(t *testing.T, backend blob.Reader) []ledger.Entry {
	t.Helper()
	l := &ledger.Ledger{Backend: backend}
	chains, err := l.Chains(t.Context())
	require.NoError(t, err)
	var entries []ledger.Entry
	for _, chain := range chains {
		for _, segment := range chain.Segments {
			content, err := l.Read(t.Context(), segment, nil)
			require.NoError(t, err)
			for line := range content.Lines() {
				entry, err := line.Parse()
				require.NoError(t, err)
				entries = append(entries, entry)
			}
		}
	}
	return entries
}

func glob(t *testing.T, dir, pattern string) []string {
	t.Helper()
	files, err := filepath.Glob(filepath.Join(dir, pattern))
	require.NoError(t, err)
	require.NotEmpty(t, files, pattern)
	return files
}

func editFile(t *testing.T, file string, edit func([]byte) []byte) {
	t.Helper()
	data, err := os.ReadFile(file)
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(file, edit(data), 0o600))
}

// eachIndexState runs a test with the indexes as written, damaged and gone.
func eachIndexState(t *testing.T, events []record.Event, test func(*testing.T, *ledger.Ledger)) {
	site := newSite(t)
	site.Write(t, events...)
	ledger, err := ledger.Open(t.Context(), site.Ledger)
	require.NoError(t, err)
	indexes := glob(t, site.Ledger, "*/*.index")

	t.Run("whole", func(t *testing.T) { test(t, ledger) })
	for i, file := range indexes {
		editFile(t, file, func(data []byte) []byte {
			// Damage the header of one, and all that follows it of the next.
			for at := range data {
				if i%2 == 0 && at == 30 || i%2 == 1 && at > 610 {
					data[at]++
				}
			}
			return data
		})
	}
	t.Run("damaged", func(t *testing.T) { test(t, ledger) })
	for _, file := range indexes {
		require.NoError(t, os.Remove(file))
	}
	t.Run("gone", func(t *testing.T) { test(t, ledger) })
}

func TestFind(t *testing.T) {
	events := ledgertest.Events(0, 33)
	events[3].Correlation.CorrelationID, events[32].Correlation.CorrelationID = "a \"shared\"\n id", "a \"shared\"\n id"
	events[7].Lineage.EventIDs[1] = "producer-7"
	events[9].RequestedAction.Purpose = "producer-7"
	eachIndexState(t, events, func(t *testing.T, ledger *ledger.Ledger) {
		find := func(ids ...string) (sequences []int64) {
			for entry, err := range ledger.Find(t.Context(), ids...) {
				require.NoError(t, err)
				sequences = append(sequences, entry.Record.AuditEvent.Sequence)
			}
			return sequences
		}
		var all []string
		for _, i := range []int64{1, 11, 31} {
			e := &events[i]
			for _, id := range []string{
				e.EventID, e.Correlation.ActionID, e.Correlation.ExecutionID, e.Correlation.TraceID,
				e.Policy.DecisionID, e.Approval.RequestID, e.ToolCalls[0].CallID, e.RequestedAction.Resource.ID,
			} {
				assert.Equal(t, []int64{i}, find(id), id)
				all = append(all, id, id+"x")
			}
		}
		assert.Equal(t, []int64{1, 11, 31}, find(all...))
		assert.Equal(t, []int64{3, 32}, find("a \"shared\"\n id"))
		assert.Equal(t, []int64{7}, find("producer-7"))
		assert.Empty(t, find("inv_00001", ""))
		assert.Empty(t, find())
	})
}

func TestProofsHoldAgainstTheCheckpoint(t *testing.T) {
	eachIndexState(t, ledgertest.Events(0, 43), func(t *testing.T, l *ledger.Ledger) {
		chains, err := l.Chains(t.Context())
		require.NoError(t, err)
		latest, err := ledger.Latest(t.Context(), l.Backend, chains[0].ID)
		require.NoError(t, err)
		require.EqualValues(t, 43, latest.Size)
		var at ledger.Position
		for _, entry := range readAll(t, l.Backend) {
			tree := l.Tree(chains[0])
			proof, err := tree.Prove(t.Context(), entry.Sequence, latest.Size)
			require.NoError(t, err)
			require.NoError(t, tlog.CheckRecord(proof, latest.Size, latest.Root, entry.Sequence, ledger.Leaf(entry.Signed)))
			at.Add(entry.Signed)
			root, err := tree.Root(t.Context(), at.Size)
			require.NoError(t, err)
			require.Equal(t, at.Root(), root)
		}
		_, err = l.Tree(chains[0]).Root(t.Context(), 44)
		assert.ErrorIs(t, err, ledger.ErrDamaged)
	})
}

func TestSegmentClosedAfterListing(t *testing.T) {
	site := newSite(t)
	site.Write(t, ledgertest.Events(0, 2)...)
	ledger := &ledger.Ledger{Backend: site.Settings.Ledger}
	chains, err := ledger.Chains(t.Context())
	require.NoError(t, err)
	site.Write(t, ledgertest.Events(2, 10)...)
	content, err := ledger.Read(t.Context(), chains[0].Segments[0], nil)
	require.NoError(t, err)
	assert.True(t, content.Closed)
	assert.GreaterOrEqual(t, len(content.Data), smallSegments)
}
