package dialect_test

import (
	"bytes"
	"cmp"
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/spanseal/spanseal/internal/cli/check"
	"github.com/spanseal/spanseal/internal/redact"
	"github.com/spanseal/spanseal/internal/testutil/spantest"
	"github.com/spanseal/spanseal/record"
)

const captures = "../../../testdata/captures/"

var key = redact.NewKey([32]byte{1})

func fingerprint(text string) string { return redact.New(key).FingerprintText(text) }

// requests are export requests in OTLP/JSON.
type requests [][]byte

func lines(t testing.TB, name string) requests {
	content, err := os.ReadFile(captures + name)
	if !errors.Is(err, fs.ErrNotExist) {
		require.NoError(t, err)
	}
	return slices.Collect(bytes.Lines(content))
}

func tracesOf(t testing.TB, scenario string) requests { return lines(t, scenario+".jsonl") }
func logsOf(t testing.TB, scenario string) requests   { return lines(t, scenario+".logs.jsonl") }

func capture(t testing.TB, scenario string) requests {
	all := append(tracesOf(t, scenario), logsOf(t, scenario)...)
	require.NotEmpty(t, all, scenario)
	return all
}

// with returns the requests with each old text replaced by the new one after it.
func (r requests) with(t testing.TB, pairs ...string) (changed requests) {
	for i := 0; i < len(pairs); i += 2 {
		require.Contains(t, string(bytes.Join(r, nil)), pairs[i])
	}
	for _, request := range r {
		changed = append(changed, []byte(strings.NewReplacer(pairs...).Replace(string(request))))
	}
	return changed
}

type attrs = map[string]any

// span is a span of the one trace that hand-made cases use, or a log record in it.
type span struct {
	scope, name string
	id, parent  byte
	start, end  int // in milliseconds
	attrs       attrs
	failed      bool
	message     string
	exception   string
	events      map[string]attrs
	// log makes it a log record with this body, at the time end.
	log any
}

var traceID = pcommon.TraceID{15: 1}

func at(ms int) pcommon.Timestamp {
	return pcommon.NewTimestampFromTime(spantest.Start.Add(time.Duration(ms) * time.Millisecond))
}

// send makes one request of each span.
func send(t testing.TB, spans ...span) (all requests) {
	for _, s := range spans {
		var request []byte
		var err error
		if s.log != nil {
			request, err = new(plog.JSONMarshaler).MarshalLogs(s.logs(t))
		} else {
			request, err = new(ptrace.JSONMarshaler).MarshalTraces(s.traces(t))
		}
		require.NoError(t, err)
		all = append(all, request)
	}
	return all
}

func (s span) traces(t testing.TB) ptrace.Traces {
	traces := ptrace.NewTraces()
	scope := traces.ResourceSpans().AppendEmpty().ScopeSpans().AppendEmpty()
	scope.Scope().SetName(s.scope)
	out := scope.Spans().AppendEmpty()
	out.SetName(s.name)
	out.SetTraceID(traceID)
	out.SetSpanID(pcommon.SpanID{7: cmp.Or(s.id, 1)})
	out.SetParentSpanID(pcommon.SpanID{7: s.parent})
	out.SetStartTimestamp(at(s.start))
	out.SetEndTimestamp(at(cmp.Or(s.end, s.start+100)))
	require.NoError(t, out.Attributes().FromRaw(s.attrs))
	if s.failed || s.message != "" || s.exception != "" {
		out.Status().SetCode(ptrace.StatusCodeError)
		out.Status().SetMessage(s.message)
	}
	if s.exception != "" {
		s.events = map[string]attrs{"exception": {"exception.type": s.exception}}
	}
	for name, attributes := range s.events {
		event := out.Events().AppendEmpty()
		event.SetName(name)
		require.NoError(t, event.Attributes().FromRaw(attributes))
	}
	return traces
}

func (s span) logs(t testing.TB) plog.Logs {
	logs := plog.NewLogs()
	scope := logs.ResourceLogs().AppendEmpty().ScopeLogs().AppendEmpty()
	scope.Scope().SetName(s.scope)
	out := scope.LogRecords().AppendEmpty()
	if s.id != 0 {
		out.SetTraceID(traceID)
		out.SetSpanID(pcommon.SpanID{7: s.id})
	}
	out.SetTimestamp(at(s.end))
	require.NoError(t, out.Body().FromRaw(s.log))
	require.NoError(t, out.Attributes().FromRaw(s.attrs))
	return logs
}

// and returns the span with more attributes, given as names and values.
func (s span) and(pairs ...any) span {
	all := attrs{}
	for name, value := range s.attrs {
		all[name] = value
	}
	for pair := range slices.Chunk(pairs, 2) {
		all[pair[0].(string)] = pair[1]
	}
	s.attrs = all
	return s
}

// events returns the actions in the requests. They must satisfy the schema,
// hold no planted secret, and be the same if all is sent twice and backwards.
func events(t testing.TB, sent requests, settings ...string) []record.Event {
	config := check.NewDefaultConfig()
	for _, setting := range settings {
		require.NoError(t, config.Set(t.Context(), setting))
	}
	run := func(sent requests) (all []record.Event) {
		checker, err := check.New(config, key)
		require.NoError(t, err)
		require.NoError(t, checker.Read(t.Context(), bytes.NewReader(bytes.Join(sent, nil))))
		_, err = checker.Assemble(func(e *record.Event) {
			e.EventID, e.RecordedAt = "evt_"+strings.Repeat("0", 32), spantest.Time(0)
			text := string(e.AppendJSON(nil))
			require.True(t, e.Valid(), text)
			require.NotContains(t, strings.ToLower(text), "canary")
			all = append(all, *e)
		})
		require.NoError(t, err)
		return all
	}
	again := slices.Concat(sent, sent)
	slices.Reverse(again)
	all := run(sent)
	require.Equal(t, all, run(again))
	return all
}

func only(t testing.TB, sent requests) record.Event {
	all := events(t, sent)
	require.Len(t, all, 1)
	return all[0]
}

// summary gives an event's type, decisions, calls and findings. A call's id is ? if none was sent.
func summary(e *record.Event) string {
	words := []string{strings.TrimPrefix(string(e.EventType), "agent.action."), string(e.Policy.Decision)}
	words = append(append(words, e.Policy.ReasonCodes...), string(e.Approval.Decision), string(e.Approval.Reviewer.Type))
	for _, call := range slices.Concat(e.RefusedCalls, e.ToolCalls) {
		if slices.Contains(e.Missing, "tool_calls[].call_id") {
			call.CallID = "?"
		}
		words = append(words, "|", call.Tool, call.CallID, string(call.Status), call.ErrorCode)
		if call.Attempts > 1 {
			words = append(words, "retried")
		}
	}
	for _, finding := range e.Findings {
		if finding.Code != record.FindingCodeReviewerRoleUnverified {
			words = append(words, "!"+string(finding.Code))
		}
	}
	return strings.Join(strings.Fields(strings.Join(words, " ")), " ")
}

// cases has what is sent, and the summaries of its actions, one a line, in any order.
type cases map[string]struct {
	sent requests
	want string
}

func (all cases) run(t *testing.T, settings ...string) {
	for name, c := range all {
		t.Run(name, func(t *testing.T) {
			var got []string
			for _, e := range events(t, c.sent, settings...) {
				got = append(got, summary(&e))
			}
			assert.ElementsMatch(t, strings.FieldsFunc(c.want, func(c rune) bool { return c == '\n' }), got)
		})
	}
}
