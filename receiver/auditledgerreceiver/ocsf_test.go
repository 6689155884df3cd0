package auditledgerreceiver

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/ocsf/ocsf-toolkit/eventschema"
	"github.com/ocsf/ocsf-toolkit/jsonio"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/spanseal/spanseal/internal/ledger"
	"github.com/spanseal/spanseal/internal/testutil/querytest"
	"github.com/spanseal/spanseal/record"
	"github.com/spanseal/spanseal/record/recordtest"
	"github.com/spanseal/spanseal/verify"
)

// ocsfIssues returns OCSF's own validator, with the compiled schema that comes with it.
func ocsfIssues(t *testing.T) func(body string) []eventschema.ProcessingIssue {
	dir, err := exec.CommandContext(t.Context(), "go", "list", "-m", "-f", "{{.Dir}}", "github.com/ocsf/ocsf-toolkit").Output()
	require.NoError(t, err)
	schema, err := eventschema.New(filepath.Join(strings.TrimSpace(string(dir)), "test", "schema_v"+ocsfVersion+".json"))
	require.NoError(t, err)
	validator, err := schema.NewEventProcessorPipeline(eventschema.NewValidation())
	require.NoError(t, err)
	return func(body string) []eventschema.ProcessingIssue {
		event, err := jsonio.DecodeObject(strings.NewReader(body))
		require.NoError(t, err)
		result, err := validator.ProcessEvent(event)
		require.NoError(t, err)
		return append(result.Validation.Errors, result.Validation.Warnings...)
	}
}

func TestOCSFEventsSatisfyOCSFsSchema(t *testing.T) {
	issues := ocsfIssues(t)
	long := recordtest.Allowed(7)
	long.RequestedAction.Purpose = strings.Repeat("long ", 40_000)
	events := []record.Event{
		recordtest.Allowed(0), recordtest.Denied(1), querytest.Violation(2), querytest.Decided(3),
		querytest.Pending(4), querytest.TimedOut(5), querytest.Unapproved(6), long, recordtest.Allowed(8),
	}
	b := newBench(t, events...)
	lines := b.spoil(t, events[8].EventID, "\xff")
	b.config.Format = FormatOCSF
	b.start(t)
	wants := [][]string{
		{`"class_uid":6003`, `"action_id":1`, `"status_id":1`, `"severity_id":1`, `"app_uid":"` + events[0].Actors.Agent.ID},
		{`"action_id":2`, `"status":"not_started"`},
		{`"severity_id":4`, `"is_alert":true`, `"findings":["approval_mismatch"]`},
		{`"actor":{"user":{"uid":"` + events[3].Approval.Reviewer.ID},
		{`"is_alert":false`}, {`"status_id":0`, `"severity_id":3`}, {`"severity_id":3`}, nil,
		{`"class_uid":6008`, `"status_code":"malformed_record"`, `"severity_id":4`},
	}
	for i, want := range wants {
		body := b.next(t).Body().Str()
		assert.Empty(t, issues(body), i)
		for _, part := range want {
			assert.Contains(t, body, part)
		}
		if event, _ := jsonio.DecodeObject(strings.NewReader(body)); i < 8 {
			assert.Equal(t, lines[i], event["raw_data"])
		}
		assert.NotEmpty(t, issues(strings.Replace(body, `"severity_id"`, `"severity_ID"`, 1)), "the validator takes anything")
	}

	// A record of any type, with nothing that may be missing.
	for _, kind := range record.EventTypeValues() {
		for _, class := range append(record.OperationClassValues(), "") {
			bare := record.Record{AuditEvent: record.Event{EventType: kind, OccurredAt: events[0].OccurredAt}}
			bare.AuditEvent.RequestedAction.OperationClass = class
			assert.Empty(t, issues(toOCSF(&verify.Verdict{Entry: ledger.Entry{Record: &bare}}, time.Now())), "%s %s", kind, class)
		}
	}
}
