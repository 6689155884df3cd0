package redact

import "strings"

// passwordOptions lists, for each short option, the commands that take a password with it.
var passwordOptions = map[byte][]string{
	'p': strings.Fields("mysql mariadb mongo sshpass login cqlsh 7z rar unrar cypher-shell rdesktop security"),
	'P': strings.Fields("sqlcmd osql isql tsql bcp mssql-cli mosquitto_ ipmitool zip unzip ssh-keygen security"), //nolint:misspell // a program's name
	'a': {"redis-cli", "redis-benchmark", "valkey-cli"},
	'w': {"ldap", "security"},
	'k': {"openssl"},
	'K': {"openssl"},
	'N': {"ssh-keygen"},
	'c': {"snmp"},
	'A': {"snmp"},
	'X': {"snmp"},
}

// dash handles PEM blocks and command-line options.
func (sc *scanner) dash(v string, i int) int {
	if at(v, i+1) == '-' && strings.HasPrefix(v[i:], pemBegin) {
		return sc.pem(v, i)
	}
	if is(at(v, i-1), classWord) {
		return 0
	}
	end := skip(window(v, i, maxName), i, classWord)
	option, value := v[i:end], nextArgument(v, end)
	if is(at(v, end), classQuote) && at(v, end+1) == ',' {
		value = skip(v, end+2, classSpace) // An argument list: ["--password", "x"].
	}
	switch {
	case len(option) > 1 && SecrecyOf(option) == secrecyNone && follows(v, i, passwordOptions[option[1]]...),
		strings.HasPrefix(option, "-p") && follows(v, i, "mysql", "mariadb"):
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
	case option == "-U" && follows(v, i, "smbclient", "rpcclient"): // user%password
		return sc.value(v, value, secrecyWord)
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

// nextArgument skips the blanks from i on, and a line break that a backslash continues.
func nextArgument(v string, i int) int {
	if i = skip(v, i, classBlank); at(v, i) == '\\' && is(at(v, i+1), classBreak) {
		return skip(v, i+1, classSpace)
	}
	return i
}

// follows reports whether a word that starts as one of the commands stands in the command line before i.
func follows(v string, i int, commands ...string) bool {
	line := v[max(0, i-MaxLen):i]
	for _, command := range commands {
		for before, after, found := strings.Cut(line, command); found; before, after, found = strings.Cut(after, command) {
			if !is(at(before, len(before)-1), classLetter) && !strings.Contains(after, "&& ") {
				return true
			}
		}
	}
	return false
}
