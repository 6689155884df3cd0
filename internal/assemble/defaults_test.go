package assemble_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/spanseal/spanseal/internal/testutil/spantest"
	"github.com/spanseal/spanseal/record"
)

func TestADefaultIsListedAsOne(t *testing.T) {
	stated := attrs{"scope.organization_ref": "org_example", "privacy.classification": "public", "privacy.access_policy_ref": "all"}
	from := func(resource attrs) spans { return spans{request.With(stated).From(resource), block.With(stated)} }
	environment := func(send spans, want string) rule {
		return rule{send: send, kind: denied, want: map[string]string{
			"scope.environment": want, "requested_action.environment": want, "defaulted": `["scope.retention_class"]`,
		}}
	}
	check(t, map[string]rule{
		"all that the defaults supplied": {send: spans{request, block}, kind: denied, want: map[string]string{"defaulted": `[
			"privacy.access_policy_ref", "privacy.classification", "requested_action.environment",
			"scope.environment", "scope.organization_ref", "scope.retention_class"]`}},
		"none, though the spans say the same": {
			send: from(attrs{"scope.environment": "test", "scope.retention_class": "default"}), kind: denied, want: map[string]string{"defaulted": "null"},
		},
		"not what was inferred": {
			send: append(from(attrs{"scope.environment": "test"})[:1], allow, tool.Without("tool_call.tool")), kind: completed,
			want: map[string]string{"defaulted": `["scope.retention_class"]`},
		},
		"one span names the organization": {
			send: spans{request.With(stated).From(attrs{"scope.environment": "test"}), block}, kind: denied,
			want: map[string]string{"defaulted": `["scope.retention_class"]`},
		},
		"the resource's environment": environment(from(attrs{"=deployment.environment.name": "production"}), `"production"`),
		"under its older name":       environment(from(attrs{"=deployment.environment": "production"}), `"production"`),
		"the newer name first":       environment(from(attrs{"=deployment.environment": "old", "=deployment.environment.name": "new"}), `"new"`),
		"an empty name is none":      environment(from(attrs{"=deployment.environment": "old", "=deployment.environment.name": " "}), `"old"`),
		"our own name first":         environment(from(attrs{"=deployment.environment": "old", "scope.environment": "ours"}), `"ours"`),
		"on the context's resource": environment(
			append(from(nil), a.Context(attrs{"scope.region": "eu"}).From(attrs{"=deployment.environment": "production"})), `"production"`),
	})
}

func TestAMistypedNameIsNoticed(t *testing.T) {
	typo := attrs{"scope.legalhold": true}
	noticed := func(path string, send ...spantest.Span) rule {
		return rule{send: send, kind: denied, findings: "unknown_attribute", want: map[string]string{"findings.0.path": `"agent_audit.` + path + `"`}}
	}
	check(t, map[string]rule{
		"on two spans":        noticed("scope.legalhold", request.With(typo), block.With(typo)),
		"on a resource":       noticed("scope.legalhold", request, block.From(typo)),
		"on context":          noticed("scope.legalhold", request, block, a.Context(typo)),
		"on an event":         noticed("scope.legalhold", request, block.WithEvent(typo)),
		"an id with a prefix": noticed("call_id", request, block.With(attrs{"=agent_audit.call_id": "c"})),
		"other names are not": {send: spans{request, block.With(attrs{"=agent_auditor": 1, "=http.route": "/"})}, kind: denied},
	})

	e := actions(t, request, block.With(attrs{"x.planted@example.com": "planted", "y.password=planted1x7Qm2": 1}))[0]
	require.Len(t, e.Findings, 2)
	require.NotContains(t, string(e.AppendJSON(nil)), "planted")

	many := spans{request, block}
	for i := range 100 {
		many = append(many, a.Outcome(attrs{fmt.Sprint("name.", i): 1}).At(time.Duration(i)))
	}
	e = actions(t, many...)[0]
	require.Equal(t, record.EventTypeActionDenied, e.EventType)
	require.Len(t, e.Findings, 16)
}
