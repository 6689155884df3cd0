package catalog

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"pgregory.net/rapid"

	"github.com/spanseal/spanseal/internal/fact"
)

// evaluate returns the text to keep, or "lacking" or "unfit".
func evaluate(t require.TestingT, x *expression, sent string) string {
	v := x.value(&content{call: Call{Arguments: new(pcommon.NewValueStr(sent))}})
	if v == nil {
		return "lacking"
	}
	text, ok := v.kept()
	if require.NotEqual(t, "lacking", text); !ok {
		return "unfit"
	}
	return text
}

func compiled(t testing.TB, source string) *expression {
	x, err := compile(source, false)
	require.NoError(t, err, source)
	return x
}

func TestExpressions(t *testing.T) {
	const sent = `{"id": 12345678901234567890123, "sum": 500.000000000000000001, "price": 40.50, "cents": 4050, "text": "12.30", "whole": 5.0,
		"items": [{"n": 0.1}, {"n": 0.2}], "huge": 1e999999999, "nan": NaN, "twice": 1, "twice": 2}`
	for source, want := range map[string]string{
		"arguments.id":                                 "12345678901234567890123",
		"arguments.id + 1":                             "12345678901234567890124",
		"'n' + string(arguments.id)":                   "n12345678901234567890123",
		"true ? arguments.price : 0":                   "40.50",
		"[arguments.price, {'id': arguments.id}]":      `[40.50,{"id":12345678901234567890123}]`,
		"arguments.sum > 500 && 500 < arguments.sum":   "true",
		"arguments.sum == 500 || 500 == arguments.sum": "false",
		"5 == arguments.whole && 5 in [arguments.whole] && arguments.whole in [5]": "true",
		"arguments.cents / 100":                        "40.5",
		"string(arguments.cents / 100)":                "40.5",
		"-arguments.price * 3":                         "-121.5",
		"int(arguments.price) % 7":                     "5",
		"arguments.items[0].n + arguments.items[1].n":  "0.3",
		"arguments.items[size(arguments.items) - 1].n": "0.2",
		"arguments.items.map(i, i.n * 2)":              "[0.2,0.4]",
		"arguments.items.exists_one(i, i.n > 0.1)":     "true",
		"decimal(arguments.text) > 12.29":              "true",
		"arguments.text.split('.')[1]":                 "30",
		"arguments.?absent.orValue(1)":                 "1",
		"arguments.cents / 7 > 578":                    "true",
		"arguments.cents / 7":                          "unfit",
		"arguments.huge > 1":                           "unfit",
		"arguments.nan > 1":                            "unfit",
		"arguments.twice":                              "unfit",
		"arguments.twice == 1":                         "unfit",
		"arguments.cents / 0":                          "lacking",
		"arguments.absent.x":                           "lacking",
		"arguments.items[2]":                           "lacking",
		"has(arguments.text.x)":                        "lacking",
		"result.x + 1":                                 "lacking",
	} {
		assert.Equal(t, want, evaluate(t, compiled(t, source), sent), source)
	}
}

func TestLimits(t *testing.T) {
	list := func(n int) string { return `{"a":1,"items":[` + strings.Repeat("1,", n-1) + "1]}" }
	pairs := compiled(t, "arguments.items.all(x, arguments.items.all(y, x == y))")
	assert.Equal(t, "true", evaluate(t, pairs, list(10)))
	assert.Equal(t, "unfit", evaluate(t, pairs, list(maxMembers)), "the cost limit")
	assert.Equal(t, "unfit", evaluate(t, compiled(t, "size(arguments.items)"), list(maxMembers+1)))
	assert.Equal(t, "1", evaluate(t, compiled(t, "arguments.a"), list(maxMembers+1)))
	assert.Equal(t, "lacking", evaluate(t, compiled(t, "arguments.a"), `{"a":1,"b":`+strings.Repeat("[", 1_000_000)))
}

func anyJSON(depth int) *rapid.Generator[any] {
	kinds := []*rapid.Generator[any]{rapid.String().AsAny(), rapid.Int64().AsAny(), rapid.Float64().AsAny(), rapid.Bool().AsAny(), rapid.Just[any](nil)}
	if depth > 0 {
		kinds = append(kinds, rapid.SliceOfN(anyJSON(depth-1), 0, 3).AsAny(), rapid.MapOfN(rapid.String(), anyJSON(depth-1), 0, 3).AsAny())
	}
	return rapid.OneOf(kinds...)
}

func TestJSONReadsAsTheStandardLibraryReadsIt(t *testing.T) {
	byPath, byCEL := compiled(t, "arguments.a"), compiled(t, "[arguments.a][0]")
	rapid.Check(t, func(t *rapid.T) {
		want, err := json.MarshalIndent([]any{anyJSON(3).Draw(t, "value")}, "", " ")
		require.NoError(t, err)
		sent := `{"a":` + string(want) + "}"
		require.JSONEq(t, string(want), evaluate(t, byPath, sent))
		require.JSONEq(t, string(want), evaluate(t, byCEL, sent))
		require.Equal(t, "lacking", evaluate(t, byPath, sent[:rapid.IntRange(0, len(sent)-1).Draw(t, "cut")]))
	})
}

func TestAnyTextIsReadOrLeftAsText(t *testing.T) {
	whole := compiled(t, "[arguments]")
	parts := rapid.SampledFrom(strings.Fields(`{ } [ ] ( ) , : = ' " \ < > 1 - e . a b None Decimal 'x' "k":`))
	rapid.Check(t, func(t *rapid.T) {
		for range 50 {
			text := evaluate(t, whole, strings.Join(rapid.SliceOfN(parts, 0, 8).Draw(t, "parts"), ""))
			require.True(t, text == "unfit" || json.Valid([]byte(text)), text)
		}
	})
}

func TestPatterns(t *testing.T) {
	for _, c := range []string{"* a/b true", "a*c abbc true", "a*b*b ab false", "a*a a false", "*b* abc true", "a ab false", "a? ab false"} {
		words := strings.Fields(c)
		assert.Equal(t, words[2], fmt.Sprint(fact.Matches(words[0], words[1])), c)
	}
}

func BenchmarkRead(b *testing.B) {
	c, err := New(Config{{
		Name: "refund", Resource: ResourceConfig{"order", "arguments.order"}, Amount: AmountConfig{"arguments.amount", "arguments.currency"},
		Parameters: map[string]Expression{"payee": "arguments.payee.account"}, Receipt: ReceiptConfig{"bank", "result.refund_id"},
		FailedWhen: `result.status == "error"`, ApprovalWhen: "arguments.amount > 500",
	}})
	require.NoError(b, err)
	call := Call{
		Arguments: new(pcommon.NewValueStr(`{"order":"ord_7","amount":40.50,"currency":"EUR","payee":{"account":"cus_5"},"note":"damaged in transit"}`)),
		Result:    new(pcommon.NewValueStr(`{"status":"ok","refund_id":"re_1"}`)),
	}
	b.ReportAllocs()
	for b.Loop() {
		c[0].Read(call, func(Value) {})
	}
}
