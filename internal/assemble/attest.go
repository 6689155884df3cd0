package assemble

import (
	"slices"

	"github.com/spanseal/spanseal/internal/fact"
	"github.com/spanseal/spanseal/record"
)

// verified returns the roles for which the operator names f's sender.
func (s *Settings) verified(f *fact.Fact) fact.Role { return s.Verified[f.Sender] }

func (s *Settings) onlyVerified(facts []*fact.Fact, role fact.Role) []*fact.Fact {
	return slices.DeleteFunc(slices.Clone(facts), func(f *fact.Fact) bool { return s.verified(f)&role == 0 })
}

// vouched returns the facts from a verified sender of the role if one of them
// gives the decision, and else all. What others say is thus never put under that
// sender's name.
func (s *Settings) vouched(facts []*fact.Fact, decision fact.Field) ([]*fact.Fact, record.Attestation) {
	role := decision.Spec().Role
	decides := func(f *fact.Fact) bool { return f.Get(decision) != "" }
	switch {
	case slices.ContainsFunc(facts, func(f *fact.Fact) bool { return s.verified(f)&role != 0 && decides(f) }):
		return s.onlyVerified(facts, role), record.AttestationVerifiedSender
	case slices.ContainsFunc(facts, decides):
		return facts, record.AttestationSelfReported
	}
	return facts, ""
}
