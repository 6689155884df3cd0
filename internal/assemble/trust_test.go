package assemble_test

import (
	"bytes"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/spanseal/spanseal/internal/assemble"
	"github.com/spanseal/spanseal/internal/fact"
	"github.com/spanseal/spanseal/internal/ingest"
	"github.com/spanseal/spanseal/internal/testutil/capturetest"
	"github.com/spanseal/spanseal/record"
)

// replay assembles OTLP/JSON requests of one sender.
func replay(t *testing.T, requests [][]byte, origin ingest.Origin) (events []record.Event) {
	var stored []byte
	reader := ingest.NewReader(ingest.Settings{Key: key})
	keep := func(f *fact.Fact) { stored = f.Append(stored) }
	for _, request := range requests {
		if bytes.Contains(request, []byte(`"resourceLogs"`)) {
			logs, err := new(plog.JSONUnmarshaler).UnmarshalLogs(request)
			require.NoError(t, err)
			reader.Logs(logs, origin, keep)
		} else {
			traces, err := new(ptrace.JSONUnmarshaler).UnmarshalTraces(request)
			require.NoError(t, err)
			reader.Traces(traces, origin, keep)
		}
	}
	facts, context := sortOut(t, stored)
	var settings assemble.Settings
	for _, action := range settings.Group(facts) {
		events = append(events, valid(t, settings.Action(action, action.Context(context))))
	}
	return events
}

func TestDistrustTakesAnAgentsDecisionsButNotItsCalls(t *testing.T) {
	calls := func(events []record.Event) (all []string) {
		for _, e := range events {
			for _, c := range slices.Concat(e.ToolCalls, e.RefusedCalls) {
				all = append(all, c.Tool+" "+string(c.Status))
			}
		}
		return all
	}
	for _, s := range capturetest.All(t) {
		requests := s.Requests(t)
		want := calls(replay(t, requests, ingest.Origin{}))
		for _, untrusted := range []fact.Role{fact.RoleApproval, fact.RoleApproval | fact.RolePolicy} {
			events := replay(t, requests, ingest.Origin{Sender: "agent", Untrusted: untrusted})
			assert.ElementsMatch(t, want, calls(events), s.Name)
			for _, e := range events {
				assert.Empty(t, e.Approval.Decision, s.Name)
				assert.NotEqual(t, violation, e.EventType, s.Name)
				assert.False(t, e.EventType == completed && e.Policy.Decision == record.PolicyDecisionRequireApproval, s.Name)
			}
		}
	}
}
