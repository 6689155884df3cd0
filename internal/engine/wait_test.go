package engine

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/spanseal/spanseal/internal/testutil/spantest"
	"github.com/spanseal/spanseal/record"
)

func TestHowLongAnActionWaits(t *testing.T) {
	const violation = record.EventTypeActionViolation
	type spans = []spantest.Span
	ask, other := a.Policy("require_approval"), a.Tool().With(attrs{"tool_call.arguments": "other"})
	for name, c := range map[string]struct {
		send spans
		kind record.EventType
		wait time.Duration
	}{
		"only defaults are missing":      {spans{a.Request(), a.Policy("block")}, denied, settle},
		"the requester is missing":       {spans{a.Request().Without("actors.requester"), a.Policy("block")}, denied, maxWait},
		"blocked, and ran":               {spans{a.Policy("block"), a.Tool()}, violation, settle},
		"rejected, and ran":              {spans{a.Request(), ask, a.Approval("rejected"), a.Tool()}, violation, 3 * settle},
		"approved for other arguments":   {spans{a.Request(), ask, a.Approval("approved"), other}, violation, 3 * settle},
		"blocked and rejected, then ran": {spans{a.Policy("block"), a.Approval("rejected"), a.Tool()}, violation, settle},
	} {
		t.Run(name, func(t *testing.T) {
			r := setUp(t)
			r.defaults = nil
			r.powerCut()
			r.send(c.send...)
			r.pass(0)
			approvals := len(r.ledger)
			r.pass(c.wait - time.Millisecond)
			require.Len(t, r.ledger, approvals)
			r.pass(2 * time.Millisecond)
			require.Len(t, r.ledger, approvals+1)
			require.Equal(t, c.kind, r.ledger[approvals].EventType)
		})
	}
}

func TestAnApprovalThatIsALittleLateLeavesNoViolation(t *testing.T) {
	r := setUp(t)
	r.send(a.Request(), a.Policy("require_approval"), a.Approval("rejected").At(30*time.Second), a.Tool())
	r.pass(2 * settle)
	r.send(a.Approval("approved").With(attrs{"request_id": "second"}))
	r.pass(maxWait)
	r.expect(decided, decided, completed)
}
