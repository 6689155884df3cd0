package dialect

import (
	"strconv"

	"github.com/cespare/xxhash/v2"
)

// Switch says what would make a producer show how its calls end.
type Switch struct {
	// Scope is the producer's; "" if it is not known.
	Scope string `json:"scope"`
	// Setting is "" if there is none.
	Setting string `json:"setting"`
}

const (
	openInferenceSwitch = "unset OPENINFERENCE_HIDE_INPUTS and OPENINFERENCE_HIDE_OUTPUTS"
	traceloopSwitch     = "set TRACELOOP_TRACE_CONTENT=true"
	vercelSwitch        = "set recordOutputs to true"
)

// switches has, by scope, the setting that adds a tool's result to its span.
var switches = map[string]string{
	"openinference.instrumentation.langchain":              openInferenceSwitch,
	"@arizeai/openinference-instrumentation-langchain":     openInferenceSwitch,
	"openinference.instrumentation.openai_agents":          "set OPENAI_AGENTS_TRACE_INCLUDE_SENSITIVE_DATA=true, and " + openInferenceSwitch,
	"@arizeai/openinference-instrumentation-openai-agents": "set traceIncludeSensitiveData to true, and " + openInferenceSwitch,
	"opentelemetry.instrumentation.langchain":              traceloopSwitch,
	"opentelemetry.instrumentation.openai_agents":          traceloopSwitch,
	"opentelemetry.instrumentation.mcp.instrumentation":    traceloopSwitch,
	"@traceloop/instrumentation-langchain":                 "set traceContent to true",
	"@traceloop/instrumentation-mcp":                       "set traceContent to true",
	"langsmith":                                            "unset LANGSMITH_HIDE_INPUTS and LANGSMITH_HIDE_OUTPUTS",
	pydanticScope:                                          "set include_content=True in InstrumentationSettings",
	"agent_framework":                                      "set ENABLE_SENSITIVE_DATA=true",
	"org.springframework.boot":                             "set spring.ai.tools.observations.include-content=true",
	"ai":                                                   vercelSwitch,
	"gen_ai":                                               vercelSwitch,
	"gcp.vertex.agent": "set OTEL_SEMCONV_STABILITY_OPT_IN=gen_ai_latest_experimental and OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT=SPAN_ONLY; " +
		"in JavaScript, or with telemetry schema 1, set ADK_CAPTURE_MESSAGE_CONTENT_IN_SPANS=true",
	agentgatewayScope: "add the tracing field gen_ai.tool.call.result with the expression mcp.tool.result",
	envoyScope:        "set AI_GATEWAY_TRACING_SEMCONV=gen_ai and OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT=true",

	// These have no content, or always have it, or show a success without it.
	"mcp-python-sdk": "", "fastmcp": "", toolHiveScope: "", "llamaindex.opentelemetry.tracer": "", "mlflow.tracing.provider": "",
	"strands.telemetry.tracer": "", "strands-agents": "",
	"openinference.instrumentation.llama_index": "",
}

// producerOf returns a scope's name as facts hold it.
func producerOf(scope string) string { return strconv.FormatUint(xxhash.Sum64String(scope)>>32, 36) }

var switchesByProducer = func() map[string]Switch {
	all := map[string]Switch{}
	for scope, setting := range switches {
		all[producerOf(scope)] = Switch{scope, setting}
	}
	return all
}()

// SwitchOf returns the switch of a fact's producer.
func SwitchOf(producer string) Switch { return switchesByProducer[producer] }
