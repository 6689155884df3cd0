package record_test

import (
	"bytes"
	"crypto/sha256"
	"encoding/base64"
	stdjson "encoding/json"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/gowebpki/jcs"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/spanseal/spanseal/record"
	"github.com/spanseal/spanseal/record/recordtest"
)

func wrap(e record.Event) *record.Record {
	return &record.Record{SchemaVersion: record.SchemaVersion, AuditEvent: e, Integrity: record.Integrity{
		Canonicalization: "RFC8785", HashAlgorithm: "sha256", ChainID: "chain", RecordHash: record.Hash{1}.String(),
		Signature: record.Signature{
			Algorithm: "Ed25519", KeyID: "key",
			PublicKey: base64.StdEncoding.EncodeToString(make([]byte, 32)), Value: base64.StdEncoding.EncodeToString(make([]byte, 64)),
		},
		Verification: record.Verification{Status: record.VerificationStatusNotPerformed, VerifierVersion: "none"},
	}}
}

// words are the enum values, constants and paths that the schema's rules turn on.
var words = func() (all []string) {
	for _, m := range regexp.MustCompile(`"([a-z_.\[\]]+)"`).FindAllStringSubmatch(record.Schema, -1) {
		all = append(all, m[1])
	}
	return all
}()

// places lists every value within v, v included.
func places(v reflect.Value) []reflect.Value {
	all := []reflect.Value{v}
	switch v.Kind() {
	case reflect.Struct:
		for i := range v.NumField() {
			all = append(all, places(v.Field(i))...)
		}
	case reflect.Slice:
		for i := range v.Len() {
			all = append(all, places(v.Index(i))...)
		}
	default:
	}
	return all
}

func disturb(t *rapid.T, v reflect.Value) {
	text := rapid.OneOf(rapid.SampledFrom(words), rapid.String(), rapid.Just("\u2028\x7f\"\U0001F600"), rapid.Just(strings.Repeat("0", 16)))
	if rapid.IntRange(0, 3).Draw(t, "clear") == 0 {
		v.SetZero()
		return
	}
	switch v.Kind() {
	case reflect.String:
		v.SetString(text.Draw(t, "text"))
	case reflect.Int64:
		v.SetInt(rapid.Int64Range(-2, 1<<53).Draw(t, "number"))
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		disturb(t, v.Elem())
	case reflect.Slice:
		v.Set(reflect.Append(v, reflect.Zero(v.Type().Elem())))
		disturb(t, rapid.SampledFrom(places(v.Index(v.Len()-1))).Draw(t, "within"))
	case reflect.Map:
		v.Set(reflect.ValueOf(rapid.MapOf(rapid.OneOf(text, rapid.Just("\uFB33"), rapid.Just("\U0001F600")), text).Draw(t, "map")))
	default:
	}
}

// nearlyValid draws a sample record with a few values changed.
func nearlyValid(t *rapid.T) *record.Record {
	samples := []func(int) record.Event{recordtest.Allowed, recordtest.Approved, recordtest.Denied}
	r := wrap(rapid.SampledFrom(samples).Draw(t, "sample")(1))
	e := &r.AuditEvent
	if rapid.Bool().Draw(t, "retype") {
		e.EventType = rapid.SampledFrom(record.EventTypeValues()).Draw(t, "type")
		e.Policy.Decision = rapid.SampledFrom(record.PolicyDecisionValues()).Draw(t, "decision")
		for _, code := range rapid.SliceOfN(rapid.SampledFrom(record.FindingCodeValues()), 0, 1).Draw(t, "findings") {
			e.Findings = append(e.Findings, record.Finding{Code: code})
		}
	}
	for range rapid.IntRange(0, 2).Draw(t, "changes") {
		all := places(reflect.ValueOf(r).Elem())
		disturb(t, all[rapid.Uint64().Draw(t, "place")*0x9E3779B97F4A7C15>>33%uint64(len(all))])
	}
	if rapid.Bool().Draw(t, "own up") {
		e.Missing = e.ListMissing()
	}
	return r
}

func TestGeneratedCodeAgreesWithTheLibraries(t *testing.T) {
	verdicts := map[bool]int{}
	rapid.Check(t, func(t *rapid.T) {
		for range 20 {
			r := nearlyValid(t)
			text := r.AppendJSON(nil)
			canonical, err := jcs.Transform(text)
			require.NoError(t, err)
			require.Equal(t, string(canonical), string(text))

			var doc any
			require.NoError(t, json.Unmarshal(text, &doc))
			invalid := record.CompiledSchema().Validate(doc)
			require.Equal(t, invalid == nil, r.Valid(), "%s\n%v", text, invalid)
			verdicts[invalid == nil]++
			if invalid != nil {
				continue
			}
			marshalled, err := json.Marshal(r)
			require.NoError(t, err)
			require.JSONEq(t, string(marshalled), string(text))
			requireBothRoutesAgree(t, text)
		}
	})
	require.Greater(t, verdicts[true], 100)
	require.Greater(t, verdicts[false], 100)
}

func requireBothRoutesAgree(t require.TestingT, text []byte) {
	fast, fastHash, fastErr := record.Parse(text)
	slow, slowHash, slowErr := record.ParseWithLibraries(text)
	require.Equal(t, slowErr == nil, fastErr == nil)
	require.Equal(t, slow, fast)
	require.Equal(t, slowHash, fastHash)
}

func FuzzParse(f *testing.F) {
	f.Add(wrap(recordtest.Approved(1)).AppendJSON(nil))
	f.Add(wrap(recordtest.Denied(2)).AppendJSON(nil))
	f.Fuzz(func(t *testing.T, text []byte) { requireBothRoutesAgree(t, text) })
}

func TestPatternsAgreeWithRegexp(t *testing.T) {
	var schema struct {
		Defs map[string]struct {
			Pattern    string
			Properties map[string]struct{ Pattern string }
		} `json:"$defs"`
	}
	require.NoError(t, stdjson.Unmarshal([]byte(record.Schema), &schema))
	patterns := map[string]string{}
	for name, def := range schema.Defs {
		patterns[name] += def.Pattern
		for name, p := range def.Properties {
			patterns[name] += p.Pattern
		}
	}
	for name, expr := range patterns {
		if expr == "" {
			continue
		}
		match, want := record.Patterns[name], regexp.MustCompile(expr)
		require.NotNil(t, match, name)
		rapid.Check(t, func(t *rapid.T) {
			s := rapid.StringMatching(expr).Draw(t, "match")
			require.True(t, match(s))
			for at := range len(s) {
				require.Equal(t, want.MatchString(s[:at]), match(s[:at]), s[:at])
				for _, c := range "/0123456:9@AZ`afg" {
					near := s[:at] + string(c) + s[at+1:]
					if want.MatchString(near) != match(near) {
						t.Fatalf("%s is judged wrongly", near)
					}
				}
			}
			at := rapid.IntRange(0, len(s)).Draw(t, "at")
			near := s[:at] + rapid.StringMatching(`[0-9a-gA-Z.:=\né-]{0,2}`).Draw(t, "insert") + s[min(len(s), at+rapid.IntRange(0, 2).Draw(t, "cut")):]
			require.Equal(t, want.MatchString(near), match(near), near)
		})
	}
}

func TestEachByteAtEachPlaceOfAString(t *testing.T) {
	for length := 1; length <= 25; length++ {
		for i := range length * 256 {
			id := bytes.Repeat([]byte("a"), length)
			id[i/256] = byte(i)
			quoted, _ := jsontext.AppendQuote(nil, id)
			require.Equal(t, `{"id":`+string(quoted)+`}`, string((&record.Actor{ID: string(id)}).AppendJSON(nil)))
		}
	}
}

func TestParse(t *testing.T) {
	r := wrap(recordtest.Approved(1))
	text := string(r.AppendJSON(nil))
	r.Integrity.RecordHash, r.Integrity.Signature.Value = "", ""
	signed := record.Hash(sha256.Sum256(r.AppendJSON(nil)))

	var indented bytes.Buffer
	require.NoError(t, stdjson.Indent(&indented, []byte(text), "", "  "))
	_, hash, err := record.Parse([]byte(strings.ReplaceAll(indented.String()+"\n", "\n", "\r\n")))
	require.NoError(t, err)
	require.Equal(t, signed, hash, "layout is not signed")

	_, hash, err = record.Parse([]byte(strings.Replace(text, `"actors":{`, `"actors":{"delegated_user":{},`, 1)))
	require.NoError(t, err)
	require.NotEqual(t, signed, hash, "an added empty member is a change")

	for name, c := range map[string]struct {
		old, new string
		want     error
	}{
		"added key":        {`"scope":{`, `"scope":{"note":"x",`, record.ErrSchemaInvalid},
		"case variant":     {`"scope":{`, `"scope":{"Environment":"test",`, record.ErrSchemaInvalid},
		"null":             {`"scope":{`, `"scope":{"region":null,`, record.ErrSchemaInvalid},
		"empty string":     {`"scope":{`, `"scope":{"region":"",`, record.ErrSchemaInvalid},
		"no sequence":      {`"sequence":0,`, ``, record.ErrSchemaInvalid},
		"denied, but ran":  {`action.completed`, `action.denied`, record.ErrSchemaInvalid},
		"duplicate key":    {`"scope":{`, `"scope":{"environment":"test",`, record.ErrMalformed},
		"lone surrogate":   {`usr_1042`, `usr_\ud800`, record.ErrMalformed},
		"broken UTF-8":     {`usr_1042`, "usr_\xff", record.ErrMalformed},
		"trailing content": {`1.1.0"}`, `1.1.0"}{}`, record.ErrMalformed},
		"later version":    {`spanseal/1.1.0`, `spanseal/1.2.0`, record.ErrUnsupportedVersion},
	} {
		t.Run(name, func(t *testing.T) {
			_, _, err := record.Parse([]byte(strings.Replace(text, c.old, c.new, 1)))
			require.ErrorIs(t, err, c.want)
		})
	}
}

func TestMinimalIsAlwaysValid(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		e, good := nearlyValid(t).AuditEvent, recordtest.Allowed(1)
		e.EventID, e.RecordedAt, e.Sequence = good.EventID, good.RecordedAt, 7
		m := record.Minimal(&e)
		require.True(t, m.Valid())
		require.Equal(t, e.Correlation.ExecutionID, m.Correlation.ExecutionID)
		require.Equal(t, e.Policy.DecisionID, m.Policy.DecisionID)
		for _, code := range record.FindingCodeValues() {
			require.Equal(t, e.HasFinding(code) || code == record.FindingCodeSchemaInvalid, m.HasFinding(code))
		}
	})
}

func TestSeverityAgreesWithTheSchema(t *testing.T) {
	for _, code := range record.FindingCodeValues() {
		e := recordtest.Allowed(1)
		e.Findings = []record.Finding{{Code: code}}
		require.Equal(t, code.Severity() == record.SeverityInforms, e.Valid(), code)
		e.EventType = record.EventTypeActionViolation
		require.Equal(t, code.Severity() == record.SeverityViolation, e.Valid(), code)
	}
}

func BenchmarkRecord(b *testing.B) {
	r := wrap(recordtest.Allowed(1))
	text := r.AppendJSON(nil)
	b.Run("encode", func(b *testing.B) {
		for buf := []byte(nil); b.Loop(); {
			buf = r.AppendJSON(buf[:0])
		}
	})
	b.Run("check", func(b *testing.B) {
		for b.Loop() {
			r.Valid()
		}
	})
	for name, parse := range map[string]func([]byte) (*record.Record, record.Hash, error){"parse": record.Parse, "parse with libraries": record.ParseWithLibraries} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				_, _, _ = parse(text)
			}
		})
	}
}
