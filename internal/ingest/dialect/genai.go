package dialect

import (
	"strconv"
	"strings"
	"time"

	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/spanseal/spanseal/internal/fact"
)

// genAISpan reads OpenTelemetry's GenAI and MCP conventions.
func (t *Translator) genAISpan(span ptrace.Span, a attributes) {
	operation, method := a.text("gen_ai.operation.name"), a.text("mcp.method.name")
	switch {
	case method == "tools/call":
		t.mcpSpan(span, a)
	case method != "":
	case operation == "execute_tool", operation == "" && (span.Name() == "running tool" || strings.HasPrefix(span.Name(), "execute_tool ") ||
		a.text("gen_ai.tool.name") != "" && a.text("gen_ai.tool.call.id") != ""):
		t.pydanticCall(t.genAICall(span, a), span, a)
	case operation == "tool_call":
		t.geminiSpan(span, a)
	case operation == "invoke_agent", operation == "invoke_workflow":
		r := t.add(KindContext)
		switch r.identify(a); t.scope {
		case pydanticScope:
			t.pydanticApprovals(span, a)
		case "agent_framework":
			t.agentFrameworkRun(r, span, a)
		default:
			t.vercelMessages(span, a)
		}
	case operation == "agent_step":
		t.step()
	case operation == "chat", operation == "generate_content":
		t.model(a.text("gen_ai.request.model"))
		t.providerCalls(a.text("gen_ai.output.messages"))
		if input := a.text("gen_ai.input.messages"); t.instruments("openai_agents") && strings.Contains(input, openAINotApproved) {
			t.openAIRejections(span, a, readConversation(input))
		}
	}
}

func (t *Translator) genAICall(span ptrace.Span, a attributes) *Reading {
	r := t.attempt(span, a.text("gen_ai.tool.name"), a.text("gen_ai.tool.call.id"))
	if name, ok := strings.CutPrefix(span.Name(), "execute_tool "); ok {
		r.supply(fact.Tool, name)
	}
	r.set(fact.Arguments, a.text("gen_ai.tool.call.arguments"))
	r.set(fact.Result, a.text("gen_ai.tool.call.result"))
	return r
}

// mcpCall reads a client's or a server's span. Its JSON-RPC id is not the
// model's call id, so it is the same call as the tool's span above it, if any.
func (t *Translator) mcpCall(span ptrace.Span, a attributes) *Reading {
	r := t.genAICall(span, a)
	r.Marks, r.Nameless = r.Marks|fact.MarkInner, span.Name() == "tools/call"
	_, name, _ := strings.Cut(span.Name(), "tools/call ")
	if r.supply(fact.Tool, name); span.Kind() == ptrace.SpanKindServer && span.ParentSpanID().IsEmpty() {
		r.meetByEnd(span, r.Get(fact.Tool))
	}
	return r
}

// meetByEnd lets the two ends of an MCP call meet when no trace was passed on.
// The few that end on either side of a period's bound stay two records.
func (r *Reading) meetByEnd(span ptrace.Span, tool string) {
	const period = 5 * time.Second
	r.meetBy("tools/call", tool, strconv.FormatInt(span.EndTimestamp().AsTime().Truncate(period).Unix(), 10))
}

// step keeps a span between an agent and its tools. Without it, the tools of
// agents that run side by side could not be told apart.
func (t *Translator) step() { t.add(KindContext) }

// model notes the model of a span that is beside the tools', not above them.
func (t *Translator) model(name string) {
	if name != "" {
		t.add(KindAmbient).set(fact.ModelID, name)
	}
}
