package auditredactprocessor

import (
	"math"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/spanseal/spanseal/internal/jsonlex"
)

// maxLayers is how many layers of escaping are undone. What lies deeper is taken for content.
const maxLayers = 8

// edit replaces a range of a text.
type edit struct {
	from, to int
	text     string
}

// embedded applies the rules for attribute keys to the members of JSON inside a string, and changes nothing else.
// Secrets and addresses are left to the scan that follows.
func (r *redactor) embedded(text string, inContent bool) string {
	edits := r.edits(text, inContent, 0)
	if edits == nil {
		return text
	}
	var out strings.Builder
	done := 0
	for _, e := range edits {
		out.WriteString(text[done:e.from])
		out.WriteString(e.text)
		done = e.to
	}
	out.WriteString(text[done:])
	return out.String()
}

// edits returns the changes to a text, in order. It follows no grammar, so no fault in the text can hide what comes
// after: any piece between two quotes may hold escaped JSON, and is a member's name if a colon follows.
func (r *redactor) edits(text string, inContent bool, layer int) (edits []edit) {
	for from := 0; from < len(text); {
		end := jsonlex.NextQuote(text, from, '"')
		piece := text[from:end]
		escaped := strings.IndexByte(piece, '\\') >= 0
		if escaped && mayHoldEscapedName(piece) {
			edits = r.appendEscaped(edits, piece, from, inContent, layer+1)
		}
		if from > 0 && end < len(text) && strings.HasPrefix(trimSpace(text[end+1:]), ":") {
			if escaped {
				// Python's repr doubles the backslash before a quote.
				name, _ := unescape(nil, strings.TrimRight(piece, `\`), math.MaxInt)
				piece = string(name)
			}
			if how := r.ruleFor(piece).within(piece, inContent); how.treatment != treatScrub {
				e := r.member(text, from-1, end+1, how, inContent)
				if e.text != "" {
					edits = append(edits, e)
				}
				end = e.to - 1
			}
		}
		from = end + 1
	}
	return edits
}

// member returns the edit for the value of the member whose quoted name is text[start:end]. It has no text if the value
// stays. Where a value is cut short or malformed, nothing tells where it ends, and the rest of the text goes with it.
func (r *redactor) member(text string, start, end int, how rule, inContent bool) edit {
	rest := trimSpace(trimSpace(text[end:])[len(":"):])
	from := len(text) - len(rest)
	before := strings.TrimRight(text[:start], space+`\`)
	if !strings.ContainsAny(rest[:min(1, len(rest))], `"{[`) && !strings.HasSuffix(before, "{") && !strings.HasSuffix(before, ",") {
		return edit{to: from} // A quoted word in a sentence.
	}
	decoder := jsontext.NewDecoder(strings.NewReader(rest), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	value, err := decoder.ReadValue()
	kind, after := value.Kind(), trimSpace(rest[len(value):])
	switch {
	case err != nil, kind == '"' && after != "" && after[0] != ',' && after[0] != '}':
		return edit{from, len(text), quote(r.fingerprint(text[end:]))}
	case kind != '"' && kind != '{' && kind != '[' && how.treatment != treatPayload:
		return edit{to: from}
	}
	e := edit{from: from, to: from + len(value)}
	if kind == '"' {
		value, _ = jsontext.AppendUnquote(nil, value) // Broken UTF-8 becomes U+FFFD.
	}
	if kept := r.text(string(value), how, inContent); kept != string(value) {
		e.text = quote(kept)
	}
	return e
}

// appendEscaped appends the edits within a piece that begins at offset, once a layer of its escapes is undone.
func (r *redactor) appendEscaped(edits []edit, piece string, offset int, inContent bool, layer int) []edit {
	if layer > maxLayers {
		return append(edits, edit{offset, offset + len(piece), r.fingerprint(piece)})
	}
	plain, _ := unescape(make([]byte, 0, len(piece)), piece, math.MaxInt)
	if string(plain) == piece {
		return edits // Its backslashes escape nothing.
	}
	inner := r.edits(string(plain), inContent, layer)
	plain = plain[:0]
	// locate turns offsets in the plain text, which it must be given in order, into those of the escaped one.
	locate := func(at int) int {
		var taken int
		plain, taken = unescape(plain, piece, at)
		piece, offset = piece[taken:], offset+taken
		return offset
	}
	for _, e := range inner {
		quoted := quote(e.text)
		edits = append(edits, edit{locate(e.from), locate(e.to), quoted[1 : len(quoted)-1]})
	}
	return edits
}

// mayHoldEscapedName reports whether a colon may follow an escaped quote.
func mayHoldEscapedName(piece string) bool {
	// Such an escape can stand for the quote, the colon, white space or a part of another escape.
	if strings.Contains(piece, `\u00`) {
		return true
	}
	for {
		before, after, found := strings.Cut(piece, ":")
		if !found {
			return false
		}
		// An escape before the colon may also be one of white space.
		before = strings.TrimRight(before, space)
		if strings.HasSuffix(before, `"`) || len(before) > 1 && before[len(before)-2] == '\\' {
			return true
		}
		piece = after
	}
}

// unescape appends the start of text to plain, without JSON's escapes, until plain has size bytes. It also returns how
// much of text that took. A backslash that begins no escape stays.
func unescape(plain []byte, text string, size int) (_ []byte, taken int) {
	for taken < len(text) && len(plain) < size {
		char, n := utf8.DecodeRuneInString(text[taken:])
		if char == '\\' {
			if meant, length := jsonlex.Escape(text[taken:]); length > 0 {
				char, n = meant, length
			} else if meant == utf8.RuneError {
				char, n = meant, len(`\ud800`)
			}
		}
		plain, taken = utf8.AppendRune(plain, char), taken+n
	}
	return plain, taken
}

const space = " \t\r\n"

func trimSpace(text string) string {
	for text != "" && text[0] <= ' ' {
		text = text[1:]
	}
	return text
}

func quote(text string) string { return string(jsonlex.AppendString(nil, text)) }
