package dialect

import (
	"strings"

	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/spanseal/spanseal/internal/fact"
	"github.com/spanseal/spanseal/record"
)

// MCP gateways follow the conventions, and each departs from them in its own way.
// None has a status that shows a success: it is OK when a stream merely ends.
const (
	toolHiveScope     = "github.com/stacklok/toolhive/pkg/telemetry"
	agentgatewayScope = "agentgateway"
	envoyScope        = "envoyproxy/ai-gateway"
)

// mcpSpan reads a tools/call span of a client, a gateway or a server.
func (t *Translator) mcpSpan(span ptrace.Span, a attributes) {
	switch t.scope {
	case toolHiveScope:
		// It lists the arguments in any order, cut and masked. Their fingerprint would match no approval.
		t.mcpCall(span, a).unset(fact.Arguments)
	case agentgatewayScope:
		t.agentgatewayCall(span, a)
	case envoyScope:
		envoyCall(t.mcpCall(span, a), span, a)
	default:
		t.mcpCall(span, a)
	}
}

func (t *Translator) agentgatewayCall(span ptrace.Span, a attributes) {
	// Its request to a guardrail service names the method that is asked about.
	if span.Kind() == ptrace.SpanKindClient && a.text("gen_ai.tool.name") == "" {
		return
	}
	r := t.mcpCall(span, a)
	r.supply(fact.RequesterID, a.text("jwt.sub"))
	// The status has only the gateway's own errors, never the server's.
	switch message := span.Status().Message(); {
	case strings.HasPrefix(message, "mcp: Unknown tool: "): // how it hides a denial from the client
		r.decide(false, "")
	case strings.HasPrefix(message, "mcp: failed to send message"): // also when only the answer was lost
		r.end(record.CallStatusUnknown, "")
	}
}

func envoyCall(r *Reading, span ptrace.Span, a attributes) {
	r.supply(fact.Tool, a.text("mcp.tool.name"))
	if span.Status().Code() != ptrace.StatusCodeError {
		return
	}
	routed := span.DroppedEventsCount() > 0
	for _, event := range span.Events().All() {
		routed = routed || event.Name() == "route to backend"
	}
	switch message := span.Status().Message(); {
	case !routed && message == "authorization failed":
		r.decide(false, "")
	case !routed:
		r.refuse(r.Get(fact.ErrorCode))
	case strings.Contains(message, "tool returned isError=true"):
		r.end(record.CallStatusFailed, codeToolError)
	case message == "tool call failed with non-200 status code": // which may have been 504
		r.end(record.CallStatusUnknown, "")
	}
}
