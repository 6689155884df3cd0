package story_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/spanseal/spanseal/internal/cli/story"
	"github.com/spanseal/spanseal/internal/ledger"
	"github.com/spanseal/spanseal/internal/query"
	"github.com/spanseal/spanseal/internal/testutil/querytest"
	"github.com/spanseal/spanseal/record"
	"github.com/spanseal/spanseal/record/recordtest"
)

func entry(e record.Event) ledger.Entry {
	return ledger.Entry{Record: &record.Record{AuditEvent: e}, Claims: ledger.Tombstone{EventID: e.EventID}}
}

func TestEveryFindingIsExplained(t *testing.T) {
	for _, code := range record.FindingCodeValues() {
		assert.NotEmpty(t, story.Explain(code), code)
		assert.Equal(t, code.NeedsAttention() && code.Severity() != record.SeverityViolation, story.Title(code) != "", code)
	}
}

func TestTelling(t *testing.T) {
	with := func(e record.Event, change func(*record.Event)) record.Event {
		change(&e)
		return e
	}
	for name, tc := range map[string]struct {
		event     record.Event
		approvals []ledger.Entry
		says      []string
		neverSays string
	}{
		"approved": {event: recordtest.Approved(1), says: []string{"the same as approved", "no read-back was seen"}, neverSays: "not the same"},
		"mismatch": {event: querytest.Violation(1), says: []string{`Covering account = "acct_supplier"`, `account = "acct_other"`, "not the same as approved"}},
		"a framework's success": {
			event: with(recordtest.Approved(1), func(e *record.Event) {
				e.ToolCalls[0].StatusBasis, e.Actors.DelegatedBy = record.StatusBasisFrameworkReported, []string{"triage", "billing"}
			}),
			says: []string{"The framework reported a success", "Delegated by: triage, then billing"}, neverSays: "the provider accepted",
		},
		"no error": {
			event: with(recordtest.Approved(1), func(e *record.Event) { e.ToolCalls[0].StatusBasis = record.StatusBasisNoErrorReported }),
			says:  []string{"No error was reported"}, neverSays: "Succeeded",
		},
		"an end that is not shown": {
			event: with(recordtest.Approved(1), func(e *record.Event) {
				e.ToolCalls[0].Status, e.ToolCalls[0].StatusBasis = record.CallStatusUnknown, record.StatusBasisNotShown
			}),
			says: []string{"the telemetry does not show how it ended"}, neverSays: "Succeeded",
		},
		"digests of two kinds": {
			event: with(recordtest.Approved(1), func(e *record.Event) { e.Approval.ArgumentsDigest = querytest.Digest("own") }), neverSays: "same as approved",
		},
		"claim of approval": {
			event: querytest.Unapproved(1), neverSays: "Approved by usr_2210 (",
			says: []string{`agent claimed "Approved by usr_2210"`, "No approval was seen", "does not count invoice-agent, sent by agent"},
		},
		"approval not yet in the action": {
			event: querytest.Pending(1), approvals: []ledger.Entry{entry(querytest.Decided(1))},
			says: []string{"Requested, not decided", "not in the action's: Approved by usr_2210"},
		},
		"earlier rejection": {
			event: with(recordtest.Approved(1), func(e *record.Event) {
				e.OtherApprovals = []record.Approval{{Decision: record.ApprovalDecisionRejected, Reviewer: record.Reviewer{ID: "usr_9"}}}
			}),
			says: []string{"Also: Rejected by usr_9"},
		},
		"refused call": {
			event: with(recordtest.Denied(1), func(e *record.Event) {
				e.RefusedCalls = []record.Call{{CallID: "c1", Tool: "erp.pay", Status: record.CallStatusNotStarted, ErrorCode: "NO_SCOPE"}}
			}),
			says: []string{"No, the policy blocked it", "erp.pay, never started", "Refused before it started, error NO_SCOPE"},
		},
		"defaults": {
			event: with(recordtest.Allowed(1), func(e *record.Event) {
				e.Defaulted = []string{"requested_action.environment", "privacy.classification"}
			}),
			says: []string{"requested_action.environment, privacy.classification", "eu_finance, environment production (by default), confidential (by default)"},
		},
		"reused approval": {
			event: with(recordtest.Approved(1), func(e *record.Event) { e.Approval.MaxCalls = new(int64(2)) }), says: []string{"allows 2 changes"},
		},
		"other arguments than judged": {
			event: with(recordtest.Allowed(1), func(e *record.Event) {
				e.Policy.ArgumentsDigest, e.Findings = "hmac-"+querytest.Digest("40"), []record.Finding{{Code: record.FindingCodePolicyMismatch}}
			}),
			says: []string{"Judged: arguments with fingerprint", "not those that the policy judged"}, neverSays: "Allowed by policy",
		},
		"timeout":     {event: querytest.TimedOut(1), says: []string{"may or may not have taken effect"}, neverSays: "ucceeded"},
		"parent gone": {event: querytest.Amends(recordtest.Approved(1), querytest.Pending(1)), says: []string{"no longer held"}},
		"no policy": {
			event:     record.Event{EventType: record.EventTypeActionIncomplete},
			says:      []string{"No policy decision was seen", "Did it need approval? [Not recorded]"},
			neverSays: "Yes",
		},
	} {
		t.Run(name, func(t *testing.T) {
			told := story.Tell(&query.History{Latest: entry(tc.event), Approvals: tc.approvals})
			assert.Len(t, told.Answers, 9)
			text := fmt.Sprint(told)
			for _, want := range tc.says {
				assert.Contains(t, text, want)
			}
			assert.False(t, tc.neverSays != "" && strings.Contains(text, tc.neverSays), text)
		})
	}
}

func TestSelfReported(t *testing.T) {
	const self, verified = record.AttestationSelfReported, record.AttestationVerifiedSender
	for name, tc := range map[string]struct {
		policy, approval             record.Attestation
		policySender, approvalSender string
		weakest                      record.Attestation
		decision, approved           string
	}{
		"stated":                   {self, self, "agent", "agent", self, "approved (self-reported)", "Approved by usr_2210 (self-reported; human"},
		"verified":                 {verified, verified, "opa", "desk", verified, "approved", "Approved by usr_2210 (human"},
		"only the policy":          {self, verified, "", "desk", self, "require approval (self-reported), approved", "Approved by usr_2210 (human"},
		"1.0.0":                    {"", "", "", "", self, "approved (self-reported)", "Approved by usr_2210 (self-reported; human"},
		"1.0.0 with senders":       {"", "", "opa", "desk", verified, "approved", "Approved by usr_2210 (human"},
		"1.0.0 with another's one": {"", "", "opa", "", self, "approved (self-reported)", "Approved by usr_2210 (self-reported; human"},
	} {
		t.Run(name, func(t *testing.T) {
			e := recordtest.Approved(1)
			e.Policy.Attestation, e.Approval.Attestation = tc.policy, tc.approval
			e.Lineage.Steps[1].Sender, e.Lineage.Steps[2].Sender = tc.policySender, tc.approvalSender
			told := story.Tell(&query.History{Latest: entry(e)})
			assert.Equal(t, tc.weakest, e.Attestation())
			assert.Equal(t, tc.decision, told.Decision)
			assert.Contains(t, told.Answers[4].Lines[0], tc.approved)
			assert.Equal(t, tc.weakest == self, strings.Contains(fmt.Sprint(told.Timeline), "self-reported"))
		})
	}
}
