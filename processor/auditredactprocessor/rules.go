package auditredactprocessor

import (
	"slices"
	"strings"

	"github.com/spanseal/spanseal/internal/redact"
)

// treatment is what becomes of an attribute's value.
type treatment uint8

const (
	treatScrub     treatment = iota // kept, but for its secrets and addresses
	treatPayload                    // a tool's arguments or result: replaced by its fingerprint, whatever its type
	treatContent                    // the same, but a number or a boolean is taken for a count or a flag, and kept
	treatErrorText                  // masked, but for a well-known cause
	treatStack                      // the same, but for its frames
	treatCommand                    // the program is kept, and its arguments are a payload
)

// rule is what an attribute's key says.
type rule struct {
	treatment treatment
	secrecy   redact.Secrecy
	rename    bool // the key itself holds a secret or an address
}

// within adapts the rule to an event with model content, where "message" is the model's and not a logger's.
func (how rule) within(key string, inContent bool) rule {
	if inContent && (key == "message" || key == "body" || key == "text" || key == "diff") {
		how.treatment = treatContent
	}
	return how
}

// keys are matched whole.
var keys = byName(map[treatment]string{
	treatPayload: `ai.toolCall.result input.value output.value mcp.response.value genai.tool.parameters
		mlflow.spanInputs mlflow.spanOutputs spring.ai.tool.call.result`,
	treatContent: `response metadata reasoning full_command bash_command file_path new_context hook_definitions
		response.model_output ai.response.text ai.response.object ai.response.reasoning
		ai.value ai.values ai.embedding ai.embeddings ai.documents
		gen_ai.tool.definitions gen_ai.memory.query.text gen_ai.memory.records gen_ai.evaluation.explanation
		gen_ai.retrieval.query.text gen_ai.retrieval.documents mcp.resource.uri gcp.vertex.agent.data
		llm.function_call llm.invocation_parameters llm.headers llm.user pydantic_ai.tool.deferral.metadata
		crewai.crew.result crewai.crew.tasks crewai.crew.agents crewai.crew.tasks_output crewai.agent.goal crewai.agent.backstory
		crewai.task.description crewai.task.expected_output response.message.blocks
		nd_builtin_cache request_context policy.reason agt.audit.reason`,
	treatErrorText: "status.message otel.status_description",
	treatCommand:   "process.command_args process.command_line",
})

// families are matched whole or up to a dot, as frameworks flatten messages and arguments into many keys.
var families = byName(map[treatment]string{
	treatPayload: `agent_audit.policy.inputs agent_audit.policy.arguments agent_audit.approval.arguments agent_audit.tool_call.arguments
		agent_audit.tool_call.result agent_audit.tool_call.idempotency_key
		agent_audit.tool_call.read_back.expected agent_audit.tool_call.read_back.observed
		gen_ai.tool.call.arguments gen_ai.tool.call.result mcp.request.argument`,
	treatContent: `gen_ai.prompt gen_ai.completion gen_ai.input.messages gen_ai.output.messages ai.prompt
		llm.input_messages llm.output_messages llm.prompts llm.choices llm.prompt_template llm.tools llm.request.functions
		retrieval.documents embedding reranker traceloop.prompt.template traceloop.prompt.template_variables agt.audit.meta`,
})

// labels end the keys within a family of content that describe it and hold none.
var labels = strings.Fields(fold(`.role .tool_call_id .tool_call.id .function.name .message_content.type .finish_reason
	.model_name .document.id gen_ai.prompt.name llm.prompt_template.version ai.prompt.format ai.prompt.toolChoice`))

// endings are matched against the part of a key after its last dot. They also catch frameworks that are not listed.
var endings = byName(map[treatment]string{
	treatPayload: `arguments args function_args tool_arguments tool_call_args tool_input tool_parameters
		tool_output tool_response tool_result`,
	treatContent: `prompt prompts prompt_text user_prompt system_prompt user_system_prompt system_prompt_preview
		instructions system_instructions system_instruction messages all_messages completion completions content contents
		input inputs input_summary output outputs final_result request_text response_text llm_request llm_response tool_calls`,
	treatErrorText: "err error exception error_message error_msg error_description exception_message",
	treatStack:     "stack stack_trace traceback",
})

// fold makes system_prompt, systemPrompt and SYSTEM_PROMPT one key.
func fold(key string) string { return strings.ToLower(strings.ReplaceAll(key, "_", "")) }

func byName(lists map[treatment]string) map[string]treatment {
	table := map[string]treatment{}
	for t, names := range lists {
		for name := range strings.FieldsSeq(fold(names)) {
			table[name] = t
		}
	}
	return table
}

func treatmentOf(key string) treatment {
	key = fold(strings.TrimSpace(key))
	if t, ok := keys[key]; ok {
		return t
	}
	for family, t := range families {
		if rest, ok := strings.CutPrefix(key, family); ok && (rest == "" || rest[0] == '.') {
			if t == treatContent && slices.ContainsFunc(labels, func(label string) bool { return strings.HasSuffix(key, label) }) {
				return treatScrub
			}
			return t
		}
	}
	switch {
	case strings.HasPrefix(key, "agentaudit."):
		return treatScrub // Its parameters may have any name, and the producer chose them to be read.
	case strings.HasSuffix(key, "error.message") || strings.HasSuffix(key, "exception.message"):
		return treatErrorText
	case strings.Contains(key, "tokencount.") || strings.Contains(key, "usage.") || strings.Contains(key, ".cost."):
		return treatScrub // llm.token_count.prompt is a number, even when sent as a string.
	}
	return endings[key[strings.LastIndexByte(key, '.')+1:]]
}

// isContentEvent reports whether a span event or a log record of this name carries model or tool content.
func isContentEvent(name string) bool {
	return strings.HasPrefix(name, "gen_ai.") || name == "tool.output" || name == "audit_entry"
}
