package assemble_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/spanseal/spanseal/record"
)

func TestLinks(t *testing.T) {
	call, asked := attrs{"call_id": a.CallID()}, attrs{"request_id": a.RequestID()}
	check(t, map[string]rule{
		"the policy names the call":    {send: spans{request, allow.With(call), loose(tool)}, kind: completed},
		"the policy names the request": {send: spans{request, ask.With(asked), loose(approved), tool}, kind: completed},
		"the call names only the request": {
			send: spans{request, ask.With(asked), loose(approved), loose(tool).With(asked), loose(a.FollowUp(attrs{"tool_call.read_back.observed": "x"}))}, kind: completed,
		},
		"the approval names only the call": {send: spans{request, ask.With(call), loose(approved).With(call), loose(tool)}, kind: completed},
		"a call linked to nothing":         {send: spans{loose(tool)}, kind: incomplete, missing: "...", want: map[string]string{"policy": "null"}},
		"no execution id": {
			send: spans{request.Without("execution_id"), block.Without("execution_id")}, kind: denied, missing: "correlation.execution_id",
		},
		"a call without execution id, in the decision's trace": {
			send: spans{request, allow.With(call), loose(tool).Without("execution_id")}, kind: completed, want: map[string]string{"correlation.execution_id": `"exe"`},
		},
		"a decision without execution id, in the call's trace": {
			send: spans{request.Without("execution_id"), allow.Without("execution_id").With(call), loose(tool)}, kind: completed,
			want: map[string]string{"correlation.execution_id": `"exe"`},
		},
		"an unreadable id does not drop the call": {
			send: spans{loose(tool).With(attrs{"call_id": []any{"x"}})}, kind: incomplete, findings: "invalid_value", missing: "...", want: map[string]string{"tool_calls.#": "1"},
		},
	})
}

func types(events []record.Event) (all []record.EventType) {
	for _, e := range events {
		all = append(all, e.EventType)
	}
	return all
}

func TestOrganizationsStayApart(t *testing.T) {
	other := attrs{"scope.organization_ref": "org_other"}
	events := actions(t, request, block, request.From(other), allow.With(other), tool.From(other))
	require.Equal(t, []record.EventType{denied, completed}, types(events))
	require.NotEqual(t, events[0].Correlation.ActionID, events[1].Correlation.ActionID)
}

func TestPrecedence(t *testing.T) {
	nobody := request.Without("actors.requester")
	who := func(id string) attrs { return attrs{"actors.requester.id": id} }
	is := func(actor string) map[string]string { return map[string]string{"actors.requester": actor} }
	check(t, map[string]rule{
		"own spans first": {send: spans{request, block.From(who("resource")), a.Context(who("context"))}, kind: denied, want: is(`{"id":"usr_1042","type":"human"}`)},
		"then context":    {send: spans{nobody, block.From(who("resource")), a.Context(who("context"))}, kind: denied, want: is(`{"id":"context"}`)},
		"then resources":  {send: spans{nobody, block.From(who("resource"))}, kind: denied, want: is(`{"id":"resource"}`)},
		"before defaults": {send: spans{request, block.From(attrs{"scope.environment": "staging"})}, kind: denied, want: map[string]string{"scope.environment": `"staging"`}},
		"a type goes with its id": {
			send: spans{nobody.With(who("own")), block, a.Context(attrs{"actors.requester.id": "context", "actors.requester.type": "service"})}, kind: denied, want: is(`{"id":"own"}`),
		},
		"a version goes with its agent": {
			send: spans{request.Without("components"), block, a.Context(attrs{"actors.agent.id": "supervisor", "components.agent.version": "9"})},
			kind: denied, missing: "components.agent.version",
		},
		"two resources": {
			send: spans{request.From(attrs{"scope.region": "eu"}), block.From(attrs{"scope.region": "us"})}, kind: denied, findings: "values_differ",
		},
		"two requesters":             {send: spans{request, block.With(who("other"))}, kind: incomplete, findings: "conflicting_evidence"},
		"two requesters, in context": {send: spans{nobody, block, a.Context(who("x")), a.Context(who("y"))}, kind: incomplete, findings: "conflicting_evidence"},
		"a legal hold wins": {
			send: spans{request.With(attrs{"scope.legal_hold": false}), block.With(attrs{"scope.legal_hold": true})}, kind: denied, findings: "values_differ",
			want: map[string]string{"scope.legal_hold": "true"},
		},
		"only a span decides": {
			send: spans{request, tool.From(allow.Attrs), a.Context(allow.Without("decision_id").Attrs)}, kind: incomplete, missing: "...", want: map[string]string{"policy.decision": "null"},
		},
	})
}

func TestLimits(t *testing.T) {
	many, parameters := spans{request, ask, approved}, attrs{}
	for i := range 1200 {
		many = append(many, tool.At(2*time.Minute+time.Duration(i)*200*time.Millisecond).With(attrs{"call_id": fmt.Sprint("call", i)}))
		parameters[fmt.Sprintf("requested_action.parameters.p%04d", i)] = i
	}
	last := len(many) - 1
	check(t, map[string]rule{
		"spans": {send: many, kind: incomplete, findings: "limit_exceeded", want: map[string]string{
			"lineage.event_ids.#": "1000", "findings.0.count": "1203", "tool_calls.#": "997",
		}},
		"findings cover the spans past the limit": {
			send: append(many[:last:last], many[last].With(attrs{"tool_call.arguments": "other"})), kind: violation, findings: "limit_exceeded approval_mismatch",
		},
		"parameters": {send: spans{request.With(parameters), block}, kind: incomplete, findings: "limit_exceeded", want: map[string]string{
			"findings.0.count": "1200", "requested_action.parameters.p0127": `"127"`, "requested_action.parameters.p0128": "null",
		}},
	})
}

func TestAnotherDecisionInAnEventIsNotAboutTheSpansCall(t *testing.T) {
	require.Equal(t, []record.EventType{completed, denied}, types(actions(t, request, allow, tool.WithEvent(b.Policy("block").Attrs))))
}

func TestParametersCannotMakeAViolationTooLargeToRecord(t *testing.T) {
	sent, parameters := spans{request, block}, attrs{}
	for i := range 128 {
		parameters[fmt.Sprint("tool_call.parameters.p", i)] = strings.Repeat("\x01", 1000)
	}
	for i := range 50 {
		sent = append(sent, tool.With(parameters).With(attrs{"call_id": i}))
	}
	e := actions(t, sent...)[0]
	require.Equal(t, violation, e.EventType)
	require.True(t, e.HasFinding(record.FindingCodeLimitExceeded))
	require.Less(t, len(e.AppendJSON(nil)), 7<<20)
}
