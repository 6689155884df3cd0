package story

import "github.com/spanseal/spanseal/record"

var explanations = map[record.FindingCode]string{
	record.FindingCodeExecutedDespiteBlock:    "The tool ran although the policy had blocked it.",
	record.FindingCodeExecutedWithoutApproval: "The tool ran although its approval was rejected, had expired or was cancelled.",
	record.FindingCodeExecutedBeforeApproval:  "The tool had finished before the approval was given.",
	record.FindingCodeApprovalExpired:         "The tool started after the approval had run out.",
	record.FindingCodeApprovalMismatch:        "The tool was called with other arguments than those approved.",
	record.FindingCodeReviewerNotHuman:        "The approval did not come from a person.",
	record.FindingCodeReviewerLacksRole:       "The reviewer did not hold the role that the approval required.",
	record.FindingCodeApprovalNotSeen:         "The tool ran and needed approval, but no decision has arrived. It may be late, lost, or never given.",
	record.FindingCodePolicyNotSeen:           "The tool ran and the catalog requires a policy decision for it, but none has arrived.",
	record.FindingCodeRuleNotEvaluated:        "A condition in the catalog could not be evaluated, so it is not known whether the call needed approval, or whether it failed.",
	record.FindingCodeConflictingEvidence:     "The evidence contradicts itself. Of two policy decisions, the stricter stands.",
	record.FindingCodeCallsMissing:            "The evidence points to a tool call that was not reported.",
	record.FindingCodeOutcomeWithoutEffect:    "The goal is said to be achieved, but no tool call was reported.",
	record.FindingCodeLimitExceeded:           "There was more evidence than one record can list.",
	record.FindingCodeEvidenceLost:            "Stored evidence was damaged before it was recorded. The record says only what the rest shows.",
	record.FindingCodeSchemaInvalid:           "The event could not be stored as it was, so the record holds little more than its ids.",
	record.FindingCodeInvalidValue:            "A value did not fit its field and was left out.",
	record.FindingCodeAttributesDropped:       "The sender's telemetry library dropped attributes before sending.",
	record.FindingCodeStateMismatch:           "The state read back after the call was not the expected one.",
	record.FindingCodeRetriedWhileUnknown:     "The call was repeated while its result was unknown, with no idempotency key. It may have taken effect twice.",
	record.FindingCodeSelfApproval:            "The reviewer is also the requester, the delegating user or the agent.",
	record.FindingCodeReviewerRoleUnverified:  "The reviewer's roles were not reported, so they could not be checked.",
	record.FindingCodeLateEvidence:            "Evidence came too late to be joined to earlier records, so there may be others of this action.",
	record.FindingCodeValuesDiffer:            "The evidence gave different values for one field. The record holds one of them.",
	record.FindingCodeUntrustedClaim:          "A sender stated something that it is not trusted to state. That authorises nothing.",
	record.FindingCodeApprovalReused:          "One approval was used for more changes than it allowed.",
	record.FindingCodePolicyMismatch:          "The tool was called with other arguments than the policy had judged.",
	record.FindingCodeViolationDisputed:       "Later evidence speaks against the violation, but no verified sender gave it. The violation stands.",
	record.FindingCodeViolationWithdrawn:      "An earlier record showed a violation. Later evidence from a verified sender ended it.",
	record.FindingCodeAmbiguousID:             "Several decisions share one id, and the evidence does not show which of them this belongs to.",
	record.FindingCodeUnknownAttribute:        "An attribute had a name that Spanseal does not know, perhaps a typing error. Its value was left out.",
}

// Explain says in plain words what a finding means.
func Explain(code record.FindingCode) string { return explanations[code] }

var titles = map[record.FindingCode]string{
	record.FindingCodeViolationWithdrawn:   "Withdrawn violations",
	record.FindingCodeApprovalNotSeen:      "Calls with no approval seen",
	record.FindingCodePolicyNotSeen:        "Calls with no policy decision seen",
	record.FindingCodeRuleNotEvaluated:     "Calls that the catalog could not check",
	record.FindingCodeConflictingEvidence:  "Conflicting evidence",
	record.FindingCodeAmbiguousID:          "Evidence that fits several decisions",
	record.FindingCodeCallsMissing:         "Calls that were not reported",
	record.FindingCodeOutcomeWithoutEffect: "Goals achieved with no call",
	record.FindingCodeEvidenceLost:         "Evidence that was lost",
	record.FindingCodeLimitExceeded:        "More evidence than a record holds",
	record.FindingCodeSchemaInvalid:        "Evidence that could not be stored",
	record.FindingCodeStateMismatch:        "Changes that did not turn out as expected",
	record.FindingCodeRetriedWhileUnknown:  "Calls that may have taken effect twice",
	record.FindingCodeSelfApproval:         "Requests approved by an interested party",
	record.FindingCodeUntrustedClaim:       "Claims from untrusted senders",
	record.FindingCodeUnknownAttribute:     "Attributes with unknown names",
}

// Title heads a list of the actions with a finding that needs attention and makes no violation.
func Title(code record.FindingCode) string { return titles[code] }

// Finding is a record's finding with its meaning.
type Finding struct {
	Code record.FindingCode
	// Weight is "violation", "incomplete" or "note".
	Weight string
	Text   string
	// Where is the field that it is about, and how many there were.
	Where string
}

// Weigh names what a finding does to its record.
func Weigh(code record.FindingCode) string {
	return [...]string{
		record.SeverityInforms: "note", record.SeverityIncomplete: "incomplete", record.SeverityViolation: "violation",
	}[code.Severity()]
}

func findings(e *record.Event) []Finding {
	all := make([]Finding, len(e.Findings))
	for i, f := range e.Findings {
		all[i] = Finding{Code: f.Code, Weight: Weigh(f.Code), Text: Explain(f.Code), Where: clause(f.Path)}
		if f.Count > 0 {
			all[i].Where = clause(f.Path, Number(f.Count)+" in all")
		}
	}
	return all
}
