// Code generated from schema.json. DO NOT EDIT.

package record

import "strconv"

// AppendJSON appends the RFC 8785 form of v to b. Empty strings are left out.
func (v *Record) AppendJSON(b []byte) []byte {
	start := len(b)
	b = append(b, `,"audit_event":`...)
	b = v.AuditEvent.AppendJSON(b)
	b = append(b, `,"integrity":`...)
	b = v.Integrity.AppendJSON(b)
	if v.SchemaVersion != "" {
		b = append(b, `,"schema_version":`...)
		b = appendString(b, string(v.SchemaVersion))
	}
	return enclose(b, start, '{', '}')
}

// AppendJSON appends the RFC 8785 form of v to b. Empty strings are left out.
func (v *Act) AppendJSON(b []byte) []byte {
	start := len(b)
	if v.ActionIDs != nil {
		b = append(b, `,"action_ids":`...)
		{
			start := len(b)
			for i := range v.ActionIDs {
				b = append(b, ',')
				b = appendString(b, string(v.ActionIDs[i]))
			}
			b = enclose(b, start, '[', ']')
		}
	}
	if v.Classes != nil {
		b = append(b, `,"classes":`...)
		{
			start := len(b)
			for i := range v.Classes {
				b = append(b, ',')
				b = v.Classes[i].AppendJSON(b)
			}
			b = enclose(b, start, '[', ']')
		}
	}
	if v.Covered != 0 {
		b = append(b, `,"covered":`...)
		b = strconv.AppendInt(b, v.Covered, 10)
	}
	if v.EventIDs != nil {
		b = append(b, `,"event_ids":`...)
		{
			start := len(b)
			for i := range v.EventIDs {
				b = append(b, ',')
				b = appendString(b, string(v.EventIDs[i]))
			}
			b = enclose(b, start, '[', ']')
		}
	}
	if !v.Filter.IsZero() {
		b = append(b, `,"filter":`...)
		b = v.Filter.AppendJSON(b)
	}
	if v.Holds != nil {
		b = append(b, `,"holds":`...)
		{
			start := len(b)
			for i := range v.Holds {
				b = append(b, ',')
				b = appendString(b, string(v.Holds[i]))
			}
			b = enclose(b, start, '[', ']')
		}
	}
	if v.Ranges != nil {
		b = append(b, `,"ranges":`...)
		{
			start := len(b)
			for i := range v.Ranges {
				b = append(b, ',')
				b = v.Ranges[i].AppendJSON(b)
			}
			b = enclose(b, start, '[', ']')
		}
	}
	if v.Reason != "" {
		b = append(b, `,"reason":`...)
		b = appendString(b, string(v.Reason))
	}
	if v.Repeated != nil {
		b = append(b, `,"repeated":`...)
		b = strconv.AppendBool(b, *v.Repeated)
	}
	if v.Withheld != nil {
		b = append(b, `,"withheld":`...)
		{
			start := len(b)
			for i := range v.Withheld {
				b = append(b, ',')
				b = appendString(b, string(v.Withheld[i]))
			}
			b = enclose(b, start, '[', ']')
		}
	}
	return enclose(b, start, '{', '}')
}

// AppendJSON appends the RFC 8785 form of v to b. Empty strings are left out.
func (v *Actor) AppendJSON(b []byte) []byte {
	start := len(b)
	if v.ID != "" {
		b = append(b, `,"id":`...)
		b = appendString(b, string(v.ID))
	}
	if v.Type != "" {
		b = append(b, `,"type":`...)
		b = appendString(b, string(v.Type))
	}
	return enclose(b, start, '{', '}')
}

// AppendJSON appends the RFC 8785 form of v to b. Empty strings are left out.
func (v *Actors) AppendJSON(b []byte) []byte {
	start := len(b)
	if !v.AccountableOwner.IsZero() {
		b = append(b, `,"accountable_owner":`...)
		b = v.AccountableOwner.AppendJSON(b)
	}
	if !v.Agent.IsZero() {
		b = append(b, `,"agent":`...)
		b = v.Agent.AppendJSON(b)
	}
	if !v.DelegatedUser.IsZero() {
		b = append(b, `,"delegated_user":`...)
		b = v.DelegatedUser.AppendJSON(b)
	}
	if !v.Requester.IsZero() {
		b = append(b, `,"requester":`...)
		b = v.Requester.AppendJSON(b)
	}
	if !v.ServiceIdentity.IsZero() {
		b = append(b, `,"service_identity":`...)
		b = v.ServiceIdentity.AppendJSON(b)
	}
	return enclose(b, start, '{', '}')
}

// AppendJSON appends the RFC 8785 form of v to b. Empty strings are left out.
func (v *Amount) AppendJSON(b []byte) []byte {
	start := len(b)
	if v.Currency != "" {
		b = append(b, `,"currency":`...)
		b = appendString(b, string(v.Currency))
	}
	if v.Value != "" {
		b = append(b, `,"value":`...)
		b = appendString(b, string(v.Value))
	}
	return enclose(b, start, '{', '}')
}

// AppendJSON appends the RFC 8785 form of v to b. Empty strings are left out.
func (v *Appeal) AppendJSON(b []byte) []byte {
	start := len(b)
	if v.Status != "" {
		b = append(b, `,"status":`...)
		b = appendString(b, string(v.Status))
	}
	return enclose(b, start, '{', '}')
}

// AppendJSON appends the RFC 8785 form of v to b. Empty strings are left out.
func (v *Approval) AppendJSON(b []byte) []byte {
	start := len(b)
	if !v.Appeal.IsZero() {
		b = append(b, `,"appeal":`...)
		b = v.Appeal.AppendJSON(b)
	}
	if v.ArgumentsDigest != "" {
		b = append(b, `,"arguments_digest":`...)
		b = appendString(b, string(v.ArgumentsDigest))
	}
	if v.Attestation != "" {
		b = append(b, `,"attestation":`...)
		b = appendString(b, string(v.Attestation))
	}
	if v.DecidedAt != "" {
		b = append(b, `,"decided_at":`...)
		b = appendString(b, string(v.DecidedAt))
	}
	if v.Decision != "" {
		b = append(b, `,"decision":`...)
		b = appendString(b, string(v.Decision))
	}
	if v.ExpiresAt != "" {
		b = append(b, `,"expires_at":`...)
		b = appendString(b, string(v.ExpiresAt))
	}
	if v.MaxCalls != nil {
		b = append(b, `,"max_calls":`...)
		b = strconv.AppendInt(b, *v.MaxCalls, 10)
	}
	if !v.Override.IsZero() {
		b = append(b, `,"override":`...)
		b = v.Override.AppendJSON(b)
	}
	if v.Parameters != nil {
		b = append(b, `,"parameters":`...)
		b = appendMap(b, v.Parameters)
	}
	if v.PresentedEvidenceDigest != "" {
		b = append(b, `,"presented_evidence_digest":`...)
		b = appendString(b, string(v.PresentedEvidenceDigest))
	}
	if v.PreviewShown != nil {
		b = append(b, `,"preview_shown":`...)
		b = strconv.AppendBool(b, *v.PreviewShown)
	}
	if v.ReasonCode != "" {
		b = append(b, `,"reason_code":`...)
		b = appendString(b, string(v.ReasonCode))
	}
	if v.ReassignedFrom != "" {
		b = append(b, `,"reassigned_from":`...)
		b = appendString(b, string(v.ReassignedFrom))
	}
	if v.RequestID != "" {
		b = append(b, `,"request_id":`...)
		b = appendString(b, string(v.RequestID))
	}
	if v.RequestedAt != "" {
		b = append(b, `,"requested_at":`...)
		b = appendString(b, string(v.RequestedAt))
	}
	if v.RequiredRole != "" {
		b = append(b, `,"required_role":`...)
		b = appendString(b, string(v.RequiredRole))
	}
	if !v.Reviewer.IsZero() {
		b = append(b, `,"reviewer":`...)
		b = v.Reviewer.AppendJSON(b)
	}
	return enclose(b, start, '{', '}')
}

// AppendJSON appends the RFC 8785 form of v to b. Empty strings are left out.
func (v *Artifact) AppendJSON(b []byte) []byte {
	start := len(b)
	if v.Digest != "" {
		b = append(b, `,"digest":`...)
		b = appendString(b, string(v.Digest))
	}
	if v.Ref != "" {
		b = append(b, `,"ref":`...)
		b = appendString(b, string(v.Ref))
	}
	return enclose(b, start, '{', '}')
}

// AppendJSON appends the RFC 8785 form of v to b. Empty strings are left out.
func (v *Call) AppendJSON(b []byte) []byte {
	start := len(b)
	if v.ArgumentsDigest != "" {
		b = append(b, `,"arguments_digest":`...)
		b = appendString(b, string(v.ArgumentsDigest))
	}
	b = append(b, `,"attempts":`...)
	b = strconv.AppendInt(b, v.Attempts, 10)
	if v.CallID != "" {
		b = append(b, `,"call_id":`...)
		b = appendString(b, string(v.CallID))
	}
	if v.Confirmation != "" {
		b = append(b, `,"confirmation":`...)
		b = appendString(b, string(v.Confirmation))
	}
	if v.DownstreamEffects != nil {
		b = append(b, `,"downstream_effects":`...)
		{
			start := len(b)
			for i := range v.DownstreamEffects {
				b = append(b, ',')
				b = v.DownstreamEffects[i].AppendJSON(b)
			}
			b = enclose(b, start, '[', ']')
		}
	}
	if v.EndedAt != "" {
		b = append(b, `,"ended_at":`...)
		b = appendString(b, string(v.EndedAt))
	}
	if v.ErrorCode != "" {
		b = append(b, `,"error_code":`...)
		b = appendString(b, string(v.ErrorCode))
	}
	if v.IdempotencyKeyDigest != "" {
		b = append(b, `,"idempotency_key_digest":`...)
		b = appendString(b, string(v.IdempotencyKeyDigest))
	}
	if v.Parameters != nil {
		b = append(b, `,"parameters":`...)
		b = appendMap(b, v.Parameters)
	}
	if v.ProviderStatus != "" {
		b = append(b, `,"provider_status":`...)
		b = appendString(b, string(v.ProviderStatus))
	}
	if !v.ReadBack.IsZero() {
		b = append(b, `,"read_back":`...)
		b = v.ReadBack.AppendJSON(b)
	}
	if v.ReconciledStatus != "" {
		b = append(b, `,"reconciled_status":`...)
		b = appendString(b, string(v.ReconciledStatus))
	}
	if v.ResultDigest != "" {
		b = append(b, `,"result_digest":`...)
		b = appendString(b, string(v.ResultDigest))
	}
	if v.StartedAt != "" {
		b = append(b, `,"started_at":`...)
		b = appendString(b, string(v.StartedAt))
	}
	if v.Status != "" {
		b = append(b, `,"status":`...)
		b = appendString(b, string(v.Status))
	}
	if v.Tool != "" {
		b = append(b, `,"tool":`...)
		b = appendString(b, string(v.Tool))
	}
	if v.ToolVersion != "" {
		b = append(b, `,"tool_version":`...)
		b = appendString(b, string(v.ToolVersion))
	}
	return enclose(b, start, '{', '}')
}

// AppendJSON appends the RFC 8785 form of v to b. Empty strings are left out.
func (v *Claim) AppendJSON(b []byte) []byte {
	start := len(b)
	if !v.Approval.IsZero() {
		b = append(b, `,"approval":`...)
		b = v.Approval.AppendJSON(b)
	}
	if !v.Policy.IsZero() {
		b = append(b, `,"policy":`...)
		b = v.Policy.AppendJSON(b)
	}
	if v.Sender != "" {
		b = append(b, `,"sender":`...)
		b = appendString(b, string(v.Sender))
	}
	if v.SpanID != "" {
		b = append(b, `,"span_id":`...)
		b = appendString(b, string(v.SpanID))
	}
	return enclose(b, start, '{', '}')
}

// AppendJSON appends the RFC 8785 form of v to b. Empty strings are left out.
func (v *Component) AppendJSON(b []byte) []byte {
	start := len(b)
	if v.ConfigDigest != "" {
		b = append(b, `,"config_digest":`...)
		b = appendString(b, string(v.ConfigDigest))
	}
	if v.ID != "" {
		b = append(b, `,"id":`...)
		b = appendString(b, string(v.ID))
	}
	if v.Version != "" {
		b = append(b, `,"version":`...)
		b = appendString(b, string(v.Version))
	}
	return enclose(b, start, '{', '}')
}

// AppendJSON appends the RFC 8785 form of v to b. Empty strings are left out.
func (v *Components) AppendJSON(b []byte) []byte {
	start := len(b)
	if !v.Agent.IsZero() {
		b = append(b, `,"agent":`...)
		b = v.Agent.AppendJSON(b)
	}
	if !v.Model.IsZero() {
		b = append(b, `,"model":`...)
		b = v.Model.AppendJSON(b)
	}
	if !v.Orchestrator.IsZero() {
		b = append(b, `,"orchestrator":`...)
		b = v.Orchestrator.AppendJSON(b)
	}
	if !v.PromptTemplate.IsZero() {
		b = append(b, `,"prompt_template":`...)
		b = v.PromptTemplate.AppendJSON(b)
	}
	return enclose(b, start, '{', '}')
}

// AppendJSON appends the RFC 8785 form of v to b. Empty strings are left out.
func (v *Correlation) AppendJSON(b []byte) []byte {
	start := len(b)
	if v.ActionID != "" {
		b = append(b, `,"action_id":`...)
		b = appendString(b, string(v.ActionID))
	}
	if v.CorrelationID != "" {
		b = append(b, `,"correlation_id":`...)
		b = appendString(b, string(v.CorrelationID))
	}
	if v.ExecutionID != "" {
		b = append(b, `,"execution_id":`...)
		b = appendString(b, string(v.ExecutionID))
	}
	if v.ParentEventID != "" {
		b = append(b, `,"parent_event_id":`...)
		b = appendString(b, string(v.ParentEventID))
	}
	if v.SpanID != "" {
		b = append(b, `,"span_id":`...)
		b = appendString(b, string(v.SpanID))
	}
	if v.Supersedes != nil {
		b = append(b, `,"supersedes":`...)
		{
			start := len(b)
			for i := range v.Supersedes {
				b = append(b, ',')
				b = appendString(b, string(v.Supersedes[i]))
			}
			b = enclose(b, start, '[', ']')
		}
	}
	if v.TraceID != "" {
		b = append(b, `,"trace_id":`...)
		b = appendString(b, string(v.TraceID))
	}
	return enclose(b, start, '{', '}')
}

// AppendJSON appends the RFC 8785 form of v to b. Empty strings are left out.
func (v *Effect) AppendJSON(b []byte) []byte {
	start := len(b)
	if v.AfterDigest != "" {
		b = append(b, `,"after_digest":`...)
		b = appendString(b, string(v.AfterDigest))
	}
	if v.BeforeDigest != "" {
		b = append(b, `,"before_digest":`...)
		b = appendString(b, string(v.BeforeDigest))
	}
	if v.ReceiptRef != "" {
		b = append(b, `,"receipt_ref":`...)
		b = appendString(b, string(v.ReceiptRef))
	}
	if v.System != "" {
		b = append(b, `,"system":`...)
		b = appendString(b, string(v.System))
	}
	return enclose(b, start, '{', '}')
}

// AppendJSON appends the RFC 8785 form of v to b. Empty strings are left out.
func (v *Event) AppendJSON(b []byte) []byte {
	start := len(b)
	if !v.Actors.IsZero() {
		b = append(b, `,"actors":`...)
		b = v.Actors.AppendJSON(b)
	}
	if !v.Approval.IsZero() {
		b = append(b, `,"approval":`...)
		b = v.Approval.AppendJSON(b)
	}
	if !v.Components.IsZero() {
		b = append(b, `,"components":`...)
		b = v.Components.AppendJSON(b)
	}
	b = append(b, `,"correlation":`...)
	b = v.Correlation.AppendJSON(b)
	if v.Defaulted != nil {
		b = append(b, `,"defaulted":`...)
		{
			start := len(b)
			for i := range v.Defaulted {
				b = append(b, ',')
				b = appendString(b, string(v.Defaulted[i]))
			}
			b = enclose(b, start, '[', ']')
		}
	}
	if v.EventID != "" {
		b = append(b, `,"event_id":`...)
		b = appendString(b, string(v.EventID))
	}
	if v.EventType != "" {
		b = append(b, `,"event_type":`...)
		b = appendString(b, string(v.EventType))
	}
	if !v.Evidence.IsZero() {
		b = append(b, `,"evidence":`...)
		b = v.Evidence.AppendJSON(b)
	}
	if !v.Execution.IsZero() {
		b = append(b, `,"execution":`...)
		b = v.Execution.AppendJSON(b)
	}
	b = append(b, `,"findings":`...)
	{
		start := len(b)
		for i := range v.Findings {
			b = append(b, ',')
			b = v.Findings[i].AppendJSON(b)
		}
		b = enclose(b, start, '[', ']')
	}
	if !v.Ledger.IsZero() {
		b = append(b, `,"ledger":`...)
		b = v.Ledger.AppendJSON(b)
	}
	if !v.Lineage.IsZero() {
		b = append(b, `,"lineage":`...)
		b = v.Lineage.AppendJSON(b)
	}
	b = append(b, `,"missing":`...)
	{
		start := len(b)
		for i := range v.Missing {
			b = append(b, ',')
			b = appendString(b, string(v.Missing[i]))
		}
		b = enclose(b, start, '[', ']')
	}
	if v.OccurredAt != "" {
		b = append(b, `,"occurred_at":`...)
		b = appendString(b, string(v.OccurredAt))
	}
	if v.OtherApprovals != nil {
		b = append(b, `,"other_approvals":`...)
		{
			start := len(b)
			for i := range v.OtherApprovals {
				b = append(b, ',')
				b = v.OtherApprovals[i].AppendJSON(b)
			}
			b = enclose(b, start, '[', ']')
		}
	}
	if !v.Policy.IsZero() {
		b = append(b, `,"policy":`...)
		b = v.Policy.AppendJSON(b)
	}
	if !v.Privacy.IsZero() {
		b = append(b, `,"privacy":`...)
		b = v.Privacy.AppendJSON(b)
	}
	if v.RecordedAt != "" {
		b = append(b, `,"recorded_at":`...)
		b = appendString(b, string(v.RecordedAt))
	}
	if v.RefusedCalls != nil {
		b = append(b, `,"refused_calls":`...)
		{
			start := len(b)
			for i := range v.RefusedCalls {
				b = append(b, ',')
				b = v.RefusedCalls[i].AppendJSON(b)
			}
			b = enclose(b, start, '[', ']')
		}
	}
	if !v.RequestedAction.IsZero() {
		b = append(b, `,"requested_action":`...)
		b = v.RequestedAction.AppendJSON(b)
	}
	if !v.Scope.IsZero() {
		b = append(b, `,"scope":`...)
		b = v.Scope.AppendJSON(b)
	}
	b = append(b, `,"sequence":`...)
	b = strconv.AppendInt(b, v.Sequence, 10)
	b = append(b, `,"tool_calls":`...)
	{
		start := len(b)
		for i := range v.ToolCalls {
			b = append(b, ',')
			b = v.ToolCalls[i].AppendJSON(b)
		}
		b = enclose(b, start, '[', ']')
	}
	if v.UntrustedClaims != nil {
		b = append(b, `,"untrusted_claims":`...)
		{
			start := len(b)
			for i := range v.UntrustedClaims {
				b = append(b, ',')
				b = v.UntrustedClaims[i].AppendJSON(b)
			}
			b = enclose(b, start, '[', ']')
		}
	}
	return enclose(b, start, '{', '}')
}

// AppendJSON appends the RFC 8785 form of v to b. Empty strings are left out.
func (v *Evidence) AppendJSON(b []byte) []byte {
	start := len(b)
	b = append(b, `,"artifacts":`...)
	{
		start := len(b)
		for i := range v.Artifacts {
			b = append(b, ',')
			b = v.Artifacts[i].AppendJSON(b)
		}
		b = enclose(b, start, '[', ']')
	}
	if v.ManifestRef != "" {
		b = append(b, `,"manifest_ref":`...)
		b = appendString(b, string(v.ManifestRef))
	}
	return enclose(b, start, '{', '}')
}

// AppendJSON appends the RFC 8785 form of v to b. Empty strings are left out.
func (v *Execution) AppendJSON(b []byte) []byte {
	start := len(b)
	if v.BusinessOutcome != "" {
		b = append(b, `,"business_outcome":`...)
		b = appendString(b, string(v.BusinessOutcome))
	}
	if v.CallCount != nil {
		b = append(b, `,"call_count":`...)
		b = strconv.AppendInt(b, *v.CallCount, 10)
	}
	if v.IncidentRef != "" {
		b = append(b, `,"incident_ref":`...)
		b = appendString(b, string(v.IncidentRef))
	}
	if !v.Rollback.IsZero() {
		b = append(b, `,"rollback":`...)
		b = v.Rollback.AppendJSON(b)
	}
	if v.Status != "" {
		b = append(b, `,"status":`...)
		b = appendString(b, string(v.Status))
	}
	return enclose(b, start, '{', '}')
}

// AppendJSON appends the RFC 8785 form of v to b. Empty strings are left out.
func (v *Finding) AppendJSON(b []byte) []byte {
	start := len(b)
	if v.Code != "" {
		b = append(b, `,"code":`...)
		b = appendString(b, string(v.Code))
	}
	if v.Count != 0 {
		b = append(b, `,"count":`...)
		b = strconv.AppendInt(b, v.Count, 10)
	}
	if v.Path != "" {
		b = append(b, `,"path":`...)
		b = appendString(b, string(v.Path))
	}
	return enclose(b, start, '{', '}')
}

// AppendJSON appends the RFC 8785 form of v to b. Empty strings are left out.
func (v *Fingerprinting) AppendJSON(b []byte) []byte {
	start := len(b)
	if v.KeyID != "" {
		b = append(b, `,"key_id":`...)
		b = appendString(b, string(v.KeyID))
	}
	if v.Method != "" {
		b = append(b, `,"method":`...)
		b = appendString(b, string(v.Method))
	}
	return enclose(b, start, '{', '}')
}

// AppendJSON appends the RFC 8785 form of v to b. Empty strings are left out.
func (v *HoldFilter) AppendJSON(b []byte) []byte {
	start := len(b)
	if v.Actor != nil {
		b = append(b, `,"actor":`...)
		{
			start := len(b)
			for i := range v.Actor {
				b = append(b, ',')
				b = appendString(b, string(v.Actor[i]))
			}
			b = enclose(b, start, '[', ']')
		}
	}
	if v.Finding != nil {
		b = append(b, `,"finding":`...)
		{
			start := len(b)
			for i := range v.Finding {
				b = append(b, ',')
				b = appendString(b, string(v.Finding[i]))
			}
			b = enclose(b, start, '[', ']')
		}
	}
	if v.ID != nil {
		b = append(b, `,"id":`...)
		{
			start := len(b)
			for i := range v.ID {
				b = append(b, ',')
				b = appendString(b, string(v.ID[i]))
			}
			b = enclose(b, start, '[', ']')
		}
	}
	if v.Organization != nil {
		b = append(b, `,"organization":`...)
		{
			start := len(b)
			for i := range v.Organization {
				b = append(b, ',')
				b = appendString(b, string(v.Organization[i]))
			}
			b = enclose(b, start, '[', ']')
		}
	}
	if v.Resource != nil {
		b = append(b, `,"resource":`...)
		{
			start := len(b)
			for i := range v.Resource {
				b = append(b, ',')
				b = appendString(b, string(v.Resource[i]))
			}
			b = enclose(b, start, '[', ']')
		}
	}
	if v.Since != "" {
		b = append(b, `,"since":`...)
		b = appendString(b, string(v.Since))
	}
	if v.Type != nil {
		b = append(b, `,"type":`...)
		{
			start := len(b)
			for i := range v.Type {
				b = append(b, ',')
				b = appendString(b, string(v.Type[i]))
			}
			b = enclose(b, start, '[', ']')
		}
	}
	if v.Until != "" {
		b = append(b, `,"until":`...)
		b = appendString(b, string(v.Until))
	}
	return enclose(b, start, '{', '}')
}

// AppendJSON appends the RFC 8785 form of v to b. Empty strings are left out.
func (v *Integrity) AppendJSON(b []byte) []byte {
	start := len(b)
	if v.Canonicalization != "" {
		b = append(b, `,"canonicalization":`...)
		b = appendString(b, string(v.Canonicalization))
	}
	if v.ChainID != "" {
		b = append(b, `,"chain_id":`...)
		b = appendString(b, string(v.ChainID))
	}
	if v.HashAlgorithm != "" {
		b = append(b, `,"hash_algorithm":`...)
		b = appendString(b, string(v.HashAlgorithm))
	}
	if v.PreviousEventHash != "" {
		b = append(b, `,"previous_event_hash":`...)
		b = appendString(b, string(v.PreviousEventHash))
	}
	if v.RecordHash != "" {
		b = append(b, `,"record_hash":`...)
		b = appendString(b, string(v.RecordHash))
	}
	b = append(b, `,"signature":`...)
	b = v.Signature.AppendJSON(b)
	b = append(b, `,"verification":`...)
	b = v.Verification.AppendJSON(b)
	return enclose(b, start, '{', '}')
}

// AppendJSON appends the RFC 8785 form of v to b. Empty strings are left out.
func (v *Lineage) AppendJSON(b []byte) []byte {
	start := len(b)
	b = append(b, `,"event_ids":`...)
	{
		start := len(b)
		for i := range v.EventIDs {
			b = append(b, ',')
			b = appendString(b, string(v.EventIDs[i]))
		}
		b = enclose(b, start, '[', ']')
	}
	b = append(b, `,"steps":`...)
	{
		start := len(b)
		for i := range v.Steps {
			b = append(b, ',')
			b = v.Steps[i].AppendJSON(b)
		}
		b = enclose(b, start, '[', ']')
	}
	return enclose(b, start, '{', '}')
}

// AppendJSON appends the RFC 8785 form of v to b. Empty strings are left out.
func (v *Override) AppendJSON(b []byte) []byte {
	start := len(b)
	if v.AuthorityReference != "" {
		b = append(b, `,"authority_reference":`...)
		b = appendString(b, string(v.AuthorityReference))
	}
	return enclose(b, start, '{', '}')
}

// AppendJSON appends the RFC 8785 form of v to b. Empty strings are left out.
func (v *Policy) AppendJSON(b []byte) []byte {
	start := len(b)
	if v.ArgumentsDigest != "" {
		b = append(b, `,"arguments_digest":`...)
		b = appendString(b, string(v.ArgumentsDigest))
	}
	if v.Attestation != "" {
		b = append(b, `,"attestation":`...)
		b = appendString(b, string(v.Attestation))
	}
	if v.Decision != "" {
		b = append(b, `,"decision":`...)
		b = appendString(b, string(v.Decision))
	}
	if v.DecisionID != "" {
		b = append(b, `,"decision_id":`...)
		b = appendString(b, string(v.DecisionID))
	}
	if v.EvaluatedAt != "" {
		b = append(b, `,"evaluated_at":`...)
		b = appendString(b, string(v.EvaluatedAt))
	}
	if v.InputsDigest != "" {
		b = append(b, `,"inputs_digest":`...)
		b = appendString(b, string(v.InputsDigest))
	}
	if v.MatchedRuleIDs != nil {
		b = append(b, `,"matched_rule_ids":`...)
		{
			start := len(b)
			for i := range v.MatchedRuleIDs {
				b = append(b, ',')
				b = appendString(b, string(v.MatchedRuleIDs[i]))
			}
			b = enclose(b, start, '[', ']')
		}
	}
	if v.PolicyDigest != "" {
		b = append(b, `,"policy_digest":`...)
		b = appendString(b, string(v.PolicyDigest))
	}
	if v.PolicyID != "" {
		b = append(b, `,"policy_id":`...)
		b = appendString(b, string(v.PolicyID))
	}
	if v.PolicyVersion != "" {
		b = append(b, `,"policy_version":`...)
		b = appendString(b, string(v.PolicyVersion))
	}
	if v.ReasonCodes != nil {
		b = append(b, `,"reason_codes":`...)
		{
			start := len(b)
			for i := range v.ReasonCodes {
				b = append(b, ',')
				b = appendString(b, string(v.ReasonCodes[i]))
			}
			b = enclose(b, start, '[', ']')
		}
	}
	return enclose(b, start, '{', '}')
}

// AppendJSON appends the RFC 8785 form of v to b. Empty strings are left out.
func (v *Privacy) AppendJSON(b []byte) []byte {
	start := len(b)
	if v.AccessPolicyRef != "" {
		b = append(b, `,"access_policy_ref":`...)
		b = appendString(b, string(v.AccessPolicyRef))
	}
	if v.Classification != "" {
		b = append(b, `,"classification":`...)
		b = appendString(b, string(v.Classification))
	}
	if !v.Fingerprint.IsZero() {
		b = append(b, `,"fingerprint":`...)
		b = v.Fingerprint.AppendJSON(b)
	}
	if v.RedactionStatus != "" {
		b = append(b, `,"redaction_status":`...)
		b = appendString(b, string(v.RedactionStatus))
	}
	b = append(b, `,"redactions":`...)
	{
		start := len(b)
		for i := range v.Redactions {
			b = append(b, ',')
			b = v.Redactions[i].AppendJSON(b)
		}
		b = enclose(b, start, '[', ']')
	}
	return enclose(b, start, '{', '}')
}

// AppendJSON appends the RFC 8785 form of v to b. Empty strings are left out.
func (v *Range) AppendJSON(b []byte) []byte {
	start := len(b)
	if v.ChainID != "" {
		b = append(b, `,"chain_id":`...)
		b = appendString(b, string(v.ChainID))
	}
	b = append(b, `,"count":`...)
	b = strconv.AppendInt(b, v.Count, 10)
	if v.Digest != "" {
		b = append(b, `,"digest":`...)
		b = appendString(b, string(v.Digest))
	}
	b = append(b, `,"sequence":`...)
	b = strconv.AppendInt(b, v.Sequence, 10)
	return enclose(b, start, '{', '}')
}

// AppendJSON appends the RFC 8785 form of v to b. Empty strings are left out.
func (v *ReadBack) AppendJSON(b []byte) []byte {
	start := len(b)
	if v.ExpectedDigest != "" {
		b = append(b, `,"expected_digest":`...)
		b = appendString(b, string(v.ExpectedDigest))
	}
	if v.Limitation != "" {
		b = append(b, `,"limitation":`...)
		b = appendString(b, string(v.Limitation))
	}
	if v.ObservedAt != "" {
		b = append(b, `,"observed_at":`...)
		b = appendString(b, string(v.ObservedAt))
	}
	if v.ObservedDigest != "" {
		b = append(b, `,"observed_digest":`...)
		b = appendString(b, string(v.ObservedDigest))
	}
	if v.State != nil {
		b = append(b, `,"state":`...)
		b = appendMap(b, v.State)
	}
	return enclose(b, start, '{', '}')
}

// AppendJSON appends the RFC 8785 form of v to b. Empty strings are left out.
func (v *Redaction) AppendJSON(b []byte) []byte {
	start := len(b)
	if v.Method != "" {
		b = append(b, `,"method":`...)
		b = appendString(b, string(v.Method))
	}
	if v.Path != "" {
		b = append(b, `,"path":`...)
		b = appendString(b, string(v.Path))
	}
	return enclose(b, start, '{', '}')
}

// AppendJSON appends the RFC 8785 form of v to b. Empty strings are left out.
func (v *RequestedAction) AppendJSON(b []byte) []byte {
	start := len(b)
	if v.Action != "" {
		b = append(b, `,"action":`...)
		b = appendString(b, string(v.Action))
	}
	if !v.Amount.IsZero() {
		b = append(b, `,"amount":`...)
		b = v.Amount.AppendJSON(b)
	}
	if v.DataBoundaryRef != "" {
		b = append(b, `,"data_boundary_ref":`...)
		b = appendString(b, string(v.DataBoundaryRef))
	}
	if v.DecisionReason != "" {
		b = append(b, `,"decision_reason":`...)
		b = appendString(b, string(v.DecisionReason))
	}
	if v.Environment != "" {
		b = append(b, `,"environment":`...)
		b = appendString(b, string(v.Environment))
	}
	if v.OperationClass != "" {
		b = append(b, `,"operation_class":`...)
		b = appendString(b, string(v.OperationClass))
	}
	if v.Parameters != nil {
		b = append(b, `,"parameters":`...)
		b = appendMap(b, v.Parameters)
	}
	if v.Purpose != "" {
		b = append(b, `,"purpose":`...)
		b = appendString(b, string(v.Purpose))
	}
	if !v.Resource.IsZero() {
		b = append(b, `,"resource":`...)
		b = v.Resource.AppendJSON(b)
	}
	if v.RiskCategory != "" {
		b = append(b, `,"risk_category":`...)
		b = appendString(b, string(v.RiskCategory))
	}
	if v.Scopes != nil {
		b = append(b, `,"scopes":`...)
		{
			start := len(b)
			for i := range v.Scopes {
				b = append(b, ',')
				b = appendString(b, string(v.Scopes[i]))
			}
			b = enclose(b, start, '[', ']')
		}
	}
	return enclose(b, start, '{', '}')
}

// AppendJSON appends the RFC 8785 form of v to b. Empty strings are left out.
func (v *Resource) AppendJSON(b []byte) []byte {
	start := len(b)
	if v.ID != "" {
		b = append(b, `,"id":`...)
		b = appendString(b, string(v.ID))
	}
	if v.Type != "" {
		b = append(b, `,"type":`...)
		b = appendString(b, string(v.Type))
	}
	return enclose(b, start, '{', '}')
}

// AppendJSON appends the RFC 8785 form of v to b. Empty strings are left out.
func (v *RetentionClass) AppendJSON(b []byte) []byte {
	start := len(b)
	if v.Duration != "" {
		b = append(b, `,"duration":`...)
		b = appendString(b, string(v.Duration))
	}
	if v.Mandatory != nil {
		b = append(b, `,"mandatory":`...)
		b = strconv.AppendBool(b, *v.Mandatory)
	}
	if v.Name != "" {
		b = append(b, `,"name":`...)
		b = appendString(b, string(v.Name))
	}
	if v.Purpose != "" {
		b = append(b, `,"purpose":`...)
		b = appendString(b, string(v.Purpose))
	}
	return enclose(b, start, '{', '}')
}

// AppendJSON appends the RFC 8785 form of v to b. Empty strings are left out.
func (v *Reviewer) AppendJSON(b []byte) []byte {
	start := len(b)
	if v.ID != "" {
		b = append(b, `,"id":`...)
		b = appendString(b, string(v.ID))
	}
	if v.Roles != nil {
		b = append(b, `,"roles":`...)
		{
			start := len(b)
			for i := range v.Roles {
				b = append(b, ',')
				b = appendString(b, string(v.Roles[i]))
			}
			b = enclose(b, start, '[', ']')
		}
	}
	if v.Type != "" {
		b = append(b, `,"type":`...)
		b = appendString(b, string(v.Type))
	}
	return enclose(b, start, '{', '}')
}

// AppendJSON appends the RFC 8785 form of v to b. Empty strings are left out.
func (v *Rollback) AppendJSON(b []byte) []byte {
	start := len(b)
	if v.Ref != "" {
		b = append(b, `,"ref":`...)
		b = appendString(b, string(v.Ref))
	}
	if v.Status != "" {
		b = append(b, `,"status":`...)
		b = appendString(b, string(v.Status))
	}
	return enclose(b, start, '{', '}')
}

// AppendJSON appends the RFC 8785 form of v to b. Empty strings are left out.
func (v *Scope) AppendJSON(b []byte) []byte {
	start := len(b)
	if v.Environment != "" {
		b = append(b, `,"environment":`...)
		b = appendString(b, string(v.Environment))
	}
	if v.LegalHold != nil {
		b = append(b, `,"legal_hold":`...)
		b = strconv.AppendBool(b, *v.LegalHold)
	}
	if v.OrganizationRef != "" {
		b = append(b, `,"organization_ref":`...)
		b = appendString(b, string(v.OrganizationRef))
	}
	if v.Region != "" {
		b = append(b, `,"region":`...)
		b = appendString(b, string(v.Region))
	}
	if v.RetentionClass != "" {
		b = append(b, `,"retention_class":`...)
		b = appendString(b, string(v.RetentionClass))
	}
	return enclose(b, start, '{', '}')
}

// AppendJSON appends the RFC 8785 form of v to b. Empty strings are left out.
func (v *Signature) AppendJSON(b []byte) []byte {
	start := len(b)
	if v.Algorithm != "" {
		b = append(b, `,"algorithm":`...)
		b = appendString(b, string(v.Algorithm))
	}
	if v.KeyID != "" {
		b = append(b, `,"key_id":`...)
		b = appendString(b, string(v.KeyID))
	}
	if v.PublicKey != "" {
		b = append(b, `,"public_key":`...)
		b = appendString(b, string(v.PublicKey))
	}
	if v.Value != "" {
		b = append(b, `,"value":`...)
		b = appendString(b, string(v.Value))
	}
	return enclose(b, start, '{', '}')
}

// AppendJSON appends the RFC 8785 form of v to b. Empty strings are left out.
func (v *Step) AppendJSON(b []byte) []byte {
	start := len(b)
	if v.CallID != "" {
		b = append(b, `,"call_id":`...)
		b = appendString(b, string(v.CallID))
	}
	if v.EndedAt != "" {
		b = append(b, `,"ended_at":`...)
		b = appendString(b, string(v.EndedAt))
	}
	if v.ParentSpanID != "" {
		b = append(b, `,"parent_span_id":`...)
		b = appendString(b, string(v.ParentSpanID))
	}
	b = append(b, `,"roles":`...)
	{
		start := len(b)
		for i := range v.Roles {
			b = append(b, ',')
			b = appendString(b, string(v.Roles[i]))
		}
		b = enclose(b, start, '[', ']')
	}
	if v.Sender != "" {
		b = append(b, `,"sender":`...)
		b = appendString(b, string(v.Sender))
	}
	if v.Service != "" {
		b = append(b, `,"service":`...)
		b = appendString(b, string(v.Service))
	}
	if v.SpanID != "" {
		b = append(b, `,"span_id":`...)
		b = appendString(b, string(v.SpanID))
	}
	if v.StartedAt != "" {
		b = append(b, `,"started_at":`...)
		b = appendString(b, string(v.StartedAt))
	}
	if v.Status != "" {
		b = append(b, `,"status":`...)
		b = appendString(b, string(v.Status))
	}
	if v.TraceID != "" {
		b = append(b, `,"trace_id":`...)
		b = appendString(b, string(v.TraceID))
	}
	return enclose(b, start, '{', '}')
}

// AppendJSON appends the RFC 8785 form of v to b. Empty strings are left out.
func (v *Verification) AppendJSON(b []byte) []byte {
	start := len(b)
	b = append(b, `,"failure_codes":`...)
	{
		start := len(b)
		for i := range v.FailureCodes {
			b = append(b, ',')
			b = appendString(b, string(v.FailureCodes[i]))
		}
		b = enclose(b, start, '[', ']')
	}
	if v.Status != "" {
		b = append(b, `,"status":`...)
		b = appendString(b, string(v.Status))
	}
	if v.VerifierVersion != "" {
		b = append(b, `,"verifier_version":`...)
		b = appendString(b, string(v.VerifierVersion))
	}
	return enclose(b, start, '{', '}')
}
