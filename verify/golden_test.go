package verify_test

import (
	"flag"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/spanseal/spanseal/internal/ledger"
	"github.com/spanseal/spanseal/internal/query"
	"github.com/spanseal/spanseal/internal/retention"
	"github.com/spanseal/spanseal/internal/testutil/ledgertest"
	"github.com/spanseal/spanseal/keys"
	"github.com/spanseal/spanseal/record"
	"github.com/spanseal/spanseal/verify"
)

// The golden ledger stands for ledgers already written. A change that needs it
// rebuilt breaks them, and needs a new format version instead.
var rebuild = flag.Bool("rebuild-golden", false, "write the golden ledger again")

const golden = "../testdata/golden"

func exampleSite(t *testing.T, dir string) site {
	s := site{ledgertest.New(t, dir), t}
	s.Settings.Signer, s.Registry = exampleKey()
	s.Settings.SegmentBytes = 17 << 10
	return s
}

func buildGolden(t *testing.T) {
	dir := t.TempDir()
	s := exampleSite(t, dir)
	require.NoError(t, os.Mkdir(s.Ledger, 0o700))
	s.write(filepath.Join(s.Ledger, "ledger.json"), []byte(`{"version":1,"writer":"0123456789ab"}`+"\n"))
	events := ledgertest.Events(0, 12)
	events[11].Correlation.ParentEventID = events[3].EventID
	s.Write(t, events[:7]...)
	s.Now = s.Now.AddDate(0, 0, 1)
	s.Write(t, events[7:]...)

	keeper, err := retention.Open(t.Context(), s.Settings, query.Finder)
	require.NoError(t, err)
	require.NoError(t, keeper.Publish(t.Context(), []record.RetentionClass{{Name: "default", Duration: "100y", Purpose: "an example"}}))
	_, _, err = keeper.Hold(t.Context(), ledger.Filter{Resources: []string{"inv_000001"}}, "case 2027-031")
	require.NoError(t, err)
	plan, err := keeper.PlanErase(t.Context(), ledger.Filter{Resources: []string{"inv_000006"}}, "erasure request 2027-114")
	require.NoError(t, err)
	_, err = keeper.Apply(t.Context(), plan)
	require.NoError(t, err)

	listing, err := s.Registry.Marshal()
	require.NoError(t, err)
	s.write(filepath.Join(dir, keys.RegistryFile), listing)
	s.remove(append(s.files(dir, "*/*.lock"), s.Keys, filepath.Join(s.Ledger, "home.json"), golden)...)
	require.NoError(t, os.CopyFS(golden, os.DirFS(dir)))
}

func TestGoldenLedger(t *testing.T) {
	if *rebuild {
		buildGolden(t)
	}
	dir := t.TempDir()
	require.NoError(t, os.CopyFS(dir, os.DirFS(golden)))
	s := exampleSite(t, dir)
	var err error
	s.Registry, err = keys.LoadRegistry(filepath.Join(dir, keys.RegistryFile))
	require.NoError(t, err)
	report := s.verify()
	require.Equal(t, verify.StatusValid, report.Status, report)
	assert.EqualValues(t, 12, report.Chains[0].Anchored)
	assert.EqualValues(t, 1, report.Omissions[0].Removed)

	l, err := ledger.Open(t.Context(), s.Ledger)
	require.NoError(t, err)
	summary, indexed := l.Summary(t.Context(), ledger.Segment{Chain: report.Chains[0].ID, Closed: true})
	require.True(t, indexed)
	assert.EqualValues(t, 5, summary.End)
	var found []int64
	for entry, err := range l.Find(t.Context(), "inv_000002", "inv_000007") {
		require.NoError(t, err)
		found = append(found, entry.Sequence)
	}
	assert.Equal(t, []int64{2, 7}, found)

	s.Write(t, ledgertest.Events(100, 6)...)
	report = s.verify()
	assert.Equal(t, verify.StatusValid, report.Status, report)
	assert.EqualValues(t, 18, report.Chains[0].Anchored)
}
