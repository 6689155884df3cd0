package dialect

import (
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
	case operation == "chat":
		t.strandsRefusals(span)
	case strings.HasSuffix(span.Name(), "_loop_cycle"):
		t.step()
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
	if a.text("gen_ai.tool.status") != "error" || r.ended() {
		return
	}
	if result == "Tool '"+r.Get(fact.Tool)+"' not found in registry" {
		r.refuse(codeUnknownTool)
	} else {
		r.fail(codeToolError, result)
	}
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
	uses := map[string]object{}
	for _, use := range strandsBlocks(asked, "toolUse") {
		uses[use.text("toolUseId")] = use
	}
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
