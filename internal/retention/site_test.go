package retention_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"
	"github.com/stretchr/testify/require"

	"github.com/spanseal/spanseal/internal/ledger"
	"github.com/spanseal/spanseal/internal/query"
	"github.com/spanseal/spanseal/internal/retention"
	"github.com/spanseal/spanseal/internal/testutil/ledgertest"
	"github.com/spanseal/spanseal/record"
	"github.com/spanseal/spanseal/record/recordtest"
	"github.com/spanseal/spanseal/verify"
)

// site is a ledger with about five records a segment.
type site struct {
	*ledgertest.Site
	t *testing.T
}

var classes = []record.RetentionClass{
	{Name: "long", Duration: "10y", Purpose: "bookkeeping"},
	{Name: "short", Duration: "30d", Purpose: "support"},
}

func newSite(t *testing.T) site {
	s := site{ledgertest.New(t, t.TempDir()), t}
	s.Settings.SegmentBytes, s.Settings.Classes = 17<<10, []string{"long", "short"}
	return s
}

// actions returns sample actions of one class.
func actions(class string, first, n int) []record.Event {
	events := ledgertest.Events(first, n)
	for i := range events {
		events[i].Scope.RetentionClass = class
	}
	return events
}

// amend returns a record that replaces e. Its id is that of sample n.
func amend(e record.Event, n int) record.Event {
	e.Correlation.ParentEventID, e.Correlation.Supersedes, e.EventID = e.EventID, nil, recordtest.Allowed(n).EventID
	return e
}

// looseApproval returns the approval record of e as it is when it came before
// anything linked it to e's decision. Its ids are those of sample n.
func looseApproval(e record.Event, n int) record.Event {
	other := recordtest.Allowed(n)
	e.EventID, e.EventType, e.Correlation.ActionID = other.EventID, record.EventTypeApprovalDecided, other.Correlation.ActionID
	e.Policy, e.ToolCalls, e.RequestedAction, e.Lineage.Steps = record.Policy{}, nil, record.RequestedAction{}, nil
	return e
}

func byResource(events ...record.Event) (filter ledger.Filter) {
	for _, e := range events {
		filter.Resources = append(filter.Resources, e.RequestedAction.Resource.ID)
	}
	return filter
}

func ids(events ...record.Event) (all []string) {
	for _, e := range events {
		all = append(all, e.EventID)
	}
	return all
}

func counts(tallies retention.Tallies) map[string]int64 {
	all := map[string]int64{}
	for class, tally := range tallies {
		all[class] = tally.Records
	}
	return all
}

func (s site) keeper() *retention.Keeper {
	s.t.Helper()
	keeper, err := retention.Open(s.t.Context(), s.Settings, query.Finder)
	require.NoError(s.t, err)
	return keeper
}

func (s site) publish(classes ...record.RetentionClass) {
	s.t.Helper()
	require.NoError(s.t, s.keeper().Publish(s.t.Context(), classes))
}

func (s site) hold(filter ledger.Filter) (id string, covered int64) {
	s.t.Helper()
	id, covered, err := s.keeper().Hold(s.t.Context(), filter, "case 7")
	require.NoError(s.t, err)
	return id, covered
}

// planning makes a plan of a prune or an erasure.
type planning func(*retention.Keeper) (*retention.Plan, error)

func (s site) pruning(k *retention.Keeper) (*retention.Plan, error) {
	return k.PlanPrune(s.t.Context(), s.Now)
}

func (s site) erasing(filter ledger.Filter) planning {
	return func(k *retention.Keeper) (*retention.Plan, error) {
		return k.PlanErase(s.t.Context(), filter, "request 9")
	}
}

func (s site) try(plan planning) (*retention.Plan, error) {
	keeper, err := retention.Open(s.t.Context(), s.Settings, query.Finder)
	if err != nil {
		return nil, err
	}
	planned, err := plan(keeper)
	if err == nil {
		_, err = keeper.Apply(s.t.Context(), planned)
	}
	return planned, err
}

// run plans and applies, and checks that the ledger verifies afterwards.
func (s site) run(plan planning) *retention.Plan {
	s.t.Helper()
	planned, err := s.try(plan)
	require.NoError(s.t, err)
	s.valid()
	return planned
}

func (s site) verify() *verify.Report {
	s.t.Helper()
	report, err := verify.Ledger(s.t.Context(), s.Ledger, verify.Settings{Registry: s.Registry, Anchors: s.Anchors})
	require.NoError(s.t, err)
	return report
}

func (s site) valid() *verify.Report {
	s.t.Helper()
	report := s.verify()
	require.Equal(s.t, verify.StatusValid, report.Status, "%+v", report)
	return report
}

// kept returns the event ids of the records that are there, without the admin records.
func (s site) kept() (ids []string) {
	s.t.Helper()
	d, err := query.Open(s.t.Context(), &ledger.Ledger{Backend: s.Settings.Ledger})
	require.NoError(s.t, err)
	for entry, err := range d.All(s.t.Context(), ledger.Filter{}) {
		require.NoError(s.t, err)
		if ledger.ClassOf(entry.Chain) != ledger.ClassLedger {
			ids = append(ids, entry.Claims.EventID)
		}
	}
	return ids
}

// text returns all that the files under dir hold, decompressed.
func (s site) text(dir string) string {
	var all strings.Builder
	require.NoError(s.t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := os.ReadFile(path)
		if err == nil && strings.Contains(path, ".zst") {
			data, _ = zstd.DecodeTo(nil, data) // An unfinished file gives what it has.
		}
		all.Write(data)
		return err
	}))
	return all.String()
}

// holds reports whether any file of the ledger has the text.
func (s site) holds(text string) bool { return strings.Contains(s.text(s.Ledger), text) }

func (s site) file(pattern string) string {
	s.t.Helper()
	files, err := filepath.Glob(filepath.Join(s.Ledger, pattern))
	require.NoError(s.t, err)
	require.NotEmpty(s.t, files, pattern)
	return files[0]
}

func (s site) edit(pattern string, edit func(string) string) {
	s.t.Helper()
	data, err := os.ReadFile(s.file(pattern))
	require.NoError(s.t, err)
	edited := edit(string(data))
	require.NotEqual(s.t, string(data), edited)
	require.NoError(s.t, os.WriteFile(s.file(pattern), []byte(edited), 0o600))
}
