package dialect

import (
	"cmp"
	"encoding/hex"
	"slices"
	"strings"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/spanseal/spanseal/internal/fact"
	"github.com/spanseal/spanseal/internal/redact"
	"github.com/spanseal/spanseal/record"
)

// Kind is how a reading relates to the span or log record that gave it.
type Kind uint8

// The kinds.
const (
	// KindOwn describes the span itself, and makes one fact with its contract attributes.
	KindOwn Kind = iota
	// KindQuoted is a fact apart, about a call that the span only tells of.
	KindQuoted
	// KindContext is identity for the spans under this one.
	KindContext
	// KindAmbient is identity for the whole trace, if all that is said of it agrees.
	KindAmbient
	// KindPause is a tool's span that only stopped to wait. It is no call.
	KindPause
	// KindNothing is not recorded.
	KindNothing
)

// Value is one field as the producer sent it, not yet stripped.
type Value struct {
	Field fact.Field
	Text  string
	// Digest says that Text is the producer's digest of the value.
	Digest bool
}

// Reading is what a dialect found for one fact.
type Reading struct {
	Kind   Kind
	Values []Value
	Report fact.Report
	Marks  fact.Mark
	// Stated values count as if sent under their contract names.
	Stated bool
	// Excluded says that the operator wants no record of this tool.
	Excluded bool

	// These replace the span's or the log record's own, unless they are zero.
	Start, End pcommon.Timestamp
	TraceID    pcommon.TraceID
	SpanID     pcommon.SpanID
	Event      uint32

	// Run stands in for the execution where there is no trace id.
	Run string
	// Unique tells a call that has no id from others logged at the same time.
	// It may hold content.
	Unique string
	// Failure is the start of an error's message. It is never kept, and only
	// tells a timeout from other errors.
	Failure string
}

// Get returns a field's text, or "".
func (r *Reading) Get(field fact.Field) string {
	if i := slices.IndexFunc(r.Values, func(v Value) bool { return v.Field == field }); i >= 0 {
		return r.Values[i].Text
	}
	return ""
}

// set replaces a field, unless text is empty or only stands for a hidden value.
func (r *Reading) set(field fact.Field, text string) {
	if text != "" && !redact.IsPlaceholder(text) {
		r.unset(field)
		r.Values = append(r.Values, Value{Field: field, Text: text})
	}
}

func (r *Reading) unset(fields ...fact.Field) {
	r.Values = slices.DeleteFunc(r.Values, func(v Value) bool { return slices.Contains(fields, v.Field) })
}

// setName is set for a name or an id that was found inside content.
func (r *Reading) setName(field fact.Field, text string) {
	if isName(text) {
		r.set(field, text)
	}
}

// attempt starts the reading of a span that is a tool's run.
func (t *Translator) attempt(span ptrace.Span, tool, id string) *Reading {
	r := t.add(KindOwn)
	r.Report, r.Marks = fact.ReportAttempt, fact.MarkOuter
	r.set(fact.Tool, tool)
	r.set(fact.CallID, id)
	a := attributes{span.Attributes()}
	r.identify(a)
	errorType, message := a.text("error.type"), span.Status().Message()
	if errorType == "" && span.Status().Code() != ptrace.StatusCodeError {
		return r
	}
	for _, event := range span.Events().All() {
		if e := (attributes{event.Attributes()}); event.Name() == "exception" {
			errorType, message = cmp.Or(errorType, e.text("exception.type")), cmp.Or(message, e.text("exception.message"))
		}
	}
	if isPause(errorType, message) {
		r.Kind = KindPause
	}
	r.fail(errorType, message)
	return r
}

// isPause knows the errors by which LangGraph and Strands suspend a run.
func isPause(errorType, message string) bool {
	class := errorType[strings.LastIndexByte(errorType, '.')+1:]
	return slices.ContainsFunc([]string{"GraphInterrupt", "NodeInterrupt", "InterruptError", "InterruptException"}, func(name string) bool {
		// OpenInference sends no type, but a stack trace after the message.
		return class == name || class == "" && (strings.Contains(message, "\n\n"+name+": ") || strings.HasPrefix(message, name+"("))
	})
}

// identify takes the identity that the conventions put on any span.
func (r *Reading) identify(a attributes) {
	r.set(fact.AgentID, a.text("gen_ai.agent.id", "gen_ai.agent.name"))
	r.set(fact.ReleaseVersion, a.text("gen_ai.agent.version"))
	r.set(fact.ModelID, a.text("gen_ai.request.model"))
	r.set(fact.RequesterID, a.text("user.id", "enduser.id", "user.email"))
	r.set(fact.CorrelationID, a.text("gen_ai.conversation.id", "session.id", "mcp.session.id"))
}

// product names an agent that is a program of its own, and the person logged in to it.
func (r *Reading) product(name, version, user string) {
	r.unset(fact.RequesterID)
	r.set(fact.RequesterID, user)
	r.set(fact.AgentID, name)
	r.set(fact.ReleaseID, name)
	r.set(fact.ReleaseVersion, version)
}

// fail reports an error. One of which nothing is known may have been a timeout.
func (r *Reading) fail(errorType, message string) {
	const enough = 300
	r.Failure, _, _ = strings.Cut(message[:min(len(message), enough)], "\n")
	if r.end(record.CallStatusFailed, errorType); errorType == "" && message == "" {
		r.end(record.CallStatusUnknown, "")
	}
}

func (r *Reading) end(status record.CallStatus, code string) {
	r.set(fact.CallStatus, string(status))
	r.setName(fact.ErrorCode, code)
}

func (r *Reading) ended() bool { return r.Get(fact.CallStatus) != "" }

// refuse says that the call never ran.
func (r *Reading) refuse(code string) {
	r.unset(fact.Result)
	r.end(record.CallStatusNotStarted, code)
	if r.Report == fact.ReportNone {
		r.Report = fact.ReportNote
	}
}

// decide reports an automatic decision.
func (r *Reading) decide(allowed bool, reason string) {
	r.setName(fact.ReasonCodes, reason)
	if r.set(fact.PolicyDecision, string(record.PolicyDecisionAllow)); !allowed {
		r.set(fact.PolicyDecision, string(record.PolicyDecisionBlock))
		r.refuse("blocked")
	}
}

// answer reports the answer to a request for approval. That the framework
// asked shows that it required one. Who answered is known only if human is set.
func (r *Reading) answer(decision record.ApprovalDecision, human bool) {
	r.set(fact.PolicyDecision, string(record.PolicyDecisionRequireApproval))
	r.set(fact.ApprovalDecision, string(decision))
	if human {
		r.set(fact.ReviewerType, string(record.ActorTypeHuman))
	}
	if decision != record.ApprovalDecisionApproved {
		r.refuse("approval_" + string(decision))
	}
}

func approvedIf(approved bool) record.ApprovalDecision {
	if approved {
		return record.ApprovalDecisionApproved
	}
	return record.ApprovalDecisionRejected
}

// quote starts a reading about another call than the span's own, at one instant.
func (t *Translator) quote(at pcommon.Timestamp, id, tool, arguments string) *Reading {
	r := t.add(KindQuoted)
	r.Start, r.End = at, at
	if r.setName(fact.CallID, id); r.Get(fact.CallID) == "" {
		r.Kind = KindNothing
	}
	r.setName(fact.Tool, tool)
	r.set(fact.Arguments, arguments)
	return r
}

// callOf lets another span's id stand in for a call id that was not sent.
func (r *Reading) callOf(span pcommon.SpanID) {
	if r.Get(fact.CallID) == "" && !span.IsEmpty() {
		r.set(fact.CallID, hex.EncodeToString(span[:]))
		r.Marks |= fact.MarkSpanAsCall
	}
}
