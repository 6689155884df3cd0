package redact

import (
	"encoding/base64"
	"slices"
	"strings"
	"unicode/utf8"
)

// format is a family of tokens: one of the prefixes, then a body of at least shortest bytes from an alphabet.
type format struct {
	prefixes string // separated by spaces
	alphabet class
	shortest int
	form     form
	// accept, if set, judges the start of the body. It is for prefixes that ordinary names may have too.
	accept func(body string) bool
}

// form says what a format's prefix is to the secret.
type form uint8

const (
	formToken  form = iota // its start
	formScheme             // an authentication scheme: the secret is the next word
	formURL                // the harmless start of a URL whose rest is secret
)

var formats = []format{
	// Prefixes that mean nothing else, so a token that was cut short is masked as well.
	{prefixes: "ghp_ gho_ ghu_ ghs_ ghr_ github_pat_ glpat- gldt- glrt- glptt- glft- glimt- glagent- gloas- glsoat- glcbt- glffct- GR1348941 " +
		"sk-ant- sk-proj- sk-svcacct- sk-admin- sk-or-v1- sk-lf- sk-live- sk_live_ sk_test_ sk_prod_ rk_live_ rk_test_ rk_prod_ whsec_ " +
		"xoxb- xoxp- xoxa- xoxr- xoxs- xoxo- xoxc- xoxd- xoxe- xoxe. GOCSPX- ya29. dckr_pat_ dckr_oat_ pypi-AgE " +
		"shpat_ shpss_ shpca_ shppa_ dop_v1_ doo_v1_ dor_v1_ lsv2_pt_ lsv2_sk_ sb_secret_ sq0atp- sq0csp- " +
		"xkeysib- lin_api_ sntryu_ glsa_ AGE-SECRET-KEY-1 tskey- " +
		"shippo_live_ shippo_test_ FLWSECK_TEST- FLWSECK- CLOJARS_ HRKU- PMAK- NRAK- NRII- dt0c01. sm_aat_ sm_pat_ sm_sat_",
		alphabet: className, shortest: 6},
	{prefixes: "pscale_tkn_ pscale_pw_ pscale_oauth_ duffel_live_ duffel_test_ fio-u-", alphabet: classToken, shortest: 6},
	{prefixes: "xapp-", alphabet: className, shortest: 8, accept: func(body string) bool { return is(body[0], classDigit) && body[1] == '-' }},
	{prefixes: "API-", alphabet: classUpper | classDigit, shortest: 26},
	{prefixes: "s.", alphabet: classAlnum, shortest: 24, accept: func(body string) bool { return len(body) == 24 && opaque(body) }},
	{prefixes: "sc_ ext_ scauth_ authress_", alphabet: classToken, shortest: 56, accept: func(body string) bool { return strings.Contains(body, ".acc") }},
	{prefixes: "SG. EAAA", alphabet: classToken, shortest: 20, accept: opaque},
	{prefixes: "AIza", alphabet: classWord, shortest: 30},
	{prefixes: "AKIA ASIA ABIA ACCA A3T", alphabet: classUpper | classDigit, shortest: 16, accept: func(body string) bool { return len(body) <= 17 }},
	{prefixes: "sk-", alphabet: classWord, shortest: 12, accept: isNoSlug},
	{prefixes: "hf_ npm_ gsk_ r8_ xai- pplx- tvly- nvapi- fw_ pcsk_ sk_ sbp_ sgp_ ntn_ secret_ pul- pnu_ rdme_ rubygems_ tfp_ figd_ " +
		"api_org_ hvs. hvb. hvr. dp.pt. dp.st. dp.sa. dp.ct. key- dapi LTAI AKCp cmVmd EZAK EZTK p8e- ico- fo1_ s-s4t2ud- s-s4t2af- sha256~ " +
		"tk-us- API- v1.0- pat. sat.",
		alphabet: className, shortest: 20, accept: opaque},
	{prefixes: "ATATT3 ABSK bedrock-api-key- glc_ sntrys_ ops_eyJ fm1a_ fm1r_ fm2_ atlasv1. IQoJb3JpZ2lu FwoGZXIvYXdz ZXlK eyJrIjoi " +
		"EAAB EAAC EAAG EAAM",
		alphabet: classToken, shortest: 32, accept: opaque},
	{prefixes: "A3-", alphabet: classUpper | classDigit | classJoiner, shortest: 36},
	{prefixes: "pat", alphabet: classAlnum | classDot, shortest: 79, accept: func(body string) bool { return body[14] == '.' && all(body[15:79], classHex) }},
	{prefixes: "SK", alphabet: classHex, shortest: 32, accept: func(body string) bool { return len(body) == 32 }},
	// A JSON Web Token is base64 of {" and has dots.
	{prefixes: "eyJ eyAi ewog", alphabet: className, shortest: 12, accept: isJWT},
	// Base64 of a PEM block, as in a kubeconfig.
	{prefixes: "LS0tLS1CRUdJTi", alphabet: classToken, shortest: 32},

	{prefixes: "Bearer bearer BEARER", form: formScheme, alphabet: classToken, shortest: 3, accept: isNoWord},
	{prefixes: "Basic basic BASIC", form: formScheme, alphabet: classToken, shortest: 4, accept: isBasic},
	{prefixes: "hooks.slack.com/services/ hooks.slack.com/workflows/ hooks.slack.com/triggers/ discord.com/api/webhooks/ " +
		"discordapp.com/api/webhooks/ webhook.office.com/ api.telegram.org/bot", form: formURL},
}

// isNoSlug tells sk-... keys from names such as sk-learn-pipeline.
func isNoSlug(body string) bool {
	for part := range strings.SplitSeq(body, "-") {
		if len(part) >= 16 {
			return true
		}
	}
	return opaque(body) || !all(body, classLower|classJoiner|classDigit)
}

// isJWT tells a JSON Web Token from other base64 JSON, such as a page cursor, by its dots or its header's first name.
func isJWT(body string) bool {
	return strings.Contains(body, ".") || slices.ContainsFunc([]string{"hbGci", "0eXAi", "raWQi", "4NXQi", "4NWMi"},
		func(name string) bool { return strings.HasPrefix(body, name) })
}

// isNoWord tells a token from the next word of a sentence.
func isNoWord(body string) bool {
	return len(body) >= 16 || !all(strings.TrimRight(body[1:], "."), classLower)
}

// isBasic reports whether body is base64 of user:password.
func isBasic(body string) bool {
	var plain [maxOpaque]byte
	n, err := base64.RawStdEncoding.Decode(plain[:], []byte(strings.TrimRight(body, "=.")))
	return err == nil && slices.Contains(plain[:n], ':') && utf8.Valid(plain[:n]) && slices.Min(plain[:n]) >= ' '
}
