// Code generated from schema.json. DO NOT EDIT.

package record

// Valid reports whether the encoding of v satisfies the schema.
func (v *Record) Valid() bool {
	return (v.AuditEvent.Valid() &&
		v.Integrity.Valid() &&
		(v.SchemaVersion == "spanseal/1.0.0" || v.SchemaVersion == "spanseal/1.1.0") &&
		(!(!(v.SchemaVersion != "") || v.SchemaVersion == "spanseal/1.0.0") ||
			((!(!v.AuditEvent.Actors.IsZero()) || !(v.AuditEvent.Actors.DelegatedBy != nil)) &&
				(!(!v.AuditEvent.Approval.IsZero()) || !(v.AuditEvent.Approval.Attestation != "" ||
					v.AuditEvent.Approval.MaxCalls != nil ||
					!v.AuditEvent.Approval.Resource.IsZero() ||
					!v.AuditEvent.Approval.Amount.IsZero())) &&
				every(v.AuditEvent.Findings, func(item *Finding) bool {
					return (!(item.Code != "") || !(item.Code == "approval_reused" || item.Code == "policy_mismatch" || item.Code == "violation_disputed" || item.Code == "ambiguous_id" || item.Code == "evidence_lost" || item.Code == "violation_withdrawn" || item.Code == "unknown_attribute" || item.Code == "policy_not_seen" || item.Code == "rule_not_evaluated"))
				}) &&
				(!(!v.AuditEvent.Ledger.IsZero()) || ((!(v.AuditEvent.Ledger.Classes != nil) || every(v.AuditEvent.Ledger.Classes, func(item *RetentionClass) bool { return !(item.Mandatory != nil) })) &&
					(!(!v.AuditEvent.Ledger.Filter.IsZero()) || ((!(v.AuditEvent.Ledger.Filter.Finding != nil) || every(v.AuditEvent.Ledger.Filter.Finding, func(item *FindingCode) bool {
						return !(*item == "approval_reused" || *item == "policy_mismatch" || *item == "violation_disputed" || *item == "ambiguous_id" || *item == "evidence_lost" || *item == "violation_withdrawn" || *item == "unknown_attribute" || *item == "policy_not_seen" || *item == "rule_not_evaluated")
					})) &&
						(!(v.AuditEvent.Ledger.Filter.Type != nil) || every(v.AuditEvent.Ledger.Filter.Type, func(item *EventType) bool {
							return !(*item == "agent.action.observed" || *item == "ledger.review" || *item == "ledger.export")
						})))) &&
					!(v.AuditEvent.Ledger.Repeated != nil ||
						!v.AuditEvent.Ledger.By.IsZero()))) &&
				(!(v.AuditEvent.OtherApprovals != nil) || every(v.AuditEvent.OtherApprovals, func(item *Approval) bool {
					return !(item.Attestation != "" ||
						item.MaxCalls != nil ||
						!item.Resource.IsZero() ||
						!item.Amount.IsZero())
				})) &&
				(!(!v.AuditEvent.Policy.IsZero()) || !(v.AuditEvent.Policy.Attestation != "" ||
					v.AuditEvent.Policy.ArgumentsDigest != "" ||
					!v.AuditEvent.Policy.Resource.IsZero() ||
					!v.AuditEvent.Policy.Amount.IsZero() ||
					v.AuditEvent.Policy.Parameters != nil)) &&
				(!(v.AuditEvent.RefusedCalls != nil) || every(v.AuditEvent.RefusedCalls, func(item *Call) bool {
					return !(item.StatusBasis != "" ||
						!item.Resource.IsZero() ||
						!item.Amount.IsZero())
				})) &&
				every(v.AuditEvent.ToolCalls, func(item *Call) bool {
					return !(item.StatusBasis != "" ||
						!item.Resource.IsZero() ||
						!item.Amount.IsZero())
				}) &&
				(!(v.AuditEvent.UntrustedClaims != nil) || every(v.AuditEvent.UntrustedClaims, func(item *Claim) bool {
					return ((!(!item.Approval.IsZero()) || !(item.Approval.Attestation != "" ||
						item.Approval.MaxCalls != nil ||
						!item.Approval.Resource.IsZero() ||
						!item.Approval.Amount.IsZero())) &&
						(!(!item.Policy.IsZero()) || !(item.Policy.Attestation != "" ||
							item.Policy.ArgumentsDigest != "" ||
							!item.Policy.Resource.IsZero() ||
							!item.Policy.Amount.IsZero() ||
							item.Policy.Parameters != nil)))
				})) &&
				!(v.AuditEvent.Defaulted != nil ||
					v.AuditEvent.Catalog != nil))))
}

// Valid reports whether the encoding of v satisfies the schema.
func (v *Act) Valid() bool {
	return (v.Reason != "" &&
		(!(v.ActionIDs != nil) || every(v.ActionIDs, func(item *string) bool { return *item != "" })) &&
		(!(!v.By.IsZero()) || v.By.Valid()) &&
		(!(v.Classes != nil) || every(v.Classes, func(item *RetentionClass) bool { return item.Valid() })) &&
		(!(v.Covered != 0) || (v.Covered >= 1 &&
			v.Covered <= 9007199254740991)) &&
		(!(v.EventIDs != nil) || every(v.EventIDs, func(item *string) bool { return isEventID(*item) })) &&
		(!(!v.Export.IsZero()) || v.Export.Valid()) &&
		(!(!v.Filter.IsZero()) || v.Filter.Valid()) &&
		(!(v.Holds != nil) || every(v.Holds, func(item *string) bool { return isEventID(*item) })) &&
		(!(v.Ranges != nil) || every(v.Ranges, func(item *Range) bool { return item.Valid() })) &&
		(!(!v.Review.IsZero()) || v.Review.Valid()) &&
		(!(v.Withheld != nil) || every(v.Withheld, func(item *string) bool { return isEventID(*item) })))
}

// Valid reports whether the encoding of v satisfies the schema.
func (v *Actor) Valid() bool {
	return (!(v.Type != "") || (v.Type == "human" || v.Type == "agent" || v.Type == "service" || v.Type == "role"))
}

// Valid reports whether the encoding of v satisfies the schema.
func (v *Actors) Valid() bool {
	return ((!(!v.AccountableOwner.IsZero()) || v.AccountableOwner.Valid()) &&
		(!(!v.Agent.IsZero()) || v.Agent.Valid()) &&
		(!(v.DelegatedBy != nil) || every(v.DelegatedBy, func(item *string) bool { return *item != "" })) &&
		(!(!v.DelegatedUser.IsZero()) || v.DelegatedUser.Valid()) &&
		(!(!v.Requester.IsZero()) || v.Requester.Valid()) &&
		(!(!v.ServiceIdentity.IsZero()) || v.ServiceIdentity.Valid()))
}

// Valid reports whether the encoding of v satisfies the schema.
func (v *Amount) Valid() bool {
	return ((!(v.Currency != "") || isCurrency(v.Currency)) &&
		(!(v.Value != "") || isDecimal(v.Value)))
}

// Valid reports whether the encoding of v satisfies the schema.
func (v *Appeal) Valid() bool {
	return true
}

// Valid reports whether the encoding of v satisfies the schema.
func (v *Approval) Valid() bool {
	return ((!(!v.Amount.IsZero()) || v.Amount.Valid()) &&
		(!(!v.Appeal.IsZero()) || v.Appeal.Valid()) &&
		(!(v.ArgumentsDigest != "") || isFingerprint(v.ArgumentsDigest)) &&
		(!(v.Attestation != "") || (v.Attestation == "verified_sender" || v.Attestation == "self_reported")) &&
		(!(v.DecidedAt != "") || isTime(v.DecidedAt)) &&
		(!(v.Decision != "") || (v.Decision == "pending" || v.Decision == "approved" || v.Decision == "rejected" || v.Decision == "expired" || v.Decision == "cancelled")) &&
		(!(v.ExpiresAt != "") || isTime(v.ExpiresAt)) &&
		(!(v.MaxCalls != nil) || (*v.MaxCalls >= 0 &&
			*v.MaxCalls <= 9007199254740991)) &&
		(!(!v.Override.IsZero()) || v.Override.Valid()) &&
		(!(v.Parameters != nil) || len(v.Parameters) <= 128) &&
		(!(v.PresentedEvidenceDigest != "") || isDigest(v.PresentedEvidenceDigest)) &&
		(!(v.RequestedAt != "") || isTime(v.RequestedAt)) &&
		(!(!v.Resource.IsZero()) || v.Resource.Valid()) &&
		(!(!v.Reviewer.IsZero()) || v.Reviewer.Valid()))
}

// Valid reports whether the encoding of v satisfies the schema.
func (v *Artifact) Valid() bool {
	return (!(v.Digest != "") || isDigest(v.Digest))
}

// Valid reports whether the encoding of v satisfies the schema.
func (v *Call) Valid() bool {
	return (v.CallID != "" &&
		(!(!v.Amount.IsZero()) || v.Amount.Valid()) &&
		(!(v.ArgumentsDigest != "") || isFingerprint(v.ArgumentsDigest)) &&
		(v.Attempts >= 0 &&
			v.Attempts <= 9007199254740991) &&
		(!(v.Confirmation != "") || (v.Confirmation == "requested" || v.Confirmation == "accepted" || v.Confirmation == "verified" || v.Confirmation == "unknown")) &&
		(!(v.DownstreamEffects != nil) || every(v.DownstreamEffects, func(item *Effect) bool { return item.Valid() })) &&
		(!(v.EndedAt != "") || isTime(v.EndedAt)) &&
		(!(v.IdempotencyKeyDigest != "") || isFingerprint(v.IdempotencyKeyDigest)) &&
		(!(v.Parameters != nil) || len(v.Parameters) <= 128) &&
		(!(!v.ReadBack.IsZero()) || v.ReadBack.Valid()) &&
		(!(v.ReconciledStatus != "") || (v.ReconciledStatus == "succeeded" || v.ReconciledStatus == "failed" || v.ReconciledStatus == "unknown" || v.ReconciledStatus == "not_started")) &&
		(!(!v.Resource.IsZero()) || v.Resource.Valid()) &&
		(!(v.ResultDigest != "") || isFingerprint(v.ResultDigest)) &&
		(!(v.StartedAt != "") || isTime(v.StartedAt)) &&
		(v.Status == "succeeded" || v.Status == "failed" || v.Status == "unknown" || v.Status == "not_started") &&
		(!(v.StatusBasis != "") || (v.StatusBasis == "framework_reported" || v.StatusBasis == "no_error_reported" || v.StatusBasis == "interrupted" || v.StatusBasis == "not_shown")))
}

// Valid reports whether the encoding of v satisfies the schema.
func (v *CatalogEntry) Valid() bool {
	return (v.Name != "" &&
		v.Digest != "" &&
		isDigest(v.Digest))
}

// Valid reports whether the encoding of v satisfies the schema.
func (v *Claim) Valid() bool {
	return ((!(!v.Approval.IsZero()) || v.Approval.Valid()) &&
		(!(!v.Policy.IsZero()) || v.Policy.Valid()) &&
		(!(v.SpanID != "") || (isSpanID(v.SpanID) &&
			!(v.SpanID == "0000000000000000"))))
}

// Valid reports whether the encoding of v satisfies the schema.
func (v *Component) Valid() bool {
	return (!(v.ConfigDigest != "") || isDigest(v.ConfigDigest))
}

// Valid reports whether the encoding of v satisfies the schema.
func (v *Components) Valid() bool {
	return ((!(!v.Agent.IsZero()) || v.Agent.Valid()) &&
		(!(!v.Model.IsZero()) || v.Model.Valid()) &&
		(!(!v.Orchestrator.IsZero()) || v.Orchestrator.Valid()) &&
		(!(!v.PromptTemplate.IsZero()) || v.PromptTemplate.Valid()))
}

// Valid reports whether the encoding of v satisfies the schema.
func (v *Correlation) Valid() bool {
	return ((!(v.ActionID != "") || isActionID(v.ActionID)) &&
		(!(v.ParentEventID != "") || isEventID(v.ParentEventID)) &&
		(!(v.SpanID != "") || (isSpanID(v.SpanID) &&
			!(v.SpanID == "0000000000000000"))) &&
		(!(v.Supersedes != nil) || (every(v.Supersedes, func(item *string) bool { return isEventID(*item) }) &&
			len(v.Supersedes) >= 1)) &&
		(!(v.TraceID != "") || (isTraceID(v.TraceID) &&
			!(v.TraceID == "00000000000000000000000000000000"))))
}

// Valid reports whether the encoding of v satisfies the schema.
func (v *Effect) Valid() bool {
	return ((!(v.AfterDigest != "") || isDigest(v.AfterDigest)) &&
		(!(v.BeforeDigest != "") || isDigest(v.BeforeDigest)))
}

// Valid reports whether the encoding of v satisfies the schema.
func (v *Event) Valid() bool {
	return (v.EventID != "" &&
		v.OccurredAt != "" &&
		v.RecordedAt != "" &&
		(!(!v.Actors.IsZero()) || v.Actors.Valid()) &&
		(!(!v.Approval.IsZero()) || v.Approval.Valid()) &&
		(!(v.Catalog != nil) || (every(v.Catalog, func(item *CatalogEntry) bool { return item.Valid() }) &&
			len(v.Catalog) >= 1)) &&
		(!(!v.Components.IsZero()) || v.Components.Valid()) &&
		v.Correlation.Valid() &&
		(!(v.Defaulted != nil) || (every(v.Defaulted, func(item *string) bool { return *item != "" }) &&
			len(v.Defaulted) >= 1)) &&
		isEventID(v.EventID) &&
		(v.EventType == "agent.action.completed" || v.EventType == "agent.action.observed" || v.EventType == "agent.action.denied" || v.EventType == "agent.action.pending" || v.EventType == "agent.action.incomplete" || v.EventType == "agent.action.violation" || v.EventType == "agent.approval.decided" || v.EventType == "ledger.hold" || v.EventType == "ledger.release" || v.EventType == "ledger.prune" || v.EventType == "ledger.erase" || v.EventType == "ledger.retention" || v.EventType == "ledger.review" || v.EventType == "ledger.export") &&
		(!(!v.Evidence.IsZero()) || v.Evidence.Valid()) &&
		(!(!v.Execution.IsZero()) || v.Execution.Valid()) &&
		every(v.Findings, func(item *Finding) bool { return item.Valid() }) &&
		(!(!v.Ledger.IsZero()) || v.Ledger.Valid()) &&
		(!(!v.Lineage.IsZero()) || v.Lineage.Valid()) &&
		every(v.Missing, func(item *string) bool { return *item != "" }) &&
		isTime(v.OccurredAt) &&
		(!(v.OtherApprovals != nil) || every(v.OtherApprovals, func(item *Approval) bool { return item.Valid() })) &&
		(!(!v.Policy.IsZero()) || v.Policy.Valid()) &&
		(!(!v.Privacy.IsZero()) || v.Privacy.Valid()) &&
		isTime(v.RecordedAt) &&
		(!(v.RefusedCalls != nil) || every(v.RefusedCalls, func(item *Call) bool { return item.Valid() })) &&
		(!(!v.RequestedAction.IsZero()) || v.RequestedAction.Valid()) &&
		(!(!v.Scope.IsZero()) || v.Scope.Valid()) &&
		(v.Sequence >= 0 &&
			v.Sequence <= 9007199254740991) &&
		every(v.ToolCalls, func(item *Call) bool { return item.Valid() }) &&
		(!(v.UntrustedClaims != nil) || every(v.UntrustedClaims, func(item *Claim) bool { return item.Valid() })) &&
		((!(!(v.EventType != "") || (v.EventType == "ledger.hold" || v.EventType == "ledger.release" || v.EventType == "ledger.prune" || v.EventType == "ledger.erase" || v.EventType == "ledger.retention" || v.EventType == "ledger.review" || v.EventType == "ledger.export")) ||
			!v.Ledger.IsZero()) &&
			((!(v.EventType != "") || (v.EventType == "ledger.hold" || v.EventType == "ledger.release" || v.EventType == "ledger.prune" || v.EventType == "ledger.erase" || v.EventType == "ledger.retention" || v.EventType == "ledger.review" || v.EventType == "ledger.export")) ||
				!(!v.Ledger.IsZero()))) &&
		((!(!(v.EventType != "") || (v.EventType == "ledger.review")) ||
			(!(!v.Ledger.IsZero()) || (!v.Ledger.By.IsZero() &&
				!v.Ledger.Review.IsZero()))) &&
			((!(v.EventType != "") || (v.EventType == "ledger.review")) ||
				(!(!v.Ledger.IsZero()) || !(!v.Ledger.Review.IsZero())))) &&
		((!(!(v.EventType != "") || (v.EventType == "ledger.export")) ||
			(!(!v.Ledger.IsZero()) || (!v.Ledger.By.IsZero() &&
				!v.Ledger.Export.IsZero()))) &&
			((!(v.EventType != "") || (v.EventType == "ledger.export")) ||
				(!(!v.Ledger.IsZero()) || !(!v.Ledger.Export.IsZero())))) &&
		(!(!(v.EventType != "") || (v.EventType == "agent.action.completed" || v.EventType == "agent.action.observed" || v.EventType == "agent.action.denied" || v.EventType == "agent.action.pending" || v.EventType == "agent.action.incomplete" || v.EventType == "agent.action.violation" || v.EventType == "agent.approval.decided")) ||
			(!v.Lineage.IsZero() &&
				!v.Evidence.IsZero() &&
				!v.Privacy.IsZero() &&
				(v.Correlation.ExecutionID != "" ||
					some(v.Missing, func(item *string) bool { return *item == "correlation.execution_id" })) &&
				(v.Correlation.CorrelationID != "" ||
					some(v.Missing, func(item *string) bool { return *item == "correlation.correlation_id" })) &&
				((!v.Scope.IsZero() &&
					v.Scope.OrganizationRef != "") ||
					some(v.Missing, func(item *string) bool { return *item == "scope.organization_ref" })) &&
				((!v.Scope.IsZero() &&
					v.Scope.Environment != "") ||
					some(v.Missing, func(item *string) bool { return *item == "scope.environment" })) &&
				((!v.Scope.IsZero() &&
					v.Scope.RetentionClass != "") ||
					some(v.Missing, func(item *string) bool { return *item == "scope.retention_class" })) &&
				((!v.Privacy.IsZero() &&
					v.Privacy.Classification != "") ||
					some(v.Missing, func(item *string) bool { return *item == "privacy.classification" })) &&
				((!v.Privacy.IsZero() &&
					v.Privacy.AccessPolicyRef != "") ||
					some(v.Missing, func(item *string) bool { return *item == "privacy.access_policy_ref" })))) &&
		(!(!(v.EventType != "") || (v.EventType == "agent.action.completed" || v.EventType == "agent.action.observed" || v.EventType == "agent.action.denied" || v.EventType == "agent.action.pending" || v.EventType == "agent.action.incomplete" || v.EventType == "agent.action.violation")) ||
			(!v.Execution.IsZero() &&
				((!v.Actors.IsZero() &&
					(!v.Actors.Requester.IsZero() &&
						v.Actors.Requester.ID != "")) ||
					some(v.Missing, func(item *string) bool { return *item == "actors.requester.id" })) &&
				((!v.Actors.IsZero() &&
					(!v.Actors.Agent.IsZero() &&
						v.Actors.Agent.ID != "")) ||
					some(v.Missing, func(item *string) bool { return *item == "actors.agent.id" })) &&
				((!v.Actors.IsZero() &&
					(!v.Actors.AccountableOwner.IsZero() &&
						v.Actors.AccountableOwner.ID != "")) ||
					some(v.Missing, func(item *string) bool { return *item == "actors.accountable_owner.id" })) &&
				((!v.Components.IsZero() &&
					(!v.Components.Agent.IsZero() &&
						v.Components.Agent.Version != "")) ||
					some(v.Missing, func(item *string) bool { return *item == "components.agent.version" })) &&
				((!v.RequestedAction.IsZero() &&
					v.RequestedAction.Action != "") ||
					some(v.Missing, func(item *string) bool { return *item == "requested_action.action" })) &&
				((!v.RequestedAction.IsZero() &&
					v.RequestedAction.Purpose != "") ||
					some(v.Missing, func(item *string) bool { return *item == "requested_action.purpose" })) &&
				((!v.RequestedAction.IsZero() &&
					(!v.RequestedAction.Resource.IsZero() &&
						v.RequestedAction.Resource.ID != "")) ||
					some(v.Missing, func(item *string) bool { return *item == "requested_action.resource.id" })) &&
				((!v.RequestedAction.IsZero() &&
					v.RequestedAction.DataBoundaryRef != "") ||
					some(v.Missing, func(item *string) bool { return *item == "requested_action.data_boundary_ref" })) &&
				((!v.RequestedAction.IsZero() &&
					v.RequestedAction.Environment != "") ||
					some(v.Missing, func(item *string) bool { return *item == "requested_action.environment" })))) &&
		(!(!(v.EventType != "") || (v.EventType == "agent.action.completed" || v.EventType == "agent.action.denied" || v.EventType == "agent.action.pending" || v.EventType == "agent.action.incomplete" || v.EventType == "agent.action.violation")) ||
			(((!v.Policy.IsZero() &&
				v.Policy.DecisionID != "") ||
				some(v.Missing, func(item *string) bool { return *item == "policy.decision_id" })) &&
				((!v.Policy.IsZero() &&
					v.Policy.PolicyID != "") ||
					some(v.Missing, func(item *string) bool { return *item == "policy.policy_id" })) &&
				((!v.Policy.IsZero() &&
					v.Policy.PolicyVersion != "") ||
					some(v.Missing, func(item *string) bool { return *item == "policy.policy_version" })) &&
				((!v.Policy.IsZero() &&
					v.Policy.PolicyDigest != "") ||
					some(v.Missing, func(item *string) bool { return *item == "policy.policy_digest" })) &&
				((!v.Policy.IsZero() &&
					v.Policy.InputsDigest != "") ||
					some(v.Missing, func(item *string) bool { return *item == "policy.inputs_digest" })) &&
				((!v.Policy.IsZero() &&
					v.Policy.Decision != "") ||
					some(v.Missing, func(item *string) bool { return *item == "policy.decision" })) &&
				((!v.Policy.IsZero() &&
					v.Policy.MatchedRuleIDs != nil) ||
					some(v.Missing, func(item *string) bool { return *item == "policy.matched_rule_ids" })) &&
				((!v.Policy.IsZero() &&
					v.Policy.ReasonCodes != nil) ||
					some(v.Missing, func(item *string) bool { return *item == "policy.reason_codes" })))) &&
		((every(v.ToolCalls, func(item *Call) bool { return item.ArgumentsDigest != "" }) ||
			some(v.Missing, func(item *string) bool { return *item == "tool_calls[].arguments_digest" })) &&
			(every(v.ToolCalls, func(item *Call) bool {
				return (!(!(item.Status != "") || item.Status == "succeeded") ||
					item.ResultDigest != "")
			}) ||
				some(v.Missing, func(item *string) bool { return *item == "tool_calls[].result_digest" }))) &&
		(!(!v.Approval.IsZero() &&
			v.Approval.Decision == "approved") ||
			(((!v.Approval.IsZero() &&
				v.Approval.RequestID != "") ||
				some(v.Missing, func(item *string) bool { return *item == "approval.request_id" })) &&
				((!v.Approval.IsZero() &&
					(!v.Approval.Reviewer.IsZero() &&
						v.Approval.Reviewer.ID != "")) ||
					some(v.Missing, func(item *string) bool { return *item == "approval.reviewer.id" })) &&
				((!v.Approval.IsZero() &&
					(!v.Approval.Reviewer.IsZero() &&
						v.Approval.Reviewer.Type != "")) ||
					some(v.Missing, func(item *string) bool { return *item == "approval.reviewer.type" })) &&
				((!v.Approval.IsZero() &&
					v.Approval.RequiredRole != "") ||
					some(v.Missing, func(item *string) bool { return *item == "approval.required_role" })) &&
				((!v.Approval.IsZero() &&
					v.Approval.ArgumentsDigest != "") ||
					some(v.Missing, func(item *string) bool { return *item == "approval.arguments_digest" })))) &&
		(!(!(v.EventType != "") || (v.EventType == "agent.approval.decided")) ||
			(!v.Approval.IsZero() &&
				(v.Approval.Decision != "" &&
					!(v.Approval.Decision == "pending")))) &&
		(!(!(v.EventType != "") || (v.EventType == "agent.action.denied" || v.EventType == "agent.action.pending")) ||
			len(v.ToolCalls) <= 0) &&
		(!(!(v.EventType != "") || (v.EventType == "agent.action.denied")) ||
			(!v.Execution.IsZero() &&
				v.Execution.BusinessOutcome == "not_achieved")) &&
		(!(!(v.EventType != "") || (v.EventType == "agent.action.completed")) ||
			((!v.Policy.IsZero() &&
				(v.Policy.Decision == "allow" || v.Policy.Decision == "warn")) ||
				((!v.Policy.IsZero() &&
					v.Policy.Decision == "require_approval") &&
					(!v.Approval.IsZero() &&
						v.Approval.Decision == "approved")))) &&
		(!(!(v.EventType != "") || (v.EventType == "agent.action.observed")) ||
			(v.Catalog != nil &&
				!(!v.Policy.IsZero() ||
					!v.Approval.IsZero() ||
					v.OtherApprovals != nil))) &&
		(!(!(v.EventType != "") || (v.EventType == "agent.action.completed" || v.EventType == "agent.action.observed" || v.EventType == "agent.action.denied")) ||
			!(some(v.Findings, func(item *Finding) bool {
				return (!(item.Code != "") || (item.Code == "executed_despite_block" || item.Code == "executed_without_approval" || item.Code == "executed_before_approval" || item.Code == "approval_expired" || item.Code == "approval_mismatch" || item.Code == "reviewer_not_human" || item.Code == "reviewer_lacks_role" || item.Code == "approval_reused" || item.Code == "policy_mismatch" || item.Code == "violation_disputed" || item.Code == "approval_not_seen" || item.Code == "policy_not_seen" || item.Code == "rule_not_evaluated" || item.Code == "conflicting_evidence" || item.Code == "ambiguous_id" || item.Code == "calls_missing" || item.Code == "outcome_without_effect" || item.Code == "limit_exceeded" || item.Code == "evidence_lost" || item.Code == "schema_invalid"))
			}))) &&
		(!(!(v.EventType != "") || (v.EventType == "agent.action.violation")) ||
			some(v.Findings, func(item *Finding) bool {
				return (!(item.Code != "") || (item.Code == "executed_despite_block" || item.Code == "executed_without_approval" || item.Code == "executed_before_approval" || item.Code == "approval_expired" || item.Code == "approval_mismatch" || item.Code == "reviewer_not_human" || item.Code == "reviewer_lacks_role" || item.Code == "approval_reused" || item.Code == "policy_mismatch" || item.Code == "violation_disputed"))
			})))
}

// Valid reports whether the encoding of v satisfies the schema.
func (v *Evidence) Valid() bool {
	return (v.ManifestRef != "" &&
		every(v.Artifacts, func(item *Artifact) bool { return item.Valid() }))
}

// Valid reports whether the encoding of v satisfies the schema.
func (v *Execution) Valid() bool {
	return ((v.BusinessOutcome == "achieved" || v.BusinessOutcome == "partially_achieved" || v.BusinessOutcome == "not_achieved" || v.BusinessOutcome == "unknown") &&
		(!(v.CallCount != nil) || (*v.CallCount >= 0 &&
			*v.CallCount <= 9007199254740991)) &&
		(!(!v.Rollback.IsZero()) || v.Rollback.Valid()) &&
		(v.Status == "succeeded" || v.Status == "failed" || v.Status == "partial" || v.Status == "unknown" || v.Status == "not_started"))
}

// Valid reports whether the encoding of v satisfies the schema.
func (v *Export) Valid() bool {
	return (v.Digest != "" &&
		isDigest(v.Digest) &&
		(v.Format == "bundle" || v.Format == "csv") &&
		(!(v.Query != nil) || every(v.Query, func(item *string) bool { return *item != "" })) &&
		(v.Records >= 1 &&
			v.Records <= 9007199254740991))
}

// Valid reports whether the encoding of v satisfies the schema.
func (v *Finding) Valid() bool {
	return ((v.Code == "executed_despite_block" || v.Code == "executed_without_approval" || v.Code == "executed_before_approval" || v.Code == "approval_expired" || v.Code == "approval_mismatch" || v.Code == "reviewer_not_human" || v.Code == "reviewer_lacks_role" || v.Code == "approval_reused" || v.Code == "policy_mismatch" || v.Code == "violation_disputed" || v.Code == "approval_not_seen" || v.Code == "policy_not_seen" || v.Code == "rule_not_evaluated" || v.Code == "conflicting_evidence" || v.Code == "ambiguous_id" || v.Code == "calls_missing" || v.Code == "outcome_without_effect" || v.Code == "limit_exceeded" || v.Code == "evidence_lost" || v.Code == "schema_invalid" || v.Code == "invalid_value" || v.Code == "attributes_dropped" || v.Code == "state_mismatch" || v.Code == "retried_while_unknown" || v.Code == "self_approval" || v.Code == "reviewer_role_unverified" || v.Code == "late_evidence" || v.Code == "values_differ" || v.Code == "untrusted_claim" || v.Code == "violation_withdrawn" || v.Code == "unknown_attribute") &&
		(!(v.Count != 0) || (v.Count >= 1 &&
			v.Count <= 9007199254740991)))
}

// Valid reports whether the encoding of v satisfies the schema.
func (v *Fingerprinting) Valid() bool {
	return (v.Method != "" &&
		v.KeyID != "")
}

// Valid reports whether the encoding of v satisfies the schema.
func (v *HoldFilter) Valid() bool {
	return ((!(v.Actor != nil) || every(v.Actor, func(item *string) bool { return *item != "" })) &&
		(!(v.Finding != nil) || every(v.Finding, func(item *FindingCode) bool {
			return (*item == "executed_despite_block" || *item == "executed_without_approval" || *item == "executed_before_approval" || *item == "approval_expired" || *item == "approval_mismatch" || *item == "reviewer_not_human" || *item == "reviewer_lacks_role" || *item == "approval_reused" || *item == "policy_mismatch" || *item == "violation_disputed" || *item == "approval_not_seen" || *item == "policy_not_seen" || *item == "rule_not_evaluated" || *item == "conflicting_evidence" || *item == "ambiguous_id" || *item == "calls_missing" || *item == "outcome_without_effect" || *item == "limit_exceeded" || *item == "evidence_lost" || *item == "schema_invalid" || *item == "invalid_value" || *item == "attributes_dropped" || *item == "state_mismatch" || *item == "retried_while_unknown" || *item == "self_approval" || *item == "reviewer_role_unverified" || *item == "late_evidence" || *item == "values_differ" || *item == "untrusted_claim" || *item == "violation_withdrawn" || *item == "unknown_attribute")
		})) &&
		(!(v.ID != nil) || every(v.ID, func(item *string) bool { return *item != "" })) &&
		(!(v.Organization != nil) || every(v.Organization, func(item *string) bool { return *item != "" })) &&
		(!(v.Resource != nil) || every(v.Resource, func(item *string) bool { return *item != "" })) &&
		(!(v.Since != "") || isTime(v.Since)) &&
		(!(v.Type != nil) || every(v.Type, func(item *EventType) bool {
			return (*item == "agent.action.completed" || *item == "agent.action.observed" || *item == "agent.action.denied" || *item == "agent.action.pending" || *item == "agent.action.incomplete" || *item == "agent.action.violation" || *item == "agent.approval.decided" || *item == "ledger.hold" || *item == "ledger.release" || *item == "ledger.prune" || *item == "ledger.erase" || *item == "ledger.retention" || *item == "ledger.review" || *item == "ledger.export")
		})) &&
		(!(v.Until != "") || isTime(v.Until)))
}

// Valid reports whether the encoding of v satisfies the schema.
func (v *Integrity) Valid() bool {
	return (v.ChainID != "" &&
		v.RecordHash != "" &&
		v.Canonicalization == "RFC8785" &&
		v.HashAlgorithm == "sha256" &&
		(!(v.PreviousEventHash != "") || isDigest(v.PreviousEventHash)) &&
		isDigest(v.RecordHash) &&
		v.Signature.Valid() &&
		v.Verification.Valid())
}

// Valid reports whether the encoding of v satisfies the schema.
func (v *Lineage) Valid() bool {
	return (every(v.EventIDs, func(item *string) bool { return *item != "" }) &&
		(every(v.Steps, func(item *Step) bool { return item.Valid() }) &&
			len(v.Steps) <= 1000))
}

// Valid reports whether the encoding of v satisfies the schema.
func (v *Override) Valid() bool {
	return true
}

// Valid reports whether the encoding of v satisfies the schema.
func (v *Person) Valid() bool {
	return v.ID != ""
}

// Valid reports whether the encoding of v satisfies the schema.
func (v *Policy) Valid() bool {
	return ((!(!v.Amount.IsZero()) || v.Amount.Valid()) &&
		(!(v.ArgumentsDigest != "") || isFingerprint(v.ArgumentsDigest)) &&
		(!(v.Attestation != "") || (v.Attestation == "verified_sender" || v.Attestation == "self_reported")) &&
		(!(v.Decision != "") || (v.Decision == "allow" || v.Decision == "warn" || v.Decision == "require_approval" || v.Decision == "block")) &&
		(!(v.EvaluatedAt != "") || isTime(v.EvaluatedAt)) &&
		(!(v.InputsDigest != "") || isFingerprint(v.InputsDigest)) &&
		(!(v.MatchedRuleIDs != nil) || every(v.MatchedRuleIDs, func(item *string) bool { return *item != "" })) &&
		(!(v.Parameters != nil) || len(v.Parameters) <= 128) &&
		(!(v.PolicyDigest != "") || isDigest(v.PolicyDigest)) &&
		(!(v.ReasonCodes != nil) || every(v.ReasonCodes, func(item *string) bool { return *item != "" })) &&
		(!(!v.Resource.IsZero()) || v.Resource.Valid()))
}

// Valid reports whether the encoding of v satisfies the schema.
func (v *Privacy) Valid() bool {
	return ((!(!v.Fingerprint.IsZero()) || v.Fingerprint.Valid()) &&
		(v.RedactionStatus == "none" || v.RedactionStatus == "redacted") &&
		every(v.Redactions, func(item *Redaction) bool { return item.Valid() }) &&
		(!(!(v.RedactionStatus != "") || v.RedactionStatus == "none") ||
			len(v.Redactions) <= 0) &&
		((!(v.RedactionStatus != "") || v.RedactionStatus == "none") ||
			len(v.Redactions) >= 1))
}

// Valid reports whether the encoding of v satisfies the schema.
func (v *Range) Valid() bool {
	return (v.ChainID != "" &&
		v.Digest != "" &&
		(v.Count >= 1 &&
			v.Count <= 9007199254740991) &&
		isDigest(v.Digest) &&
		(v.Sequence >= 0 &&
			v.Sequence <= 9007199254740991))
}

// Valid reports whether the encoding of v satisfies the schema.
func (v *ReadBack) Valid() bool {
	return ((!(v.ExpectedDigest != "") || isFingerprint(v.ExpectedDigest)) &&
		(!(v.ObservedAt != "") || isTime(v.ObservedAt)) &&
		(!(v.ObservedDigest != "") || isFingerprint(v.ObservedDigest)) &&
		(!(v.State != nil) || len(v.State) <= 128))
}

// Valid reports whether the encoding of v satisfies the schema.
func (v *Redaction) Valid() bool {
	return (v.Path != "" &&
		(v.Method == "fingerprint" || v.Method == "mask" || v.Method == "pseudonym"))
}

// Valid reports whether the encoding of v satisfies the schema.
func (v *RequestedAction) Valid() bool {
	return ((!(!v.Amount.IsZero()) || v.Amount.Valid()) &&
		(!(v.OperationClass != "") || (v.OperationClass == "read" || v.OperationClass == "write" || v.OperationClass == "operate" || v.OperationClass == "destructive")) &&
		(!(v.Parameters != nil) || len(v.Parameters) <= 128) &&
		(!(!v.Resource.IsZero()) || v.Resource.Valid()) &&
		(!(v.Scopes != nil) || every(v.Scopes, func(item *string) bool { return *item != "" })))
}

// Valid reports whether the encoding of v satisfies the schema.
func (v *Resource) Valid() bool {
	return true
}

// Valid reports whether the encoding of v satisfies the schema.
func (v *RetentionClass) Valid() bool {
	return (v.Name != "" &&
		v.Duration != "" &&
		v.Purpose != "")
}

// Valid reports whether the encoding of v satisfies the schema.
func (v *Review) Valid() bool {
	return (v.EventID != "" &&
		isEventID(v.EventID) &&
		(v.Verdict == "confirmed" || v.Verdict == "accepted" || v.Verdict == "false_alarm"))
}

// Valid reports whether the encoding of v satisfies the schema.
func (v *Reviewer) Valid() bool {
	return ((!(v.Roles != nil) || every(v.Roles, func(item *string) bool { return *item != "" })) &&
		(!(v.Type != "") || (v.Type == "human" || v.Type == "agent" || v.Type == "service" || v.Type == "role")))
}

// Valid reports whether the encoding of v satisfies the schema.
func (v *Rollback) Valid() bool {
	return true
}

// Valid reports whether the encoding of v satisfies the schema.
func (v *Scope) Valid() bool {
	return true
}

// Valid reports whether the encoding of v satisfies the schema.
func (v *Signature) Valid() bool {
	return (v.KeyID != "" &&
		v.PublicKey != "" &&
		v.Value != "" &&
		v.Algorithm == "Ed25519" &&
		isPublicKey(v.PublicKey) &&
		isValue(v.Value))
}

// Valid reports whether the encoding of v satisfies the schema.
func (v *Step) Valid() bool {
	return (v.StartedAt != "" &&
		v.EndedAt != "" &&
		isTime(v.EndedAt) &&
		(!(v.ParentSpanID != "") || (isSpanID(v.ParentSpanID) &&
			!(v.ParentSpanID == "0000000000000000"))) &&
		every(v.Roles, func(item *Role) bool {
			return (*item == "request" || *item == "policy" || *item == "approval" || *item == "tool_call" || *item == "follow_up" || *item == "outcome")
		}) &&
		(!(v.SpanID != "") || (isSpanID(v.SpanID) &&
			!(v.SpanID == "0000000000000000"))) &&
		isTime(v.StartedAt) &&
		(v.Status == "unset" || v.Status == "ok" || v.Status == "error") &&
		(!(v.TraceID != "") || (isTraceID(v.TraceID) &&
			!(v.TraceID == "00000000000000000000000000000000"))))
}

// Valid reports whether the encoding of v satisfies the schema.
func (v *Verification) Valid() bool {
	return (v.VerifierVersion != "" &&
		every(v.FailureCodes, func(item *string) bool { return *item != "" }) &&
		(v.Status == "valid" || v.Status == "failed" || v.Status == "not_performed"))
}

// isActionID checks ^act_[0-9a-f]{32}$.
func isActionID(s string) bool { return set0.exactly(s, literal(s, 0, "act_"), 32) == len(s) }

// isCurrency checks ^[A-Z]{3}$.
func isCurrency(s string) bool { return set1.exactly(s, 0, 3) == len(s) }

// isDecimal checks ^-?[0-9]+(\.[0-9]+)?$.
func isDecimal(s string) bool {
	return max(set2.upTo(s, max(0, literal(s, 0, "-")), len(s)), set2.upTo(s, literal(s, set2.upTo(s, max(0, literal(s, 0, "-")), len(s)), "."), len(s))) == len(s)
}

// isDigest checks ^sha256:[0-9a-f]{64}$.
func isDigest(s string) bool { return set0.exactly(s, literal(s, 0, "sha256:"), 64) == len(s) }

// isEventID checks ^evt_[0-9a-f]{32}$.
func isEventID(s string) bool { return set0.exactly(s, literal(s, 0, "evt_"), 32) == len(s) }

// isFingerprint checks ^(hmac-)?sha256:[0-9a-f]{64}$.
func isFingerprint(s string) bool {
	return set0.exactly(s, literal(s, max(0, literal(s, 0, "hmac-")), "sha256:"), 64) == len(s)
}

// isPublicKey checks ^[A-Za-z0-9+/]{42}[AEIMQUYcgkosw048]=$.
func isPublicKey(s string) bool {
	return literal(s, set4.one(s, set3.exactly(s, 0, 42)), "=") == len(s)
}

// isSpanID checks ^[0-9a-f]{16}$.
func isSpanID(s string) bool { return set0.exactly(s, 0, 16) == len(s) }

// isTime checks ^[0-9]{4}-(0[1-9]|1[0-2])-(0[1-9]|[12][0-9]|3[01])T([01][0-9]|2[0-3]):[0-5][0-9]:[0-5][0-9](\.[0-9]{1,9})?Z$.
func isTime(s string) bool {
	i := 0
	i = set2.exactly(s, i, 4)
	i = literal(s, i, "-")
	i = max(set5.one(s, literal(s, i, "0")), set6.one(s, literal(s, i, "1")))
	i = literal(s, i, "-")
	i = max(set5.one(s, literal(s, i, "0")), set2.one(s, set7.one(s, i)), set8.one(s, literal(s, i, "3")))
	i = literal(s, i, "T")
	i = max(set2.one(s, set8.one(s, i)), set9.one(s, literal(s, i, "2")))
	i = literal(s, i, ":")
	i = set10.one(s, i)
	i = set2.one(s, i)
	i = literal(s, i, ":")
	i = set10.one(s, i)
	i = set2.one(s, i)
	i = max(i, set2.upTo(s, literal(s, i, "."), 9))
	i = literal(s, i, "Z")
	return i == len(s)
}

// isTraceID checks ^[0-9a-f]{32}$.
func isTraceID(s string) bool { return set0.exactly(s, 0, 32) == len(s) }

// isValue checks ^[A-Za-z0-9+/]{85}[AQgw]==$.
func isValue(s string) bool { return literal(s, set11.one(s, set3.exactly(s, 0, 85)), "==") == len(s) }

var set0 = setOf("09af")
var set1 = setOf("AZ")
var set2 = setOf("09")
var set3 = setOf("++/9AZaz")
var set4 = setOf("004488AAEEIIMMQQUUYYccggkkoossww")
var set5 = setOf("19")
var set6 = setOf("02")
var set7 = setOf("12")
var set8 = setOf("01")
var set9 = setOf("03")
var set10 = setOf("05")
var set11 = setOf("AAQQggww")
