package check

import (
	"compress/gzip"
	"encoding/base64"
	"encoding/binary"
	"encoding/hex"
	"os"
	"regexp"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/ptrace"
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
		"an array":      "[" + request + ",\n" + request + "]", "arrays": "[" + request + "][][" + request + "]",
		"blank first line": "\n" + two, "gzip": gzipped(t, two), "two gzips": gzipped(t, request) + gzipped(t, request),
	} {
		c, err := readText(t, text)
		require.NoError(t, err, name)
		require.Equal(t, 2, c.Spans, name)
	}
}

func gzipped(t *testing.T, text string) string {
	var out strings.Builder
	w := gzip.NewWriter(&out)
	_, err := w.Write([]byte(text))
	require.NoError(t, err)
	require.NoError(t, w.Close())
	return out.String()
}

func framed(request string) string {
	return string(binary.BigEndian.AppendUint32(nil, uint32(len(request)))) + request
}

func TestEveryFormOfACaptureGivesTheSameFacts(t *testing.T) {
	lines := func(name string) []string {
		text, err := os.ReadFile("../../../testdata/captures/claude-code/" + name)
		require.NoError(t, err)
		return strings.Split(strings.TrimSpace(string(text)), "\n")
	}
	spans, logs := lines("failure.jsonl"), lines("failure.logs.jsonl")
	var bareSpans, bareLogs, frames, wrapped string
	for _, line := range spans {
		traces, err := new(ptrace.JSONUnmarshaler).UnmarshalTraces([]byte(line))
		require.NoError(t, err)
		body, err := new(ptrace.ProtoMarshaler).MarshalTraces(traces)
		require.NoError(t, err)
		bareSpans, frames, wrapped = bareSpans+string(body), frames+framed(string(body)), wrapped+`{"metrics":{},"trace":`+line+"}"
	}
	for _, line := range logs {
		records, err := new(plog.JSONUnmarshaler).UnmarshalLogs([]byte(line))
		require.NoError(t, err)
		body, err := new(plog.ProtoMarshaler).MarshalLogs(records)
		require.NoError(t, err)
		bareLogs, frames = bareLogs+string(body), frames+framed(string(body))
	}
	inBase64 := func(text string) string {
		return regexp.MustCompile(`"(traceId|spanId|parentSpanId)":"\w+"`).ReplaceAllStringFunc(text, func(member string) string {
			name, value, _ := strings.Cut(member, ":")
			id, err := hex.DecodeString(strings.Trim(value, `"`))
			require.NoError(t, err)
			return name + `: "` + base64.StdEncoding.EncodeToString(id) + `"`
		})
	}
	facts := func(files ...string) []byte {
		c, err := New(NewDefaultConfig(), redact.NewKey([32]byte{}))
		require.NoError(t, err)
		for _, text := range files {
			require.NoError(t, c.Read(t.Context(), strings.NewReader(text)))
		}
		return c.stored
	}
	spanText, logText := strings.Join(spans, "\n"), strings.Join(logs, "\n")
	batches := strings.ReplaceAll(spanText, `"resourceSpans"`, `"batches"`)
	want := facts(spanText, logText)
	require.Greater(t, len(want), len(facts(logText)))
	for name, files := range map[string][]string{
		"bodies of requests":           {bareSpans, gzipped(t, bareLogs)},
		"the file exporter's protobuf": {frames},
		"Tempo 1":                      {inBase64(batches), inBase64(logText)},
		"Tempo 2":                      {inBase64(wrapped), logText},
		"Grafana":                      {strings.NewReplacer(`"scopeSpans"`, `"instrumentationLibrarySpans"`, `"scope"`, `"instrumentationLibrary"`).Replace(batches), logText},
	} {
		require.Equal(t, want, facts(files...), name)
	}
}

func TestErrorsNameTheLineAndQuoteNothing(t *testing.T) {
	before := strings.Repeat(request+"\n", 1000) + "\n"
	for want, text := range map[string]string{
		"holds no OTLP request":                   " \n",
		"line 1002: the request is cut short":     before + "{\n" + `"resourceSpans":["CANARY`,
		"line 1002: what starts here is not JSON": before + "CANARY\n" + before,
		"line 1002: not an OTLP request":          before + "{\n" + `"CANARY":1}` + "\n" + before,
		"line 3: not an OTLP request":             "[\n" + request + ",\n" + `"CANARY"]`,
		"line 2: the request is cut short":        "[" + request + ",\n" + `{"CANARY":`,
		"line 1: the request is cut short":        "[" + request,
		"not whole OTLP traces or logs":           "\n\x7f\x12CANARY",
		"protobuf request 2: is cut short":        framed("") + "\x00\xff\xff\xffCANARY",
		"protobuf request 1: not whole":           framed("CANARY"),
		"zstd":                                    framed("\x28\xb5\x2f\xfdCANARY"),
		"the gzip file is cut short":              gzipped(t, request)[:30],
		"line 1: not an OTLP request":             `{"trace":{"CANARY":1}}`,
		"damaged gzip":                            "\x1f\x8bCANARY",
		"gzip: invalid checksum":                  strings.TrimSuffix(gzipped(t, before), "\x00") + "\x01",
		"line 1002: not valid OTLP traces":        before + strings.Replace(request, `"name":"a"`, `"name":"CANARY","startTimeUnixNano":"CANARY"`, 1),
		"line 1: not valid OTLP logs":             `{"resourceLogs":[{"scopeLogs":[{"logRecords":[{"traceId":"CANARY"}]}]}]}`,
	} {
		_, err := readText(t, text)
		require.ErrorContains(t, err, want)
		require.NotContains(t, err.Error(), "CANARY")
	}
}
