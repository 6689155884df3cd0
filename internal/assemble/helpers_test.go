package assemble_test

import (
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/spanseal/spanseal/internal/assemble"
	"github.com/spanseal/spanseal/internal/fact"
	"github.com/spanseal/spanseal/internal/ingest"
	"github.com/spanseal/spanseal/internal/redact"
	"github.com/spanseal/spanseal/internal/testutil/spantest"
	"github.com/spanseal/spanseal/record"
)

type (
	attrs = spantest.Attrs
	spans = []spantest.Span
)

const (
	completed  = record.EventTypeActionCompleted
	denied     = record.EventTypeActionDenied
	pending    = record.EventTypeActionPending
	incomplete = record.EventTypeActionIncomplete
	violation  = record.EventTypeActionViolation
)

var (
	key = redact.NewKey([32]byte{1})
	a   = spantest.Action{Execution: "exe", Decision: "a"}
	b   = spantest.Action{Execution: "exe", Decision: "b"}

	request, tool     = a.Request(), a.Tool()
	allow, ask, block = a.Policy("allow"), a.Policy("require_approval"), a.Policy("block")
	approved          = a.Approval("approved")
	timeout           = tool.Failing("TimeoutError")
)

// verified are the services that also authenticate under their names.
var verified = map[string]fact.Role{"engine": fact.RolePolicy, "desk": fact.RoleApproval}

func from(service string, s spantest.Span) spantest.Span {
	s.Service = service
	return s
}

// actions reads the spans and assembles every action. Each must satisfy the schema.
func actions(t require.TestingT, sent ...spantest.Span) []record.Event {
	return assembleAll(t, spantest.Traces(sent...))
}

func readAll(t require.TestingT, traces ptrace.Traces) (settings assemble.Settings, facts []*fact.Fact, context *assemble.Contexts) {
	defaults, err := ingest.Defaults(key, spantest.Defaults())
	require.NoError(t, err)
	var stored []byte
	ingest.NewReader(ingest.Settings{Key: key, Organization: defaults.Organization}).Traces(traces, ingest.Origin{}, func(f *fact.Fact) {
		if verified[f.Service] != 0 {
			f.Sender = f.Service
		}
		stored = f.Append(stored)
	})
	facts, context = sortOut(t, stored)
	return assemble.Settings{Defaults: defaults, Skew: 2 * time.Second, Verified: verified}, facts, context
}

func sortOut(t require.TestingT, stored []byte) (facts []*fact.Fact, context *assemble.Contexts) {
	context = &assemble.Contexts{}
	decoded, err := fact.Decode(stored)
	require.NoError(t, err)
	for i := range decoded {
		if f := &decoded[i]; f.IsContext() {
			context.Add(f)
		} else {
			facts = append(facts, f)
		}
	}
	return facts, context
}

func assembleAll(t require.TestingT, traces ptrace.Traces) []record.Event {
	settings, facts, context := readAll(t, traces)
	var events []record.Event
	for _, action := range settings.Group(slices.Clone(facts)) {
		events = append(events, valid(t, settings.Action(action, action.Context(context))))
	}
	for _, f := range slices.DeleteFunc(facts, func(f *fact.Fact) bool { return !f.DecidesApproval() }) {
		valid(t, settings.Approval(f))
	}
	return events
}

func valid(t require.TestingT, e record.Event) record.Event {
	e.EventID, e.RecordedAt = "evt_"+strings.Repeat("0", 32), spantest.Time(0)
	require.True(t, e.Valid(), "%s", e.AppendJSON(nil))
	return e
}

// rule is a case with one action. Its findings and missing paths must be
// exactly those given; want has further values, as JSON, by dotted path.
type rule struct {
	send              spans
	kind              record.EventType
	findings, missing string
	want              map[string]string
}

func check(t *testing.T, rules map[string]rule) {
	for name, r := range rules {
		t.Run(name, func(t *testing.T) {
			events := actions(t, r.send...)
			require.Len(t, events, 1)
			e := &events[0]
			var codes []string
			for _, f := range e.Findings {
				codes = append(codes, string(f.Code))
			}
			assert.Equal(t, r.kind, e.EventType)
			assert.ElementsMatch(t, strings.Fields(r.findings), codes)
			if r.missing != "..." {
				assert.ElementsMatch(t, strings.Fields(r.missing), e.Missing)
			}
			for path, want := range r.want {
				assert.JSONEq(t, want, at(t, e, path), path)
			}
		})
	}
}

// at returns the JSON at a dotted path. "#" is the length of a list.
func at(t *testing.T, e *record.Event, path string) string {
	var value any
	require.NoError(t, json.Unmarshal(e.AppendJSON(nil), &value))
	for step := range strings.SplitSeq(path, ".") {
		list, _ := value.([]any)
		object, _ := value.(map[string]any)
		if i, err := strconv.Atoi(step); err == nil && i < len(list) {
			value = list[i]
		} else if value = object[step]; step == "#" {
			value = len(list)
		}
	}
	text, err := json.Marshal(value)
	require.NoError(t, err)
	return string(text)
}
