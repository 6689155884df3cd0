package catalog_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/spanseal/spanseal/internal/ingest"
	"github.com/spanseal/spanseal/internal/redact"
	"github.com/spanseal/spanseal/record"
)

const random = "CANARYq8Zr2LmX0vT7bN4kW9sD"

func TestAComputedValueRepeatsNoSecret(t *testing.T) {
	const settings = `tools:
  - name: set
    parameters:
      joined: '"at " + arguments.values.key'
      chosen: arguments.values[arguments.field]
      plain: '"at " + arguments.other.key'`
	s := call("set", `{"field":"key","values":{"key":"`+random+`"},"other":{"key":"reports/2027"}}`, "{}")
	assert.NotContains(t, string(facts(t, settings, ingest.Origin{}, s)), "CANARY")
	assert.Equal(t, "at reports/2027", action(t, settings, s).ToolCalls[0].Parameters["plain"])
}

func TestAStatedValueRepeatsNoSecretOfItsSpan(t *testing.T) {
	for name, payload := range map[string]any{
		"JSON":          `{"payee": {"id": "cus_5", "pass\u0077ord": "CANARY \u00e9"}}`,
		"Python":        `{'payee': Payee(id='cus_5', password='CANARY \xe9')}`,
		"map":           map[string]any{"id": "cus_5", "passwords": []any{"CANARY é"}},
		"JSON in JSON":  `[{"type": "text", "text": "{\"password\": \"CANARY é\", \"id\": \"cus_5\"}"}]`,
		"cut short":     `{"id": "cus_5", "password": "CANARY é", "note": "and so`,
		"long and deep": `{"a":` + strings.Repeat("[", 200) + strings.Repeat("1,", 20_000) + `{"password": "CANARY é"}` + strings.Repeat("]", 200) + `, "id": "cus_5"}`,
	} {
		for _, field := range []string{"tool_call.arguments", "tool_call.result"} {
			s := tagged("{}").With(attrs{
				field: payload, "tool_call.parameters.who": "as CANARY é", "tool_call.parameters.payee": "cus_5",
				"requested_action.resource.id": "CANARY é", "tool_call.effect.receipt_ref": "CANARY é",
			})
			assert.NotContains(t, string(facts(t, "tools: []", ingest.Origin{}, s)), "CANARY", name)
			want := map[string]string{"who": redact.New(key).Mask("as CANARY é"), "payee": "cus_5"}
			assert.Equal(t, want, action(t, "tools: []", s).ToolCalls[0].Parameters, name)
		}
	}
}

func TestAStatedValueThatOnlyLooksLikeASecretStays(t *testing.T) {
	const object = "q8Zr2LmX0vT7bN4kW9sD"
	s := tagged(`{"secret": {"name": "db-prod"}, "key": "` + object + `", "cvv": 123, "auth": true}`).With(attrs{
		"requested_action.resource.id": object, "tool_call.parameters.name": "db-prod", "tool_call.parameters.order": "ord_91234", "tool_call.parameters.sure": "true",
	})
	e := action(t, "tools: []", s)
	assert.Equal(t, object, e.RequestedAction.Resource.ID)
	assert.Equal(t, map[string]string{"name": "db-prod", "order": "ord_91234", "sure": "true"}, e.ToolCalls[0].Parameters)
}

func TestDerivedValuesAreJudgedByWhereTheyCameFrom(t *testing.T) {
	derive := func(text string) record.Event {
		request := a.Request().With(attrs{
			"requested_action.resource.id": nil, "requested_action.amount.value": nil, "requested_action.amount.currency": nil,
			"tool_call.arguments.derived": strings.ReplaceAll(text, "@", "agent_audit.requested_action."),
		})
		assert.NotContains(t, string(facts(t, "tools: []", ingest.Origin{}, request)), "CANARY")
		return action(t, "tools: []", request, a.Policy("allow"), tagged(small))
	}
	e := derive(`{"values": {"@resource.id": "ord_7", "@amount.value": 12345678901234567890.10, "@amount.currency": "eur",
		"@parameters.sure": true, "@parameters.none": null}, "from": {"order": "ord_7", "note": "\ud800"}}`)
	assert.Equal(t, "completed succeeded", verdict(e))
	assert.Equal(t, []any{"ord_7", record.Amount{Value: "12345678901234567890.10", Currency: "EUR"}, map[string]string{"sure": "true"}},
		[]any{e.RequestedAction.Resource.ID, e.RequestedAction.Amount, e.RequestedAction.Parameters})

	e = derive(`{"values": {"@resource.id": "CANARY", "@amount.value": "4821", "@parameters.at": "at ` + random + `", "@parameters.card": "123/0427",
		"@parameters.order": "ord_7"}, "from": {"credentials": {"erp": "CANARY"}, "pin": 4821, "key": "` + random + `", "cvv": "123", "order": "ord_7"}}`)
	mask := redact.New(key).Mask
	assert.Equal(t, []any{mask("CANARY"), record.Amount{}, map[string]string{"at": mask("at " + random), "card": mask("123/0427"), "order": "ord_7"}},
		[]any{e.RequestedAction.Resource.ID, e.RequestedAction.Amount, e.RequestedAction.Parameters})
	assert.Contains(t, verdict(e), "invalid_value")

	assert.Contains(t, verdict(derive(`{"values": {"@resource.id": "CANARY"}, "from": {"passw`)), "invalid_value")
	assert.Contains(t, verdict(derive(`{"values": {"@resource.id": "CANARY"}}`)), "invalid_value")
	assert.Contains(t, verdict(derive(`{"values": {"agent_audit.approval.reviewer.id": "CANARY"}, "from": {}}`)), "unknown_attribute")
}
