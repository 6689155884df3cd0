package assemble_test

import (
	"math"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/spanseal/spanseal/internal/testutil/spantest"
	"github.com/spanseal/spanseal/record"
)

func TestLooseFormsGiveTheSameRecord(t *testing.T) {
	digest := spantest.Digest("x")
	for name, forms := range map[string][]any{
		"policy.decision":                  {"block", " Block\n", "DENY"},
		"actors.requester.id":              {"4821", 4821, 4821.0},
		"call_id":                          {"7", 7},
		"scope.legal_hold":                 {true, "true", " TRUE "},
		"requested_action.amount.value":    {"18250.5", 18250.5, " 18250.5"},
		"requested_action.amount.currency": {"EUR", "eur "},
		"requested_action.scopes":          {[]any{"pay"}, `["pay"]`, "pay"},
		"policy.matched_rule_ids":          {[]any{"1", "b"}, []any{1, "b"}, ` [1, "b"]`},
		"approval.reviewer.roles":          {[]any{"[x] y"}, "[x] y"},
		"policy.reason_codes":              {[]any{}, "[]", ""},
		"policy.evaluated_at":              {"2027-01-02T09:00:01Z", "2027-01-02T10:00:01.000+01:00", "2027-01-02 09:00:01z"},
		"policy.policy_digest":             {digest, strings.ToUpper(digest)},
		"policy.inputs":                    {`{"a":1,"b":[2]}`, `{ "b": [2.0], "a": 1 }`, map[string]any{"b": []any{2}, "a": 1}},
		"execution.call_count":             {0, "0", 0.0},
		"requested_action.parameters.n":    {"512", 512},
		"requested_action.risk_category":   {nil, "", "  "},
	} {
		t.Run(name, func(t *testing.T) {
			clean := actions(t, request.Without(name), block.With(attrs{name: forms[0]}))
			require.Empty(t, clean[0].Findings)
			for _, form := range forms[1:] {
				require.Equal(t, clean, actions(t, request.Without(name), block.With(attrs{name: form})), "%#v", form)
			}
		})
	}
}

func TestValuesThatDoNotFitAreLeftOut(t *testing.T) {
	for name, values := range map[string][]any{
		"requested_action.operation_class": {"delete", true},
		"actors.delegated_user.id":         {[]any{"x"}, true, 1e20, math.NaN()},
		"scope.legal_hold":                 {"yes", 1},
		"requested_action.amount.value":    {"1.234,50", "1e3", "4111111111111111", math.Inf(1)},
		"requested_action.amount.currency": {"€", "EURO"},
		"requested_action.scopes":          {`["a",`, `['a']`, []any{"a", []any{"b"}}},
		"approval.expires_at":              {"2027-01-02T09:00:00", "2027-02-30T09:00:00Z", 1798880400},
		"components.model.config_digest":   {"sha256:abc", "md5:" + strings.Repeat("0", 67)},
		"execution.call_count":             {-1, 1.5},
		"requested_action.parameters.blob": {[]byte("secret")},
	} {
		t.Run(name, func(t *testing.T) {
			for _, value := range values {
				got, want := actions(t, request, block.With(attrs{name: value}))[0], actions(t, request, block)[0]
				require.Len(t, got.Findings, 1, "%#v", value)
				require.Equal(t, record.FindingCodeInvalidValue, got.Findings[0].Code)
				require.True(t, strings.HasPrefix(name, got.Findings[0].Path))
				got.Findings, got.Lineage = want.Findings, want.Lineage
				require.Equal(t, want, got, "%#v", value)
			}
		})
	}
}

func TestRedactionsNameWhatWasStripped(t *testing.T) {
	named := request.With(attrs{
		"actors.requester.id": "planted@example.com", "requested_action.parameters.password": "planted",
		"requested_action.decision_reason": strings.Repeat("planted ", 200), "=gen_ai.input.messages": "planted",
	})
	named.Service = "https://svc:planted@erp.example/"
	e := actions(t, named, block)[0]
	require.NotContains(t, string(e.AppendJSON(nil)), "planted")
	require.Equal(t, record.RedactionStatusRedacted, e.Privacy.RedactionStatus)
	require.Equal(t, []record.Redaction{
		{Path: "actors.requester.id", Method: record.RedactionMethodPseudonym},
		{Path: "lineage.steps[].service", Method: record.RedactionMethodMask},
		{Path: "policy.inputs_digest", Method: record.RedactionMethodFingerprint},
		{Path: "requested_action.decision_reason", Method: record.RedactionMethodFingerprint},
		{Path: "requested_action.parameters.password", Method: record.RedactionMethodMask},
	}, e.Privacy.Redactions)

	e = actions(t, request, block.With(attrs{"policy.inputs": nil, "policy.inputs_digest": spantest.Digest("x")}))[0]
	require.Equal(t, record.RedactionStatusNone, e.Privacy.RedactionStatus)
}

func TestLineage(t *testing.T) {
	dropping := block.With(attrs{"event_id": "own_7"})
	dropping.Dropped = 3
	check(t, map[string]rule{"the producer's id, and dropped attributes": {
		send: spans{dropping, request, request}, kind: denied, findings: "attributes_dropped",
		want: map[string]string{"lineage.event_ids.#": "2", "lineage.event_ids.1": `"own_7"`},
	}})
}
