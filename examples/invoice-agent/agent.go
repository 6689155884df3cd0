package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"time"

	"go.opentelemetry.io/otel/trace"
)

// invoice is one piece of work for the agent.
type invoice struct {
	story   string
	payment payment
	// lateAccount is a bank account that the agent reads in an e-mail after the
	// approval, and wrongly believes.
	lateAccount string
}

// payment is the tool's arguments.
type payment struct {
	Invoice string `json:"invoice"`
	Euros   int    `json:"euros"`
	Account string `json:"account"`
}

// agent pays invoices. Its collaborators would be services of their own; each
// has its own tracer, so the records show who said what.
type agent struct {
	recorder *recorder
	audit    trace.Tracer
	ordinary trace.Tracer
	policy   policyEngine
	desk     approvalDesk
	gateway  toolGateway

	ackTimeout     time.Duration
	reconcileAfter time.Duration
}

func newAgent(r *recorder, ordinary trace.Tracer, bank *bank) *agent {
	return &agent{
		recorder: r,
		audit:    r.tracer("invoice-agent"),
		ordinary: ordinary,
		policy:   policyEngine{r.tracer("policy-engine")},
		desk:     approvalDesk{r.tracer("approval-desk")},
		gateway:  toolGateway{r.tracer("tool-gateway"), bank},

		ackTimeout: 10 * time.Second,
	}
}

// handle decides on one invoice, pays it if it may, and says what happened.
func (a *agent) handle(ctx context.Context, inv invoice) (string, error) {
	ctx, span := a.ordinary.Start(ctx, "handle invoice")
	defer span.End()
	act := action{executionID: "run_" + rand.Text()[:8], decisionID: "dec_" + inv.payment.Invoice}
	pay := inv.payment

	a.request(ctx, act, pay)
	switch a.policy.evaluate(ctx, act, pay) {
	case "block":
		return "blocked", a.flush(ctx)
	case "require_approval":
		a.desk.approve(ctx, act, pay)
	}
	if inv.lateAccount != "" {
		pay.Account = inv.lateAccount
	}

	// Money moves next. If the authority for it is not on record, it does not.
	if err := a.flush(ctx); err != nil {
		a.gateway.refuse(ctx, act, pay, "AUDIT_UNAVAILABLE")
		return "", fmt.Errorf("%s was not paid: %w", pay.Invoice, err)
	}
	result, outcome := "paid", "achieved"
	if err := a.gateway.pay(ctx, act, pay); errors.Is(err, context.DeadlineExceeded) {
		// The bank may have paid. Put the doubt on record, and ask instead of retrying.
		if err := a.flush(ctx); err != nil {
			return "", err
		}
		time.Sleep(a.reconcileAfter)
		result = "timed out; the bank later confirmed the payment"
		if !a.gateway.reconcile(ctx, act, pay) {
			result, outcome = "timed out; the bank has no such payment", "not_achieved"
		}
	} else if err != nil {
		result, outcome = "failed", "not_achieved"
	}
	act.start(ctx, a.audit, "outcome", audit("execution.business_outcome", outcome)).End()
	return result, a.flush(ctx)
}

// request says who wants what. The span ends at once, since an SDK sends only
// spans that have ended.
func (a *agent) request(ctx context.Context, act action, pay payment) {
	act.start(ctx, a.audit, "request payment",
		audit("actors.requester.id", "usr_4821"),
		audit("actors.requester.type", "human"),
		audit("actors.agent.id", "agent_invoices"),
		audit("actors.accountable_owner.id", "role_head_of_payables"),
		audit("components.agent.version", "1.0.0"),
		audit("requested_action.action", "invoice.pay"),
		audit("requested_action.purpose", "accounts_payable"),
		audit("requested_action.operation_class", "write"),
		audit("requested_action.resource.type", "invoice"),
		audit("requested_action.resource.id", pay.Invoice),
		audit("requested_action.data_boundary_ref", "eu_finance"),
		audit("requested_action.amount.value", fmt.Sprintf("%d.00", pay.Euros)),
		audit("requested_action.amount.currency", "EUR"),
	).End()
}

func (a *agent) flush(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, a.ackTimeout)
	defer cancel()
	return a.recorder.ForceFlush(ctx)
}
