package assemble

import (
	"cmp"
	"encoding/hex"
	"slices"

	"github.com/spanseal/spanseal/internal/fact"
	"github.com/spanseal/spanseal/record"
)

// listed returns the members that a record shows. Findings cover the rest too.
func listed(a Action) []Member { return a.Members[:min(len(a.Members), fact.MaxSpans)] }

var stepStatuses = map[fact.Status]record.StepStatus{
	fact.StatusUnset: record.StepStatusUnset, fact.StatusOK: record.StepStatusOK,
	fact.StatusError: record.StepStatusError, fact.StatusInterrupted: record.StepStatusError,
}

// lineage lists one step a span. An event is part of its span's step, unless
// it has an id of its own or its span is not in the action.
func (b *builder) lineage(e *record.Event, a Action) {
	members := listed(a)
	if len(members) < len(a.Members) {
		b.exceeded("lineage", len(a.Members))
	}
	steps, ids := make([]record.Step, 0, len(members)), make([]string, 0, len(members))
	var traceID string
	for i, m := range members {
		if m.Event != 0 && m.EventID == "" && slices.ContainsFunc(members, m.isEventOf) {
			continue
		}
		if len(steps) == 0 || m.TraceID != members[i-1].TraceID || members[i-1].Event != 0 {
			traceID = hexID(m.TraceID[:])
		}
		roles := m.roles()
		for _, event := range members {
			if event.Event != 0 && event.EventID == "" && event.isEventOf(m) {
				roles |= event.roles()
			}
		}
		step := record.Step{
			TraceID: traceID, SpanID: hexID(m.SpanID[:]), ParentSpanID: hexID(m.ParentID[:]),
			Service: m.Service, Sender: m.Sender, Roles: roleNames(roles), CallID: m.Call,
			StartedAt: timeText(m.Start), EndedAt: timeText(m.End), Status: stepStatuses[m.Status],
		}
		steps, ids = append(steps, step), append(ids, cmp.Or(m.EventID, step.SpanID, "0000000000000000"))
	}
	e.Lineage = record.Lineage{EventIDs: ids, Steps: steps}

	for _, m := range a.Members {
		if m.Marks&fact.MarkDropped != 0 {
			b.find(record.FindingCodeAttributesDropped, "")
		}
		if m.Marks&fact.MarkLate != 0 {
			b.find(record.FindingCodeLateEvidence, "")
		}
	}
}

func (m Member) isEventOf(span Member) bool {
	return span.Event == 0 && span.SpanID == m.SpanID && span.TraceID == m.TraceID
}

// roles returns the parts that the member plays in this action.
func (m Member) roles() fact.Role {
	roles := m.Roles() &^ fact.RoleCall
	if m.Report == fact.ReportAttempt || m.Report == fact.ReportNote {
		roles |= fact.RoleCall
	}
	return roles
}

var allRoles = record.RoleValues() // in the order of fact.Role's bits

func roleNames(roles fact.Role) []record.Role {
	names := []record.Role{}
	for i, name := range allRoles {
		if roles&(1<<i) != 0 {
			names = append(names, name)
		}
	}
	return names
}

// hexID returns "" for the all-zero id, which W3C Trace Context forbids.
func hexID(id []byte) string {
	if !slices.ContainsFunc(id, func(b byte) bool { return b != 0 }) {
		return ""
	}
	var space [32]byte
	return string(hex.AppendEncode(space[:0], id))
}
