package catalog_test

import (
	"bytes"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/spanseal/spanseal/internal/cli/check"
	"github.com/spanseal/spanseal/internal/ingest/catalog"
	"github.com/spanseal/spanseal/internal/testutil/spantest"
	"github.com/spanseal/spanseal/record"
)

func suggest(t *testing.T, requests [][]byte) string {
	config := check.NewDefaultConfig()
	config.Survey = catalog.NewSurvey(key)
	checker, err := check.New(config, key)
	require.NoError(t, err)
	require.NoError(t, checker.Read(t.Context(), bytes.NewReader(bytes.Join(requests, nil))))
	return config.Survey.Suggest()
}

func TestASuggestedCatalogReadsItsCapture(t *testing.T) {
	requests := capture(t, "python-langgraph-refunds/parallel")
	text := suggest(t, requests)
	assert.NotRegexp(t, "CANARY|ord_7|api_key|session_token", text)
	var got [][]any
	for _, e := range replay(t, text, requests) {
		got = append(got, []any{e.RequestedAction.Resource.ID, e.RequestedAction.Amount, len(e.ToolCalls[0].DownstreamEffects)})
	}
	assert.Contains(t, got, []any{"ord_7", record.Amount{Value: "40.5", Currency: "EUR"}, 1}, text)
}

func TestOddNamesGiveAValidCatalog(t *testing.T) {
	odd := call("a\"b: ${env:X}\n#", `{"in":1,"if":2,"_":3,"a b":4,"DE89370400440532013000":5,"x@example.com":6,"userId":7,"deep":{"er":{"est":1}}}`, "ok")
	request, err := new(ptrace.JSONMarshaler).MarshalTraces(spantest.Traces(odd))
	require.NoError(t, err)
	text := suggest(t, [][]byte{request})
	assert.NotRegexp(t, "DE89|example.com", text)
	assert.Equal(t, record.Resource{Type: "user", ID: "7"}, action(t, text, odd).RequestedAction.Resource, text)
}
