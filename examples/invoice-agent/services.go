package main

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/trace"
)

// String returns the payment as JSON. The collector stores its fingerprint, and the values that tools.yaml names.
func (p payment) String() string {
	text, _ := json.Marshal(p) // cannot fail for strings and ints
	return string(text)
}

// tool is named on the decisions too, so that the collector can apply its catalog to them.
const tool = "bank.transfer"

// rules are the policy: the first whose amount is exceeded decides.
var rules = []struct {
	aboveEuros           int
	decision, id, reason string
}{
	{100_000, "block", "hard_limit", "OVER_HARD_LIMIT"},
	{10_000, "require_approval", "four_eyes", "OVER_AGENT_LIMIT"},
	{0, "allow", "routine", "WITHIN_AGENT_LIMIT"},
}

type policyEngine struct{ tracer trace.Tracer }

func (e policyEngine) evaluate(ctx context.Context, act action, pay payment) string {
	rule := rules[0] // what no rule covers is blocked
	for _, r := range rules {
		if pay.Euros > r.aboveEuros {
			rule = r
			break
		}
	}
	act.start(ctx, e.tracer, "evaluate policy",
		audit("policy.policy_id", "payables"),
		audit("policy.policy_version", "4.2.1"),
		audit("policy.policy_digest", fmt.Sprintf("sha256:%x", sha256.Sum256(fmt.Append(nil, rules)))),
		audit("policy.inputs", pay.String()),
		audit("tool_call.tool", tool),
		audit("policy.arguments", pay.String()),
		audit("policy.decision", rule.decision),
		attribute.StringSlice("agent_audit.policy.matched_rule_ids", []string{rule.id}),
		attribute.StringSlice("agent_audit.policy.reason_codes", []string{rule.reason}),
	).End()
	return rule.decision
}

// approvalDesk stands for a person who approves what they are shown.
type approvalDesk struct{ tracer trace.Tracer }

func (d approvalDesk) approve(ctx context.Context, act action, pay payment) {
	act.start(ctx, d.tracer, "approve payment",
		attribute.String("request_id", "req_"+pay.Invoice),
		audit("approval.decision", "approved"),
		audit("tool_call.tool", tool),
		audit("approval.arguments", pay.String()),
		audit("approval.reviewer.id", "usr_77"),
		audit("approval.reviewer.type", "human"),
		audit("approval.required_role", "senior_payables"),
		attribute.StringSlice("agent_audit.approval.reviewer.roles", []string{"senior_payables"}),
		audit("approval.expires_at", time.Now().Add(time.Hour).Format(time.RFC3339)),
	).End()
}

type toolGateway struct {
	tracer trace.Tracer
	bank   *bank
}

func callID(pay payment) attribute.KeyValue { return attribute.String("call_id", "call_"+pay.Invoice) }

func (g toolGateway) startCall(ctx context.Context, act action, pay payment) trace.Span {
	return act.start(ctx, g.tracer, tool, callID(pay), audit("tool_call.arguments", pay.String()))
}

func (g toolGateway) pay(ctx context.Context, act action, pay payment) error {
	span := g.startCall(ctx, act, pay)
	defer span.End()
	receipt, err := g.bank.transfer(pay)
	if err != nil {
		span.SetStatus(codes.Error, err.Error())
		if errors.Is(err, context.DeadlineExceeded) {
			// This is what makes the call's status unknown instead of failed.
			span.SetAttributes(attribute.String("error.type", "timeout"))
		}
		return err
	}
	span.SetAttributes(
		audit("tool_call.result", receipt),
		audit("tool_call.effect.system", "bank"),
		audit("tool_call.effect.receipt_ref", receipt),
	)
	return nil
}

// refuse reports a call that was never made.
func (g toolGateway) refuse(ctx context.Context, act action, pay payment, code string) {
	span := g.startCall(ctx, act, pay)
	span.SetAttributes(audit("tool_call.status", "not_started"), audit("tool_call.error_code", code))
	span.End()
}

// reconcile asks the bank whether a call with an unknown end took effect.
func (g toolGateway) reconcile(ctx context.Context, act action, pay payment) bool {
	span := act.start(ctx, g.tracer, "bank.statement", callID(pay))
	defer span.End()
	paid, status := g.bank.booked[pay.Invoice] == pay, "failed"
	if paid {
		status = "succeeded"
	}
	span.SetAttributes(audit("tool_call.reconciled_status", status))
	return paid
}

// slowAccount is at a bank that books a transfer and then answers too late.
const slowAccount = "acct_slow_bank"

// bank stands for the system in which actions take effect.
type bank struct{ booked map[string]payment }

func newBank() *bank { return &bank{booked: map[string]payment{}} }

func (b *bank) transfer(pay payment) (receipt string, err error) {
	b.booked[pay.Invoice] = pay
	if pay.Account == slowAccount {
		return "", context.DeadlineExceeded
	}
	return "txn_" + pay.Invoice, nil
}
