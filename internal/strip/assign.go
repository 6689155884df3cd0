package strip

import "strings"

// maxOpaque is how much of a value is read to tell whether it looks random.
const maxOpaque = 128

// assignment handles name=value, name: value, "name": value, name => value and <name>value, given the operator's index.
func (sc *scanner) assignment(v string, op int) int {
	if strings.HasPrefix(v[op:], "://") {
		return sc.userinfo(v, op+len("://"))
	}
	end := op
	if b := at(v, op-1); b == '?' || b == '.' || b == '+' {
		end-- // ?=, .= and +=
	}
	end = skipBack(v, end, maxName, classBlank)
	if end > 1 && v[end-1] == ']' && is(v[end-2], classQuote|classLetter) {
		end-- // env["TOKEN"] = and user[password]=
	}
	quote, within := at(v, end-1), className
	if is(quote, classQuote) {
		end, within = end-1, className|classBlank
	} else {
		quote = 0
	}
	start := skipBack(v, end, maxName, within)
	if end-start < len("pw") {
		return 0
	}
	level := SecrecyOf(v[start:end])
	switch {
	case level == secrecyOpaque:
		level = SecrecyOf(v[skipBack(v, start, maxName, className|classBlank):end]) // API key: x
	case level == secrecyNone && strings.EqualFold(v[start:end], "value"):
		level = SecrecyOf(pairName(v, start))
	case level == secrecyNone && (v[start:end] == "str" || strings.EqualFold(v[start:end], "string")):
		level = SecrecyOf(v[max(0, start-maxName):start]) // token: str = x
	}
	if level == secrecyNone {
		return 0
	}
	before := at(v, start-1)
	if v[op] == '>' {
		if before != '<' {
			return 0
		}
		return sc.element(v, op+1, level)
	}
	value := operatorEnd(v, op)
	spaced := is(at(v, value), classBlank)
	switch {
	case quote != 0 && v[op] == ':':
		return sc.member(v, skip(v, value, classSpace), level, quote)
	case v[op] == '=' && end == op && value == op+1 && spaced && startsPair(v, value):
		return 0 // Empty; what follows is the next thing.
	case v[op] == ':' && !spaced && !is(at(v, value), classQuote) && isPath(v, value, before, level):
		level = secrecyOpaque
		if before == ':' {
			return 0
		}
	}
	value = skip(v, value, classBlank)
	if indent := blockIndent(v, value); v[op] == ':' && indent != "" && level != secrecyOpaque {
		return sc.mask(v, value, blockEnd(v, value, indent))
	}
	if level == secrecyPhrase && before != '?' && before != '&' && !is(at(v, value), classQuote) {
		if word, _ := lastWord(v[start:end]); v[op] == ':' || before == ';' || roleOf(word) == roleHeader {
			return sc.maskValue(v, value, lineEnd(v, value, roleOf(word) == roleHeader), level)
		}
	}
	return sc.value(v, value, level)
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

// isPath reports whether a colon with no space after it joins the parts of a scope, an ARN or a host and port.
func isPath(v string, value int, before byte, level Secrecy) bool {
	if before == ':' || before == '/' {
		return true
	}
	w := window(v, value, maxOpaque)
	return level != secrecyPhrase && !is(at(v, skip(w, value, classLower|classJoiner|classDot)), classAlnum)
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
