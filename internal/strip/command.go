package strip

import "strings"

// dash handles PEM blocks and command-line options.
func (sc *scanner) dash(v string, i int) int {
	if at(v, i+1) == '-' && strings.HasPrefix(v[i:], pemBegin) {
		return sc.pem(v, i)
	}
	if is(at(v, i-1), classWord) {
		return 0
	}
	end := skip(window(v, i, maxName), i, classWord)
	option, value := v[i:end], skip(v, end, classBlank)
	if is(at(v, end), classQuote) && at(v, end+1) == ',' {
		value = skip(v, end+2, classSpace) // An argument list: ["--password", "x"].
	}
	switch {
	case strings.HasPrefix(option, "-p") && follows(v, i, "mysql", "mariadb", "mongo", "sshpass", " login "),
		option == "-a" && follows(v, i, "redis-cli"):
		if len(option) > 2 || value == end {
			value = i + 2
		}
		return sc.value(v, value, secrecyWord)
	case option == "-u" || option == "--user" || option == "--proxy-user":
		if at(v, value) == '=' {
			value++
		}
		w := window(v, value, maxOpaque)
		// Not docker's -u 1000:1000.
		if _, password, ok := strings.Cut(w[value:until(w, value, classSpace)], ":"); ok && (!all(password, classDigit) || follows(v, i, "curl")) {
			return sc.value(v, value, secrecyWord)
		}
	case value > end && at(v, value) != '-' && !strings.HasPrefix(option, "--no-"):
		level := SecrecyOf(option)
		if option == "--key" {
			level = secrecyWord
		}
		if level != secrecyNone {
			return sc.value(v, value, level)
		}
	}
	return 0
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

// sentence handles a name and its value with only a space between them, given the name's end: "my password is x",
// PASSWORD 'x' and IDENTIFIED BY 'x' in SQL, .netrc files. As prose has the same form, a plain word is left alone.
func (sc *scanner) sentence(v string, end int) int {
	if at(v, end) != ' ' {
		return 0
	}
	start, value := skipBack(v, end, maxName, className|classBlank), skip(v, end, classBlank)
	for _, link := range [...]string{"is ", "is: ", "BY ", "by "} {
		value = len(v) - len(strings.TrimPrefix(v[value:], link))
	}
	switch SecrecyOf(v[start:end]) {
	case secrecyWord:
		return sc.value(v, value, secrecyOpaque)
	case secrecyPhrase:
		w := window(v, value, maxOpaque)
		word := strings.TrimRight(w[value:until(w, value, classSpace)], ".,;:!?)\"'")
		if is(at(v, value), classQuote) || is(at(v, value), classAlnum) && len(word) >= 6 && !all(word[1:], classLower|classJoiner) && !all(word, classUpper) {
			return sc.value(v, value, secrecyWord)
		}
	default:
		if strings.EqualFold(v[max(0, end-len("identified")):end], "identified") && is(at(v, value), classQuote) {
			return sc.value(v, value, secrecyWord)
		}
	}
	return 0
}
