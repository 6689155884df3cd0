package redact

import "strings"

// shortestSecret is the length of the shortest text that a format or a card number matches.
const shortestSecret = 10

const pemBegin = "-----BEGIN"

// rule is one prefix of a format.
type rule struct {
	*format
	prefix string
}

// wordRules maps a word's first three bytes to an index of ruleSets, or to 0 if no rule can match there.
var wordRules, ruleSets = indexFormats()

func indexFormats() (table *[1 << 12]uint8, sets [][]rule) {
	table, sets = new([1 << 12]uint8), [][]rule{nil}
	add := func(start string, r rule) {
		set := &table[wordIndex(start)]
		if *set == 0 {
			*set, sets = uint8(len(sets)), append(sets, nil)
		}
		sets[*set] = append(sets[*set], r)
	}
	for i := range formats {
		for prefix := range strings.FieldsSeq(formats[i].prefixes) {
			r := rule{&formats[i], prefix}
			if len(prefix) > 2 {
				add(prefix, r)
				continue
			}
			for b := range byte(0x80) {
				if is(b, r.alphabet) {
					add(prefix+string(rune(b)), r)
				}
			}
		}
	}
	return table, sets
}

// wordIndex hashes the first three bytes of s.
func wordIndex(s string) uint32 {
	return (uint32(s[2])<<16 | uint32(s[1])<<8 | uint32(s[0])) * 0x9e3779b1 >> 20
}

// word tries rules at the start of the word at i.
func (sc *scanner) word(v string, i int, rules []rule) int {
	for _, r := range rules {
		if !strings.HasPrefix(v[i:], r.prefix) {
			continue
		}
		start, body := i, i+len(r.prefix)
		switch r.form {
		case formURL:
			return sc.mask(v, body, until(v, body, classSpace|classQuote|classStringEnd))
		case formScheme:
			if b := at(v, body); b != ' ' && b != '+' {
				continue
			}
			body = skip(v, body+1, classBlank)
			start = body
		case formToken:
		}
		seen := v[body:skip(window(v, body, maxOpaque), body, r.alphabet)]
		// A header's value on its own is no sentence, whatever its token looks like.
		alone := r.form == formScheme && strings.EqualFold(r.prefix, "bearer") && isEdge(v, i-1) && isEdge(v, body+len(seen))
		if len(seen) >= r.shortest && (alone || r.accept == nil || r.accept(seen)) {
			return sc.mask(v, start, len(strings.TrimRight(v[:skip(v, body, r.alphabet)], ".")))
		}
	}
	return 0
}

// isEdge reports whether i is just outside the text, or at a quote.
func isEdge(v string, i int) bool { return i < 0 || i == len(v) || is(v[i], classQuote) }

// tilde handles the client secrets of Microsoft Entra, whose mark is not at their start but a digit and Q~ after three
// random characters.
func (sc *scanner) tilde(v string, i int) int {
	const alphabet, before, after = className | classTilde, 5, 31
	if i < before || v[i-1] != 'Q' || !is(v[i-2], classDigit) || skip(window(v, i, after+1), i, alphabet) <= i+after {
		return 0
	}
	return sc.mask(v, skipBack(v, i, before, alphabet), skip(v, i, alphabet))
}

// pem masks a private key's block from its first line at i to its last, or to the end of a text that was cut short.
func (sc *scanner) pem(v string, i int) int {
	label, _, _ := strings.Cut(window(v, i, maxName)[i+len(pemBegin):], "-")
	if !strings.Contains(label, "PRIVATE") && !strings.Contains(label, "SECRET") {
		return 0
	}
	const pemEnd, dashes = "-----END", "-----"
	if _, last, ok := strings.Cut(v[i:], pemEnd); ok {
		if _, rest, ok := strings.Cut(last, dashes); ok {
			return sc.mask(v, i, len(v)-len(rest))
		}
	}
	return sc.mask(v, i, len(v))
}
