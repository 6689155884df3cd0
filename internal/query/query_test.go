package query_test

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/spanseal/spanseal/internal/ledger"
	"github.com/spanseal/spanseal/internal/query"
	"github.com/spanseal/spanseal/internal/testutil/ledgertest"
	"github.com/spanseal/spanseal/internal/testutil/querytest"
	"github.com/spanseal/spanseal/keys"
	"github.com/spanseal/spanseal/record"
	"github.com/spanseal/spanseal/record/recordtest"
)

type (
	events = []record.Event
	types  = []record.EventType
)

func ids(t *testing.T, entries ledger.Entries) []string {
	t.Helper()
	found := []string{}
	for entry, err := range entries {
		require.NoError(t, err)
		found = append(found, entry.Claims.EventID)
	}
	return found
}

func wholeIDs(t *testing.T, d *query.Reader, filter ledger.Filter) []string {
	t.Helper()
	entries, _, err := d.Whole(t.Context(), filter)
	require.NoError(t, err)
	return ids(t, entries)
}

func idsOf(all ...record.Event) []string {
	found := []string{}
	for _, e := range all {
		found = append(found, e.EventID)
	}
	return found
}

func TestChoosing(t *testing.T) {
	// Action 1 is amended twice, last in another chain. Action 3 is joined to action 2.
	pending, decided := querytest.Pending(1), querytest.Decided(1)
	second := querytest.Amends(recordtest.Approved(1), pending)
	third := querytest.Amends(querytest.Violation(1), second)
	third.Scope.RetentionClass = "long"
	two, three := querytest.TimedOut(2), recordtest.Allowed(3)
	joined := querytest.Amends(recordtest.Allowed(2), two, three)
	waiting, denied := querytest.Pending(4), recordtest.Denied(5)
	// A parameter that looks like a link hides nothing.
	sly := recordtest.Allowed(6)
	sly.RequestedAction.Parameters = map[string]string{"parent_event_id": denied.EventID, "event_type": string(record.EventTypeActionDenied)}
	sly.Actors.Requester.ID, sly.Scope.OrganizationRef = `DOMAIN\"jo"`, "org_other"
	// The same request in another organization is another request.
	foreign := querytest.Renamed(decided, "foreign")
	foreign.Scope.OrganizationRef = "org_other"

	site := ledgertest.New(t, t.TempDir())
	site.Settings.Classes, site.Settings.SegmentBytes = []string{"long"}, 8000
	site.Write(t, pending, decided, second, third, two, three, joined, waiting, denied, sly, foreign)
	// After a takeover, another writer's chain has an event again.
	replica := ledgertest.New(t, t.TempDir())
	replica.Write(t, denied, pending)
	chains, err := filepath.Glob(filepath.Join(replica.Ledger, "default-*"))
	require.NoError(t, err)
	require.NoError(t, os.Rename(chains[0], filepath.Join(site.Ledger, filepath.Base(chains[0]))))
	both := &keys.Registry{Version: site.Registry.Version, Keys: slices.Concat(site.Registry.Keys, replica.Registry.Keys)}

	one, at := events{third, second, pending, decided}, func(n int) time.Time { return recordtest.Start.Add(time.Duration(n) * time.Second) }
	for name, tc := range map[string]struct {
		filter        ledger.Filter
		latest, whole events
	}{
		"nothing set":         {ledger.Filter{}, events{third, joined, waiting, denied, sly}, append(one, joined, two, three, waiting, denied, sly)},
		"no longer pending":   {ledger.Filter{Types: types{record.EventTypeActionPending}}, events{waiting}, nil},
		"type in a parameter": {ledger.Filter{Types: types{record.EventTypeActionDenied}}, events{denied}, nil},
		"approvals by type":   {ledger.Filter{Types: types{record.EventTypeApprovalDecided}}, events{decided, foreign}, nil},
		"approval by its id":  {ledger.Filter{IDs: []string{decided.EventID}}, events{decided}, nil},
		"first event's id":    {ledger.Filter{IDs: []string{pending.EventID}}, events{third}, one},
		"request id":          {ledger.Filter{IDs: []string{pending.Approval.RequestID}}, events{third}, one},
		"manifest ref":        {ledger.Filter{IDs: []string{pending.Evidence.ManifestRef}}, events{third}, one},
		"joined action's id":  {ledger.Filter{IDs: []string{three.Correlation.ActionID}}, events{joined}, events{joined, two, three}},
		"finding":             {ledger.Filter{Findings: []record.FindingCode{record.FindingCodeApprovalMismatch}}, events{third}, one},
		"reviewer":            {ledger.Filter{Actors: []string{"usr_2210"}}, events{third}, one},
		"actor with escapes":  {ledger.Filter{Actors: []string{`DOMAIN\"jo"`}}, events{sly}, nil},
		"either resource":     {ledger.Filter{Resources: []string{"inv_000004", "inv_000005"}}, events{waiting, denied}, nil},
		"resource is no id":   {ledger.Filter{IDs: []string{"inv_000004"}}, nil, nil},
		"organization":        {ledger.Filter{Organizations: []string{"org_other"}}, events{sly}, nil},
		"both must hold":      {ledger.Filter{Organizations: []string{"org_other"}, Resources: []string{"inv_000004"}}, nil, nil},
		"replaced from afar":  {ledger.Filter{Since: at(3), Until: at(5)}, events{waiting}, nil},
	} {
		t.Run(name, func(t *testing.T) {
			if tc.whole == nil {
				tc.whole = tc.latest
			}
			for _, few := range []int{100, 0} {
				d := querytest.Open(t, site.Ledger)
				d.SetFew(few)
				assert.ElementsMatch(t, idsOf(tc.latest...), ids(t, d.Latest(t.Context(), tc.filter)), "few: %d", few)
				assert.ElementsMatch(t, idsOf(tc.whole...), wholeIDs(t, d, tc.filter), "few: %d", few)
			}
			chosen, right := among(t, site.Ledger, both, tc.filter)
			assert.ElementsMatch(t, idsOf(tc.latest...), chosen)
			assert.True(t, right)
		})
	}

	d := querytest.Open(t, site.Ledger)
	assert.Len(t, ids(t, d.All(t.Context(), ledger.Filter{})), 11)
	latest, _, err := query.Collect(d.Latest(t.Context(), ledger.Filter{IDs: []string{third.EventID}}), 1)
	require.NoError(t, err)
	histories, err := d.Histories(t.Context(), latest)
	require.NoError(t, err)
	assert.Len(t, histories[0].Earlier, 2)
	require.Len(t, histories[0].Approvals, 1)
	assert.Equal(t, decided.EventID, histories[0].Approvals[0].Claims.EventID)
}

func TestAnApprovalBringsNoOtherApproval(t *testing.T) {
	first := querytest.Decided(1)
	second := querytest.Renamed(first, "second")
	second.Approval.Reviewer.ID = "usr_other"
	site := ledgertest.New(t, t.TempDir())
	site.Write(t, first, second)
	for _, few := range []int{100, 0} {
		d := querytest.Open(t, site.Ledger)
		d.SetFew(few)
		assert.Equal(t, idsOf(first), wholeIDs(t, d, ledger.Filter{IDs: []string{first.EventID}}), "few: %d", few)
	}
}

func TestRecordsWrittenMeanwhileStayUnseen(t *testing.T) {
	site := ledgertest.New(t, t.TempDir())
	site.Settings.SegmentBytes = 5000
	w, pending := site.Start(t), querytest.Pending(1)
	require.NoError(t, w.Append(t.Context(), events{pending}, time.Time{}))
	d := querytest.Open(t, site.Ledger)
	later := append(events{querytest.Amends(recordtest.Approved(1), pending)}, ledgertest.Events(2, 5)...)
	require.NoError(t, w.Append(t.Context(), later, time.Time{}))
	assert.Equal(t, idsOf(pending), ids(t, d.Latest(t.Context(), ledger.Filter{})))
}

func TestEscapesAndDamageHideNothing(t *testing.T) {
	site := ledgertest.New(t, t.TempDir())
	violation := querytest.Violation(1)
	site.Write(t, violation, recordtest.Allowed(2))
	segments, err := filepath.Glob(filepath.Join(site.Ledger, "*", "*.jsonl"))
	require.NoError(t, err)
	text, err := os.ReadFile(segments[0])
	require.NoError(t, err)
	text = bytes.Replace(text, []byte(`action.violation"`), []byte(`action.\u0076iolation"`), 1)
	require.NoError(t, os.WriteFile(segments[0], append(text, "{broken\n"...), 0o600))

	d := querytest.Open(t, site.Ledger)
	_, _, err = query.Collect(d.Latest(t.Context(), ledger.Filter{}), 1)
	require.ErrorIs(t, err, ledger.ErrDamaged)

	var told []error
	d.Damaged = func(err error) { told = append(told, err) }
	d.SetFew(0)
	assert.Len(t, ids(t, d.Latest(t.Context(), ledger.Filter{})), 2)
	assert.Equal(t, idsOf(violation), ids(t, d.Latest(t.Context(), ledger.Filter{Types: types{record.EventTypeActionViolation}})))
	require.Len(t, told, 1)
	assert.ErrorContains(t, told[0], "sequence 2")
}
