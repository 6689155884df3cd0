package redact

import "strings"

// gitUser is the one user name that is neither a person nor a token.
const gitUser = "git"

// userinfo masks the credentials of a URL whose authority starts at i. A name alone counts, as a token often stands
// in its place. People seldom escape a password, so it may hold any punctuation.
func (sc *scanner) userinfo(v string, i int) int {
	end := i
	for end < len(v) && v[end] != '/' && !is(v[end], classSpace) && v[end] != '"' && !nextPair(v, end, "?&;,") {
		end++
	}
	authority := v[i:end]
	user, rest, hasColon := strings.Cut(authority, ":")
	if hostEnd := strings.IndexAny(user, "?#[,"); hostEnd >= 0 {
		authority, hasColon = user[:hostEnd], false
	}
	sign := strings.LastIndexByte(authority, '@')
	if sign < 0 && hasColon && (rest == "" || !all(rest, classDigit)) {
		// No port follows the colon, so this may be a password that goes on.
		w := window(v, end, maxAddress)
		sign = strings.IndexByte(w[i:until(w, end, classSpace|classQuote)], '@')
	}
	if sign <= 0 || v[i:i+sign] == gitUser {
		return 0
	}
	return sc.mask(v, i, i+sign) + 1
}

// login masks the password of user:password@host with no scheme, given the index of the @.
func (sc *scanner) login(v string, sign int) int {
	start := sign
	for start > 0 && sign-start < maxAddress && !is(v[start-1], classSpace|classQuote) {
		start--
	}
	_, password, ok := strings.Cut(v[start:sign], ":")
	if !ok || strings.Contains(v[start:sign], "://") {
		return 0
	}
	return sc.mask(v, sign-len(password), sign)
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

// isQueryKey reports whether a URL's parameter is a key or a signature. Its value must be more than a word or a number.
func isQueryKey(name, value string) bool {
	switch fold(name) {
	case fold("key"), fold("sig"), fold("signature"):
		return !all(value, classLower|classJoiner) && !all(value, classDigit)
	}
	return false
}
