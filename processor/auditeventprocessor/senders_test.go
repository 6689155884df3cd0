package auditeventprocessor

import (
	"fmt"
	"net"
	"regexp"
	"testing"

	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/client"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/spanseal/spanseal/internal/fact"
	"github.com/spanseal/spanseal/internal/ingest"
	"github.com/spanseal/spanseal/internal/testutil/spantest"
	"github.com/spanseal/spanseal/record"
)

func TestAnAgentsOwnApprovalAuthorisesNothing(t *testing.T) {
	cfg := testConfig(t)
	cfg.Senders = SendersConfig{Policy: []string{"engine"}, Approval: []string{"desk"}}
	p, next := start(t, cfg, nopSettings())
	sendAs(t, p, "engine", action.Policy("require_approval"))
	sendAs(t, p, "agent", action.Request(), action.Policy("allow"), action.Approval("approved"), action.Tool())

	e := next.latest(t, steps(5))
	require.Equal(t, record.EventTypeActionIncomplete, e.EventType)
	require.Equal(t, record.PolicyDecisionRequireApproval, e.Policy.Decision)
	require.Equal(t, record.Approval{RequestID: action.RequestID()}, e.Approval)
	require.Equal(t, []record.Finding{
		{Code: record.FindingCodeApprovalNotSeen, Path: "tool_calls[0]"},
		{Code: record.FindingCodeUntrustedClaim, Path: "approval.decision"},
		{Code: record.FindingCodeUntrustedClaim, Path: "policy.decision"},
	}, e.Findings)
	require.Len(t, e.UntrustedClaims, 2)
	require.Equal(t, "agent", e.UntrustedClaims[1].Sender)
	require.Equal(t, "usr_2210", e.UntrustedClaims[1].Approval.Reviewer.ID)
	require.Equal(t, "agent", e.Lineage.Steps[0].Sender)
	next.locked(func() {
		for _, e := range next.events {
			require.NotEqual(t, record.EventTypeApprovalDecided, e.EventType)
		}
	})

	sendAs(t, p, "desk", action.Approval("rejected"))
	require.Equal(t, record.EventTypeActionViolation, next.latest(t, steps(6)).EventType)
}

func TestTheOrganizationComesFromAuthentication(t *testing.T) {
	for name, senders := range map[string]SendersConfig{
		"by sender":    {Organizations: map[string]string{"acme": "org_acme"}},
		"by attribute": {OrganizationAttribute: "tenant"},
	} {
		t.Run(name, func(t *testing.T) {
			cfg := testConfig(t)
			cfg.Senders = senders
			p, next := start(t, cfg, nopSettings())
			victim := attrs{"scope.organization_ref": "org_victim"}
			sendAs(t, p, "acme", action.Request().With(victim), action.Policy("block").From(victim))
			e := next.latest(t, steps(2))
			require.Equal(t, "org_acme", e.Scope.OrganizationRef)
			require.Equal(t, []record.Finding{{Code: record.FindingCodeUntrustedClaim, Path: "scope.organization_ref"}}, e.Findings)
		})
	}
}

func TestALocalReceiverCanBeTrustedButAnAnonymousPeerCannot(t *testing.T) {
	senders := SendersConfig{Policy: []string{localSender}}
	require.Equal(t, ingest.Origin{Sender: localSender}, senders.origin(t.Context()))
	peer := client.NewContext(t.Context(), client.Info{Addr: &net.IPAddr{IP: net.IPv6loopback}})
	require.Equal(t, ingest.Origin{Untrusted: fact.RolePolicy}, senders.origin(peer))
	require.Equal(t, ingest.Origin{}, new(SendersConfig).origin(t.Context()), "unless named, it is nobody")
}

func TestANamedSendersOwnWordIsSelfReported(t *testing.T) {
	for _, name := range []string{"agent", anySender} {
		cfg := testConfig(t)
		cfg.Senders = SendersConfig{Policy: []string{"engine@example.com"}, Approval: []string{"desk"}, SelfReported: []string{name}}
		p, next := start(t, cfg, nopSettings())
		sendAs(t, p, "engine@example.com", action.Policy("require_approval"))
		sendAs(t, p, "agent", action.Request(), action.Approval("approved"), action.Tool())

		e := next.latest(t, steps(4))
		require.Equal(t, record.EventTypeActionCompleted, e.EventType)
		require.False(t, e.NeedsAttention())
		require.Equal(t, record.AttestationVerifiedSender, e.Policy.Attestation, "though its name is kept as a pseudonym")
		require.Equal(t, record.AttestationSelfReported, e.Approval.Attestation)
	}
}

func TestOnlyAForwarderNamesTheSender(t *testing.T) {
	cfg := testConfig(t)
	cfg.Senders = SendersConfig{Policy: []string{"engine"}, Approval: []string{"desk"}, Forwarders: []string{"gateway"}, OrganizationAttribute: "tenant"}
	p, next := start(t, cfg, nopSettings())
	send := func(as string, named map[int][]string, spans ...spantest.Span) {
		traces := ptrace.NewTraces()
		into := traces.ResourceSpans().AppendEmpty().ScopeSpans().AppendEmpty().Spans()
		for i, span := range spans {
			spantest.Traces(span).ResourceSpans().At(0).ScopeSpans().At(0).Spans().MoveAndAppendTo(into)
			into.At(i).Attributes().PutStr("spanseal.organization", "org_agent")
			for n, name := range named[i] {
				into.At(i).Attributes().PutStr(fmt.Sprint("spanseal.sende", n), name)
			}
		}
		// Only a request's bytes can hold a key twice.
		text, err := new(ptrace.JSONMarshaler).MarshalTraces(traces)
		require.NoError(t, err)
		traces, err = new(ptrace.JSONUnmarshaler).UnmarshalTraces(regexp.MustCompile(`sende\d`).ReplaceAll(text, []byte("sender")))
		require.NoError(t, err)
		require.NoError(t, p.ConsumeTraces(client.NewContext(t.Context(), client.Info{Auth: authData{"username": as, "tenant": "org_" + as}}), traces))
	}
	send("gateway", map[int][]string{0: {"agent"}, 1: {"engine"}, 2: {"desk", "desk"}}, action.Request(), action.Policy("require_approval"), action.Approval("approved"))
	send("agent", map[int][]string{0: {"desk"}}, action.Tool())

	e := next.latest(t, steps(4))
	var senders []string
	for _, step := range e.Lineage.Steps {
		senders = append(senders, step.Sender)
	}
	require.Equal(t, []string{"agent", "engine", "", "agent"}, senders)
	require.Equal(t, "org_agent", e.Scope.OrganizationRef)
	require.Equal(t, record.AttestationVerifiedSender, e.Policy.Attestation)
	require.Empty(t, e.Approval.Decision)
}
