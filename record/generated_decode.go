// Code generated from schema.json. DO NOT EDIT.

package record

func (v *Record) decode(d *decoder, t string) string {
	next := byte('{')
	if len(t) > 14 && t[0] == next && t[1:15] == `"audit_event":` {
		t = v.AuditEvent.decode(d, t[15:])
		next = ','
	} else {
		return d.refuse()
	}
	if len(t) > 12 && t[0] == next && t[1:13] == `"integrity":` {
		t = v.Integrity.decode(d, t[13:])
		next = ','
	} else {
		return d.refuse()
	}
	if len(t) > 17 && t[0] == next && t[1:17] == `"schema_version"` && t[17:18] == `:` {
		v.SchemaVersion, t = d.string(t[18:])
		d.need(v.SchemaVersion != "")
		next = ','
	}
	return d.end(t, next)
}

func (v *Act) decode(d *decoder, t string) string {
	next := byte('{')
	if len(t) > 13 && t[0] == next && t[1:14] == `"action_ids":` {
		t = decodeArray(&v.ActionIDs, d, t[14:], &d.items.ofString, decodeText)
		d.need(v.ActionIDs != nil)
		next = ','
	}
	if len(t) > 5 && t[0] == next && t[1:6] == `"by":` {
		t = v.By.decode(d, t[6:])
		d.need(!v.By.IsZero())
		next = ','
	}
	if len(t) > 10 && t[0] == next && t[1:11] == `"classes":` {
		t = decodeArray(&v.Classes, d, t[11:], &d.items.ofRetentionClass, (*RetentionClass).decode)
		d.need(v.Classes != nil)
		next = ','
	}
	if len(t) > 10 && t[0] == next && t[1:11] == `"covered":` {
		t = decodeInteger(&v.Covered, d, t[11:])
		d.need(v.Covered != 0)
		next = ','
	}
	if len(t) > 12 && t[0] == next && t[1:13] == `"event_ids":` {
		t = decodeArray(&v.EventIDs, d, t[13:], &d.items.ofString, decodeText)
		d.need(v.EventIDs != nil)
		next = ','
	}
	if len(t) > 9 && t[0] == next && t[1:10] == `"export":` {
		t = v.Export.decode(d, t[10:])
		d.need(!v.Export.IsZero())
		next = ','
	}
	if len(t) > 9 && t[0] == next && t[1:10] == `"filter":` {
		t = v.Filter.decode(d, t[10:])
		d.need(!v.Filter.IsZero())
		next = ','
	}
	if len(t) > 8 && t[0] == next && t[1:9] == `"holds":` {
		t = decodeArray(&v.Holds, d, t[9:], &d.items.ofString, decodeText)
		d.need(v.Holds != nil)
		next = ','
	}
	if len(t) > 9 && t[0] == next && t[1:10] == `"ranges":` {
		t = decodeArray(&v.Ranges, d, t[10:], &d.items.ofRange, (*Range).decode)
		d.need(v.Ranges != nil)
		next = ','
	}
	if len(t) > 9 && t[0] == next && t[1:10] == `"reason":` {
		v.Reason, t = d.string(t[10:])
		d.need(v.Reason != "")
		next = ','
	}
	if len(t) > 11 && t[0] == next && t[1:12] == `"repeated":` {
		v.Repeated = new(bool)
		t = decodeBoolean(v.Repeated, d, t[12:])
		d.need(v.Repeated != nil)
		next = ','
	}
	if len(t) > 9 && t[0] == next && t[1:10] == `"review":` {
		t = v.Review.decode(d, t[10:])
		d.need(!v.Review.IsZero())
		next = ','
	}
	if len(t) > 11 && t[0] == next && t[1:12] == `"withheld":` {
		t = decodeArray(&v.Withheld, d, t[12:], &d.items.ofString, decodeText)
		d.need(v.Withheld != nil)
		next = ','
	}
	return d.end(t, next)
}

func (v *Actor) decode(d *decoder, t string) string {
	next := byte('{')
	if len(t) > 5 && t[0] == next && t[1:6] == `"id":` {
		v.ID, t = d.string(t[6:])
		d.need(v.ID != "")
		next = ','
	}
	if len(t) > 7 && t[0] == next && t[1:8] == `"type":` {
		t = decodeText(&v.Type, d, t[8:])
		d.need(v.Type != "")
		next = ','
	}
	return d.end(t, next)
}

func (v *Actors) decode(d *decoder, t string) string {
	next := byte('{')
	if len(t) > 20 && t[0] == next && t[1:17] == `"accountable_own` && t[17:21] == `er":` {
		t = v.AccountableOwner.decode(d, t[21:])
		d.need(!v.AccountableOwner.IsZero())
		next = ','
	}
	if len(t) > 8 && t[0] == next && t[1:9] == `"agent":` {
		t = v.Agent.decode(d, t[9:])
		d.need(!v.Agent.IsZero())
		next = ','
	}
	if len(t) > 15 && t[0] == next && t[1:16] == `"delegated_by":` {
		t = decodeArray(&v.DelegatedBy, d, t[16:], &d.items.ofString, decodeText)
		d.need(v.DelegatedBy != nil)
		next = ','
	}
	if len(t) > 17 && t[0] == next && t[1:17] == `"delegated_user"` && t[17:18] == `:` {
		t = v.DelegatedUser.decode(d, t[18:])
		d.need(!v.DelegatedUser.IsZero())
		next = ','
	}
	if len(t) > 12 && t[0] == next && t[1:13] == `"requester":` {
		t = v.Requester.decode(d, t[13:])
		d.need(!v.Requester.IsZero())
		next = ','
	}
	if len(t) > 19 && t[0] == next && t[1:17] == `"service_identit` && t[17:20] == `y":` {
		t = v.ServiceIdentity.decode(d, t[20:])
		d.need(!v.ServiceIdentity.IsZero())
		next = ','
	}
	return d.end(t, next)
}

func (v *Amount) decode(d *decoder, t string) string {
	next := byte('{')
	if len(t) > 11 && t[0] == next && t[1:12] == `"currency":` {
		v.Currency, t = d.string(t[12:])
		d.need(v.Currency != "")
		next = ','
	}
	if len(t) > 8 && t[0] == next && t[1:9] == `"value":` {
		v.Value, t = d.string(t[9:])
		d.need(v.Value != "")
		next = ','
	}
	return d.end(t, next)
}

func (v *Appeal) decode(d *decoder, t string) string {
	next := byte('{')
	if len(t) > 9 && t[0] == next && t[1:10] == `"status":` {
		v.Status, t = d.string(t[10:])
		d.need(v.Status != "")
		next = ','
	}
	return d.end(t, next)
}

func (v *Approval) decode(d *decoder, t string) string {
	next := byte('{')
	if len(t) > 9 && t[0] == next && t[1:10] == `"amount":` {
		t = v.Amount.decode(d, t[10:])
		d.need(!v.Amount.IsZero())
		next = ','
	}
	if len(t) > 9 && t[0] == next && t[1:10] == `"appeal":` {
		t = v.Appeal.decode(d, t[10:])
		d.need(!v.Appeal.IsZero())
		next = ','
	}
	if len(t) > 19 && t[0] == next && t[1:17] == `"arguments_diges` && t[17:20] == `t":` {
		v.ArgumentsDigest, t = d.string(t[20:])
		d.need(v.ArgumentsDigest != "")
		next = ','
	}
	if len(t) > 14 && t[0] == next && t[1:15] == `"attestation":` {
		t = decodeText(&v.Attestation, d, t[15:])
		d.need(v.Attestation != "")
		next = ','
	}
	if len(t) > 13 && t[0] == next && t[1:14] == `"decided_at":` {
		v.DecidedAt, t = d.string(t[14:])
		d.need(v.DecidedAt != "")
		next = ','
	}
	if len(t) > 11 && t[0] == next && t[1:12] == `"decision":` {
		t = decodeText(&v.Decision, d, t[12:])
		d.need(v.Decision != "")
		next = ','
	}
	if len(t) > 13 && t[0] == next && t[1:14] == `"expires_at":` {
		v.ExpiresAt, t = d.string(t[14:])
		d.need(v.ExpiresAt != "")
		next = ','
	}
	if len(t) > 12 && t[0] == next && t[1:13] == `"max_calls":` {
		v.MaxCalls = new(int64)
		t = decodeInteger(v.MaxCalls, d, t[13:])
		d.need(v.MaxCalls != nil)
		next = ','
	}
	if len(t) > 11 && t[0] == next && t[1:12] == `"override":` {
		t = v.Override.decode(d, t[12:])
		d.need(!v.Override.IsZero())
		next = ','
	}
	if len(t) > 13 && t[0] == next && t[1:14] == `"parameters":` {
		t = decodeMap(&v.Parameters, d, t[14:])
		d.need(v.Parameters != nil)
		next = ','
	}
	if len(t) > 28 && t[0] == next && t[1:17] == `"presented_evide` && t[17:29] == `nce_digest":` {
		v.PresentedEvidenceDigest, t = d.string(t[29:])
		d.need(v.PresentedEvidenceDigest != "")
		next = ','
	}
	if len(t) > 16 && t[0] == next && t[1:17] == `"preview_shown":` {
		v.PreviewShown = new(bool)
		t = decodeBoolean(v.PreviewShown, d, t[17:])
		d.need(v.PreviewShown != nil)
		next = ','
	}
	if len(t) > 14 && t[0] == next && t[1:15] == `"reason_code":` {
		v.ReasonCode, t = d.string(t[15:])
		d.need(v.ReasonCode != "")
		next = ','
	}
	if len(t) > 18 && t[0] == next && t[1:17] == `"reassigned_from` && t[17:19] == `":` {
		v.ReassignedFrom, t = d.string(t[19:])
		d.need(v.ReassignedFrom != "")
		next = ','
	}
	if len(t) > 13 && t[0] == next && t[1:14] == `"request_id":` {
		v.RequestID, t = d.string(t[14:])
		d.need(v.RequestID != "")
		next = ','
	}
	if len(t) > 15 && t[0] == next && t[1:16] == `"requested_at":` {
		v.RequestedAt, t = d.string(t[16:])
		d.need(v.RequestedAt != "")
		next = ','
	}
	if len(t) > 16 && t[0] == next && t[1:17] == `"required_role":` {
		v.RequiredRole, t = d.string(t[17:])
		d.need(v.RequiredRole != "")
		next = ','
	}
	if len(t) > 11 && t[0] == next && t[1:12] == `"resource":` {
		t = v.Resource.decode(d, t[12:])
		d.need(!v.Resource.IsZero())
		next = ','
	}
	if len(t) > 11 && t[0] == next && t[1:12] == `"reviewer":` {
		t = v.Reviewer.decode(d, t[12:])
		d.need(!v.Reviewer.IsZero())
		next = ','
	}
	return d.end(t, next)
}

func (v *Artifact) decode(d *decoder, t string) string {
	next := byte('{')
	if len(t) > 9 && t[0] == next && t[1:10] == `"digest":` {
		v.Digest, t = d.string(t[10:])
		d.need(v.Digest != "")
		next = ','
	}
	if len(t) > 6 && t[0] == next && t[1:7] == `"ref":` {
		v.Ref, t = d.string(t[7:])
		d.need(v.Ref != "")
		next = ','
	}
	return d.end(t, next)
}

func (v *Call) decode(d *decoder, t string) string {
	next := byte('{')
	if len(t) > 9 && t[0] == next && t[1:10] == `"amount":` {
		t = v.Amount.decode(d, t[10:])
		d.need(!v.Amount.IsZero())
		next = ','
	}
	if len(t) > 19 && t[0] == next && t[1:17] == `"arguments_diges` && t[17:20] == `t":` {
		v.ArgumentsDigest, t = d.string(t[20:])
		d.need(v.ArgumentsDigest != "")
		next = ','
	}
	if len(t) > 11 && t[0] == next && t[1:12] == `"attempts":` {
		t = decodeInteger(&v.Attempts, d, t[12:])
		next = ','
	} else {
		return d.refuse()
	}
	if len(t) > 10 && t[0] == next && t[1:11] == `"call_id":` {
		v.CallID, t = d.string(t[11:])
		d.need(v.CallID != "")
		next = ','
	}
	if len(t) > 15 && t[0] == next && t[1:16] == `"confirmation":` {
		t = decodeText(&v.Confirmation, d, t[16:])
		d.need(v.Confirmation != "")
		next = ','
	}
	if len(t) > 21 && t[0] == next && t[1:17] == `"downstream_effe` && t[17:22] == `cts":` {
		t = decodeArray(&v.DownstreamEffects, d, t[22:], &d.items.ofEffect, (*Effect).decode)
		d.need(v.DownstreamEffects != nil)
		next = ','
	}
	if len(t) > 11 && t[0] == next && t[1:12] == `"ended_at":` {
		v.EndedAt, t = d.string(t[12:])
		d.need(v.EndedAt != "")
		next = ','
	}
	if len(t) > 13 && t[0] == next && t[1:14] == `"error_code":` {
		v.ErrorCode, t = d.string(t[14:])
		d.need(v.ErrorCode != "")
		next = ','
	}
	if len(t) > 25 && t[0] == next && t[1:17] == `"idempotency_key` && t[17:26] == `_digest":` {
		v.IdempotencyKeyDigest, t = d.string(t[26:])
		d.need(v.IdempotencyKeyDigest != "")
		next = ','
	}
	if len(t) > 13 && t[0] == next && t[1:14] == `"parameters":` {
		t = decodeMap(&v.Parameters, d, t[14:])
		d.need(v.Parameters != nil)
		next = ','
	}
	if len(t) > 18 && t[0] == next && t[1:17] == `"provider_status` && t[17:19] == `":` {
		v.ProviderStatus, t = d.string(t[19:])
		d.need(v.ProviderStatus != "")
		next = ','
	}
	if len(t) > 12 && t[0] == next && t[1:13] == `"read_back":` {
		t = v.ReadBack.decode(d, t[13:])
		d.need(!v.ReadBack.IsZero())
		next = ','
	}
	if len(t) > 20 && t[0] == next && t[1:17] == `"reconciled_stat` && t[17:21] == `us":` {
		t = decodeText(&v.ReconciledStatus, d, t[21:])
		d.need(v.ReconciledStatus != "")
		next = ','
	}
	if len(t) > 11 && t[0] == next && t[1:12] == `"resource":` {
		t = v.Resource.decode(d, t[12:])
		d.need(!v.Resource.IsZero())
		next = ','
	}
	if len(t) > 16 && t[0] == next && t[1:17] == `"result_digest":` {
		v.ResultDigest, t = d.string(t[17:])
		d.need(v.ResultDigest != "")
		next = ','
	}
	if len(t) > 13 && t[0] == next && t[1:14] == `"started_at":` {
		v.StartedAt, t = d.string(t[14:])
		d.need(v.StartedAt != "")
		next = ','
	}
	if len(t) > 9 && t[0] == next && t[1:10] == `"status":` {
		t = decodeText(&v.Status, d, t[10:])
		d.need(v.Status != "")
		next = ','
	}
	if len(t) > 15 && t[0] == next && t[1:16] == `"status_basis":` {
		t = decodeText(&v.StatusBasis, d, t[16:])
		d.need(v.StatusBasis != "")
		next = ','
	}
	if len(t) > 7 && t[0] == next && t[1:8] == `"tool":` {
		v.Tool, t = d.string(t[8:])
		d.need(v.Tool != "")
		next = ','
	}
	if len(t) > 15 && t[0] == next && t[1:16] == `"tool_version":` {
		v.ToolVersion, t = d.string(t[16:])
		d.need(v.ToolVersion != "")
		next = ','
	}
	return d.end(t, next)
}

func (v *CatalogEntry) decode(d *decoder, t string) string {
	next := byte('{')
	if len(t) > 9 && t[0] == next && t[1:10] == `"digest":` {
		v.Digest, t = d.string(t[10:])
		d.need(v.Digest != "")
		next = ','
	}
	if len(t) > 7 && t[0] == next && t[1:8] == `"name":` {
		v.Name, t = d.string(t[8:])
		d.need(v.Name != "")
		next = ','
	}
	return d.end(t, next)
}

func (v *Claim) decode(d *decoder, t string) string {
	next := byte('{')
	if len(t) > 11 && t[0] == next && t[1:12] == `"approval":` {
		t = v.Approval.decode(d, t[12:])
		d.need(!v.Approval.IsZero())
		next = ','
	}
	if len(t) > 9 && t[0] == next && t[1:10] == `"policy":` {
		t = v.Policy.decode(d, t[10:])
		d.need(!v.Policy.IsZero())
		next = ','
	}
	if len(t) > 9 && t[0] == next && t[1:10] == `"sender":` {
		v.Sender, t = d.string(t[10:])
		d.need(v.Sender != "")
		next = ','
	}
	if len(t) > 10 && t[0] == next && t[1:11] == `"span_id":` {
		v.SpanID, t = d.string(t[11:])
		d.need(v.SpanID != "")
		next = ','
	}
	return d.end(t, next)
}

func (v *Component) decode(d *decoder, t string) string {
	next := byte('{')
	if len(t) > 16 && t[0] == next && t[1:17] == `"config_digest":` {
		v.ConfigDigest, t = d.string(t[17:])
		d.need(v.ConfigDigest != "")
		next = ','
	}
	if len(t) > 5 && t[0] == next && t[1:6] == `"id":` {
		v.ID, t = d.string(t[6:])
		d.need(v.ID != "")
		next = ','
	}
	if len(t) > 10 && t[0] == next && t[1:11] == `"version":` {
		v.Version, t = d.string(t[11:])
		d.need(v.Version != "")
		next = ','
	}
	return d.end(t, next)
}

func (v *Components) decode(d *decoder, t string) string {
	next := byte('{')
	if len(t) > 8 && t[0] == next && t[1:9] == `"agent":` {
		t = v.Agent.decode(d, t[9:])
		d.need(!v.Agent.IsZero())
		next = ','
	}
	if len(t) > 8 && t[0] == next && t[1:9] == `"model":` {
		t = v.Model.decode(d, t[9:])
		d.need(!v.Model.IsZero())
		next = ','
	}
	if len(t) > 15 && t[0] == next && t[1:16] == `"orchestrator":` {
		t = v.Orchestrator.decode(d, t[16:])
		d.need(!v.Orchestrator.IsZero())
		next = ','
	}
	if len(t) > 18 && t[0] == next && t[1:17] == `"prompt_template` && t[17:19] == `":` {
		t = v.PromptTemplate.decode(d, t[19:])
		d.need(!v.PromptTemplate.IsZero())
		next = ','
	}
	return d.end(t, next)
}

func (v *Correlation) decode(d *decoder, t string) string {
	next := byte('{')
	if len(t) > 12 && t[0] == next && t[1:13] == `"action_id":` {
		v.ActionID, t = d.string(t[13:])
		d.need(v.ActionID != "")
		next = ','
	}
	if len(t) > 17 && t[0] == next && t[1:17] == `"correlation_id"` && t[17:18] == `:` {
		v.CorrelationID, t = d.string(t[18:])
		d.need(v.CorrelationID != "")
		next = ','
	}
	if len(t) > 15 && t[0] == next && t[1:16] == `"execution_id":` {
		v.ExecutionID, t = d.string(t[16:])
		d.need(v.ExecutionID != "")
		next = ','
	}
	if len(t) > 18 && t[0] == next && t[1:17] == `"parent_event_id` && t[17:19] == `":` {
		v.ParentEventID, t = d.string(t[19:])
		d.need(v.ParentEventID != "")
		next = ','
	}
	if len(t) > 10 && t[0] == next && t[1:11] == `"span_id":` {
		v.SpanID, t = d.string(t[11:])
		d.need(v.SpanID != "")
		next = ','
	}
	if len(t) > 13 && t[0] == next && t[1:14] == `"supersedes":` {
		t = decodeArray(&v.Supersedes, d, t[14:], &d.items.ofString, decodeText)
		d.need(v.Supersedes != nil)
		next = ','
	}
	if len(t) > 11 && t[0] == next && t[1:12] == `"trace_id":` {
		v.TraceID, t = d.string(t[12:])
		d.need(v.TraceID != "")
		next = ','
	}
	return d.end(t, next)
}

func (v *Effect) decode(d *decoder, t string) string {
	next := byte('{')
	if len(t) > 15 && t[0] == next && t[1:16] == `"after_digest":` {
		v.AfterDigest, t = d.string(t[16:])
		d.need(v.AfterDigest != "")
		next = ','
	}
	if len(t) > 16 && t[0] == next && t[1:17] == `"before_digest":` {
		v.BeforeDigest, t = d.string(t[17:])
		d.need(v.BeforeDigest != "")
		next = ','
	}
	if len(t) > 14 && t[0] == next && t[1:15] == `"receipt_ref":` {
		v.ReceiptRef, t = d.string(t[15:])
		d.need(v.ReceiptRef != "")
		next = ','
	}
	if len(t) > 9 && t[0] == next && t[1:10] == `"system":` {
		v.System, t = d.string(t[10:])
		d.need(v.System != "")
		next = ','
	}
	return d.end(t, next)
}

func (v *Event) decode(d *decoder, t string) string {
	next := byte('{')
	if len(t) > 9 && t[0] == next && t[1:10] == `"actors":` {
		t = v.Actors.decode(d, t[10:])
		d.need(!v.Actors.IsZero())
		next = ','
	}
	if len(t) > 11 && t[0] == next && t[1:12] == `"approval":` {
		t = v.Approval.decode(d, t[12:])
		d.need(!v.Approval.IsZero())
		next = ','
	}
	if len(t) > 10 && t[0] == next && t[1:11] == `"catalog":` {
		t = decodeArray(&v.Catalog, d, t[11:], &d.items.ofCatalogEntry, (*CatalogEntry).decode)
		d.need(v.Catalog != nil)
		next = ','
	}
	if len(t) > 13 && t[0] == next && t[1:14] == `"components":` {
		if d.depth < DepthWhole {
			t = d.pass(t, `},"correlation":`)
		} else {
			t = v.Components.decode(d, t[14:])
			d.need(!v.Components.IsZero())
		}
		next = ','
	}
	if len(t) > 14 && t[0] == next && t[1:15] == `"correlation":` {
		t = v.Correlation.decode(d, t[15:])
		next = ','
	} else {
		return d.refuse()
	}
	if len(t) > 12 && t[0] == next && t[1:13] == `"defaulted":` {
		t = decodeArray(&v.Defaulted, d, t[13:], &d.items.ofString, decodeText)
		d.need(v.Defaulted != nil)
		next = ','
	}
	if len(t) > 11 && t[0] == next && t[1:12] == `"event_id":` {
		v.EventID, t = d.string(t[12:])
		d.need(v.EventID != "")
		next = ','
	}
	if len(t) > 13 && t[0] == next && t[1:14] == `"event_type":` {
		t = decodeText(&v.EventType, d, t[14:])
		d.need(v.EventType != "")
		next = ','
	}
	if len(t) > 11 && t[0] == next && t[1:12] == `"evidence":` {
		t = v.Evidence.decode(d, t[12:])
		d.need(!v.Evidence.IsZero())
		next = ','
	}
	if len(t) > 12 && t[0] == next && t[1:13] == `"execution":` {
		t = v.Execution.decode(d, t[13:])
		d.need(!v.Execution.IsZero())
		next = ','
	}
	if len(t) > 11 && t[0] == next && t[1:12] == `"findings":` {
		t = decodeArray(&v.Findings, d, t[12:], &d.items.ofFinding, (*Finding).decode)
		next = ','
	} else {
		return d.refuse()
	}
	if len(t) > 9 && t[0] == next && t[1:10] == `"ledger":` {
		t = v.Ledger.decode(d, t[10:])
		d.need(!v.Ledger.IsZero())
		next = ','
	}
	if len(t) > 10 && t[0] == next && t[1:11] == `"lineage":` {
		if d.depth < DepthIDs {
			t = d.pass(t, `},"missing":`)
		} else {
			t = v.Lineage.decode(d, t[11:])
			d.need(!v.Lineage.IsZero())
		}
		next = ','
	}
	if len(t) > 10 && t[0] == next && t[1:11] == `"missing":` {
		t = decodeArray(&v.Missing, d, t[11:], &d.items.ofString, decodeText)
		next = ','
	} else {
		return d.refuse()
	}
	if len(t) > 14 && t[0] == next && t[1:15] == `"occurred_at":` {
		v.OccurredAt, t = d.string(t[15:])
		d.need(v.OccurredAt != "")
		next = ','
	}
	if len(t) > 18 && t[0] == next && t[1:17] == `"other_approvals` && t[17:19] == `":` {
		t = decodeArray(&v.OtherApprovals, d, t[19:], &d.items.ofApproval, (*Approval).decode)
		d.need(v.OtherApprovals != nil)
		next = ','
	}
	if len(t) > 9 && t[0] == next && t[1:10] == `"policy":` {
		t = v.Policy.decode(d, t[10:])
		d.need(!v.Policy.IsZero())
		next = ','
	}
	if len(t) > 10 && t[0] == next && t[1:11] == `"privacy":` {
		if d.depth < DepthWhole {
			t = d.pass(t, `},"recorded_at":`)
		} else {
			t = v.Privacy.decode(d, t[11:])
			d.need(!v.Privacy.IsZero())
		}
		next = ','
	}
	if len(t) > 14 && t[0] == next && t[1:15] == `"recorded_at":` {
		v.RecordedAt, t = d.string(t[15:])
		d.need(v.RecordedAt != "")
		next = ','
	}
	if len(t) > 16 && t[0] == next && t[1:17] == `"refused_calls":` {
		t = decodeArray(&v.RefusedCalls, d, t[17:], &d.items.ofCall, (*Call).decode)
		d.need(v.RefusedCalls != nil)
		next = ','
	}
	if len(t) > 19 && t[0] == next && t[1:17] == `"requested_actio` && t[17:20] == `n":` {
		t = v.RequestedAction.decode(d, t[20:])
		d.need(!v.RequestedAction.IsZero())
		next = ','
	}
	if len(t) > 8 && t[0] == next && t[1:9] == `"scope":` {
		t = v.Scope.decode(d, t[9:])
		d.need(!v.Scope.IsZero())
		next = ','
	}
	if len(t) > 11 && t[0] == next && t[1:12] == `"sequence":` {
		t = decodeInteger(&v.Sequence, d, t[12:])
		next = ','
	} else {
		return d.refuse()
	}
	if len(t) > 13 && t[0] == next && t[1:14] == `"tool_calls":` {
		t = decodeArray(&v.ToolCalls, d, t[14:], &d.items.ofCall, (*Call).decode)
		next = ','
	} else {
		return d.refuse()
	}
	if len(t) > 19 && t[0] == next && t[1:17] == `"untrusted_claim` && t[17:20] == `s":` {
		t = decodeArray(&v.UntrustedClaims, d, t[20:], &d.items.ofClaim, (*Claim).decode)
		d.need(v.UntrustedClaims != nil)
		next = ','
	}
	return d.end(t, next)
}

func (v *Evidence) decode(d *decoder, t string) string {
	next := byte('{')
	if len(t) > 12 && t[0] == next && t[1:13] == `"artifacts":` {
		t = decodeArray(&v.Artifacts, d, t[13:], &d.items.ofArtifact, (*Artifact).decode)
		next = ','
	} else {
		return d.refuse()
	}
	if len(t) > 15 && t[0] == next && t[1:16] == `"manifest_ref":` {
		v.ManifestRef, t = d.string(t[16:])
		d.need(v.ManifestRef != "")
		next = ','
	}
	return d.end(t, next)
}

func (v *Execution) decode(d *decoder, t string) string {
	next := byte('{')
	if len(t) > 19 && t[0] == next && t[1:17] == `"business_outcom` && t[17:20] == `e":` {
		t = decodeText(&v.BusinessOutcome, d, t[20:])
		d.need(v.BusinessOutcome != "")
		next = ','
	}
	if len(t) > 13 && t[0] == next && t[1:14] == `"call_count":` {
		v.CallCount = new(int64)
		t = decodeInteger(v.CallCount, d, t[14:])
		d.need(v.CallCount != nil)
		next = ','
	}
	if len(t) > 15 && t[0] == next && t[1:16] == `"incident_ref":` {
		v.IncidentRef, t = d.string(t[16:])
		d.need(v.IncidentRef != "")
		next = ','
	}
	if len(t) > 11 && t[0] == next && t[1:12] == `"rollback":` {
		t = v.Rollback.decode(d, t[12:])
		d.need(!v.Rollback.IsZero())
		next = ','
	}
	if len(t) > 9 && t[0] == next && t[1:10] == `"status":` {
		t = decodeText(&v.Status, d, t[10:])
		d.need(v.Status != "")
		next = ','
	}
	return d.end(t, next)
}

func (v *Export) decode(d *decoder, t string) string {
	next := byte('{')
	if len(t) > 9 && t[0] == next && t[1:10] == `"digest":` {
		v.Digest, t = d.string(t[10:])
		d.need(v.Digest != "")
		next = ','
	}
	if len(t) > 9 && t[0] == next && t[1:10] == `"format":` {
		t = decodeText(&v.Format, d, t[10:])
		d.need(v.Format != "")
		next = ','
	}
	if len(t) > 8 && t[0] == next && t[1:9] == `"query":` {
		t = decodeArray(&v.Query, d, t[9:], &d.items.ofString, decodeText)
		d.need(v.Query != nil)
		next = ','
	}
	if len(t) > 10 && t[0] == next && t[1:11] == `"records":` {
		t = decodeInteger(&v.Records, d, t[11:])
		next = ','
	} else {
		return d.refuse()
	}
	return d.end(t, next)
}

func (v *Finding) decode(d *decoder, t string) string {
	next := byte('{')
	if len(t) > 7 && t[0] == next && t[1:8] == `"code":` {
		t = decodeText(&v.Code, d, t[8:])
		d.need(v.Code != "")
		next = ','
	}
	if len(t) > 8 && t[0] == next && t[1:9] == `"count":` {
		t = decodeInteger(&v.Count, d, t[9:])
		d.need(v.Count != 0)
		next = ','
	}
	if len(t) > 7 && t[0] == next && t[1:8] == `"path":` {
		v.Path, t = d.string(t[8:])
		d.need(v.Path != "")
		next = ','
	}
	return d.end(t, next)
}

func (v *Fingerprinting) decode(d *decoder, t string) string {
	next := byte('{')
	if len(t) > 9 && t[0] == next && t[1:10] == `"key_id":` {
		v.KeyID, t = d.string(t[10:])
		d.need(v.KeyID != "")
		next = ','
	}
	if len(t) > 9 && t[0] == next && t[1:10] == `"method":` {
		v.Method, t = d.string(t[10:])
		d.need(v.Method != "")
		next = ','
	}
	return d.end(t, next)
}

func (v *HoldFilter) decode(d *decoder, t string) string {
	next := byte('{')
	if len(t) > 8 && t[0] == next && t[1:9] == `"actor":` {
		t = decodeArray(&v.Actor, d, t[9:], &d.items.ofString, decodeText)
		d.need(v.Actor != nil)
		next = ','
	}
	if len(t) > 10 && t[0] == next && t[1:11] == `"finding":` {
		t = decodeArray(&v.Finding, d, t[11:], &d.items.ofFindingCode, decodeText)
		d.need(v.Finding != nil)
		next = ','
	}
	if len(t) > 5 && t[0] == next && t[1:6] == `"id":` {
		t = decodeArray(&v.ID, d, t[6:], &d.items.ofString, decodeText)
		d.need(v.ID != nil)
		next = ','
	}
	if len(t) > 15 && t[0] == next && t[1:16] == `"organization":` {
		t = decodeArray(&v.Organization, d, t[16:], &d.items.ofString, decodeText)
		d.need(v.Organization != nil)
		next = ','
	}
	if len(t) > 11 && t[0] == next && t[1:12] == `"resource":` {
		t = decodeArray(&v.Resource, d, t[12:], &d.items.ofString, decodeText)
		d.need(v.Resource != nil)
		next = ','
	}
	if len(t) > 8 && t[0] == next && t[1:9] == `"since":` {
		v.Since, t = d.string(t[9:])
		d.need(v.Since != "")
		next = ','
	}
	if len(t) > 7 && t[0] == next && t[1:8] == `"type":` {
		t = decodeArray(&v.Type, d, t[8:], &d.items.ofEventType, decodeText)
		d.need(v.Type != nil)
		next = ','
	}
	if len(t) > 8 && t[0] == next && t[1:9] == `"until":` {
		v.Until, t = d.string(t[9:])
		d.need(v.Until != "")
		next = ','
	}
	return d.end(t, next)
}

func (v *Integrity) decode(d *decoder, t string) string {
	next := byte('{')
	if len(t) > 19 && t[0] == next && t[1:17] == `"canonicalizatio` && t[17:20] == `n":` {
		v.Canonicalization, t = d.string(t[20:])
		d.need(v.Canonicalization != "")
		next = ','
	}
	if len(t) > 11 && t[0] == next && t[1:12] == `"chain_id":` {
		v.ChainID, t = d.string(t[12:])
		d.need(v.ChainID != "")
		next = ','
	}
	if len(t) > 17 && t[0] == next && t[1:17] == `"hash_algorithm"` && t[17:18] == `:` {
		v.HashAlgorithm, t = d.string(t[18:])
		d.need(v.HashAlgorithm != "")
		next = ','
	}
	if len(t) > 22 && t[0] == next && t[1:17] == `"previous_event_` && t[17:23] == `hash":` {
		v.PreviousEventHash, t = d.string(t[23:])
		d.need(v.PreviousEventHash != "")
		next = ','
	}
	if len(t) > 14 && t[0] == next && t[1:15] == `"record_hash":` {
		d.unsigned[0].before = len(t)
		v.RecordHash, t = d.string(t[15:])
		d.need(v.RecordHash != "")
		d.unsigned[0].after = len(t)
		next = ','
	}
	if len(t) > 12 && t[0] == next && t[1:13] == `"signature":` {
		t = v.Signature.decode(d, t[13:])
		next = ','
	} else {
		return d.refuse()
	}
	if len(t) > 15 && t[0] == next && t[1:16] == `"verification":` {
		t = v.Verification.decode(d, t[16:])
		next = ','
	} else {
		return d.refuse()
	}
	return d.end(t, next)
}

func (v *Lineage) decode(d *decoder, t string) string {
	next := byte('{')
	if len(t) > 12 && t[0] == next && t[1:13] == `"event_ids":` {
		t = decodeArray(&v.EventIDs, d, t[13:], &d.items.ofString, decodeText)
		next = ','
	} else {
		return d.refuse()
	}
	if len(t) > 8 && t[0] == next && t[1:9] == `"steps":` {
		t = decodeArray(&v.Steps, d, t[9:], &d.items.ofStep, (*Step).decode)
		next = ','
	} else {
		return d.refuse()
	}
	return d.end(t, next)
}

func (v *Override) decode(d *decoder, t string) string {
	next := byte('{')
	if len(t) > 22 && t[0] == next && t[1:17] == `"authority_refer` && t[17:23] == `ence":` {
		v.AuthorityReference, t = d.string(t[23:])
		d.need(v.AuthorityReference != "")
		next = ','
	}
	return d.end(t, next)
}

func (v *Person) decode(d *decoder, t string) string {
	next := byte('{')
	if len(t) > 5 && t[0] == next && t[1:6] == `"id":` {
		v.ID, t = d.string(t[6:])
		d.need(v.ID != "")
		next = ','
	}
	if len(t) > 9 && t[0] == next && t[1:10] == `"issuer":` {
		v.Issuer, t = d.string(t[10:])
		d.need(v.Issuer != "")
		next = ','
	}
	if len(t) > 7 && t[0] == next && t[1:8] == `"name":` {
		v.Name, t = d.string(t[8:])
		d.need(v.Name != "")
		next = ','
	}
	return d.end(t, next)
}

func (v *Policy) decode(d *decoder, t string) string {
	next := byte('{')
	if len(t) > 9 && t[0] == next && t[1:10] == `"amount":` {
		t = v.Amount.decode(d, t[10:])
		d.need(!v.Amount.IsZero())
		next = ','
	}
	if len(t) > 19 && t[0] == next && t[1:17] == `"arguments_diges` && t[17:20] == `t":` {
		v.ArgumentsDigest, t = d.string(t[20:])
		d.need(v.ArgumentsDigest != "")
		next = ','
	}
	if len(t) > 14 && t[0] == next && t[1:15] == `"attestation":` {
		t = decodeText(&v.Attestation, d, t[15:])
		d.need(v.Attestation != "")
		next = ','
	}
	if len(t) > 11 && t[0] == next && t[1:12] == `"decision":` {
		t = decodeText(&v.Decision, d, t[12:])
		d.need(v.Decision != "")
		next = ','
	}
	if len(t) > 14 && t[0] == next && t[1:15] == `"decision_id":` {
		v.DecisionID, t = d.string(t[15:])
		d.need(v.DecisionID != "")
		next = ','
	}
	if len(t) > 15 && t[0] == next && t[1:16] == `"evaluated_at":` {
		v.EvaluatedAt, t = d.string(t[16:])
		d.need(v.EvaluatedAt != "")
		next = ','
	}
	if len(t) > 16 && t[0] == next && t[1:17] == `"inputs_digest":` {
		v.InputsDigest, t = d.string(t[17:])
		d.need(v.InputsDigest != "")
		next = ','
	}
	if len(t) > 19 && t[0] == next && t[1:17] == `"matched_rule_id` && t[17:20] == `s":` {
		t = decodeArray(&v.MatchedRuleIDs, d, t[20:], &d.items.ofString, decodeText)
		d.need(v.MatchedRuleIDs != nil)
		next = ','
	}
	if len(t) > 13 && t[0] == next && t[1:14] == `"parameters":` {
		t = decodeMap(&v.Parameters, d, t[14:])
		d.need(v.Parameters != nil)
		next = ','
	}
	if len(t) > 16 && t[0] == next && t[1:17] == `"policy_digest":` {
		v.PolicyDigest, t = d.string(t[17:])
		d.need(v.PolicyDigest != "")
		next = ','
	}
	if len(t) > 12 && t[0] == next && t[1:13] == `"policy_id":` {
		v.PolicyID, t = d.string(t[13:])
		d.need(v.PolicyID != "")
		next = ','
	}
	if len(t) > 17 && t[0] == next && t[1:17] == `"policy_version"` && t[17:18] == `:` {
		v.PolicyVersion, t = d.string(t[18:])
		d.need(v.PolicyVersion != "")
		next = ','
	}
	if len(t) > 15 && t[0] == next && t[1:16] == `"reason_codes":` {
		t = decodeArray(&v.ReasonCodes, d, t[16:], &d.items.ofString, decodeText)
		d.need(v.ReasonCodes != nil)
		next = ','
	}
	if len(t) > 11 && t[0] == next && t[1:12] == `"resource":` {
		t = v.Resource.decode(d, t[12:])
		d.need(!v.Resource.IsZero())
		next = ','
	}
	return d.end(t, next)
}

func (v *Privacy) decode(d *decoder, t string) string {
	next := byte('{')
	if len(t) > 20 && t[0] == next && t[1:17] == `"access_policy_r` && t[17:21] == `ef":` {
		v.AccessPolicyRef, t = d.string(t[21:])
		d.need(v.AccessPolicyRef != "")
		next = ','
	}
	if len(t) > 17 && t[0] == next && t[1:17] == `"classification"` && t[17:18] == `:` {
		v.Classification, t = d.string(t[18:])
		d.need(v.Classification != "")
		next = ','
	}
	if len(t) > 14 && t[0] == next && t[1:15] == `"fingerprint":` {
		t = v.Fingerprint.decode(d, t[15:])
		d.need(!v.Fingerprint.IsZero())
		next = ','
	}
	if len(t) > 19 && t[0] == next && t[1:17] == `"redaction_statu` && t[17:20] == `s":` {
		t = decodeText(&v.RedactionStatus, d, t[20:])
		d.need(v.RedactionStatus != "")
		next = ','
	}
	if len(t) > 13 && t[0] == next && t[1:14] == `"redactions":` {
		t = decodeArray(&v.Redactions, d, t[14:], &d.items.ofRedaction, (*Redaction).decode)
		next = ','
	} else {
		return d.refuse()
	}
	return d.end(t, next)
}

func (v *Range) decode(d *decoder, t string) string {
	next := byte('{')
	if len(t) > 11 && t[0] == next && t[1:12] == `"chain_id":` {
		v.ChainID, t = d.string(t[12:])
		d.need(v.ChainID != "")
		next = ','
	}
	if len(t) > 8 && t[0] == next && t[1:9] == `"count":` {
		t = decodeInteger(&v.Count, d, t[9:])
		next = ','
	} else {
		return d.refuse()
	}
	if len(t) > 9 && t[0] == next && t[1:10] == `"digest":` {
		v.Digest, t = d.string(t[10:])
		d.need(v.Digest != "")
		next = ','
	}
	if len(t) > 11 && t[0] == next && t[1:12] == `"sequence":` {
		t = decodeInteger(&v.Sequence, d, t[12:])
		next = ','
	} else {
		return d.refuse()
	}
	return d.end(t, next)
}

func (v *ReadBack) decode(d *decoder, t string) string {
	next := byte('{')
	if len(t) > 18 && t[0] == next && t[1:17] == `"expected_digest` && t[17:19] == `":` {
		v.ExpectedDigest, t = d.string(t[19:])
		d.need(v.ExpectedDigest != "")
		next = ','
	}
	if len(t) > 13 && t[0] == next && t[1:14] == `"limitation":` {
		v.Limitation, t = d.string(t[14:])
		d.need(v.Limitation != "")
		next = ','
	}
	if len(t) > 14 && t[0] == next && t[1:15] == `"observed_at":` {
		v.ObservedAt, t = d.string(t[15:])
		d.need(v.ObservedAt != "")
		next = ','
	}
	if len(t) > 18 && t[0] == next && t[1:17] == `"observed_digest` && t[17:19] == `":` {
		v.ObservedDigest, t = d.string(t[19:])
		d.need(v.ObservedDigest != "")
		next = ','
	}
	if len(t) > 8 && t[0] == next && t[1:9] == `"state":` {
		t = decodeMap(&v.State, d, t[9:])
		d.need(v.State != nil)
		next = ','
	}
	return d.end(t, next)
}

func (v *Redaction) decode(d *decoder, t string) string {
	next := byte('{')
	if len(t) > 9 && t[0] == next && t[1:10] == `"method":` {
		t = decodeText(&v.Method, d, t[10:])
		d.need(v.Method != "")
		next = ','
	}
	if len(t) > 7 && t[0] == next && t[1:8] == `"path":` {
		v.Path, t = d.string(t[8:])
		d.need(v.Path != "")
		next = ','
	}
	return d.end(t, next)
}

func (v *RequestedAction) decode(d *decoder, t string) string {
	next := byte('{')
	if len(t) > 9 && t[0] == next && t[1:10] == `"action":` {
		v.Action, t = d.string(t[10:])
		d.need(v.Action != "")
		next = ','
	}
	if len(t) > 9 && t[0] == next && t[1:10] == `"amount":` {
		t = v.Amount.decode(d, t[10:])
		d.need(!v.Amount.IsZero())
		next = ','
	}
	if len(t) > 20 && t[0] == next && t[1:17] == `"data_boundary_r` && t[17:21] == `ef":` {
		v.DataBoundaryRef, t = d.string(t[21:])
		d.need(v.DataBoundaryRef != "")
		next = ','
	}
	if len(t) > 18 && t[0] == next && t[1:17] == `"decision_reason` && t[17:19] == `":` {
		v.DecisionReason, t = d.string(t[19:])
		d.need(v.DecisionReason != "")
		next = ','
	}
	if len(t) > 14 && t[0] == next && t[1:15] == `"environment":` {
		v.Environment, t = d.string(t[15:])
		d.need(v.Environment != "")
		next = ','
	}
	if len(t) > 18 && t[0] == next && t[1:17] == `"operation_class` && t[17:19] == `":` {
		t = decodeText(&v.OperationClass, d, t[19:])
		d.need(v.OperationClass != "")
		next = ','
	}
	if len(t) > 13 && t[0] == next && t[1:14] == `"parameters":` {
		t = decodeMap(&v.Parameters, d, t[14:])
		d.need(v.Parameters != nil)
		next = ','
	}
	if len(t) > 10 && t[0] == next && t[1:11] == `"purpose":` {
		v.Purpose, t = d.string(t[11:])
		d.need(v.Purpose != "")
		next = ','
	}
	if len(t) > 11 && t[0] == next && t[1:12] == `"resource":` {
		t = v.Resource.decode(d, t[12:])
		d.need(!v.Resource.IsZero())
		next = ','
	}
	if len(t) > 16 && t[0] == next && t[1:17] == `"risk_category":` {
		v.RiskCategory, t = d.string(t[17:])
		d.need(v.RiskCategory != "")
		next = ','
	}
	if len(t) > 9 && t[0] == next && t[1:10] == `"scopes":` {
		t = decodeArray(&v.Scopes, d, t[10:], &d.items.ofString, decodeText)
		d.need(v.Scopes != nil)
		next = ','
	}
	return d.end(t, next)
}

func (v *Resource) decode(d *decoder, t string) string {
	next := byte('{')
	if len(t) > 5 && t[0] == next && t[1:6] == `"id":` {
		v.ID, t = d.string(t[6:])
		d.need(v.ID != "")
		next = ','
	}
	if len(t) > 7 && t[0] == next && t[1:8] == `"type":` {
		v.Type, t = d.string(t[8:])
		d.need(v.Type != "")
		next = ','
	}
	return d.end(t, next)
}

func (v *RetentionClass) decode(d *decoder, t string) string {
	next := byte('{')
	if len(t) > 11 && t[0] == next && t[1:12] == `"duration":` {
		v.Duration, t = d.string(t[12:])
		d.need(v.Duration != "")
		next = ','
	}
	if len(t) > 12 && t[0] == next && t[1:13] == `"mandatory":` {
		v.Mandatory = new(bool)
		t = decodeBoolean(v.Mandatory, d, t[13:])
		d.need(v.Mandatory != nil)
		next = ','
	}
	if len(t) > 7 && t[0] == next && t[1:8] == `"name":` {
		v.Name, t = d.string(t[8:])
		d.need(v.Name != "")
		next = ','
	}
	if len(t) > 10 && t[0] == next && t[1:11] == `"purpose":` {
		v.Purpose, t = d.string(t[11:])
		d.need(v.Purpose != "")
		next = ','
	}
	return d.end(t, next)
}

func (v *Review) decode(d *decoder, t string) string {
	next := byte('{')
	if len(t) > 11 && t[0] == next && t[1:12] == `"event_id":` {
		v.EventID, t = d.string(t[12:])
		d.need(v.EventID != "")
		next = ','
	}
	if len(t) > 10 && t[0] == next && t[1:11] == `"verdict":` {
		t = decodeText(&v.Verdict, d, t[11:])
		d.need(v.Verdict != "")
		next = ','
	}
	return d.end(t, next)
}

func (v *Reviewer) decode(d *decoder, t string) string {
	next := byte('{')
	if len(t) > 5 && t[0] == next && t[1:6] == `"id":` {
		v.ID, t = d.string(t[6:])
		d.need(v.ID != "")
		next = ','
	}
	if len(t) > 8 && t[0] == next && t[1:9] == `"roles":` {
		t = decodeArray(&v.Roles, d, t[9:], &d.items.ofString, decodeText)
		d.need(v.Roles != nil)
		next = ','
	}
	if len(t) > 7 && t[0] == next && t[1:8] == `"type":` {
		t = decodeText(&v.Type, d, t[8:])
		d.need(v.Type != "")
		next = ','
	}
	return d.end(t, next)
}

func (v *Rollback) decode(d *decoder, t string) string {
	next := byte('{')
	if len(t) > 6 && t[0] == next && t[1:7] == `"ref":` {
		v.Ref, t = d.string(t[7:])
		d.need(v.Ref != "")
		next = ','
	}
	if len(t) > 9 && t[0] == next && t[1:10] == `"status":` {
		v.Status, t = d.string(t[10:])
		d.need(v.Status != "")
		next = ','
	}
	return d.end(t, next)
}

func (v *Scope) decode(d *decoder, t string) string {
	next := byte('{')
	if len(t) > 14 && t[0] == next && t[1:15] == `"environment":` {
		v.Environment, t = d.string(t[15:])
		d.need(v.Environment != "")
		next = ','
	}
	if len(t) > 13 && t[0] == next && t[1:14] == `"legal_hold":` {
		v.LegalHold = new(bool)
		t = decodeBoolean(v.LegalHold, d, t[14:])
		d.need(v.LegalHold != nil)
		next = ','
	}
	if len(t) > 19 && t[0] == next && t[1:17] == `"organization_re` && t[17:20] == `f":` {
		v.OrganizationRef, t = d.string(t[20:])
		d.need(v.OrganizationRef != "")
		next = ','
	}
	if len(t) > 9 && t[0] == next && t[1:10] == `"region":` {
		v.Region, t = d.string(t[10:])
		d.need(v.Region != "")
		next = ','
	}
	if len(t) > 18 && t[0] == next && t[1:17] == `"retention_class` && t[17:19] == `":` {
		v.RetentionClass, t = d.string(t[19:])
		d.need(v.RetentionClass != "")
		next = ','
	}
	return d.end(t, next)
}

func (v *Signature) decode(d *decoder, t string) string {
	next := byte('{')
	if len(t) > 12 && t[0] == next && t[1:13] == `"algorithm":` {
		v.Algorithm, t = d.string(t[13:])
		d.need(v.Algorithm != "")
		next = ','
	}
	if len(t) > 9 && t[0] == next && t[1:10] == `"key_id":` {
		v.KeyID, t = d.string(t[10:])
		d.need(v.KeyID != "")
		next = ','
	}
	if len(t) > 13 && t[0] == next && t[1:14] == `"public_key":` {
		v.PublicKey, t = d.string(t[14:])
		d.need(v.PublicKey != "")
		next = ','
	}
	if len(t) > 8 && t[0] == next && t[1:9] == `"value":` {
		d.unsigned[1].before = len(t)
		v.Value, t = d.string(t[9:])
		d.need(v.Value != "")
		d.unsigned[1].after = len(t)
		next = ','
	}
	return d.end(t, next)
}

func (v *Step) decode(d *decoder, t string) string {
	next := byte('{')
	if len(t) > 10 && t[0] == next && t[1:11] == `"call_id":` {
		v.CallID, t = d.string(t[11:])
		d.need(v.CallID != "")
		next = ','
	}
	if len(t) > 11 && t[0] == next && t[1:12] == `"ended_at":` {
		v.EndedAt, t = d.string(t[12:])
		d.need(v.EndedAt != "")
		next = ','
	}
	if len(t) > 17 && t[0] == next && t[1:17] == `"parent_span_id"` && t[17:18] == `:` {
		v.ParentSpanID, t = d.string(t[18:])
		d.need(v.ParentSpanID != "")
		next = ','
	}
	if len(t) > 8 && t[0] == next && t[1:9] == `"roles":` {
		t = decodeArray(&v.Roles, d, t[9:], &d.items.ofRole, decodeText)
		next = ','
	} else {
		return d.refuse()
	}
	if len(t) > 9 && t[0] == next && t[1:10] == `"sender":` {
		v.Sender, t = d.string(t[10:])
		d.need(v.Sender != "")
		next = ','
	}
	if len(t) > 10 && t[0] == next && t[1:11] == `"service":` {
		v.Service, t = d.string(t[11:])
		d.need(v.Service != "")
		next = ','
	}
	if len(t) > 10 && t[0] == next && t[1:11] == `"span_id":` {
		v.SpanID, t = d.string(t[11:])
		d.need(v.SpanID != "")
		next = ','
	}
	if len(t) > 13 && t[0] == next && t[1:14] == `"started_at":` {
		v.StartedAt, t = d.string(t[14:])
		d.need(v.StartedAt != "")
		next = ','
	}
	if len(t) > 9 && t[0] == next && t[1:10] == `"status":` {
		t = decodeText(&v.Status, d, t[10:])
		d.need(v.Status != "")
		next = ','
	}
	if len(t) > 11 && t[0] == next && t[1:12] == `"trace_id":` {
		v.TraceID, t = d.string(t[12:])
		d.need(v.TraceID != "")
		next = ','
	}
	return d.end(t, next)
}

func (v *Verification) decode(d *decoder, t string) string {
	next := byte('{')
	if len(t) > 16 && t[0] == next && t[1:17] == `"failure_codes":` {
		t = decodeArray(&v.FailureCodes, d, t[17:], &d.items.ofString, decodeText)
		next = ','
	} else {
		return d.refuse()
	}
	if len(t) > 9 && t[0] == next && t[1:10] == `"status":` {
		t = decodeText(&v.Status, d, t[10:])
		d.need(v.Status != "")
		next = ','
	}
	if len(t) > 19 && t[0] == next && t[1:17] == `"verifier_versio` && t[17:20] == `n":` {
		v.VerifierVersion, t = d.string(t[20:])
		d.need(v.VerifierVersion != "")
		next = ','
	}
	return d.end(t, next)
}

// items holds those of all arrays in a text, by their type.
type items struct {
	ofApproval       []Approval
	ofArtifact       []Artifact
	ofCall           []Call
	ofCatalogEntry   []CatalogEntry
	ofClaim          []Claim
	ofEffect         []Effect
	ofEventType      []EventType
	ofFinding        []Finding
	ofFindingCode    []FindingCode
	ofRange          []Range
	ofRedaction      []Redaction
	ofRetentionClass []RetentionClass
	ofRole           []Role
	ofStep           []Step
	ofString         []string
}

func (v *items) reset() {
	v.ofApproval = v.ofApproval[:0]
	v.ofArtifact = v.ofArtifact[:0]
	v.ofCall = v.ofCall[:0]
	v.ofCatalogEntry = v.ofCatalogEntry[:0]
	v.ofClaim = v.ofClaim[:0]
	v.ofEffect = v.ofEffect[:0]
	v.ofEventType = v.ofEventType[:0]
	v.ofFinding = v.ofFinding[:0]
	v.ofFindingCode = v.ofFindingCode[:0]
	v.ofRange = v.ofRange[:0]
	v.ofRedaction = v.ofRedaction[:0]
	v.ofRetentionClass = v.ofRetentionClass[:0]
	v.ofRole = v.ofRole[:0]
	v.ofStep = v.ofStep[:0]
	v.ofString = v.ofString[:0]
}
