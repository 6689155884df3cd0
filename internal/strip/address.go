package strip

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// maxAddress bounds each side of an address, as RFC 5321 bounds the whole.
const maxAddress = 254

// userinfo masks the credentials of a URL whose authority starts at i.
func (sc *scanner) userinfo(v string, i int) int {
	end := i
	for end < len(v) && v[end] != '/' && !is(v[end], classSpace) && v[end] != '"' {
		end++
	}
	authority := v[i:end]
	user, rest, hasColon := strings.Cut(authority, ":")
	if strings.ContainsAny(user, "?#[,") {
		authority, hasColon = user[:strings.IndexAny(user, "?#[,")], false
	}
	port := skip(rest, 0, classDigit)
	hasPort := port > 0 && (port == len(rest) || rest[port] == '?')
	sign := strings.LastIndexByte(authority, '@')
	if hasPort && !strings.Contains(user, "@") {
		return 0
	}
	if sign < 0 && hasColon && at(v, end) == '/' {
		// No port follows the colon, so this may be a password with a slash in it.
		w := window(v, end, maxAddress)
		sign = strings.IndexByte(w[i:until(w, end, classSpace|classQuote)], '@')
	}
	// A name alone is no secret, but a token often stands in its place.
	if sign < 0 || sign < len(user) && sign < 16 || !hasColon && sign < 16 {
		return 0
	}
	return sc.mask(v, i, i+sign) + 1
}

// address handles the @ at i: an e-mail address, or credentials before a host with no scheme.
func (sc *scanner) address(v string, i int) int {
	if isServer(window(v, i, maxAddress)[i+1:]) {
		start := i
		for start > 0 && i-start < maxAddress && !is(v[start-1], classSpace|classQuote) {
			start--
		}
		if _, password, ok := strings.Cut(v[start:i], ":"); ok && !strings.Contains(v[start:i], "://") {
			return sc.mask(v, i-len(password), i)
		}
	}
	start, end := localStart(v, i), domainEnd(v, i+1)
	if start == i || end == 0 || v[start:i] == "git" {
		return 0
	}
	sc.hits = append(sc.hits, hit{start: start, end: end, kind: hitAddress, address: v[start:end]})
	return 0 // The domain may run on into something secret.
}

// isServer reports whether what follows an @ is a server's address, and neither a mail domain, a version nor a digest.
func isServer(s string) bool {
	s = strings.TrimPrefix(s, "//")
	end := skip(s, 0, className)
	host, port := s[:end], skip(s, end+1, classDigit)
	switch {
	case at(s, end) == '(':
		return host == "tcp" || host == "unix"
	case at(s, end) == ':' && port > end+1:
		return port-end <= len(":65535") && !is(at(s, port), classAlnum)
	}
	return host == "localhost" || strings.Count(host, ".") == 3 && all(host, classDigit|classDot)
}

// localStart returns where the part before the @ at i starts.
func localStart(v string, i int) int {
	start, first := i, rune(0)
	for start > 0 && i-start < maxAddress {
		r, size := utf8.DecodeLastRuneInString(v[:start])
		if start == i {
			first = r
		}
		if !inWord(r, first) && !strings.ContainsRune("._+-'", r) {
			break
		}
		start -= size
	}
	for start < i && strings.IndexByte(".'-", v[start]) >= 0 {
		start++
	}
	return start
}

// domainEnd returns the end of the mail domain that starts at i, or 0 if there is none.
func domainEnd(v string, i int) (end int) {
	w := window(v, i, maxAddress)
	version := i
	if at(w, version) == 'v' {
		version++
	}
	if dot := skip(w, version, classDigit); dot > version && at(w, dot) == '.' && !is(at(w, dot+1), classLetter) {
		return 0 // pkg@1.2.3-rc.final
	}
	for label := i; ; {
		first, _ := utf8.DecodeRuneInString(w[label:])
		letters := -1 // the end of the label's leading letters
		next := label
		for next < len(w) {
			r, size := utf8.DecodeRuneInString(w[next:])
			if letters < 0 && (r == '-' || unicode.IsDigit(r)) {
				letters = next
			}
			if !inWord(r, first) && r != '-' {
				break
			}
			next += size
		}
		if letters < 0 || strings.HasPrefix(w[label:], "xn--") {
			letters = next
		}
		if label > i && letters-label >= 2 {
			end = letters
		}
		if next == label || at(w, next) != '.' {
			break
		}
		label = next + 1
	}
	if scale := skip(w, i, classDigit); scale == i+1 && strings.HasPrefix(w[scale:], "x.") {
		return 0 // logo@2x.png
	}
	return end
}

// inWord reports whether r continues a word that holds other. Chinese and Japanese have no spaces, so there the
// change of script is the boundary.
func inWord(r, other rune) bool {
	const firstCJK = 0x2e80
	if r < utf8.RuneSelf {
		return is(byte(r), classAlnum)
	}
	return (unicode.IsLetter(r) || unicode.IsMark(r)) && (r < firstCJK || other >= firstCJK)
}
