package record_test

import (
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/santhosh-tekuri/jsonschema/v5"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/spanseal/spanseal/record"
	"github.com/spanseal/spanseal/record/recordtest"
)

func TestARecordOf100IsJudgedAsItsReleaseDid(t *testing.T) {
	released := jsonschema.MustCompile("testdata/schema-1.0.0.json")
	rapid.Check(t, func(t *rapid.T) {
		for range 10 {
			r := nearlyValid(t)
			r.SchemaVersion = "spanseal/1.0.0"
			var doc any
			require.NoError(t, json.Unmarshal(r.AppendJSON(nil), &doc))
			require.Equal(t, released.Validate(doc) == nil, r.Valid(), "%s", r.AppendJSON(nil))
		}
	})
}

func TestARecordOf100HasNothingOf110(t *testing.T) {
	const said = record.AttestationSelfReported
	for name, add := range map[string]func(*record.Event){
		"defaulted":            func(e *record.Event) { e.Defaulted = []string{"scope.environment"} },
		"policy's attestation": func(e *record.Event) { e.Policy.Attestation = said },
		"policy's arguments":   func(e *record.Event) { e.Policy.ArgumentsDigest = e.Approval.ArgumentsDigest },
		"catalog":              func(e *record.Event) { e.Catalog = []record.CatalogEntry{{Name: "*", Digest: e.Policy.PolicyDigest}} },
		"a call's amount":      func(e *record.Event) { e.ToolCalls[0].Amount.Value = "1" },
		"an approved resource": func(e *record.Event) { e.Approval.Resource.ID = "ord_7" },
		"max_calls":            func(e *record.Event) { e.Approval.MaxCalls = new(int64(2)) },
		"another approval":     func(e *record.Event) { e.OtherApprovals = []record.Approval{{Attestation: said}} },
		"a claim":              func(e *record.Event) { e.UntrustedClaims = []record.Claim{{Policy: record.Policy{Attestation: said}}} },
		"delegation":           func(e *record.Event) { e.Actors.DelegatedBy = []string{"triage"} },
		"a status's basis":     func(e *record.Event) { e.ToolCalls[0].StatusBasis = record.StatusBasisFrameworkReported },
		"a finding":            func(e *record.Event) { e.Findings = []record.Finding{{Code: record.FindingCodeViolationWithdrawn}} },
		"a review": func(e *record.Event) {
			e.EventType = record.EventTypeLedgerReview
			e.Ledger = record.Act{Reason: "paid back", By: record.Person{ID: "usr_9"}, Review: record.Review{EventID: e.EventID, Verdict: record.VerdictConfirmed}}
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := wrap(recordtest.Approved(1))
			add(&r.AuditEvent)
			_, _, err := record.Parse(r.AppendJSON(nil))
			require.NoError(t, err)
			r.SchemaVersion = "spanseal/1.0.0"
			_, _, err = record.Parse(r.AppendJSON(nil))
			require.ErrorIs(t, err, record.ErrSchemaInvalid)
		})
	}
}
