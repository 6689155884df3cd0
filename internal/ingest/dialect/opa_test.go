package dialect_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/spanseal/spanseal/internal/testutil/spantest"
	"github.com/spanseal/spanseal/record"
)

const agentPaths = "dialects.opa.paths=[agent/decision]"

// decision returns a line of the decision log, made just before tool starts, with more members.
func decision(members string) span {
	return span{log: `{"decision_id":"d1","labels":{},"path":"agent/decision","trace_id":"` + traceID.String() +
		`","span_id":"0000000000000005","timestamp":"` + spantest.Time(-5e6) + `",` + members + `}`}
}

const asksAboutTool = `"input":{"call_id":"c1","secret":"CANARY"},`

var opaSpan = span{id: 5, start: -10, end: -1, attrs: attrs{"opa.decision_id": "d1", "url.path": "/v1/data/agent/decision"}}

func TestOPACapture(t *testing.T) {
	sent := capture(t, "opa-vercel-ai-7/parallel")
	for _, line := range lines(t, "opa-vercel-ai-7/parallel.decisions.log") {
		sent = append(sent, send(t, span{log: string(line)})...)
	}
	got := map[string]string{}
	for _, e := range events(t, sent, agentPaths) {
		got[e.Policy.DecisionID[:8]] = summary(&e)
		assert.Equal(t, "agent/decision", e.Policy.PolicyID)
		assert.NotEmpty(t, e.Policy.InputsDigest)
		assert.Contains(t, string(e.AppendJSON(nil)), `"service":"opa"`, "OPA's span is a step")
	}
	assert.Equal(t, map[string]string{
		"1845c03c": "completed allow | lookup_invoice call_par_1 succeeded",
		"c8455daa": "completed allow | lookup_invoice call_par_2 succeeded",
		"5b4c8dbc": "denied block | update_ledger call_par_3 not_started blocked",
	}, got)
}

func TestOPA(t *testing.T) {
	allowed, foreign := decision(asksAboutTool+`"result":{"allow":true}`), decision(`"input":{"user":"u"},"result":{"allow":true}`)
	parsed := span{log: attrs{
		"decision_id": "d1", "labels": attrs{}, "timestamp": spantest.Time(0), "input": attrs{"call_id": 7}, "result": attrs{"allow": false},
	}}
	cases{
		"allowed":            {send(t, tool, allowed, opaSpan), "completed allow | pay c1 succeeded"},
		"denied":             {send(t, decision(asksAboutTool+`"result":{"allow":false,"reason_codes":["LIMIT"]}`)), "denied block LIMIT"},
		"denied, but it ran": {send(t, tool, decision(asksAboutTool+`"result":{"allow":false}`)), "violation block | pay c1 succeeded !executed_despite_block"},
		"reasons in prose":   {send(t, decision(asksAboutTool+`"result":{"allow":false,"reason_codes":["key CANARY is bad"]}`)), "denied block"},
		"undefined":          {send(t, tool, decision(asksAboutTool+`"msg":"Decision Log"`)), "incomplete | pay c1 succeeded"},
		"a bare boolean":     {send(t, tool, decision(asksAboutTool+`"result":true`)), "incomplete | pay c1 succeeded"},
		"no verdict":         {send(t, tool, decision(asksAboutTool+`"result":{"allow":"CANARY"}`)), "incomplete | pay c1 succeeded !invalid_value"},
		"a parsed body":      {send(t, parsed), "denied block"},
		"not about an agent": {send(t, foreign, opaSpan), ""},
		"another line":       {send(t, span{log: `{"level":"info","msg":"\"decision_id\" \"labels\""}`}), ""},
	}.run(t)
	cases{
		"the log is lost": {send(t, opaSpan), "incomplete"},
		"names no call":   {send(t, foreign, opaSpan), "incomplete allow"},
		"another path":    {send(t, allowed, opaSpan).with(t, "agent/decision", "http/authz"), ""},
		"with an execution": {
			send(t, tool, opaSpan, decision(`"input":{"call_id":"c1","execution_id":"e"},"result":{"allow":true}`)), "completed allow | pay c1 succeeded",
		},
	}.run(t, agentPaths)
	cases{
		"elsewhere": {send(t, decision(`"input":{"call":{"id":"c1"}},"result":"Require_Approval"`)), "pending require_approval"},
	}.run(t, "dialects.opa.verdict=result", "dialects.opa.call_id=input.call.id")
}

func TestOPAPolicyFields(t *testing.T) {
	policy := func(members string) record.Policy { return only(t, send(t, decision(asksAboutTool+members))).Policy }
	digest := spantest.Digest("policy")

	p := policy(`"bundles":{"main":{"revision":"` + strings.ToLower(digest) + `"}},"result":{"allow":true,"matched_rule_ids":[]}`)
	assert.Equal(t, record.Policy{
		Attestation: record.AttestationSelfReported,
		Decision:    record.PolicyDecisionAllow, DecisionID: "d1", PolicyID: "agent/decision", PolicyVersion: digest, PolicyDigest: digest,
		InputsDigest: fingerprint(`{"call_id":"c1","secret":"CANARY"}`), MatchedRuleIDs: []string{}, EvaluatedAt: record.Time(at(-5).AsTime()),
	}, p)
	assert.Equal(t, "a=1,b=2", policy(`"bundles":{"b":{"revision":"2"},"a":{"revision":"1"}}`).PolicyVersion)
	assert.Empty(t, policy(`"erased":["/input/arguments"]`).InputsDigest, "that is not the input that was decided on")
	assert.Equal(t, digest, policy(`"erased":["/input/arguments"],"result":{"inputs_digest":"`+digest+`"}`).InputsDigest)
}
