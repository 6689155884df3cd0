package verify_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/spanseal/spanseal/record"
	"github.com/spanseal/spanseal/verify"
)

func TestAStolenKeyLiftsNoDutyToKeep(t *testing.T) {
	s, mandatory := newClassedSite(t), books
	mandatory.Mandatory = new(true)
	s.Write(t, inClass(books, 0, 1)...)
	require.NoError(t, s.keeper().Publish(t.Context(), []record.RetentionClass{mandatory}))
	thief := s.thief()
	s.rotate()
	s.revoke(0, verify.Revocation{})
	require.NoError(t, thief.keeper().Publish(t.Context(), []record.RetentionClass{books}))

	plan, err := s.keeper().PlanErase(t.Context(), only(0), "request 9")
	require.NoError(t, err)
	assert.Zero(t, plan.Records)
	assert.EqualValues(t, 1, plan.Mandatory.Records())
}
