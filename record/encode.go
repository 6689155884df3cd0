package record

import (
	"maps"
	"slices"

	"github.com/spanseal/spanseal/internal/jsonlex"
)

// enclose finishes an object or array whose members were each appended after a
// comma, from start on.
func enclose(b []byte, start int, open, end byte) []byte {
	if len(b) == start {
		return append(b, open, end)
	}
	b[start] = open
	return append(b, end)
}

// appendText appends a member, given as its comma, name and colon, unless s is empty.
func appendText(b []byte, member, s string) []byte {
	if s == "" {
		return b
	}
	return jsonlex.AppendString(append(b, member...), s)
}

func appendTexts[T ~string](b []byte, items []T) []byte {
	start := len(b)
	for _, item := range items {
		b = jsonlex.AppendString(append(b, ','), string(item))
	}
	return enclose(b, start, '[', ']')
}

func appendObjects[T any](b []byte, items []T, appendJSON func(*T, []byte) []byte) []byte {
	start := len(b)
	for i := range items {
		b = appendJSON(&items[i], append(b, ','))
	}
	return enclose(b, start, '[', ']')
}

func appendMap(b []byte, m map[string]string) []byte {
	start := len(b)
	asWritten := func(a, b string) int { return jsonlex.CompareKeys(jsonlex.Repair(a), jsonlex.Repair(b)) }
	for _, key := range slices.SortedFunc(maps.Keys(m), asWritten) {
		b = jsonlex.AppendString(append(b, ','), key)
		b = jsonlex.AppendString(append(b, ':'), m[key])
	}
	return enclose(b, start, '{', '}')
}
