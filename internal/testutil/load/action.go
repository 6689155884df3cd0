// Package load makes the spans of fictional actions, and sends them to a
// collector as OTLP requests.
package load

import (
	"crypto/sha256"
	"fmt"
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"
)

const arguments = `{"invoice":"inv_2027_00412","status":"cleared","note":"matches purchase order 7731"}`

// began is when every action starts, so that a span made twice is the same span.
var began = time.Now().Add(-time.Hour).Truncate(time.Second)

// Span is a span that its service has yet to write.
type Span struct {
	Service string
	Fill    func(ptrace.Span)
}

// Action makes the spans of one decision, as four services would send them.
type Action struct {
	Execution, Decision string
	// Arguments are the tool's, and those that were approved.
	Arguments string
}

// NewAction returns the only action of an execution.
func NewAction(execution string) Action {
	return Action{Execution: execution, Decision: "dec_" + execution + "_1", Arguments: arguments}
}

// Usual returns the spans of the nth action in a mix of 70% allowed, 20%
// approved by a person and 10% blocked.
func (a Action) Usual(n int) []Span {
	switch n % 10 {
	case 0:
		return []Span{a.Request(), a.Policy("block")}
	case 1, 2:
		return []Span{a.Request(), a.Policy("require_approval"), a.Approval(), a.Tool(), a.Outcome()}
	}
	return []Span{a.Request(), a.Policy("allow"), a.Tool(), a.Outcome()}
}

// Request says who wants what.
func (a Action) Request() Span {
	return a.span("request", "invoice-agent", 0, func(m pcommon.Map) {
		put(m, "actors.requester.id", "usr_4821", "actors.requester.type", "human",
			"actors.agent.id", "agent_invoice_review", "actors.accountable_owner.id", "role_head_of_payables",
			"components.agent.version", "2.4.0",
			"requested_action.action", "invoice.set_review_status", "requested_action.purpose", "invoice_review",
			"requested_action.resource.type", "invoice", "requested_action.resource.id", "inv_2027_00412",
			"requested_action.data_boundary_ref", "eu_finance", "requested_action.operation_class", "write",
			"requested_action.amount.value", "18250.00", "requested_action.amount.currency", "EUR")
	})
}

// Policy gives the policy's decision.
func (a Action) Policy(decision string) Span {
	return a.span("policy", "policy-engine", time.Second, func(m pcommon.Map) {
		put(m, "policy.policy_id", "payables", "policy.policy_version", "4.2.1", "policy.decision", decision,
			"policy.policy_digest", digest("payables 4.2.1"), "policy.inputs_digest", digest(a.Decision))
		m.PutEmptySlice("agent_audit.policy.matched_rule_ids").AppendEmpty().SetStr("amount_limit")
		m.PutEmptySlice("agent_audit.policy.reason_codes").AppendEmpty().SetStr("AMOUNT_CHECKED")
	})
}

// Approval is a person's approval of the arguments.
func (a Action) Approval() Span {
	return a.span("approval", "approval-desk", time.Minute, func(m pcommon.Map) {
		m.PutStr("request_id", "req_"+a.Decision)
		put(m, "approval.decision", "approved", "approval.reviewer.id", "usr_77", "approval.reviewer.type", "human",
			"approval.required_role", "senior_payables", "approval.arguments", a.Arguments,
			"approval.expires_at", began.Add(10*time.Minute).Format(time.RFC3339))
	})
}

// Pending is a request for approval that nobody has answered.
func (a Action) Pending() Span {
	return a.span("pending", "approval-desk", 2*time.Second, func(m pcommon.Map) {
		m.PutStr("request_id", "req_"+a.Decision)
		put(m, "approval.decision", "pending", "approval.required_role", "senior_payables", "approval.arguments", a.Arguments)
	})
}

// Tool is a call that succeeded.
func (a Action) Tool() Span {
	return a.span("tool", "tool-gateway", 2*time.Minute, func(m pcommon.Map) {
		m.PutStr("call_id", "call_"+a.Decision)
		put(m, "tool_call.tool", "erp.update_invoice", "tool_call.arguments", a.Arguments,
			"tool_call.result", `{"ok":true,"change":"chg_99182"}`,
			"tool_call.effect.system", "erp", "tool_call.effect.receipt_ref", "chg_99182",
			"tool_call.effect.before_digest", digest("open"), "tool_call.effect.after_digest", digest("cleared"))
	})
}

// Outcome says that the action achieved its purpose.
func (a Action) Outcome() Span {
	return a.span("outcome", "invoice-agent", 140*time.Second, func(m pcommon.Map) {
		put(m, "execution.business_outcome", "achieved")
	})
}

// Unrelated returns the nth span of a web service that has no agent.
func Unrelated(n int) Span {
	return Span{"storefront", func(s ptrace.Span) {
		place(s, "GET /orders/{id}", fmt.Sprint("web", n/5), fmt.Sprint("web", n), 0)
		s.SetKind(ptrace.SpanKindServer)
		m := s.Attributes()
		m.PutStr("http.request.method", "GET")
		m.PutStr("http.route", "/orders/{id}")
		m.PutInt("http.response.status_code", 200)
		m.PutStr("url.scheme", "https")
		m.PutStr("url.path", fmt.Sprint("/orders/", n))
		m.PutStr("server.address", "shop.example")
		m.PutStr("network.protocol.version", "2")
		m.PutStr("user_agent.original", "Mozilla/5.0 (X11; Linux x86_64; rv:140.0) Gecko/20100101 Firefox/140.0")
	}}
}

func (a Action) span(name, service string, after time.Duration, attributes func(pcommon.Map)) Span {
	return Span{service, func(s ptrace.Span) {
		place(s, name, a.Execution, a.Decision+"/"+name, after)
		s.Attributes().PutStr("execution_id", a.Execution)
		s.Attributes().PutStr("decision_id", a.Decision)
		attributes(s.Attributes())
	}}
}

// place names a span, and derives its ids from the keys of its trace and itself.
func place(s ptrace.Span, name, traceKey, spanKey string, after time.Duration) {
	trace, span := sha256.Sum256([]byte(traceKey)), sha256.Sum256([]byte(spanKey))
	s.SetName(name)
	s.SetTraceID(pcommon.TraceID(trace[:16]))
	s.SetSpanID(pcommon.SpanID(span[24:]))
	s.SetStartTimestamp(pcommon.NewTimestampFromTime(began.Add(after)))
	s.SetEndTimestamp(pcommon.NewTimestampFromTime(began.Add(after + 100*time.Millisecond)))
}

// put sets audit attributes, given as names and values in turn.
func put(m pcommon.Map, pairs ...string) {
	for i := 0; i < len(pairs); i += 2 {
		m.PutStr("agent_audit."+pairs[i], pairs[i+1])
	}
}

func digest(text string) string { return fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(text))) }
