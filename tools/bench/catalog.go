package main

import (
	"fmt"
	"strings"

	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/spanseal/spanseal/internal/testutil/load"
)

const catalog = `    tools:
      - {name: "admin_*", operation_class: destructive, policy: required}
      - name: erp.update_invoice
        action: invoice.set_review_status
        operation_class: write
        resource: {type: invoice, id: arguments.invoice}
        amount: {value: arguments.amount, currency: arguments.currency}
        parameters: {payee: arguments.payee.account}
        receipt: {system: erp, ref: result.change}
        failed_when: "!result.ok"
        approval_when: arguments.amount > 50000
      - name: "*"
`

// withCatalog adds a catalog to an auditPipeline.
func withCatalog(p pipeline) pipeline {
	const processor = "  audit_event:\n"
	p.components = strings.Replace(p.components, processor, processor+catalog, 1)
	return p
}

// cataloged is the usual mix with decisions that name their tool and its
// arguments, as the libraries' do. So the entry is read up to three times an action.
func cataloged(n int) []load.Span {
	a := numbered(n)
	a.Arguments = fmt.Sprintf(`{"invoice":"inv_2027_00412","amount":18250.00,"currency":"EUR","payee":{"account":"acct_%d"},"note":"matches purchase order 7731"}`, n%1000)
	spans := a.Usual(n)
	for i, span := range spans {
		spans[i].Fill = func(s ptrace.Span) {
			span.Fill(s)
			if s.Name() == "policy" {
				s.Attributes().PutStr("agent_audit.policy.arguments", a.Arguments)
			}
			if s.Name() == "policy" || s.Name() == "approval" {
				s.Attributes().PutStr("agent_audit.tool_call.tool", "erp.update_invoice")
			}
		}
	}
	return spans
}
