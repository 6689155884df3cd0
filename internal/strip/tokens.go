package strip

import (
	"encoding/base64"
	"strings"
)

// shortestSecret is the length of the shortest text that a word rule or a card number matches.
const shortestSecret = 10

const pemBegin = "-----BEGIN"

// format is a family of tokens: one of the prefixes, then a body of at least shortest bytes from an alphabet.
type format struct {
	prefixes string // separated by spaces
	alphabet class
	shortest int
	// accept, if set, judges the start of the body. It is for prefixes that ordinary names may have too.
	accept func(body string) bool
}

var formats = []format{
	// Prefixes that mean nothing else, so a token that was cut short is masked as well.
	{prefixes: "ghp_ gho_ ghu_ ghs_ ghr_ github_pat_ glpat- gldt- glrt- glptt- glft- glimt- glagent- gloas- glsoat- glcbt- glffct- GR1348941 " +
		"sk-ant- sk-proj- sk-svcacct- sk-admin- sk-or-v1- sk-lf- sk-live- sk_live_ sk_test_ sk_prod_ rk_live_ rk_test_ rk_prod_ whsec_ " +
		"xoxb- xoxp- xoxa- xoxr- xoxs- xoxo- xoxc- xoxd- xoxe- xoxe. xapp-1- GOCSPX- ya29. dckr_pat_ dckr_oat_ pypi-AgE " +
		"shpat_ shpss_ shpca_ shppa_ dop_v1_ doo_v1_ dor_v1_ lsv2_pt_ lsv2_sk_ sb_secret_ sq0atp- sq0csp- " +
		"pscale_tkn_ pscale_pw_ pscale_oauth_ xkeysib- lin_api_ sntryu_ glsa_ AGE-SECRET-KEY-1 tskey- " +
		"shippo_live_ shippo_test_ duffel_live_ duffel_test_ FLWSECK_TEST- FLWSECK- CLOJARS_ HRKU- PMAK- NRAK- NRII- dt0c01.",
		alphabet: className, shortest: 6},
	{prefixes: "AIza", alphabet: classWord, shortest: 30},
	{prefixes: "AKIA ASIA ABIA ACCA A3T", alphabet: classUpper | classDigit, shortest: 16, accept: func(body string) bool { return len(body) <= 17 }},
	{prefixes: "sk-", alphabet: classWord, shortest: 12, accept: func(body string) bool {
		return opaque(body) || !all(body, classLower|classJoiner|classDigit) || longRun(body)
	}},
	{prefixes: "hf_ npm_ gsk_ r8_ xai- pplx- tvly- nvapi- fw_ pcsk_ sk_ sbp_ sgp_ ntn_ secret_ pul- pnu_ rdme_ rubygems_ tfp_ figd_ " +
		"api_org_ hvs. hvb. hvr. dp.pt. dp.st. dp.sa. dp.ct. SG. key- dapi LTAI AKCp cmVmd EZAK EZTK p8e- ico- fo1_ fio-u- s-s4t2ud- s-s4t2af- sha256~",
		alphabet: className, shortest: 20, accept: opaque},
	{prefixes: "ATATT3 ABSK bedrock-api-key- glc_ sntrys_ ops_eyJ fm1a_ fm1r_ fm2_ atlasv1. IQoJb3JpZ2lu FwoGZXIvYXdz ZXlK",
		alphabet: classToken, shortest: 32, accept: opaque},
	{prefixes: "SK", alphabet: classHex, shortest: 32, accept: func(body string) bool { return len(body) == 32 }},
	// A JSON Web Token is base64 of {" and has dots.
	{prefixes: "eyJ eyAi ewog", alphabet: className, shortest: 12, accept: func(body string) bool {
		return strings.Contains(body, ".") || strings.HasPrefix(body, "hbGci") || strings.HasPrefix(body, "0eXAi")
	}},
	// Base64 of a PEM block, as in a kubeconfig.
	{prefixes: "LS0tLS1CRUdJTi", alphabet: classToken, shortest: 32},
}

// longRun reports whether body has more letters and digits in a row than a word does.
func longRun(body string) bool {
	for part := range strings.FieldsFuncSeq(body, func(r rune) bool { return r == '-' || r == '_' }) {
		if len(part) >= 16 {
			return true
		}
	}
	return false
}

// leadIns are followed by a secret, and stay themselves.
var leadIns = []format{
	{prefixes: "Bearer bearer BEARER", alphabet: classToken, shortest: 3, accept: func(body string) bool {
		// Not the next word of a sentence.
		return len(body) >= 16 || !all(strings.TrimRight(body[1:], "."), classLower)
	}},
	{prefixes: "Basic basic BASIC", alphabet: classToken, shortest: 4, accept: func(body string) bool {
		var plain [maxOpaque]byte
		n, err := base64.RawStdEncoding.Decode(plain[:], []byte(strings.TrimRight(body, "=.")))
		colon := false
		for _, b := range plain[:n] {
			if colon = colon || b == ':'; b < ' ' || b > '~' && n < 12 {
				return false
			}
		}
		return err == nil && colon
	}},
	{prefixes: "hooks.slack.com/services/ hooks.slack.com/workflows/ hooks.slack.com/triggers/ discord.com/api/webhooks/ " +
		"discordapp.com/api/webhooks/", alphabet: classToken, shortest: 8},
	{prefixes: "webhook.office.com/ api.telegram.org/bot", shortest: 8},
}

// rule is one prefix of a format.
type rule struct {
	*format
	prefix string
	leadIn bool
}

// wordRules maps a word's first three bytes to an index of ruleSets, or to 0 if no rule can match there.
var wordRules, ruleSets = func() (table *[1 << 12]uint8, sets [][]rule) {
	table, sets = new([1 << 12]uint8), make([][]rule, 1)
	add := func(list []format, leadIn bool) {
		for i := range list {
			for prefix := range strings.FieldsSeq(list[i].prefixes) {
				starts := []string{prefix}
				if len(prefix) == 2 {
					starts = nil
					for b := range byte(0x80) {
						if is(b, list[i].alphabet) {
							starts = append(starts, prefix+string(rune(b)))
						}
					}
				}
				for _, start := range starts {
					set := &table[wordIndex(start)]
					if *set == 0 {
						*set, sets = uint8(len(sets)), append(sets, nil) //nolint:gosec // A test tries every prefix.
					}
					sets[*set] = append(sets[*set], rule{&list[i], prefix, leadIn})
				}
			}
		}
	}
	add(formats, false)
	add(leadIns, true)
	return table, sets
}()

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
		if r.leadIn {
			if r.accept != nil {
				if b := at(v, body); b != ' ' && b != '+' {
					continue
				}
				body = skip(v, body+1, classBlank)
			}
			start = body
		}
		if r.alphabet == 0 {
			return sc.mask(v, start, until(v, body, classSpace|classQuote|classStringEnd))
		}
		seen := v[body:skip(window(v, body, maxOpaque), body, r.alphabet)]
		if len(seen) >= r.shortest && (r.accept == nil || r.accept(seen)) {
			return sc.mask(v, start, len(strings.TrimRight(v[:skip(v, body, r.alphabet)], ".")))
		}
	}
	return 0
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
