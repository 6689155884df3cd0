package auditredactprocessor

import (
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/spanseal/spanseal/internal/redact"
)

func redactText(text string) string { return newRedactor(testKey).text(text, rule{}, false) }

func TestContentIsFoundInTextThatIsNotJSON(t *testing.T) {
	for name, c := range map[string]struct{ text, want string }{
		"after NaN":              {`{"score": NaN, "prompt": "a", "n": 1}`, `{"score": NaN, "prompt": "#", "n": 1}`},
		"after a doubled comma":  {`{"n":1,,"arguments":{"to":"a"}}`, `{"n":1,,"arguments":"#"}`},
		"after a missing comma":  {`{"n":1 "prompt":"a"}`, `{"n":1 "prompt":"#"}`},
		"after a line break":     {"{\"note\":\"b\nc\",\"prompt\":\"a\"}", "{\"note\":\"b\nc\",\"prompt\":\"#\"}"},
		"after a bad escape":     {`{"dir":"C:\work","prompt":"a"}`, `{"dir":"C:\work","prompt":"#"}`},
		"after a stray quote":    {`{"size":"5" disk","prompt":"a"}`, `{"size":"5" disk","prompt":"#"}`},
		"after an elision":       {`{"ids":[1,2,...],"messages":[{"b":"a"}]}`, `{"ids":[1,2,...],"messages":"#"}`},
		"with its start cut off": {`del":"m","prompt":"a"}`, `del":"m","prompt":"#"}`},
		"with bare quotes":       {`{"prompt":"say "a" now"}`, `{"prompt":"#"`},
		"in logfmt":              {`level=info body="{\"prompt\":\"a\",\"n\":1}" took=3ms`, `level=info body="{\"prompt\":\"#\",\"n\":1}" took=3ms`},
		"in logfmt, after words": {`msg="sent {\"args\":[1]}" next="{\"input\":\"a\"}"`, `msg="sent {\"args\":\"#\"}" next="{\"input\":\"#\"}"`},
		"in logfmt, cut short":   {`body="{\"prompt\":\"cut sho`, `body="{\"prompt\":\"#\"`},
		"in logfmt, twice over":  {`b="{\"b\":\"{\\\"prompt\\\":\\\"a\\\"}\"}"`, `b="{\"b\":\"{\\\"prompt\\\":\\\"#\\\"}\"}"`},
		"in Go's quoting":        {`b="\x1b é {\"prompt\":\"a\"}": refused`, `b="\x1b é {\"prompt\":\"#\"}": refused`},
		"escaped, but unquoted":  {"sent\n{\\\"prompt\\\":\\\"a\\\"}\n", "sent\n{\\\"prompt\\\":\\\"#\\\"}\n"},
		"in .NET's quoting":      {`b="{\u0022prompt\u0022:\u0022a\u0022}"`, `b="{\u0022prompt\u0022:\"#\"}"`},
		"in Python's quoting":    {`b'{"b":"{\\"prompt\\":\\"a\\"}"}'`, `b'{"b":"{\\"prompt\\":"#"`},
		"with an escaped colon":  {`{"b":"{\u0022prompt\u0022\u003a\u0022secret\u0022}"}`, `{"b":"{\u0022prompt\u0022\u003a\"#\"}"}`},
		"with an escaped space":  {`{"b":"{\"prompt\"\u0020:\"a\"}"}`, `{"b":"{\"prompt\"\u0020:\"#\"}"}`},
		"with an escaped escape": {`b="c=\"{\\\"prompt\\\"\u005cu003A\\\"a\\\"}\""`, `b="c=\"{\\\"prompt\\\"\u005cu003A\\\"#\\\"}\""`},
		// Nothing tells the first from the second, whose value has a bare quote and is cut short.
		"as a string in words":  {`step "output": "ok" took=3ms`, `step "output": "#"`},
		"cut short in words":    {`step "output": "a 5" disk for Jane Do`, `step "output": "#"`},
		"under an escaped name": {`{"pr\u006fmpt":"a"}`, `{"pr\u006fmpt":"#"}`},
	} {
		kept := redactText(c.text)
		assert.Equal(t, c.want, shape(kept), name)
		assert.Equal(t, kept, redactText(kept), "a second pass, %s", name)
	}
}

func TestQuotedWordsAreNoMembers(t *testing.T) {
	for _, text := range []string{
		`parsing "input": invalid syntax`, `msg="field \"arguments\": required" n=1`, `{"keys":["prompt","input"],"a":":"}`, `"prompt"`, `":`,
	} {
		assert.Equal(t, text, redactText(text))
	}
}

func TestBackslashesThatEscapeNothingStay(t *testing.T) {
	for _, text := range []string{`open C:\u00_data failed`, `open C:\w: denied`} {
		assert.Equal(t, text, redactText(text))
	}
}

func TestEscapingChangesNoFingerprint(t *testing.T) {
	stripper := redact.New(testKey)
	for member, value := range map[string]string{`"prompt":"é \"a\"\n\ud83d\ude00"`: "é \"a\"\n😀", `"args": {"b": 1, "a": "\\"}`: `{"a":"\\","b":1}`} {
		text := `{"n":NaN,` + member + `}`
		for range 4 {
			assert.Contains(t, redactText(text), stripper.FingerprintText(value), text)
			text = "body=" + strconv.Quote(text)
		}
	}
}

func TestDeepEscapingIsNotUndoneForEver(t *testing.T) {
	var text strings.Builder
	for layer := range 100 {
		text.WriteString(`:\` + strings.Repeat("u005c", layer) + "u0022")
	}
	text.WriteString(`CANARY`)
	assert.NotContains(t, redactText(text.String()), "CANARY")
}

// FuzzText checks that secret members are gone whatever text surrounds them, escaped or not.
func FuzzText(f *testing.F) {
	for _, seed := range []string{`}`, `,"error":{"a":1}}`, `,"prompt":`, `,"a":"{\"args\":[`, "\xff"} {
		f.Add("{", seed)
		f.Add(seed, "}")
	}
	r := newRedactor(testKey)
	f.Fuzz(func(t *testing.T, before, after string) {
		text := strings.ReplaceAll(before, "C", "") + `,"prompt":"CANARY","token":"CANARY"` + strings.ReplaceAll(after, "C", "")
		require.NotContains(t, r.text(text, rule{}, false), `CANARY`)
		require.NotContains(t, r.text("body="+strconv.Quote(text), rule{}, false), `CANARY`)
	})
}

func BenchmarkText(b *testing.B) {
	const (
		plain = `{"level":"info","route":"/v1/invoices/7","status":200,"took":0.0131,"tags":["erp","eu"],"peer":{"host":"erp.example","port":443}}`
		chat  = `{"model":"m","temperature":0.2,"messages":[{"role":"user","content":"clear invoice 7, if it matches its order"}],"stream":true}`
	)
	for name, text := range map[string]string{
		"words": "cleared invoice inv_2027_00412 against purchase order 7731", "logfmt": `level=info msg="cleared invoice" route="/v1/invoices/7" took=13ms`,
		"json": plain, "content": chat, "nested": `{"body":` + strconv.Quote(chat) + `}`,
		"long": `{"note":` + strconv.Quote(strings.Repeat("he said: \"it matches its order\"\n", 500)) + `}`,
	} {
		b.Run(name, func(b *testing.B) {
			r := newRedactor(testKey)
			for b.Loop() {
				r.text(text, rule{}, false)
			}
		})
	}
}
