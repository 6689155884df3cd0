package query_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/spanseal/spanseal/internal/ledger"
	"github.com/spanseal/spanseal/internal/query"
	"github.com/spanseal/spanseal/internal/retention"
	"github.com/spanseal/spanseal/internal/testutil/ledgertest"
	"github.com/spanseal/spanseal/internal/testutil/querytest"
	"github.com/spanseal/spanseal/record"
	"github.com/spanseal/spanseal/record/recordtest"
)

// varied writes 60 actions and three violations, of which 100 is reviewed, and 101 was
// reviewed and then amended. It reads them in two updates.
func varied(t *testing.T) (*ledgertest.Site, *query.Index) {
	t.Helper()
	events := []record.Event{querytest.Violation(100), querytest.Violation(101), querytest.Violation(102), querytest.TimedOut(103)}
	for n := range 60 {
		for _, e := range querytest.History(n) {
			e.RequestedAction.Amount.Value = []string{"", "5", "940.00", "-3.5", "10000"}[n%5]
			if e.Approval.Decision == record.ApprovalDecisionApproved {
				e.Approval.Reviewer.ID = []string{"usr_77", "usr_771", "usr_1042"}[n%3]
			}
			events = append(events, e)
		}
	}
	site := ledgertest.New(t, t.TempDir())
	site.Settings.SegmentBytes = 40 << 10
	site.Write(t, events...)
	x := query.NewIndex(querytest.Open(t, site.Ledger).Ledger(), func(*ledger.Entry) query.Label { return query.Label{} })
	require.NoError(t, x.Update(t.Context(), site.Registry, false))

	keeper, err := retention.Open(t.Context(), site.Settings, query.Finder)
	require.NoError(t, err)
	keeper.By.ID = "usr_9"
	for _, e := range events[:2] {
		_, err := keeper.Note(t.Context(), record.EventTypeLedgerReview, record.Act{Reason: "seen", Review: record.Review{EventID: e.EventID, Verdict: record.VerdictAccepted}})
		require.NoError(t, err)
	}
	site.Write(t, querytest.Amends(events[1], events[1]))
	require.NoError(t, x.Update(t.Context(), site.Registry, true))
	return site, x
}

func parse(t require.TestingT, given map[string][]string) ledger.Filter {
	f, err := query.ParseFilter(given, query.NewLookup(nil), recordtest.Start)
	require.NoError(t, err)
	return f
}

func TestFilters(t *testing.T) {
	_, x := varied(t)
	for _, c := range []struct {
		name, value string
		want        []int
	}{
		{"approved-by", "usr_77", []int{21, 51}},
		{"rejected-by", "usr_77", nil},
		{"receipt", "pay_000007", []int{7}},
		{"about", "pay_000007", []int{7}},
		{"about", querytest.Pending(11).EventID, []int{11}},
		{"review", "closed", []int{100}},
		{"review", "open", []int{101, 102, 103}},
		{"outcome", "Unknown", []int{103}},
		{"evidence", "lacking", []int{9}},
		{"max-amount", "-3.5", []int{3, 8, 13, 18, 23, 28, 33, 38, 43, 48, 53, 58}},
	} {
		var want, got []string
		for _, n := range c.want {
			want = append(want, fmt.Sprintf("inv_%06d", n))
		}
		page, _ := x.Search(parse(t, map[string][]string{c.name: {c.value}}), query.Order{By: "time"}, 0, 100)
		for _, match := range page {
			got = append(got, match.Resource)
		}
		assert.Equal(t, want, got, "%s %s", c.name, c.value)
	}
}

func TestIndexAgreesWithReader(outer *testing.T) {
	site, x := varied(outer)
	reader := querytest.Open(outer, site.Ledger)
	first := recordtest.Approved(1)
	texts := []string{
		"usr_77", "usr_1042", "invoice_agent", "erp.pay_invoice", "invoice.pay", "inv_000011", "pay_000021", "org_example", "head_of_payables", "EUR", "payment_approver",
		querytest.Pending(1).EventID, querytest.Violation(101).EventID, first.Correlation.ActionID, first.Policy.DecisionID, first.Evidence.ManifestRef,
	}
	rapid.Check(outer, func(t *rapid.T) {
		given := map[string][]string{}
		for _, option := range rapid.SliceOfN(rapid.SampledFrom(query.Options()), 0, 2).Draw(t, "options") {
			values := texts
			switch option.Name {
			case "type":
				values = []string{"completed", "denied", "violation"}
			case "since":
				values = []string{record.Time(recordtest.Start.Add(20 * time.Second))}
			case "until":
				values = []string{record.Time(recordtest.Start.Add(40 * time.Second))}
			case "min-amount", "max-amount":
				values = []string{"5", "940", "-10"}
			default:
				if option.Known != nil {
					values = option.Known
				}
			}
			given[option.Name] = rapid.SliceOfN(rapid.SampledFrom(values), 1, 4).Draw(t, option.Name)
		}
		f := parse(t, given)
		want, _, err := query.Collect(reader.Latest(outer.Context(), f), 100)
		require.NoError(t, err)
		got, total, err := query.Collect(x.Entries(outer.Context(), f, site.Registry), 100)
		require.NoError(t, err)
		require.Equal(t, want, got)

		order := query.Order{By: rapid.SampledFrom([]string{"time", "amount", "resource", "outcome"}).Draw(t, "by"), Descending: rapid.Bool().Draw(t, "down")}
		all, _ := x.Search(f, order, 0, 100)
		from := rapid.IntRange(0, total).Draw(t, "from")
		page, _ := x.Search(f, order, from, 3)
		require.True(t, slices.Equal(all[from:min(from+3, total)], page))
	})
}

func TestHistoriesHaveTheirReviews(t *testing.T) {
	site, x := varied(t)
	reader := querytest.Open(t, site.Ledger)
	latest, _, err := query.Collect(reader.Latest(t.Context(), ledger.Filter{Resources: []string{"inv_000011", "inv_000100", "inv_000101"}}), 3)
	require.NoError(t, err)
	want, err := reader.Histories(t.Context(), latest)
	require.NoError(t, err)
	for _, history := range want {
		got, err := x.History(t.Context(), history.Latest.Claims.EventID, site.Registry)
		require.NoError(t, err)
		assert.Equal(t, history, got)
	}
	assert.True(t, want[0].Closes(&want[0].Reviews[0]))
	assert.False(t, want[2].Closes(&want[2].Reviews[0]), "an amendment opens it again")

	owners, err := x.Owners(t.Context(), querytest.Decided(11).EventID)
	require.NoError(t, err)
	assert.Equal(t, []string{want[1].Latest.Claims.EventID}, owners)
}
