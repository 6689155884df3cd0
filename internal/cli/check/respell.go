package check

import (
	"bytes"
	"encoding/base64"
	"fmt"

	"github.com/go-json-experiment/json/jsontext"
)

// oldNames are still written by Tempo and Grafana. pdata would skip them in silence.
var oldNames = map[string]string{
	`"batches"`:                     `"resourceSpans"`,
	`"instrumentationLibrarySpans"`: `"scopeSpans"`,
	`"instrumentationLibrary"`:      `"scope"`,
}

var idNames = map[string]bool{
	`"traceId"`: true, `"spanId"`: true, `"parentSpanId"`: true, `"trace_id"`: true, `"span_id"`: true, `"parent_span_id"`: true,
}

// respell gives a request, which is valid JSON, today's names, and ids in hex
// where it has them in base64. No name of a member is the sender's to choose.
func respell(request jsontext.Value) []byte {
	decoder := jsontext.NewDecoder(bytes.NewBuffer(request), lenient...)
	var out []byte
	copied, afterID := 0, false
	for {
		if decoder.PeekKind() != '"' {
			if _, err := decoder.ReadToken(); err != nil {
				return append(out, request[copied:]...)
			}
			afterID = false
			continue
		}
		text, _ := decoder.ReadValue()
		within, count := decoder.StackIndex(decoder.StackDepth())
		isName, replacement := within == '{' && count%2 == 1, ""
		if isName {
			replacement = oldNames[string(text)]
		} else if afterID {
			replacement = hexID(text)
		}
		if end := int(decoder.InputOffset()); replacement != "" {
			out, copied = append(append(out, request[copied:end-len(text)]...), replacement...), end
		}
		afterID = isName && idNames[string(text)]
	}
}

// hexID returns "" unless quoted is base64 with padding, which both kinds of id have.
func hexID(quoted jsontext.Value) string {
	text, _ := jsontext.AppendUnquote(nil, quoted)
	id, err := base64.StdEncoding.AppendDecode(nil, text)
	if err != nil || !bytes.HasSuffix(text, []byte("=")) {
		return ""
	}
	return fmt.Sprintf(`"%x"`, id)
}
