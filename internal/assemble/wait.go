package assemble

import (
	"slices"
	"strings"
	"time"

	"github.com/spanseal/spanseal/record"
)

// Wait returns how long an action must be quiet before its event e is sealed. If
// ready is false, more is expected, and only the longest wait ends that.
func Wait(e *record.Event, settle time.Duration) (quiet time.Duration, ready bool) {
	switch e.EventType {
	case record.EventTypeActionViolation:
		if slices.ContainsFunc(e.Findings, isBeyondApproval) {
			return settle, true
		}
		return 3 * settle, true
	case record.EventTypeActionCompleted, record.EventTypeActionObserved, record.EventTypeActionDenied:
		return settle, !slices.ContainsFunc(e.Missing, IsExpected)
	default:
		return settle, false
	}
}

// isBeyondApproval reports whether f is a violation that no late approval could cure.
func isBeyondApproval(f record.Finding) bool {
	switch f.Code {
	case record.FindingCodeExecutedWithoutApproval, record.FindingCodeExecutedBeforeApproval, record.FindingCodeApprovalExpired,
		record.FindingCodeApprovalMismatch, record.FindingCodeApprovalReused, record.FindingCodeReviewerNotHuman, record.FindingCodeReviewerLacksRole:
		return false
	default:
		return f.Code.Severity() == record.SeverityViolation
	}
}

// IsExpected reports whether a span is likely to bring a missing field. The
// others describe the deployment, and are left to the operator's defaults.
func IsExpected(path string) bool {
	return !strings.HasPrefix(path, "scope.") && !strings.HasPrefix(path, "privacy.") && path != "requested_action.environment"
}
