package engine

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/spanseal/spanseal/internal/spantest"
)

func TestABacklogIsReadOnce(t *testing.T) {
	r := newRig(t)
	defer r.close()
	const actions = 2 * sweepLimit
	var before, approvals, after []spantest.Span
	for n := range actions {
		one := spantest.Action{Execution: fmt.Sprint("exe", n), Decision: "a"}
		before = append(before, one.Request(), one.Policy("require_approval"))
		approvals, after = append(approvals, one.Approval("approved")), append(after, one.Tool())
	}
	for _, request := range [][]spantest.Span{before, approvals, after} {
		r.send(request...)
		r.now = r.now.Add(time.Second)
	}
	kept := len(r.store.rows)

	r.pass(settle)
	require.Len(t, r.ledger, 2*actions)
	for i := 0; i < len(r.ledger); i += 2 {
		require.Equal(t, decided, r.ledger[i].EventType)
		require.Equal(t, completed, r.ledger[i+1].EventType)
	}
	require.LessOrEqual(t, r.store.read, kept)
}
