package dialect

import (
	"encoding/hex"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"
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
	// KindNoCall is a tool's span that only steers the run, as a handoff does.
	KindNoCall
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

	// CatalogName, if set, is the name by which the catalog knows the tool. It is never kept.
	CatalogName string
	// Run stands in for the execution where there is no trace id.
	Run string
	// Unique tells a call that has no id from others logged at the same time.
	// It may hold content.
	Unique string
	// Failure is the start of an error's message. It is never kept, and only
	// tells a timeout from other errors.
	Failure string
	// Nameless says that the span's name is not the tool's.
	Nameless bool
	// HandedBy and HandedTo are the agents of a handoff at Start. It is ambient.
	HandedBy, HandedTo string

	// proven says that the producer shows a success by other means than a result.
	proven bool
	// delegate is the agent that runs inside the tool, if it has no span.
	delegate string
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

// supply is set for a field that r lacks.
func (r *Reading) supply(field fact.Field, text string) {
	if r.Get(field) == "" {
		r.set(field, text)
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

// pause says that the call waits for an approval.
func (r *Reading) pause() {
	r.unset(fact.Result, fact.CallStatus, fact.ErrorCode)
	r.Report, r.Marks = fact.ReportNone, r.Marks|fact.MarkPause|fact.MarkWaits
	r.set(fact.PolicyDecision, string(record.PolicyDecisionRequireApproval))
	r.set(fact.ApprovalDecision, string(record.ApprovalDecisionPending))
}

func (r *Reading) paused() bool { return r.Marks&fact.MarkPause != 0 }

// mayPause says that the span looks the same if the call only paused.
func (r *Reading) mayPause() { r.Marks |= fact.MarkSilent | fact.MarkWaits }

// meetBy names what the reports of this call in other traces have too. A
// paused call is resumed in a trace of its own.
func (r *Reading) meetBy(parts ...string) {
	r.set(fact.Rendezvous, strings.Join(append(parts, ""), "\x00"))
}

// meetByArguments is meetBy for a call with no id to go by, unless too many calls would meet.
func (r *Reading) meetByArguments(scope string) {
	if arguments := jsontext.Value(r.Get(fact.Arguments)); len(arguments) > len("{}") || scope != "" {
		_ = arguments.Canonicalize() // other text stays as it is
		r.meetBy(scope, r.Get(fact.Tool), string(arguments))
	}
}

// asked is the time of a request that only the result of a span shows. It is before the
// span's end, as JavaScript rounds the start of the next span down.
func asked(span ptrace.Span) pcommon.Timestamp {
	const rounding = pcommon.Timestamp(2 * time.Millisecond)
	return max(span.StartTimestamp()+rounding, span.EndTimestamp()) - rounding
}

// quoteNth is quote for the nth of the calls that a span tells of without an id.
func (t *Translator) quoteNth(at pcommon.Timestamp, n int, tool, arguments string) *Reading {
	r := t.quote(at, "", tool, arguments)
	r.Kind, r.Event = KindQuoted, uint32(n+1)
	return r
}

// handoff notes that one agent gave the run to another.
func (t *Translator) handoff(at pcommon.Timestamp, from, to string) {
	if from != "" && isName(to) {
		r := t.add(KindAmbient)
		r.Start, r.HandedBy, r.HandedTo = at, from, to
	}
}

// callOf lets another span's id stand in for a call id that was not sent.
func (r *Reading) callOf(span pcommon.SpanID) {
	if r.Get(fact.CallID) == "" && !span.IsEmpty() {
		r.set(fact.CallID, hex.EncodeToString(span[:]))
		r.Marks |= fact.MarkSpanAsCall
	}
}
