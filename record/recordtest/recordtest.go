// Package recordtest makes fictional events for tests and benchmarks.
package recordtest

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"time"

	"github.com/spanseal/spanseal/record"
)

// Start is when action 0 occurred. Each further action comes a second later.
var Start = time.Date(2027, 1, 2, 9, 0, 0, 0, time.UTC)

// sample derives the ids and times of one action from its number.
type sample int

func (n sample) hex(what string, digits int) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%s %d", what, n))
	return hex.EncodeToString(sum[:digits/2])
}

func (n sample) at(ms int) string {
	return record.Time(Start.Add(time.Duration(n)*time.Second + time.Duration(ms)*time.Millisecond))
}

func (n sample) addStep(e *record.Event, service string, role record.Role, ms int) {
	id := n.hex(string(role), 16)
	e.Lineage.EventIDs = append(e.Lineage.EventIDs, id)
	e.Lineage.Steps = append(e.Lineage.Steps, record.Step{
		TraceID: e.Correlation.TraceID, SpanID: id, Service: service, Roles: []record.Role{role},
		StartedAt: n.at(ms), EndedAt: n.at(ms + 40), Status: record.StepStatusUnset,
	})
}

func (n sample) decided(kind record.EventType, decision record.PolicyDecision) record.Event {
	execution := "exe_" + n.hex("execution", 20)
	e := record.Event{
		EventID: "evt_" + n.hex(string(kind)+string(decision), 32), EventType: kind,
		OccurredAt: n.at(0), RecordedAt: n.at(10_900),
		Correlation: record.Correlation{
			ActionID: "act_" + n.hex("action", 32), CorrelationID: execution, ExecutionID: execution,
			TraceID: n.hex("trace", 32), SpanID: n.hex("request", 16),
		},
		Scope: record.Scope{OrganizationRef: "org_example", Environment: "production", RetentionClass: "default"},
		Actors: record.Actors{
			Requester:        record.Actor{ID: "usr_1042", Type: record.ActorTypeHuman},
			Agent:            record.Actor{ID: "invoice_agent"},
			AccountableOwner: record.Actor{ID: "head_of_payables", Type: record.ActorTypeRole},
		},
		Components: record.Components{Agent: record.Component{ID: "invoice_agent", Version: "1.3.0"}},
		RequestedAction: record.RequestedAction{
			Action: "invoice.pay", Purpose: "accounts_payable", DataBoundaryRef: "eu_finance", Environment: "production",
			Resource: record.Resource{Type: "invoice", ID: fmt.Sprintf("inv_%06d", n)}, OperationClass: record.OperationClassWrite,
			Amount: record.Amount{Value: "940.00", Currency: "EUR"},
		},
		Policy: record.Policy{
			DecisionID: "dec_" + n.hex("decision", 20), PolicyID: "payments", PolicyVersion: "7", Decision: decision,
			PolicyDigest: "sha256:" + sample(0).hex("policy", 64), InputsDigest: "hmac-sha256:" + n.hex("inputs", 64),
			MatchedRuleIDs: []string{"payment_limit"}, ReasonCodes: []string{}, EvaluatedAt: n.at(140),
		},
		ToolCalls: []record.Call{},
		Execution: record.Execution{Status: record.ExecutionStatusNotStarted, BusinessOutcome: record.OutcomeNotAchieved},
		Evidence:  record.Evidence{ManifestRef: "execution:" + execution, Artifacts: []record.Artifact{}},
		Privacy: record.Privacy{
			Classification: "confidential", AccessPolicyRef: "audit_readers", RedactionStatus: record.RedactionStatusRedacted,
			Redactions:  []record.Redaction{{Path: "policy.inputs_digest", Method: record.RedactionMethodFingerprint}},
			Fingerprint: record.Fingerprinting{Method: "example", KeyID: "example"},
		},
		Findings: []record.Finding{},
		Missing:  []string{},
	}
	n.addStep(&e, "invoice-agent", record.RoleRequest, 0)
	n.addStep(&e, "policy-engine", record.RolePolicy, 100)
	return e
}

func (n sample) run(e *record.Event) {
	e.ToolCalls = []record.Call{{
		CallID: "call_" + n.hex("call", 20), Tool: "erp.pay_invoice", Attempts: 1, StartedAt: n.at(600), EndedAt: n.at(640),
		Status: record.CallStatusSucceeded, Confirmation: record.ConfirmationAccepted,
		ArgumentsDigest: "hmac-sha256:" + n.hex("arguments", 64), ResultDigest: "hmac-sha256:" + n.hex("result", 64),
		DownstreamEffects: []record.Effect{{
			System: "erp", ReceiptRef: fmt.Sprintf("pay_%06d", n),
			BeforeDigest: "sha256:" + sample(0).hex("open", 64), AfterDigest: "sha256:" + sample(0).hex("paid", 64),
		}},
	}}
	e.Execution = record.Execution{Status: record.ExecutionStatusSucceeded, BusinessOutcome: record.OutcomeAchieved}
	e.Privacy.Redactions = append(e.Privacy.Redactions,
		record.Redaction{Path: "tool_calls[].arguments_digest", Method: record.RedactionMethodFingerprint},
		record.Redaction{Path: "tool_calls[].result_digest", Method: record.RedactionMethodFingerprint})
	n.addStep(e, "tool-gateway", record.RoleToolCall, 600)
	n.addStep(e, "invoice-agent", record.RoleOutcome, 700)
}

// Denied returns action n, blocked by policy.
func Denied(n int) record.Event {
	return sample(n).decided(record.EventTypeActionDenied, record.PolicyDecisionBlock)
}

// Allowed returns action n, allowed by policy and completed.
func Allowed(n int) record.Event {
	e := sample(n).decided(record.EventTypeActionCompleted, record.PolicyDecisionAllow)
	sample(n).run(&e)
	return e
}

// Approved returns action n, approved by a person and completed.
func Approved(n int) record.Event {
	s := sample(n)
	e := s.decided(record.EventTypeActionCompleted, record.PolicyDecisionRequireApproval)
	e.Approval = record.Approval{
		RequestID: "req_" + s.hex("approval", 20), Decision: record.ApprovalDecisionApproved, DecidedAt: s.at(440),
		Reviewer:     record.Reviewer{ID: "usr_2210", Type: record.ActorTypeHuman, Roles: []string{"payment_approver"}},
		RequiredRole: "payment_approver", ArgumentsDigest: "hmac-sha256:" + s.hex("arguments", 64),
	}
	e.Privacy.Redactions = append(e.Privacy.Redactions,
		record.Redaction{Path: "approval.arguments_digest", Method: record.RedactionMethodFingerprint})
	s.addStep(&e, "approval-desk", record.RoleApproval, 400)
	s.run(&e)
	return e
}

// Attest says who vouches for each decision, as a collector does.
func Attest(e *record.Event) {
	e.Policy.Attestation, e.Approval.Attestation = e.PolicyAttestation(), e.ApprovalAttestation(&e.Approval)
}
