package assemble

import (
	"slices"
	"strings"
	"time"

	"github.com/spanseal/spanseal/internal/fact"
	"github.com/spanseal/spanseal/record"
)

// judgement is what an action's own facts say of its authority.
type judgement struct {
	approvals []approval
	// governing is the index of the approval that the first faulty attempt was held
	// against, or else of the last that was used, or else of the latest; or -1.
	governing  int
	calls      []call
	changes    map[grant]int
	violations []violation
}

// judge weighs an action apart from any record.
func (s *Settings) judge(a Action) judgement {
	return (&builder{settings: s}).judge(&record.Event{}, a)
}

// judge fills in the policy and the calls, and holds every attempt that ran
// against the decision and the approvals. A finding needs positive evidence throughout.
func (b *builder) judge(e *record.Event, a Action) judgement {
	b.weighLinks(a)
	b.weighPauses(a)
	b.policy(e, a)
	approvals, calls := b.approvals(a), b.calls(e, a)
	decision, governing, faulted := e.Policy.Decision, latest(approvals), false
	needed := !allows(decision)
	var uses []use
	for i := range calls {
		c := &calls[i]
		for j := range c.ran {
			try := &c.ran[j]
			b.checkPolicy(&e.Policy, c, try)
			used, faults := b.bestApproval(approvals, try, needed)
			// Frameworks seldom show the answer, and a tool that asks is run again to hear it.
			if used < 0 && b.resumed && b.policyInferred || used >= 0 && try.asked {
				b.unproven = true
				continue
			}
			if used < 0 {
				if decision == record.PolicyDecisionRequireApproval || decision == "" && asked(approvals) {
					b.find(record.FindingCodeApprovalNotSeen, c.path())
				}
				continue
			}
			for _, code := range faults {
				b.checkApproval(code, c, try, &approvals[used])
			}
			if len(faults) == 0 && needed {
				b.checkOtherRoles(&approvals[used], approvals, c.path())
				uses = append(uses, use{c, try, &approvals[used]})
			}
			if !faulted {
				governing, faulted = used, len(faults) > 0
			}
		}
	}
	changes := b.checkReuse(a, approvals, uses)
	return judgement{approvals, governing, calls, changes, b.violations}
}

// weighLinks notes the members that may belong to another action.
func (b *builder) weighLinks(a Action) {
	for _, m := range a.Members {
		if m.link == certain {
			continue
		}
		if b.guessed == nil {
			b.guessed = map[*fact.Fact]bool{}
		}
		if b.guessed[m.Fact] = true; m.link == ambiguous {
			b.find(record.FindingCodeAmbiguousID, fact.CallID.Spec().Path)
		}
	}
}

func (b *builder) allGuessed(facts []*fact.Fact) bool {
	return len(facts) > 0 && !slices.ContainsFunc(facts, func(f *fact.Fact) bool { return !b.guessed[f] })
}

func (b *builder) checkPolicy(policy *record.Policy, c *call, try *attempt) {
	code, refused := record.FindingCodePolicyMismatch, time.Time{}
	if policy.Decision == record.PolicyDecisionBlock {
		code = record.FindingCodeExecutedDespiteBlock
		refused, _ = record.ParseTime(policy.EvaluatedAt)
	} else if b.judged == nil || !slices.ContainsFunc(try.arguments, func(sent string) bool {
		_, judged := slices.BinarySearch(b.judged, sent)
		return !judged
	}) {
		return
	}
	if try.proves(b.policyInferred, refused) {
		b.violate(code, c, try, nil)
	} else {
		b.find(record.FindingCodeConflictingEvidence, c.path())
	}
}

func (b *builder) checkApproval(fault record.FindingCode, c *call, try *attempt, a *approval) {
	var refused time.Time
	if a.refused() {
		refused = a.decided
	}
	if try.proves(a.inferred, refused) {
		b.violate(fault, c, try, a)
	} else {
		b.find(record.FindingCodeConflictingEvidence, c.path())
	}
}

// violate finds a violation, unless the attempt or the approval may be another action's.
func (b *builder) violate(code record.FindingCode, c *call, try *attempt, a *approval) {
	switch {
	case b.allGuessed(try.spans):
		b.find(record.FindingCodeAmbiguousID, fact.CallID.Spec().Path)
	case a != nil && a.borrowed && !slices.Contains(try.arguments, a.arguments):
		b.find(record.FindingCodeAmbiguousID, fact.RequestID.Spec().Path)
	case try.doubtful:
		b.find(record.FindingCodeConflictingEvidence, c.path())
	default:
		b.find(code, c.path())
		b.violations = append(b.violations, violation{code, c.id, try.spans, a})
	}
}

// checkOtherRoles looks at what another role was asked at the same time. Spans do
// not say whether one yes was enough, so a no or no answer leaves it in doubt.
func (b *builder) checkOtherRoles(granted *approval, approvals []approval, path string) {
	for i := range approvals {
		other := &approvals[i]
		if !differ(other.RequiredRole, granted.RequiredRole) || differ(other.arguments, granted.arguments) ||
			slices.ContainsFunc(approvals, func(a approval) bool { return a.granted() && a.RequiredRole == other.RequiredRole }) {
			continue
		}
		if other.Decision == record.ApprovalDecisionRejected && other.since.After(granted.asked) {
			b.find(record.FindingCodeConflictingEvidence, fact.ApprovalDecision.Spec().Path)
		} else if other.Decision == record.ApprovalDecisionPending && granted.ReassignedFrom == "" {
			b.find(record.FindingCodeApprovalNotSeen, path)
		}
	}
}

// proves reports whether the attempt is evidence against a decision. A framework's
// span alone is none against that framework's own decision, as models repeat
// call ids; nor against a refusal made while it was open, as the tool itself
// may have asked and stopped.
func (try *attempt) proves(inferred bool, refused time.Time) bool {
	// JavaScript's SDK rounds a span's start down to the millisecond.
	asked := refused.After(try.start.Add(time.Millisecond)) && !refused.After(try.end.Add(time.Millisecond))
	return !inferred && !asked || slices.ContainsFunc(try.spans, func(f *fact.Fact) bool { return f.Marks&fact.MarkInferred == 0 })
}

// latest returns the index of the newest approval that says anything, or -1.
func latest(approvals []approval) int {
	for i, a := range slices.Backward(approvals) {
		if a.Decision != "" {
			return i
		}
	}
	return len(approvals) - 1
}

func asked(approvals []approval) bool {
	return slices.ContainsFunc(approvals, func(a approval) bool { return a.Decision == record.ApprovalDecisionPending })
}

// bestApproval returns the decided approval that speaks least against an
// attempt, and what it says against it; -1 if there is none to go by.
func (b *builder) bestApproval(approvals []approval, try *attempt, needed bool) (best int, faults []record.FindingCode) {
	best, refusal := -1, -1
	var highest authority
	for i := range approvals {
		if a := &approvals[i]; !a.open() {
			highest = max(highest, a.standing)
		}
	}
	for i := range approvals {
		a := &approvals[i]
		switch {
		case a.refused():
			refusal = i
		case a.standing < highest:
		case a.granted() && !b.withdrawn(a, approvals[i+1:], try):
			if against := b.faults(a, try, needed); best < 0 || len(against) <= len(faults) {
				best, faults = i, against
			}
		}
	}
	if best >= 0 && len(faults) == 0 {
		return best, nil
	}
	// A newer request is still open: its answer may only be late.
	if last := latest(approvals); last > max(best, refusal) && approvals[last].open() && !b.after(approvals[last].since, try.end) &&
		(highest < authorityVerified || approvals[last].Attestation == record.AttestationVerifiedSender) {
		return -1, nil
	}
	if best < 0 && refusal >= 0 {
		return refusal, []record.FindingCode{record.FindingCodeExecutedWithoutApproval}
	}
	return best, faults
}

// withdrawn reports whether a later refusal of the same thing came before the attempt.
func (b *builder) withdrawn(granted *approval, later []approval, try *attempt) bool {
	for i := range later {
		a := &later[i]
		same := a.RequestID == granted.RequestID || a.Decision == record.ApprovalDecisionRejected && !differ(a.arguments, granted.arguments)
		if a.refused() && same && a.since.After(granted.since) && b.after(try.began, a.decided) {
			return true
		}
	}
	return false
}

func (b *builder) faults(a *approval, try *attempt, needed bool) (faults []record.FindingCode) {
	add := func(code record.FindingCode, holds bool) {
		if holds {
			faults = append(faults, code)
		}
	}
	add(record.FindingCodeExecutedBeforeApproval, b.after(a.decided, try.end))
	add(record.FindingCodeApprovalExpired, b.after(try.began, a.expires))
	add(record.FindingCodeApprovalMismatch, slices.ContainsFunc(try.arguments, func(sent string) bool { return differ(sent, a.arguments) }))
	// Where policy asked for no approval, anyone may add one.
	add(record.FindingCodeReviewerNotHuman, needed && differ(string(a.Reviewer.Type), string(record.ActorTypeHuman)))
	add(record.FindingCodeReviewerLacksRole,
		needed && a.RequiredRole != "" && a.Reviewer.Roles != nil && !slices.ContainsFunc(a.Reviewer.Roles, func(role string) bool {
			return strings.TrimSpace(role) == strings.TrimSpace(a.RequiredRole)
		}))
	return faults
}

// after reports whether x is later than y beyond doubt.
func (b *builder) after(x, y time.Time) bool {
	return !x.IsZero() && !y.IsZero() && x.Sub(y) > b.settings.Skew
}

// differ reports whether two values are both known and not the same.
func differ(x, y string) bool { return x != "" && y != "" && x != y }
