// Code generated from schema.json. DO NOT EDIT.

package record

func (v *Record) decode(d *decoder) {
	d.need(d.skip(`{`))
	if d.skip(`"audit_event":`) {
		v.AuditEvent.decode(d)
		d.next()
	} else {
		d.need(false)
	}
	if d.skip(`"integrity":`) {
		v.Integrity.decode(d)
		d.next()
	} else {
		d.need(false)
	}
	if d.skip(`"schema_version":`) {
		v.SchemaVersion = d.string()
		d.need(v.SchemaVersion != "")
		d.next()
	}
	d.end('}')
}

func (v *Act) decode(d *decoder) {
	d.need(d.skip(`{`))
	if d.skip(`"action_ids":`) {
		v.ActionIDs = decodeTexts[string](d)
		d.need(v.ActionIDs != nil)
		d.next()
	}
	if d.skip(`"by":`) {
		v.By.decode(d)
		d.need(!v.By.IsZero())
		d.next()
	}
	if d.skip(`"classes":`) {
		v.Classes = decodeObjects(d, (*RetentionClass).decode)
		d.need(v.Classes != nil)
		d.next()
	}
	if d.skip(`"covered":`) {
		v.Covered = d.integer()
		d.need(v.Covered != 0)
		d.next()
	}
	if d.skip(`"event_ids":`) {
		v.EventIDs = decodeTexts[string](d)
		d.need(v.EventIDs != nil)
		d.next()
	}
	if d.skip(`"export":`) {
		v.Export.decode(d)
		d.need(!v.Export.IsZero())
		d.next()
	}
	if d.skip(`"filter":`) {
		v.Filter.decode(d)
		d.need(!v.Filter.IsZero())
		d.next()
	}
	if d.skip(`"holds":`) {
		v.Holds = decodeTexts[string](d)
		d.need(v.Holds != nil)
		d.next()
	}
	if d.skip(`"ranges":`) {
		v.Ranges = decodeObjects(d, (*Range).decode)
		d.need(v.Ranges != nil)
		d.next()
	}
	if d.skip(`"reason":`) {
		v.Reason = d.string()
		d.need(v.Reason != "")
		d.next()
	}
	if d.skip(`"repeated":`) {
		v.Repeated = new(d.boolean())
		d.need(v.Repeated != nil)
		d.next()
	}
	if d.skip(`"review":`) {
		v.Review.decode(d)
		d.need(!v.Review.IsZero())
		d.next()
	}
	if d.skip(`"withheld":`) {
		v.Withheld = decodeTexts[string](d)
		d.need(v.Withheld != nil)
		d.next()
	}
	d.end('}')
}

func (v *Actor) decode(d *decoder) {
	d.need(d.skip(`{`))
	if d.skip(`"id":`) {
		v.ID = d.string()
		d.need(v.ID != "")
		d.next()
	}
	if d.skip(`"type":`) {
		v.Type = ActorType(d.string())
		d.need(v.Type != "")
		d.next()
	}
	d.end('}')
}

func (v *Actors) decode(d *decoder) {
	d.need(d.skip(`{`))
	if d.skip(`"accountable_owner":`) {
		v.AccountableOwner.decode(d)
		d.need(!v.AccountableOwner.IsZero())
		d.next()
	}
	if d.skip(`"agent":`) {
		v.Agent.decode(d)
		d.need(!v.Agent.IsZero())
		d.next()
	}
	if d.skip(`"delegated_by":`) {
		v.DelegatedBy = decodeTexts[string](d)
		d.need(v.DelegatedBy != nil)
		d.next()
	}
	if d.skip(`"delegated_user":`) {
		v.DelegatedUser.decode(d)
		d.need(!v.DelegatedUser.IsZero())
		d.next()
	}
	if d.skip(`"requester":`) {
		v.Requester.decode(d)
		d.need(!v.Requester.IsZero())
		d.next()
	}
	if d.skip(`"service_identity":`) {
		v.ServiceIdentity.decode(d)
		d.need(!v.ServiceIdentity.IsZero())
		d.next()
	}
	d.end('}')
}

func (v *Amount) decode(d *decoder) {
	d.need(d.skip(`{`))
	if d.skip(`"currency":`) {
		v.Currency = d.string()
		d.need(v.Currency != "")
		d.next()
	}
	if d.skip(`"value":`) {
		v.Value = d.string()
		d.need(v.Value != "")
		d.next()
	}
	d.end('}')
}

func (v *Appeal) decode(d *decoder) {
	d.need(d.skip(`{`))
	if d.skip(`"status":`) {
		v.Status = d.string()
		d.need(v.Status != "")
		d.next()
	}
	d.end('}')
}

func (v *Approval) decode(d *decoder) {
	d.need(d.skip(`{`))
	if d.skip(`"amount":`) {
		v.Amount.decode(d)
		d.need(!v.Amount.IsZero())
		d.next()
	}
	if d.skip(`"appeal":`) {
		v.Appeal.decode(d)
		d.need(!v.Appeal.IsZero())
		d.next()
	}
	if d.skip(`"arguments_digest":`) {
		v.ArgumentsDigest = d.string()
		d.need(v.ArgumentsDigest != "")
		d.next()
	}
	if d.skip(`"attestation":`) {
		v.Attestation = Attestation(d.string())
		d.need(v.Attestation != "")
		d.next()
	}
	if d.skip(`"decided_at":`) {
		v.DecidedAt = d.string()
		d.need(v.DecidedAt != "")
		d.next()
	}
	if d.skip(`"decision":`) {
		v.Decision = ApprovalDecision(d.string())
		d.need(v.Decision != "")
		d.next()
	}
	if d.skip(`"expires_at":`) {
		v.ExpiresAt = d.string()
		d.need(v.ExpiresAt != "")
		d.next()
	}
	if d.skip(`"max_calls":`) {
		v.MaxCalls = new(d.integer())
		d.need(v.MaxCalls != nil)
		d.next()
	}
	if d.skip(`"override":`) {
		v.Override.decode(d)
		d.need(!v.Override.IsZero())
		d.next()
	}
	if d.skip(`"parameters":`) {
		v.Parameters = d.stringMap()
		d.need(v.Parameters != nil)
		d.next()
	}
	if d.skip(`"presented_evidence_digest":`) {
		v.PresentedEvidenceDigest = d.string()
		d.need(v.PresentedEvidenceDigest != "")
		d.next()
	}
	if d.skip(`"preview_shown":`) {
		v.PreviewShown = new(d.boolean())
		d.need(v.PreviewShown != nil)
		d.next()
	}
	if d.skip(`"reason_code":`) {
		v.ReasonCode = d.string()
		d.need(v.ReasonCode != "")
		d.next()
	}
	if d.skip(`"reassigned_from":`) {
		v.ReassignedFrom = d.string()
		d.need(v.ReassignedFrom != "")
		d.next()
	}
	if d.skip(`"request_id":`) {
		v.RequestID = d.string()
		d.need(v.RequestID != "")
		d.next()
	}
	if d.skip(`"requested_at":`) {
		v.RequestedAt = d.string()
		d.need(v.RequestedAt != "")
		d.next()
	}
	if d.skip(`"required_role":`) {
		v.RequiredRole = d.string()
		d.need(v.RequiredRole != "")
		d.next()
	}
	if d.skip(`"resource":`) {
		v.Resource.decode(d)
		d.need(!v.Resource.IsZero())
		d.next()
	}
	if d.skip(`"reviewer":`) {
		v.Reviewer.decode(d)
		d.need(!v.Reviewer.IsZero())
		d.next()
	}
	d.end('}')
}

func (v *Artifact) decode(d *decoder) {
	d.need(d.skip(`{`))
	if d.skip(`"digest":`) {
		v.Digest = d.string()
		d.need(v.Digest != "")
		d.next()
	}
	if d.skip(`"ref":`) {
		v.Ref = d.string()
		d.need(v.Ref != "")
		d.next()
	}
	d.end('}')
}

func (v *Call) decode(d *decoder) {
	d.need(d.skip(`{`))
	if d.skip(`"amount":`) {
		v.Amount.decode(d)
		d.need(!v.Amount.IsZero())
		d.next()
	}
	if d.skip(`"arguments_digest":`) {
		v.ArgumentsDigest = d.string()
		d.need(v.ArgumentsDigest != "")
		d.next()
	}
	if d.skip(`"attempts":`) {
		v.Attempts = d.integer()
		d.next()
	} else {
		d.need(false)
	}
	if d.skip(`"call_id":`) {
		v.CallID = d.string()
		d.need(v.CallID != "")
		d.next()
	}
	if d.skip(`"confirmation":`) {
		v.Confirmation = Confirmation(d.string())
		d.need(v.Confirmation != "")
		d.next()
	}
	if d.skip(`"downstream_effects":`) {
		v.DownstreamEffects = decodeObjects(d, (*Effect).decode)
		d.need(v.DownstreamEffects != nil)
		d.next()
	}
	if d.skip(`"ended_at":`) {
		v.EndedAt = d.string()
		d.need(v.EndedAt != "")
		d.next()
	}
	if d.skip(`"error_code":`) {
		v.ErrorCode = d.string()
		d.need(v.ErrorCode != "")
		d.next()
	}
	if d.skip(`"idempotency_key_digest":`) {
		v.IdempotencyKeyDigest = d.string()
		d.need(v.IdempotencyKeyDigest != "")
		d.next()
	}
	if d.skip(`"parameters":`) {
		v.Parameters = d.stringMap()
		d.need(v.Parameters != nil)
		d.next()
	}
	if d.skip(`"provider_status":`) {
		v.ProviderStatus = d.string()
		d.need(v.ProviderStatus != "")
		d.next()
	}
	if d.skip(`"read_back":`) {
		v.ReadBack.decode(d)
		d.need(!v.ReadBack.IsZero())
		d.next()
	}
	if d.skip(`"reconciled_status":`) {
		v.ReconciledStatus = CallStatus(d.string())
		d.need(v.ReconciledStatus != "")
		d.next()
	}
	if d.skip(`"resource":`) {
		v.Resource.decode(d)
		d.need(!v.Resource.IsZero())
		d.next()
	}
	if d.skip(`"result_digest":`) {
		v.ResultDigest = d.string()
		d.need(v.ResultDigest != "")
		d.next()
	}
	if d.skip(`"started_at":`) {
		v.StartedAt = d.string()
		d.need(v.StartedAt != "")
		d.next()
	}
	if d.skip(`"status":`) {
		v.Status = CallStatus(d.string())
		d.need(v.Status != "")
		d.next()
	}
	if d.skip(`"status_basis":`) {
		v.StatusBasis = StatusBasis(d.string())
		d.need(v.StatusBasis != "")
		d.next()
	}
	if d.skip(`"tool":`) {
		v.Tool = d.string()
		d.need(v.Tool != "")
		d.next()
	}
	if d.skip(`"tool_version":`) {
		v.ToolVersion = d.string()
		d.need(v.ToolVersion != "")
		d.next()
	}
	d.end('}')
}

func (v *CatalogEntry) decode(d *decoder) {
	d.need(d.skip(`{`))
	if d.skip(`"digest":`) {
		v.Digest = d.string()
		d.need(v.Digest != "")
		d.next()
	}
	if d.skip(`"name":`) {
		v.Name = d.string()
		d.need(v.Name != "")
		d.next()
	}
	d.end('}')
}

func (v *Claim) decode(d *decoder) {
	d.need(d.skip(`{`))
	if d.skip(`"approval":`) {
		v.Approval.decode(d)
		d.need(!v.Approval.IsZero())
		d.next()
	}
	if d.skip(`"policy":`) {
		v.Policy.decode(d)
		d.need(!v.Policy.IsZero())
		d.next()
	}
	if d.skip(`"sender":`) {
		v.Sender = d.string()
		d.need(v.Sender != "")
		d.next()
	}
	if d.skip(`"span_id":`) {
		v.SpanID = d.string()
		d.need(v.SpanID != "")
		d.next()
	}
	d.end('}')
}

func (v *Component) decode(d *decoder) {
	d.need(d.skip(`{`))
	if d.skip(`"config_digest":`) {
		v.ConfigDigest = d.string()
		d.need(v.ConfigDigest != "")
		d.next()
	}
	if d.skip(`"id":`) {
		v.ID = d.string()
		d.need(v.ID != "")
		d.next()
	}
	if d.skip(`"version":`) {
		v.Version = d.string()
		d.need(v.Version != "")
		d.next()
	}
	d.end('}')
}

func (v *Components) decode(d *decoder) {
	d.need(d.skip(`{`))
	if d.skip(`"agent":`) {
		v.Agent.decode(d)
		d.need(!v.Agent.IsZero())
		d.next()
	}
	if d.skip(`"model":`) {
		v.Model.decode(d)
		d.need(!v.Model.IsZero())
		d.next()
	}
	if d.skip(`"orchestrator":`) {
		v.Orchestrator.decode(d)
		d.need(!v.Orchestrator.IsZero())
		d.next()
	}
	if d.skip(`"prompt_template":`) {
		v.PromptTemplate.decode(d)
		d.need(!v.PromptTemplate.IsZero())
		d.next()
	}
	d.end('}')
}

func (v *Correlation) decode(d *decoder) {
	d.need(d.skip(`{`))
	if d.skip(`"action_id":`) {
		v.ActionID = d.string()
		d.need(v.ActionID != "")
		d.next()
	}
	if d.skip(`"correlation_id":`) {
		v.CorrelationID = d.string()
		d.need(v.CorrelationID != "")
		d.next()
	}
	if d.skip(`"execution_id":`) {
		v.ExecutionID = d.string()
		d.need(v.ExecutionID != "")
		d.next()
	}
	if d.skip(`"parent_event_id":`) {
		v.ParentEventID = d.string()
		d.need(v.ParentEventID != "")
		d.next()
	}
	if d.skip(`"span_id":`) {
		v.SpanID = d.string()
		d.need(v.SpanID != "")
		d.next()
	}
	if d.skip(`"supersedes":`) {
		v.Supersedes = decodeTexts[string](d)
		d.need(v.Supersedes != nil)
		d.next()
	}
	if d.skip(`"trace_id":`) {
		v.TraceID = d.string()
		d.need(v.TraceID != "")
		d.next()
	}
	d.end('}')
}

func (v *Effect) decode(d *decoder) {
	d.need(d.skip(`{`))
	if d.skip(`"after_digest":`) {
		v.AfterDigest = d.string()
		d.need(v.AfterDigest != "")
		d.next()
	}
	if d.skip(`"before_digest":`) {
		v.BeforeDigest = d.string()
		d.need(v.BeforeDigest != "")
		d.next()
	}
	if d.skip(`"receipt_ref":`) {
		v.ReceiptRef = d.string()
		d.need(v.ReceiptRef != "")
		d.next()
	}
	if d.skip(`"system":`) {
		v.System = d.string()
		d.need(v.System != "")
		d.next()
	}
	d.end('}')
}

func (v *Event) decode(d *decoder) {
	d.need(d.skip(`{`))
	if d.skip(`"actors":`) {
		v.Actors.decode(d)
		d.need(!v.Actors.IsZero())
		d.next()
	}
	if d.skip(`"approval":`) {
		v.Approval.decode(d)
		d.need(!v.Approval.IsZero())
		d.next()
	}
	if d.skip(`"catalog":`) {
		v.Catalog = decodeObjects(d, (*CatalogEntry).decode)
		d.need(v.Catalog != nil)
		d.next()
	}
	if d.skip(`"components":`) {
		v.Components.decode(d)
		d.need(!v.Components.IsZero())
		d.next()
	}
	if d.skip(`"correlation":`) {
		v.Correlation.decode(d)
		d.next()
	} else {
		d.need(false)
	}
	if d.skip(`"defaulted":`) {
		v.Defaulted = decodeTexts[string](d)
		d.need(v.Defaulted != nil)
		d.next()
	}
	if d.skip(`"event_id":`) {
		v.EventID = d.string()
		d.need(v.EventID != "")
		d.next()
	}
	if d.skip(`"event_type":`) {
		v.EventType = EventType(d.string())
		d.need(v.EventType != "")
		d.next()
	}
	if d.skip(`"evidence":`) {
		v.Evidence.decode(d)
		d.need(!v.Evidence.IsZero())
		d.next()
	}
	if d.skip(`"execution":`) {
		v.Execution.decode(d)
		d.need(!v.Execution.IsZero())
		d.next()
	}
	if d.skip(`"findings":`) {
		v.Findings = decodeObjects(d, (*Finding).decode)
		d.next()
	} else {
		d.need(false)
	}
	if d.skip(`"ledger":`) {
		v.Ledger.decode(d)
		d.need(!v.Ledger.IsZero())
		d.next()
	}
	if d.skip(`"lineage":`) {
		v.Lineage.decode(d)
		d.need(!v.Lineage.IsZero())
		d.next()
	}
	if d.skip(`"missing":`) {
		v.Missing = decodeTexts[string](d)
		d.next()
	} else {
		d.need(false)
	}
	if d.skip(`"occurred_at":`) {
		v.OccurredAt = d.string()
		d.need(v.OccurredAt != "")
		d.next()
	}
	if d.skip(`"other_approvals":`) {
		v.OtherApprovals = decodeObjects(d, (*Approval).decode)
		d.need(v.OtherApprovals != nil)
		d.next()
	}
	if d.skip(`"policy":`) {
		v.Policy.decode(d)
		d.need(!v.Policy.IsZero())
		d.next()
	}
	if d.skip(`"privacy":`) {
		v.Privacy.decode(d)
		d.need(!v.Privacy.IsZero())
		d.next()
	}
	if d.skip(`"recorded_at":`) {
		v.RecordedAt = d.string()
		d.need(v.RecordedAt != "")
		d.next()
	}
	if d.skip(`"refused_calls":`) {
		v.RefusedCalls = decodeObjects(d, (*Call).decode)
		d.need(v.RefusedCalls != nil)
		d.next()
	}
	if d.skip(`"requested_action":`) {
		v.RequestedAction.decode(d)
		d.need(!v.RequestedAction.IsZero())
		d.next()
	}
	if d.skip(`"scope":`) {
		v.Scope.decode(d)
		d.need(!v.Scope.IsZero())
		d.next()
	}
	if d.skip(`"sequence":`) {
		v.Sequence = d.integer()
		d.next()
	} else {
		d.need(false)
	}
	if d.skip(`"tool_calls":`) {
		v.ToolCalls = decodeObjects(d, (*Call).decode)
		d.next()
	} else {
		d.need(false)
	}
	if d.skip(`"untrusted_claims":`) {
		v.UntrustedClaims = decodeObjects(d, (*Claim).decode)
		d.need(v.UntrustedClaims != nil)
		d.next()
	}
	d.end('}')
}

func (v *Evidence) decode(d *decoder) {
	d.need(d.skip(`{`))
	if d.skip(`"artifacts":`) {
		v.Artifacts = decodeObjects(d, (*Artifact).decode)
		d.next()
	} else {
		d.need(false)
	}
	if d.skip(`"manifest_ref":`) {
		v.ManifestRef = d.string()
		d.need(v.ManifestRef != "")
		d.next()
	}
	d.end('}')
}

func (v *Execution) decode(d *decoder) {
	d.need(d.skip(`{`))
	if d.skip(`"business_outcome":`) {
		v.BusinessOutcome = Outcome(d.string())
		d.need(v.BusinessOutcome != "")
		d.next()
	}
	if d.skip(`"call_count":`) {
		v.CallCount = new(d.integer())
		d.need(v.CallCount != nil)
		d.next()
	}
	if d.skip(`"incident_ref":`) {
		v.IncidentRef = d.string()
		d.need(v.IncidentRef != "")
		d.next()
	}
	if d.skip(`"rollback":`) {
		v.Rollback.decode(d)
		d.need(!v.Rollback.IsZero())
		d.next()
	}
	if d.skip(`"status":`) {
		v.Status = ExecutionStatus(d.string())
		d.need(v.Status != "")
		d.next()
	}
	d.end('}')
}

func (v *Export) decode(d *decoder) {
	d.need(d.skip(`{`))
	if d.skip(`"digest":`) {
		v.Digest = d.string()
		d.need(v.Digest != "")
		d.next()
	}
	if d.skip(`"format":`) {
		v.Format = ExportFormat(d.string())
		d.need(v.Format != "")
		d.next()
	}
	if d.skip(`"query":`) {
		v.Query = decodeTexts[string](d)
		d.need(v.Query != nil)
		d.next()
	}
	if d.skip(`"records":`) {
		v.Records = d.integer()
		d.next()
	} else {
		d.need(false)
	}
	d.end('}')
}

func (v *Finding) decode(d *decoder) {
	d.need(d.skip(`{`))
	if d.skip(`"code":`) {
		v.Code = FindingCode(d.string())
		d.need(v.Code != "")
		d.next()
	}
	if d.skip(`"count":`) {
		v.Count = d.integer()
		d.need(v.Count != 0)
		d.next()
	}
	if d.skip(`"path":`) {
		v.Path = d.string()
		d.need(v.Path != "")
		d.next()
	}
	d.end('}')
}

func (v *Fingerprinting) decode(d *decoder) {
	d.need(d.skip(`{`))
	if d.skip(`"key_id":`) {
		v.KeyID = d.string()
		d.need(v.KeyID != "")
		d.next()
	}
	if d.skip(`"method":`) {
		v.Method = d.string()
		d.need(v.Method != "")
		d.next()
	}
	d.end('}')
}

func (v *HoldFilter) decode(d *decoder) {
	d.need(d.skip(`{`))
	if d.skip(`"actor":`) {
		v.Actor = decodeTexts[string](d)
		d.need(v.Actor != nil)
		d.next()
	}
	if d.skip(`"finding":`) {
		v.Finding = decodeTexts[FindingCode](d)
		d.need(v.Finding != nil)
		d.next()
	}
	if d.skip(`"id":`) {
		v.ID = decodeTexts[string](d)
		d.need(v.ID != nil)
		d.next()
	}
	if d.skip(`"organization":`) {
		v.Organization = decodeTexts[string](d)
		d.need(v.Organization != nil)
		d.next()
	}
	if d.skip(`"resource":`) {
		v.Resource = decodeTexts[string](d)
		d.need(v.Resource != nil)
		d.next()
	}
	if d.skip(`"since":`) {
		v.Since = d.string()
		d.need(v.Since != "")
		d.next()
	}
	if d.skip(`"type":`) {
		v.Type = decodeTexts[EventType](d)
		d.need(v.Type != nil)
		d.next()
	}
	if d.skip(`"until":`) {
		v.Until = d.string()
		d.need(v.Until != "")
		d.next()
	}
	d.end('}')
}

func (v *Integrity) decode(d *decoder) {
	d.need(d.skip(`{`))
	if d.skip(`"canonicalization":`) {
		v.Canonicalization = d.string()
		d.need(v.Canonicalization != "")
		d.next()
	}
	if d.skip(`"chain_id":`) {
		v.ChainID = d.string()
		d.need(v.ChainID != "")
		d.next()
	}
	if d.skip(`"hash_algorithm":`) {
		v.HashAlgorithm = d.string()
		d.need(v.HashAlgorithm != "")
		d.next()
	}
	if d.skip(`"previous_event_hash":`) {
		v.PreviousEventHash = d.string()
		d.need(v.PreviousEventHash != "")
		d.next()
	}
	if d.skip(`"record_hash":`) {
		v.RecordHash = d.string()
		d.need(v.RecordHash != "")
		d.next()
	}
	if d.skip(`"signature":`) {
		v.Signature.decode(d)
		d.next()
	} else {
		d.need(false)
	}
	if d.skip(`"verification":`) {
		v.Verification.decode(d)
		d.next()
	} else {
		d.need(false)
	}
	d.end('}')
}

func (v *Lineage) decode(d *decoder) {
	d.need(d.skip(`{`))
	if d.skip(`"event_ids":`) {
		v.EventIDs = decodeTexts[string](d)
		d.next()
	} else {
		d.need(false)
	}
	if d.skip(`"steps":`) {
		v.Steps = decodeObjects(d, (*Step).decode)
		d.next()
	} else {
		d.need(false)
	}
	d.end('}')
}

func (v *Override) decode(d *decoder) {
	d.need(d.skip(`{`))
	if d.skip(`"authority_reference":`) {
		v.AuthorityReference = d.string()
		d.need(v.AuthorityReference != "")
		d.next()
	}
	d.end('}')
}

func (v *Person) decode(d *decoder) {
	d.need(d.skip(`{`))
	if d.skip(`"id":`) {
		v.ID = d.string()
		d.need(v.ID != "")
		d.next()
	}
	if d.skip(`"issuer":`) {
		v.Issuer = d.string()
		d.need(v.Issuer != "")
		d.next()
	}
	if d.skip(`"name":`) {
		v.Name = d.string()
		d.need(v.Name != "")
		d.next()
	}
	d.end('}')
}

func (v *Policy) decode(d *decoder) {
	d.need(d.skip(`{`))
	if d.skip(`"amount":`) {
		v.Amount.decode(d)
		d.need(!v.Amount.IsZero())
		d.next()
	}
	if d.skip(`"arguments_digest":`) {
		v.ArgumentsDigest = d.string()
		d.need(v.ArgumentsDigest != "")
		d.next()
	}
	if d.skip(`"attestation":`) {
		v.Attestation = Attestation(d.string())
		d.need(v.Attestation != "")
		d.next()
	}
	if d.skip(`"decision":`) {
		v.Decision = PolicyDecision(d.string())
		d.need(v.Decision != "")
		d.next()
	}
	if d.skip(`"decision_id":`) {
		v.DecisionID = d.string()
		d.need(v.DecisionID != "")
		d.next()
	}
	if d.skip(`"evaluated_at":`) {
		v.EvaluatedAt = d.string()
		d.need(v.EvaluatedAt != "")
		d.next()
	}
	if d.skip(`"inputs_digest":`) {
		v.InputsDigest = d.string()
		d.need(v.InputsDigest != "")
		d.next()
	}
	if d.skip(`"matched_rule_ids":`) {
		v.MatchedRuleIDs = decodeTexts[string](d)
		d.need(v.MatchedRuleIDs != nil)
		d.next()
	}
	if d.skip(`"parameters":`) {
		v.Parameters = d.stringMap()
		d.need(v.Parameters != nil)
		d.next()
	}
	if d.skip(`"policy_digest":`) {
		v.PolicyDigest = d.string()
		d.need(v.PolicyDigest != "")
		d.next()
	}
	if d.skip(`"policy_id":`) {
		v.PolicyID = d.string()
		d.need(v.PolicyID != "")
		d.next()
	}
	if d.skip(`"policy_version":`) {
		v.PolicyVersion = d.string()
		d.need(v.PolicyVersion != "")
		d.next()
	}
	if d.skip(`"reason_codes":`) {
		v.ReasonCodes = decodeTexts[string](d)
		d.need(v.ReasonCodes != nil)
		d.next()
	}
	if d.skip(`"resource":`) {
		v.Resource.decode(d)
		d.need(!v.Resource.IsZero())
		d.next()
	}
	d.end('}')
}

func (v *Privacy) decode(d *decoder) {
	d.need(d.skip(`{`))
	if d.skip(`"access_policy_ref":`) {
		v.AccessPolicyRef = d.string()
		d.need(v.AccessPolicyRef != "")
		d.next()
	}
	if d.skip(`"classification":`) {
		v.Classification = d.string()
		d.need(v.Classification != "")
		d.next()
	}
	if d.skip(`"fingerprint":`) {
		v.Fingerprint.decode(d)
		d.need(!v.Fingerprint.IsZero())
		d.next()
	}
	if d.skip(`"redaction_status":`) {
		v.RedactionStatus = RedactionStatus(d.string())
		d.need(v.RedactionStatus != "")
		d.next()
	}
	if d.skip(`"redactions":`) {
		v.Redactions = decodeObjects(d, (*Redaction).decode)
		d.next()
	} else {
		d.need(false)
	}
	d.end('}')
}

func (v *Range) decode(d *decoder) {
	d.need(d.skip(`{`))
	if d.skip(`"chain_id":`) {
		v.ChainID = d.string()
		d.need(v.ChainID != "")
		d.next()
	}
	if d.skip(`"count":`) {
		v.Count = d.integer()
		d.next()
	} else {
		d.need(false)
	}
	if d.skip(`"digest":`) {
		v.Digest = d.string()
		d.need(v.Digest != "")
		d.next()
	}
	if d.skip(`"sequence":`) {
		v.Sequence = d.integer()
		d.next()
	} else {
		d.need(false)
	}
	d.end('}')
}

func (v *ReadBack) decode(d *decoder) {
	d.need(d.skip(`{`))
	if d.skip(`"expected_digest":`) {
		v.ExpectedDigest = d.string()
		d.need(v.ExpectedDigest != "")
		d.next()
	}
	if d.skip(`"limitation":`) {
		v.Limitation = d.string()
		d.need(v.Limitation != "")
		d.next()
	}
	if d.skip(`"observed_at":`) {
		v.ObservedAt = d.string()
		d.need(v.ObservedAt != "")
		d.next()
	}
	if d.skip(`"observed_digest":`) {
		v.ObservedDigest = d.string()
		d.need(v.ObservedDigest != "")
		d.next()
	}
	if d.skip(`"state":`) {
		v.State = d.stringMap()
		d.need(v.State != nil)
		d.next()
	}
	d.end('}')
}

func (v *Redaction) decode(d *decoder) {
	d.need(d.skip(`{`))
	if d.skip(`"method":`) {
		v.Method = RedactionMethod(d.string())
		d.need(v.Method != "")
		d.next()
	}
	if d.skip(`"path":`) {
		v.Path = d.string()
		d.need(v.Path != "")
		d.next()
	}
	d.end('}')
}

func (v *RequestedAction) decode(d *decoder) {
	d.need(d.skip(`{`))
	if d.skip(`"action":`) {
		v.Action = d.string()
		d.need(v.Action != "")
		d.next()
	}
	if d.skip(`"amount":`) {
		v.Amount.decode(d)
		d.need(!v.Amount.IsZero())
		d.next()
	}
	if d.skip(`"data_boundary_ref":`) {
		v.DataBoundaryRef = d.string()
		d.need(v.DataBoundaryRef != "")
		d.next()
	}
	if d.skip(`"decision_reason":`) {
		v.DecisionReason = d.string()
		d.need(v.DecisionReason != "")
		d.next()
	}
	if d.skip(`"environment":`) {
		v.Environment = d.string()
		d.need(v.Environment != "")
		d.next()
	}
	if d.skip(`"operation_class":`) {
		v.OperationClass = OperationClass(d.string())
		d.need(v.OperationClass != "")
		d.next()
	}
	if d.skip(`"parameters":`) {
		v.Parameters = d.stringMap()
		d.need(v.Parameters != nil)
		d.next()
	}
	if d.skip(`"purpose":`) {
		v.Purpose = d.string()
		d.need(v.Purpose != "")
		d.next()
	}
	if d.skip(`"resource":`) {
		v.Resource.decode(d)
		d.need(!v.Resource.IsZero())
		d.next()
	}
	if d.skip(`"risk_category":`) {
		v.RiskCategory = d.string()
		d.need(v.RiskCategory != "")
		d.next()
	}
	if d.skip(`"scopes":`) {
		v.Scopes = decodeTexts[string](d)
		d.need(v.Scopes != nil)
		d.next()
	}
	d.end('}')
}

func (v *Resource) decode(d *decoder) {
	d.need(d.skip(`{`))
	if d.skip(`"id":`) {
		v.ID = d.string()
		d.need(v.ID != "")
		d.next()
	}
	if d.skip(`"type":`) {
		v.Type = d.string()
		d.need(v.Type != "")
		d.next()
	}
	d.end('}')
}

func (v *RetentionClass) decode(d *decoder) {
	d.need(d.skip(`{`))
	if d.skip(`"duration":`) {
		v.Duration = d.string()
		d.need(v.Duration != "")
		d.next()
	}
	if d.skip(`"mandatory":`) {
		v.Mandatory = new(d.boolean())
		d.need(v.Mandatory != nil)
		d.next()
	}
	if d.skip(`"name":`) {
		v.Name = d.string()
		d.need(v.Name != "")
		d.next()
	}
	if d.skip(`"purpose":`) {
		v.Purpose = d.string()
		d.need(v.Purpose != "")
		d.next()
	}
	d.end('}')
}

func (v *Review) decode(d *decoder) {
	d.need(d.skip(`{`))
	if d.skip(`"event_id":`) {
		v.EventID = d.string()
		d.need(v.EventID != "")
		d.next()
	}
	if d.skip(`"verdict":`) {
		v.Verdict = Verdict(d.string())
		d.need(v.Verdict != "")
		d.next()
	}
	d.end('}')
}

func (v *Reviewer) decode(d *decoder) {
	d.need(d.skip(`{`))
	if d.skip(`"id":`) {
		v.ID = d.string()
		d.need(v.ID != "")
		d.next()
	}
	if d.skip(`"roles":`) {
		v.Roles = decodeTexts[string](d)
		d.need(v.Roles != nil)
		d.next()
	}
	if d.skip(`"type":`) {
		v.Type = ActorType(d.string())
		d.need(v.Type != "")
		d.next()
	}
	d.end('}')
}

func (v *Rollback) decode(d *decoder) {
	d.need(d.skip(`{`))
	if d.skip(`"ref":`) {
		v.Ref = d.string()
		d.need(v.Ref != "")
		d.next()
	}
	if d.skip(`"status":`) {
		v.Status = d.string()
		d.need(v.Status != "")
		d.next()
	}
	d.end('}')
}

func (v *Scope) decode(d *decoder) {
	d.need(d.skip(`{`))
	if d.skip(`"environment":`) {
		v.Environment = d.string()
		d.need(v.Environment != "")
		d.next()
	}
	if d.skip(`"legal_hold":`) {
		v.LegalHold = new(d.boolean())
		d.need(v.LegalHold != nil)
		d.next()
	}
	if d.skip(`"organization_ref":`) {
		v.OrganizationRef = d.string()
		d.need(v.OrganizationRef != "")
		d.next()
	}
	if d.skip(`"region":`) {
		v.Region = d.string()
		d.need(v.Region != "")
		d.next()
	}
	if d.skip(`"retention_class":`) {
		v.RetentionClass = d.string()
		d.need(v.RetentionClass != "")
		d.next()
	}
	d.end('}')
}

func (v *Signature) decode(d *decoder) {
	d.need(d.skip(`{`))
	if d.skip(`"algorithm":`) {
		v.Algorithm = d.string()
		d.need(v.Algorithm != "")
		d.next()
	}
	if d.skip(`"key_id":`) {
		v.KeyID = d.string()
		d.need(v.KeyID != "")
		d.next()
	}
	if d.skip(`"public_key":`) {
		v.PublicKey = d.string()
		d.need(v.PublicKey != "")
		d.next()
	}
	if d.skip(`"value":`) {
		v.Value = d.string()
		d.need(v.Value != "")
		d.next()
	}
	d.end('}')
}

func (v *Step) decode(d *decoder) {
	d.need(d.skip(`{`))
	if d.skip(`"call_id":`) {
		v.CallID = d.string()
		d.need(v.CallID != "")
		d.next()
	}
	if d.skip(`"ended_at":`) {
		v.EndedAt = d.string()
		d.need(v.EndedAt != "")
		d.next()
	}
	if d.skip(`"parent_span_id":`) {
		v.ParentSpanID = d.string()
		d.need(v.ParentSpanID != "")
		d.next()
	}
	if d.skip(`"roles":`) {
		v.Roles = decodeTexts[Role](d)
		d.next()
	} else {
		d.need(false)
	}
	if d.skip(`"sender":`) {
		v.Sender = d.string()
		d.need(v.Sender != "")
		d.next()
	}
	if d.skip(`"service":`) {
		v.Service = d.string()
		d.need(v.Service != "")
		d.next()
	}
	if d.skip(`"span_id":`) {
		v.SpanID = d.string()
		d.need(v.SpanID != "")
		d.next()
	}
	if d.skip(`"started_at":`) {
		v.StartedAt = d.string()
		d.need(v.StartedAt != "")
		d.next()
	}
	if d.skip(`"status":`) {
		v.Status = StepStatus(d.string())
		d.need(v.Status != "")
		d.next()
	}
	if d.skip(`"trace_id":`) {
		v.TraceID = d.string()
		d.need(v.TraceID != "")
		d.next()
	}
	d.end('}')
}

func (v *Verification) decode(d *decoder) {
	d.need(d.skip(`{`))
	if d.skip(`"failure_codes":`) {
		v.FailureCodes = decodeTexts[string](d)
		d.next()
	} else {
		d.need(false)
	}
	if d.skip(`"status":`) {
		v.Status = VerificationStatus(d.string())
		d.need(v.Status != "")
		d.next()
	}
	if d.skip(`"verifier_version":`) {
		v.VerifierVersion = d.string()
		d.need(v.VerifierVersion != "")
		d.next()
	}
	d.end('}')
}
