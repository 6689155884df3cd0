package record

import "strings"

// ListMissing returns the paths of the required fields that e lacks.
func (e *Event) ListMissing() []string {
	missing := []string{}
	need := func(path string, present bool) {
		if !present {
			missing = append(missing, path)
		}
	}
	need("correlation.correlation_id", e.Correlation.CorrelationID != "")
	need("correlation.execution_id", e.Correlation.ExecutionID != "")
	need("scope.organization_ref", e.Scope.OrganizationRef != "")
	need("scope.environment", e.Scope.Environment != "")
	need("scope.retention_class", e.Scope.RetentionClass != "")
	if e.EventType != EventTypeApprovalDecided {
		need("actors.requester.id", e.Actors.Requester.ID != "")
		need("actors.agent.id", e.Actors.Agent.ID != "")
		need("actors.accountable_owner.id", e.Actors.AccountableOwner.ID != "")
		need("components.agent.version", e.Components.Agent.Version != "")
		need("requested_action.action", e.RequestedAction.Action != "")
		need("requested_action.purpose", e.RequestedAction.Purpose != "")
		need("requested_action.resource.id", e.RequestedAction.Resource.ID != "")
		need("requested_action.data_boundary_ref", e.RequestedAction.DataBoundaryRef != "")
		need("requested_action.environment", e.RequestedAction.Environment != "")
	}
	if e.EventType != EventTypeApprovalDecided && e.EventType != EventTypeActionObserved {
		need("policy.decision_id", e.Policy.DecisionID != "")
		need("policy.policy_id", e.Policy.PolicyID != "")
		need("policy.policy_version", e.Policy.PolicyVersion != "")
		need("policy.policy_digest", e.Policy.PolicyDigest != "")
		need("policy.inputs_digest", e.Policy.InputsDigest != "")
		need("policy.decision", e.Policy.Decision != "")
		need("policy.matched_rule_ids", e.Policy.MatchedRuleIDs != nil)
		need("policy.reason_codes", e.Policy.ReasonCodes != nil)
	}
	if a := &e.Approval; a.Decision == ApprovalDecisionApproved {
		need("approval.request_id", a.RequestID != "")
		need("approval.reviewer.id", a.Reviewer.ID != "")
		need("approval.reviewer.type", a.Reviewer.Type != "")
		need("approval.required_role", a.RequiredRole != "")
		need("approval.arguments_digest", a.ArgumentsDigest != "")
	}
	need("tool_calls[].arguments_digest", every(e.ToolCalls, func(c *Call) bool { return c.ArgumentsDigest != "" }))
	need("tool_calls[].result_digest", every(e.ToolCalls, func(c *Call) bool {
		return c.ResultDigest != "" || c.Status != CallStatusSucceeded
	}))
	need("privacy.classification", e.Privacy.Classification != "")
	need("privacy.access_policy_ref", e.Privacy.AccessPolicyRef != "")
	return missing
}

// Minimal returns the event that stands in for e if e does not satisfy the
// schema: an incomplete action, or a violation, with e's ids and the codes of its findings. It
// is valid if e's EventID, RecordedAt and Sequence are.
func Minimal(e *Event) Event {
	m := Event{
		EventID:    e.EventID,
		EventType:  EventTypeActionIncomplete,
		OccurredAt: e.OccurredAt,
		RecordedAt: e.RecordedAt,
		Sequence:   e.Sequence,

		Correlation: e.Correlation,
		Scope:       e.Scope,
		Policy:      Policy{DecisionID: e.Policy.DecisionID},
		Approval:    Approval{RequestID: e.Approval.RequestID},
		Execution:   Execution{Status: ExecutionStatusUnknown, BusinessOutcome: OutcomeUnknown},
		Lineage:     Lineage{EventIDs: []string{}},
		Evidence:    Evidence{ManifestRef: "execution:" + e.Correlation.ExecutionID},
		Privacy: Privacy{
			Classification:  e.Privacy.Classification,
			AccessPolicyRef: e.Privacy.AccessPolicyRef,
			RedactionStatus: RedactionStatusNone,
		},
		Findings: []Finding{{Code: FindingCodeSchemaInvalid}},
	}
	for _, path := range e.Defaulted {
		if group, _, _ := strings.Cut(path, "."); group == "correlation" || group == "scope" || group == "privacy" {
			m.Defaulted = append(m.Defaulted, path)
		}
	}
	// An event can be made too large on purpose, and that must not hide a violation.
	for _, code := range FindingCodeValues() {
		if code != FindingCodeSchemaInvalid && e.HasFinding(code) {
			m.Findings = append(m.Findings, Finding{Code: code})
		}
		if code.Severity() == SeverityViolation && e.HasFinding(code) {
			m.EventType = EventTypeActionViolation
		}
	}
	if !m.Correlation.Valid() {
		m.Correlation = Correlation{ExecutionID: e.Correlation.ExecutionID, CorrelationID: e.Correlation.CorrelationID}
	}
	m.Missing = m.ListMissing()
	if !m.Valid() {
		m.OccurredAt = m.RecordedAt
	}
	return m
}

func every[T any](items []T, holds func(*T) bool) bool {
	for i := range items {
		if !holds(&items[i]) {
			return false
		}
	}
	return true
}

func some[T any](items []T, holds func(*T) bool) bool {
	return !every(items, func(item *T) bool { return !holds(item) })
}
