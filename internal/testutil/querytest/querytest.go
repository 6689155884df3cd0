// Package querytest makes fictional histories for the tests of the reader.
package querytest

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/spanseal/spanseal/internal/ledger"
	"github.com/spanseal/spanseal/internal/query"
	"github.com/spanseal/spanseal/record"
	"github.com/spanseal/spanseal/record/recordtest"
)

// Open opens a reader on the ledger at a location.
func Open(tb testing.TB, location string) *query.Reader {
	tb.Helper()
	ledger, err := ledger.Open(tb.Context(), location)
	require.NoError(tb, err)
	d, err := query.Open(tb.Context(), ledger)
	require.NoError(tb, err)
	return d
}

// Digest returns the digest of a text as records hold it.
func Digest(text string) string { return record.Hash(sha256.Sum256([]byte(text))).String() }

// Renamed returns the event under an id of its own, derived from its id and a word.
func Renamed(e record.Event, word string) record.Event {
	sum := sha256.Sum256([]byte(e.EventID + word))
	e.EventID = fmt.Sprintf("evt_%x", sum[:16])
	return e
}

// Amends returns e as the amendment of parent, which also supersedes the others.
func Amends(e, parent record.Event, others ...record.Event) record.Event {
	e = Renamed(e, parent.EventID)
	e.Correlation.ParentEventID = parent.EventID
	for _, other := range others {
		e.Correlation.Supersedes = append(e.Correlation.Supersedes, other.EventID)
	}
	return e
}

// Pending returns action n while it waits for its approval.
func Pending(n int) record.Event {
	e := Renamed(recordtest.Approved(n), "pending")
	e.EventType, e.ToolCalls, e.Lineage.Steps, e.Lineage.EventIDs = record.EventTypeActionPending, []record.Call{}, e.Lineage.Steps[:2], e.Lineage.EventIDs[:2]
	e.Approval = record.Approval{RequestID: e.Approval.RequestID, Decision: record.ApprovalDecisionPending, RequiredRole: e.Approval.RequiredRole}
	e.Execution = record.Execution{Status: record.ExecutionStatusNotStarted, BusinessOutcome: record.OutcomeUnknown}
	return e
}

// Decided returns the record of action n's approval, which names only its request.
func Decided(n int) record.Event {
	a := Renamed(recordtest.Approved(n), "decided")
	e := record.Event{
		EventID: a.EventID, EventType: record.EventTypeApprovalDecided, OccurredAt: a.Lineage.Steps[2].StartedAt, RecordedAt: a.RecordedAt,
		Correlation: a.Correlation, Scope: a.Scope, Approval: a.Approval, Evidence: a.Evidence, Privacy: a.Privacy,
		Lineage:   record.Lineage{Steps: a.Lineage.Steps[2:3], EventIDs: a.Lineage.EventIDs[2:3]},
		ToolCalls: []record.Call{}, Findings: []record.Finding{}, Missing: []string{},
	}
	e.Correlation.ActionID = ""
	return e
}

// Violation returns action n, called with other arguments than those approved.
func Violation(n int) record.Event {
	e := Renamed(recordtest.Approved(n), "violation")
	e.EventType, e.Findings = record.EventTypeActionViolation, []record.Finding{{Code: record.FindingCodeApprovalMismatch, Path: "tool_calls[0]"}}
	e.Approval.Parameters = map[string]string{"account": "acct_supplier"}
	e.ToolCalls[0].Parameters, e.ToolCalls[0].ArgumentsDigest = map[string]string{"account": "acct_other"}, "hmac-"+Digest(e.EventID)
	return e
}

// Unapproved returns action n, which ran with no approval seen but the agent's own claim of one.
func Unapproved(n int) record.Event {
	e := Renamed(recordtest.Approved(n), "unapproved")
	step := &e.Lineage.Steps[2]
	step.Service, step.Sender = "invoice-agent", "agent"
	e.UntrustedClaims, e.Approval = []record.Claim{{Sender: step.Sender, SpanID: step.SpanID, Approval: e.Approval}}, record.Approval{}
	e.EventType, e.Findings = record.EventTypeActionIncomplete, []record.Finding{
		{Code: record.FindingCodeApprovalNotSeen, Path: "tool_calls[0]"}, {Code: record.FindingCodeUntrustedClaim, Path: "approval.decision"},
	}
	return e
}

// TimedOut returns action n, whose result is unknown.
func TimedOut(n int) record.Event {
	e := Renamed(recordtest.Allowed(n), "timed out")
	call := &e.ToolCalls[0]
	call.Status, call.Confirmation, call.ResultDigest, call.DownstreamEffects = record.CallStatusUnknown, record.ConfirmationUnknown, "", nil
	e.Execution = record.Execution{Status: record.ExecutionStatusUnknown, BusinessOutcome: record.OutcomeUnknown}
	return e
}

// Lacking returns action n without its owner.
func Lacking(n int) record.Event {
	e := Renamed(recordtest.Allowed(n), "lacking")
	e.Actors.AccountableOwner = record.Actor{}
	e.Missing = e.ListMissing()
	return e
}

// History returns the records of action n in a busy office. Of ten actions, one
// is denied, and one is first pending and then approved; rarer ones go wrong.
func History(n int) []record.Event {
	switch {
	case n%997 == 500:
		return []record.Event{Decided(n), Violation(n)}
	case n%1999 == 900:
		return []record.Event{Unapproved(n)}
	case n%1499 == 700:
		return []record.Event{TimedOut(n)}
	case n%701 == 300:
		return []record.Event{Pending(n)}
	case n%53 == 9:
		return []record.Event{Lacking(n)}
	case n%10 == 0:
		return []record.Event{recordtest.Denied(n)}
	case n%10 == 1:
		return []record.Event{Pending(n), Decided(n), Amends(recordtest.Approved(n), Pending(n))}
	default:
		return []record.Event{recordtest.Allowed(n)}
	}
}

// Shifted returns the event as if it had begun at another time.
func Shifted(e record.Event, start time.Time) record.Event {
	by := start.Sub(e.Occurred())
	e.ToolCalls, e.Lineage.Steps = slices.Clone(e.ToolCalls), slices.Clone(e.Lineage.Steps)
	times := []*string{&e.OccurredAt, &e.Policy.EvaluatedAt, &e.Approval.DecidedAt}
	for i := range e.ToolCalls {
		times = append(times, &e.ToolCalls[i].StartedAt, &e.ToolCalls[i].EndedAt)
	}
	for i := range e.Lineage.Steps {
		times = append(times, &e.Lineage.Steps[i].StartedAt, &e.Lineage.Steps[i].EndedAt)
	}
	for _, text := range times {
		if at, err := record.ParseTime(*text); err == nil {
			*text = record.Time(at.Add(by))
		}
	}
	return e
}
