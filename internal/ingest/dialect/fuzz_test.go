package dialect_test

import (
	"testing"

	"github.com/stretchr/testify/require"
)

// FuzzContent puts any text where the dialects look into content. No call may
// be lost or become a violation, and events checks the rest.
func FuzzContent(f *testing.F) {
	for _, seed := range []string{
		"", "{", "null", "[[]]", `{"output":1,"tool_call_id":{}}`, `{"args":null,"kwargs":[]}`, `[{"json":null}]`, `{"error":{"a":1}}`,
		`{"type":"tool","tool_call_id":"my password is CANARY","name":"my password is CANARY"}`,
		`{"tool_name":1,"arguments":null}`, "Exit code: 99999999999999999999\nOutput:", `{"error":"This tool call is rejected."}`,
		`{'error': 'CANARY`, `{'a': ((,)), 'b': '\`, `)'`, `{"jsonrpc":"2.0","error":{"code":"CANARY"}}`, `{"isError":true,"content":[null]}`,
		`{"resume":[[[[[[true]]]]]],"goto":[]}`, `[{"parts":[{"type":"mcp_call"},{"code_execution_result":1}]}]`,
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		spans := []span{
			{attrs: attrs{"openinference.span.kind": "TOOL", "input.value": text, "output.value": text}},
			{attrs: attrs{"traceloop.span.kind": "tool", "traceloop.entity.input": text, "traceloop.entity.output": text}},
			{scope: "gcp.vertex.agent", name: "execute_tool pay", attrs: attrs{"gcp.vertex.agent.tool_response": text}},
			{attrs: tool.and("gen_ai.tool.status", "success").attrs, events: map[string]attrs{"gen_ai.choice": {"message": text}}},
			{log: text, attrs: attrs{"event.name": "codex.tool_result", "call_id": "c1", "success": "true", "output": text}},
			{scope: "langsmith", attrs: attrs{"langsmith.span.kind": "tool", "gen_ai.prompt": text, "gen_ai.completion": text}},
			{attrs: attrs{"mlflow.spanType": `"TOOL"`, "mlflow.spanInputs": text, "mlflow.spanOutputs": text}},
			{attrs: attrs{"spring.ai.kind": "tool_call", "spring.ai.tool.call.result": text}},
			{name: "FunctionTool.acall", attrs: attrs{"llamaindex.step.input_summary": "ToolCall(tool_name='pay', tool_kwargs=" + text}},
		}
		for _, s := range spans {
			e := only(t, send(t, s))
			require.Len(t, append(e.ToolCalls, e.RefusedCalls...), 1)
			require.Empty(t, e.Findings)
		}
		review := `{"langgraph_node":"HumanInTheLoopMiddleware.after_model","thread_id":"t"}`
		events(t, send(t,
			span{attrs: attrs{"gen_ai.operation.name": "chat", "gen_ai.output.messages": text}},
			span{id: 2, attrs: attrs{"openinference.span.kind": "CHAIN", "metadata": review, "input.value": text, "output.value": text}},
			failing(span{id: 3, attrs: attrs{"openinference.span.kind": "CHAIN", "metadata": review}}, "GraphInterrupt", "'action_requests': "+text),
		))
	})
}
