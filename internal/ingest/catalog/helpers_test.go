package catalog_test

import (
	"bytes"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/spanseal/spanseal/internal/cli/check"
	"github.com/spanseal/spanseal/internal/redact"
	"github.com/spanseal/spanseal/internal/testutil/capturetest"
	"github.com/spanseal/spanseal/internal/testutil/spantest"
	"github.com/spanseal/spanseal/record"
)

type attrs = spantest.Attrs

var key = redact.NewKey([32]byte{1})

// load reads audit_event's settings from YAML.
func load(t testing.TB, settings string) (check.Config, error) {
	config := check.NewDefaultConfig()
	if !strings.Contains(settings, "processors:") {
		settings = "processors:\n  audit_event:\n    " + strings.ReplaceAll(settings, "\n", "\n    ")
	}
	return config, config.Merge(t.Context(), []byte(settings), "")
}

// replay returns the actions in OTLP/JSON requests. They must satisfy the schema, and hold no planted secret.
func replay(t testing.TB, settings string, requests [][]byte) (all []record.Event) {
	config, err := load(t, settings)
	require.NoError(t, err)
	checker, err := check.New(config, key)
	require.NoError(t, err)
	require.NoError(t, checker.Read(t.Context(), bytes.NewReader(bytes.Join(requests, nil))))
	_, err = checker.Assemble(func(e *record.Event) {
		e.EventID, e.RecordedAt = "evt_"+strings.Repeat("0", 32), spantest.Time(0)
		text := string(e.AppendJSON(nil))
		require.True(t, e.Valid(), text)
		require.NotContains(t, text, "CANARY")
		all = append(all, *e)
	})
	require.NoError(t, err)
	return all
}

func action(t testing.TB, settings string, spans ...spantest.Span) record.Event {
	request, err := new(ptrace.JSONMarshaler).MarshalTraces(spantest.Traces(spans...))
	require.NoError(t, err)
	all := replay(t, settings, [][]byte{request})
	require.Len(t, all, 1)
	return all[0]
}

func capture(t testing.TB, name string) [][]byte {
	all := capturetest.All(t)
	i := slices.IndexFunc(all, func(s capturetest.Scenario) bool { return s.Name == name })
	require.GreaterOrEqual(t, i, 0, name)
	return all[i].Requests(t)
}

// call is a framework's span. A nil result is not sent.
func call(tool string, arguments, result any) spantest.Span {
	s := spantest.Span{Name: "execute_tool " + tool, Service: "agent", Trace: "t", ID: tool, Length: 1e8, Attrs: attrs{
		"=gen_ai.operation.name": "execute_tool", "=gen_ai.tool.name": tool, "=gen_ai.tool.call.id": "c1", "=gen_ai.tool.call.arguments": arguments,
	}}
	if result != nil {
		s.Attrs["=gen_ai.tool.call.result"] = result
	}
	return s
}

// verdict gives an event's type, its findings, and the status of its calls.
func verdict(e record.Event) string {
	words := []string{strings.TrimPrefix(string(e.EventType), "agent.action.")}
	for _, f := range e.Findings {
		words = append(words, string(f.Code))
	}
	for _, c := range slices.Concat(e.ToolCalls, e.RefusedCalls) {
		words = append(words, string(c.Status))
	}
	return strings.Join(words, " ")
}
