package engine

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/spanseal/spanseal/record"
	"github.com/spanseal/spanseal/record/recordtest"
)

func TestAnObservedActionThatLostEvidenceIsAValidRecord(t *testing.T) {
	e := recordtest.Approved(1)
	e.EventType, e.Catalog = record.EventTypeActionObserved, []record.CatalogEntry{{Name: "*", Digest: e.Policy.PolicyDigest}}
	e.Policy, e.Approval, e.RecordedAt = record.Policy{}, record.Approval{}, e.OccurredAt
	require.True(t, e.Valid())
	flaws{lost: 1}.mark(&e)
	assert.Equal(t, record.EventTypeActionIncomplete, e.EventType)
	assert.True(t, e.Valid())
}
