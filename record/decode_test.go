package record_test

import (
	"bytes"
	"slices"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/spanseal/spanseal/record"
	"github.com/spanseal/spanseal/record/recordtest"
)

// requireDecodesAsTheLibrary holds the decoder to its definition: it takes a text
// just if the library reads a record from it that encodes to the same bytes.
func requireDecodesAsTheLibrary(t require.TestingT, text []byte) bool {
	want := new(record.Record)
	canonical := json.Unmarshal(text, want) == nil && bytes.Equal(want.AppendJSON(nil), text)
	got, ok := record.Decode(text)
	require.Equal(t, canonical, ok, "%s", text)
	if ok {
		require.Equal(t, want, got)
	}
	return ok
}

func TestDecoderAgreesWithTheLibraries(t *testing.T) {
	pieces := rapid.SampledFrom([]string{
		"", ",", ":", " ", `"`, `\`, "{", "}", "[", "]", "0", "-", ".0", "e0", "99999999999999999999", "null", "true", `""`, `"",`, `{},`,
		`\u0041`, `\u001f`, `\u001F`, `\n`, `\u000a`, `\/`, `\"`, `\ud800`, "\x00", "\x7f", "\xff", "é", `,\"value\":\"`,
	})
	verdicts := map[bool]int{}
	rapid.Check(t, func(t *rapid.T) {
		r := nearlyValid(t)
		text := r.AppendJSON(nil)
		require.True(t, requireDecodesAsTheLibrary(t, text))
		for i := range 20 {
			at := int(rapid.Uint64().Draw(t, "at") * 0x9E3779B97F4A7C15 >> 33 % uint64(len(text)))
			if i%2 == 0 {
				at += bytes.IndexAny(text[at:], ",:[]{}")
			}
			end := min(len(text), at+rapid.IntRange(0, 2).Draw(t, "cut"))
			changed := slices.Concat(text[:at], []byte(pieces.Draw(t, "piece")), text[end:])
			taken := requireDecodesAsTheLibrary(t, changed)
			if verdicts[taken]++; taken {
				requireBothRoutesAgree(t, changed)
			}
		}
	})
	require.Greater(t, verdicts[true], 100)
	require.Greater(t, verdicts[false], 100)
}

func TestDecoderTakesOnlyWhatTheEncoderWrites(t *testing.T) {
	r := wrap(recordtest.Approved(1))
	r.AuditEvent.Approval.Parameters = map[string]string{"": "", "a": "1", "b": "é\n", "record_hash": "x", "value": "y"}
	text := r.AppendJSON(nil)
	require.True(t, requireDecodesAsTheLibrary(t, text))
	requireBothRoutesAgree(t, text)
	for n := range text {
		_, ok := record.Decode(text[:n])
		require.False(t, ok, n)
		requireDecodesAsTheLibrary(t, slices.Concat(text[:n], text[n+1:]))
	}
	for _, change := range [][2]string{
		{`"a":"1"`, `"c":"1"`}, {`"a":"1"`, `"b":"1"`}, {`"value":"y"`, `"value":"y",`}, {`"sequence":0`, `"sequence":-0`},
		{`"sequence":0`, `"sequence":00`}, {`"sequence":0,`, ``}, {`"findings":[],`, ``}, {`,"requester":`, `,"delegated_user":{},"requester":`},
		{`,"retention_class":`, `,"region":"","retention_class":`}, {`1.1.0"}`, `1.1.0",}`},
	} {
		require.False(t, requireDecodesAsTheLibrary(t, bytes.Replace(text, []byte(change[0]), []byte(change[1]), 1)), change)
	}
}

func TestDecodeEvent(t *testing.T) {
	event := recordtest.Approved(1)
	text := event.AppendJSON(nil)
	for _, layout := range []string{"", " "} {
		got, err := record.DecodeEvent(append([]byte(layout), text...))
		require.NoError(t, err)
		require.Equal(t, text, got.AppendJSON(nil))
	}
	_, err := record.DecodeEvent(text[:len(text)-1])
	require.Error(t, err)
}
