// Package spantest makes the spans of fictional actions for tests.
package spantest

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"
)

// Start is when every action begins.
var Start = time.Date(2027, 1, 2, 9, 0, 0, 0, time.UTC)

// Arguments are those that the sample approval covers and the sample call uses.
const Arguments = `{"invoice":"inv_412","amount":"940.00"}`

// Attrs are attributes. A name with a dot gets "agent_audit." before it, unless
// it starts with "="; nil removes an attribute.
type Attrs map[string]any

// Defaults returns the operator's defaults that make the sample spans complete.
func Defaults() map[string]string {
	return map[string]string{
		"scope.organization_ref": "org_example", "scope.environment": "test", "scope.retention_class": "default",
		"privacy.classification": "confidential", "privacy.access_policy_ref": "audit_readers",
	}
}

// Digest returns "sha256:" and the hash of text.
func Digest(text string) string { return fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(text))) }

// Time returns the time at an offset from Start, in RFC 3339.
func Time(offset time.Duration) string { return Start.Add(offset).Format(time.RFC3339Nano) }

// Span is one span. Its methods return changed copies.
type Span struct {
	Name, Service string
	// Trace, ID and Parent are hashed to make the ids.
	Trace, ID, Parent string
	Offset, Length    time.Duration
	Attrs, Resource   Attrs
	Events            []Attrs
	Failed            bool
	Dropped           uint32
}

// With sets attributes.
func (s Span) With(attrs Attrs) Span {
	s.Attrs = maps.Clone(s.Attrs)
	maps.Copy(s.Attrs, attrs)
	return s
}

// Without removes the attributes whose names start with one of the prefixes.
func (s Span) Without(prefixes ...string) Span {
	s.Attrs = maps.Clone(s.Attrs)
	maps.DeleteFunc(s.Attrs, func(name string, _ any) bool {
		return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
	})
	return s
}

// At makes it another span, at another time.
func (s Span) At(offset time.Duration) Span {
	s.ID, s.Offset = s.ID+offset.String(), offset
	return s
}

// Lasting sets its length.
func (s Span) Lasting(length time.Duration) Span {
	s.Length = length
	return s
}

// From sets the resource's attributes.
func (s Span) From(resource Attrs) Span {
	s.Resource = resource
	return s
}

// WithEvent adds a span event.
func (s Span) WithEvent(attrs Attrs) Span {
	s.Events = append(slices.Clip(s.Events), attrs)
	return s
}

// Failing makes it an error span without a result.
func (s Span) Failing(errorType string) Span {
	s.Failed = true
	return s.Without("tool_call.result", "tool_call.effect").With(Attrs{"=error.type": errorType})
}

// Action makes the spans of one decision within an execution.
type Action struct{ Execution, Decision string }

// CallID returns the id of the action's call.
func (a Action) CallID() string { return "call_" + a.Decision }

// RequestID returns the id of the action's approval request.
func (a Action) RequestID() string { return "req_" + a.Decision }

func (a Action) span(name string, offset time.Duration, attrs Attrs) Span {
	return Span{
		Name: name, Service: name + "-service", Trace: a.Execution, ID: a.Execution + a.Decision + name,
		Offset: offset, Length: 100 * time.Millisecond, Attrs: Attrs{"execution_id": a.Execution, "decision_id": a.Decision},
	}.With(attrs)
}

// Request is the agent's span.
func (a Action) Request() Span {
	return a.span("request", 0, Attrs{
		"actors.requester.id": "usr_1042", "actors.requester.type": "human", "actors.agent.id": "invoice_agent",
		"actors.accountable_owner.id": "head_of_payables", "components.agent.version": "1.3.0",
		"requested_action.action": "invoice.pay", "requested_action.purpose": "accounts_payable",
		"requested_action.resource.id": "inv_412", "requested_action.data_boundary_ref": "eu_finance",
	})
}

// Policy is the policy engine's span, one second in.
func (a Action) Policy(decision string) Span {
	s := a.span("policy", time.Second, Attrs{
		"policy.decision": decision, "policy.policy_id": "payments", "policy.policy_version": "7",
		"policy.policy_digest": Digest("payments 7"), "policy.inputs": `{"amount":940}`,
		"policy.matched_rule_ids": []any{"payment_limit"}, "policy.reason_codes": []any{},
	})
	s.ID += decision
	return s
}

// Approval is the approval desk's span, one minute in. It expires after ten.
func (a Action) Approval(decision string) Span {
	s := a.span("approval", time.Minute, Attrs{
		"request_id": a.RequestID(), "approval.decision": decision, "approval.arguments": Arguments,
		"approval.reviewer.id": "usr_2210", "approval.reviewer.type": "human", "approval.reviewer.roles": []any{"approver"},
		"approval.required_role": "approver", "approval.expires_at": Time(10 * time.Minute),
	})
	s.ID += decision
	return s
}

// Tool is the gateway's span, two minutes in.
func (a Action) Tool() Span {
	return a.span("tool", 2*time.Minute, Attrs{
		"call_id": a.CallID(), "tool_call.tool": "erp.pay", "tool_call.arguments": Arguments, "tool_call.result": `{"paid":true}`,
		"tool_call.effect.system": "erp", "tool_call.effect.receipt_ref": "pay_77",
	})
}

// FollowUp is a later span about the call, five minutes in.
func (a Action) FollowUp(attrs Attrs) Span {
	return a.span("follow-up", 5*time.Minute, Attrs{"call_id": a.CallID()}).With(attrs)
}

// Outcome is the agent's closing span, six minutes in.
func (a Action) Outcome(attrs Attrs) Span { return a.span("outcome", 6*time.Minute, attrs) }

// Context is a span that speaks for the whole execution.
func (a Action) Context(attrs Attrs) Span { return a.span("context", 0, attrs).Without("decision_id") }

// Traces returns one request that holds the spans, each under its own resource.
func Traces(spans ...Span) ptrace.Traces {
	traces := ptrace.NewTraces()
	for _, s := range spans {
		rs := traces.ResourceSpans().AppendEmpty()
		s.Resource.put(rs.Resource().Attributes())
		rs.Resource().Attributes().PutStr("service.name", s.Service)
		span := rs.ScopeSpans().AppendEmpty().Spans().AppendEmpty()
		span.SetName(s.Name)
		span.SetTraceID(pcommon.TraceID(hash(s.Trace)))
		span.SetSpanID(pcommon.SpanID(hash(s.ID)))
		span.SetParentSpanID(pcommon.SpanID(hash(s.Parent)))
		span.SetStartTimestamp(pcommon.NewTimestampFromTime(Start.Add(s.Offset)))
		span.SetEndTimestamp(pcommon.NewTimestampFromTime(Start.Add(s.Offset + s.Length)))
		span.SetDroppedAttributesCount(s.Dropped)
		s.Attrs.put(span.Attributes())
		if s.Failed {
			span.Status().SetCode(ptrace.StatusCodeError)
		}
		for _, attrs := range s.Events {
			event := span.Events().AppendEmpty()
			event.SetName("event")
			event.SetTimestamp(pcommon.NewTimestampFromTime(Start.Add(s.Offset + s.Length/2)))
			attrs.put(event.Attributes())
		}
	}
	return traces
}

func hash(name string) []byte {
	if name == "" {
		return make([]byte, sha256.Size)
	}
	sum := sha256.Sum256([]byte(name))
	return sum[:]
}

func (a Attrs) put(into pcommon.Map) {
	for _, name := range slices.Sorted(maps.Keys(a)) {
		key, plain := strings.CutPrefix(name, "=")
		if !plain && strings.Contains(name, ".") {
			key = "agent_audit." + name
		}
		if a[name] == nil {
			continue
		}
		if err := into.PutEmpty(key).FromRaw(a[name]); err != nil {
			panic(err)
		}
	}
}
