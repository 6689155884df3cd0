// Code generated from schema.json. DO NOT EDIT.

package record

import "strconv"

// AppendJSON appends the RFC 8785 form of v to b. Empty strings are left out.
func (v *Record) AppendJSON(b []byte) []byte {
	start := len(b)
	b = v.AuditEvent.AppendJSON(append(b, `,"audit_event":`...))
	b = v.Integrity.AppendJSON(append(b, `,"integrity":`...))
	b = appendText(b, `,"schema_version":`, v.SchemaVersion)
	return enclose(b, start, '{', '}')
}

// AppendJSON appends the RFC 8785 form of v to b. Empty strings are left out.
func (v *Act) AppendJSON(b []byte) []byte {
	start := len(b)
	if v.ActionIDs != nil {
		b = appendTexts(append(b, `,"action_ids":`...), v.ActionIDs)
	}
	if !v.By.IsZero() {
		b = v.By.AppendJSON(append(b, `,"by":`...))
	}
	if v.Classes != nil {
		b = appendObjects(append(b, `,"classes":`...), v.Classes, (*RetentionClass).AppendJSON)
	}
	if v.Covered != 0 {
		b = strconv.AppendInt(append(b, `,"covered":`...), v.Covered, 10)
	}
	if v.EventIDs != nil {
		b = appendTexts(append(b, `,"event_ids":`...), v.EventIDs)
	}
	if !v.Export.IsZero() {
		b = v.Export.AppendJSON(append(b, `,"export":`...))
	}
	if !v.Filter.IsZero() {
		b = v.Filter.AppendJSON(append(b, `,"filter":`...))
	}
	if v.Holds != nil {
		b = appendTexts(append(b, `,"holds":`...), v.Holds)
	}
	if v.Ranges != nil {
		b = appendObjects(append(b, `,"ranges":`...), v.Ranges, (*Range).AppendJSON)
	}
	b = appendText(b, `,"reason":`, v.Reason)
	if v.Repeated != nil {
		b = strconv.AppendBool(append(b, `,"repeated":`...), *v.Repeated)
	}
	if !v.Review.IsZero() {
		b = v.Review.AppendJSON(append(b, `,"review":`...))
	}
	if v.Withheld != nil {
		b = appendTexts(append(b, `,"withheld":`...), v.Withheld)
	}
	return enclose(b, start, '{', '}')
}

// AppendJSON appends the RFC 8785 form of v to b. Empty strings are left out.
func (v *Actor) AppendJSON(b []byte) []byte {
	start := len(b)
	b = appendText(b, `,"id":`, v.ID)
	b = appendText(b, `,"type":`, string(v.Type))
	return enclose(b, start, '{', '}')
}

// AppendJSON appends the RFC 8785 form of v to b. Empty strings are left out.
func (v *Actors) AppendJSON(b []byte) []byte {
	start := len(b)
	if !v.AccountableOwner.IsZero() {
		b = v.AccountableOwner.AppendJSON(append(b, `,"accountable_owner":`...))
	}
	if !v.Agent.IsZero() {
		b = v.Agent.AppendJSON(append(b, `,"agent":`...))
	}
	if v.DelegatedBy != nil {
		b = appendTexts(append(b, `,"delegated_by":`...), v.DelegatedBy)
	}
	if !v.DelegatedUser.IsZero() {
		b = v.DelegatedUser.AppendJSON(append(b, `,"delegated_user":`...))
	}
	if !v.Requester.IsZero() {
		b = v.Requester.AppendJSON(append(b, `,"requester":`...))
	}
	if !v.ServiceIdentity.IsZero() {
		b = v.ServiceIdentity.AppendJSON(append(b, `,"service_identity":`...))
	}
	return enclose(b, start, '{', '}')
}

// AppendJSON appends the RFC 8785 form of v to b. Empty strings are left out.
func (v *Amount) AppendJSON(b []byte) []byte {
	start := len(b)
	b = appendText(b, `,"currency":`, v.Currency)
	b = appendText(b, `,"value":`, v.Value)
	return enclose(b, start, '{', '}')
}

// AppendJSON appends the RFC 8785 form of v to b. Empty strings are left out.
func (v *Appeal) AppendJSON(b []byte) []byte {
	start := len(b)
	b = appendText(b, `,"status":`, v.Status)
	return enclose(b, start, '{', '}')
}

// AppendJSON appends the RFC 8785 form of v to b. Empty strings are left out.
func (v *Approval) AppendJSON(b []byte) []byte {
	start := len(b)
	if !v.Amount.IsZero() {
		b = v.Amount.AppendJSON(append(b, `,"amount":`...))
	}
	if !v.Appeal.IsZero() {
		b = v.Appeal.AppendJSON(append(b, `,"appeal":`...))
	}
	b = appendText(b, `,"arguments_digest":`, v.ArgumentsDigest)
	b = appendText(b, `,"attestation":`, string(v.Attestation))
	b = appendText(b, `,"decided_at":`, v.DecidedAt)
	b = appendText(b, `,"decision":`, string(v.Decision))
	b = appendText(b, `,"expires_at":`, v.ExpiresAt)
	if v.MaxCalls != nil {
		b = strconv.AppendInt(append(b, `,"max_calls":`...), *v.MaxCalls, 10)
	}
	if !v.Override.IsZero() {
		b = v.Override.AppendJSON(append(b, `,"override":`...))
	}
	if v.Parameters != nil {
		b = appendMap(append(b, `,"parameters":`...), v.Parameters)
	}
	b = appendText(b, `,"presented_evidence_digest":`, v.PresentedEvidenceDigest)
	if v.PreviewShown != nil {
		b = strconv.AppendBool(append(b, `,"preview_shown":`...), *v.PreviewShown)
	}
	b = appendText(b, `,"reason_code":`, v.ReasonCode)
	b = appendText(b, `,"reassigned_from":`, v.ReassignedFrom)
	b = appendText(b, `,"request_id":`, v.RequestID)
	b = appendText(b, `,"requested_at":`, v.RequestedAt)
	b = appendText(b, `,"required_role":`, v.RequiredRole)
	if !v.Resource.IsZero() {
		b = v.Resource.AppendJSON(append(b, `,"resource":`...))
	}
	if !v.Reviewer.IsZero() {
		b = v.Reviewer.AppendJSON(append(b, `,"reviewer":`...))
	}
	return enclose(b, start, '{', '}')
}

// AppendJSON appends the RFC 8785 form of v to b. Empty strings are left out.
func (v *Artifact) AppendJSON(b []byte) []byte {
	start := len(b)
	b = appendText(b, `,"digest":`, v.Digest)
	b = appendText(b, `,"ref":`, v.Ref)
	return enclose(b, start, '{', '}')
}

// AppendJSON appends the RFC 8785 form of v to b. Empty strings are left out.
func (v *Call) AppendJSON(b []byte) []byte {
	start := len(b)
	if !v.Amount.IsZero() {
		b = v.Amount.AppendJSON(append(b, `,"amount":`...))
	}
	b = appendText(b, `,"arguments_digest":`, v.ArgumentsDigest)
	b = strconv.AppendInt(append(b, `,"attempts":`...), v.Attempts, 10)
	b = appendText(b, `,"call_id":`, v.CallID)
	b = appendText(b, `,"confirmation":`, string(v.Confirmation))
	if v.DownstreamEffects != nil {
		b = appendObjects(append(b, `,"downstream_effects":`...), v.DownstreamEffects, (*Effect).AppendJSON)
	}
	b = appendText(b, `,"ended_at":`, v.EndedAt)
	b = appendText(b, `,"error_code":`, v.ErrorCode)
	b = appendText(b, `,"idempotency_key_digest":`, v.IdempotencyKeyDigest)
	if v.Parameters != nil {
		b = appendMap(append(b, `,"parameters":`...), v.Parameters)
	}
	b = appendText(b, `,"provider_status":`, v.ProviderStatus)
	if !v.ReadBack.IsZero() {
		b = v.ReadBack.AppendJSON(append(b, `,"read_back":`...))
	}
	b = appendText(b, `,"reconciled_status":`, string(v.ReconciledStatus))
	if !v.Resource.IsZero() {
		b = v.Resource.AppendJSON(append(b, `,"resource":`...))
	}
	b = appendText(b, `,"result_digest":`, v.ResultDigest)
	b = appendText(b, `,"started_at":`, v.StartedAt)
	b = appendText(b, `,"status":`, string(v.Status))
	b = appendText(b, `,"status_basis":`, string(v.StatusBasis))
	b = appendText(b, `,"tool":`, v.Tool)
	b = appendText(b, `,"tool_version":`, v.ToolVersion)
	return enclose(b, start, '{', '}')
}

// AppendJSON appends the RFC 8785 form of v to b. Empty strings are left out.
func (v *CatalogEntry) AppendJSON(b []byte) []byte {
	start := len(b)
	b = appendText(b, `,"digest":`, v.Digest)
	b = appendText(b, `,"name":`, v.Name)
	return enclose(b, start, '{', '}')
}

// AppendJSON appends the RFC 8785 form of v to b. Empty strings are left out.
func (v *Claim) AppendJSON(b []byte) []byte {
	start := len(b)
	if !v.Approval.IsZero() {
		b = v.Approval.AppendJSON(append(b, `,"approval":`...))
	}
	if !v.Policy.IsZero() {
		b = v.Policy.AppendJSON(append(b, `,"policy":`...))
	}
	b = appendText(b, `,"sender":`, v.Sender)
	b = appendText(b, `,"span_id":`, v.SpanID)
	return enclose(b, start, '{', '}')
}

// AppendJSON appends the RFC 8785 form of v to b. Empty strings are left out.
func (v *Component) AppendJSON(b []byte) []byte {
	start := len(b)
	b = appendText(b, `,"config_digest":`, v.ConfigDigest)
	b = appendText(b, `,"id":`, v.ID)
	b = appendText(b, `,"version":`, v.Version)
	return enclose(b, start, '{', '}')
}

// AppendJSON appends the RFC 8785 form of v to b. Empty strings are left out.
func (v *Components) AppendJSON(b []byte) []byte {
	start := len(b)
	if !v.Agent.IsZero() {
		b = v.Agent.AppendJSON(append(b, `,"agent":`...))
	}
	if !v.Model.IsZero() {
		b = v.Model.AppendJSON(append(b, `,"model":`...))
	}
	if !v.Orchestrator.IsZero() {
		b = v.Orchestrator.AppendJSON(append(b, `,"orchestrator":`...))
	}
	if !v.PromptTemplate.IsZero() {
		b = v.PromptTemplate.AppendJSON(append(b, `,"prompt_template":`...))
	}
	return enclose(b, start, '{', '}')
}

// AppendJSON appends the RFC 8785 form of v to b. Empty strings are left out.
func (v *Correlation) AppendJSON(b []byte) []byte {
	start := len(b)
	b = appendText(b, `,"action_id":`, v.ActionID)
	b = appendText(b, `,"correlation_id":`, v.CorrelationID)
	b = appendText(b, `,"execution_id":`, v.ExecutionID)
	b = appendText(b, `,"parent_event_id":`, v.ParentEventID)
	b = appendText(b, `,"span_id":`, v.SpanID)
	if v.Supersedes != nil {
		b = appendTexts(append(b, `,"supersedes":`...), v.Supersedes)
	}
	b = appendText(b, `,"trace_id":`, v.TraceID)
	return enclose(b, start, '{', '}')
}

// AppendJSON appends the RFC 8785 form of v to b. Empty strings are left out.
func (v *Effect) AppendJSON(b []byte) []byte {
	start := len(b)
	b = appendText(b, `,"after_digest":`, v.AfterDigest)
	b = appendText(b, `,"before_digest":`, v.BeforeDigest)
	b = appendText(b, `,"receipt_ref":`, v.ReceiptRef)
	b = appendText(b, `,"system":`, v.System)
	return enclose(b, start, '{', '}')
}

// AppendJSON appends the RFC 8785 form of v to b. Empty strings are left out.
func (v *Event) AppendJSON(b []byte) []byte {
	start := len(b)
	if !v.Actors.IsZero() {
		b = v.Actors.AppendJSON(append(b, `,"actors":`...))
	}
	if !v.Approval.IsZero() {
		b = v.Approval.AppendJSON(append(b, `,"approval":`...))
	}
	if v.Catalog != nil {
		b = appendObjects(append(b, `,"catalog":`...), v.Catalog, (*CatalogEntry).AppendJSON)
	}
	if !v.Components.IsZero() {
		b = v.Components.AppendJSON(append(b, `,"components":`...))
	}
	b = v.Correlation.AppendJSON(append(b, `,"correlation":`...))
	if v.Defaulted != nil {
		b = appendTexts(append(b, `,"defaulted":`...), v.Defaulted)
	}
	b = appendText(b, `,"event_id":`, v.EventID)
	b = appendText(b, `,"event_type":`, string(v.EventType))
	if !v.Evidence.IsZero() {
		b = v.Evidence.AppendJSON(append(b, `,"evidence":`...))
	}
	if !v.Execution.IsZero() {
		b = v.Execution.AppendJSON(append(b, `,"execution":`...))
	}
	b = appendObjects(append(b, `,"findings":`...), v.Findings, (*Finding).AppendJSON)
	if !v.Ledger.IsZero() {
		b = v.Ledger.AppendJSON(append(b, `,"ledger":`...))
	}
	if !v.Lineage.IsZero() {
		b = v.Lineage.AppendJSON(append(b, `,"lineage":`...))
	}
	b = appendTexts(append(b, `,"missing":`...), v.Missing)
	b = appendText(b, `,"occurred_at":`, v.OccurredAt)
	if v.OtherApprovals != nil {
		b = appendObjects(append(b, `,"other_approvals":`...), v.OtherApprovals, (*Approval).AppendJSON)
	}
	if !v.Policy.IsZero() {
		b = v.Policy.AppendJSON(append(b, `,"policy":`...))
	}
	if !v.Privacy.IsZero() {
		b = v.Privacy.AppendJSON(append(b, `,"privacy":`...))
	}
	b = appendText(b, `,"recorded_at":`, v.RecordedAt)
	if v.RefusedCalls != nil {
		b = appendObjects(append(b, `,"refused_calls":`...), v.RefusedCalls, (*Call).AppendJSON)
	}
	if !v.RequestedAction.IsZero() {
		b = v.RequestedAction.AppendJSON(append(b, `,"requested_action":`...))
	}
	if !v.Scope.IsZero() {
		b = v.Scope.AppendJSON(append(b, `,"scope":`...))
	}
	b = strconv.AppendInt(append(b, `,"sequence":`...), v.Sequence, 10)
	b = appendObjects(append(b, `,"tool_calls":`...), v.ToolCalls, (*Call).AppendJSON)
	if v.UntrustedClaims != nil {
		b = appendObjects(append(b, `,"untrusted_claims":`...), v.UntrustedClaims, (*Claim).AppendJSON)
	}
	return enclose(b, start, '{', '}')
}

// AppendJSON appends the RFC 8785 form of v to b. Empty strings are left out.
func (v *Evidence) AppendJSON(b []byte) []byte {
	start := len(b)
	b = appendObjects(append(b, `,"artifacts":`...), v.Artifacts, (*Artifact).AppendJSON)
	b = appendText(b, `,"manifest_ref":`, v.ManifestRef)
	return enclose(b, start, '{', '}')
}

// AppendJSON appends the RFC 8785 form of v to b. Empty strings are left out.
func (v *Execution) AppendJSON(b []byte) []byte {
	start := len(b)
	b = appendText(b, `,"business_outcome":`, string(v.BusinessOutcome))
	if v.CallCount != nil {
		b = strconv.AppendInt(append(b, `,"call_count":`...), *v.CallCount, 10)
	}
	b = appendText(b, `,"incident_ref":`, v.IncidentRef)
	if !v.Rollback.IsZero() {
		b = v.Rollback.AppendJSON(append(b, `,"rollback":`...))
	}
	b = appendText(b, `,"status":`, string(v.Status))
	return enclose(b, start, '{', '}')
}

// AppendJSON appends the RFC 8785 form of v to b. Empty strings are left out.
func (v *Export) AppendJSON(b []byte) []byte {
	start := len(b)
	b = appendText(b, `,"digest":`, v.Digest)
	b = appendText(b, `,"format":`, string(v.Format))
	if v.Query != nil {
		b = appendTexts(append(b, `,"query":`...), v.Query)
	}
	b = strconv.AppendInt(append(b, `,"records":`...), v.Records, 10)
	return enclose(b, start, '{', '}')
}

// AppendJSON appends the RFC 8785 form of v to b. Empty strings are left out.
func (v *Finding) AppendJSON(b []byte) []byte {
	start := len(b)
	b = appendText(b, `,"code":`, string(v.Code))
	if v.Count != 0 {
		b = strconv.AppendInt(append(b, `,"count":`...), v.Count, 10)
	}
	b = appendText(b, `,"path":`, v.Path)
	return enclose(b, start, '{', '}')
}

// AppendJSON appends the RFC 8785 form of v to b. Empty strings are left out.
func (v *Fingerprinting) AppendJSON(b []byte) []byte {
	start := len(b)
	b = appendText(b, `,"key_id":`, v.KeyID)
	b = appendText(b, `,"method":`, v.Method)
	return enclose(b, start, '{', '}')
}

// AppendJSON appends the RFC 8785 form of v to b. Empty strings are left out.
func (v *HoldFilter) AppendJSON(b []byte) []byte {
	start := len(b)
	if v.Actor != nil {
		b = appendTexts(append(b, `,"actor":`...), v.Actor)
	}
	if v.Finding != nil {
		b = appendTexts(append(b, `,"finding":`...), v.Finding)
	}
	if v.ID != nil {
		b = appendTexts(append(b, `,"id":`...), v.ID)
	}
	if v.Organization != nil {
		b = appendTexts(append(b, `,"organization":`...), v.Organization)
	}
	if v.Resource != nil {
		b = appendTexts(append(b, `,"resource":`...), v.Resource)
	}
	b = appendText(b, `,"since":`, v.Since)
	if v.Type != nil {
		b = appendTexts(append(b, `,"type":`...), v.Type)
	}
	b = appendText(b, `,"until":`, v.Until)
	return enclose(b, start, '{', '}')
}

// AppendJSON appends the RFC 8785 form of v to b. Empty strings are left out.
func (v *Integrity) AppendJSON(b []byte) []byte {
	start := len(b)
	b = appendText(b, `,"canonicalization":`, v.Canonicalization)
	b = appendText(b, `,"chain_id":`, v.ChainID)
	b = appendText(b, `,"hash_algorithm":`, v.HashAlgorithm)
	b = appendText(b, `,"previous_event_hash":`, v.PreviousEventHash)
	b = appendText(b, `,"record_hash":`, v.RecordHash)
	b = v.Signature.AppendJSON(append(b, `,"signature":`...))
	b = v.Verification.AppendJSON(append(b, `,"verification":`...))
	return enclose(b, start, '{', '}')
}

// AppendJSON appends the RFC 8785 form of v to b. Empty strings are left out.
func (v *Lineage) AppendJSON(b []byte) []byte {
	start := len(b)
	b = appendTexts(append(b, `,"event_ids":`...), v.EventIDs)
	b = appendObjects(append(b, `,"steps":`...), v.Steps, (*Step).AppendJSON)
	return enclose(b, start, '{', '}')
}

// AppendJSON appends the RFC 8785 form of v to b. Empty strings are left out.
func (v *Override) AppendJSON(b []byte) []byte {
	start := len(b)
	b = appendText(b, `,"authority_reference":`, v.AuthorityReference)
	return enclose(b, start, '{', '}')
}

// AppendJSON appends the RFC 8785 form of v to b. Empty strings are left out.
func (v *Person) AppendJSON(b []byte) []byte {
	start := len(b)
	b = appendText(b, `,"id":`, v.ID)
	b = appendText(b, `,"issuer":`, v.Issuer)
	b = appendText(b, `,"name":`, v.Name)
	return enclose(b, start, '{', '}')
}

// AppendJSON appends the RFC 8785 form of v to b. Empty strings are left out.
func (v *Policy) AppendJSON(b []byte) []byte {
	start := len(b)
	if !v.Amount.IsZero() {
		b = v.Amount.AppendJSON(append(b, `,"amount":`...))
	}
	b = appendText(b, `,"arguments_digest":`, v.ArgumentsDigest)
	b = appendText(b, `,"attestation":`, string(v.Attestation))
	b = appendText(b, `,"decision":`, string(v.Decision))
	b = appendText(b, `,"decision_id":`, v.DecisionID)
	b = appendText(b, `,"evaluated_at":`, v.EvaluatedAt)
	b = appendText(b, `,"inputs_digest":`, v.InputsDigest)
	if v.MatchedRuleIDs != nil {
		b = appendTexts(append(b, `,"matched_rule_ids":`...), v.MatchedRuleIDs)
	}
	if v.Parameters != nil {
		b = appendMap(append(b, `,"parameters":`...), v.Parameters)
	}
	b = appendText(b, `,"policy_digest":`, v.PolicyDigest)
	b = appendText(b, `,"policy_id":`, v.PolicyID)
	b = appendText(b, `,"policy_version":`, v.PolicyVersion)
	if v.ReasonCodes != nil {
		b = appendTexts(append(b, `,"reason_codes":`...), v.ReasonCodes)
	}
	if !v.Resource.IsZero() {
		b = v.Resource.AppendJSON(append(b, `,"resource":`...))
	}
	return enclose(b, start, '{', '}')
}

// AppendJSON appends the RFC 8785 form of v to b. Empty strings are left out.
func (v *Privacy) AppendJSON(b []byte) []byte {
	start := len(b)
	b = appendText(b, `,"access_policy_ref":`, v.AccessPolicyRef)
	b = appendText(b, `,"classification":`, v.Classification)
	if !v.Fingerprint.IsZero() {
		b = v.Fingerprint.AppendJSON(append(b, `,"fingerprint":`...))
	}
	b = appendText(b, `,"redaction_status":`, string(v.RedactionStatus))
	b = appendObjects(append(b, `,"redactions":`...), v.Redactions, (*Redaction).AppendJSON)
	return enclose(b, start, '{', '}')
}

// AppendJSON appends the RFC 8785 form of v to b. Empty strings are left out.
func (v *Range) AppendJSON(b []byte) []byte {
	start := len(b)
	b = appendText(b, `,"chain_id":`, v.ChainID)
	b = strconv.AppendInt(append(b, `,"count":`...), v.Count, 10)
	b = appendText(b, `,"digest":`, v.Digest)
	b = strconv.AppendInt(append(b, `,"sequence":`...), v.Sequence, 10)
	return enclose(b, start, '{', '}')
}

// AppendJSON appends the RFC 8785 form of v to b. Empty strings are left out.
func (v *ReadBack) AppendJSON(b []byte) []byte {
	start := len(b)
	b = appendText(b, `,"expected_digest":`, v.ExpectedDigest)
	b = appendText(b, `,"limitation":`, v.Limitation)
	b = appendText(b, `,"observed_at":`, v.ObservedAt)
	b = appendText(b, `,"observed_digest":`, v.ObservedDigest)
	if v.State != nil {
		b = appendMap(append(b, `,"state":`...), v.State)
	}
	return enclose(b, start, '{', '}')
}

// AppendJSON appends the RFC 8785 form of v to b. Empty strings are left out.
func (v *Redaction) AppendJSON(b []byte) []byte {
	start := len(b)
	b = appendText(b, `,"method":`, string(v.Method))
	b = appendText(b, `,"path":`, v.Path)
	return enclose(b, start, '{', '}')
}

// AppendJSON appends the RFC 8785 form of v to b. Empty strings are left out.
func (v *RequestedAction) AppendJSON(b []byte) []byte {
	start := len(b)
	b = appendText(b, `,"action":`, v.Action)
	if !v.Amount.IsZero() {
		b = v.Amount.AppendJSON(append(b, `,"amount":`...))
	}
	b = appendText(b, `,"data_boundary_ref":`, v.DataBoundaryRef)
	b = appendText(b, `,"decision_reason":`, v.DecisionReason)
	b = appendText(b, `,"environment":`, v.Environment)
	b = appendText(b, `,"operation_class":`, string(v.OperationClass))
	if v.Parameters != nil {
		b = appendMap(append(b, `,"parameters":`...), v.Parameters)
	}
	b = appendText(b, `,"purpose":`, v.Purpose)
	if !v.Resource.IsZero() {
		b = v.Resource.AppendJSON(append(b, `,"resource":`...))
	}
	b = appendText(b, `,"risk_category":`, v.RiskCategory)
	if v.Scopes != nil {
		b = appendTexts(append(b, `,"scopes":`...), v.Scopes)
	}
	return enclose(b, start, '{', '}')
}

// AppendJSON appends the RFC 8785 form of v to b. Empty strings are left out.
func (v *Resource) AppendJSON(b []byte) []byte {
	start := len(b)
	b = appendText(b, `,"id":`, v.ID)
	b = appendText(b, `,"type":`, v.Type)
	return enclose(b, start, '{', '}')
}

// AppendJSON appends the RFC 8785 form of v to b. Empty strings are left out.
func (v *RetentionClass) AppendJSON(b []byte) []byte {
	start := len(b)
	b = appendText(b, `,"duration":`, v.Duration)
	if v.Mandatory != nil {
		b = strconv.AppendBool(append(b, `,"mandatory":`...), *v.Mandatory)
	}
	b = appendText(b, `,"name":`, v.Name)
	b = appendText(b, `,"purpose":`, v.Purpose)
	return enclose(b, start, '{', '}')
}

// AppendJSON appends the RFC 8785 form of v to b. Empty strings are left out.
func (v *Review) AppendJSON(b []byte) []byte {
	start := len(b)
	b = appendText(b, `,"event_id":`, v.EventID)
	b = appendText(b, `,"verdict":`, string(v.Verdict))
	return enclose(b, start, '{', '}')
}

// AppendJSON appends the RFC 8785 form of v to b. Empty strings are left out.
func (v *Reviewer) AppendJSON(b []byte) []byte {
	start := len(b)
	b = appendText(b, `,"id":`, v.ID)
	if v.Roles != nil {
		b = appendTexts(append(b, `,"roles":`...), v.Roles)
	}
	b = appendText(b, `,"type":`, string(v.Type))
	return enclose(b, start, '{', '}')
}

// AppendJSON appends the RFC 8785 form of v to b. Empty strings are left out.
func (v *Rollback) AppendJSON(b []byte) []byte {
	start := len(b)
	b = appendText(b, `,"ref":`, v.Ref)
	b = appendText(b, `,"status":`, v.Status)
	return enclose(b, start, '{', '}')
}

// AppendJSON appends the RFC 8785 form of v to b. Empty strings are left out.
func (v *Scope) AppendJSON(b []byte) []byte {
	start := len(b)
	b = appendText(b, `,"environment":`, v.Environment)
	if v.LegalHold != nil {
		b = strconv.AppendBool(append(b, `,"legal_hold":`...), *v.LegalHold)
	}
	b = appendText(b, `,"organization_ref":`, v.OrganizationRef)
	b = appendText(b, `,"region":`, v.Region)
	b = appendText(b, `,"retention_class":`, v.RetentionClass)
	return enclose(b, start, '{', '}')
}

// AppendJSON appends the RFC 8785 form of v to b. Empty strings are left out.
func (v *Signature) AppendJSON(b []byte) []byte {
	start := len(b)
	b = appendText(b, `,"algorithm":`, v.Algorithm)
	b = appendText(b, `,"key_id":`, v.KeyID)
	b = appendText(b, `,"public_key":`, v.PublicKey)
	b = appendText(b, `,"value":`, v.Value)
	return enclose(b, start, '{', '}')
}

// AppendJSON appends the RFC 8785 form of v to b. Empty strings are left out.
func (v *Step) AppendJSON(b []byte) []byte {
	start := len(b)
	b = appendText(b, `,"call_id":`, v.CallID)
	b = appendText(b, `,"ended_at":`, v.EndedAt)
	b = appendText(b, `,"parent_span_id":`, v.ParentSpanID)
	b = appendTexts(append(b, `,"roles":`...), v.Roles)
	b = appendText(b, `,"sender":`, v.Sender)
	b = appendText(b, `,"service":`, v.Service)
	b = appendText(b, `,"span_id":`, v.SpanID)
	b = appendText(b, `,"started_at":`, v.StartedAt)
	b = appendText(b, `,"status":`, string(v.Status))
	b = appendText(b, `,"trace_id":`, v.TraceID)
	return enclose(b, start, '{', '}')
}

// AppendJSON appends the RFC 8785 form of v to b. Empty strings are left out.
func (v *Verification) AppendJSON(b []byte) []byte {
	start := len(b)
	b = appendTexts(append(b, `,"failure_codes":`...), v.FailureCodes)
	b = appendText(b, `,"status":`, string(v.Status))
	b = appendText(b, `,"verifier_version":`, v.VerifierVersion)
	return enclose(b, start, '{', '}')
}
