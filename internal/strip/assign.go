package strip

import "strings"

// maxOpaque is how much of a value is read to tell whether it looks random.
const maxOpaque = 128

// assignment handles name=value, name: value, "name": value, name => value and <name>value, given the operator's index.
func (sc *scanner) assignment(v string, op int) int {
	if strings.HasPrefix(v[op:], "://") {
		return sc.userinfo(v, op+len("://"))
	}
	end := skipBack(v, op, maxName, classBlank)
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
	level := secrecyOf(v[start:end])
	if level == secrecyNone && quote != 0 && strings.EqualFold(v[start:end], "value") {
		level = secrecyOf(pairName(v, start-1))
	}
	if level == secrecyNone {
		return 0
	}
	before, value := at(v, start-1), op+1
	if v[op] == '>' {
		if before != '<' {
			return 0
		}
		return sc.element(v, value, level)
	}
	if b := at(v, value); b == '=' || b == '>' && v[op] == '=' {
		value++
	}
	spaced := is(at(v, value), classBlank)
	switch {
	case quote != 0 && v[op] == ':':
		return sc.member(v, skip(v, value, classSpace), level, quote)
	case v[op] == '=' && end == op && spaced:
		return 0 // Empty; what follows is the next thing.
	case v[op] == ':' && !spaced && !is(at(v, value), classQuote) && isPath(v, value, before, level):
		level = secrecyOpaque
		if before == ':' {
			return 0
		}
	}
	value = skip(v, value, classBlank)
	if level == secrecyPhrase && before != '?' && before != '&' && !is(at(v, value), classQuote) {
		if word, _ := lastWord(v[start:end]); v[op] == ':' || before == ';' || roleOf(word) == roleHeader {
			return sc.maskValue(v, value, lineEnd(v, value, roleOf(word) == roleHeader), level)
		}
	}
	return sc.value(v, value, level)
}

// isPath reports whether a colon with no space after it joins the parts of a scope, an ARN or a host and port.
func isPath(v string, value int, before byte, level secrecy) bool {
	if before == ':' || before == '/' {
		return true
	}
	w := window(v, value, maxOpaque)
	return level != secrecyPhrase && !is(at(v, skip(w, value, classLower|classJoiner|classDot)), classAlnum)
}

// pairName returns x from {"name": "x", "value": ...}, given the index of the quote before value.
func pairName(v string, i int) string {
	i = skipBack(v, i, maxName, classSpace)
	if at(v, i-1) != ',' || !is(at(v, i-2), classQuote) {
		return ""
	}
	return v[skipBack(v, i-2, maxName, className) : i-2]
}

// value masks the quoted string or the word at i.
func (sc *scanner) value(v string, i int, level secrecy) int {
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
		return sc.mask(v, i, wordEnd(v, closingBracket(v, i)))
	}
	end := wordEnd(v, i)
	if isScheme(v[i:end]) && at(v, end) == ' ' {
		end = wordEnd(v, end+1)
	}
	return sc.maskValue(v, i, end, level)
}

func isScheme(word string) bool {
	return strings.EqualFold(word, "bearer") || strings.EqualFold(word, "basic")
}

// maskValue masks v[start:end] if its name's secrecy covers it.
func (sc *scanner) maskValue(v string, start, end int, level secrecy) int {
	if !level.covers(v[start:end]) {
		return 0
	}
	return sc.mask(v, start, end)
}

// member masks the value of a member of a JSON object or a Python dict.
func (sc *scanner) member(v string, i int, level secrecy, quote byte) int {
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
func (sc *scanner) element(v string, i int, level secrecy) int {
	length := strings.IndexByte(v[i:], '<')
	if length < 0 || at(v, i+length+1) != '/' {
		return 0
	}
	return sc.maskValue(v, i, i+length, level)
}

// dash handles PEM blocks and command-line options.
func (sc *scanner) dash(v string, i int) int {
	if is(at(v, i-1), classAlnum) && at(v, i+1) != '-' {
		return 0
	}
	if strings.HasPrefix(v[i:], pemBegin) {
		return sc.pem(v, i)
	}
	if is(at(v, i-1), classWord) {
		return 0
	}
	end := skip(window(v, i, maxName), i, classWord)
	value := skip(v, end, classBlank)
	if b := at(v, end); is(b, classQuote) && at(v, end+1) == ',' {
		value = skip(v, end+2, classSpace) // An argument list: ["--password", "x"].
	}
	option := v[i:end]
	switch {
	case strings.HasPrefix(option, "-p") && follows(v, i, "mysql", "mariadb", "sshpass", " login "):
		if option != "-p" || value == end {
			value = i + len("-p")
		}
		return sc.value(v, value, secrecyWord)
	case value == end || at(v, value) == '-':
		return 0
	case takesUserinfo(option):
		w := window(v, value, maxOpaque)
		if user, password, _ := strings.Cut(w[value:until(w, value, classSpace)], ":"); !all(password, classDigit) && !all(user, classDigit) {
			return sc.value(v, value, secrecyWord)
		}
		return 0
	}
	if level := optionSecrecy(option); level != secrecyNone {
		return sc.value(v, value, level)
	}
	return 0
}

func takesUserinfo(option string) bool {
	return option == "-u" || option == "--user" || option == "--proxy-user"
}

func optionSecrecy(option string) secrecy {
	if option == "--key" {
		return secrecyWord
	}
	return secrecyOf(option)
}

// follows reports whether one of the commands stands shortly before i.
func follows(v string, i int, commands ...string) bool {
	for _, command := range commands {
		if strings.Contains(v[max(0, i-maxOpaque):i], command) {
			return true
		}
	}
	return false
}

// closingQuote returns the index of the quote that closes the one at i, or len(v) if the text was cut short.
func closingQuote(v string, i int) int {
	for j := i + 1; j < len(v); j++ {
		switch v[j] {
		case '\\':
			j++
		case v[i]:
			return j
		}
	}
	return len(v)
}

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
	if is(v[i], classAlnum) || strings.IndexByte(separators, v[i]) < 0 {
		return false
	}
	end := skip(window(v, i, maxName), i+1, className|classBlank)
	return end > i+1 && at(v, end) == '='
}
