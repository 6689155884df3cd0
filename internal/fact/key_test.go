package fact

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/spanseal/spanseal/record"
)

// An erasure works out from a record the ids that the processor would give.
func TestActionIDsAreThoseThatARecordGives(t *testing.T) {
	for field, kind := range map[Field]record.IDKind{DecisionID: record.IDKindDecision, CallID: record.IDKindCall, RequestID: record.IDKindRequest} {
		assert.Equal(t, record.ActionID("org", "exe", kind, "id"), Key{"org", "exe", field, "id"}.ActionID())
	}
}
