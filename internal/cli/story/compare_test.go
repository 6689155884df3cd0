package story

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/spanseal/spanseal/record"
	"github.com/spanseal/spanseal/record/recordtest"
)

func TestTermsAreExplainedWhereTheyFirstStand(t *testing.T) {
	all := WithTerms([]Answer{answer("Who asked?", "pseudonym:0f"), answer("Did it need approval?", "No, not by the catalog"), answer("Again?", "the catalog")})
	assert.Contains(t, all[0].Terms[0], "A pseudonym stands for")
	assert.Contains(t, all[1].Terms[0], "The catalog is")
	assert.Empty(t, all[2].Terms)
}

func TestAMismatchIsToldInValuesOrInWords(t *testing.T) {
	to := func(sum, payee string) kept {
		return kept{amount: record.Amount{Value: sum, Currency: "EUR"}, parameters: map[string]string{"payee": payee}}
	}
	for want, sides := range map[string][2]kept{
		`Approved 900 EUR, payee = "cus_5"; ran 9,000 EUR, payee = "cus_666".`:                                                         {to("900", "cus_5"), to("9000", "cus_666")},
		`Approved -900 EUR, payee = "\x1b"; ran -900.00 EUR, payee = "\x1b". The difference is in a value that was not kept.`:          {to("-900", "\x1b"), to("-900.00", "\x1b")},
		"The arguments differ from those approved. Their values were not kept, only their fingerprints, so the record cannot say how.": {{}, to("1", "x")},
	} {
		e := recordtest.Approved(1)
		e.EventType, e.Findings = record.EventTypeActionViolation, []record.Finding{{Code: record.FindingCodeApprovalMismatch, Path: "tool_calls[0]"}}
		e.Approval.Amount, e.Approval.Parameters = sides[0].amount, sides[0].parameters
		e.ToolCalls[0].Amount, e.ToolCalls[0].Parameters = sides[1].amount, sides[1].parameters
		assert.Equal(t, []string{want}, mismatches(&e))
		assert.Contains(t, remark(&e), want)
		assert.True(t, comparisons(&e)[0].differs(), "the table marks no difference: %s", want)
	}
	assert.Equal(t, []Row{{"amount", "900 EUR", "900.0 EUR", false}, {"payee", `"a"`, `"b"`, true}}, rows(to("900", "a"), to("900.0", "b")))
}
