package dialect

import (
	"cmp"
	"strings"

	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/spanseal/spanseal/internal/fact"
)

// vercelSpan reads the AI SDK up to version 6. Version 7 follows the GenAI conventions.
func (t *Translator) vercelSpan(span ptrace.Span, a attributes) {
	from := len(t.readings)
	switch a.text("ai.operationId") {
	case "ai.toolCall":
		r := t.attempt(span, a.text("ai.toolCall.name"), a.text("ai.toolCall.id"))
		r.set(fact.Arguments, a.text("ai.toolCall.args"))
		r.set(fact.Result, a.text("ai.toolCall.result"))
	case "ai.generateText", "ai.streamText":
		t.add(KindContext)
		if prompt := a.text("ai.prompt"); strings.Contains(prompt, "tool-approval-response") {
			o := objectOf(prompt)
			t.vercelAnswers(span, a, cmp.Or(string(o["messages"]), string(o["prompt"])))
		}
	case "ai.streamText.doStream":
		t.step()
	}
	for _, r := range t.readings[from:] {
		r.set(fact.AgentID, a.text("ai.telemetry.functionId"))
		r.set(fact.ModelID, a.text("ai.model.id"))
		r.set(fact.RequesterID, a.text("ai.telemetry.metadata.userId"))
		r.set(fact.CorrelationID, a.text("ai.telemetry.metadata.sessionId"))
	}
}

// vercelMessages reads version 7's approvals, which only the messages of a run show.
func (t *Translator) vercelMessages(span ptrace.Span, a attributes) {
	const marker = "tool_approval_response"
	if input := a.text("gen_ai.input.messages"); strings.Contains(input, marker) {
		t.vercelAnswers(span, a, input)
	}
	output := a.text("gen_ai.output.messages")
	if !strings.Contains(output, "tool_approval_re") && !strings.Contains(output, `"AI_`) {
		return
	}
	c := readConversation(output)
	for _, p := range c.last {
		if id := approvalID(p); partKind(p) == "tool_approval_request" && !c.answered[id] {
			r := t.vercelQuote(span, a, c, c.requests[id])
			r.Start, r.End = asked(span), asked(span)
			r.meetBy(id)
			r.pause()
		}
		response := p.text("response")
		switch kind := partKind(p); {
		// An answer within the run that asked came from the application's code.
		case kind == marker:
			if r, approved := t.vercelAnswer(span, a, c, p); r != nil {
				r.decide(approved, "")
			}
		case kind != "tool_call_response":
		case strings.HasPrefix(response, "AI_NoSuchToolError: "):
			t.vercelQuote(span, a, c, p.text("id")).refuse(codeUnknownTool)
		case strings.HasPrefix(response, "AI_InvalidToolInputError: "):
			t.vercelQuote(span, a, c, p.text("id")).refuse(codeInvalidArguments)
		}
	}
}

// vercelAnswers reads the answers with which a run is resumed. Like the SDK, it
// takes only those of the last message that have no result: the rest is history.
func (t *Translator) vercelAnswers(span ptrace.Span, a attributes, messages string) {
	c := readConversation(messages)
	for _, p := range c.last {
		if partKind(p) != "tool_approval_response" || c.finished[c.requests[approvalID(p)]] {
			continue
		}
		if r, approved := t.vercelAnswer(span, a, c, p); r != nil {
			r.set(fact.RequestID, approvalID(p))
			r.meetBy(approvalID(p))
			r.answer(approvedIf(approved), false)
		}
	}
}

func (t *Translator) vercelAnswer(span ptrace.Span, a attributes, c conversation, answer object) (r *Reading, approved bool) {
	verdict := answer["approved"].Kind()
	if verdict != 't' && verdict != 'f' || !isName(approvalID(answer)) {
		return nil, false
	}
	if r = t.vercelQuote(span, a, c, c.requests[approvalID(answer)]); verdict == 't' {
		r.unset(fact.Arguments) // the tool's own span has them
	}
	return r, verdict == 't'
}

func (t *Translator) vercelQuote(span ptrace.Span, a attributes, c conversation, id string) *Reading {
	// Taken out, so that a thousand answers do not hash one long argument a thousand times.
	call := c.calls[id]
	delete(c.calls, id)
	r := t.quote(span.StartTimestamp(), id, cmp.Or(call.text("name"), call.text("toolName")), cmp.Or(call.text("arguments"), call.text("input")))
	r.identify(a)
	return r
}
