package redact

import "strings"

// mayEndName is a quick test of a word's last letters, for whether [SecrecyOf] is worth asking.
func mayEndName(word string) bool {
	if len(word) < 3 {
		return false
	}
	last := [3]byte{word[len(word)-3] | 0x20, word[len(word)-2] | 0x20, word[len(word)-1] | 0x20}
	switch string(last[:]) {
	case "ord", "ort", "swd", "pwd", "ass", "ase", "ken", "ret", "key", "uth", "ied":
		return true
	}
	return string(last[1:]) == "pw"
}

// sentence handles a name and its value with only blanks between them, given the name's end: "my password is x",
// PASSWORD 'x' and IDENTIFIED BY 'x' in SQL, "config set authToken x", .netrc files. As prose has the same form, a
// plain word is left alone.
func (sc *scanner) sentence(v string, end int) int {
	start, value := skipBack(v, end, maxName, className|classBlank), nextArgument(v, end)
	for _, link := range [...]string{"is ", "is: ", "BY ", "by "} {
		value = len(v) - len(strings.TrimPrefix(v[value:], link))
	}
	if strings.EqualFold(v[max(0, end-len("identified")):end], "identified") && is(at(v, value), classQuote) {
		return sc.value(v, value, secrecyWord)
	}
	name := v[skipBack(v, end, maxName, className):end]
	if word, _ := lastWord(name); roleOf(word) == roleNone {
		return 0
	}
	switch level := SecrecyOf(v[start:end]); {
	case level == secrecyWord && roles[fold(name)] != roleNone && all(name, classLetter): // A word of prose: token.
		return sc.value(v, value, secrecyOpaque)
	case level.Always() && (is(at(v, value), classQuote) || startsNoProse(v, value)):
		return sc.value(v, value, secrecyWord)
	}
	return 0
}

// startsNoProse reports whether the word at i is one that a sentence would not have.
func startsNoProse(v string, i int) bool {
	w := window(v, i, maxOpaque)
	word := strings.TrimRight(w[i:until(w, i, classSpace)], ".,;:!?)\"'")
	return is(at(v, i), classAlnum) && len(word) >= 6 && !all(word[1:], classLower|classJoiner) && !all(word, classUpper)
}
