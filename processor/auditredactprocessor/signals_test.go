package auditredactprocessor

import (
	"bytes"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/component/componenttest"
	"go.opentelemetry.io/collector/consumer/consumertest"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"go.opentelemetry.io/collector/processor/processortest"

	"github.com/spanseal/spanseal/internal/testutil/capturetest"
)

// redactJSON sends one OTLP/JSON export request through a started processor, and returns it before and after.
func redactJSON(t *testing.T, request []byte) (before, after string) {
	t.Helper()
	factory, cfg := NewFactory(), &Config{FingerprintKeyFile: keyFile}
	set := processortest.NewNopSettings(factory.Type())
	text := func(encoded []byte, err error) string {
		require.NoError(t, err)
		return string(encoded)
	}
	if bytes.Contains(request, []byte(`"resourceLogs"`)) {
		logs, err := (&plog.JSONUnmarshaler{}).UnmarshalLogs(request)
		require.NoError(t, err)
		before = text((&plog.JSONMarshaler{}).MarshalLogs(logs))
		sink := new(consumertest.LogsSink)
		p, err := factory.CreateLogs(t.Context(), set, cfg, sink)
		require.NoError(t, err)
		require.NoError(t, p.Start(t.Context(), componenttest.NewNopHost()))
		require.NoError(t, p.ConsumeLogs(t.Context(), logs))
		return before, text((&plog.JSONMarshaler{}).MarshalLogs(sink.AllLogs()[0]))
	}
	traces, err := (&ptrace.JSONUnmarshaler{}).UnmarshalTraces(request)
	require.NoError(t, err)
	before = text((&ptrace.JSONMarshaler{}).MarshalTraces(traces))
	sink := new(consumertest.TracesSink)
	p, err := factory.CreateTraces(t.Context(), set, cfg, sink)
	require.NoError(t, err)
	require.NoError(t, p.Start(t.Context(), componenttest.NewNopHost()))
	require.NoError(t, p.ConsumeTraces(t.Context(), traces))
	return before, text((&ptrace.JSONMarshaler{}).MarshalTraces(sink.AllTraces()[0]))
}

// useful matches what a trace is read for: names, ids, times, models, token counts and error types.
var useful = regexp.MustCompile(`"(name|traceId|spanId|parentSpanId|\w*[tT]imeUnixNano)":"[^"]*"|` +
	`"key":"[^"]*(model|tokens|token_count[a-z.]*|[._]id|tool.name|tool_name|(error|exception).type)","value":\{[^}]*\}`)

func TestCapturesLoseTheirSecretsAndStayUseful(t *testing.T) {
	planted := 0
	for _, scenario := range capturetest.All(t) {
		file := scenario.Name
		for _, request := range scenario.Requests(t) {
			before, after := redactJSON(t, request)
			planted += strings.Count(strings.ToLower(before), "canary")
			assert.NotContains(t, strings.ToLower(after), "canary", file)
			// Traceloop names a span of CrewAI after its prompt.
			if !strings.Contains(before, `canary.user@example.com..task"`) {
				assert.Equal(t, useful.FindAllString(before, -1), useful.FindAllString(after, -1), file)
			}
			_, twice := redactJSON(t, []byte(after))
			assert.Equal(t, after, twice, "a second collector on the way changes nothing: %s", file)
		}
	}
	assert.Greater(t, planted, 100)
}

func TestEveryPlaceThatHoldsText(t *testing.T) {
	const secret = `"token=CANARY"`
	expand := strings.NewReplacer(
		"RESOURCE", `"schemaUrl":S,"resource":{ATTRS,"entityRefs":[{"schemaUrl":S,"type":S,"idKeys":[S],"descriptionKeys":[S]}]}`,
		"SCOPE", `"schemaUrl":S,"scope":{"name":S,"version":S,ATTRS}`)
	attributes := `"attributes":[{"key":"a","value":{"stringValue":"first"}},{"key":"a","value":{"stringValue":S}},
		{"key":"b","value":{"arrayValue":{"values":[{"kvlistValue":{"values":[{"key":S,"value":{"stringValue":S}}]}}]}}}]`
	for _, request := range []string{
		`{"resourceSpans":[{RESOURCE,"scopeSpans":[{SCOPE,"spans":[{"name":S,"traceState":"k=CANARY,ot=th:8",ATTRS,
			"status":{"message":"401 for CANARY"},"events":[{"name":S,ATTRS}],"links":[{"traceState":"k=CANARY",ATTRS}]}]}]}]}`,
		`{"resourceLogs":[{RESOURCE,"scopeLogs":[{SCOPE,"logRecords":[{"eventName":S,"severityText":S,"body":{"stringValue":S},ATTRS},
			{"eventName":"gen_ai.user.message","body":{"stringValue":"CANARY"}},
			{"body":{"stringValue":"API error: CANARY is gone. Retrying."},"attributes":[{"key":"error","value":{"stringValue":"CANARY is gone"}}]}]}]}]}`,
	} {
		request = strings.ReplaceAll(expand.Replace(request), "ATTRS", attributes)
		request = regexp.MustCompile(`\bS\b`).ReplaceAllLiteralString(request, secret)
		before, after := redactJSON(t, []byte(request))
		require.Equal(t, strings.Count(request, "CANARY"), strings.Count(before, "CANARY"), "pdata must have read every place")
		assert.NotContains(t, after, "CANARY")
		assert.Equal(t, strings.Count(before, "token="), strings.Count(after, "token="))
		assert.Regexp(t, `"traceState":"ot=th:8"|"API error: \[masked:\w+\]. Retrying."`, after)
	}
}
