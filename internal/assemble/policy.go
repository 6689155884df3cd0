package assemble

import (
	"slices"

	"github.com/spanseal/spanseal/internal/fact"
	"github.com/spanseal/spanseal/record"
)

// policy records the strictest decision, with what the spans that gave it said.
func (b *builder) policy(e *record.Event, a Action) {
	strictness := fact.PolicyDecision.Spec().Enum
	var strictest *fact.Fact
	// What a dialect inferred counts only if no decision was stated.
	stated := slices.ContainsFunc(a.Members, func(m Member) bool {
		return m.Get(fact.PolicyDecision) != "" && !m.Inferred(fact.PolicyDecision)
	})
	for _, m := range a.Members {
		decision := m.Get(fact.PolicyDecision)
		if decision == "" || stated && m.Inferred(fact.PolicyDecision) {
			continue
		}
		for i := range m.Values {
			// One span can hold the key twice.
			if v := &m.Values[i]; v.Field == fact.PolicyDecision && v.Usable() {
				if stated && e.Policy.Decision != "" && v.Text != string(e.Policy.Decision) {
					b.find(record.FindingCodeConflictingEvidence, fact.PolicyDecision.Spec().Path)
				}
				if slices.Index(strictness, v.Text) > slices.Index(strictness, string(e.Policy.Decision)) {
					e.Policy.Decision, strictest = record.PolicyDecision(v.Text), m.Fact
				}
			}
		}
	}
	b.policyInferred = !stated
	var space [4]*fact.Fact
	speakers := space[:0]
	for _, m := range a.Members {
		decision := m.Get(fact.PolicyDecision)
		agrees := decision == "" || decision == string(e.Policy.Decision) || m.Fact == strictest
		if agrees && m.Roles()&fact.RolePolicy != 0 && (!stated || !m.Inferred(fact.PolicyDecision)) {
			speakers = append(speakers, m.Fact)
		}
	}
	speakers, attestation := b.settings.vouched(speakers, fact.PolicyDecision)
	s := merger{b: b}
	for _, f := range speakers {
		s.offerAll(f, fact.RolePolicy, rankOwn)
		if arguments := f.Get(fact.PolicyArguments); arguments != "" {
			b.judged = append(b.judged, fingerprint(arguments))
		}
	}
	slices.Sort(b.judged)
	var decided *fact.Fact
	if i := slices.IndexFunc(speakers, func(f *fact.Fact) bool { return f.Get(fact.PolicyDecision) != "" }); i >= 0 {
		decided = speakers[i]
	}
	e.Policy = s.policy(e.Policy.Decision, decided)
	e.Policy.DecisionID, e.Policy.Attestation = b.decisionID(a), attestation
	e.Policy.Resource, e.Policy.Amount = s.takeCatalog(s.readDecided(fact.PolicyArguments, speakers), fact.PolicyParameters)
	e.Policy.Parameters = s.parameters(fact.PolicyParameters)
}

func allows(decision record.PolicyDecision) bool {
	return decision == record.PolicyDecisionAllow || decision == record.PolicyDecisionWarn
}

// policy reads the merged values. decided is the fact with the decision, or nil.
func (s *merger) policy(decision record.PolicyDecision, decided *fact.Fact) record.Policy {
	p := record.Policy{
		Decision: decision, PolicyID: s.text(fact.PolicyID), PolicyVersion: s.text(fact.PolicyVersion),
		PolicyDigest: s.text(fact.PolicyDigest), InputsDigest: s.text(fact.PolicyInputs), ArgumentsDigest: s.text(fact.PolicyArguments),
		MatchedRuleIDs: s.list(fact.MatchedRules), ReasonCodes: s.list(fact.ReasonCodes), EvaluatedAt: s.text(fact.EvaluatedAt),
	}
	if p.EvaluatedAt == "" && decided != nil {
		p.EvaluatedAt = endTime(decided)
	}
	return p
}

// endTime returns the span's end, if it has one.
func endTime(f *fact.Fact) string {
	if f.End == 0 {
		return ""
	}
	return timeText(f.End)
}

func (b *builder) decisionID(a Action) string {
	if a.Key.Field != fact.DecisionID ||
		slices.ContainsFunc(a.Members, func(m Member) bool { return m.Marks&fact.MarkSpanAsDecision != 0 }) {
		return ""
	}
	return a.Key.ID
}

// claims records what senders said about policy and approval without being
// trusted for it. Asking for an approval claims nothing, so it is no finding.
func (b *builder) claims(e *record.Event, a Action) {
	for i, m := range a.Members {
		var claimed []fact.Value
		for _, v := range m.Values {
			if v.Flags&fact.FlagUntrusted != 0 && v.Field != fact.Organization {
				v.Flags &^= fact.FlagUntrusted
				claimed = append(claimed, v)
			}
		}
		if claimed == nil {
			continue
		}
		said := *m.Fact
		said.Values = claimed
		if said.Get(fact.PolicyDecision) != "" {
			b.find(record.FindingCodeUntrustedClaim, fact.PolicyDecision.Spec().Path)
		}
		if said.DecidesApproval() {
			b.find(record.FindingCodeUntrustedClaim, fact.ApprovalDecision.Spec().Path)
		}
		if i < fact.MaxSpans {
			s := merger{b: b}
			s.offerAll(&said, fact.RolePolicy|fact.RoleApproval, rankOwn)
			claim := record.Claim{
				Sender: m.Sender, SpanID: hexID(m.SpanID[:]),
				Policy: s.policy(record.PolicyDecision(s.raw(fact.PolicyDecision)), nil), Approval: s.approval(),
			}
			if !claim.Approval.IsZero() {
				claim.Approval.RequestID = requestID(m.Fact)
			}
			e.UntrustedClaims = append(e.UntrustedClaims, claim)
		}
	}
}
