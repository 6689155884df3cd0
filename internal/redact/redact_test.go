package redact

import (
	"encoding/json"
	"net/url"
	"regexp"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func testStripper() *Stripper { return New(NewKey([32]byte{1, 2, 3})) }

var (
	masks      = regexp.MustCompile(`\[masked:[0-9a-f]{16}\]`)
	pseudonyms = regexp.MustCompile(`pseudonym:[0-9a-f]{32}`)
)

// shape shows a mask as █ and a pseudonym as ☺.
func shape(kept string) string {
	return pseudonyms.ReplaceAllString(masks.ReplaceAllString(kept, "█"), "☺")
}

// random is joined to prefixes at run time, so that no secret scanner takes this file for a leak.
const random = "q7Zt0KxW3mB9vLc2RfY8nHs4DjP6gAe1UoTi5NwX"

var secrets = map[string]string{
	"https://svc:hunter2@erp.example/inv/7?access_token=abc&page=2":               "https://█@erp.example/inv/7?access_token=█&page=2",
	"postgres://app:p@ss@db.example.com:5432/ledger":                              "postgres://█@db.example.com:5432/ledger",
	"postgres://app:pa/ss#1@db/ledger":                                            "postgres://█@db/ledger",
	"redis://:1234@cache":                                                         "redis://█@cache",
	"https://" + random + "@git.example/r.git":                                    "https://█@git.example/r.git",
	"https://b.example/o?X-Amz-Signature=" + random + "&v=1":                      "https://b.example/o?X-Amz-Signature=█&v=1",
	"https://hooks.slack.com/services/T0/B0/abc ok":                               "https://hooks.slack.com/services/█ ok",
	"root:hunter2@tcp(db:3306)/app":                                               "root:█@tcp(db:3306)/app",
	"root:pa$$word@db.example.com:5432":                                           "root:█@db.example.com:5432",
	"root:hunter2@10.0.0.7":                                                       "root:█@10.0.0.7",
	"Server=db;Password=two words;User Id=sa":                                     "Server=db;Password=█;User Id=sa",
	"Driver=x;Pwd={a;b=c};Uid=sa":                                                 "Driver=x;Pwd=█;Uid=sa",
	"AccountName=a;AccountKey=ab+c/d==;EndpointSuffix=x":                          "AccountName=a;AccountKey=█;EndpointSuffix=x",
	"host=db password=a,b&c dbname=x":                                             "host=db password=█ dbname=x",
	"Authorization: Bearer abc\nAccept: */*":                                      "Authorization: █\nAccept: */*",
	`Authorization: Digest user="a", response="b"`:                                "Authorization: █",
	"curl -H 'X-Api-Key: abc' https://a.example":                                  "curl -H 'X-Api-Key: █' https://a.example",
	"Cookie: a=1; sid=2":                                                          "Cookie: █",
	"sent Bearer abc.DEF-1 twice":                                                 "sent Bearer █ twice",
	"sent Basic dXNlcjpwYXNz twice":                                               "sent Basic █ twice",
	"export GITHUB_TOKEN=abc && make":                                             "export GITHUB_TOKEN=█ && make",
	"PGPASSWORD='a b' psql":                                                       "PGPASSWORD='█' psql",
	`env["API_KEY"] = "abc"`:                                                      `env["API_KEY"] = "█"`,
	"clientSecret := `abc`":                                                       "clientSecret := `█`",
	"'password' => 'abc'":                                                         "'password' => '█'",
	`var token string = "abc"`:                                                    `var token string = "█"`,
	`[('x-api-key', 'abc1')]`:                                                     `[('x-api-key', '█')]`,
	"abc8Q~" + random[:34]:                                                        "█",
	"postgres://app@db.example/ledger":                                            "postgres://█@db.example/ledger",
	"https://a:b&c=d@erp.example/7":                                               "https://█@erp.example/7",
	"https://erp.example:8443?to=ann@example.org":                                 "https://erp.example:8443?to=☺",
	"https://erp.example/7?key=Ab1&v=1":                                           "https://erp.example/7?key=█&v=1",
	"sqlserver://db;user=ann@example.org;password=a@b":                            "sqlserver://db;user=☺;password=█",
	"svc:hunter2!@erp.example/7":                                                  "svc:█@erp.example/7",
	"Bearer hunter":                                                               "Bearer █",
	"X-Auth-Token:hunter":                                                         "X-Auth-Token:█",
	"password = two words\nuser = ann":                                            "password = █\nuser = ann",
	"API key: abc":                                                                "API key: █",
	"password:hunter":                                                             "password:█",
	"password= hunter":                                                            "password= █",
	"auth: password: abc":                                                         "auth: █ █",
	"password: |\n  one\n  two\nuser: a":                                          "password: █\nuser: a",
	"- name: DB_PASSWORD\n  value: abc":                                           "- name: DB_PASSWORD\n  value: █",
	"password:\n  abc\nuser: a":                                                   "password:\n  █\nuser: a",
	"db:\r\n  token:\r\n\r\n    'a b'\r\n  user: a":                               "db:\r\n  token:\r\n\r\n    █\r\n  user: a",
	"password: !!str # of the ERP\n  one\n\n  two\nuser: a":                       "password: █\nuser: a",
	"api_keys:\n- one\n- two\nuser: a":                                            "api_keys:\n█\nuser: a",
	"credentials:\n  erp: abc":                                                    "credentials:\n  █",
	"- name: DB_PASSWORD\n  value:\n    abc":                                      "- name: DB_PASSWORD\n  value:\n    █",
	"key:\n  " + random:                                                           "key:\n  █",
	"Password:\nhunter2\nWelcome":                                                 "Password:\n█\nWelcome",
	"password =\n    abc":                                                         "password =\n    █",
	"keytool -list -storepass abc -srckeypass def":                                "keytool -list -storepass █ -srckeypass █",
	"openssl rsa -passin pass:abc -in a.pem":                                      "openssl rsa -passin █ -in a.pem",
	"sqlcmd -U sa -P abc":                                                         "sqlcmd -U sa -P █",
	"sqlcmd -Q '" + strings.Repeat("go ", 60) + "' -Pabc":                         "sqlcmd -Q '" + strings.Repeat("go ", 60) + "' -P█",
	"ldapsearch -D cn=admin -w abc":                                               "ldapsearch -D cn=admin -w █",
	"7z a -pabc a.7z":                                                             "7z a -p█ a.7z",
	"smbclient //h/s -U ann%xyz":                                                  "smbclient //h/s -U █",
	"deploy --token \\\n  abc":                                                    "deploy --token \\\n  █",
	"npm config set //r.example/:_authToken hunter2":                              "npm config set //r.example/:_authToken █",
	"yarn config set npmAuthToken hunter2":                                        "yarn config set npmAuthToken █",
	"requirepass\thunter2":                                                        "requirepass\t█",
	"data:\n  url: aHVudGVyMg==\nkind: Secret":                                    "data:\n  █\nkind: Secret",
	`{"kind": "Secret", "stringData": {"url": "abc"}}`:                            `{"kind": "Secret", "stringData": "█"}`,
	"bindpw hunter2":                                                              "bindpw █",
	"DE84 4000 0012 3456 7899 00":                                                 "DE84 █ 00",
	"<password>a b</password>":                                                    "<password>█</password>",
	`<add key="Password" value="abc"/>`:                                           `<add key="Password" value="█"/>`,
	"login --password abc --user bob":                                             "login --password █ --user bob",
	`["--token", "abc", "-v"]`:                                                    `["--token", "█", "-v"]`,
	"curl -u bob:abc https://a.example":                                           "curl -u █ https://a.example",
	"mysql -uroot -phunter2 app":                                                  "mysql -uroot -p█ app",
	"redis-cli -a abc ping":                                                       "redis-cli -a █ ping",
	"my password is hunter2 now":                                                  "my password is █ now",
	"ALTER USER a PASSWORD 'abc'":                                                 "ALTER USER a PASSWORD '█'",
	"CREATE USER a IDENTIFIED BY 'abc'":                                           "CREATE USER a IDENTIFIED BY '█'",
	"aws configure set aws_secret_access_key " + random:                           "aws configure set aws_secret_access_key █",
	`{"password":"a\"b","user":"bob"}`:                                            `{"password":"█","user":"bob"}`,
	`{"pin": 1234, "credentials": {"a": ["}"]}, "n": 1}`:                          `{"pin": "█", "credentials": "█", "n": 1}`,
	`{"name":"api_key","value":"abc"}`:                                            `{"name":"api_key","value":"█"}`,
	`{'token': 'abc', 'n': 1}`:                                                    `{'token': '█', 'n': 1}`,
	`{"args":"{\"token\":\"abc\",\"n\":1}"}`:                                      `{"args":"{\"token\":\"█\",\"n\":1}"}`,
	`{"pass\u0077ord":"abc"}`:                                                     `{"pass\u0077ord":"█"}`,
	`{"password":"cut sho`:                                                        `{"password":"█`,
	"next=https%3A%2F%2Fa%3Ab%40c.example%2F":                                     "next=https%3A%2F%2F█%40c.example%2F",
	`line\nghp_` + random:                                                         `line\n█`,
	"key sk-" + random + ".":                                                      "key █.",
	"AKIA" + "IOSFODNN7EXAMPLE":                                                   "█",
	"eyJ" + "hbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.c2ln-_x":                           "█",
	"123456789:AA" + random:                                                       "█",
	"a " + pemBegin + " EC PRIVATE KEY-----\nMHc\n-----END EC PRIVATE KEY----- b": "a █ b",
	pemBegin + " PRIVATE KEY-----\nMHcCAQ":                                        "█",
	"card 4111111111111111.":                                                      "card █.",
	"4111 1111 1111 1111 123":                                                     "█ 123",
	"5555-5555-5555-4444":                                                         "█",
	"3782\u00a0822463\u00a010005":                                                 "█",
	"ask Ann.O'Neil+x@mail.example.org.":                                          "ask ☺.",
	"'ann@example.org','bo@163.com'":                                              "'☺','☺'",
	"user:jürgen@münchen.example":                                                 "user:☺",
	"请发给ann@example.org谢谢":                                                        "请发给☺谢谢",
	"to=ann%40example.org":                                                        "to=☺█",
	`Hello\nann@example.org`:                                                      `Hello\n☺`,
	"password=ann@example.org":                                                    "password=█",
}

var harmless = []string{
	"", "usr_4821", "Müller & Söhne, 100% sure", `C:\Users\ann\new.txt`,
	"01a2d6dc-efe9-7630-bce3-8565ef813761", "41111111-1111-1111-1111-111111111111", "01ARZ3NDEKTSV4RRFFQ69G5FAV",
	"sha256:" + strings.Repeat("4b1d", 16), FingerprintPrefix + strings.Repeat("0f", 32), "4bf92f3577b34da6a3ce929d0e0e4736",
	"call_" + random[:24], "toolu_01" + random[:22], "chatcmpl-" + random[:29], "pk_live_" + random,
	"2027-01-02T14:42:58.995Z", "1798900000007", "1798900978995000009", "20270102144251", "0.4111111111111111", "4111111111111112",
	"max_tokens=512", `{"max_tokens":512,"token_count":3,"next_page_token":"abc","password_required":true,"secret":null}`,
	"pkg@1.2.3", "@scope/pkg@1.2.3-rc.final", "actions/checkout@v4", "logo@2x.png", "nginx:1.27@sha256:12345abc", "git@github.com:org/repo.git",
	"arn:aws:secretsmanager:eu-central-1:123456789012:secret:prod/db-Ab12Cd", "arn:aws:iam::123456789012:role/token",
	"https://erp.example:8443/inv/7?page=2&key=name#top", "http://auth:8080/@me", "ssh://git@host:22/r",
	"secrets:read token:write", "sk-learn-pipeline-step", "task-0123456789abcdef0123", "hf_hub_download_with_retries", "ASIA_PACIFIC_REGION_ONE",
	"Bearer token is missing", "Basic authentication failed", "the password is required", "password reset sent", "identified by name",
	"SELECT 1 FROM users WHERE password = $1 AND token = ?", "password=${DB_PASSWORD}", "password= user=ann", `["password", "email"]`,
	"docker run -u 1000:1000 -p 80:80 app", "docker login --password-stdin registry.example", "psql --no-password app",
	"DE85 4000 0012 3456 7899 00", "pay de85 4000 0012 3456 7899 00 EUR 12", "  password:\n  user: ann", "password:\nuser2: ann", "the authToken expired",
	"kind: ConfigMap\ndata:\n  url: abc", "s.getUserByIdAndNameOrMail", "cache --bypass all", "mysql app && mkdir -p out", "library -p 80", "first pass 2027-01-02", "token 12 of 300",
	"idempotency_key=" + random, pemBegin + " CERTIFICATE-----",
}

func TestTextMasksOnlyTheSecret(t *testing.T) {
	s := testStripper()
	for text, want := range secrets {
		kept, applied := s.Text(text)
		assert.Equal(t, want, shape(kept), text)
		assert.Equal(t, strings.Contains(want, "☺"), applied&AppliedPseudonym != 0, text)
		assert.NotZero(t, applied, text)
	}
}

func TestHarmlessTextStaysWholeWithNoAllocation(t *testing.T) {
	s := testStripper()
	for _, text := range harmless {
		kept, applied := s.Text(text)
		assert.Equal(t, text, kept)
		assert.Zero(t, applied, text)
		assert.Zero(t, testing.AllocsPerRun(5, func() { s.Text(text) }), text)
	}
}

func TestEveryPrefixIsIndexed(t *testing.T) {
	for i, f := range formats {
		for prefix := range strings.FieldsSeq(f.prefixes) {
			assert.Contains(t, ruleSets[wordRules[wordIndex(prefix+"0")]], rule{&formats[i], prefix})
		}
	}
}

// Whatever is found in plain text is also found under the escaping that it gets on its way into a value.
func TestSecretsAreFoundUnderEscapes(t *testing.T) {
	quote := func(text string) string {
		quoted, err := json.Marshal(map[string]string{"text": text})
		require.NoError(t, err)
		return string(quoted)
	}
	s := testStripper()
	for text := range secrets {
		s.scanner.find(text, true)
		var hidden []string
		for _, h := range s.scanner.hits {
			if part := text[h.start:h.end]; len(part) > 2 && all(part, classWord) {
				hidden = append(hidden, part)
			}
		}
		for _, escaped := range []string{quote(text), quote(quote(text)), url.PathEscape(text), quote(url.PathEscape(text))} {
			kept, applied := s.Text(escaped)
			assert.NotZero(t, applied, escaped)
			for _, part := range hidden {
				assert.NotContains(t, shape(kept), part, escaped)
			}
			if !strings.HasPrefix(text, pemBegin) { // A key with no last line takes the rest of the text with it.
				assert.Equal(t, json.Valid([]byte(escaped)), json.Valid([]byte(kept)), kept)
			}
		}
	}
}

func TestParameterNames(t *testing.T) {
	s := testStripper()
	for _, name := range []string{
		"password", "DB_PASSWORD", "PGPASSWORD", "newPassword2", "password_confirmation", "passphrase", "pwd", "pin", "cvv",
		"token", "accessToken", "accesstoken", "refresh-token", "id_token", "token_value", "client_secret", "SecretString",
		"apiKey", "APIKey", "x-api-key", "api_keys", "aws_secret_access_key", "private_key_pem", "credentials",
		"headers.Authorization", "Set-Cookie", "card_number", "auth_code",
	} {
		kept, applied := s.Parameter(name, "abc")
		assert.Equal(t, "█", shape(kept), name)
		assert.Equal(t, AppliedMask, applied, name)
	}
	for _, name := range []string{
		"", "max_tokens", "maxTokens", "token_count", "token_type", "input_tokens", "time_to_first_token", "tokenizer", "key",
		"public_key", "key_id", "secret_name", "secretary", "password_policy", "author", "auth_type", "bypass", "shipping", "session_id",
	} {
		kept, _ := s.Parameter(name, "abc")
		assert.Equal(t, "abc", kept, name)
	}
	for value, masked := range map[string]bool{
		random: true, strings.Repeat("0f", 16): true, "reports/2027/Quarter1.pdf": false, "getUserByIdAndName": false,
		"01a2d6dc-efe9-7630-bce3-8565ef813761": false, "01ARZ3NDEKTSV4RRFFQ69G5FAV": false,
	} {
		kept, _ := s.Parameter("key", value)
		assert.Equal(t, masked, kept != value, value)
	}
}

func TestPseudonymIsTheSameInAnyCaseAndPlace(t *testing.T) {
	s := testStripper()
	want := s.Pseudonym("jürgen@example.org")
	for _, text := range []string{"JÜRGEN@Example.ORG", "ju\u0308rgen@example.org", "Jürgen <Jürgen@example.org>", "mailto:j%C3%BCrgen%40example.org", `"j\u00fcrgen@example.org"`} {
		kept, applied := s.Text(text)
		assert.Contains(t, kept, want)
		assert.Equal(t, AppliedPseudonym, applied)
	}
	assert.NotEqual(t, want, s.Pseudonym("jurgen@example.org"))
	assert.NotEqual(t, want, New(NewKey([32]byte{9})).Pseudonym("jürgen@example.org"))
}

func TestWhatCannotBeKeptBecomesItsFingerprint(t *testing.T) {
	s := testStripper()
	for _, text := range []string{strings.Repeat("x", MaxLen+1), "a\xffb", "token=\xff", strings.Repeat("a@b.org ", MaxLen/8)} {
		kept, applied := s.Text(text)
		assert.Equal(t, s.FingerprintText(text), kept)
		assert.Equal(t, AppliedFingerprint, applied)
	}
	kept, _ := s.Text(strings.Repeat("x", MaxLen))
	assert.Len(t, kept, MaxLen)
}

func TestScrubKeepsLongTextAndItsOwnReplacements(t *testing.T) {
	s := testStripper()
	long := strings.Repeat("plain words ", 1000)
	kept, _ := s.Scrub(long + "token=abc \xff")
	assert.Equal(t, long+"token=█ \uFFFD", shape(kept))
	for text := range secrets {
		once, _ := s.Scrub(text)
		twice, _ := s.Scrub(once)
		assert.Equal(t, once, twice, text)
	}
}

var fragments = []string{
	"password", "token", "key", "value", "=", ":", ": ", " ", "\n", `"`, "'", `\`, `\"`, `\n`, "%", "%40", "%25", "&", ";", ",", "{", "}", "[", "]",
	"(", "8Q~", "<", ">", "</", "|", "@", "://", "/", "-", "--", "-p", "-u ", "mysql ", ".", "a", "1", "b.org", "ü", "\xc3", "Bearer ", "ghp_", "sk-", "eyJ",
	"4111", "1111", "4111111111111111", pemBegin + " PRIVATE", "-----END", maskPrefix, pseudonymPrefix, "0123456789abcdef",
}

// checkText holds Text to its promises for any input.
func checkText(t require.TestingT, s *Stripper, text string) string {
	kept, applied := s.Text(text)
	require.True(t, utf8.ValidString(kept))
	require.LessOrEqual(t, len(kept), MaxLen)
	require.Equal(t, applied == 0, kept == text)
	if applied&^AppliedFingerprint != 0 {
		again, _ := s.Text(kept)
		require.NotEqual(t, kept, again, "an output sent as input must not pass for what it replaced")
	}
	scrubbed, _ := s.Scrub(text)
	require.True(t, utf8.ValidString(scrubbed))
	withToken, _ := s.Scrub(text + " ghp_" + random + " ")
	require.NotContains(t, strings.TrimPrefix(withToken, text), "ghp_"+random+" ")
	return kept
}

func TestDifferentTextsStayDifferent(t *testing.T) {
	s, inputs := testStripper(), map[string]string{}
	rapid.Check(t, func(t *rapid.T) {
		for _, parts := range rapid.SliceOfN(rapid.SliceOfN(rapid.SampledFrom(fragments), 0, 12), 50, 50).Draw(t, "texts") {
			text := strings.Join(parts, "")
			kept := checkText(t, s, text)
			if other, seen := inputs[kept]; seen {
				require.Equal(t, other, text)
			}
			inputs[kept] = text
		}
	})
	for _, pair := range [][2]string{{`{"pin":1}`, `{"pin":"1"}`}, {"a%40b.org", "a@b.org"}, {"\u00fc@b.org", "u\u0308@b.org"}, {"token=a", "token=A"}, {"\xfe", "\xff"}} {
		assert.NotEqual(t, checkText(t, s, pair[0]), checkText(t, s, pair[1]))
	}
}

func FuzzText(f *testing.F) {
	for text := range secrets {
		f.Add(text)
	}
	s := testStripper()
	f.Fuzz(func(t *testing.T, text string) {
		if !strings.Contains(text, random) {
			checkText(t, s, text)
		}
	})
}

// A quadratic rule would take minutes on these; the bound leaves room for a slow machine.
func TestScanIsLinear(t *testing.T) {
	s := testStripper()
	for _, unit := range append([]string{"key=", "a@", "a.", "a://a:", "<token>", "token=${", `"key":`, "key ", "4111 ", "sk-a-", "-p ", "a=b; ", "?key=", "a:!@b.de", "://;a", "('key',", "token: |\n", "token:\n", "key:\n ", "key: #", "zip -P", "aab12 4111 1111 1111 1111 "}, fragments...) {
		text, began := strings.Repeat(unit, 1<<19/len(unit)), time.Now()
		s.Scrub(text)
		assert.Less(t, time.Since(began), 5*time.Second, unit)
	}
}

// BenchmarkAction scans the values that are kept of one usual action.
func BenchmarkAction(b *testing.B) {
	const id = "3f9c1d0e7b2a48c6a5d4e3f2"
	values := strings.Fields(strings.Repeat(id+" dec_"+id+"_1 ", 4) + "call_" + id + `_1 invoice-agent policy-engine tool-gateway
		invoice-agent request policy tool outcome usr_4821 human agent_invoice_review role_head_of_payables 2.4.0
		invoice.set_review_status invoice_review invoice inv_2027_00412 eu_finance write 18250.00 EUR payables 4.2.1 allow
		amount_limit AMOUNT_CHECKED erp.update_invoice erp chg_99182 achieved org_example test default confidential audit_readers usr_77`)
	s := testStripper()
	for b.Loop() {
		for _, v := range values {
			s.Text(v)
		}
	}
	b.ReportMetric(float64(len(values)), "values")
}

func BenchmarkScrub(b *testing.B) {
	s, text := testStripper(), strings.Repeat(`{"invoice":"inv_2027_00412","note":"matches the purchase order\nof 2 January"},`, 800)
	b.SetBytes(int64(len(text)))
	for b.Loop() {
		s.Scrub(text)
	}
}
