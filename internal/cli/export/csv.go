package export

import (
	"slices"
	"strconv"
	"strings"

	"github.com/spanseal/spanseal/internal/cli/csvtext"
	"github.com/spanseal/spanseal/internal/ledger"
	"github.com/spanseal/spanseal/internal/query"
	"github.com/spanseal/spanseal/record"
)

// CSVHeader is the row before those of AppendCSV.
var CSVHeader = csvtext.Header(
	"occurred_at", "recorded_at", "event_type", "organization", "requester", "agent", "action", "resource_type", "resource_id",
	"amount", "currency", "policy_id", "policy_version", "policy_decision", "approval_decision", "reviewer", "tools", "call_ids",
	"receipts", "status", "business_outcome", "findings", "missing", "execution_id", "decision_id", "event_id", "amends",
	"chain_id", "sequence", "policy_attestation", "approval_attestation", "defaulted", "flaw",
)

// AppendCSV appends a row with the main fields of a record. They are all within record.DepthList.
func AppendCSV(text []byte, entry *ledger.Entry) []byte {
	e := &entry.Record.AuditEvent
	const few = 4 // which stay on the stack
	tools, calls, receipts := make([]string, 0, few), make([]string, 0, few), make([]string, 0, few)
	for i := range e.ToolCalls {
		call := &e.ToolCalls[i]
		tools, calls = append(tools, call.Tool), append(calls, call.CallID)
		for _, effect := range call.DownstreamEffects {
			receipts = append(receipts, effect.ReceiptRef)
		}
	}
	list := func(items []string) string { return strings.Join(items, " ") }
	r, p := &e.RequestedAction, &e.Policy
	kind := string(e.EventType)
	if entry.Flaw != "" {
		kind = query.OutcomeOf(entry)
	}
	return csvtext.AppendRow(text,
		e.OccurredAt, e.RecordedAt, kind, e.Scope.OrganizationRef, e.Actors.Requester.ID, e.Actors.Agent.ID,
		r.Action, r.Resource.Type, r.Resource.ID, r.Amount.Value, r.Amount.Currency, p.PolicyID, p.PolicyVersion, string(p.Decision),
		string(e.Approval.Decision), e.Approval.Reviewer.ID, list(tools), list(calls), list(receipts),
		string(e.Execution.Status), string(e.Execution.BusinessOutcome), FindingCodes(e), list(e.Missing),
		e.Correlation.ExecutionID, p.DecisionID, e.EventID, list(e.Replaces()), entry.Claims.ChainID, strconv.FormatInt(e.Sequence, 10),
		string(e.PolicyAttestation()), string(e.ApprovalAttestation(&e.Approval)), list(e.Defaulted), entry.Flaw,
	)
}

// FindingCodes lists the codes of an event's findings, with spaces between.
func FindingCodes(e *record.Event) string {
	codes := make([]string, len(e.Findings))
	for i, finding := range e.Findings {
		codes[i] = string(finding.Code)
	}
	return strings.Join(slices.Compact(codes), " ")
}
