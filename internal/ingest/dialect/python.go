package dialect

import (
	"bytes"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// JSON returns Python's printed form of a dict or a list as JSON, and any other text as it is.
func JSON(text string) string {
	if !strings.Contains(text, "'") || jsontext.Value(text).IsValid(lenient) {
		return text
	}
	if converted, rest := pythonLiteral(text); converted != "" && strings.TrimSpace(rest) == "" {
		return converted
	}
	return text
}

// pythonLiteral converts the dict, list or tuple with which text begins. It
// returns "" if that holds anything but plain data.
func pythonLiteral(text string) (converted, rest string) {
	var out []byte
	for depth := 0; text != ""; {
		n := 1
		switch c := text[0]; c {
		case '{', '[', '(':
			out, depth = append(out, "{[["[strings.IndexByte("{[(", c)]), depth+1
		case '}', ']', ')':
			out, depth = append(bytes.TrimSuffix(out, []byte(",")), "}]]"[strings.IndexByte("}])", c)]), depth-1
		case ',', ':':
			out = append(out, c)
		case ' ', '\n':
		case '\'', '"':
			var content string
			if content, n = pythonString(text); n == 0 {
				return "", ""
			}
			out, _ = jsontext.AppendQuote(out, content) // broken UTF-8 is replaced
		default:
			n = max(1, strings.IndexAny(text, ",:}]) \n"))
			word := text[:n]
			if constant, ok := pythonConstants[word]; ok {
				word = constant
			}
			out = append(out, word...)
		}
		if text = text[n:]; depth <= 0 {
			break
		}
	}
	if kind := jsontext.Value(out).Kind(); kind != '{' && kind != '[' || !jsontext.Value(out).IsValid(lenient) {
		return "", ""
	}
	return string(out), text
}

var pythonConstants = map[string]string{"True": "true", "False": "false", "None": "null"}

// pythonString returns the content and the length of the string with which text begins, or 0.
func pythonString(text string) (content string, n int) {
	var b strings.Builder
	for rest := text[1:]; rest != ""; {
		if rest[0] == text[0] {
			return b.String(), len(text) - len(rest) + 1
		}
		c, _, tail, err := strconv.UnquoteChar(rest, text[0])
		if err != nil {
			break
		}
		b.WriteRune(c)
		rest = tail
	}
	return "", 0
}
