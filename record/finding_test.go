package record_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/spanseal/spanseal/record"
	"github.com/spanseal/spanseal/record/recordtest"
)

func TestNeedsAttention(t *testing.T) {
	e := recordtest.Allowed(1)
	assert.False(t, e.NeedsAttention())
	e.ToolCalls[0].Status = record.CallStatusUnknown
	assert.True(t, e.NeedsAttention(), "an unknown result")

	var quiet []record.FindingCode
	for _, code := range record.FindingCodeValues() {
		e = recordtest.Denied(1)
		if e.Findings = []record.Finding{{Code: code}}; !e.NeedsAttention() {
			quiet = append(quiet, code)
		}
	}
	assert.ElementsMatch(t, []record.FindingCode{
		"invalid_value", "attributes_dropped", "reviewer_role_unverified", "late_evidence", "values_differ",
	}, quiet)
}
