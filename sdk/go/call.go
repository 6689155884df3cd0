package spanseal

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"go.opentelemetry.io/otel/attribute"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"

	"github.com/spanseal/spanseal/sdk/go/attr"
)

// Call describes one call of a tool. It needs Tool, and Decision or Answer.
type Call struct {
	Tool string
	// Arguments are sent as JSON.
	Arguments any
	Decision  Decision
	// Answer takes the place of Decision for a call that gave a [PendingError].
	Answer *Answer

	// ID is the model's id for the call. ExecutionID names the run, and defaults to the trace id.
	ID, ExecutionID string
	Requester       string
	// Action and Resource say what is done, and to what. Action defaults to Tool.
	Action, Resource string
	// Amount is a decimal number, and Currency an ISO 4217 code.
	Amount, Currency string
	// Attributes are further ones of the request. Package attr has their names.
	Attributes map[string]string
	// NoWait runs the tool without waiting for the collector's acknowledgement.
	NoWait bool
}

// Do records a call, and runs tool if it may. If not, the error is a
// [RefusedError], a [PendingError] or [ErrNotRecorded].
func Do[R any](ctx context.Context, audit *Audit, call Call, tool func(context.Context, *Action) (R, error)) (result R, err error) {
	a, err := audit.begin(ctx, call)
	if err != nil {
		return result, err
	}
	if err := a.authorize(ctx, call); err != nil {
		if pending := (*PendingError)(nil); !errors.As(err, &pending) {
			a.start(ctx)
			a.end("not_started", codeOf(err))
		}
		return result, err
	}
	a.start(ctx)
	status, code := "unknown", "panic"
	defer func() { a.end(status, code) }()
	result, err = tool(ctx, a)
	if status, code = a.outcome(ctx, err); err == nil {
		a.span.SetAttributes(evidence(attr.ToolCallResult, result)...)
	}
	return result, err
}

func (a *Audit) begin(ctx context.Context, call Call) (*Action, error) {
	if err := a.sender.admit(); err != nil {
		return nil, err
	}
	arguments, err := json.Marshal(call.Arguments)
	if err != nil {
		return nil, fmt.Errorf("the arguments of %s: %w", call.Tool, err)
	} else if len(arguments) > maxText {
		return nil, fmt.Errorf("the arguments of %s are over %d MiB as JSON", call.Tool, maxText>>20)
	}
	parent := trace.SpanFromContext(ctx)
	if call.ExecutionID == "" && parent.SpanContext().IsValid() {
		call.ExecutionID = parent.SpanContext().TraceID().String()
	}
	described := a.context.with(texts{
		attr.ExecutionID:                   cmp.Or(call.ExecutionID, rand.Text()),
		attr.DecisionID:                    rand.Text(),
		attr.ActorsRequesterID:             call.Requester,
		attr.RequestedActionAction:         cmp.Or(call.Action, call.Tool),
		attr.RequestedActionResourceID:     call.Resource,
		attr.RequestedActionAmountValue:    call.Amount,
		attr.RequestedActionAmountCurrency: call.Currency,
	}).with(call.Attributes).derivedFrom(arguments)
	if call.Answer != nil {
		described, call.ID = call.Answer.Request.Attributes, call.Answer.Request.CallID
	}
	action := &Action{
		sender: a.sender, tool: call.Tool, arguments: arguments, described: described,
		ids: described.ids().with(texts{attr.CallID: cmp.Or(call.ID, rand.Text())}),
	}
	if isToolSpan(parent, call.Tool) {
		action.toolSpan = parent
	}
	return action, nil
}

// isToolSpan reports whether span is a framework's span of the tool, and no other action's yet.
func isToolSpan(span trace.Span, tool string) bool {
	readable, ok := span.(sdktrace.ReadOnlySpan)
	return ok && slices.Contains(readable.Attributes(), attribute.String("gen_ai.tool.name", tool)) &&
		!slices.ContainsFunc(readable.Attributes(), func(pair attribute.KeyValue) bool { return pair.Key == attr.DecisionID })
}

func (a *Action) authorize(ctx context.Context, call Call) error {
	if answer := call.Answer; answer != nil {
		switch {
		case !answer.Approved:
			return &RefusedError{Tool: a.tool, Code: "approval_rejected"}
		case answer.Request.Tool != a.tool || !sameJSON(answer.Request.Arguments, a.arguments):
			return &RefusedError{Tool: a.tool, Code: "approval_mismatch"}
		}
		return ctx.Err()
	}
	sent := []*entry{a.send(ctx, "request", a.described.with(a.ids)), a.decide(ctx, call)}
	var stop error
	switch call.Decision.Verdict {
	case VerdictAllow, VerdictWarn:
	case VerdictRequireApproval:
		request := Request{
			RequestID: a.ids[attr.DecisionID], CallID: a.ids[attr.CallID], Tool: a.tool, Arguments: a.arguments,
			RequiredRole: call.Decision.Role, RequestedAt: time.Now().UTC(), Attributes: a.described,
		}
		sent, stop = append(sent, a.send(ctx, "ask for approval of", request.approval("pending"))), &PendingError{request}
		a.tag(texts{attr.RequestID: request.RequestID, attr.ApprovalDecision: "pending", attr.ToolCallStatus: "not_started"})
	case VerdictBlock:
		return &RefusedError{Tool: a.tool, Code: "blocked"}
	default:
		return fmt.Errorf("the call of %s has no decision", a.tool)
	}
	if call.NoWait {
		return cmp.Or(ctx.Err(), stop)
	}
	return cmp.Or(a.sender.wait(ctx, sent...), ctx.Err(), stop)
}

func (a *Action) decide(ctx context.Context, call Call) *entry {
	d := call.Decision
	// With the call's id beside the tool's name, this would report a call.
	said := a.ids.ids().with(texts{
		attr.ToolCallTool:        a.tool,
		attr.PolicyPolicyID:      d.Policy.ID,
		attr.PolicyPolicyVersion: d.Policy.Version,
		attr.PolicyDecision:      string(d.Verdict),
		attr.PolicyInputs:        string(a.arguments),
		attr.PolicyArguments:     string(a.arguments),
	})
	if d.Policy.Digest != (Policy{}).Digest {
		said[attr.PolicyPolicyDigest] = fmt.Sprintf("sha256:%x", d.Policy.Digest)
	}
	return a.send(ctx, "decide", said, attribute.StringSlice(attr.PolicyMatchedRuleIDs, d.Rules), attribute.StringSlice(attr.PolicyReasonCodes, d.Reasons))
}
