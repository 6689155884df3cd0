package writer_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/spanseal/spanseal/internal/delivery"
	"github.com/spanseal/spanseal/internal/testutil/ledgertest"
	"github.com/spanseal/spanseal/record"
	"github.com/spanseal/spanseal/record/recordtest"
)

func TestRecallKnowsAnAnswerByItsOwnRecord(t *testing.T) {
	site := ledgertest.New(t, t.TempDir())
	answered, onlyInAction := recordtest.Approved(1), recordtest.Approved(2)
	answered.EventType, answered.ToolCalls, answered.Execution = record.EventTypeApprovalDecided, []record.Call{}, record.Execution{}
	site.Write(t, answered, onlyInAction)
	other := answered
	other.Approval.Reviewer.ID = "usr_other"

	w, id := site.Start(t), delivery.AnswerID(&answered)
	found, err := w.Recall(t.Context(), []string{id, delivery.AnswerID(&other), delivery.AnswerID(&onlyInAction)})
	require.NoError(t, err)
	require.Equal(t, map[string]string{id: id}, found)
	require.NoError(t, w.Close(t.Context()))
}
