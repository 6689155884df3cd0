// Package dialect translates the telemetry that agent frameworks already send
// into the fields of a fact. There is one file a producer.
//
// A dialect says only what its producer shows. It looks into content to find
// the framework's own structure there, such as an approval in a list of
// messages, but the only content that it hands on is arguments, results and
// inputs, which package ingest turns into fingerprints. Package ingest strips all
// the rest too, and lets the contract's attributes win.
package dialect

import (
	"slices"
	"strings"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/spanseal/spanseal/internal/fact"
	"github.com/spanseal/spanseal/internal/redact"
)

// Hints are the dialects that a span or a log record may be in.
type Hints uint32

const (
	hintGenAI Hints = 1 << iota
	hintVercel
	hintOpenInference
	hintTraceloop
	hintTraceloopMCP
	hintADK
	hintStrands
	hintClaudeCode
	hintCodex
	hintOPA
	hintLangSmith
	hintMLflow
	hintSpring
	hintLlamaIndex
	hintGovernance
	hintEvent
	hintCodexIDs

	// weakHints mean nothing alone.
	weakHints = hintEvent | hintCodexIDs
)

// Hint returns what one attribute's name suggests. It is called for every
// attribute of every span, and is all that a span of no agent costs.
func Hint(key string) Hints {
	switch key {
	case "gen_ai.operation.name", "gen_ai.tool.name", "mcp.method.name":
		return hintGenAI
	case "ai.operationId":
		return hintVercel
	case "openinference.span.kind":
		return hintOpenInference
	case "traceloop.span.kind":
		return hintTraceloop
	case "gcp.vertex.agent.event_id":
		return hintADK
	case "gen_ai.tool.status", "gen_ai.event.start_time", "agent_loop.cycle_id":
		return hintStrands
	case "langsmith.span.kind":
		return hintLangSmith
	case "mlflow.spanType":
		return hintMLflow
	case "spring.ai.kind":
		return hintSpring
	case "llamaindex.step.input_summary":
		return hintLlamaIndex
	case "agt.policy.action", "agt.approval.outcome":
		return hintGovernance
	case "opa.decision_id":
		return hintOPA
	case "event.name":
		return hintEvent
	case "busy_ns", "turn_id", "conversation.id":
		return hintCodexIDs
	}
	return 0
}

// scopeHint knows the producers whose spans have no attribute of their own to go by.
func scopeHint(name string) Hints {
	switch {
	case name == "gcp.vertex.agent":
		return hintADK
	case name == "@traceloop/instrumentation-mcp", strings.HasPrefix(name, "opentelemetry.instrumentation.mcp"):
		return hintTraceloopMCP
	case name == "strands.telemetry.tracer":
		return hintStrands
	case strings.HasPrefix(name, "mlflow."):
		return hintMLflow
	case strings.HasPrefix(name, "com.anthropic.claude_code"):
		return hintClaudeCode
	case strings.HasPrefix(name, "codex"), strings.HasPrefix(name, "Codex"):
		return hintCodex
	}
	return 0
}

// Translator reads spans and log records. It is not safe for concurrent use,
// and what it returns is valid until its next call.
type Translator struct {
	config   Config
	resource attributes
	scope    string
	hints    Hints
	readings []*Reading
	// metadata is that of the span in hand.
	metadata metadata
}

// NewTranslator returns a Translator for a valid configuration.
func NewTranslator(config Config) *Translator { return &Translator{config: config} }

// Enter names the resource and the scope of what is read next.
func (t *Translator) Enter(resource pcommon.Resource, scope pcommon.InstrumentationScope) {
	t.resource, t.scope, t.hints = attributes{resource.Attributes()}, scope.Name(), scopeHint(scope.Name())
}

// UsesCallID reports whether attributes with these hints are from a producer
// that puts call_id on spans and log records which report no call.
func (t *Translator) UsesCallID(hints Hints) bool {
	return (t.hints == hintCodex && hints&hintCodexIDs != 0 || hints&hintGovernance != 0) && t.config.Enabled
}

// Span returns what a span shows, given the hints of all its attributes.
func (t *Translator) Span(span ptrace.Span, hints Hints) []*Reading {
	if hints |= t.hints; hints&^weakHints == 0 || !t.config.Enabled {
		return nil
	}
	t.readings = t.readings[:0]
	a := attributes{span.Attributes()}
	t.metadata = metadataOf(a, hints)
	// Wrappers add their names to a framework's spans, so the framework goes first.
	switch {
	case hints&hintClaudeCode != 0:
		t.claudeCodeSpan(span, a)
	case hints&^weakHints == hintCodex:
		t.codexSpan(span)
	case hints&hintOPA != 0:
		t.opaSpan(a)
	case hints&hintGovernance != 0:
		t.governanceSpan(span, a)
	case hints&hintVercel != 0:
		t.vercelSpan(span, a)
	case hints&hintADK != 0:
		t.adkSpan(span, a)
	case hints&hintStrands != 0:
		t.strandsSpan(span, a)
	case hints&hintOpenInference != 0:
		t.openInferenceSpan(span, a)
	case hints&hintTraceloopMCP != 0 && span.Name() == "elicitation/create.mcp":
		t.elicitation(span, a)
	case hints&hintTraceloop != 0:
		t.traceloopSpan(span, a)
	case hints&hintLangSmith != 0:
		t.langSmithSpan(span, a)
	case hints&hintMLflow != 0:
		t.mlflowSpan(span, a)
	case hints&hintSpring != 0:
		t.springSpan(span, a)
	case hints&hintLlamaIndex != 0:
		t.llamaIndexSpan(span, a)
	default:
		t.genAISpan(span, a)
	}
	t.decisionEvents(span)
	for _, r := range t.readings { // not those that it adds
		t.complete(r)
	}
	return t.finish()
}

// Log is Span for a log record.
func (t *Translator) Log(log plog.LogRecord, hints Hints) []*Reading {
	if !t.config.Enabled {
		return nil
	}
	t.readings = t.readings[:0]
	a, name := attributes{log.Attributes()}, log.EventName()
	if hints&hintEvent != 0 {
		name = a.text("event.name")
	}
	switch {
	case t.hints == hintClaudeCode:
		t.claudeCodeLog(strings.TrimPrefix(name, "claude_code."), a)
	case strings.HasPrefix(name, "codex."):
		t.codexLog(name, a)
	case name == "gemini_cli.tool_call":
		t.geminiLog(a)
	case name == decisionEvent:
		t.decision(0, a)
	default:
		t.opaLog(log.Body())
	}
	return t.finish()
}

// add starts a reading.
func (t *Translator) add(kind Kind) *Reading {
	n := len(t.readings)
	if n < cap(t.readings) && t.readings[:n+1][n] != nil {
		t.readings = t.readings[:n+1]
	} else {
		t.readings = append(t.readings, new(Reading))
	}
	r := t.readings[n]
	*r = Reading{Kind: kind, Values: r.Values[:0]}
	return r
}

// complete applies the rules that hold for every producer's span.
func (t *Translator) complete(r *Reading) {
	if r.Stated || r.Kind == KindAmbient {
		return
	}
	t.metadata.identify(r)
	if r.Kind != KindOwn || r.Report != fact.ReportAttempt {
		return
	}
	r.conclude()
	if r.Marks&fact.MarkOuter != 0 {
		r.set(fact.Producer, producerOf(t.scope))
	}
	// An agent may run inside a tool.
	if r.Marks&(fact.MarkOuter|fact.MarkInner) == fact.MarkOuter {
		t.add(KindContext).set(fact.AgentID, r.delegate)
	}
}

// finish adds what all readings share, and marks the tools that the operator named.
func (t *Translator) finish() []*Reading {
	for _, r := range t.readings {
		if r.Stated || r.Kind == KindContext || r.Kind == KindAmbient {
			continue
		}
		if r.Kind == KindQuoted {
			// A span may give any number of these. Its context has a long name once.
			r.Values = slices.DeleteFunc(r.Values, func(v Value) bool { return v.Field.Spec().Shared && len(v.Text) > redact.MaxLen })
		}
		tool := r.Get(fact.Tool)
		r.Excluded = t.config.excludes(tool)
		r.set(fact.Action, tool)
		if r.paused() {
			r.set(fact.ApprovalArguments, r.Get(fact.Arguments))
		}
		r.setName(fact.Environment, t.resource.text("deployment.environment.name", "deployment.environment"))
	}
	return t.readings
}
