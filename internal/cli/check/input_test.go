package check

import (
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/spanseal/spanseal/internal/redact"
)

const request = `{"resourceSpans":[{"scopeSpans":[{"spans":[{"name":"a"}]}]}]}`

func readText(t *testing.T, text string) (*Checker, error) {
	c, err := New(NewDefaultConfig(), redact.NewKey([32]byte{}))
	require.NoError(t, err)
	return c, c.Read(t.Context(), iotest.HalfReader(strings.NewReader(text)))
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	two := request + "\n" + request + "\n"
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(two)
	require.NoError(t, err)
	for name, text := range map[string]string{
		"as written": two, "no last newline": strings.TrimSpace(two), "one line": request + request,
		"CRLF and blank lines": strings.ReplaceAll(two, "\n", "\r\n\r\n"), "a byte order mark": "\uFEFF" + two, "UTF-16": utf16,
		"indented":      strings.ReplaceAll(two, "[", "[\n  "),
		"snake case":    strings.NewReplacer("resourceSpans", "resource_spans", "scopeSpans", "scope_spans").Replace(two),
		"other members": strings.ReplaceAll(two, `{"resourceSpans"`, `{"resource_id":{"a":1},"resourceSpans"`),
		"other signals": two + `{"resourceMetrics":[]}{}`,
	} {
		c, err := readText(t, text)
		require.NoError(t, err, name)
		require.Equal(t, 2, c.Spans, name)
	}
}

func TestErrorsNameTheLineAndQuoteNothing(t *testing.T) {
	before := strings.Repeat(request+"\n", 1000) + "\n"
	for want, text := range map[string]string{
		"holds no OTLP request":                   " \n",
		"line 1002: the request is cut short":     before + "{\n" + `"resourceSpans":["CANARY`,
		"line 1002: what starts here is not JSON": before + "CANARY\n" + before,
		"line 1002: not an OTLP request":          before + "{\n" + `"CANARY":1}` + "\n" + before,
		"line 1: not an OTLP request":             "[" + request + "]",
		"line 1002: not valid OTLP traces":        before + strings.Replace(request, `"name":"a"`, `"name":"CANARY","startTimeUnixNano":"CANARY"`, 1),
		"line 1: not valid OTLP logs":             `{"resourceLogs":[{"scopeLogs":[{"logRecords":[{"traceId":"CANARY"}]}]}]}`,
	} {
		_, err := readText(t, text)
		require.ErrorContains(t, err, want)
		require.NotContains(t, err.Error(), "CANARY")
	}
}
