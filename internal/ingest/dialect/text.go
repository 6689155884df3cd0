package dialect

import (
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"go.opentelemetry.io/collector/pdata/pcommon"
)

type attributes struct{ pcommon.Map }

// text returns the first of the named attributes that has a value. Maps and
// arrays are given as JSON.
func (a attributes) text(keys ...string) string {
	for _, key := range keys {
		if value, ok := a.Get(key); ok {
			if text := value.AsString(); text != "" {
				return text
			}
		}
	}
	return ""
}

// isName reports whether text has the shape of an id or a code, not of prose.
func isName(text string) bool {
	const longest = 128
	return text != "" && len(text) <= longest && !strings.ContainsFunc(text, func(c rune) bool {
		return (c < 'a' || c > 'z') && (c < 'A' || c > 'Z') && (c < '0' || c > '9') && !strings.ContainsRune("_-.:/|", c)
	})
}

var lenient = json.JoinOptions(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))

// decode reports whether text is JSON of the shape of T. It returns no part of
// other text: a list of messages that was cut short seems to end elsewhere.
func decode[T any, Text string | jsontext.Value](text Text) (value T, ok bool) {
	if len(text) == 0 || json.Unmarshal([]byte(text), &value, lenient) != nil {
		return *new(T), false
	}
	return value, true
}

// object is a JSON object whose members are not yet decoded.
type object map[string]jsontext.Value

// objectOf returns nil if text is no JSON object.
func objectOf[Text string | jsontext.Value](text Text) object {
	o, _ := decode[object](text)
	return o
}

// text returns the content of a string, or any other member but null as JSON.
// Wrappers carry the same arguments in either form.
func (o object) text(name string) string { return unquote(o[name]) }

func unquote(value jsontext.Value) string {
	switch value.Kind() {
	case '"':
		text, _ := decode[string](value)
		return text
	case 'n':
		return ""
	default:
		return string(value)
	}
}

// at follows names that are joined by dots.
func (o object) at(place string) jsontext.Value {
	name, rest, deeper := strings.Cut(place, ".")
	if deeper {
		return objectOf(o[name]).at(rest)
	}
	return o[name]
}

// objectWith makes an object of names and strings.
func objectWith(pairs ...string) object {
	o := object{}
	for pair := range slices.Chunk(pairs, 2) {
		o[pair[0]], _ = jsontext.AppendQuote(nil, pair[1]) // broken UTF-8 is replaced
	}
	return o
}
