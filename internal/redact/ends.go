package redact

import (
	"strings"

	"github.com/spanseal/spanseal/internal/jsonlex"
)

// closingQuote returns the index of the quote that closes the one at i, or len(v) if the text was cut short.
func closingQuote(v string, i int) int { return jsonlex.NextQuote(v, i+1, v[i]) }

// closingBracket returns the index after the bracket that closes the one at i, or len(v).
func closingBracket(v string, i int) int {
	for depth := 0; i < len(v); i++ {
		switch v[i] {
		case '"', '\'':
			i = closingQuote(v, i)
		case '{', '[':
			depth++
		case '}', ']':
			if depth--; depth == 0 {
				return i + 1
			}
		}
	}
	return len(v)
}

// wordEnd returns the end of a value without quotes. A password may hold any punctuation, so the value ends only at
// white space, at the quote that closes the text around it, or where the next name=value begins.
func wordEnd(v string, i int) int {
	for i < len(v) && !is(v[i], classSpace) && !endsText(v, i) && !nextPair(v, i, "&;,") {
		i++
	}
	return i
}

// lineEnd returns the end of a value that may hold spaces. A header's value may also hold name=value pairs.
func lineEnd(v string, i int, header bool) int {
	for ; i < len(v) && !is(v[i], classBreak) && (header || !nextPair(v, i, ";")); i++ {
		if header && v[i] == '"' && v[i-1] == '=' && is(at(v, i+1), classToken) {
			i = closingQuote(v, i)
		} else if endsText(v, i) {
			break
		}
	}
	return min(i, len(v))
}

// endsText reports whether v[i] is a closing quote, or the backslashes that escape a quote.
func endsText(v string, i int) bool {
	if v[i] == '\\' {
		return strings.HasPrefix(strings.TrimLeft(window(v, i, 1<<maxLayers)[i:], `\`), `"`)
	}
	return is(v[i], classQuote) && (i+1 == len(v) || strings.IndexByte(",;)]}>/ \t\r\n\\\"'", v[i+1]) >= 0)
}

func nextPair(v string, i int, separators string) bool {
	return !is(v[i], classAlnum) && strings.IndexByte(separators, v[i]) >= 0 && startsPair(v, i)
}

// startsPair reports whether name=value follows the separator at i.
func startsPair(v string, i int) bool {
	w := window(v, i, maxName)
	end := skip(w, skip(w, i+1, classBlank), className)
	if v[i] == ';' {
		end = skip(w, end, className|classBlank) // User Id=
	}
	return end > i+1 && at(v, end) == '='
}
