package retention_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/spanseal/spanseal/internal/ledger"
	"github.com/spanseal/spanseal/internal/retention"
	"github.com/spanseal/spanseal/record"
)

// listed returns the ids of the holds in force, of both kinds.
func (s site) listed() (ids []string) {
	s.t.Helper()
	adminRecords := s.adminRecords()
	scoped, err := retention.ScopeHolds(s.t.Context(), &ledger.Ledger{Backend: s.Settings.Ledger}, adminRecords, func(int, int) {})
	require.NoError(s.t, err)
	for _, hold := range append(retention.Holds(adminRecords), scoped...) {
		ids = append(ids, hold.ID)
	}
	return ids
}

func TestAScopeHoldIsListedAndReleased(t *testing.T) {
	s, ctx, events := newSite(t), t.Context(), actions("short", 3, 4)
	for i := range events[:3] {
		events[i].Scope.LegalHold = new(true)
	}
	events[3].Scope.LegalHold = new(false)
	s.Write(t, append(events[:4:4], amend(events[0], 900))...)
	s.publish(classes...)
	assert.Equal(t, ids(events[:3]...), s.listed())
	assert.EqualValues(t, 2, s.run(s.erasing(byResource(events[0]))).Held)

	_, err := s.keeper().Release(ctx, byResource(events[0]), "meant for a placed hold")
	require.ErrorIs(t, err, retention.ErrNoSuchHold)
	released, err := s.keeper().Release(ctx, ledger.Filter{IDs: ids(events[0])}, "set by mistake")
	require.NoError(t, err)
	assert.Len(t, released, 1)
	assert.Equal(t, ids(events[1:3]...), s.listed())
	assert.EqualValues(t, 2, s.run(s.erasing(byResource(events[0]))).Records)

	// Each kind of hold ends apart from the other.
	byAction := ledger.Filter{IDs: []string{events[1].Correlation.ActionID}}
	s.hold(byAction)
	_, err = s.keeper().Release(ctx, byAction, "case closed")
	require.NoError(t, err)
	assert.Equal(t, ids(events[1:3]...), s.listed())
	placed, _ := s.hold(byAction)
	released, err = s.keeper().ReleaseScopeHolds(ctx, ledger.Filter{}, "set by mistake")
	require.NoError(t, err)
	assert.Len(t, released, 2)
	assert.Equal(t, []string{placed}, s.listed())

	s.Now = s.Now.AddDate(1, 0, 0)
	s.run(s.pruning)
	assert.Equal(t, ids(events[1]), s.kept())
}

func TestALaterRecordSetsItsScopeHoldAnew(t *testing.T) {
	s, flagged := newSite(t), actions("short", 3, 1)[0]
	flagged.Scope.LegalHold = new(true)
	s.Write(t, flagged)
	_, err := s.keeper().Release(t.Context(), ledger.Filter{IDs: []string{flagged.Correlation.ActionID}}, "case closed")
	require.NoError(t, err)
	later := []record.Event{amend(flagged, 900)}
	s.Write(t, later...)
	assert.Equal(t, ids(later...), s.listed())
	assert.EqualValues(t, 2, s.run(s.erasing(byResource(flagged))).Held)
}
