package catalog_test

import (
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/spanseal/spanseal/internal/fact"
	"github.com/spanseal/spanseal/internal/ingest"
	"github.com/spanseal/spanseal/internal/ingest/catalog"
	"github.com/spanseal/spanseal/internal/redact"
	"github.com/spanseal/spanseal/internal/testutil/capturetest"
	"github.com/spanseal/spanseal/internal/testutil/spantest"
	"github.com/spanseal/spanseal/record"
)

const tools = `tools:
  - name: refund
    action: order.refund
    operation_class: write
    retention_class: payments
    resource: {type: order, id: arguments.order}
    amount: {value: arguments.amount, currency: arguments.currency}
    parameters: {payee: arguments.payee.account}
    receipt: {system: bank, ref: result.refund_id}
    failed_when: 'result.status == "error"'
    approval_when: arguments.amount > 500
  - {name: "admin_*", operation_class: destructive, policy: required}
  - {name: deploy, service: "ci-*", approval_when: true}
  - {name: "*"}`

const (
	small = `{"order":"ord_7","amount":40.50,"currency":"EUR","payee":{"account":"cus_5"},"letter":"Dear CANARY"}`
	large = `{"order":"ord_7","amount":900,"currency":"EUR","payee":{"account":"cus_5"}}`
	other = `{"order":"ord_7","amount":9000,"currency":"EUR","payee":{"account":"cus_666"}}`
	paid  = `{"status":"ok","refund_id":"re_1","token":"CANARY"}`
)

var a = spantest.Action{Execution: "exe", Decision: "a"}

// tagged is a call with the contract's attributes, under a's decision.
func tagged(arguments any) spantest.Span {
	return a.Tool().Without("tool_call.effect").With(attrs{"tool_call.tool": "refund", "tool_call.arguments": arguments, "tool_call.result": paid})
}

func from(service string, s spantest.Span) spantest.Span {
	s.Service = service
	return s
}

func TestEveryFormOfACallGivesTheSameValues(t *testing.T) {
	asMap := map[string]any{"order": "ord_7", "amount": "40.50", "currency": "EUR", "payee": map[string]any{"account": "cus_5"}, "letter": "CANARY"}
	quoted := `"` + strings.ReplaceAll(paid, `"`, `\"`) + `"`
	for name, s := range map[string]spantest.Span{
		"JSON":             call("refund", small, paid),
		"a map":            call("refund", asMap, map[string]any{"status": "ok", "refund_id": "re_1"}),
		"tagged":           tagged(small),
		"a tagged map":     tagged(asMap),
		"Python":           tagged(`{'order': 'ord_7', 'amount': Decimal('40.50'), 'currency': 'eur', 'payee': Payee(account='cus_5', vip=True), 'on': datetime.date(2027, 1, 4), 'by': <Role.A: 1>, 'ids': (1,), 'letter': "it's CANARY"}`),
		"encoded twice":    call("refund", small, quoted),
		"a content block":  call("refund", small, `[{"type":"text","text":`+quoted+`}]`),
		"an MCP result":    tagged(small).With(attrs{"tool_call.result": `{"content":[{"type":"text","text":` + quoted + `}],"isError":false}`}),
		"a result's event": tagged(small).Without("tool_call.result").WithEvent(attrs{"tool_call.result": paid}),
	} {
		t.Run(name, func(t *testing.T) {
			e := action(t, tools, s)
			resource, amount := record.Resource{Type: "order", ID: "ord_7"}, record.Amount{Value: "40.50", Currency: "EUR"}
			assert.Equal(t, record.RequestedAction{Action: "order.refund", OperationClass: "write", Resource: resource, Amount: amount}, e.RequestedAction)
			c := e.ToolCalls[0]
			assert.Equal(t, []any{resource, amount, map[string]string{"payee": "cus_5"}}, []any{c.Resource, c.Amount, c.Parameters})
			assert.Equal(t, []record.Effect{{System: "bank", ReceiptRef: "re_1"}}, c.DownstreamEffects)
			assert.Equal(t, []any{"payments", []string{"scope.retention_class"}}, []any{e.Scope.RetentionClass, e.Defaulted})
		})
	}
}

func TestTypesAndFindings(t *testing.T) {
	type spans = []spantest.Span
	approval := a.Approval("approved").With(attrs{"approval.arguments": large})
	for name, c := range map[string]struct {
		send spans
		want string
	}{
		"needs no decision":            {spans{call("refund", small, paid)}, "observed succeeded"},
		"the catch-all":                {spans{call("search", `{"q":"CANARY"}`, "[]")}, "observed succeeded"},
		"lacks values":                 {spans{call("refund", `{"amount":1,"payee":null}`, `{"status":"ok"}`)}, "observed succeeded"},
		"needs approval":               {spans{call("refund", large, paid)}, "incomplete approval_not_seen succeeded"},
		"needs it though allowed":      {spans{a.Policy("allow"), tagged(large)}, "incomplete approval_not_seen succeeded"},
		"has it":                       {spans{a.Policy("allow"), approval, tagged(large)}, "completed succeeded"},
		"needs it on one try":          {spans{a.Policy("allow"), tagged(large).Failing("Bad"), tagged(small).At(time.Hour)}, "incomplete approval_not_seen values_differ succeeded"},
		"needs a policy":               {spans{call("admin_a/wipe", "{}", "{}")}, "incomplete policy_not_seen succeeded"},
		"in its service":               {spans{from("ci-eu", call("deploy", "{}", "{}"))}, "incomplete approval_not_seen succeeded"},
		"in another service":           {spans{call("deploy", "{}", "{}")}, "observed succeeded"},
		"has a decision's id":          {spans{tagged(small)}, "incomplete succeeded"},
		"has a request's id":           {spans{tagged(small).Without("decision_id").With(attrs{"request_id": "r"})}, "incomplete succeeded"},
		"has only a call's id":         {spans{tagged(small).Without("decision_id")}, "observed succeeded"},
		"returns an error":             {spans{call("refund", small, `{"status":"error"}`)}, "observed failed"},
		"states a success, and fails":  {spans{a.Policy("allow"), tagged(small).With(attrs{"tool_call.status": "succeeded", "tool_call.result": `{"status":"error"}`})}, "completed failed"},
		"has no result":                {spans{call("refund", small, nil)}, "observed unknown"},
		"has an unreadable result":     {spans{call("refund", small, "done")}, "incomplete rule_not_evaluated succeeded"},
		"has only its result's digest": {spans{a.Policy("allow"), tagged(small).Without("tool_call.result").With(attrs{"tool_call.result_digest": spantest.Digest("x")})}, "incomplete rule_not_evaluated succeeded"},
		"was cut short":                {spans{call("refund", small[:40], paid)}, "incomplete rule_not_evaluated succeeded"},
		"hides its arguments":          {spans{call("refund", "__REDACTED__", paid)}, "incomplete rule_not_evaluated succeeded"},
		"has an amount as text":        {spans{call("refund", `{"amount":"9000"}`, paid)}, "incomplete rule_not_evaluated succeeded"},
		"has two amounts":              {spans{call("refund", `{"amount":9000,"amou\u006et":1}`, paid)}, "incomplete rule_not_evaluated invalid_value succeeded"},
		"was refused":                  {spans{a.Policy("block"), tagged("{cut").Without("tool_call.result").With(attrs{"tool_call.status": "not_started"})}, "denied not_started"},
	} {
		t.Run(name, func(t *testing.T) { assert.Equal(t, c.want, verdict(action(t, tools, c.send...))) })
	}
}

func TestACallThatNoEntryMatchesStaysAsItIs(t *testing.T) {
	s := call("search", small, paid)
	assert.Equal(t, action(t, "tools: []", s), action(t, "tools: [{name: refund}]", s))
}

func TestTheRecordNamesItsEntry(t *testing.T) {
	e := action(t, tools, call("admin_wipe", "{}", "{}"))
	want := spantest.Digest(`{"name":"admin_*","operation_class":"destructive","policy":"required"}`)
	assert.Equal(t, []record.CatalogEntry{{Name: "admin_*", Digest: want}}, e.Catalog)
	assert.NotContains(t, action(t, tools, call("search", "{}", "{}")).Missing, "policy.decision")
}

func TestApprovedAndJudgedValuesStandBesideThoseThatRan(t *testing.T) {
	policy := a.Policy("require_approval").With(attrs{"tool_call.tool": "refund", "policy.arguments": large})
	approval := a.Approval("approved").With(attrs{"requested_action.action": "order.refund", "approval.arguments": large})
	e := action(t, tools, policy, approval, tagged(other))
	assert.Equal(t, "violation approval_mismatch policy_mismatch succeeded", verdict(e))
	assert.Equal(t, []string{"900", "cus_5", "900", "cus_5", "9000", "cus_666"}, []string{
		e.Policy.Amount.Value, e.Policy.Parameters["payee"], e.Approval.Amount.Value, e.Approval.Parameters["payee"],
		e.ToolCalls[0].Amount.Value, e.ToolCalls[0].Parameters["payee"],
	})

	e = action(t, tools, policy)
	assert.Equal(t, []string{"pending", "ord_7", "900"}, []string{verdict(e), e.RequestedAction.Resource.ID, e.RequestedAction.Amount.Value})
	e = action(t, tools, a.Policy("block"), tagged(other).Without("tool_call.result").With(attrs{"tool_call.status": "not_started"}))
	assert.Equal(t, []string{"9000", "cus_666"}, []string{e.RequestedAction.Amount.Value, e.RefusedCalls[0].Parameters["payee"]})
}

func TestWhatASpanStatesGoesFirst(t *testing.T) {
	request := a.Request().With(attrs{"requested_action.amount.value": "7"})
	e := action(t, tools, request, a.Policy("allow"), tagged(small).With(attrs{"tool_call.parameters.payee": "stated", "tool_call.effect.receipt_ref": "re_1"}))
	assert.Equal(t, "completed succeeded", verdict(e))
	r := e.RequestedAction
	assert.Equal(t, []any{"invoice.pay", record.Resource{ID: "inv_412"}, record.Amount{Value: "7"}}, []any{r.Action, r.Resource, r.Amount})
	assert.Equal(t, "stated", e.ToolCalls[0].Parameters["payee"])
	assert.Len(t, e.ToolCalls[0].DownstreamEffects, 1)
}

func TestTheCatalogNamesAnActionThatIsStatedAsItsTool(t *testing.T) {
	request := a.Request().With(attrs{"requested_action.action": "refund"})
	e := action(t, tools, request, a.Policy("allow"), tagged(small).With(attrs{"requested_action.action": "refund"}))
	assert.Equal(t, []string{"order.refund", "completed succeeded"}, []string{e.RequestedAction.Action, verdict(e)})
	e = action(t, tools, request, a.Policy("block").With(attrs{"tool_call.tool": "refund", "policy.arguments": small}))
	assert.Equal(t, "order.refund", e.RequestedAction.Action)
	assert.Equal(t, "refund", action(t, `tools: [{name: "*"}]`, request, a.Policy("allow"), tagged(small)).RequestedAction.Action)
}

func TestTwoCallsGiveTheActionOnlyWhatIsTrueOfBoth(t *testing.T) {
	e := action(t, tools, a.Policy("allow"), tagged(small), tagged(small).At(time.Hour).With(attrs{"call_id": "second"}))
	assert.Equal(t, []any{"ord_7", record.Amount{}}, []any{e.RequestedAction.Resource.ID, e.RequestedAction.Amount})
	assert.Equal(t, "40.50", e.ToolCalls[1].Amount.Value)
}

func TestIdentityFromAttributesAndDefaultsForEachAgent(t *testing.T) {
	const settings = `defaults: {actors.accountable_owner.id: cto, actors.accountable_owner.type: human, requested_action.purpose: any, scope.region: eu}
agents:
  - {name: "billing*", defaults: {actors.accountable_owner.id: payables}}
  - {service: support, defaults: {requested_action.purpose: support, actors.agent.id: helper}}
tools:
  - {name: "*", requester: 'parse(attributes.metadata).customer', agent: 'attributes["app.agent"]'}`
	s := call("x", "{}", "{}").With(attrs{"=user.id": "inferred", "=metadata": `{"customer":"cus_5"}`})
	e := action(t, settings, s.From(attrs{"=app.agent": "billing-eu"}))
	assert.Equal(t, record.Actors{Requester: record.Actor{ID: "cus_5"}, Agent: record.Actor{ID: "billing-eu"}, AccountableOwner: record.Actor{ID: "payables"}}, e.Actors)
	assert.Equal(t, []string{"actors.accountable_owner.id", "requested_action.purpose", "scope.region"}, e.Defaulted)
	e = action(t, settings, from("support", s))
	assert.Equal(t, []string{"support", "helper", "cto"}, []string{e.RequestedAction.Purpose, e.Actors.Agent.ID, e.Actors.AccountableOwner.ID})
}

// facts returns the stored form of what a catalog makes of the spans.
func facts(t *testing.T, settings string, origin ingest.Origin, spans ...spantest.Span) (stored []byte) {
	config, err := load(t, settings)
	require.NoError(t, err)
	compiled, err := catalog.New(config.Tools)
	require.NoError(t, err)
	ingest.NewReader(ingest.Settings{Key: key, Catalog: compiled}).Traces(spantest.Traces(spans...), origin, func(f *fact.Fact) { stored = f.Append(stored) })
	return stored
}

func TestOnlyNamedAndScannedValuesAreStored(t *testing.T) {
	const settings = `tools:
  - name: refund
    resource: {id: arguments.api_key}
    amount: {value: arguments.card}
    parameters: {note: arguments.note, word: arguments.password, inner: 'arguments.?profile.password.orValue("")', all: arguments.profile, mail: arguments.mail, raw: arguments.raw}`
	s := tagged(`{'note': 'use password=CANARY1x7Qm2Lp9', 'password': 'CANARY one', 'api_key': 'CANARY2', 'card': 4111111111111111, 'letter': 'CANARY',
		'profile': {'user': 'u', 'pass\x77ord': 'CANARY two'}, 'mail': 'CANARY@example.com', 'raw': b'CANARY'}`)
	stored := string(facts(t, settings, ingest.Origin{}, s))
	assert.NotContains(t, stored, "CANARY")
	assert.NotContains(t, stored, "4111")
	e := action(t, settings, s)
	assert.Equal(t, redact.New(key).Mask("CANARY one"), e.ToolCalls[0].Parameters["word"])
	assert.Contains(t, e.ToolCalls[0].Parameters["all"], `"user":"u"`)
	assert.Contains(t, e.Privacy.Redactions, record.Redaction{Path: "tool_calls[].resource.id", Method: record.RedactionMethodMask})

	claim := a.Approval("approved").With(attrs{"tool_call.tool": "refund", "approval.arguments": large})
	assert.Contains(t, string(facts(t, tools, ingest.Origin{}, claim)), "cus_5")
	assert.NotContains(t, string(facts(t, tools, ingest.Origin{Untrusted: fact.RoleApproval}, claim)), "cus_5")
}

func TestAComputedNameReadsNoSecret(t *testing.T) {
	const settings = `tools:
  - name: set
    parameters:
      changed: arguments.values[arguments.field]
      optional: arguments.values[?arguments.field]
      each: arguments.values.map(name, arguments.values[name])
      parsed: parse(arguments.text)[arguments.field]
      plain: arguments.values[arguments.other]
      last: arguments.list[size(arguments.list) - 1]`
	s := call("set", `{"field":"password","other":"city","values":{"password":"CANARY","city":"Oslo"},"text":"{\"password\":\"CANARY\"}","list":[1,2]}`, "{}")
	assert.NotContains(t, string(facts(t, settings, ingest.Origin{}, s)), "CANARY")
	e := action(t, settings, s)
	assert.Equal(t, map[string]string{"plain": "Oslo", "last": "2"}, e.ToolCalls[0].Parameters)
	assert.Contains(t, verdict(e), "invalid_value")
}

func TestASpanIsTheSameUnderAnyCatalog(t *testing.T) {
	approval := a.Approval("approved").With(attrs{"tool_call.tool": "refund", "approval.arguments": large})
	for _, s := range []spantest.Span{call("refund", small, `{"status":"error"}`), tagged(small), approval} {
		var stored []byte
		for _, settings := range []string{tools, "tools: []", `tools: [{name: "*", requester: arguments.order, failed_when: true}]`} {
			stored = append(stored, facts(t, settings, ingest.Origin{}, s)...)
		}
		copies, err := fact.Decode(stored)
		require.NoError(t, err)
		copies = slices.DeleteFunc(copies, func(f fact.Fact) bool { return f.IsContext() })
		require.Len(t, copies, 3)
		for _, f := range copies[1:] {
			assert.NotEqual(t, copies[0], f)
			assert.Zero(t, fact.Compare(&copies[0], &f))
			assert.Equal(t, copies[0].AppendIdentity(nil), f.AppendIdentity(nil))
		}
	}
}

func TestMistakesNameTheirEntry(t *testing.T) {
	for entry, want := range map[string]string{
		`{name: pay, amount: {value: "arguments."}}`:              `tool "pay": amount.value: Syntax error`,
		`{name: pay, resource: {id: order}}`:                      `tool "pay": resource.id: undeclared reference to 'order': start with arguments`,
		`{name: pay, approval_when: '"yes"'}`:                     `tool "pay": approval_when: a condition must be true or false`,
		`{name: pay, approval_when: result.ok}`:                   `tool "pay": approval_when cannot use result`,
		`{name: pay, approval_when: 'arguments.x.matches("(")'}`:  `tool "pay": approval_when: `,
		"name: pay\n    failed_when: !result.ok":                  `tool "pay": failed_when is empty`,
		`{name: pay, approve_if: "true"}`:                         `tool "pay": `,
		`{name: pay, operation_class: delete}`:                    `tool "pay": operation_class must be one of read, write`,
		`{name: pay, policy: yes}`:                                `tool "pay": policy can only be required`,
		`{name: pay, receipt: {system: bank}}`:                    `tool "pay": receipt needs a ref`,
		`{action: pay}`:                                           `entry 1 has no name`,
		"{name: \"p*\"}\n  - {name: \"pay_*\", service: billing}": `tool "pay_*": it would never be used: put it before "p*"`,
	} {
		_, err := load(t, "tools:\n  - "+entry)
		assert.ErrorContains(t, err, want)
	}
	for entry, want := range map[string]string{
		`{name: bot, defaults: {policy.decision: allow}}`:    `agent "bot": policy.decision can have no default`,
		`{name: bot, defaults: {scope.organization_ref: x}}`: `agent "bot": an organization`,
		`{defaults: {scope.region: eu}}`:                     "entry 1 needs a name or a service",
	} {
		_, err := load(t, "agents:\n  - "+entry)
		assert.ErrorContains(t, err, want)
	}
}

func TestEveryDialectGivesTheValuesThatItSends(t *testing.T) {
	const settings = `tools:
  - name: "*_invoice"
    resource: {id: 'has(arguments.invoice) ? arguments.invoice : arguments.invoice_id'}
    parameters: {state: 'result.?state.or(result.?status).or(result.?paid).or(result.?invoice)'}
  - name: "*"`
	read := map[string]bool{}
	for _, s := range capturetest.All(t) {
		setUp, run, _ := strings.Cut(s.Name, "/")
		if !slices.Contains([]string{"success", "approval_granted", "approval_denied", "approval_unanswered", "mcp_success"}, run) {
			continue
		}
		with, without := replay(t, settings, s.Requests(t)), replay(t, "tools: []", s.Requests(t))
		require.Len(t, with, len(without), s.Name)
		for i, e := range with {
			assert.Equal(t, without[i].Findings, e.Findings, s.Name)
			for _, c := range slices.Concat(e.ToolCalls, e.RefusedCalls) {
				if !strings.HasSuffix(c.Tool, "_invoice") || c.ArgumentsDigest == "" {
					continue
				}
				read[setUp] = true
				assert.Equal(t, "INV-1001", c.Resource.ID, s.Name)
				if c.ResultDigest != "" && c.Status == record.CallStatusSucceeded {
					assert.NotEmpty(t, c.Parameters["state"], s.Name)
				}
			}
			if e.Approval.ArgumentsDigest != "" && strings.HasSuffix(e.RequestedAction.Action, "_invoice") {
				assert.Equal(t, []string{"INV-1001", "INV-1001"}, []string{e.Approval.Resource.ID, e.RequestedAction.Resource.ID}, s.Name)
			}
		}
	}
	assert.Greater(t, len(read), 25)
}

func TestTheCodingAgentsCatalog(t *testing.T) {
	example, err := os.ReadFile("../../../examples/coding-agents/tools.yaml")
	require.NoError(t, err)
	// In these captures the planted word is in the command itself.
	replayed := func(name string, pairs ...string) record.Event {
		requests := capture(t, name)
		for i := range requests {
			requests[i] = []byte(strings.NewReplacer(pairs...).Replace(string(requests[i])))
		}
		return replay(t, string(example), requests)[0]
	}
	e := replayed("codex/approval_granted", "paid-CANARY-args", "paid")
	assert.Equal(t, []string{"shell.run", "touch paid"}, []string{e.RequestedAction.Action, e.ToolCalls[0].Parameters["command"]})
	assert.Equal(t, record.Resource{Type: "file", ID: "invoice.txt"}, replayed("gemini-cli/success").RequestedAction.Resource)
	assert.Equal(t, "paid.txt", replayed("gemini-cli/acp_approval_denied").RequestedAction.Resource.ID)
	const size = `{"key":"tool_input_size_bytes"`
	e = replayed("claude-code/approval_granted", size, `{"key":"tool_input","value":{"stringValue":"{\"command\":\"touch paid-1234567890.txt\"}"}},`+
		size+`,"value":{"stringValue":"39"}},{"key":"unused"`)
	assert.Equal(t, "touch paid-1234567890.txt", e.ToolCalls[0].Parameters["command"])
	assert.Equal(t, "Bash", e.Catalog[0].Name)
}
