package story

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/spanseal/spanseal/record"
)

// Comparison sets what was approved, or judged by the policy, beside what one call ran with.
type Comparison struct {
	CallID, Tool string
	// Basis is "approved" or "judged".
	Basis string
	// Mismatch says that the record finds the arguments to differ. Rows show those that were kept, or else their fingerprints.
	Mismatch bool
	Rows     []Row
	// Summary says the same in words.
	Summary string
}

// Row is one value on both sides. A side on which it was not kept is empty.
type Row struct {
	Name, Expected, Ran string
	Differs             bool
}

// kept is what a record holds of some arguments in the clear.
type kept struct {
	resource   record.Resource
	amount     record.Amount
	parameters map[string]string
}

func comparisons(e *record.Event) (all []Comparison) {
	a, p := &e.Approval, &e.Policy
	for i := range e.ToolCalls {
		call, path := &e.ToolCalls[i], fmt.Sprintf("tool_calls[%d]", i)
		add := func(basis, digest string, expected kept, code record.FindingCode) {
			c := Comparison{
				CallID: clause(call.CallID), Tool: clause(call.Tool), Basis: basis,
				Mismatch: slices.Contains(e.Findings, record.Finding{Code: code, Path: path}),
				Rows:     rows(expected, kept{call.Resource, call.Amount, call.Parameters}),
			}
			c.Summary = c.summary()
			if c.Mismatch && !c.differs() { // The table must not look as if all agreed.
				c.Rows = append(c.Rows, Row{"the arguments as a whole", clause(short(digest)), clause(short(call.ArgumentsDigest)), true})
			}
			all = append(all, c)
		}
		if a.Decision == record.ApprovalDecisionApproved {
			add("approved", a.ArgumentsDigest, kept{a.Resource, a.Amount, a.Parameters}, record.FindingCodeApprovalMismatch)
		}
		if p.ArgumentsDigest != "" {
			add("judged", p.ArgumentsDigest, kept{p.Resource, p.Amount, p.Parameters}, record.FindingCodePolicyMismatch)
		}
	}
	return all
}

func rows(expected, ran kept) (all []Row) {
	add := func(name, x, y string, same bool) {
		if x != "" || y != "" {
			all = append(all, Row{Name: clause(name), Expected: x, Ran: y, Differs: x != "" && y != "" && !same})
		}
	}
	add("amount", Money(expected.amount), Money(ran.amount), sameSum(expected.amount, ran.amount))
	add("resource", resource(expected.resource), resource(ran.resource), expected.resource.ID == ran.resource.ID)
	names := slices.AppendSeq(slices.Collect(maps.Keys(expected.parameters)), maps.Keys(ran.parameters))
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		x, inExpected := expected.parameters[name]
		y, inRan := ran.parameters[name]
		add(name, when(inExpected, clause(strconv.Quote(x))), when(inRan, clause(strconv.Quote(y))), x == y)
	}
	return all
}

func (c *Comparison) differs() bool {
	return slices.ContainsFunc(c.Rows, func(row Row) bool { return row.Differs })
}

func (c *Comparison) summary() string {
	var expected, ran []string
	compared := false
	for _, row := range c.Rows {
		compared = compared || row.Expected != "" && row.Ran != ""
		label := when(strings.HasPrefix(cmp.Or(row.Expected, row.Ran), `"`), row.Name+" = ")
		expected, ran = append(expected, when(row.Expected != "", label+row.Expected)), append(ran, when(row.Ran != "", label+row.Ran))
	}
	lead := map[string]string{"approved": "Approved", "judged": "The policy judged"}[c.Basis]
	both := lead + " " + clause(expected...) + "; ran " + clause(ran...) + "."
	switch {
	case !compared && c.Mismatch:
		return "The arguments differ from those " + c.Basis + ". Their values were not kept, only their fingerprints, so the record cannot say how."
	case !compared:
		return "The values were not kept, so they cannot be shown beside those " + c.Basis + "."
	case c.Mismatch && !c.differs():
		return both + " The difference is in a value that was not kept."
	}
	return both
}

// mismatches returns the summaries of the comparisons that the record finds fault with.
func mismatches(e *record.Event) (lines []string) {
	if e.EventType != record.EventTypeActionViolation {
		return nil
	}
	for _, c := range comparisons(e) {
		if c.Mismatch {
			lines = append(lines, phrase(when(len(e.ToolCalls) > 1, c.CallID+":"), c.Summary))
		}
	}
	return lines
}

func resource(r record.Resource) string { return when(r.ID != "", phrase(r.Type, r.ID)) }

// Money writes an amount with its thousands set apart.
func Money(a record.Amount) string {
	whole, _, _ := strings.Cut(a.Value, ".")
	digits := a.Value
	for i := len(whole) - 3; i > strings.Count(whole, "-"); i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	return when(digits != "", phrase(digits, a.Currency))
}

// sameSum takes 900 and 900.00 for the same.
func sameSum(x, y record.Amount) bool {
	short := func(value string) string {
		if strings.Contains(value, ".") {
			return strings.TrimSuffix(strings.TrimRight(value, "0"), ".")
		}
		return value
	}
	return short(x.Value) == short(y.Value) && x.Currency == y.Currency
}
