package redact

import "strings"

// maxOpaque is how much of a value is read to tell whether it looks random.
const maxOpaque = 128

// name is the left side of an assignment.
type name struct {
	start, end int
	quote      byte // or 0
	level      Secrecy
}

// nameBefore reads the name that stands before the operator at op.
func nameBefore(v string, op int) name {
	end := op
	if b := at(v, op-1); b == '?' || b == '.' || b == '+' {
		end-- // ?=, .= and +=
	}
	end = skipBack(v, end, maxName, classBlank)
	if at(v, end-1) == ']' && is(at(v, end-2), classQuote|classLetter) {
		end-- // env["TOKEN"] = and user[password]=
	}
	n := name{start: skipBack(v, end, maxName, className), end: end}
	if quote := at(v, end-1); is(quote, classQuote) {
		n = name{start: skipBack(v, end-1, maxName, className|classBlank), end: end - 1, quote: quote}
	}
	text := v[n.start:n.end]
	switch n.level = SecrecyOf(text); {
	case n.level == secrecyOpaque:
		n.level = SecrecyOf(v[skipBack(v, n.start, maxName, className|classBlank):n.end]) // API key: x
	case strings.EqualFold(text, "value"):
		n.level = SecrecyOf(pairName(v, n.start))
	case (text == "data" || text == "stringData") && inKubernetesSecret(v, n.start):
		n.level = secrecyWord
	case text == "str" || strings.EqualFold(text, "string"):
		n.level = SecrecyOf(v[:n.start]) // token: str = x
	}
	return n
}

// inKubernetesSecret reports whether i is near the kind of a Secret's manifest, which may stand before or after its data.
func inKubernetesSecret(v string, i int) bool {
	before, after, found := strings.Cut(window(v, i, MaxLen)[max(0, i-MaxLen):], "kind")
	for ; found; before, after, found = strings.Cut(after, "kind") {
		kind := strings.TrimLeft(window(after, 0, maxName), "\"': \t")
		if !is(at(before, len(before)-1), classAlnum) && strings.EqualFold(kind[:skip(kind, 0, classAlnum)], "Secret") {
			return true
		}
	}
	return false
}

// assignment handles name=value, name: value, "name": value, name => value and <name>value, given the operator's index.
func (sc *scanner) assignment(v string, op int) int {
	if strings.HasPrefix(v[op:], "://") {
		return sc.userinfo(v, op+len("://"))
	}
	n := nameBefore(v, op)
	if n.level == secrecyNone {
		return 0
	}
	before, value := at(v, n.start-1), operatorEnd(v, op)
	spaced, inQuery := is(at(v, value), classBlank), before == '?' || before == '&'
	switch {
	case v[op] == '>' && before == '<':
		return sc.element(v, op+1, n.level)
	case v[op] == '>':
		return 0
	case v[op] == ':' && n.quote != 0:
		return sc.member(v, skip(v, value, classSpace), n.level, n.quote)
	case v[op] == '=' && n.end == op && spaced && startsPair(v, value):
		return 0 // The value is empty.
	case inQuery && isQueryKey(v[n.start:n.end], v[value:skip(window(v, value, maxOpaque), value, classWord)]):
		n.level = secrecyWord
	case v[op] == ':' && !is(at(v, value), classSpace|classQuote) && isPath(v, n.start, value, n.level):
		if before == ':' {
			return 0
		}
		n.level = secrecyOpaque
	}
	value = skip(v, value, classBlank)
	if next := sc.nextLines(v, value, n); next > 0 {
		return next
	}
	if n.level == secrecyPhrase && !inQuery && !is(at(v, value), classQuote) {
		word, _ := lastWord(v[n.start:n.end])
		header, setting := roleOf(word) == roleHeader, spaced && (n.start == 0 || before == '\n')
		if header || setting || v[op] == ':' || before == ';' {
			return sc.maskValue(v, value, lineEnd(v, value, header), n.level)
		}
	}
	return sc.value(v, value, n.level)
}

// operatorEnd returns the index after :, =, :=, ==, => and their like.
func operatorEnd(v string, op int) int {
	for _, long := range [...]string{":::=", "::=", "===", ":=", "==", "=>"} {
		if strings.HasPrefix(v[op:], long) {
			return op + len(long)
		}
	}
	return op + 1
}

// isPath reports whether the colon between name and value joins the parts of a scope, an ARN or a host and port.
func isPath(v string, name, value int, level Secrecy) bool {
	if before := at(v, name-1); before == ':' || before == '/' {
		return true
	}
	w := window(v, value, maxOpaque)
	return level != secrecyPhrase && all(v[name:value-1], classLetter|classDot) &&
		!is(at(v, skip(w, value, classLower|classJoiner|classDot)), classAlnum)
}

// pairName returns x from {"name": "x", "value": ...} and its like in XML and YAML, given the index of the word value.
func pairName(v string, i int) string {
	const between = classSpace | classQuote
	if i = skipBack(v, i, maxName, between); at(v, i-1) == ',' {
		i = skipBack(v, i-1, maxName, between)
	}
	start := skipBack(v, i, maxName, className)
	if b := at(v, skipBack(v, start, maxName, between)-1); b != ':' && b != '=' {
		return ""
	}
	return v[start:i]
}

// tuple handles ("name", "value") and ["name", "value"], given the comma's index. A plain word in second place is
// left alone, as the two may be a list of names.
func (sc *scanner) tuple(v string, comma int) int {
	if !is(at(v, comma-1), classQuote) {
		return 0
	}
	start, value := skipBack(v, comma-1, maxName, className), skip(v, comma+1, classBlank)
	if b := at(v, start-2); b != '(' && b != '[' || !is(at(v, value), classQuote) || at(v, skip(v, value+1, classLower|classJoiner)) == v[value] {
		return 0
	}
	if level := SecrecyOf(v[start : comma-1]); level != secrecyNone {
		return sc.value(v, value, level)
	}
	return 0
}

// value masks the quoted string or the word at i.
func (sc *scanner) value(v string, i int, level Secrecy) int {
	if level == secrecyOpaque {
		if is(at(v, i), classQuote) {
			i++
		}
		if w := window(v, i, maxOpaque); !opaque(v[i:skip(w, i, classToken)]) {
			return 0
		}
		return sc.mask(v, i, skip(v, i, classToken))
	}
	switch b := at(v, i); {
	case is(b, classQuote):
		return sc.maskValue(v, i+1, closingQuote(v, i), level)
	case b == '{' || b == '[':
		return sc.maskValue(v, i, wordEnd(v, closingBracket(v, i)), level)
	}
	end := wordEnd(v, i)
	if isScheme(v[i:end]) && at(v, end) == ' ' {
		end = wordEnd(v, end+1)
	}
	next := sc.maskValue(v, i, end, level)
	if end > i && v[end-1] == ':' {
		next-- // The word may itself be a name, as in "auth: password: x".
	}
	return next
}

func isScheme(word string) bool {
	return strings.EqualFold(word, "bearer") || strings.EqualFold(word, "basic")
}

// maskValue masks v[start:end] if its name's secrecy covers it.
func (sc *scanner) maskValue(v string, start, end int, level Secrecy) int {
	if !level.Covers(v[start:end]) {
		return 0
	}
	return sc.mask(v, start, end)
}

// member masks the value of a member of a JSON object or a Python dict.
func (sc *scanner) member(v string, i int, level Secrecy, quote byte) int {
	b := at(v, i)
	if level == secrecyOpaque || is(b, classQuote) {
		return sc.value(v, i, level)
	}
	var end int
	if b == '{' || b == '[' {
		end = closingBracket(v, i)
	} else if end = skip(v, i, classToken); !strings.ContainsRune(",}] \r\n\x00", rune(at(v, end))) || isScheme(v[i:end]) {
		return sc.value(v, i, level)
	}
	found := len(sc.hits)
	end = sc.maskValue(v, i, end, level)
	if len(sc.hits) > found && quote == '"' {
		sc.hits[found].kind = hitJSON
	}
	return end
}

// element masks the text of an XML element. One that is never closed is a placeholder, as in "--token <token> FILE".
func (sc *scanner) element(v string, i int, level Secrecy) int {
	length := strings.IndexByte(v[i:], '<')
	if length < 0 || at(v, i+length+1) != '/' {
		return 0
	}
	return sc.maskValue(v, i, i+length, level)
}
