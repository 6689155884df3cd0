package dialect_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/spanseal/spanseal/internal/fact"
	"github.com/spanseal/spanseal/internal/ingest"
	"github.com/spanseal/spanseal/internal/testutil/spantest"
)

func TestOneCallHasOneFingerprintInEveryFramework(t *testing.T) {
	const (
		arguments = `{"invoice_id":"INV-1001","api_key":"sk-CANARY-args-0000000000000000",` +
			`"callback_url":"https://svc:CANARY-url-pass@erp.example.com/hook?token=CANARY-url-token"}`
		paid  = `{"paid":true,"receipt":"rcpt_1","session_token":"CANARY-result-token"}`
		found = `{"invoice_id":"INV-1001","status":"open","session_token":"CANARY-result-token"}`
	)
	for scenario, result := range map[string]string{
		"vercel-ai-7/approval_granted": paid, "vercel-ai-6/approval_granted": paid, "google-adk/approval_granted": paid,
		"langgraph-openinference/approval_granted": paid, "langgraph-traceloop/approval_granted": paid,
		"openai-agents-openinference/success": found, "mcp-traceloop/success": found, "strands/success": found,
	} {
		call := only(t, capture(t, scenario)).ToolCalls[0]
		assert.Equal(t, fingerprint(arguments), call.ArgumentsDigest, scenario)
		assert.Equal(t, fingerprint(result), call.ResultDigest, scenario)
	}
	for _, framework := range []string{"vercel-ai-7", "vercel-ai-6", "strands", "google-adk"} {
		call := only(t, capture(t, framework+"/approval_denied")).RefusedCalls[0]
		assert.Equal(t, fingerprint(arguments), call.ArgumentsDigest, framework)
		assert.Empty(t, call.ResultDigest, framework)
	}
}

func TestIdentity(t *testing.T) {
	for scenario, want := range map[string]string{
		"vercel-ai-7/failure":                      "agent invoice-agent, model mock-model-id, user , in test",
		"vercel-ai-7/approval_denied":              "agent invoice-agent, model mock-model-id, user , in test",
		"vercel-ai-6/failure":                      "agent invoice-agent, model mock-model-id, user user-42, in test",
		"openai-agents-openinference/success":      "agent invoice-agent, model mock-model, user , in test",
		"langgraph-openinference/approval_granted": "agent invoice-agent, model , user user-42, in test, thread-1",
		"strands/success":                          "agent invoice-agent, model mock-model, user user-42, in test, session-1",
		"google-adk/timeout":                       "agent invoice_agent, model mock-model, user , in test, session-1",
		"claude-code/approval_granted":             "agent claude-code2.1.358, model claude-opus-5-6, user , in , f91a9ea1-4e99-489b-b3ec-01eb59c4dbf1",
		"codex/approval_granted":                   "agent codex0.177.4, model mock-model, user , in , 01a2d6de-56a0-75d0-a304-f76b9f5b1a99",
		"gemini-cli/success":                       "agent gemini-cli, model , user , in , ac4bdcad-cb69-4523-887f-de70db995f69",
	} {
		e := only(t, capture(t, scenario))
		got := fmt.Sprintf("agent %s%s, model %s, user %s, in %s",
			e.Actors.Agent.ID, e.Components.Agent.Version, e.Components.Model.ID, e.Actors.Requester.ID, e.Scope.Environment)
		if e.Correlation.CorrelationID != e.Correlation.ExecutionID {
			got += ", " + e.Correlation.CorrelationID
		}
		assert.Equal(t, want, got, scenario)
		assert.Contains(t, e.Missing, "correlation.execution_id", scenario)
	}
}

// The state holds facts, so they are searched as well as the records.
func TestNoFactHoldsASecret(t *testing.T) {
	files, err := filepath.Glob(captures + "*/*.jsonl")
	require.NoError(t, err)
	var stored []byte
	keep := func(f *fact.Fact) { stored = f.Append(stored) }
	reader := ingest.NewReader(ingest.Settings{Key: key})
	for _, file := range files {
		for _, request := range lines(t, strings.TrimPrefix(file, captures)) {
			traces, err := new(ptrace.JSONUnmarshaler).UnmarshalTraces(request)
			require.NoError(t, err)
			logs, err := new(plog.JSONUnmarshaler).UnmarshalLogs(request)
			require.NoError(t, err)
			reader.Traces(traces, ingest.Origin{}, keep)
			reader.Logs(logs, ingest.Origin{}, keep)
		}
	}
	assert.Contains(t, string(stored), "pay_invoice")
	assert.NotContains(t, strings.ToLower(string(stored)), "canary")
	assert.NotContains(t, string(stored), "INV-1001")
}

func TestSettings(t *testing.T) {
	parallel, tagged := capture(t, "vercel-ai-7/parallel"), send(t, tool.and("call_id", "own"))
	cases{
		"by name and pattern":         {parallel, "incomplete | update_ledger call_par_3 failed Error"},
		"a refusal too":               {capture(t, "vercel-ai-7/approval_denied"), ""},
		"a tagged span is never left": {tagged, "incomplete | pay own succeeded"},
	}.run(t, "dialects.exclude_tools=[lookup_invoice, 'pay*']")
	cases{
		"off":                   {parallel, ""},
		"the contract stays on": {tagged, "incomplete | execute_tool pay own succeeded"},
	}.run(t, "dialects.enabled=false")
}

func TestContractAndDialectGiveOneRecord(t *testing.T) {
	policy := func(decision string) span {
		return span{id: 2, start: -200, attrs: attrs{"execution_id": "e", "decision_id": "d", "call_id": "c1", "agent_audit.policy.decision": decision}}
	}
	gateway := span{id: 3, name: "gateway", start: 10, end: 90, attrs: attrs{"execution_id": "e", "call_id": "c1"}}
	inside, lost := policy("block"), tool
	inside.start, inside.end, lost.message = 20, 30, "bad gateway"
	refusal := span{scope: claude, name: "claude_code.tool.blocked_on_user", id: 4, start: -500,
		attrs: attrs{"tool_use_id": "c1", "tool_name": "pay", "decision": "reject", "source": "config"}}
	cases{
		"on one span": {
			send(t, tool.and("call_id", "own", "agent_audit.tool_call.tool", "erp.pay", "agent_audit.tool_call.status", "failed")),
			"incomplete | erp.pay own failed",
		},
		"a decision on the tool's span": {send(t, tool.and("decision_id", "d", "agent_audit.policy.decision", "allow")), "completed allow | pay c1 succeeded"},
		"a block on the tool's span":    {send(t, tool.and("decision_id", "d", "agent_audit.policy.decision", "block")), "denied block"},
		"by call id":                    {send(t, tool, policy("allow"), gateway), "completed allow | pay c1 succeeded"},
		"ran after a block":             {send(t, tool, policy("block")), "violation block | pay c1 succeeded !executed_despite_block"},
		"the tool itself asked":         {send(t, tool, inside), "incomplete block | pay c1 succeeded !conflicting_evidence"},
		"an error after a success":      {send(t, lost, policy("allow"), gateway), "completed allow | pay c1 unknown"},
		"a stated decision wins":        {send(t, refusal, policy("allow")), "denied allow | pay c1 not_started blocked"},
		"a refusal hides no call":       {send(t, refusal, gateway), "violation block config | pay c1 succeeded !executed_despite_block"},
	}.run(t)
}

func TestIdentityReachesTaggedSpans(t *testing.T) {
	parent := agent(9, "clerk").and("agent_audit.actors.accountable_owner.id", "payables")
	child := tool
	child.parent = 9
	for name, sent := range map[string]requests{
		"neither tagged": send(t, parent, child),
		"the tool":       send(t, parent, child.and("execution_id", "e")),
		"the agent":      send(t, parent.and("execution_id", "e"), child),
		"both":           send(t, parent.and("execution_id", "e"), child.and("execution_id", "e")),
	} {
		e := only(t, sent)
		assert.Equal(t, "clerk", e.Actors.Agent.ID, name)
		assert.Equal(t, "payables", e.Actors.AccountableOwner.ID, name)
		assert.Len(t, e.Lineage.Steps, 1, name)
		assert.Empty(t, e.Findings, name)
	}
}

// ordinary returns spans as an HTTP server sends them.
func ordinary(t testing.TB, count int) ptrace.Traces {
	one := span{scope: "otelhttp", name: "GET /invoices/{id}", attrs: attrs{
		"http.request.method": "GET", "http.route": "/invoices/{id}", "http.response.status_code": 200, "url.path": "/invoices/7",
		"url.scheme": "https", "server.address": "erp.example.com", "server.port": 443, "client.address": "192.0.2.1",
		"network.protocol.version": "1.1", "user_agent.original": "curl/8.5.0",
	}}.traces(t)
	spans := one.ResourceSpans().At(0).ScopeSpans().At(0).Spans()
	for spans.Len() < count {
		spans.At(0).CopyTo(spans.AppendEmpty())
	}
	return one
}

func TestOrdinarySpansCostNoAllocation(t *testing.T) {
	traces, reader := ordinary(t, 100), ingest.NewReader(ingest.Settings{Key: key})
	emit := func(*fact.Fact) { t.Fail() }
	assert.Zero(t, testing.AllocsPerRun(10, func() { reader.Traces(traces, ingest.Origin{}, emit) }))
}

// BenchmarkRead sets reading beside the decoding that any pipeline does.
func BenchmarkRead(b *testing.B) {
	mixed := ordinary(b, 99)
	tool.traces(b).ResourceSpans().MoveAndAppendTo(mixed.ResourceSpans())
	action := spantest.Action{Execution: "e", Decision: "d"}
	framework, err := new(ptrace.JSONUnmarshaler).UnmarshalTraces(capture(b, "vercel-ai-7/approval_granted")[1])
	require.NoError(b, err)
	for name, traces := range map[string]ptrace.Traces{
		"99%ordinary": mixed, "framework": framework, "contract": spantest.Traces(action.Request(), action.Policy("allow"), action.Tool()),
	} {
		encoded, err := new(ptrace.ProtoMarshaler).MarshalTraces(traces)
		require.NoError(b, err)
		reader := ingest.NewReader(ingest.Settings{Key: key})
		for step, work := range map[string]func(){
			"decode": func() { _, _ = new(ptrace.ProtoUnmarshaler).UnmarshalTraces(encoded) },
			"read":   func() { reader.Traces(traces, ingest.Origin{}, func(*fact.Fact) {}) },
		} {
			b.Run(name+"/"+step, func(b *testing.B) {
				b.ReportAllocs()
				for b.Loop() {
					work()
				}
				b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*traces.SpanCount()), "ns/span")
			})
		}
	}
}
