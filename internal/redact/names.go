package redact

import "strings"

// Secrecy is what a name says about its value.
type Secrecy uint8

const (
	secrecyNone   Secrecy = iota
	secrecyOpaque         // secret if it looks random: key, signature, session
	secrecyWord           // secret, though the name also occurs in scopes and resource names: token, secret
	secrecyPhrase         // secret, and may hold spaces: password, authorization, cookie
)

// maxName is how much of a name's end is read.
const maxName = 64

// Always reports whether the name marks a value as secret whatever it looks like.
func (s Secrecy) Always() bool { return s > secrecyOpaque }

// Covers reports whether value is a secret under a name of this secrecy. Booleans, null and the placeholders of
// queries and templates never are.
func (s Secrecy) Covers(value string) bool {
	switch {
	case s == secrecyNone || value == "":
		return false
	case s == secrecyOpaque:
		return opaque(value)
	}
	switch value {
	case "true", "false", "null", "True", "False", "None", "?", "%s", "{}", "[]":
		return false
	}
	if name, ok := strings.CutPrefix(value, "${"); ok {
		return name[skip(name, 0, className):] != "}"
	}
	return value[0] != '$' || len(value) > len("$99") || !all(value[1:], classDigit)
}

// SecrecyOf reads a name's words from the last, which says what the value is: token_count is a count.
func SecrecyOf(name string) Secrecy {
	name = name[max(0, len(name)-maxName):]
	word, rest := lastWord(name)
	role := roleOf(word)
	for role == roleVariant {
		word, rest = lastWord(rest)
		role = roleOf(word)
	}
	before, _ := lastWord(rest)
	switch role {
	case rolePassword, roleHeader:
		return secrecyPhrase
	case roleSecret:
		return secrecyWord
	case roleToken:
		if roleOf(before) == roleModel {
			return secrecyNone
		}
		return secrecyWord
	case roleKey, roleOpaque, roleQualified:
		switch {
		case secretPairs[pair{fold(before), fold(word)}]:
			return secrecyWord
		case role == roleQualified:
			return secrecyNone
		case role == roleKey && keyKinds[fold(before)]:
			return secrecyWord
		case role == roleKey && plainKeyKinds[fold(before)]:
			return secrecyNone
		}
		return secrecyOpaque
	case roleNone:
		return secrecyBefore(rest)
	default:
		return secrecyNone
	}
}

// secrecyBefore judges a name whose last word is unknown by the words before it, as in password_for_erp.
func secrecyBefore(name string) Secrecy {
	for name != "" {
		var word string
		word, name = lastWord(name)
		switch roleOf(word) {
		case rolePassword:
			return secrecyWord
		case roleSecret, roleToken, roleKey, roleHeader:
			return secrecyOpaque
		case roleAbout:
			return secrecyNone
		default:
		}
	}
	return secrecyNone
}

// lastWord splits the last run of letters from a name in snake, kebab, dotted or camel case.
func lastWord(name string) (word, rest string) {
	end := len(name)
	for end > 0 && !is(name[end-1], classLetter) {
		end--
	}
	start := skipBack(name, end, maxName, classLower)
	if start == end {
		start = skipBack(name, end, maxName, classUpper)
	} else if is(at(name, start-1), classUpper) {
		start--
	}
	return name[start:end], name[:start]
}

// folded is a word in lower case as a number, so that looking it up needs no copy. Only its last 12 letters count.
type folded uint64

func fold(word string) (f folded) {
	for i := range len(word) {
		f = f<<5 | folded(word[i]&0x1f)
	}
	return f & (1<<60 - 1)
}

type pair struct{ before, last folded }

// role is what a word means in a name.
type role uint8

const (
	roleNone      role = iota
	rolePassword       // secret wherever it stands, unless a roleAbout follows
	roleHeader         // a header that holds credentials
	roleSecret         // secret as the last word
	roleToken          // the same, unless it is a model's token
	roleKey            // depends on the word before it
	roleOpaque         // secret if the value looks random
	roleQualified      // secret only as one of secretPairs
	roleModel          // makes a token a piece of text or a position
	roleVariant        // says nothing: password_new is a password
	roleAbout          // the value is a fact about a secret
)

var roles = func() map[folded]role {
	table := map[folded]role{}
	for r, words := range map[role]string{
		rolePassword: "password passwords passwd passphrase passcode passwort kennwort mnemonic passin passout",
		roleHeader:   "authorization authorisation cookie cookies",
		roleSecret: "secret secrets credential credentials creds auth pass pwd pw pin otp totp cvv cvc ssn jwt bearer " +
			"apikey accesskey secretkey privatekey privkey authkey accountkey masterkey appkey psk pat " +
			"jsessionid phpsessid cardnumber creditcard",
		roleToken:     "token",
		roleKey:       "key keys",
		roleOpaque:    "sig signature session sessionid code salt assertion authentication",
		roleQualified: "tokens number phrase verifier card answer",
		roleModel:     "max min first last next page per input output stop eos bos pad unk continuation pagination sync",
		roleVariant:   "value val values string str text plain plaintext raw b base hex pem json data header new old current prod dev test v",
		roleAbout: "id ids name names arn ref uri url endpoint host port file path dir type kind mode method scheme provider " +
			"count length len size limit usage budget cost policy version at time date age expiry expires ttl days " +
			"status state result reason required enabled present changed reset scope scopes digest fingerprint sha stdin " +
			"bypass compass encompass surpass trespass overpass underpass lowpass highpass bandpass multipass oldpwd",
	} {
		for word := range strings.FieldsSeq(words) {
			table[fold(word)] = r
		}
	}
	return table
}()

// roleOf also knows the words that are run together with others, as in PGPASSWORD, storepass and accesstoken.
func roleOf(word string) role {
	f := fold(word)
	if r := roles[f]; r != roleNone || len(word) < len("dbpwd") {
		return r
	}
	for _, ending := range endings {
		if f&ending.mask == ending.word {
			return roles[ending.word]
		}
	}
	return roleNone
}

type ending struct{ word, mask folded }

var endings = func() (list []ending) {
	for word := range strings.FieldsSeq("password passwd passphrase pass pwd pw secret token apikey") {
		list = append(list, ending{fold(word), 1<<(5*len(word)) - 1})
	}
	return list
}()

var (
	keyKinds = foldAll("api access secret private priv signing encryption decryption master account subscription license " +
		"licence client shared ssh auth app application session service admin hmac aes crypto deploy consumer functions recovery")
	plainKeyKinds = foldAll("public pub idempotency cache partition sort primary foreign row object routing message issue " +
		"project dedup deduplication lookup group flag span context")
	secretPairs = func() map[pair]bool {
		table := map[pair]bool{}
		for words := range strings.SplitSeq("access tokens,api tokens,auth tokens,refresh tokens,card number,cc number,"+
			"security number,credit card,pass phrase,seed phrase,recovery phrase,code verifier,security answer,security code,"+
			"auth code,authorization code,access code,recovery code,verification code,otp code,mfa code,pin code,pass code", ",") {
			before, last, _ := strings.Cut(words, " ")
			table[pair{fold(before), fold(last)}] = true
		}
		return table
	}()
)

func foldAll(words string) map[folded]bool {
	set := map[folded]bool{}
	for word := range strings.FieldsSeq(words) {
		set[fold(word)] = true
	}
	return set
}
