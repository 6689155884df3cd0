package redact

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// maxAddress bounds each side of an address, as RFC 5321 bounds the whole.
const maxAddress = 254

// address handles the @ at i: an e-mail address, or credentials before a host with no scheme.
func (sc *scanner) address(v string, i int) int {
	start, end := localStart(v, i), domainEnd(v, i+1)
	if isServer(window(v, i, maxAddress)[i+1:]) || end != 0 && strings.IndexByte("!$#*^", at(v, start-1)) >= 0 {
		if next := sc.login(v, i); next != 0 {
			return next
		}
	}
	if start < i && end != 0 && v[start:i] != gitUser {
		sc.hits = append(sc.hits, hit{start: start, end: end, kind: hitAddress, address: v[start:end]})
	}
	return 0 // The domain may run on into something secret.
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
	if scale := skip(w, i, classDigit); end > scale && slices.Contains([]string{"x.png", "x.jpg", "x.gif", "x.webp"}, w[scale:end]) {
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
