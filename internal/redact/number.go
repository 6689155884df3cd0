package redact

import "strings"

// number handles the word v[i:end] that starts with a digit: a card number, or a token of Telegram, Facebook or ClickHouse.
func (sc *scanner) number(v string, i, end int) int {
	switch length := end - i; {
	case length >= 8 && length <= 10 && strings.HasPrefix(v[end:], ":AA"):
		if last := skip(v, end+1, classWord); last-end > 30 {
			return sc.mask(v, i, last)
		}
	case (length == 15 || length == 16) && (at(v, end) == '|' || at(v, end) == '%') && all(v[i:end], classDigit) &&
		skip(window(v, end, 28), end+1, classWord) == end+28:
		return sc.mask(v, i, skip(v, end+1, classWord))
	case length == 42 && strings.HasPrefix(v[i:], "4b1d"):
		return sc.mask(v, i, end)
	case v[i] < '2' || v[i] > '6':
	case at(v, i-1) == '.' && is(at(v, i-2), classDigit): // The decimals of a number.
	case length == 4:
		return sc.groupedCard(v, i)
	case length >= 14 && length <= 19 && all(v[i:end], classDigit) && isCard(v[i:end], false):
		return sc.mask(v, i, end)
	}
	return 0
}

// cardGroupings are the ways in which card numbers are printed, the longest first.
var cardGroupings = [][]int{{4, 4, 4, 4, 3}, {4, 4, 4, 4}, {4, 6, 5}, {4, 4, 4, 3}, {4, 6, 4}, {4, 4, 4, 2}, {4, 4, 4, 1}, {4, 3, 3, 3}}

func (sc *scanner) groupedCard(v string, start int) int {
	if next := start + 4 + separator(v[start+4:]); skip(window(v, next, 3), next, classDigit) < next+3 {
		return 0
	}
grouping:
	for _, groups := range cardGroupings {
		digits, end := make([]byte, 0, 19), start
		for n, size := range groups {
			if n > 0 {
				end += separator(v[end:])
			}
			if end+size > len(v) || !all(v[end:end+size], classDigit) || is(at(v, end+size), classAlnum) {
				continue grouping
			}
			digits, end = append(digits, v[end:end+size]...), end+size
		}
		if isCard(string(digits), true) && !inIBAN(v, start, end) {
			return sc.mask(v, start, end)
		}
	}
	return 0
}

// separator returns the length of the separator of digit groups that s starts with.
func separator(s string) int {
	for _, sep := range [...]string{" - ", "  ", " ", "-", ".", "+", "\u00a0", "\u2009", "\u202f", "\u2011", "\u2013"} {
		if at(s, 0) == sep[0] && strings.HasPrefix(s, sep) {
			return len(sep)
		}
	}
	return 0
}

// cardRanges lists the issuers' leading digits and lengths. One number in ten passes the Luhn check, so it is
// this table that tells cards from timestamps and ids. Rare lengths count only when the digits are grouped.
var cardRanges = []struct {
	low, high string
	length    int
	rare      bool
}{
	{"4", "4", 16, false}, {"4", "4", 13, true}, {"4", "4", 19, true}, // Visa
	{"51", "55", 16, false}, {"2221", "2720", 16, false}, // Mastercard
	{"34", "34", 15, false}, {"37", "37", 15, false}, // American Express
	{"6011", "6011", 16, false}, {"644", "659", 16, false}, // Discover
	{"300", "305", 14, false}, {"36", "36", 14, false}, {"38", "39", 14, false}, {"30", "39", 16, true}, // Diners Club
	{"3528", "3589", 16, false},                      // JCB
	{"62", "62", 16, false}, {"62", "62", 19, false}, // UnionPay
	{"2200", "2204", 16, false},                                                 // Mir
	{"6759", "6763", 16, false}, {"50", "69", 16, true}, {"50", "69", 19, true}, // Maestro, RuPay and others
}

func isCard(digits string, grouped bool) bool {
	for _, r := range cardRanges {
		if lead := digits[:len(r.low)]; len(digits) == r.length && lead >= r.low && lead <= r.high && (grouped || !r.rare) {
			return luhn(digits)
		}
	}
	return false
}

func luhn(digits string) bool {
	sum := 0
	for i := range len(digits) {
		d := int(digits[len(digits)-1-i] - '0')
		if i%2 == 1 {
			d = d*2%10 + d/5
		}
		sum += d
	}
	return sum%10 == 0
}

// inIBAN reports whether the groups v[start:end] are part of an IBAN as it is printed: two letters and two check digits,
// then groups of four.
func inIBAN(v string, start, end int) bool {
	const group, longest = len("DE85 "), 42
	for first := start - group; first >= 0 && end-first <= longest && v[first+4] == ' '; first -= group {
		if !all(v[first:first+2], classLetter) || !all(v[first+2:first+4], classDigit) || is(at(v, first-1), classAlnum) {
			continue
		}
		for last := end; last-first <= longest; last = skip(window(v, last, group), last+1, classAlnum) {
			if mod97(mod97(0, v[first+group:last]), v[first:first+4]) == 1 {
				return true
			}
			if at(v, last) != ' ' {
				break
			}
		}
	}
	return false
}

// mod97 goes on with the remainder of ISO 7064 MOD 97-10, in which the letters count from 10.
func mod97(remainder int, text string) int {
	for _, b := range []byte(text) {
		if is(b, classDigit) {
			remainder = (remainder*10 + int(b-'0')) % 97
		} else if is(b, classLetter) {
			remainder = (remainder*100 + int(b&0x1f) + 9) % 97
		}
	}
	return remainder
}
