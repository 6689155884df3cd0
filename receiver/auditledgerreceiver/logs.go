package auditledgerreceiver

import (
	"cmp"
	"encoding/hex"
	"slices"
	"strings"
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"

	"github.com/spanseal/spanseal/internal/query"
	"github.com/spanseal/spanseal/receiver/auditledgerreceiver/internal/metadata"
	"github.com/spanseal/spanseal/record"
	"github.com/spanseal/spanseal/verify"
)

// failureEvent is the event name of an error. No record has it as its type.
const failureEvent = "spanseal.failure"

func toLogs(batch []verify.Verdict, format Format, now time.Time) plog.Logs {
	logs := plog.NewLogs()
	resource := logs.ResourceLogs().AppendEmpty()
	resource.Resource().Attributes().PutStr("service.name", "spanseal")
	scope := resource.ScopeLogs().AppendEmpty()
	scope.Scope().SetName(metadata.ScopeName)
	scope.LogRecords().EnsureCapacity(len(batch))
	for i := range batch {
		fill(scope.LogRecords().AppendEmpty(), &batch[i], format, now)
	}
	return logs
}

func fill(log plog.LogRecord, v *verify.Verdict, format Format, now time.Time) {
	at := now
	if v.Record != nil {
		// Not when the action began: a client sets that, and an alert on the last
		// minutes would miss a violation that ends a long wait.
		at, _ = record.ParseTime(v.Record.AuditEvent.RecordedAt)
	}
	log.SetTimestamp(pcommon.NewTimestampFromTime(at))
	log.SetObservedTimestamp(pcommon.NewTimestampFromTime(now))
	log.SetSeverityNumber(severity(v))
	log.SetSeverityText(strings.ToUpper(log.SeverityNumber().String()))

	attributes := log.Attributes()
	attributes.EnsureCapacity(20)
	putText(attributes, "spanseal.chain_id", strings.ToValidUTF8(v.Chain, "\ufffd"))
	attributes.PutInt("spanseal.sequence", v.Sequence)
	if v.Failure != nil {
		log.SetEventName(failureEvent)
		putText(attributes, "spanseal.failure", v.Failure.Code)
		putText(attributes, "spanseal.failed_event_id", v.Failure.EventID)
	} else {
		describe(log, &v.Record.AuditEvent)
	}
	putText(attributes, "spanseal.event_type", log.EventName()) // Many stores drop the event name.

	switch {
	case format == FormatOCSF:
		log.Body().SetStr(toOCSF(v, at))
	case v.Failure != nil:
		log.Body().SetStr(string(query.FailureJSON(v.Failure)))
	default:
		log.Body().SetStr(string(v.Bytes))
	}
}

func severity(v *verify.Verdict) plog.SeverityNumber {
	switch {
	case v.Failure != nil || v.Record.AuditEvent.EventType == record.EventTypeActionViolation:
		return plog.SeverityNumberError
	case v.Record.AuditEvent.NeedsAttention():
		return plog.SeverityNumberWarn
	default:
		return plog.SeverityNumberInfo
	}
}

// describe sets what people filter on.
func describe(log plog.LogRecord, e *record.Event) {
	log.SetEventName(string(e.EventType))
	if id, err := hex.DecodeString(e.Correlation.TraceID); err == nil && len(id) == len(pcommon.TraceID{}) {
		log.SetTraceID(pcommon.TraceID(id))
	}
	if id, err := hex.DecodeString(e.Correlation.SpanID); err == nil && len(id) == len(pcommon.SpanID{}) {
		log.SetSpanID(pcommon.SpanID(id))
	}
	m := log.Attributes()
	putText(m, "spanseal.event_id", e.EventID)
	putText(m, "spanseal.action_id", e.Correlation.ActionID)
	putText(m, "spanseal.execution_id", e.Correlation.ExecutionID)
	putText(m, "spanseal.organization", e.Scope.OrganizationRef)
	putText(m, "spanseal.environment", cmp.Or(e.RequestedAction.Environment, e.Scope.Environment))
	putText(m, "spanseal.requester", e.Actors.Requester.ID)
	putText(m, "spanseal.agent", e.Actors.Agent.ID)
	putText(m, "spanseal.action", e.RequestedAction.Action)
	putText(m, "spanseal.resource_type", e.RequestedAction.Resource.Type)
	putText(m, "spanseal.resource_id", e.RequestedAction.Resource.ID)
	putText(m, "spanseal.policy_id", e.Policy.PolicyID)
	putText(m, "spanseal.policy_decision", e.Policy.Decision)
	putText(m, "spanseal.approval_decision", e.Approval.Decision)
	putText(m, "spanseal.reviewer", e.Approval.Reviewer.ID)
	putText(m, "spanseal.attestation", e.Attestation())
	putText(m, "spanseal.status", e.Execution.Status)
	putList(m, "spanseal.tools", tools(e))
	putList(m, "spanseal.findings", findings(e))
	putList(m, "spanseal.replaces", e.Replaces())
}

func putText[T ~string](m pcommon.Map, key string, value T) {
	if value != "" {
		m.PutStr(key, string(value))
	}
}

func putList(m pcommon.Map, key string, values []string) {
	if len(values) > 0 {
		list := m.PutEmptySlice(key)
		for _, value := range values {
			list.AppendEmpty().SetStr(value)
		}
	}
}

// tools returns each tool that was called or refused, sorted.
func tools(e *record.Event) (names []string) {
	for _, calls := range [][]record.Call{e.ToolCalls, e.RefusedCalls} {
		for i := range calls {
			if calls[i].Tool != "" {
				names = append(names, calls[i].Tool)
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// findings returns each code once, in the record's order.
func findings(e *record.Event) (codes []string) {
	for _, finding := range e.Findings {
		if !slices.Contains(codes, string(finding.Code)) {
			codes = append(codes, string(finding.Code))
		}
	}
	return codes
}
