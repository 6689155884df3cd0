package dialect

import (
	"regexp"
	"strings"

	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/spanseal/spanseal/internal/fact"
	"github.com/spanseal/spanseal/record"
)

func (t *Translator) strandsSpan(span ptrace.Span, a attributes) {
	switch operation := a.text("gen_ai.operation.name"); {
	case operation == "execute_tool":
		strandsCall(t.genAICall(span, a), span, a)
	case operation == "invoke_agent":
		r := t.add(KindContext)
		r.identify(a)
		// Every agent that was given no id has the same one.
		if id := r.Get(fact.AgentID); id == "agent" || id == "default" {
			r.set(fact.AgentID, a.text("gen_ai.agent.name"))
		}
		t.strandsInterrupts(span, a)
	case operation == "chat":
		t.strandsRefusals(span)
	case strings.HasSuffix(span.Name(), "_loop_cycle"):
		t.step()
		t.strandsUnrun(span, a)
	default:
		t.genAISpan(span, a)
	}
}

func strandsCall(r *Reading, span ptrace.Span, a attributes) {
	result := r.Get(fact.Result)
	for _, event := range span.Events().All() {
		switch e := (attributes{event.Attributes()}); event.Name() {
		case "gen_ai.tool.message":
			r.set(fact.Arguments, e.text("content"))
		case "gen_ai.choice":
			result = e.text("message")
		}
	}
	result = strandsContent(result)
	r.set(fact.Result, result)
	strandsMeet(r, a)
	switch status := a.text("gen_ai.tool.status"); {
	case r.Get(fact.Tool) == "handoff_to_agent":
		r.Kind = KindNoCall
	case r.ended():
	case status == "success":
		r.proven = true
	case status == "": // cancelled or interrupted
		r.mayPause()
	case result == "Tool '"+r.Get(fact.Tool)+"' not found in registry":
		r.refuse(codeUnknownTool)
	default:
		r.fail(codeToolError, result)
	}
}

func strandsMeet(r *Reading, a attributes) {
	if id := r.Get(fact.CallID); id != "" {
		r.meetBy(a.text("session.id"), id)
	}
}

// strandsInterrupt matches an interrupt's id, which says who asked about which call.
var strandsInterrupt = regexp.MustCompile(`'id': 'v1:(before_tool_call|tool_call):([^']+):[0-9a-f-]{36}'`)

// strandsInterrupts reads the requests with which a run in Python ends. They do not name the tool.
func (t *Translator) strandsInterrupts(span ptrace.Span, a attributes) {
	for _, event := range span.Events().All() {
		e := attributes{event.Attributes()}
		message := e.text("message")
		if messages := e.text("gen_ai.output.messages"); strings.HasSuffix(messages, `"finish_reason": "interrupt"}]`) {
			message = messages
		} else if e.text("finish_reason") != "interrupt" {
			continue
		}
		for _, interrupt := range strandsInterrupt.FindAllStringSubmatch(message, -1) {
			r := t.quote(asked(span), interrupt[2], "", "")
			strandsMeet(r, a)
			if r.pause(); interrupt[1] == "tool_call" {
				r.Marks |= fact.MarkAsksWithin
			}
		}
	}
}

// strandsUnrun finds, in Python, the calls that a hook may have stopped: those with an
// error for a result. If the tool ran, its own span outweighs this.
func (t *Translator) strandsUnrun(span ptrace.Span, a attributes) {
	for _, event := range span.Events().All() {
		e := attributes{event.Attributes()}
		t.strandsResponses(span, a, e.text("gen_ai.input.messages"))
		results := e.text("tool.result")
		if !strings.Contains(results, `"error"`) {
			continue
		}
		uses := strandsUses(e.text("message"))
		for _, result := range strandsBlocks(results, "toolResult") {
			if id := result.text("toolUseId"); result.text("status") == "error" && uses[id] != nil {
				r := t.quote(span.EndTimestamp(), id, uses[id].text("name"), uses[id].text("input"))
				delete(uses, id)
				strandsMeet(r, a)
				r.refuse("denied")
			}
		}
	}
}

// strandsResponses reads the results of a cycle under the latest conventions. They have
// no status, and so show only that a paused call was settled without a run.
func (t *Translator) strandsResponses(span ptrace.Span, a attributes, messages string) {
	if !strings.HasPrefix(messages, `[{"role": "user", "parts": [{"type": "tool_call_response"`) {
		return
	}
	for _, response := range readConversation(messages).responses {
		r := t.quote(span.EndTimestamp(), response.text("id"), "", "")
		strandsMeet(r, a)
		r.refuse("denied")
		r.Marks |= fact.MarkEndsPause
	}
}

func strandsUses(message string) map[string]object {
	uses := map[string]object{}
	for _, use := range strandsBlocks(message, "toolUse") {
		uses[use.text("toolUseId")] = use
	}
	return uses
}

// strandsContent unwraps a result that is one block.
func strandsContent(text string) string {
	if blocks, _ := decode[[]object](text); len(blocks) == 1 && len(blocks[0]) == 1 {
		for _, kind := range []string{"json", "text"} {
			if blocks[0][kind] != nil {
				return blocks[0].text(kind)
			}
		}
	}
	return text
}

// strandsRefusals finds the calls that an intervention stopped. They have no
// span, and show only in the last message of the next request to the model.
func (t *Translator) strandsRefusals(span ptrace.Span) {
	const rejected, denied = "CONFIRMATION_FAILED: ", "DENIED: "
	var asked, last string
	for _, event := range span.Events().All() {
		switch content := (attributes{event.Attributes()}).text("content"); event.Name() {
		case "gen_ai.assistant.message":
			asked, last = content, ""
		case "gen_ai.user.message":
			last = ""
		case "gen_ai.tool.message":
			last = content
		}
	}
	if !strings.Contains(last, rejected) && !strings.Contains(last, denied) {
		return
	}
	uses := strandsUses(asked)
	for _, result := range strandsBlocks(last, "toolResult") {
		id, text := result.text("toolUseId"), strandsContent(result.text("content"))
		if result.text("status") != "error" || !strings.HasPrefix(text, rejected) && !strings.HasPrefix(text, denied) {
			continue
		}
		r := t.quote(span.StartTimestamp(), id, uses[id].text("name"), uses[id].text("input"))
		delete(uses, id) // its input is hashed once, however many results name it
		if strings.HasPrefix(text, rejected) {
			r.answer(record.ApprovalDecisionRejected, false)
		} else {
			// A tool that ran could answer so too, so this is no block.
			r.refuse("denied")
		}
	}
}

func strandsBlocks(message, kind string) (found []object) {
	blocks, _ := decode[[]object](message)
	for _, block := range blocks {
		if inner := objectOf(block[kind]); inner != nil {
			found = append(found, inner)
		}
	}
	return found
}
