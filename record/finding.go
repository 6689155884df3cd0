package record

import "slices"

// Severity says what a finding does to the type of its event.
type Severity int

// The severities, in rising order.
const (
	SeverityInforms Severity = iota
	SeverityIncomplete
	SeverityViolation
)

// Severity returns the weight of the finding c.
func (c FindingCode) Severity() Severity {
	switch c {
	case FindingCodeExecutedDespiteBlock, FindingCodeExecutedWithoutApproval, FindingCodeExecutedBeforeApproval,
		FindingCodeApprovalExpired, FindingCodeApprovalMismatch, FindingCodeReviewerNotHuman, FindingCodeReviewerLacksRole,
		FindingCodeApprovalReused, FindingCodePolicyMismatch, FindingCodeViolationDisputed:
		return SeverityViolation
	case FindingCodeApprovalNotSeen, FindingCodeConflictingEvidence, FindingCodeAmbiguousID, FindingCodeCallsMissing,
		FindingCodeOutcomeWithoutEffect, FindingCodeLimitExceeded, FindingCodeEvidenceLost, FindingCodeSchemaInvalid,
		FindingCodePolicyNotSeen, FindingCodeRuleNotEvaluated:
		return SeverityIncomplete
	default:
		return SeverityInforms
	}
}

// NeedsAttention reports whether a person should look at a record with the
// finding c, whatever the record's type.
func (c FindingCode) NeedsAttention() bool {
	switch c {
	case FindingCodeViolationWithdrawn, FindingCodeStateMismatch, FindingCodeRetriedWhileUnknown, FindingCodeSelfApproval,
		FindingCodeUntrustedClaim, FindingCodeUnknownAttribute:
		return true
	default:
		return c.Severity() != SeverityInforms
	}
}

// NeedsAttention reports whether a person should look at e: it has a finding
// that calls for that, or nobody knows what came of a call that ran. An action
// that only waits for an approval, or lacks a policy decision, needs none.
func (e *Event) NeedsAttention() bool {
	return some(e.Findings, func(f *Finding) bool { return f.Code.NeedsAttention() }) || e.ResultUnknown()
}

// ResultUnknown reports whether a call ran, and something happened that leaves
// open what came of it.
func (e *Event) ResultUnknown() bool {
	return some(e.ToolCalls, func(c *Call) bool { return c.Status == CallStatusUnknown && c.StatusBasis != StatusBasisNotShown }) ||
		len(e.ToolCalls) > 0 && e.Execution.Status == ExecutionStatusUnknown && !e.ResultNotShown()
}

// ResultNotShown reports whether a call's telemetry does not show how it ended.
// That is no sign of trouble, and no later span is expected to tell.
func (e *Event) ResultNotShown() bool {
	return some(e.ToolCalls, func(c *Call) bool { return c.StatusBasis == StatusBasisNotShown })
}

// HasFinding reports whether e has a finding with this code.
func (e *Event) HasFinding(code FindingCode) bool {
	return slices.ContainsFunc(e.Findings, func(f Finding) bool { return f.Code == code })
}

// Unresolved reports whether the action still waits for an approval or for its
// result to become known.
func (e *Event) Unresolved() bool {
	return e.EventType == EventTypeActionPending || e.HasFinding(FindingCodeApprovalNotSeen) || e.ResultUnknown() ||
		e.Execution.Status == ExecutionStatusUnknown && !e.ResultNotShown()
}
