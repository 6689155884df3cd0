package dialect

import (
	"strings"

	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/spanseal/spanseal/internal/fact"
)

// genAISpan reads OpenTelemetry's GenAI and MCP conventions.
func (t *Translator) genAISpan(span ptrace.Span, a attributes) {
	operation, method := a.text("gen_ai.operation.name"), a.text("mcp.method.name")
	switch {
	case method == "tools/call":
		t.mcpCall(span, a)
	case method != "":
	// Old versions of Pydantic AI name no operation.
	case operation == "execute_tool", operation == "" && (span.Name() == "running tool" || strings.HasPrefix(span.Name(), "execute_tool ")):
		pydanticCall(t.genAICall(span, a), a)
	case operation == "tool_call":
		t.geminiSpan(span, a)
	case operation == "invoke_agent", operation == "invoke_workflow":
		t.add(KindContext).identify(a)
		t.vercelMessages(span, a)
	case operation == "agent_step":
		t.step()
	case operation == "chat", operation == "generate_content":
		t.model(a.text("gen_ai.request.model"))
	}
}

func (t *Translator) genAICall(span ptrace.Span, a attributes) *Reading {
	r := t.attempt(span, a.text("gen_ai.tool.name"), a.text("gen_ai.tool.call.id"))
	if name, ok := strings.CutPrefix(span.Name(), "execute_tool "); ok && r.Get(fact.Tool) == "" {
		r.set(fact.Tool, name)
	}
	r.set(fact.Arguments, a.text("gen_ai.tool.call.arguments"))
	r.set(fact.Result, a.text("gen_ai.tool.call.result"))
	return r
}

// mcpCall reads a client's or a server's span. Its JSON-RPC id is not the
// model's call id, so it is the same call as the tool's span above it, if any.
func (t *Translator) mcpCall(span ptrace.Span, a attributes) {
	r := t.genAICall(span, a)
	r.Marks |= fact.MarkInner
	if name, ok := strings.CutPrefix(span.Name(), "tools/call "); ok && r.Get(fact.Tool) == "" {
		r.set(fact.Tool, name)
	}
	// Over gRPC, OK is a status code too.
	if code := a.text("rpc.response.status_code", "rpc.status_code"); strings.HasPrefix(code, "-") && !r.ended() {
		r.fail(code, "")
	}
}

// pydanticCall adds what Pydantic AI says beyond the conventions.
func pydanticCall(r *Reading, a attributes) {
	r.set(fact.Arguments, a.text("tool_arguments"))
	r.set(fact.Result, a.text("tool_response"))
	if a.text("pydantic_ai.tool.deferral.name") != "" {
		r.Kind = KindPause
	}
	if a.text("pydantic_ai.tool.failure_stage") == "validation" {
		r.refuse(codeInvalidArguments)
	}
}

// Why a call never ran, in the same words for every framework.
const (
	codeInvalidArguments = "invalid_arguments"
	codeUnknownTool      = "unknown_tool"
)

// step keeps a span between an agent and its tools. Without it, the tools of
// agents that run side by side could not be told apart.
func (t *Translator) step() { t.add(KindContext) }

// model notes the model of a span that is beside the tools', not above them.
func (t *Translator) model(name string) {
	if name != "" {
		t.add(KindAmbient).set(fact.ModelID, name)
	}
}
