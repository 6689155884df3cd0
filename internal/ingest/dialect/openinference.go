package dialect

import (
	"cmp"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/spanseal/spanseal/internal/fact"
	"github.com/spanseal/spanseal/internal/redact"
)

// instruments reports whether the scope is an instrumentation of the library, in Python or JavaScript.
func (t *Translator) instruments(library string) bool {
	return strings.HasSuffix(strings.ReplaceAll(t.scope, "-", "_"), library)
}

func (t *Translator) openInferenceSpan(span ptrace.Span, a attributes) {
	switch kind := a.text("openinference.span.kind"); {
	// LangChain's instrumentation takes a tool with "agent" in its name for one.
	case kind == "TOOL", kind == "AGENT" && a.text("tool.name") != "":
		t.openInferenceCall(span, a)
	case kind == "AGENT" && t.metadata.text("ls_integration") == "":
		r := t.add(KindContext)
		r.identify(a)
		if name, ok := strings.CutSuffix(span.Name(), ".run"); ok && t.instruments("smolagents") {
			r.set(fact.AgentID, name)
		}
		if !t.instruments("claude_agent_sdk") { // which calls every sub-agent "Agent", and the main one nothing
			r.set(fact.AgentID, a.text("agent.name", "graph.node.id"))
		}
		if t.instruments("openai_agents") {
			t.handoff(span.StartTimestamp(), a.text("graph.node.parent_id"), r.Get(fact.AgentID))
		}
	case kind == "CHAIN" && (t.instruments("openai_agents") || t.instruments("smolagents")):
		t.step()
	case kind == "CHAIN", kind == "AGENT":
		t.langGraphStep(span, span.Name(), a.text("input.value"), a.text("output.value"))
	case kind == "LLM":
		t.model(a.text("llm.model_name"))
		t.providerCalls(a.text("output.value"))
		if t.instruments("openai_agents") {
			t.openAIRejections(span, a, flatMessages(a))
		}
	}
}

func (t *Translator) openInferenceCall(span ptrace.Span, a attributes) {
	tool := a.text("tool.name", "gen_ai.tool.name")
	r := t.attempt(span, cmp.Or(tool, span.Name()), a.text("tool.id", "tool_call.id", "gen_ai.tool.call.id"))
	input, output := a.text("input.value", "gen_ai.tool.call.arguments"), a.text("output.value", "gen_ai.tool.call.result")
	r.set(fact.Arguments, input)
	r.set(fact.Result, output)
	// A placeholder stands only where something was returned.
	r.proven = redact.IsPlaceholder(output)
	switch {
	case t.instruments("openai_agents") && tool == "" && strings.HasPrefix(span.Name(), "handoff"):
		r.Kind = KindNoCall
	case t.instruments("openai_agents"):
		openAIAgentsCall(r, span, output)
	case t.instruments("claude_agent_sdk"):
		claudeAgentCall(r, span)
	case t.instruments("llama_index"):
		r.set(fact.Arguments, keywordArguments(input))
		llamaIndexCall(r, span, objectOf(output))
	case t.instruments("smolagents"):
		if r.set(fact.Arguments, keywordArguments(input)); tool == "final_answer" {
			r.Kind = KindNoCall
		}
	case t.instruments("crewai") && strings.HasSuffix(tool, " to coworker"):
		if coworker := objectOf(input).text("coworker"); isName(strings.ReplaceAll(coworker, " ", "_")) {
			r.delegate = coworker
		}
	default:
		t.langChainCall(r, span, output)
	}
}

// keywordArguments takes a tool's arguments out of those of the Python method that ran it.
func keywordArguments(input string) string {
	o := objectOf(input)
	if positional, _ := decode[[]jsontext.Value](o["args"]); len(positional) > 0 {
		return ""
	}
	// LlamaIndex adds its context, by an address that changes.
	if named := objectOf(o["kwargs"]); strings.HasPrefix(named.text("ctx"), "<") {
		delete(named, "ctx")
		arguments, _ := json.Marshal(named, lenient) // they were decoded so
		return string(arguments)
	}
	return o.text("kwargs")
}
