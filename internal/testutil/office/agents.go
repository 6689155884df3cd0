package office

import (
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/spanseal/spanseal/internal/testutil/querytest"
	"github.com/spanseal/spanseal/record"
	"github.com/spanseal/spanseal/record/recordtest"
)

type agent struct {
	id, organization, owner, action, tool, system, resource, prefix, purpose string
	// most is its largest amount, in euros, if it moves money.
	most int
}

var agents = []agent{
	{"invoice_agent", "org_example", "head_of_payables", "invoice.pay", "erp.pay_invoice", "erp", "invoice", "inv", "accounts_payable", 20_000},
	{"support_agent", "org_example", "head_of_support", "order.refund", "shop.refund", "shop", "order", "ord", "customer_service", 600},
	{"access_agent", "org_example", "head_of_it", "access.grant", "directory.add_member", "directory", "group", "grp", "onboarding", 0},
	{"purchasing_agent", "org_subsidiary", "head_of_purchasing", "purchase.place", "erp.place_order", "erp", "purchase", "po", "restocking", 8000},
}

var (
	requesters = []string{"usr_1042", "usr_4821", "usr_3310", "usr_77", "usr_5006"}
	approvers  = []string{"usr_77", "usr_771", "usr_2210"}
)

// history returns the records of action n, before they are made an agent's. Most go well.
func history(n int) []record.Event {
	switch {
	case n%450 == 24 || n%450 == 81:
		return []record.Event{querytest.Decided(n), querytest.Violation(n)}
	case n%1100 == 42:
		return []record.Event{querytest.Unapproved(n)}
	case n%700 == 61:
		return []record.Event{querytest.TimedOut(n)}
	case n%600 == 35:
		return []record.Event{querytest.Pending(n)}
	case n%13 == 0:
		return []record.Event{recordtest.Denied(n)}
	case n%5 == 1:
		return []record.Event{querytest.Pending(n), querytest.Decided(n), querytest.Amends(recordtest.Approved(n), querytest.Pending(n))}
	default:
		return []record.Event{recordtest.Allowed(n)}
	}
}

func action(n int, at time.Time, random *rand.Rand) []record.Event {
	a, events := &agents[n%len(agents)], history(n)
	requester, approver := requesters[random.IntN(len(requesters))], approvers[n%len(approvers)]
	if requester == approver {
		requester = requesters[0]
	}
	var amount record.Amount
	if a.most > 0 {
		amount = record.Amount{Value: fmt.Sprintf("%d.%02d", 10+random.IntN(a.most), random.IntN(100)), Currency: "EUR"}
	}
	for i := range events {
		e := &events[i]
		*e = querytest.Shifted(*e, at.Add(e.Occurred().Sub(events[len(events)-1].Occurred())))
		// An agent's session has five actions.
		e.Scope.OrganizationRef, e.Correlation.CorrelationID = a.organization, fmt.Sprintf("ses_%s_%d", a.prefix, n/20)
		if e.Policy.Decision != "" {
			e.Policy.Attestation = record.AttestationVerifiedSender
		}
		if e.Approval.Decision == record.ApprovalDecisionApproved {
			e.Approval.Reviewer.ID, e.Approval.Attestation, e.Approval.Amount = approver, record.AttestationVerifiedSender, amount
		}
		if e.EventType.IsAction() {
			a.adopt(e, n, requester, amount)
		}
	}
	return events
}

func (a *agent) adopt(e *record.Event, n int, requester string, amount record.Amount) {
	asked := &e.RequestedAction
	e.Actors.Requester.ID, e.Actors.Agent.ID, e.Actors.AccountableOwner.ID, e.Components.Agent.ID = requester, a.id, a.owner, a.id
	asked.Action, asked.Purpose, asked.Amount = a.action, a.purpose, amount
	asked.Resource = record.Resource{Type: a.resource, ID: fmt.Sprintf("%s_%d", a.prefix, 1000+n)}
	for i := range e.Lineage.Steps {
		if step := &e.Lineage.Steps[i]; step.Service == "invoice-agent" {
			step.Service = a.id
		}
	}
	for i := range e.ToolCalls {
		call := &e.ToolCalls[i]
		call.Tool, call.Amount = a.tool, amount
		if call.DownstreamEffects != nil {
			call.DownstreamEffects[0].System, call.DownstreamEffects[0].ReceiptRef = a.system, fmt.Sprintf("txn_%d", 88000+n)
		}
		if a.most == 0 && n%3 == 0 {
			call.ResultDigest = ""
		}
	}
	if a.id == "support_agent" {
		e.Policy.Attestation = record.AttestationSelfReported
		if n%7 == 0 {
			e.Actors.AccountableOwner = record.Actor{}
		}
	}
	e.Missing = e.ListMissing()
}
