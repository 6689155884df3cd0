package dialect

import (
	"strings"

	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/spanseal/spanseal/internal/fact"
	"github.com/spanseal/spanseal/record"
)

const pydanticScope = "pydantic-ai"

// pydanticCall adds what Pydantic AI says beyond the conventions.
func (t *Translator) pydanticCall(r *Reading, span ptrace.Span, a attributes) {
	r.set(fact.Arguments, a.text("tool_arguments"))
	r.set(fact.Result, a.text("tool_response"))
	switch deferral := a.text("pydantic_ai.tool.deferral.name"); {
	case deferral == "ApprovalRequired":
		r.pause()
	case deferral != "": // the application will run it
		r.Kind = KindNoCall
	case a.text("pydantic_ai.tool.failure_stage") == "validation":
		r.refuse(codeInvalidArguments)
	// Only the message tells a timeout from a tool's wish to be tried again.
	case strings.HasSuffix(r.Get(fact.ErrorCode), "ToolRetryError") && r.Get(fact.Result) == "":
		r.end(record.CallStatusUnknown, "")
	}
	if t.scope == pydanticScope {
		pydanticMeet(r)
		t.pydanticApprovals(span, a)
	}
}

func pydanticMeet(r *Reading) {
	if conversation := r.Get(fact.CorrelationID); conversation != "" {
		r.meetBy(conversation, r.Get(fact.Tool), r.Get(fact.CallID))
	} else {
		r.meetByArguments(r.Get(fact.CallID))
	}
}

// pydanticApprovals reads the requests with which a run ends, and the answers with which one goes on.
func (t *Translator) pydanticApprovals(span ptrace.Span, a attributes) {
	for _, event := range span.Events().All() {
		e := attributes{event.Attributes()}
		if approved := e.text("pydantic_ai.approval.approved"); approved == "true" || approved == "false" {
			r := t.quote(event.Timestamp(), e.text("gen_ai.tool.call.id"), e.text("gen_ai.tool.name"), "")
			r.identify(a)
			pydanticMeet(r)
			r.answer(approvedIf(approved == "true"), false)
		}
	}
	result := a.text("final_result")
	if !strings.Contains(result, `"approvals"`) {
		return
	}
	requests, _ := decode[[]object](objectOf(result)["approvals"])
	for _, request := range requests {
		if request.text("part_kind") == "tool-call" {
			r := t.quote(asked(span), request.text("tool_call_id"), request.text("tool_name"), request.text("args"))
			r.identify(a)
			pydanticMeet(r)
			r.pause()
		}
	}
}
