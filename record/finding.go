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
		FindingCodeApprovalExpired, FindingCodeApprovalMismatch, FindingCodeReviewerNotHuman, FindingCodeReviewerLacksRole:
		return SeverityViolation
	case FindingCodeApprovalNotSeen, FindingCodeConflictingEvidence, FindingCodeCallsMissing,
		FindingCodeOutcomeWithoutEffect, FindingCodeLimitExceeded, FindingCodeSchemaInvalid:
		return SeverityIncomplete
	default:
		return SeverityInforms
	}
}

// HasFinding reports whether e has a finding with this code.
func (e *Event) HasFinding(code FindingCode) bool {
	return slices.ContainsFunc(e.Findings, func(f Finding) bool { return f.Code == code })
}

// Unresolved reports whether the action still waits for an approval or for its
// result to become known.
func (e *Event) Unresolved() bool {
	return e.EventType == EventTypeActionPending || e.Execution.Status == ExecutionStatusUnknown ||
		e.HasFinding(FindingCodeApprovalNotSeen) ||
		some(e.ToolCalls, func(c *Call) bool { return c.Status == CallStatusUnknown })
}
