package dialect

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"
	"time"

	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/spanseal/spanseal/internal/fact"
	"github.com/spanseal/spanseal/record"
)

// The OpenAI Agents SDK's own words.
var (
	openAIRejection = regexp.MustCompile(`"Tool execution for (\S+) was manually rejected by user\."}$`)
	openAITimeout   = regexp.MustCompile(`^Tool '[^']*' timed out after [^\n]{1,24}\.$`)
	openAIExit      = regexp.MustCompile(`(?m)^exit code: (-?[1-9]\d{0,9})$`)
)

const openAINotApproved = "Tool execution was not approved."

// openAIAgentsCall goes by the output, as a pause and a timeout have status OK too.
func openAIAgentsCall(r *Reading, span ptrace.Span, output string) {
	r.proven = false
	called := r.Get(fact.Arguments) != ""
	if called {
		openAIMeet(r, span)
	}
	switch rejection := openAIRejection.FindStringSubmatch(span.Status().Message()); {
	case rejection != nil && !called:
		r.setName(fact.CallID, rejection[1])
		r.answer(record.ApprovalDecisionRejected, false)
	case r.ended():
	case openAITimeout.MatchString(output):
		r.unset(fact.Result)
		r.end(record.CallStatusUnknown, "timeout")
	case strings.HasPrefix(output, "FunctionToolResult(") && strings.Contains(output, "ToolApprovalItem("):
		r.pause()
	case output == "" && called: // as for a tool that returns None
		r.mayPause()
	case r.Get(fact.Tool) == "shell":
		if exit := openAIExit.FindStringSubmatch(output); exit != nil {
			r.fail(exitCode(exit[1]), "")
		}
	}
}

// openAIMeet lets a call meet its pause. Every call of a tool that returns None looks like one,
// so without a session only those of one hour meet: all of them would be too many.
func openAIMeet(r *Reading, span ptrace.Span) {
	hour := strconv.FormatInt(span.StartTimestamp().AsTime().Truncate(time.Hour).Unix(), 10)
	r.meetByArguments(cmp.Or(r.Get(fact.CorrelationID), hour))
}

// openAIRejections finds the calls that were rejected. They have no further span,
// and show only at the end of the next request to the model.
func (t *Translator) openAIRejections(span ptrace.Span, a attributes, c conversation) {
	for _, p := range c.responses {
		if p.text("response") != openAINotApproved {
			continue
		}
		call := c.calls[p.text("id")]
		// Traceloop gives a call the id of its item, and its response that of the call.
		if call == nil && len(c.asked) == 1 {
			call, c.asked = c.asked[0], nil
		}
		delete(c.calls, p.text("id"))
		r := t.quote(span.StartTimestamp(), p.text("id"), call.text("name"), call.text("arguments"))
		r.identify(a)
		openAIMeet(r, span)
		r.answer(record.ApprovalDecisionRejected, false)
	}
}

// flatMessages reads OpenInference's input messages, which have an attribute for each member, if one is a rejection.
func flatMessages(a attributes) conversation {
	members, rejects := map[string]string{}, false
	for key, value := range a.All() {
		if rejects = strings.HasPrefix(key, "llm.input_messages.") && value.Str() == openAINotApproved; rejects {
			break
		}
	}
	if !rejects {
		return conversation{}
	}
	for key, value := range a.All() {
		members[strings.TrimPrefix(key, "llm.input_messages.")] = value.Str()
	}
	c := conversation{calls: map[string]object{}}
	for i := 0; i == 0 || members[strconv.Itoa(i)+".message.role"] != ""; i++ {
		message := strconv.Itoa(i) + ".message."
		if id := members[message+"tool_call_id"]; id != "" {
			c.responses = append(c.responses, objectWith("id", id, "response", members[message+"content"]))
			continue
		}
		c.responses = nil
		for j := 0; ; j++ {
			call := message + "tool_calls." + strconv.Itoa(j) + ".tool_call."
			if cmp.Or(members[call+"id"], members[call+"function.name"]) == "" {
				break
			}
			c.calls[members[call+"id"]] = objectWith("name", members[call+"function.name"], "arguments", members[call+"function.arguments"])
		}
	}
	return c
}
