package dialect

import (
	"cmp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// conversation is a list of messages, in the spelling of the GenAI conventions or of Vercel's AI SDK 6.
type conversation struct {
	calls    map[string]object // by call id
	requests map[string]string // call ids by approval id
	finished map[string]bool   // by call id
	answered map[string]bool   // by approval id
	// asked are the latest calls, and responses those that end the list.
	asked, responses []object
	last             []object // the parts of the last message
}

func readConversation(text string) conversation {
	c := conversation{calls: map[string]object{}, requests: map[string]string{}, finished: map[string]bool{}, answered: map[string]bool{}}
	messages, _ := decode[[]struct {
		Parts   []object       `json:"parts"`
		Content jsontext.Value `json:"content"`
	}](text)
	for _, m := range messages {
		if c.last = m.Parts; m.Content.Kind() == '[' {
			c.last, _ = decode[[]object](m.Content)
		}
		if len(c.responses) > 0 && !slices.ContainsFunc(c.last, isResponse) {
			c.asked, c.responses = nil, nil
		}
		for _, p := range c.last {
			switch id := cmp.Or(p.text("toolCallId"), p.text("tool_call_id"), p.text("id")); partKind(p) {
			case "tool_call":
				c.calls[id], c.asked = p, append(c.asked, p)
			case "tool_approval_request":
				c.requests[approvalID(p)] = id
			case "tool_call_response", "tool_result":
				c.finished[id], c.responses = true, append(c.responses, p)
			case "tool_approval_response":
				c.answered[approvalID(p)] = true
			}
		}
	}
	return c
}

func partKind(p object) string { return strings.ReplaceAll(p.text("type"), "-", "_") }

func isResponse(p object) bool { return partKind(p) == "tool_call_response" }

func approvalID(p object) string { return cmp.Or(p.text("approval_id"), p.text("approvalId")) }
