package auditredactprocessor

import (
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/pcommon"

	"github.com/spanseal/spanseal/internal/fact"
	"github.com/spanseal/spanseal/internal/redact"
)

var testKey = redact.NewKey([32]byte{1})

// shape shows a mask as █, a pseudonym as ☺ and a fingerprint as #.
func shape(text string) string {
	for pattern, sign := range map[string]string{`\[masked:\w{16}\]`: "█", `pseudonym:\w{32}`: "☺", `hmac-sha256:\w{64}`: "#"} {
		text = regexp.MustCompile(pattern).ReplaceAllString(text, sign)
	}
	return text
}

func redactOne(t *testing.T, key string, raw any) pcommon.Value {
	attributes := pcommon.NewMap()
	require.NoError(t, attributes.PutEmpty(key).FromRaw(raw))
	newRedactor(testKey).attributes(attributes, false)
	v, ok := attributes.Get(key)
	require.True(t, ok)
	return v
}

func TestAttributes(t *testing.T) {
	for _, c := range []struct {
		key   string
		value any
		want  string
	}{
		{"url.full", "https://a:b@erp.example/7?token=c&page=2", "https://█@erp.example/7?token=█&page=2"},
		{"http.request.header.cookie", []any{"a=1", "b=2"}, `["█","█"]`},
		{"user.email", "Ann@example.org", "☺"},
		{"pin", 1234, "█"},
		{"payment.source", 4111111111111111, "█"},
		{"credentials", map[string]any{"user": "a"}, "█"},
		{"private_key", []byte{1, 2}, "█"},
		{"config", map[string]any{"db": map[string]any{"password": "a", "port": 5432}}, `{"db":{"password":"█","port":5432}}`},
		{"by_user", map[string]any{"ann@example.org": []any{1}}, `{"☺":[1]}`},
		{"gen_ai.input.messages", []any{map[string]any{"role": "user"}}, "#"},
		{"gen_ai.prompt.0.content", "a", "#"},
		{"unlisted.systemPrompt", "a", "#"},
		{"gen_ai.tool.call.result", 42, "#"},
		{"agent_audit.tool_call.arguments.role", "admin", "#"},
		{"process.command_args", []any{"/bin/agent", "-p", 7}, `["/bin/agent","#","#"]`},
		{"process.command_line", "/bin/agent -p a", "/bin/agent #"},
		{"process.command_line", `["/bin/agent","a"]`, "#"},
		{"exception.message", "no invoice for Ann", "█"},
		{"error.message", "dial tcp 10.0.0.7:5432: Connection refused", "█ (connection refused)"},
		{"error", map[string]any{"type": "Denied", "message": "by Ann"}, `{"message":"█","type":"Denied"}`},
		{"exception.stacktrace", "Error: a\n  at noon\n    at pay (/app/a.js:1:2)\n", "█\n    at pay (/app/a.js:1:2)\n"},
		{"exception.stacktrace", "  File \"a.py\", line 3, in pay\n    pay('a')\nKeyError: 'a'", "  File \"a.py\", line 3, in pay\n█"},
		{"http.request.body", `{"model": "m", "messages": [{"a":"b"}], "token": "c", "input": 1}`, `{"model": "m", "messages": "#", "token": "█", "input": 1}`},
		{"line", `sent [{"n":1},{"body":"{\"prompt\":\"a\"}"}] ok`, `sent [{"n":1},{"body":"{\"prompt\":\"#\"}"}] ok`},
		{"line", `sent {"n":1} got {"output":"a"} in {2} s`, `sent {"n":1} got {"output":"#"} in {2} s`},
		{"http.response.body", "data: {\"id\":1}\n\ndata: {\"content\":\"a\"}\n", "data: {\"id\":1}\n\ndata: {\"content\":\"#\"}\n"},
		{"line", `{"n":1,"prompt":"cut sho`, `{"n":1,"prompt":"#"`},
	} {
		assert.Equal(t, c.want, shape(redactOne(t, c.key, c.value).AsString()), c.key)
	}
	assert.Equal(t, "\uFFFD token=█", shape(string(redactOne(t, "frame", []byte("\xff token=a")).Bytes().AsRaw())))
}

func TestOrdinaryAttributesAreUntouched(t *testing.T) {
	for key, value := range map[string]any{
		"http.route": "/users/{id}", "url.full": "https://erp.example/7?page=2", "http.response.status_code": int64(503),
		"db.query.text":             "SELECT " + strings.Repeat("a_column, ", 500) + "1 FROM users WHERE password = $1",
		"gen_ai.request.max_tokens": int64(512), "llm.token_count.prompt": "10", "llm.input_messages.0.message.role": "user",
		"error": true, "error.type": "TimeoutError", "exception.message": "context deadline exceeded", "error.message": "ShellError",
		"prompt": "<REDACTED>", "batch.messages": int64(3), "message": "cache warmed", "started": int64(1798900978995000009),
		"agent_audit.requested_action.parameters.output": "pdf", "agent_audit.policy.inputs_digest": "sha256:" + strings.Repeat("ab", 32),
		"settings": `{ "retries" : 3, "name": "\u00e9" }`, "digest": []byte{0xff, 0, 1},
	} {
		assert.Equal(t, value, redactOne(t, key, value).AsRaw(), key)
	}
}

func TestValuesThatTheLedgerNeverStoresGetItsFingerprint(t *testing.T) {
	stripper := redact.New(testKey)
	var names []string
	for field := range fact.FieldCount {
		if spec := field.Spec(); spec.Kind == fact.KindSecret && !spec.Internal {
			names = append(names, spec.Name)
		}
	}
	require.GreaterOrEqual(t, len(names), 7)
	for _, name := range names {
		for text, value := range map[string]any{"cleared": "cleared", "true": true, "7": 7, "{}": "{}", `{"a": 1}`: map[string]any{"a": 1}} {
			assert.Equal(t, stripper.FingerprintText(text), redactOne(t, "agent_audit."+name, value).AsString(), name)
		}
	}
}

func TestRuleCacheIsBounded(t *testing.T) {
	r := newRedactor(testKey)
	for i := range 3 * maxCachedKeys {
		r.ruleFor(strconv.Itoa(i))
	}
	assert.LessOrEqual(t, len(r.rules), maxCachedKeys)
}

func BenchmarkToolSpan(b *testing.B) {
	sent, attributes, r := pcommon.NewMap(), pcommon.NewMap(), newRedactor(testKey)
	require.NoError(b, sent.FromRaw(map[string]any{
		"execution_id": "3f9c1d0e7b2a48c6a5d4e3f2", "call_id": "call_3f9c1d0e7b2a48c6a5d4e3f2_1",
		"agent_audit.tool_call.tool":      "erp.update_invoice",
		"agent_audit.tool_call.arguments": `{"invoice":"inv_2027_00412","status":"cleared","note":"matches purchase order 7731"}`,
		"agent_audit.tool_call.result":    `{"ok":true,"change":"chg_99182"}`,
	}))
	for b.Loop() {
		sent.CopyTo(attributes)
		r.attributes(attributes, false)
	}
}
