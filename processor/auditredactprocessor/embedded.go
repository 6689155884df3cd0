package auditredactprocessor

import (
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// embedded applies the rules for attribute keys to the members of JSON inside a string, and changes nothing else.
// Secrets and addresses are left to the scan that follows. Text that is cut short inside such a member loses its rest.
func (r *redactor) embedded(text string, inContent bool) string {
	start := jsonStart(text)
	if start < 0 {
		return text
	}
	decoder := newDecoder(text[start:])
	offset := func() int { return start + int(decoder.InputOffset()) }
	var out []byte
	done := 0
	replace := func(from int, kept string) {
		// Only the separator and white space stand between the last token and the value.
		from = len(text) - len(strings.TrimLeft(text[from:], ":, \t\r\n"))
		out, _ = jsontext.AppendQuote(append(out, text[done:from]...), kept) // Broken UTF-8 becomes U+FFFD.
		done = offset()
	}
	for {
		from := offset()
		token, err := decoder.ReadToken()
		if err != nil {
			// More JSON may follow other text, as in a stream of server-sent events.
			next := objectStart(text[from:])
			if next < 0 {
				break
			}
			start = from + next
			decoder = newDecoder(text[start:])
			continue
		}
		if token.Kind() != '"' {
			continue
		}
		word := token.String()
		if container, n := decoder.StackIndex(decoder.StackDepth()); container != '{' || n%2 == 0 {
			// Each level of JSON in JSON doubles its backslashes, so the depth is logarithmic in the length.
			if kept := r.embedded(word, inContent); kept != word {
				replace(from, kept)
			}
			continue
		}
		how := r.ruleFor(word).within(word, inContent)
		if kind := decoder.PeekKind(); how.treatment == treatScrub || how.treatment != treatPayload && !strings.ContainsRune("\"{[\x00", rune(kind)) {
			continue
		}
		from = offset()
		value, err := decoder.ReadValue()
		if err != nil {
			replace(from, r.fingerprint(text[from:]))
			return string(out)
		}
		if value.Kind() == '"' {
			value, _ = jsontext.AppendUnquote(nil, value) // As above.
		}
		if kept := r.text(string(value), how, inContent); kept != string(value) {
			replace(from, kept)
		}
	}
	if done == 0 {
		return text
	}
	return string(out) + text[done:]
}

func newDecoder(text string) *jsontext.Decoder {
	return jsontext.NewDecoder(strings.NewReader(text), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
}

// jsonStart returns where JSON with an object in it starts, also after a log line's prefix, or -1.
func jsonStart(text string) int {
	brace := objectStart(text)
	if brace < 0 {
		return -1
	}
	// The object may be one of a list, or inside a string.
	before := text[:brace]
	if strings.TrimLeft(before, "[\" \t\r\n") == "" {
		return 0
	}
	if list := strings.TrimRight(before, " \t\r\n"); strings.HasSuffix(list, "[") {
		return len(list) - 1
	}
	return brace
}

// objectStart returns the first brace that a member's name follows, escaped or not, or -1.
func objectStart(text string) int {
	for from := 0; ; {
		brace := strings.IndexByte(text[from:], '{')
		if brace < 0 {
			return -1
		}
		from += brace + 1
		if rest := strings.TrimLeft(text[from:], " \t\r\n"); strings.HasPrefix(rest, `"`) || strings.HasPrefix(rest, `\`) {
			return from - 1
		}
	}
}
