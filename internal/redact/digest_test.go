package redact

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"math"
	"math/big"
	"strings"
	"testing"

	"github.com/gowebpki/jcs"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"pgregory.net/rapid"
)

// wantDigest is the contract's rule, computed in the plain way.
func wantDigest(text string) [32]byte {
	canonical, err := jcs.Transform([]byte(text))
	if err != nil {
		return sha256.Sum256([]byte(text))
	}
	decoder := json.NewDecoder(bytes.NewReader([]byte(text)))
	decoder.UseNumber()
	for token, err := decoder.Token(); err == nil; token, err = decoder.Token() {
		if number, ok := token.(json.Number); ok {
			if n, ok := new(big.Int).SetString(string(number), 10); ok && n.CmpAbs(big.NewInt(1<<53)) > 0 {
				return sha256.Sum256([]byte(text))
			}
		}
	}
	return sha256.Sum256(canonical)
}

var normalForms = map[string]string{
	` { "b" : [1.0, 1e2, -0, 4.50], "a" : null } `: `{"a":null,"b":[1,100,0,4.5]}`,
	`"\u20ac\/\u000F\u000a\u007f"`:                 "\"€/\\u000f\\n\x7f\"",
	`{"\ufb33":1,"\ud83d\ude00":2}`:                "{\"😀\":2,\"\ufb33\":1}",
	`[ 9007199254740992, -9007199254740992 ]`:      `[9007199254740992,-9007199254740992]`,
	`[ 1E30, 1e-7 ]`:                               `[1e+30,1e-7]`,
}

var digestedAsSent = []string{
	"", "cleared", "007", "1.", "1e", "-", "nul", "[1,]", `{"a":1,}`, "[1] x", "\ufeff{}", "[ 1 ]\x00", "[ 1e999 ]",
	`[ 9007199254740993 ]`, `[ -9007199254740993 ]`, `{ "a":1,"\u0061":2}`, `[ "\ud800" ]`, `[ "\udc00\ud800" ]`, "[ \"\xff\" ]", "[ \"\t\" ]",
}

func TestDigestText(t *testing.T) {
	s := testStripper()
	for text, normal := range normalForms {
		assert.Equal(t, sha256.Sum256([]byte(normal)), s.DigestText(text), text)
	}
	for _, text := range digestedAsSent {
		assert.Equal(t, sha256.Sum256([]byte(text)), s.DigestText(text), text)
	}
	for _, depth := range []int{maxDepth, maxDepth + 1} {
		text := strings.Repeat("[ ", depth) + strings.Repeat("]", depth)
		assert.Equal(t, wantDigest(text), s.DigestText(text), depth)
	}
}

func jsonText(depth int) *rapid.Generator[string] {
	text := rapid.StringMatching(`"([abé\x{e000}\x{fb33}😀 ]|\\[nt"\\/b]|\\u00[0-7][0-9a-fA-F]|\\ud83d\\ude0[01]){0,3}"`)
	number := rapid.StringMatching(`-?(0|[1-9][0-9]{0,17}|900719925474099[0-9])(\.[0-9]{1,20})?([eE][+-]?[0-9]{1,2})?`)
	scalar := rapid.OneOf(text, number, rapid.SampledFrom([]string{"true", "false", "null"}))
	if depth == 0 {
		return scalar
	}
	inner := jsonText(depth - 1)
	member := rapid.Custom(func(t *rapid.T) string { return text.Draw(t, "name") + " :\n" + inner.Draw(t, "value") })
	return rapid.OneOf(scalar,
		rapid.Map(rapid.SliceOfN(inner, 0, 4), func(items []string) string { return "[ " + strings.Join(items, ",\t") + "]" }),
		rapid.Map(rapid.SliceOfN(member, 0, 4), func(items []string) string { return "{" + strings.Join(items, " ,") + "\r}" }))
}

func TestDigestTextEqualsJCS(t *testing.T) {
	s, texts := testStripper(), rapid.SliceOfN(jsonText(3), 20, 20)
	rapid.Check(t, func(t *rapid.T) {
		for _, text := range texts.Draw(t, "texts") {
			require.Equal(t, wantDigest(text), s.DigestText(text), text)
			damaged := []byte(text)
			damaged[rapid.IntRange(0, len(text)-1).Draw(t, "at")] = rapid.SampledFrom([]byte("\"\\,:[]{}0-.eud \xff\x00")).Draw(t, "byte")
			require.Equal(t, wantDigest(string(damaged)), s.DigestText(string(damaged)), string(damaged))
		}
	})
}

func TestALongArrayTakesLittleMoreSpaceThanItsText(t *testing.T) {
	long := "[" + strings.Repeat(`1, {"b":[2.0], "a":"x"},`, 10*maxRun) + "0]"
	text := `{"z":[` + long + `,7,` + long + `],"y":null}`
	s := New(NewKey([32]byte{}))
	require.Equal(t, wantDigest(text), s.DigestText(text))
	require.Less(t, cap(s.canon.nodes)*nodeSize, len(text)/4)
}

func FuzzDigestText(f *testing.F) {
	for text := range normalForms {
		f.Add(text)
	}
	for _, text := range digestedAsSent {
		f.Add(text)
	}
	s := testStripper()
	f.Fuzz(func(t *testing.T, text string) { require.Equal(t, wantDigest(text), s.DigestText(text)) })
}

func valueOf(t require.TestingT, raw any) pcommon.Value {
	v := pcommon.NewValueEmpty()
	require.NoError(t, v.FromRaw(raw))
	return v
}

func TestValueAndItsJSONTextHaveOneDigest(t *testing.T) {
	s, texts := testStripper(), rapid.SliceOfN(jsonText(3), 10, 10)
	rapid.Check(t, func(t *rapid.T) {
		var raw any
		require.NoError(t, json.Unmarshal([]byte("["+strings.Join(texts.Draw(t, "texts"), ",")+"]"), &raw))
		text, err := json.Marshal(raw)
		require.NoError(t, err)
		canonical, err := jcs.Transform(text)
		require.NoError(t, err)
		require.Equal(t, sha256.Sum256(canonical), s.Digest(valueOf(t, raw)))
	})
	for text, raw := range map[string]any{
		"42": 42, "1.5": 1.5, "true": true, "null": nil, "a\xff": []byte("a\xff"), `{"b":1, "a":2}`: `{"a":2,"b":1}`,
		`{"a":1,"b":9007199254740993}`: map[string]any{"b": 1<<53 + 1, "a": 1},
	} {
		assert.Equal(t, s.DigestText(text), s.Digest(valueOf(t, raw)), text)
	}
}

func TestValuesBeyondRFC8785StayDistinct(t *testing.T) {
	s, seen := testStripper(), map[[32]byte]bool{}
	for _, raw := range []any{
		nil, math.NaN(), math.Inf(1), math.Inf(-1), "NaN", 1 << 53, 1<<53 + 1, math.MaxInt64, math.MaxInt64 - 1,
		[]byte{}, []byte("a"), []byte("b"), "a", "YQ==", "61", "h'61'", "\xfe", "\xff", "\uFFFD",
	} {
		digest := s.Digest(valueOf(t, map[string]any{"v": raw, "w": 1, "x": 2}))
		assert.False(t, seen[digest], raw)
		assert.Equal(t, digest, s.Digest(valueOf(t, map[string]any{"x": 2, "w": 1, "v": raw})), raw)
		seen[digest] = true
	}
}

func BenchmarkDigestText(b *testing.B) {
	const small = `{"invoice":"inv_2027_00412","status":"cleared","note":"matches purchase order 7731"}`
	for _, c := range []struct{ name, text string }{
		{"small", small},
		{"64KiB", "[" + strings.Repeat(small+",", 64<<10/len(small)) + "1]"},
		{"deep", strings.Repeat(`{"b":1,"a":`, 6000) + "1" + strings.Repeat("}", 6000)},
	} {
		b.Run(c.name, func(b *testing.B) {
			s := testStripper()
			b.SetBytes(int64(len(c.text)))
			for b.Loop() {
				s.DigestText(c.text)
			}
		})
	}
}

func BenchmarkFingerprint(b *testing.B) {
	s := testStripper()
	for b.Loop() {
		s.Fingerprint([32]byte{})
	}
}
