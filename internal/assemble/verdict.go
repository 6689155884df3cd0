package assemble

import (
	"slices"

	"github.com/spanseal/spanseal/internal/fact"
	"github.com/spanseal/spanseal/record"
)

// maxProofs bounds a Verdict. The earliest proofs stay, and keep it a violation.
const maxProofs = 16

// Verdict is what a record hands on to those that replace it.
type Verdict struct {
	// Proofs is empty unless the record is a violation.
	Proofs []Proof
	// Withdrawn says that an earlier record was one.
	Withdrawn bool
}

// Proof names the facts that showed a violation.
type Proof struct {
	// Action is the start of the hash of its key.
	Action [12]byte
	// Through is the latest arrival among them.
	Through int64
	// Presumed says that the record was sealed without a verdict, so they may show none.
	Presumed bool
}

// Join returns the verdict for a record that replaces two.
func (v Verdict) Join(other Verdict) Verdict {
	return Verdict{Proofs: slices.Concat(v.Proofs, other.Proofs), Withdrawn: v.Withdrawn || other.Withdrawn}
}

func keyHash(key fact.Key) [12]byte {
	_, hash := key.Hashes()
	return [12]byte(hash[:])
}

// violation is one finding of that weight against one attempt.
type violation struct {
	code  record.FindingCode
	call  string
	spans []*fact.Fact
	// approval is the one that the attempt was held against, or nil.
	approval *approval
}

// spanKey is the same for a fact and for a copy with other ids.
type spanKey struct {
	code       record.FindingCode
	span       [8]byte
	start, end int64
}

func (v *violation) key(f *fact.Fact) spanKey { return spanKey{v.code, f.SpanID, f.Start, f.End} }

// uphold keeps each sealed violation that would still stand if only verified
// senders had spoken since, and returns the new record's verdict.
func (b *builder) uphold(a Action, j *judgement, parent Verdict) (verdict Verdict) {
	ended := parent.Withdrawn
	for _, proof := range parent.Proofs {
		standing, shown := b.settings.reconsider(a, proof)
		ended = ended || shown
		// If the facts no longer show it, as under other settings, nothing can show that it has ended.
		lost := !shown && !proof.Presumed && len(b.violations) == 0
		if proof.Presumed = false; b.restore(j, standing) || lost || b.contests(a, proof, standing) {
			b.find(record.FindingCodeViolationDisputed, "")
			verdict.Proofs = append(verdict.Proofs, proof)
		}
	}
	if len(b.violations) > 0 {
		proof := Proof{Action: keyHash(a.Key)}
		for _, f := range a.group {
			proof.Through = max(proof.Through, f.Arrived)
		}
		verdict.Proofs = append(verdict.Proofs, proof)
	}
	verdict.Proofs = verdict.Proofs[:min(len(verdict.Proofs), maxProofs)]
	if verdict.Withdrawn = ended && len(verdict.Proofs) == 0; verdict.Withdrawn {
		b.find(record.FindingCodeViolationWithdrawn, "")
	}
	return verdict
}

// reconsider reports whether a proof's facts show a violation, and returns what
// is left of it after verified senders' later word.
func (s *Settings) reconsider(a Action, proof Proof) (standing []violation, shown bool) {
	var sealed, verified []*fact.Fact
	words := map[*fact.Fact]*fact.Fact{}
	for _, f := range a.group {
		if f.Arrived <= proof.Through {
			sealed = append(sealed, f)
		} else if roles := s.verified(f) & f.Roles(); roles != 0 {
			word := *f
			word.Report = fact.ReportNone
			word.Values = slices.DeleteFunc(slices.Clone(f.Values), func(v fact.Value) bool { return v.Field.Spec().Role&roles == 0 })
			verified, words[f] = append(verified, &word), &word
		}
	}
	if standing = s.violations(slices.Clone(sealed), proof, nil); len(standing) == 0 || len(verified) == 0 {
		return standing, len(standing) > 0
	}
	// A desk's answer may reach the action only by way of the agent's new request.
	var addressed []Member
	for _, m := range a.Members {
		if word := words[m.Fact]; word != nil && m.link == certain {
			addressed = append(addressed, Member{Fact: word})
		}
	}
	return s.violations(append(sealed, verified...), proof, addressed), true
}

// violations returns those of the proof's action, or of the actions that its
// facts have joined, with some more members.
func (s *Settings) violations(facts []*fact.Fact, proof Proof, more []Member) (all []violation) {
	actions := s.Group(facts)
	if i := slices.IndexFunc(actions, func(a Action) bool { return keyHash(a.Key) == proof.Action }); i >= 0 {
		actions = actions[i : i+1]
	} else {
		actions = slices.DeleteFunc(actions, func(a Action) bool {
			return !slices.ContainsFunc(a.Members, func(m Member) bool { return keyHash(m.Home()) == proof.Action })
		})
	}
	for _, a := range actions {
		a.Members = slices.Concat(a.Members, more)
		slices.SortStableFunc(a.Members, Member.compare)
		a.Members = slices.CompactFunc(a.Members, func(x, y Member) bool { return x.Fact == y.Fact })
		all = append(all, s.judge(a).violations...)
	}
	return all
}

// restore puts back the standing violations that later facts have removed, and reports whether there were any.
func (b *builder) restore(j *judgement, standing []violation) (restored bool) {
	found, paths := map[spanKey]bool{}, map[string]string{}
	for _, v := range b.violations {
		for _, f := range v.spans {
			found[v.key(f)] = true
		}
	}
	for i := range j.calls {
		paths[j.calls[i].id] = j.calls[i].path()
	}
	for _, v := range standing {
		if slices.ContainsFunc(v.spans, func(f *fact.Fact) bool { return found[v.key(f)] }) {
			continue
		}
		path, listed := paths[v.call]
		if !listed {
			path = "tool_calls"
		}
		b.find(v.code, path)
		if i := slices.IndexFunc(j.approvals, func(a approval) bool {
			return v.approval != nil && a.grant() == v.approval.grant() && a.Decision == v.approval.Decision && a.Reviewer.ID == v.approval.Reviewer.ID
		}); i >= 0 && !restored {
			j.governing = i
		}
		restored = true
	}
	return restored
}

// contests reports whether, since the proof, an unverified sender has given the
// decision that a standing violation lacks, even if that counts for nothing.
func (b *builder) contests(a Action, proof Proof, standing []violation) bool {
	var lacking fact.Role
	for _, v := range standing {
		if v.approval == nil {
			lacking |= fact.RolePolicy
		} else {
			lacking |= fact.RoleApproval
		}
	}
	return slices.ContainsFunc(a.Members, func(m Member) bool {
		return m.Arrived > proof.Through && slices.ContainsFunc(m.Values, func(v fact.Value) bool {
			permits := v.Field == fact.ApprovalDecision && v.Text == string(record.ApprovalDecisionApproved) ||
				v.Field == fact.PolicyDecision && allows(record.PolicyDecision(v.Text))
			return permits && v.Field.Spec().Role&lacking&^b.settings.verified(m.Fact) != 0
		})
	})
}
